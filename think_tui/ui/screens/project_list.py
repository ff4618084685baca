"""The dialog that lists a project's breakpoints or lessons, with a suggested new one at the top."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import ClassVar, Generic, TypeVar

from textual.widget import Widget
from textual.widgets import Static

from think_tui.errors import ThinkError
from think_tui.ui.render.lines import StyledLine
from think_tui.ui.screens.base import distance
from think_tui.ui.screens.dialog import Dialog, DialogKey
from think_tui.ui.watcher import Changed
from think_tui.ui.widgets.choices import ChoiceList

T = TypeVar("T")
_ENTRY_LINES = 2
_OTHER_LINES = 14


class ProjectList(Dialog, Generic[T]):
    noun: ClassVar[str]

    def __init__(self, project: str) -> None:
        super().__init__(f"{self.noun.capitalize()}s of {os.path.basename(project) or project}")
        self.choices: ChoiceList[T] = ChoiceList(
            "kept", lambda: self.ui.styles, self.draw, _ENTRY_LINES, self._point_at
        )
        self.choices.styles.margin = (1, 0)
        self._said = ("", "")
        self._remark = Static()
        self._remark.styles.margin, self._remark.styles.max_height = 1, 8
        self._undoings: list[Callable[[], object]] = []

    def entries(self) -> Sequence[T]:
        raise NotImplementedError

    def draw(self, entry: T, width: int) -> list[StyledLine]:
        raise NotImplementedError

    def heading(self) -> str:
        raise NotImplementedError

    def remark_on(self, entry: T) -> str:
        """The text under the list for that entry: whatever its two lines have no room for."""
        raise NotImplementedError

    def body(self) -> Iterable[Widget]:
        return [self.choices, self._remark]

    def keys(self) -> Sequence[DialogKey]:
        return [
            DialogKey("u", self._undo if self._undoings else None, "undo" if self._undoings else ""),
            DialogKey("escape q", self.close, "close"),
        ]

    def take_key(self, key: str) -> bool:
        """Take every key. With no field to type in, the keys that move in the tree move in this list."""
        try:
            if not super().take_key(key) and (by := distance(self.ui.keymap.action(key), 2 * self.choices.page)):
                self.choices.move(by)
            self.warn("")
            self.reload()
        except ThinkError as error:
            self.warn(str(error))
        return True

    def on_mount(self) -> None:
        self.reload()

    def on_resize(self) -> None:
        self.reload()

    def changed(self, what: Changed) -> None:
        self.reload()

    def clicked_outside(self) -> None:
        self.close()

    def reload(self, to: Callable[[T], bool] | None = None) -> None:
        """List the entries again. `to` picks the entry to put the cursor on."""
        entries = self.entries()
        room = max(1, (self.app.size.height - _OTHER_LINES) // _ENTRY_LINES)
        self.choices.styles.height = min(len(entries), room) * _ENTRY_LINES
        self.choices.display = bool(entries)
        wanted = (at for at, each in enumerate(entries) if to and to(each))
        self.choices.show(entries, next(wanted, self.choices.index or 0))
        heading, remark = self.heading(), "" if self.choices.current is None else self.remark_on(self.choices.current)
        if (heading, remark) != self._said:
            self._said = heading, remark
            self._say(self._about, heading)
            self._say(self._remark, remark)
        self._hint_bar.update()

    def can_undo(self, act: Callable[..., object], *arguments: object) -> None:
        self._undoings.append(partial(act, *arguments))

    def _undo(self) -> None:
        self._undoings[-1]()
        self._undoings.pop()

    def _point_at(self, entry: T) -> None:
        self.reload(lambda each: each == entry)
