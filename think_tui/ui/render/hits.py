"""A hit of a search in three lines: what it says, what it follows from, and where it is from."""

import re
import time
from collections.abc import Sequence

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from think_tui.search.hits import Hit
from think_tui.text.display import one_line, shorten
from think_tui.ui.render.lines import StyledLine, cut, cut_left, width_of, wrap
from think_tui.ui.render.styles import Styles

HIT_LINES = 3
_BAD_OUTCOMES = ("failed", "refused", "undone", "rewound")
_LEAD_CHARS = 16


def hit_lines(hit: Hit | None, words: Sequence[str], styles: Styles, width: int) -> list[StyledLine]:
    if hit is None:
        return [[Segment("This row has gone.", styles.muted)]]
    label = _label(hit, styles)
    room = width - 1 - width_of(label)
    snippet = hit.match.snippet
    if hit.match.kind in ("edit", "read") and len(hit.paths) == 1:
        snippet = cut_left(snippet, room)
    if hit.why:
        first = cut(_from_match(snippet, words, room), room)
        second = [Segment("← ", styles.faint), *_marked(cut(hit.why, width - 3), words, styles.muted, styles)]
    else:
        first, rest = [*wrap(_from_match(snippet, words, room + width - 12), room, width - 1, 2), ""][:2]
        second = _marked(rest, words, styles.text, styles)
    lines = [[*label, *_marked(first, words, styles.text, styles)], second, _origin(hit, styles, width - 1)]
    return [line for line in lines if line]


def _label(hit: Hit, styles: Styles) -> StyledLine:
    match = hit.match
    colour = {"note": styles.human, "dead-end": styles.bad, "error": styles.bad}.get(match.kind, styles.accent)
    name = match.kind.replace("-", " ") + (f" {match.number}" if match.thought and match.number else "")
    label = [Segment(f"{'~' * hit.is_near}{name} ", colour + Style(bold=True))]
    label += [Segment("by meaning ", styles.muted)] * match.by_meaning
    if hit.outcome:
        label.append(Segment(f"{hit.outcome} ", styles.bad if hit.outcome in _BAD_OUTCOMES else styles.muted))
    elif match.dead_end and match.thought:
        label.append(Segment("✗ dead end ", styles.bad))
    return [*label, Segment(" ")]


def _origin(hit: Hit, styles: Styles, width: int) -> StyledLine:
    when = time.strftime("%Y-%m-%d %H:%M" if width >= 70 else "%Y-%m-%d", time.localtime(hit.at))
    parts = [when, shorten(hit.project, width // 4), shorten(hit.origin.client, 16), hit.match.session]
    text = " · ".join(filter(None, parts))
    room = width - cell_len(text) - 1
    title = cut(one_line(hit.origin.title), room) if room >= 10 else ""
    return [Segment(text, styles.muted), Segment(f" {title}", styles.faint)]


def _pattern(words: Sequence[str]) -> re.Pattern[str]:
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    return re.compile(f"(?<![a-z0-9])({choices})(?![a-z0-9])", re.IGNORECASE)


def _from_match(text: str, words: Sequence[str], room: int) -> str:
    """The text, with its start left out if the first matching word would not fit in `room`."""
    found = _pattern(words).search(text)
    if found is None or cell_len(text[: found.end()]) < room or cell_len(text) <= room:
        return text
    return "…" + text[max(0, found.start() - min(_LEAD_CHARS, room // 4)) :].lstrip()


def _marked(text: str, words: Sequence[str], style: Style, styles: Styles) -> StyledLine:
    pieces = enumerate(_pattern(words).split(text))
    return [Segment(piece, styles.doubt + Style(bold=True) if at % 2 else style) for at, piece in pieces if piece]
