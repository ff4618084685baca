"""The dialog that filters a list as one types. Help, the palette, the session list and search use it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Generic, TypeVar

from textual.widget import Widget
from textual.widgets import Input

from think_tui.errors import ThinkError
from think_tui.ui.render.lines import StyledLine
from think_tui.ui.screens.dialog import Dialog, DialogKey
from think_tui.ui.watcher import Changed
from think_tui.ui.widgets.choices import ChoiceList

T = TypeVar("T")


class Picker(Dialog, Generic[T]):
    """A list with a filter field.

    `more` maps further keys to a word for the hint, and to what each does with the entry under the cursor.
    """

    def __init__(
        self,
        title: str,
        placeholder: str,
        find: Callable[[str], Sequence[T]],
        draw: Callable[[T, int], list[StyledLine]],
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
        self.choices: ChoiceList[T] = ChoiceList(
            "choices", lambda: self.ui.styles, draw, entry_lines, lambda entry: self._finish(choose, entry)
        )

    def body(self) -> Iterable[Widget]:
        return [self._field, self.choices]

    def keys(self) -> Sequence[DialogKey]:
        label, word = self._tally() if self._query else ("↑↓", "move")
        return [
            DialogKey("enter", partial(self._act_on_current, self._choose), self._verb),
            DialogKey("escape", self.close, "close"),
            DialogKey("down ctrl+n tab", lambda: self._move(1), word, label),
            DialogKey("up ctrl+p shift+tab", lambda: self._move(-1)),
            DialogKey("pagedown", lambda: self._move(self.choices.page)),
            DialogKey("pageup", lambda: self._move(-self.choices.page)),
            *(DialogKey(key, partial(self._act_on_current, act), hint) for key, (hint, act) in self._more.items()),
        ]

    def _tally(self) -> tuple[str, str]:
        return f"{len(self.choices.entries):,}", "found"

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self._filter()

    def changed(self, what: Changed) -> None:
        super().changed(what)
        if self.is_active:
            # An entry may show an agent's state.
            self.choices.repaint_changed_lines()

    def on_input_changed(self) -> None:
        self._filter()

    def clicked_outside(self) -> None:
        self.close()

    def _move(self, by: int) -> None:
        self._filter()
        self.choices.move(by)

    def _act_on_current(self, act: Callable[[T], object]) -> None:
        self._filter()
        if (entry := self.choices.current) is not None:
            self._finish(act, entry)

    def _finish(self, act: Callable[[T], object], entry: T) -> None:
        self.close()
        self.ui.attempt(lambda: act(entry))

    def _filter(self) -> None:
        if self._field.value.strip() != self._query:
            self._query = self._field.value.strip()
            self._show(self._query)
            self._hint_bar.repaint()

    def _show(self, query: str) -> None:
        try:
            self.choices.show(self._find(query), 0 if query else self._start)
        except ThinkError as error:
            self.warn(str(error))
