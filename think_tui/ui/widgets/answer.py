"""The pane of a conversation's answer, with a cursor on one of its lines."""

from collections.abc import Callable

from rich.segment import Segment
from textual import events
from textual.message import Message

from think_tui.session.changes import Change
from think_tui.ui.render.lines import StyledLine, shaded, spread
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.items import Item, Stop
from think_tui.ui.widgets.painted import Painted

Drawn = tuple[list[StyledLine], list[Stop]]


class AnswerPane(Painted):
    """`draw` takes the width and the height. It is called again only when those change, or after `outdate`."""

    class Moved(Message):
        def __init__(self, is_chosen: bool = False) -> None:
            super().__init__()
            self.is_chosen = is_chosen

    def __init__(self, styles: Callable[[], Styles], draw: Callable[[int, int], Drawn]) -> None:
        super().__init__("answer")
        self._text_styles, self._draw = styles, draw
        self._drawn: tuple[object, Drawn] | None = None
        self._index = self._top = 0

    @property
    def target(self) -> Item | Change | None:
        stops = self._page[1]
        return stops[min(self._index, len(stops) - 1)].target if stops else None

    @property
    def _page(self) -> Drawn:
        if self._drawn is None or self._drawn[0] != self.size:
            self._drawn = self.size, self._draw(max(8, self.size.width - 3), self.size.height)
        return self._drawn[1]

    def outdate(self, keep_place: bool) -> None:
        self._drawn = None
        if not keep_place:
            self._index = self._top = 0
        self.repaint()

    def move(self, by: int) -> None:
        """Move by that many stops. Past the last, scroll on to the end of the page."""
        (lines, stops), height = self._page, self.size.height
        wanted = self._index + by
        self._index = max(0, min(wanted, len(stops) - 1))
        if wanted >= len(stops):
            self._top = max(0, min(self._top + max(by, height // 2), len(lines) - height))
        elif stops:
            stop = stops[self._index]
            self._top = min(max(self._top, stop.end + 1 - height), max(0, stop.start - 2) if self._index else 0)
        self.repaint()

    def paint(self, width: int, height: int) -> list[StyledLine]:
        (lines, stops), styles = self._page, self._text_styles()
        here = stops[min(self._index, len(stops) - 1)] if stops else None
        self._top = max(0, min(self._top, len(lines) - height))
        painted = []
        for at, line in enumerate(lines[self._top : self._top + height], self._top):
            mark = Segment("❯ " if here and at == here.start else "  ", styles.accent)
            is_here = here is not None and here.start <= at < here.end
            painted.append(shaded(spread([mark, *line], [], width), styles.cursor) if is_here else [mark, *line])
        return painted

    def on_resize(self, event: events.Resize) -> None:
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        for index, stop in enumerate(self._page[1] if offset else ()):
            if offset and stop.start <= self._top + offset.y < stop.end:
                self.move(index - self._index)
                self.post_message(self.Moved(is_chosen=event.chain > 1))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(1)
        self.post_message(self.Moved())

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-1)
        self.post_message(self.Moved())
