"""A pane that scrolls over a page of text."""

from collections.abc import Callable
from contextlib import suppress

from textual import events

from think_tui.ui.render.lines import StyledLine
from think_tui.ui.render.page import PageFull, TextPage
from think_tui.ui.render.styles import Styles
from think_tui.ui.widgets.painted import Painted

_LINES_AT_FIRST = 100


class Pane(Painted):
    def __init__(
        self,
        id: str | None = None,
        draw: Callable[[int], list[StyledLine]] | None = None,
        title: str = "",
        opens_with: str = "",
    ) -> None:
        super().__init__(id)
        self._draw = draw
        self._title = title
        self._hint = f" · {opens_with} shows all" if opens_with else ""
        self._foot: Callable[[int], list[StyledLine]] | None = None
        self._own_hint = ""
        self._page: tuple[int, list[StyledLine]] | None = None
        self._top = 0
        self._drawn: TextPage | None = None
        self._most_lines = _LINES_AT_FIRST
        # Gives lines for the room that a short page leaves at the bottom, given the width and their most.
        self.filler: Callable[[int, int], list[StyledLine]] = lambda width, most: []

    def show(
        self,
        title: str,
        draw: Callable[[int], list[StyledLine]],
        keep_place: bool = False,
        foot: Callable[[int], list[StyledLine]] | None = None,
        hint: str = "",
    ) -> None:
        """Show the lines that `draw` gives.

        `foot` stays in sight while the rest scrolls, and `hint` says how to scroll.
        """
        self._foot, self._own_hint = foot, hint and f" · {hint}"
        self._title, self._draw, self._page = title, draw, None
        if not keep_place:
            self._top, self._drawn, self._most_lines = 0, None, _LINES_AT_FIRST
        self._settle(keep_place)

    def show_page(self, title: str, styles: Styles, draw: Callable[[TextPage], None], keep_place: bool) -> None:
        """Show a page that may be long. It is drawn only as far as it is scrolled, and again only where it changed."""

        def lines(width: int) -> list[StyledLine]:
            self._drawn = TextPage(styles, width, self._most_lines, self._drawn)
            with suppress(PageFull):
                draw(self._drawn)
            return self._drawn.lines

        self.show(title, lines, keep_place)

    def move(self, lines: int) -> None:
        self._top += lines
        self._settle()

    def on_resize(self, event: events.Resize) -> None:
        self._settle()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(2)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-2)

    def paint(self, width: int, height: int) -> list[StyledLine]:
        foot = self._foot_lines(width, height)
        lines = [*self._lines(width)[self._top : self._top + height - len(foot)], *foot]
        filler = self.filler(width, height - len(lines) - 1)
        return [*lines, *[[]] * (height - len(lines) - len(filler)), *filler] if filler else lines

    def height_needed(self, width: int) -> int:
        return len(self._lines(width)) + len(self._foot(width) if self._foot else ())

    def _foot_lines(self, width: int, height: int) -> list[StyledLine]:
        foot = self._foot(width) if self._foot and width > 0 else []
        return foot[max(0, len(foot) - height + 1) :]

    def _lines(self, width: int) -> list[StyledLine]:
        if self._page is None or self._page[0] != width:
            self._page = (width, self._draw(width) if self._draw and width > 0 else [])
        while self._is_cut and self._draw and width > 0 and len(self._page[1]) < self._top + 2 * self.size.height:
            self._most_lines = 3 * max(self._most_lines, self._top)
            self._page = (width, self._draw(width))
        return self._page[1]

    @property
    def _is_cut(self) -> bool:
        return self._drawn is not None and self._drawn.is_cut

    def _settle(self, is_mostly_the_same: bool = False) -> None:
        width, height = self.size
        hidden = len(self._lines(width)) + len(self._foot_lines(width, height)) - height
        self._top = max(0, min(self._top, hidden))
        hint = self._own_hint or self._hint
        count = "" if self._is_cut else f"{hidden - self._top} "
        self.set_titles(self._title, f"↓ {count}more{hint}" if hidden > self._top else "")
        if is_mostly_the_same:
            self.repaint_changed_lines()
        else:
            self.repaint()
