"""The notes and marks of many sessions, kept current at the cost of what is new."""

from collections.abc import Collection
from typing import NamedTuple

from think_tui.session.annotations import Annotation, annotations
from think_tui.session.marks import Mark, Target
from think_tui.store import events, marks
from think_tui.store.repository import SessionRepository

_EVENTS_AT_ONCE = 500


class AnnotationEntry(NamedTuple):
    session: str
    annotation: Annotation

    @property
    def target(self) -> Target:
        """The row to go to: the marked row, or a note's own."""
        what = self.annotation.what
        return what.target if isinstance(what, Mark) else Target("remark", what.id)

    @property
    def key(self) -> tuple[str, bool, Target]:
        return self.session, isinstance(self.annotation.what, Mark), self.target


class AnnotationList:
    """The notes and marks of many sessions.

    It reads through a repository of its own, so that it never pushes the session on screen out of memory.
    """

    def __init__(self, shared: SessionRepository) -> None:
        self._shared = shared
        self._own = SessionRepository(shared.home)
        self._annotated: set[str] = set()
        self._searched = 0
        self._head = events.head(shared.db)
        self._entries: dict[str, list[AnnotationEntry]] = {}
        self._current: set[str] = set()

    def close(self) -> None:
        self._own.close()

    def annotated(self) -> set[str]:
        """Every session that has, or once had, a note or a mark."""
        head = events.head(self._shared.db)
        self._annotated.update(marks.annotated_between(self._shared.db, self._searched, head))
        self._searched = head
        return self._annotated

    def read(self, wanted: Collection[str], shown: Collection[str]) -> int:
        """Read on for a moment, and return how many sessions are still to read. The `shown` are in memory already."""
        head = events.head(self._shared.db)
        self._current.difference_update(events.sessions_between(self._shared.db, self._head, head))
        self._head, allowed = head, _EVENTS_AT_ONCE
        for each in sorted(set(wanted) - self._current, key=lambda each: (each not in shown, each)):
            if each not in shown and allowed <= 0:
                break
            session, is_whole = (self._shared if each in shown else self._own).get_some(each, _EVENTS_AT_ONCE)
            allowed -= len(session.arrivals) if is_whole else _EVENTS_AT_ONCE
            if is_whole:
                self._entries[each] = [AnnotationEntry(each, found) for found in annotations(session)]
                self._current.add(each)
        return len(set(wanted) - self._current)

    def of(self, session: str) -> list[AnnotationEntry]:
        return self._entries.get(session, [])
