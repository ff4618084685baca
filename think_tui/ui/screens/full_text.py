"""Full-screen reading: one page, or two side by side."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Horizontal

from think_tui.ui.render import bars
from think_tui.ui.render.lines import StyledLine
from think_tui.ui.screens.base import KeyedScreen, distance
from think_tui.ui.widgets.painted import Bar
from think_tui.ui.widgets.pane import Pane

_PASSED_ON = ("note", "veto", "copy", "editor", "export", "help")


class FullText(KeyedScreen):
    def __init__(self, *pages: tuple[str, Callable[[int], list[StyledLine]]]) -> None:
        super().__init__()
        self._panes = [Pane(None, draw, title).add_class("-active") for title, draw in pages]

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._panes)
        hints = [
            (9, "down", "scroll"),
            (5, "page_down", None),
            (6, "note", None),
            (4, "copy", None),
            (10, "back", None),
        ]
        yield Bar(
            "footer",
            lambda width: self.ui.flashed(width) or bars.footer(hints, self.ui.keymap, self.ui.styles, width),
        )

    def take_key(self, key: str) -> bool:
        action = self.ui.keymap.action(key)
        if key == "escape" or action in ("back", "open", "quit", "summary", "compare"):
            self.close()
        elif action == "changes":
            self.close()
            self.ui.perform(action)
        elif action in _PASSED_ON:
            self.ui.perform(action)
        for pane in self._panes:
            pane.move(distance(action, pane.size.height))
        return True
