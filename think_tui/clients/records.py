"""What every client's format is read into."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from think_tui.session.records import Json


class Origin(NamedTuple):
    """Whose conversation a file holds. `agent` is set in a subagent's own file."""

    conversation: str
    directory: str | None = None
    agent: str | None = None
    directory_hash: str | None = None


class Entry(NamedTuple):
    """One thing that happened. `key` is the same each time that the client writes it."""

    kind: Literal["prompt", "native", "said", "call", "result", "notice"]
    key: str
    text: str = ""
    at: float | None = None
    agent: str | None = None
    arguments: Json | None = None
    failed: bool = False


class LogReader(Protocol):
    client: str

    def folders(self, home: Path, environment: Mapping[str, str], project: Path) -> Iterable[Path]:
        """The folders under which the client may keep this project's conversations."""

    def origin(self, record: Json) -> Origin | None:
        """The conversation, if this record is the client's and names it."""

    def entries(self, record: Json) -> list[Entry] | None:
        """What the record holds. None if it is of a kind that this reader does not know."""


def moment(record: Json) -> float | None:
    try:
        return max(0.0, datetime.fromisoformat(record["timestamp"]).timestamp())
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return None


def digest(value: Any) -> str:
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=8).hexdigest()


def objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def string(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def text_of(content: Any) -> str:
    """The text of a string, or of a list of parts."""
    if isinstance(content, list):
        return "\n".join(filter(None, (string(each) or string(nested(each, "text")) for each in content)))
    return string(content) or ""


def as_arguments(value: Any) -> Json:
    return value if isinstance(value, dict) else {"input": value} if value else {}
