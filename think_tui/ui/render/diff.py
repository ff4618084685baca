"""A unified diff, drawn: numbered, highlighted and wrapped. The signs tell it all without colour."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from think_tui.text.display import clean
from think_tui.ui.render.lines import StyledLine, cut, shaded, spread
from think_tui.ui.render.styles import Styles

_HEADER = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_LEXERS = {"yml": "yaml", "mjs": "js", "cjs": "js", "mts": "ts", "h": "c", "hpp": "cpp", "cc": "cpp", "pyi": "py"}
_UNHIGHLIGHTED = ("md", "txt", "rst")
# Lexers are regular expressions, and some crawl on a minified line.
_LONGEST_HIGHLIGHTED = 500
_MOST_WRAPS = 40
_ROOM_FOR_WIDE_TABS = 90

_Token = tuple[tuple[str, ...], str]


class DiffRow(NamedTuple):
    """One line of a diff. `sign` is `+`, `-`, a space, or empty for a remark. A removed line has its old number."""

    sign: str
    number: int | None
    text: str


Hunk = tuple[DiffRow, ...]


def parse_hunks(diff: str) -> list[Hunk]:
    hunks: list[list[DiffRow]] = [[]]
    old = new = None
    for line in diff.removesuffix("\n").split("\n") if diff else ():
        sign, text = line[:1] or " ", clean(line[1:].removesuffix("\r")).replace("\n", " ")
        if line.startswith("@@"):
            hunks.append([])
            place = _HEADER.match(line)
            old, new = (int(place[1]), int(place[2])) if place else (None, None)
        elif sign in "+- ":
            hunks[-1].append(DiffRow(sign, old if sign == "-" else new, text))
            if old is not None and new is not None:
                old, new = old + (sign != "+"), new + (sign != "-")
        else:
            hunks[-1].append(DiffRow("", None, clean(line).replace("\n", " ").removeprefix("\\ ")))
    return [tuple(rows) for rows in hunks if rows]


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
    coloured: dict[int, StyledLine] = {}
    # Each side is lexed as the text that it was, so that a removed quote does not colour what is added.
    for side in ("-", "+") if any(row.sign == "-" for row in hunk) else ("+",):
        places = [at for at, row in enumerate(hunk) if row.sign in (side, " ")]
        coloured.update(zip(places, _highlighted(path, [code[at] for at in places], styles), strict=False))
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


def _highlighted(path: str, code: list[str], styles: Styles) -> list[StyledLine]:
    if styles.is_ansi or any(cell_len(text) > _LONGEST_HIGHLIGHTED for text in code):
        return []
    if (lex := _lexer(path.rpartition("/")[2].rpartition(".")[2].lower())) is None:
        return []
    by_token: dict[tuple[str, ...], Style] = {
        ("Comment",): styles.muted + Style(italic=True),
        ("Keyword",): styles.human,
        ("Keyword", "Type"): styles.card,
        ("Operator", "Word"): styles.human,
        ("Literal",): styles.doubt,
        ("Literal", "Number"): styles.card,
        ("Name", "Builtin"): styles.card,
        **{("Name", kind): styles.accent for kind in ("Function", "Class", "Decorator", "Tag")},
    }
    lines: list[StyledLine] = [[]]
    for token, text in lex("\n".join(code) + "\n"):
        style = by_token.get(token[:2]) or by_token.get(token[:1], styles.text)
        for at, part in enumerate(text.split("\n")):
            lines += [[]] if at else []
            lines[-1] += [Segment(part, style)] if part else []
    return lines


@lru_cache(maxsize=64)
def _lexer(ending: str) -> Callable[[str], Iterable[_Token]] | None:
    # Imported on first use: the highlighter would delay the first paint.
    from rich.syntax import Syntax

    lexer = None if ending in _UNHIGHLIGHTED else Syntax("", _LEXERS.get(ending, ending)).lexer
    return lexer.get_tokens if lexer else None
