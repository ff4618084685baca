"""JSON that is safe to print, and the strings inside it."""

import json
import re
from collections.abc import Iterable
from typing import Any

from think_tui.text.display import BIDI, mend

Json = dict[str, Any]

_RAW_IN_JSON = re.compile(f"[\x7f-\x9f\u2028\u2029{BIDI}]")

compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def to_json(value: Any, indent: int | None = None) -> str:
    """JSON that keeps every character, and is safe to print."""
    source = json.dumps(value, ensure_ascii=False, indent=indent) if indent else compact_json(value)
    if source.isascii() and "\x7f" not in source:
        return source
    return _RAW_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", mend(source))


def strings_in(value: Any) -> Iterable[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
