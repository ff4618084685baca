"""A unified diff, drawn: numbered, highlighted and wrapped. The signs tell it all without colour."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from think_tui.text.highlighting import TokenLine, highlighted_diff
from think_tui.text.hunks import DiffRow, Hunk
from think_tui.ui.render.lines import StyledLine, cut, shaded, spread
from think_tui.ui.render.styles import Styles

_MOST_WRAPS = 40
_ROOM_FOR_WIDE_TABS = 90


def digits_of(hunks: Iterable[Hunk]) -> int:
    return max((len(str(row.number)) for hunk in hunks for row in hunk if row.number is not None), default=0)


@lru_cache(maxsize=128)
def hunk_lines(path: str, hunk: Hunk, styles: Styles, width: int, digits: int) -> Sequence[StyledLine]:
    code = [row.text.expandtabs(4 if width >= _ROOM_FOR_WIDE_TABS else 2) for row in hunk]
    # The indent that every line shares would fill a narrow pane.
    indents = (
        len(text) - len(text.lstrip(" ")) for text, row in zip(code, hunk, strict=True) if row.sign and text.strip()
    )
    shared = min(indents, default=0)
    code = [text[shared:] if row.sign else text for text, row in zip(code, hunk, strict=True)]
    signs = [row.sign for row in hunk]
    tokens = {} if styles.is_ansi else highlighted_diff(path, signs, code)
    coloured = {at: _styled(each, styles) for at, each in tokens.items()}
    lines: list[StyledLine] = []
    for at, row in enumerate(hunk):
        plain = [Segment(code[at], styles.text if row.sign else styles.muted)]
        lines += _row_lines(row, coloured.get(at, plain), styles, width, digits)
    return lines


def _row_lines(row: DiffRow, code: StyledLine, styles: Styles, width: int, digits: int) -> list[StyledLine]:
    colour, ground = {"+": (styles.good, styles.added), "-": (styles.bad, styles.removed)}.get(
        row.sign, (styles.faint, Style())
    )
    text = "".join(segment.text for segment in code)
    gutter = digits + bool(digits)
    room = max(2, width - gutter - 2)
    hang = min(len(text) - len(text.lstrip(" ")) + 2, room // 3)
    pieces = _wrapped(text, room, room - hang)
    lines, start = [], 0
    for at, piece in enumerate(pieces):
        number = "" if at or row.number is None else f"{row.number:>{digits}}"
        margin = [
            Segment(number.ljust(gutter), colour),
            Segment(f"{row.sign or ' '} ", colour + Style(bold=not at, dim=bool(at))),
            Segment(" " * (hang if at else 0)),
        ]
        is_cut = not text.startswith(piece, start)
        words = [Segment(piece, styles.text)] if is_cut else _between(code, start, start + len(piece))
        lines.append(shaded(spread([*margin, *words], [], width), ground))
        start += len(piece)
    return lines


def _wrapped(text: str, first_width: int, width: int) -> list[str]:
    """A line of code in pieces that fit. Code has few spaces, so a piece may also end at a bracket, dot or comma."""
    pieces: list[str] = []
    while cell_len(text) > (room := max(2, width if pieces else first_width)):
        if len(pieces) == _MOST_WRAPS:
            return [*pieces, cut(text, room)]
        fitting = chop_cells(text[: room * 4], room)[0] or text[0]
        end = max(fitting.rfind(mark, len(fitting) // 2) for mark in " (,.[{/") + 1
        pieces.append(fitting[: end or None])
        text = text[len(pieces[-1]) :]
    return [*pieces, text]


def _between(line: StyledLine, start: int, end: int) -> StyledLine:
    kept = []
    for text, style, _ in line:
        if part := text[max(0, start) : max(0, end)]:
            kept.append(Segment(part, style))
        start, end = start - len(text), end - len(text)
    return kept


def _styled(tokens: TokenLine, styles: Styles) -> StyledLine:
    by_kind = {
        "comment": styles.muted + Style(italic=True),
        "keyword": styles.human,
        "literal": styles.doubt,
        "builtin": styles.card,
        "name": styles.accent,
    }
    return [Segment(text, by_kind.get(kind, styles.text)) for kind, text in tokens]
