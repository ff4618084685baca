"""The base of every widget here: lines that are painted on demand, and only those that show."""

from collections.abc import Callable
from itertools import zip_longest

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from think_tui.text.display import one_line
from think_tui.ui.render.lines import StyledLine


class Painted(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._painted: list[StyledLine] | None = None
        self._ground, self._room = Style(), Size()
        self._titles: tuple[object, ...] = ()

    def paint(self, width: int, height: int) -> list[StyledLine]:
        raise NotImplementedError

    def repaint(self) -> None:
        self._painted = None
        self.refresh()

    def repaint_changed_lines(self) -> None:
        """Paint at once, and have Textual redraw only the lines that differ. `repaint` waits for the next frame."""
        if self._painted is None or self.size != self._room:
            self.repaint()
            return
        before, self._painted = self._painted, self.paint(*self._room)
        for y, (old, new) in enumerate(zip_longest(before, self._painted)):
            if old != new:
                self.refresh(Region(0, y, self._room.width, 1))

    def set_titles(self, title: str | Content, subtitle: str | Content = "") -> None:
        """Set the border's titles, as `Content`, because Textual would read a plain string as markup."""
        titles = Content(one_line(title)) if isinstance(title, str) else title, Content.assemble(subtitle)
        if (state := tuple((each.plain, each.spans) for each in titles)) != self._titles:
            self._titles = state
            self.border_title, self.border_subtitle = titles

    def on_resize(self, event: events.Resize) -> None:
        self.repaint()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual works these out afresh each time that they are asked for.
        self._ground, self._room = self.rich_style, self.size
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        if self._painted is None:
            self._painted = self.paint(*self._room)
        line = list(Segment.apply_style(self._painted[y] if y < len(self._painted) else [], self._ground))
        return Strip(Segment.adjust_line_length(line, self._room.width, self._ground), self._room.width)


class Bar(Painted):
    """One line, which is redrawn only when it has changed."""

    def __init__(
        self, id: str, draw: Callable[[int], StyledLine], clicked: Callable[[int], None] | None = None
    ) -> None:
        super().__init__(id)
        self._draw = draw
        self._clicked = clicked

    def paint(self, width: int, height: int) -> list[StyledLine]:
        return [self._draw(width)]

    def update(self) -> None:
        if self.display and (lines := [self._draw(self.size.width)]) != self._painted:
            self._painted = lines
            self.refresh()

    def on_click(self, event: events.Click) -> None:
        if self._clicked:
            self._clicked(event.x)
