"""Picking values out of a log's records, in which anything may be missing or of another type."""

import json
import re
from datetime import datetime
from typing import TYPE_CHECKING, Any

# The hook loads this module, so what only the log readers need is imported where it is used.
if TYPE_CHECKING:
    from think_tui.text.json import Json

_sorted_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def moment(record: "Json") -> float | None:
    try:
        return max(0.0, datetime.fromisoformat(record["timestamp"]).timestamp())
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return None


def digest(value: Any) -> str:
    import hashlib

    return hashlib.blake2b(_sorted_json(value).encode(), digest_size=8).hexdigest()


def objects(value: Any) -> "list[Json]":
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def nested(value: Any, *keys: str) -> Any:
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def string(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def text_of(content: Any) -> str:
    """The text of a string, or of a list of parts."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    texts = [part.get("text") if isinstance(part, dict) else part for part in content]
    return "\n".join([text for text in texts if text and isinstance(text, str)])


def as_arguments(value: Any) -> "Json":
    return value if isinstance(value, dict) else {"input": value} if value else {}


def parsed(text: Any) -> Any:
    from think_tui.text.limits import parse_json

    try:
        return parse_json(text) if isinstance(text, str) else text
    except ValueError:
        return text


def whole_number(value: Any) -> int | None:
    """Also as `1.0` or `"1"`, which a program that passes JSON on may have made of it."""
    if value is None:
        return None
    if type(value) is int:
        return value if abs(value) < 2**53 else None
    if isinstance(value, str):
        return int(value) if re.fullmatch(r"-?[0-9]{1,15}", value) else None
    return int(value) if type(value) is float and abs(value) < 2**53 and value == int(value) else None


def command_line(command: Any) -> str:
    if not isinstance(command, list):
        return string(command) or ""
    import shlex

    words = [str(each) for each in command]
    return words[-1] if len(words) > 2 and words[-2] in ("-lc", "-c", "-Command", "/c") else shlex.join(words)


def token_count(value: Any) -> int:
    """A count of tokens, or 0 for anything that is none."""
    count = whole_number(value)
    return count if count and count > 0 else 0
