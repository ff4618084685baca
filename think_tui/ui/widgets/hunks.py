"""One file's hunks in the order that they were made, with a cursor on one. Only those that show are drawn."""

from collections.abc import Callable, Sequence

from rich.segment import Segment
from textual import events

from think_tui.ui.render.lines import StyledLine
from think_tui.ui.render.styles import Styles
from think_tui.ui.widgets.painted import Painted


class Hunks(Painted):
    """The pane of one file's hunks. `draw` takes a hunk's index, the width, and whether it is the first that shows."""

    def __init__(
        self,
        styles: Callable[[], Styles],
        draw: Callable[[int, int, bool], Sequence[StyledLine]],
        moved: Callable[[], None],
    ) -> None:
        super().__init__("hunks")
        self._text_styles = styles
        self._draw = draw
        self._moved = moved
        self._top = self._skipped = 0
        self._owners: list[int] = []
        self.count = self.index = 0

    def show(self, count: int, index: int) -> None:
        self.count, self._top = count, 0
        self.select(index)

    def grow(self, count: int) -> None:
        """Set the number of hunks. New edits come last, so the cursor stays where it is."""
        self.count = count
        if self.index >= count:
            self.select(count - 1)
        self._moved()
        self.repaint()

    def move(self, by: int) -> bool:
        """Move by that many hunks, scrolling first through one that is taller than the pane. False at either end."""
        half = max(1, self.size.height // 2)
        unseen = self._height(self.index, True) - self.size.height - self._skipped if self.count else 0
        if by > 0 and unseen > 0:
            self._skipped += min(half, unseen)
        elif by < 0 and self._skipped:
            self._skipped = max(0, self._skipped - half)
        elif 0 <= self.index + (1 if by > 0 else -1) < self.count:
            self.select(self.index + by)
        else:
            return False
        self.repaint()
        return True

    def paint(self, width: int, height: int) -> list[StyledLine]:
        if not self.count:
            return []
        first = self.index
        room = height - self._height(first, False)
        while first > self._top and room >= self._height(first - 1, True):
            first -= 1
            room -= self._height(first, False)
        self._top = first
        lines: list[StyledLine] = []
        self._owners = []
        for at in range(first, self.count):
            drawn = self._draw(at, width - 2, at == first)
            # The line that names the thought stays while a tall hunk scrolls under it.
            start = 1 + (self._skipped if at == first == self.index else 0)
            drawn = [*drawn[:1], *drawn[start : start + height]]
            mark = Segment("▌ " if at == self.index else "  ", self._text_styles().accent)
            lines += [[mark, *line] if line else [] for line in drawn]
            self._owners += [at] * len(drawn)
            if len(lines) >= height:
                break
        return lines

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None and offset.y < len(self._owners):
            self.select(self._owners[offset.y])

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-1)

    def select(self, index: int) -> None:
        self.index, self._skipped = max(0, min(index, self.count - 1)), 0
        self._top = min(self._top, self.index)
        self._moved()
        self.repaint()

    def _height(self, index: int, is_first: bool) -> int:
        return len(self._draw(index, self.size.width - 2, is_first))
