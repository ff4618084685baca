"""A session as it stood after each of its events."""

from bisect import bisect_left
from functools import partial

from think_tui.session.anchored import Anchored
from think_tui.session.events import HoldChanged, Logged, Opened, Renamed, Revealed, StateSet
from think_tui.session.facts import Fact
from think_tui.session.marks import Marked
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.store import events
from think_tui.store.database import Database

_UNSEEN = (Opened, HoldChanged, Revealed, Renamed, StateSet, type(None))


class Playback:
    """Replays a session step by step. Marks are left out, as they are not part of what the agent did."""

    def __init__(self, db: Database, session_id: str) -> None:
        self._db = db
        self._linked: dict[str, Session] = {}
        self._events = self._read(session_id, 0)
        # Where each step ends. An event that changes nothing in the tree is no step of its own.
        self._stops: list[int] = []
        for at, each in enumerate(self._events, 1):
            if isinstance(each.event, Fact):
                # An event that only adds details to a row belongs to the step before it.
                self._stops[-1:] = [at] if self._stops else []
            elif not isinstance(each.event, _UNSEEN):
                self._stops.append(at)
        self._applied = 0
        self.session = Session(session_id, partial(events.find, db))
        self.length = len(self._stops)
        self.position = 0
        self.seek(1)

    def seek(self, position: int) -> None:
        """Move to that step. Going back makes a new `session`, and going on adds to the present one."""
        self.position = max(min(1, self.length), min(position, self.length))
        end = self._stops[self.position - 1] if self.position else len(self._events)
        if end < self._applied:
            self._linked.clear()
            self.session, self._applied = Session(self.session.id, self.session.read_event), 0
        for event in self._events[self._applied : end]:
            self.session.apply(event)
        self._applied = end

    def position_of(self, seq: int) -> int:
        """The step that holds an event. For an event of a linked session, that is the next one."""
        return 1 + bisect_left(self._stops, seq, key=lambda end: self._events[end - 1].seq)

    def linked(self, session_id: str) -> Session | None:
        """A session that the conversation calls, as it stood before the conversation went on."""
        later = (each.at for each in self._events[self._applied :] if isinstance(each.event, Thought | Anchored))
        until = next(later, float("inf"))
        session = self._linked.setdefault(session_id, Session(session_id))
        for event in self._read(session_id, session.seq):
            if event.at > until:
                break
            session.apply(event)
        return session if session.thoughts else None

    def _read(self, session_id: str, after: int) -> list[Logged]:
        return [each for each in events.read(self._db, session_id, after, -1) if not isinstance(each.event, Marked)]
