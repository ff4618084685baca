"""Cutting JSON down to a size, with its shape and its keys left as they were."""

from bisect import bisect_left
from itertools import islice
from typing import Any

from think_tui.text.json import Json, to_json

_CHARS_PER_ITEM = 20
# An object with no more keys than this is a record, and keeps them all.
_RECORD_KEYS = 40


def size_of(value: Any) -> int:
    return len(to_json(value).encode())


def fitted(value: Json, most: int) -> Json:
    """Return the value within `most` bytes, cutting the ends off its longest texts and lists if need be."""
    if size_of(value) <= most:
        return value
    lengths = range(1, most // _CHARS_PER_ITEM)
    too_many = bisect_left(lengths, True, key=lambda items: size_of(_cut(value, items)) > most)
    cut: Json = _cut(value, too_many)
    return cut


def _cut(value: Any, items: int) -> Any:
    if isinstance(value, str):
        most = max(items, 2) * _CHARS_PER_ITEM
        return value if len(value) <= most else value[:most] + "…"
    if isinstance(value, dict):
        kept = islice(value.items(), max(items, _RECORD_KEYS))
        return {_cut(key, items): _cut(each, items) for key, each in kept}
    return [_cut(each, items) for each in value[:items]] if isinstance(value, list | tuple) else value
