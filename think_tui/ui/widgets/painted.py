"""The base of every widget here: lines that are painted on demand, and only those that show."""

from collections.abc import Callable

from rich.segment import Segment
from textual import events
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from think_tui.domain.text import one_line
from think_tui.ui.paint.lines import Line


class Painted(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._painted: list[Line] | None = None
        self._titles: tuple[str, str | Content] = ("", "")

    def paint(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def repaint(self) -> None:
        self._painted = None
        self.refresh()

    def set_titles(self, title: str, subtitle: str | Content = "") -> None:
        """As `Content`, because Textual would read a plain string as markup."""
        if (title, subtitle) != self._titles:
            self._titles = (title, subtitle)
            self.border_title, self.border_subtitle = Content(one_line(title)), Content.assemble(subtitle)

    def on_resize(self, event: events.Resize) -> None:
        self.repaint()

    def render_line(self, y: int) -> Strip:
        width, style = self.size.width, self.rich_style
        if self._painted is None:
            self._painted = self.paint(width, self.size.height)
        line = self._painted[y] if y < len(self._painted) else []
        return Strip(Segment.apply_style(line, style)).adjust_cell_length(width, style)


class Bar(Painted):
    """One line, which is redrawn only when it has changed."""

    def __init__(self, id: str, draw: Callable[[int], Line], clicked: Callable[[int], None] | None = None) -> None:
        super().__init__(id)
        self._draw = draw
        self._clicked = clicked

    def paint(self, width: int, height: int) -> list[Line]:
        return [self._draw(width)]

    def update(self) -> None:
        if self.display and (lines := [self._draw(self.size.width)]) != self._painted:
            self._painted = lines
            self.refresh()

    def on_click(self, event: events.Click) -> None:
        if self._clicked:
            self._clicked(event.x)
