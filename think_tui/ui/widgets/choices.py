"""A list to choose from, which paints only the entries that show."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from rich.segment import Segment
from textual import events

from think_tui.ui.render.lines import StyledLine, shaded, spread
from think_tui.ui.render.styles import Styles
from think_tui.ui.widgets.painted import Painted

T = TypeVar("T")


class ChoiceList(Painted, Generic[T]):
    def __init__(
        self,
        id: str,
        styles: Callable[[], Styles],
        draw: Callable[[T, int], list[StyledLine]],
        entry_lines: int,
        chosen: Callable[[T], None],
    ) -> None:
        super().__init__(id)
        self._text_styles = styles
        self._draw = draw
        self._entry_lines = entry_lines
        self._chosen = chosen
        self._top = 0
        self.entries: Sequence[T] = ()
        self.index: int | None = None

    @property
    def current(self) -> T | None:
        return self.entries[self.index] if self.index is not None else None

    @property
    def page(self) -> int:
        return max(1, self.size.height // self._entry_lines)

    def show(self, entries: Sequence[T], index: int | None = 0) -> None:
        was, self.entries = self.index, entries
        self.index = None if index is None or not entries else max(0, min(index, len(entries) - 1))
        if self.index is not None and self.index != was:
            self._top = max(min(self._top, self.index), self.index - self.page + 1)
        self.repaint_changed_lines()

    def move(self, by: int) -> None:
        self.show(self.entries, (self.index or 0) + by if self.index is not None else 0)

    def on_resize(self, event: events.Resize) -> None:
        self._top = max(0, (self.index or 0) - self.page + 1)

    def paint(self, width: int, height: int) -> list[StyledLine]:
        styles, lines = self._text_styles(), []
        self._top = max(0, min(self._top, len(self.entries) - self.page))
        for at in range(self._top, min(len(self.entries), self._top + self.page)):
            drawn = self._draw(self.entries[at], width - 2)
            for place in range(self._entry_lines):
                is_marked = at == self.index and place < len(drawn)
                mark = Segment("❯ " if is_marked and not place else "  ", styles.accent)
                line = spread([mark, *(drawn[place] if place < len(drawn) else ())], [], width)
                lines.append(shaded(line, styles.cursor) if is_marked else line)
        return lines

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None and (
            at := self._top + offset.y // self._entry_lines
        ) < len(self.entries):
            self._chosen(self.entries[at])

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._top += 1
        self.repaint()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._top -= 1
        self.repaint()
