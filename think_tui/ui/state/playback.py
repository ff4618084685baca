"""A session as it stood after each of its events."""

from think_tui.session.projection import Session
from think_tui.session.records import Event
from think_tui.store import events
from think_tui.store.database import Database

_UNSEEN = ("opened", "hold", "revealed", "rename", "state")


class Playback:
    def __init__(self, db: Database, session_id: str) -> None:
        self._events = [Event._make(each) for each in events.read(db, session_id, 0, -1)]
        # Where each step ends. An event that changes nothing in the tree is no step of its own.
        self._stops = [at for at, event in enumerate(self._events, 1) if event.kind not in _UNSEEN]
        self._applied = 0
        self.session = Session(session_id)
        self.length = len(self._stops)
        self.position = 0
        self.seek(1)

    def seek(self, position: int) -> None:
        """Going back makes a new `session`; going on adds to the present one."""
        self.position = max(min(1, self.length), min(position, self.length))
        end = self._stops[self.position - 1] if self.position else len(self._events)
        if end < self._applied:
            self.session, self._applied = Session(self.session.id), 0
        for event in self._events[self._applied : end]:
            self.session.apply(event)
        self._applied = end
