"""A long export in parts, each of them well-formed and short enough for one reply to a model."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from think_tui.text.fitting import fitted, size_of
from think_tui.text.json import Json, to_json
from think_tui.text.limits import REPLY_BYTES

_ROOM = REPLY_BYTES - 4000
_PIECE = re.compile(r"[^\n]{1,2000}\n?|\n")
_FENCE = re.compile(r"( *)(`{3,})[^`]*\n")
_DETAILS = ("<details>\n\n", "\n</details>\n")

# What opens and what closes each fence or fold that a place lies in, outermost first.
_Inside = tuple[tuple[str, str], ...]


class Part(NamedTuple):
    text: str
    number: int
    total: int
    is_whole: bool


def part_of(text: str, form: str, number: int) -> Part:
    """Past the end, it is the last."""
    parts = [text] if size_of(text) <= _ROOM else _of_json(json.loads(text)) if form == "json" else _of_markdown(text)
    number = max(1, min(number, len(parts)))
    return Part(parts[number - 1], number, len(parts), parts[0] is text)


def _of_markdown(text: str) -> list[str]:
    """A part ends between blocks, unless that would leave it half empty."""
    pieces, places = zip(*_pieces(text), strict=True)
    parts, start = [], 0
    while start < len(pieces):
        end, size, between = start, 0, 0
        while end < len(pieces) and (size := size + size_of(pieces[end]) - 2) <= _ROOM:
            end += 1
            if pieces[end - 1] == "\n" and not places[end - 1] and size > _ROOM // 2:
                between = end
        end = between if between and end < len(pieces) else end
        opening = "".join(each for each, _ in places[start - 1]) if start else ""
        closing = "".join(each for _, each in reversed(places[end - 1]))
        parts.append(opening + "".join(pieces[start:end]).removesuffix("\n") + "\n" + closing)
        start = end
    return parts


def _pieces(text: str) -> Iterator[tuple[str, _Inside]]:
    """Each line, or piece of a long one, with what is open after it. Our own Markdown fences with backticks alone."""
    inside: _Inside = ()
    starts_line = True
    for piece in _PIECE.findall(text):
        if not starts_line:
            pass
        elif inside and inside[-1] != _DETAILS:
            inside = inside[:-1] if piece.strip() == inside[-1][1].strip() else inside
        elif fence := _FENCE.fullmatch(piece):
            inside += ((f"{fence[1]}{fence[2]}\n",) * 2,)
        elif piece.lstrip().startswith("<details") and "</details>" not in piece:
            inside += (_DETAILS,)
        elif piece.lstrip().startswith("</details>"):
            inside = inside[:-1]
        starts_line = piece.endswith("\n")
        yield piece, inside


def _of_json(document: Json) -> list[str]:
    """Each part has every key, and the next entries of the lists. An entry too long for a part is marked `cut`."""
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    head = fitted({key: value for key, value in document.items() if key not in lists}, _ROOM // 10)
    room = _ROOM - size_of(to_json(head))
    parts: list[Json] = []
    size = room
    for key, entries in lists.items():
        for entry in entries:
            if (needed := size_of(to_json(entry))) > room:
                # Quoting it again, as the reply's text, may double its size.
                entry = fitted(entry, room // 2 - 100) | {"cut": True}
                needed = size_of(to_json(entry))
            if size + needed > room:
                parts.append({each: [] for each in lists})
                size = 0
            parts[-1][key].append(entry)
            size += needed
    return [to_json(head | each) + "\n" for each in parts or [lists]]
