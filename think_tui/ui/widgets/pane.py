"""A pane that scrolls over a page of text."""

from collections.abc import Callable

from textual import events

from think_tui.ui.render.lines import Line
from think_tui.ui.widgets.painted import Painted


class Pane(Painted):
    def __init__(
        self,
        id: str | None = None,
        draw: Callable[[int], list[Line]] | None = None,
        title: str = "",
        opens_with: str = "",
    ) -> None:
        super().__init__(id)
        self._draw = draw
        self._title = title
        self._hint = f" · {opens_with} shows all" if opens_with else ""
        self._page: tuple[int, list[Line]] | None = None
        self._top = 0

    def show(self, title: str, draw: Callable[[int], list[Line]], keep_place: bool = False) -> None:
        self._title, self._draw, self._page = title, draw, None
        self._top = self._top if keep_place else 0
        self._settle()

    def move(self, lines: int) -> None:
        self._top += lines
        self._settle()

    def on_resize(self, event: events.Resize) -> None:
        self._settle()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(2)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-2)

    def paint(self, width: int, height: int) -> list[Line]:
        return self._lines(width)[self._top : self._top + height]

    def _lines(self, width: int) -> list[Line]:
        if self._page is None or self._page[0] != width:
            self._page = (width, self._draw(width) if self._draw and width > 0 else [])
        return self._page[1]

    def _settle(self) -> None:
        hidden = len(self._lines(self.size.width)) - self.size.height
        self._top = max(0, min(self._top, hidden))
        self.set_titles(self._title, f"↓ {hidden - self._top} more{self._hint}" if hidden > self._top else "")
        self.repaint()
