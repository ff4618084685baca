"""The fixed limits on input, and the checks that hold it to them."""

import json
import math
import re
from itertools import accumulate
from typing import Any

from think_tui.errors import LimitExceeded
from think_tui.text.display import mend

TEXT_BYTES = 256 * 1024
MESSAGE_BYTES = 4 * 1024 * 1024
NESTING = 32
LIST_ITEMS = 1000
FILE_BYTES = 1024**3
MESSAGE_VALUES = 100_000
# Clients cut or refuse a reply of more than about 25,000 tokens.
REPLY_BYTES = 50_000
LARGEST_NUMBER = 10**9

CAPPED = f"A reply is capped at {REPLY_BYTES:,} bytes"
MESSAGE_TOO_LONG = "longer than the limit of 4 MiB"
TOO_DEEP = f"nested deeper than the limit of {NESTING}"

# Room for the envelope around a call's arguments, which `bounded` holds to the exact limit.
_RAW_NESTING = 2 * NESTING
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKET = re.compile(r"[^\[\]{}]+")


def check_text(text: str, name: str) -> str:
    if len(text) > TEXT_BYTES // 4 and len(text.encode(errors="replace")) > TEXT_BYTES:
        raise LimitExceeded(f"{name} is longer than the limit of 256 KiB")
    return mend(text)


def bounded(value: Any, name: str, depth: int = 0) -> Any:
    """Return `value` as data that JSON and UTF-8 can hold, or raise if it is past a limit."""
    if isinstance(value, str):
        return check_text(value, name)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if not isinstance(value, dict | list | tuple):
        return check_text(str(value), name)
    if depth >= NESTING:
        raise LimitExceeded(f"{name} is {TOO_DEEP}")
    if len(value) > LIST_ITEMS:
        raise LimitExceeded(f"{name} has more than the limit of {LIST_ITEMS:,} items")
    if isinstance(value, dict):
        return {
            check_text(str(key), "a key"): bounded(item, name if depth else mend(str(key))[:60], depth + 1)
            for key, item in value.items()
        }
    return [bounded(item, name, depth + 1) for item in value]


def check_json_shape(source: str, most_values: int | None = MESSAGE_VALUES) -> None:
    """Refuse JSON text that would cost too much stack or memory to parse, without parsing it."""
    if len(source) < MESSAGE_VALUES and source.count("[") + source.count("{") <= _RAW_NESTING:
        return
    skeleton = _JSON_STRING.sub("", source)
    if most_values is not None and skeleton.count(",") > most_values:
        raise LimitExceeded(f"past the limit of {LIST_ITEMS:,} items in a list or {most_values:,} values in all")
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in _NOT_BRACKET.sub("", skeleton))
    if any(depth > _RAW_NESTING for depth in depths):
        raise LimitExceeded(TOO_DEEP)


def parse_json(source: str) -> Any:
    check_json_shape(source)
    return json.loads(source)
