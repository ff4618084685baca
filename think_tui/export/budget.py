"""Markdown that keeps within a number of bytes, and says what it leaves out.

Sizes are those of the escaped text in UTF-8, which can be many times the length of what was written.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeVar

from think_tui.text.display import clean, counted, one_line
from think_tui.text.markdown import block, block_parser, inline, quoted

T = TypeVar("T")

GAP = "\n\n"
_WIDTHS = (1200, 400, 200, 120)


class FlexibleBlock(NamedTuple):
    """A block that can be shortened.

    `write` keeps within the bytes given, and `weight` sets its share of scarce room.
    """

    write: Callable[[int], str]
    weight: int
    most: int = 4000


def size(text: str) -> int:
    return len(text.encode())


def fit(parts: Sequence[str | FlexibleBlock], room: int) -> list[str]:
    """Blocks that keep within `room` when joined. What one piece does not need goes to the others."""
    written = {at: each for at, each in enumerate(parts) if isinstance(each, str)}
    pieces = {at: each for at, each in enumerate(parts) if isinstance(each, FlexibleBlock)}
    room -= sum(map(size, written.values())) + len(GAP) * len(parts)
    wanted = {at: each.write(min(each.most, room)) for at, each in pieces.items()}
    weights = sum(each.weight for each in pieces.values())
    for at in sorted(pieces, key=lambda at: size(wanted[at]) / pieces[at].weight):
        share = room * pieces[at].weight // weights
        written[at] = wanted[at] if size(wanted[at]) <= share else pieces[at].write(share)
        room, weights = room - size(written[at]), weights - pieces[at].weight
    return [text for _, text in sorted(written.items()) if text]


def _longest(choices: Sequence[int], write: Callable[[int], str], room: int) -> int:
    """The last of `choices` that fits, or 0."""
    at = bisect_left(choices, True, key=lambda each: size(write(each)) > room)
    return choices[at - 1] if at else 0


def _clip(line: str, room: int, write: Callable[[str], str]) -> str:
    if len(line) <= room and size(whole := write(line)) <= room:
        return whole
    kept = line[: _longest(range(min(len(line), room)), lambda end: write(line[:end] + "…"), room)]
    words = kept.rpartition(" ")[0]
    return write((words if len(words) > len(kept) - 20 and words else kept) + "…")


def phrase(text: str, room: int) -> str:
    """The text as inline Markdown on one line, within `room` bytes."""
    return _clip(one_line(text), room, inline)


def counted_phrase(text: str, room: int) -> str:
    """Like `phrase`, but it says how many characters were cut. It is for the person's own words."""
    line = one_line(text)
    if len(line) <= room and size(whole := inline(line)) <= room:
        return whole

    def write(end: int) -> str:
        return f"{inline(line[:end])}… _({counted(len(line) - end, 'more character')})_"

    return write(_longest(range(min(len(line), room)), write, room))


def _span(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def literal(text: str, room: int) -> str:
    """A command or a name, as code."""
    return _clip(one_line(text), room, _span)


def path_literal(path: str, room: int) -> str:
    """A path as code, cut from the left, since its end tells most."""
    return _clip(one_line(path)[::-1], room, lambda backwards: _span(backwards[::-1]))


def several(names: Sequence[str], room: int, write: Callable[[str, int], str] = literal) -> str:
    shown = [write(names[0], room)]
    for name in names[1:4]:
        if size(", ".join([*shown, text := write(name, 2 * room)])) > room:
            break
        shown.append(text)
    return ", ".join(shown) + (f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else "")


def listing(
    entries: Sequence[T],
    write: Callable[[T, int], str],
    more: Callable[[Sequence[T]], str],
    room: int,
    rank: Callable[[T], tuple[float, ...]] = lambda entry: (),
) -> str:
    """A list, in the order given. Entries get shorter first, and then those of the highest `rank` are left out.

    `write` takes an entry and the width for its text, and `more` takes the entries that were left out.
    """
    order = sorted(range(len(entries)), key=lambda at: rank(entries[at]))
    lines: dict[int, str] = {}
    for width in _WIDTHS:
        lines, left = {}, room
        for at in order:
            line = f"- {write(entries[at], width)}"
            if (left := left - size(line) - 1) < 0:
                break
            lines[at] = line
        else:
            return "\n".join(line for _, line in sorted(lines.items()))
    while True:
        rest = f"- _… {more([entries[at] for at in order[len(lines) :]])}_"
        text = "\n".join([*(line for _, line in sorted(lines.items())), rest])
        if size(text) <= room or not lines:
            return text
        lines.popitem()


def quotation(text: str, room: int, below: int) -> str:
    """The text as a quotation that keeps its Markdown. It is cut between blocks, unless that leaves next to nothing."""
    text = clean(text).strip("\n").rstrip()

    def write(end: int) -> str:
        kept, rest = text[:end].rstrip(), text[end:]
        if not rest:
            shown = block(kept, below)
        elif end and text[end - 1] == "\n":
            lines = sum(bool(line.strip()) for line in rest.split("\n"))
            shown = f"{block(kept, below)}{GAP}_… {counted(lines, 'more line')}_"
        else:
            shown = f"{block(kept, below)}{GAP}_… {counted(len(rest), 'more character')}_"
        return quoted([shown])

    if len(text) <= room and size(whole := write(len(text))) <= room:
        return whole
    start = text[:room]
    lines = list(accumulate((len(line) + 1 for line in start.split("\n")[:-1]), initial=0))
    words = [each.start() for each in re.finditer(r"(?<=\S) ", start)]
    for ends in ([lines[each] for each in _block_starts(start)], lines, words):
        if (end := _longest(ends, write, room)) and size(write(end)) > room // 3:
            return write(end)
    return write(_longest(range(len(start)), write, room))


def _block_starts(text: str) -> list[int]:
    """The lines before which to cut: where a block or a list's item begins, but not after what only leads in to it."""
    lines, tokens = text.split("\n"), block_parser().parse(text)
    starts = {each.map[0] for each in tokens if each.map and each.level == (each.type == "list_item_open")}

    def follows_a_lead(start: int) -> bool:
        before = next((line.strip() for line in reversed(lines[:start]) if line.strip()), "")
        return bool(re.fullmatch(r"#+ .*|\*\*[^*]+\*\*|.*:\**|-{3,}", before))

    return sorted(each for each in starts if not follows_a_lead(each))
