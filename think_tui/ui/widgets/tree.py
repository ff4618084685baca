"""The thought tree. It paints from the top row down, so its cost is that of the screen and not of the session."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from textual import events
from textual.message import Message

from think_tui.session.records import Remark
from think_tui.ui.render.lines import Line
from think_tui.ui.render.rows import RowPainter
from think_tui.ui.state.navigation import Navigation
from think_tui.ui.state.outline import Key, Outline, Row
from think_tui.ui.widgets.painted import Painted

_TALL = 22
_MOST_LINES = 3


class ThoughtTree(Painted):
    @dataclass
    class RowClicked(Message):
        row: Row
        is_double: bool

    @dataclass
    class Scrolled(Message):
        rows: int

    def __init__(self, view: Navigation, painter: Callable[[Outline, int], RowPainter]) -> None:
        super().__init__("tree")
        self._view = view
        self._painter = painter
        self._top: Key = ()
        self._row_lines = 1
        self._settled_for: tuple[Outline, int, int] | None = None
        self.shown: list[Row] = []

    def paint(self, width: int, height: int) -> list[Line]:
        outline, self.shown = self._view.outline, []
        if outline is None or not outline.rows:
            return []
        rows, cursor, painter = outline.rows, self._view.index, self._painter(outline, width)
        # Rows grow and shrink only while following, so that a place the person chose stays put.
        if self._view.is_following or self._settled_for != (outline, width, height):
            self._settled_for, self._row_lines = (outline, width, height), _lines_per_row(painter, rows, height)

        @cache
        def lines_of(index: int) -> list[Line]:
            return painter.paint(rows[index], self._row_lines, index == cursor)

        def highest_top(last: int) -> int:
            top, used = last, len(lines_of(last))
            while top > 0 and (used := used + len(lines_of(top - 1))) <= height:
                top -= 1
            return top

        last_wanted = min(cursor + 1, len(rows) - 1)
        while (
            self._view.is_following
            and last_wanted + 1 < len(rows)
            and isinstance(rows[last_wanted + 1].item, Remark)
            and last_wanted < cursor + height
        ):
            last_wanted += 1
        top = min(cursor, max(min(outline.index_of(self._top), max(0, cursor - 1)), highest_top(last_wanted)))
        if len(rows) - top < height:
            top = min(top, highest_top(len(rows) - 1))
        self._top = rows[top].key
        lines: list[Line] = []
        for index in range(top, len(rows)):
            if len(lines) >= height:
                break
            lines += lines_of(index)
            self.shown += [rows[index]] * len(lines_of(index))
        return lines

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None and offset.y < len(self.shown):
            self.post_message(self.RowClicked(self.shown[offset.y], event.chain > 1))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.post_message(self.Scrolled(1))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.post_message(self.Scrolled(-1))


def _lines_per_row(painter: RowPainter, rows: list[Row], height: int) -> int:
    """As many as let the whole session show. When it cannot, two on a tall screen and one on a short."""
    for lines in range(_MOST_LINES, 0, -1) if len(rows) <= height else ():
        if sum(len(painter.paint(row, lines)) for row in rows) <= height:
            return lines
    return 2 if height >= _TALL else 1
