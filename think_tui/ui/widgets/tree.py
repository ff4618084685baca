"""The thought tree. It paints from the top row down, so its cost is that of the screen and not of the session."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from textual import events
from textual.message import Message

from think_tui.session.records import Remark
from think_tui.ui.render.conversation_rows import ConversationRenderer
from think_tui.ui.render.lines import StyledLine
from think_tui.ui.render.rows import RowRenderer
from think_tui.ui.state.conversation_outline import AnyOutline, ConversationOutline
from think_tui.ui.state.held import ShownHeldCall, in_focus
from think_tui.ui.state.navigation import Navigation
from think_tui.ui.state.outline import Row, RowKey
from think_tui.ui.widgets.painted import Painted

_TALL = 22
_MOST_LINES = 3
_FEWEST_PINNED = 3


class ThoughtTree(Painted):
    @dataclass
    class RowClicked(Message):
        row: Row
        is_double: bool

    @dataclass
    class Scrolled(Message):
        rows: int

    class Resized(Message):
        pass

    def __init__(self, view: Navigation, painter: Callable[[AnyOutline, int], RowRenderer]) -> None:
        super().__init__("tree")
        self._view = view
        self._painter = painter
        self._top: RowKey = ()
        self._row_lines = 1
        self._rows_start = 0
        self._settled_for: tuple[AnyOutline, int, int] | None = None
        self.shown: list[Row] = []
        self.held: Sequence[ShownHeldCall] = ()
        self.preface: Callable[[int], list[StyledLine]] = lambda width: []

    def paint(self, width: int, height: int) -> list[StyledLine]:
        """The visible rows' lines. A held call that has no row in sight gets one at the foot."""
        outline, self.shown = self._view.outline, []
        if outline is None:
            return []
        painter, focus = self._painter(outline, width), in_focus(self._view, self.held)
        preface = self.preface(width)
        preface = preface if len(preface) + len(self.held) + bool(outline.rows) <= height else []
        height -= len(preface)
        lines = self._rows(outline, painter, width, height, focus)
        in_sight = {row.item for row in self.shown[:height]}
        if unseen := [each for each in self.held if each.logged not in in_sight][: max(1, height // 3)]:
            height -= len(unseen)
            lines = self._rows(outline, painter, width, height, focus)[:height]
            del self.shown[height:]
        self._rows_start = len(preface)
        return [*preface, *lines, *(painter.held_row(each, each is focus) for each in unseen)]

    def _rows(
        self, outline: AnyOutline, painter: RowRenderer, width: int, height: int, focus: ShownHeldCall | None
    ) -> list[StyledLine]:
        rows, cursor, self.shown = outline.rows, self._view.index, []
        if not rows or height <= 0:
            return []
        # Rows grow and shrink only while following, so that a place the person chose stays put.
        if self._view.is_following or self._settled_for != (outline, *self.size):
            self._settled_for, self._row_lines = (outline, *self.size), _lines_per_row(painter, rows, height)

        @cache
        def lines_of(index: int) -> list[StyledLine]:
            return painter.paint(
                rows[index], self._row_lines, rows[index].item is focus.logged if focus else index == cursor
            )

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
        lines: list[StyledLine] = []
        for index in range(top, len(rows)):
            if len(lines) >= height:
                break
            lines += lines_of(index)
            self.shown += [rows[index]] * len(lines_of(index))
        if isinstance(outline, ConversationOutline) and isinstance(painter, ConversationRenderer) and top:
            self._pin(outline, painter, lines, height)
        return lines

    def _pin(
        self, outline: ConversationOutline, painter: ConversationRenderer, lines: list[StyledLine], height: int
    ) -> None:
        """Cover the top line with its turn's prompt or, at the tree's end, the top lines with earlier landmarks."""
        cursor = outline.rows[self._view.index]
        above_cursor = self.shown.index(cursor) if cursor in self.shown else 0
        covered = min(above_cursor, height * 2 // 5 if cursor is outline.rows[-1] else 1)
        if covered < _FEWEST_PINNED:
            below = self.shown[1] if covered else None
            head = outline.row_of(below.within[0]) if below and below.within else None
            if head and head.item is outline.turn_at(head).prompt:
                lines[0], self.shown[0] = painter.paint(head, 1)[0], head
            return
        wanted = len(outline.landmarks_above(outline.index_of(self.shown[covered].key), covered - 1))
        covered = min(covered, wanted + 1)
        while self.shown[covered] is self.shown[covered - 1]:
            covered += 1
        first = outline.index_of(self.shown[covered].key)
        pinned = outline.landmarks_above(first, covered - 1)
        if not pinned or outline.index_of(pinned[0].key) == first - len(pinned):
            return
        spare = covered - 1 - len(pinned)
        drawn = [
            (row, painter.paint(row, 1 + spare * (row.item is outline.turn_at(outline.rows[first]).prompt)))
            for row in pinned
        ]
        top = [(row, line) for row, own in drawn for line in own]
        top.append((outline.rows[first - 1], painter.gap(first - len(pinned))))
        top += [(outline.rows[first - 1], [])] * (covered - len(top))
        self.shown[:covered], lines[:covered] = [row for row, _ in top], [line for _, line in top]

    def on_resize(self, event: events.Resize) -> None:
        self.post_message(self.Resized())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and 0 <= (at := offset.y - self._rows_start) < len(self.shown):
            self.post_message(self.RowClicked(self.shown[at], event.chain > 1))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.post_message(self.Scrolled(1))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.post_message(self.Scrolled(-1))


def _lines_per_row(painter: RowRenderer, rows: list[Row], height: int) -> int:
    """The most lines for each row that let the whole session show. Else two on a tall screen, and one on a short."""
    for lines in range(_MOST_LINES, 0, -1) if len(rows) <= height else ():
        if sum(len(painter.paint(row, lines)) for row in rows) <= height:
            return lines
    return 2 if height >= _TALL else 1
