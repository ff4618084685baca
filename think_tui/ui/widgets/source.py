"""A document's source, of any length. Only the lines that show are cleaned and wrapped."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from rich.segment import Segment
from rich.style import Style
from textual import events

from think_tui.text.display import clean
from think_tui.text.secret_values import STAND_IN
from think_tui.ui.render.lines import StyledLine, wrap
from think_tui.ui.render.styles import Styles
from think_tui.ui.widgets.painted import Painted

# A longer line is wrapped in pieces, so that no key costs more than this many characters.
_PIECE = 4000
_LOOK_BACK = 50_000
_HEADING = re.compile(r"#{1,6} ")
_SCAFFOLD = re.compile(r"```|</?details|</?summary")
_FENCE = re.compile(r"^(`{3,})(\w*)$", re.MULTILINE)


class SourcePane(Painted):
    """A pane that scrolls over raw text. Its position is the offset of a piece of a line, and a row of that piece."""

    def __init__(self, id: str, styles: Callable[[], Styles], moved: Callable[[], None]) -> None:
        super().__init__(id)
        self._text_styles = styles
        self._moved = moved
        self._text = ""
        self._top = (0, 0)

    @property
    def share_seen(self) -> float:
        """How much of the text lies above the foot of the pane."""
        below = next(islice(self._rows_from(self._top), self.size.height, None), None)
        return below[0][0] / len(self._text) if below else 1

    def show(self, text: str) -> None:
        self._text = text
        start = self._start_of(min(self._top[0], len(text) - 1)) if text else 0
        self._top = (start, self._top[1])
        self.move(0)

    def move(self, rows: int) -> None:
        if abs(rows) > len(self._text):
            self._top = (len(self._text), 0) if rows > 0 else (0, 0)
        elif rows > 0:
            self._top = next(islice(self._rows_from(self._top), rows, None), ((len(self._text), 0), ""))[0]
        else:
            self._top = self._above(self._top, -rows)
        self._top = min(self._top, self._above((len(self._text), 0), self.size.height))
        self.repaint()
        self._moved()

    def on_resize(self, event: events.Resize) -> None:
        self.move(0)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(3)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-3)

    def paint(self, width: int, height: int) -> list[StyledLine]:
        styles, lines = self._text_styles(), []
        for (start, _), row in islice(self._rows_from(self._top), height):
            style = self._style_at(start, styles)
            parts = re.split(f"({re.escape(STAND_IN)})", row)
            lines.append([Segment(part, styles.chip(styles.doubt) if part == STAND_IN else style) for part in parts])
        return lines

    def _style_at(self, start: int, styles: Styles) -> Style:
        text = self._text
        if _SCAFFOLD.match(text, start):
            return styles.muted
        if text[start] in "+-#" and (language := self._language_at(start)) is not None:
            return (
                {"+": styles.good, "-": styles.bad}.get(text[start], styles.text) if language == "diff" else styles.text
            )
        return styles.accent + Style(bold=True) if _HEADING.match(text, start) else styles.text

    def _language_at(self, start: int) -> str | None:
        """The language of the code fence that is open at that offset, if one is."""
        at = self._text.rfind("\n```", max(0, start - _LOOK_BACK), start)
        fence = _FENCE.match(self._text, at + 1) if at >= 0 else None
        return fence[2] or None if fence else None

    def _start_of(self, at: int) -> int:
        line = self._text.rfind("\n", 0, at) + 1
        return at - (at - line) % _PIECE

    def _piece(self, start: int) -> tuple[tuple[str, ...], int]:
        """The rows of the piece that starts at that offset, and the offset of the next piece."""
        piece, newline, _ = self._text[start : start + _PIECE].partition("\n")
        shown, width = clean(piece).expandtabs(4).replace("\n", " "), max(2, self.size.width)
        return wrap(shown, width, width, len(shown) + 2), start + len(piece) + len(newline)

    def _rows_from(self, place: tuple[int, int]) -> Iterator[tuple[tuple[int, int], str]]:
        start, first = place
        while start < len(self._text):
            rows, following = self._piece(start)
            yield from (((start, at), rows[at]) for at in range(first, len(rows)))
            start, first = following, 0

    def _above(self, place: tuple[int, int], rows: int) -> tuple[int, int]:
        start, row = place[0], place[1] - rows
        while row < 0 < start:
            start = self._start_of(start - 1)
            row += len(self._piece(start)[0])
        return start, max(0, row)
