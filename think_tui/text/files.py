"""Reading a whole text file, however an editor saved it."""

import json
from pathlib import Path
from typing import Any

from think_tui.errors import LimitExceeded, Refusal
from think_tui.text.limits import check_json_shape


def decode(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeError as error:
        line = content[: getattr(error, "start", 0)].count(b"\n") + 1
        raise Refusal(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def read_document(path: Path) -> Any:
    """Return the one JSON value that a file holds, over any number of lines."""
    source = decode(path.read_bytes()).lstrip("\ufeff")
    try:
        check_json_shape(source, most_values=None)
        return json.loads(source)
    except LimitExceeded as error:
        raise LimitExceeded(f"the file is {error}") from None
    except ValueError as error:
        where, cause = getattr(error, "lineno", 1), getattr(error, "msg", "a number is too long")
        raise Refusal(f"line {where} is not valid JSON ({cause})") from None
