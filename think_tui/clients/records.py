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
    """The record's `timestamp`, in seconds since the epoch."""
    try:
        return max(0.0, datetime.fromisoformat(record["timestamp"]).timestamp())
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return None


def digest(value: Any) -> str:
    """A short hash of a JSON value. Stored keys are made of these, so its bytes must not change."""
    import hashlib

    return hashlib.blake2b(_sorted_json(value).encode(), digest_size=8).hexdigest()


def objects(value: Any) -> "list[Json]":
    """The JSON objects in a list. Anything else has none."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def nested(value: Any, *keys: str) -> Any:
    """The value at that path of keys, or None."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def string(value: Any) -> str | None:
    """The value if it is a string that is not empty, or else None."""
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
    """A call's arguments as an object. Bare text, such as a patch, goes under `input`."""
    return value if isinstance(value, dict) else {"input": value} if value else {}


def parsed(text: Any) -> Any:
    """The value of a string of JSON. Anything else is returned as it is."""
    from think_tui.text.limits import parse_json

    try:
        return parse_json(text) if isinstance(text, str) else text
    except ValueError:
        return text


def whole_number(value: Any) -> int | None:
    """The value as an integer, or None. `1.0` and `"1"` count, as a program that passes JSON on may write those."""
    if value is None:
        return None
    if type(value) is int:
        return value if abs(value) < 2**53 else None
    if isinstance(value, str):
        return int(value) if re.fullmatch(r"-?[0-9]{1,15}", value) else None
    return int(value) if type(value) is float and abs(value) < 2**53 and value == int(value) else None


def command_line(command: Any) -> str:
    """A command as one line of shell. Of a list of words such as `bash -lc SCRIPT`, only the script."""
    if not isinstance(command, list):
        return string(command) or ""
    import shlex

    words = [str(each) for each in command]
    return words[-1] if len(words) > 2 and words[-2] in ("-lc", "-c", "-Command", "/c") else shlex.join(words)


def token_count(value: Any) -> int:
    """A count of tokens, or 0 for anything that is none."""
    count = whole_number(value)
    return count if count and count > 0 else 0
