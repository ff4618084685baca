"""Fitting styled text into cells."""

import time
from collections.abc import Sequence
from functools import lru_cache

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style

StyledLine = list[Segment]
_SPARKS = "▁▂▃▄▅▆▇█"


def width_of(line: Sequence[Segment]) -> int:
    return sum(cell_len(segment.text) for segment in line)


def cut(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1).rstrip() + "…" if width > 0 else ""


def cut_left(text: str, width: int) -> str:
    """The end of a path in that many cells, starting at a whole folder where it can."""
    if cell_len(text) <= width:
        return text
    kept = set_cell_size(text[::-1], max(0, width - 1)).rstrip()[::-1]
    return "…" + kept[max(0, kept.find("/")) :] if width > 0 else ""


def fitted(parts: Sequence[tuple[int, StyledLine]], width: int, between: Segment) -> StyledLine:
    """The parts that fit in that width, joined in their order. Room goes to the highest ranks first."""
    kept, room = set(), width + between.cell_length
    for at, (_, line) in sorted(enumerate(parts), key=lambda each: -each[1][0]):
        if line and (needed := width_of(line) + between.cell_length) <= room:
            kept.add(at)
            room -= needed
    return [segment for at in sorted(kept) for segment in (between, *parts[at][1])][1:]


def cut_line(line: Sequence[Segment], width: int) -> StyledLine:
    kept: StyledLine = []
    for text, style, _ in line:
        if cell_len(text) > width:
            return [*kept, Segment(cut(text, width), style)]
        kept.append(Segment(text, style))
        width -= cell_len(text)
    return kept


def spread(left: Sequence[Segment], right: Sequence[Segment], width: int) -> StyledLine:
    """A line with `left` and `right` at its two ends. If they do not fit, `left` is cut."""
    room = width - width_of(right)
    start = cut_line(left, max(0, room - bool(right)))
    return [*start, Segment(" " * max(0, room - width_of(start))), *right]


def shaded(line: StyledLine, style: Style) -> StyledLine:
    return list(Segment.apply_style(line, style))


@lru_cache(maxsize=1024)
def wrap(text: str, first_width: int, width: int, most: int) -> tuple[str, ...]:
    """The text in at most `most` lines. Each keeps its closing space, so their lengths add up to places in `text`."""
    lines: list[str] = []
    while text and len(lines) < most:
        room = max(2, width if lines else first_width)
        if len(lines) == most - 1 or cell_len(text) <= room:
            return (*lines, cut(text, room))
        fitting = chop_cells(text[: room * 4], room)[0] or text[0]
        space = text.rfind(" ", len(fitting) // 2, len(fitting))
        lines.append(text[: space + 1] if space > 0 else fitting)
        text = text[len(lines[-1]) :]
    return tuple(lines) or ("",)


def sparkline(values: Sequence[int], width: int) -> str:
    """Confidences from 1 to 10 as a row of bars. Too many are thinned evenly, and the last is kept."""
    count = min(width, len(values))
    picked = (values[(at + 1) * len(values) // count - 1] for at in range(count))
    return "".join(_SPARKS[round((value - 1) / 9 * 7)] for value in picked)


def clock(at: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(at))


def duration(seconds: float) -> str:
    whole = max(0, int(seconds))
    return f"{whole}s" if whole < 60 else f"{whole // 60}m {whole % 60:02}s"


def rough_duration(seconds: float) -> str:
    size, unit = next((each for each in ((86400, "d"), (3600, "h"), (60, "m")) if seconds >= each[0]), (1, "s"))
    return f"{max(0, int(seconds // size))}{unit}"


def day_or_time(at: float, now: float) -> str:
    then, today = time.localtime(at), time.localtime(now)
    return time.strftime("%H:%M" if then[:3] == today[:3] else "%d %b" if then[0] == today[0] else "%b %Y", then)
