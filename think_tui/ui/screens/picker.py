"""Type to filter, enter to choose. Help, the palette, sessions and search are all this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from textual.widget import Widget
from textual.widgets import Input

from think_tui.errors import ThinkError
from think_tui.ui.render.lines import Line
from think_tui.ui.screens.dialog import Dialog
from think_tui.ui.widgets.choices import Choices

T = TypeVar("T")


class Picker(Dialog, Generic[T]):
    """`more` maps further keys to a word for the hint, and what each does with the entry under the cursor."""

    def __init__(
        self,
        title: str,
        placeholder: str,
        find: Callable[[str], Sequence[T]],
        draw: Callable[[T, int], list[Line]],
        choose: Callable[[T], object],
        entry_lines: int = 1,
        verb: str = "open",
        start: int = 0,
        more: Mapping[str, tuple[str, Callable[[T], object]]] | None = None,
    ) -> None:
        super().__init__(title)
        self._find = find
        self._choose = choose
        self._verb = verb
        self._start = start
        self._more = more or {}
        self._query: str | None = None
        self._field = Input(placeholder=placeholder, compact=True)
        self._field.cursor_blink = False
        self.choices: Choices[T] = Choices(
            "choices", lambda: self.ui.look, draw, entry_lines, lambda entry: self._finish(choose, entry)
        )

    def body(self) -> Iterable[Widget]:
        return [self._field, self.choices]

    def hints(self) -> Sequence[tuple[str, str]]:
        count = (f"{len(self.choices.entries):,}", "found") if self._query else ("↑↓", "move")
        return [("enter", self._verb), ("esc", "close"), count, *((key, word) for key, (word, _) in self._more.items())]

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self._filter()

    def on_input_changed(self) -> None:
        self._filter()

    def clicked_outside(self) -> None:
        self.close()

    def take_key(self, key: str) -> bool:
        page = self.choices.page
        moves = {
            "down": 1,
            "ctrl+n": 1,
            "tab": 1,
            "up": -1,
            "ctrl+p": -1,
            "shift+tab": -1,
            "pagedown": page,
            "pageup": -page,
        }
        if key == "escape":
            self.close()
        elif key in moves:
            self._filter()
            self.choices.move(moves[key])
        elif key == "enter" or key in self._more:
            self._filter()
            if (entry := self.choices.current) is not None:
                self._finish(self._more[key][1] if key in self._more else self._choose, entry)
        else:
            return False
        return True

    def _finish(self, act: Callable[[T], object], entry: T) -> None:
        self.close()
        self.ui.attempt(lambda: act(entry))

    def _filter(self) -> None:
        if self._field.value.strip() != self._query:
            self._query = self._field.value.strip()
            try:
                self.choices.show(self._find(self._query), 0 if self._query else self._start)
            except ThinkError as error:
                self.warn(str(error))
            self._hint_bar.repaint()
