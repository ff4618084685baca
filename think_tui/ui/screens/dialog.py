"""The frame that dialogs share."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from think_tui.errors import ThinkError
from think_tui.text.display import clean, one_line
from think_tui.ui.render.bars import BarPiece, bar
from think_tui.ui.render.lines import StyledLine
from think_tui.ui.screens.base import KeyedScreen
from think_tui.ui.widgets.painted import Bar


class DialogKey(NamedTuple):
    """A dialog's key and what it does.

    `keys` are parted by spaces. With a `hint` it is shown, under `label` or else the first of its keys.
    """

    keys: str
    act: Callable[[], object] | None
    hint: str = ""
    label: str = ""

    @property
    def shown(self) -> str:
        return self.label or self.keys.split()[0].replace("escape", "esc")


class Dialog(KeyedScreen):
    def __init__(self, title: str, about: str = "") -> None:
        super().__init__()
        self._box = Vertical(id="box")
        self._about = Static(id="about")
        self._error = Static(id="error")
        self._hint_bar = Bar("hints", self._hint_line)
        self.retitle(title)
        self._say(self._about, about)
        self._say(self._error, "")

    def body(self) -> Iterable[Widget]:
        return ()

    def keys(self) -> Sequence[DialogKey]:
        """The one table that gives both the hints and the handling. It is read afresh each time."""
        return ()

    def take_key(self, key: str) -> bool:
        for each in self.keys():
            if each.act and key in each.keys.split():
                each.act()
                return True
        return False

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._about
            yield from self.body()
            yield self._error
            yield self._hint_bar

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.clicked_outside()

    def clicked_outside(self) -> None:
        """Handle a click outside the dialog. By default it does nothing, so a stray click loses no typed text."""

    def retitle(self, title: str) -> None:
        self._box.border_title = Content(one_line(title))
        self._hint_bar.repaint()

    def warn(self, message: str) -> None:
        self._say(self._error, message)

    def attempt(self, act: Callable[[], object]) -> None:
        """Run `act` and close. If it fails, say why and keep what was typed."""
        try:
            act()
        except ThinkError as error:
            self.warn(str(error))
        else:
            self.close()
            self.ui.watcher.catch_up()

    @staticmethod
    def _say(label: Static, text: str) -> None:
        label.update(Content(clean(text)))
        label.display = bool(text)

    def _hint_line(self, width: int) -> StyledLine:
        styles = self.ui.styles
        pieces = [
            BarPiece(-at, [Segment(key.shown, styles.accent), Segment(f" {key.hint}", styles.muted)])
            for at, key in enumerate(each for each in self.keys() if each.hint)
        ]
        return bar(pieces, width, Segment("  "))


class Confirm(Dialog):
    def __init__(self, title: str, about: str, verb: str, act: Callable[[], object]) -> None:
        super().__init__(title, about)
        self._verb = verb
        self._act = act

    def keys(self) -> Sequence[DialogKey]:
        return [
            DialogKey("y Y", lambda: self.attempt(self._act), self._verb),
            DialogKey("escape n N q", self.close, "keep it"),
        ]

    def take_key(self, key: str) -> bool:
        """Take every key, as this dialog has no field to type in."""
        super().take_key(key)
        return True
