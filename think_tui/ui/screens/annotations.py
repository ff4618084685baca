"""The person's notes, vetoes and marks, of this session or of its project."""

import os
import time
from collections.abc import Iterable, Sequence
from functools import cache, partial

from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Input

from think_tui.errors import ThinkError
from think_tui.session.marks import Mark
from think_tui.store import conversation_links, marks, places
from think_tui.store.session_list import Listing
from think_tui.text.display import counted, one_line
from think_tui.text.words import fold
from think_tui.ui.render.lines import StyledLine
from think_tui.ui.render.marks import annotation_entry
from think_tui.ui.screens.dialog import Dialog, DialogKey
from think_tui.ui.state.annotation_list import AnnotationEntry, AnnotationList
from think_tui.ui.watcher import Changed
from think_tui.ui.widgets.choices import ChoiceList

_PAUSE_SECONDS = 0.005


class Annotations(Dialog):
    def __init__(self) -> None:
        super().__init__("")
        db, session = self.ui.repository.db, self.ui.navigation.session
        self._project_of = cache(lambda directory: places.of(db, directory).project)
        self._project = self._project_of((session and session.directory) or os.getcwd())
        self._is_wide = session is None
        self._list = AnnotationList(self.ui.repository)
        self._removed: list[tuple[str, Mark]] = []
        self._reading: Timer | None = None
        self._query = ""
        self._said: tuple[str, str] | None = None
        self._field = Input(placeholder="Filter by text, or kind:bad, kind:note …", compact=True)
        self._field.cursor_blink = False
        self.choices: ChoiceList[AnnotationEntry] = ChoiceList(
            "choices", lambda: self.ui.styles, self._draw, 2, self._go_to
        )

    def body(self) -> Iterable[Widget]:
        return [self._field, self.choices]

    def keys(self) -> Sequence[DialogKey]:
        entry, move = self.choices.current, self.choices.move
        is_mark = entry is not None and isinstance(entry.annotation.what, Mark)
        return [
            DialogKey("enter", partial(self._go_to, entry) if entry else None, "go" if entry else ""),
            DialogKey("tab", self._switch, "session" if self._is_wide else "project"),
            DialogKey("ctrl+z", self._undo, "undo" if self._removed else ""),
            DialogKey("ctrl+d", self._remove, "unmark" if is_mark else ""),
            DialogKey("escape", self.close, "close"),
            DialogKey("down ctrl+n", partial(move, 1), "move", "↑↓"),
            DialogKey("up ctrl+p", partial(move, -1)),
            DialogKey("pagedown", partial(move, self.choices.page)),
            DialogKey("pageup", partial(move, -self.choices.page)),
        ]

    def take_key(self, key: str) -> bool:
        self.warn("")
        # A fast typist's enter may come before the field has told of its change.
        self.on_input_changed()
        try:
            is_taken = super().take_key(key)
        except ThinkError as error:
            self.warn(str(error))
            return True
        self._hint_bar.update()
        return is_taken

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self._reload()

    def on_unmount(self) -> None:
        self._list.close()

    def on_input_changed(self) -> None:
        if (query := fold(self._field.value).strip()) != self._query:
            self._query, self.choices.index = query, None
            self._reload()

    def changed(self, what: Changed) -> None:
        if what is Changed.STORE:
            self._reload()

    def clicked_outside(self) -> None:
        self.close()

    def _sessions(self) -> list[str]:
        ui, listings = self.ui, self.ui.overview.listings
        found = set(ui.navigation.shown_sessions)
        if session := ui.navigation.session:
            related = conversation_links.of_one_agent(ui.repository.db, session.id)
            found.update(each for each in related if ui.overview.host_of(each) == session.id)
        for each in self._list.annotated() & listings.keys() if self._is_wide else ():
            directory = self._host(each).directory
            if directory and self._project_of(directory) == self._project:
                found.add(each)
        return [each for each in found if each in listings]

    def _host(self, session: str) -> Listing:
        overview = self.ui.overview
        return overview.listings.get(overview.listed_as(session)) or overview.listings[session]

    def _reload(self) -> None:
        """Read on and list the entries again, keeping the cursor on its entry."""
        try:
            sessions = self._sessions()
            unread = self._list.read(sessions, self.ui.navigation.shown_sessions)
        except ThinkError as error:
            self.warn(str(error))
            return
        if unread and self._reading is None:
            self._reading = self.set_timer(_PAUSE_SECONDS, self._read_on)
        every = sorted((entry for each in sorted(sessions) for entry in self._list.of(each)), key=self._order)
        entries, was = list(filter(self._matches, every)), self.choices.current
        places_now = (at for at, each in enumerate(entries) if was and each.key == was.key)
        self.choices.show(entries, next(places_now, self.choices.index or 0))
        scope = (os.path.basename(self._project) or self._project) if self._is_wide else "this session"
        if (said := (f"Notes and marks of {scope}", self._heading(every, len(entries), unread))) != self._said:
            self._said = said
            self.retitle(said[0])
            self._say(self._about, said[1])
        self._hint_bar.update()

    def _read_on(self) -> None:
        self._reading = None
        self._reload()

    def _order(self, entry: AnnotationEntry) -> tuple[float, float]:
        """An entry's sort key: the newest agent first, and each agent's rows from the top."""
        found = entry.annotation
        return -self._host(entry.session).created if self._is_wide else 0, (found.row or found.what).at

    def _matches(self, entry: AnnotationEntry) -> bool:
        if not self._query:
            return True
        found, what = entry.annotation, entry.annotation.what
        own = "mark" if isinstance(what, Mark) else f"{what.state} {what.text}"
        text = fold(f"{what.kind} {own} {found.label} {found.excerpt} {self._where(entry)}")
        kinds = (what.kind, "mark" if isinstance(what, Mark) else what.state)
        return all(
            any(each.startswith(word.removeprefix("kind:")) for each in kinds)
            if word.startswith("kind:")
            else word in text
            for word in self._query.split()
        )

    def _heading(self, every: Sequence[AnnotationEntry], matching: int, unread: int) -> str:
        marked, key = sum(isinstance(each.annotation.what, Mark) for each in every), self.ui.keymap.label
        counts = f"{counted(len(every) - marked, 'note')} and {counted(marked, 'mark')}"
        counts = f"{matching:,} of {counts}" if self._query else counts
        if unread:
            return f"{counts} so far, {counted(unread, 'session')} to read."
        if every:
            return f"{counts}. No mark is sent to a model."
        ways = [
            f"{key(name)} {does}" for name, does in (("note", "writes a note"), ("mark", "marks a row")) if key(name)
        ]
        return "None yet." + (f" In the tree, {' and '.join(ways)}." if ways else "")

    def _where(self, entry: AnnotationEntry) -> str:
        is_told = self._is_wide and entry.session in self.ui.overview.listings
        return one_line(self._host(entry.session).title) if is_told else ""

    def _draw(self, entry: AnnotationEntry, width: int) -> list[StyledLine]:
        return annotation_entry(entry.annotation, self._where(entry), self.ui.styles, time.time(), width)

    def _switch(self) -> None:
        self._is_wide = not self._is_wide
        self._reload()

    def _go_to(self, entry: AnnotationEntry) -> None:
        self.close()
        self.ui.main.activate(self.ui.main.thoughts)
        self.ui.attempt(lambda: self.ui.navigation.open_row(entry.session, entry.target))

    def _remove(self) -> None:
        if (entry := self.choices.current) is None:
            return
        if not isinstance(mark := entry.annotation.what, Mark):
            raise ThinkError("Only a mark is removed here. An unsent note is withdrawn on its row.")
        marks.put(self.ui.repository, entry.session, mark.target, None)
        self._removed.append((entry.session, mark))
        self.ui.watcher.catch_up()

    def _undo(self) -> None:
        if self._removed:
            session, mark = self._removed.pop()
            marks.put(self.ui.repository, session, mark.target, mark.kind)
            self.ui.watcher.catch_up()
