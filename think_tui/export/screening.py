"""A session as it may be passed on: its events, screened and projected anew.

Masking the finished document would miss a secret that escaping or shortening had put out of shape.
"""

import re
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from think_tui.session.events import Event, Logged
from think_tui.session.masking import without_home, without_private, without_secrets
from think_tui.session.projection import Session
from think_tui.store import events
from think_tui.store.database import Database

_PAGE = 2000


class _Screen:
    """A session's screened copy, kept current. Each event is searched once, and no copy is made until one changes."""

    def __init__(self, db: Database, redact: bool, with_private: bool, home: re.Pattern[str] | None) -> None:
        self._db, self._redact, self._with_private, self._home = db, redact, with_private, home
        self._searched = 0
        self._changed: set[int] = set()
        self._copy: Session | None = None

    def up_to(self, live: Session) -> Session:
        for logged in self._events(live, self._searched):
            if self._screened(logged.event) is not logged.event:
                self._changed.add(logged.seq)
            self._searched = logged.seq
        if not self._changed:
            return live
        self._copy = self._copy or Session(live.id, self._read)
        for logged in self._events(live, self._copy.seq):
            is_changed = logged.seq in self._changed
            self._copy.apply(logged._replace(event=self._screened(logged.event)) if is_changed else logged)
        return self._copy

    def _events(self, live: Session, after: int) -> Iterator[Logged]:
        while after < live.seq and (page := events.read(self._db, live.id, after, _PAGE)):
            yield from (each for each in page if each.seq <= live.seq)
            after = page[-1].seq

    def _read(self, seq: int) -> Event | None:
        event = events.find(self._db, seq)
        return self._screened(event) if seq in self._changed else event

    def _screened(self, event: Event | None) -> Event | None:
        if event and not self._with_private:
            event = without_private(event)
        if event and self._redact:
            event = without_secrets(event)
        return without_home(event, self._home) if event and self._home else event


_SCREENS: WeakKeyDictionary[Session, dict[tuple[object, ...], _Screen]] = WeakKeyDictionary()


def screened(
    db: Database, session: Session, redact: bool, with_private: bool, home: re.Pattern[str] | None = None
) -> Session:
    """The session without secrets or private notes, as asked. `home` matches what is to be written as `~`."""
    if with_private and not (redact or home):
        return session
    screens = _SCREENS.setdefault(session, {})
    return screens.setdefault((redact, with_private, home), _Screen(db, redact, with_private, home)).up_to(session)
