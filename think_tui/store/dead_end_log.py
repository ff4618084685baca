"""A project's stored dead ends, read straight from the log by an index of their own, with no projection."""

from collections.abc import Sequence
from itertools import islice

from think_tui.session.events import DeadEndLifted, DeadEndReworded, Event
from think_tui.session.records import DeadEnd
from think_tui.store import events, places
from think_tui.store.database import Database
from think_tui.store.schema import IS_ABOUT_A_DEAD_END, SHOWS_OR_HIDES_A_SESSION

_OF_DEAD_ENDS = f"FROM events INDEXED BY events_of_dead_ends WHERE {IS_ABOUT_A_DEAD_END}"
_OF_VISIBILITY = f"FROM events INDEXED BY events_of_visibility WHERE {SHOWS_OR_HIDES_A_SESSION}"
# The time tells an event from another that took its seq after a rollback.
_NEWEST = f"""SELECT seq, at FROM events
    WHERE seq IN (coalesce((SELECT max(seq) {_OF_DEAD_ENDS}), 0), coalesce((SELECT max(seq) {_OF_VISIBILITY}), 0))
    ORDER BY seq DESC LIMIT 1"""
_REMEMBERED = 200

# A dead end's session, and its id there.
Key = tuple[str, int]


class ProjectDeadEnds:
    """A project's newest dead ends, oldest first. Lifted, inferred and deleted ones are left out."""

    def __init__(self, project: str) -> None:
        self.standing: dict[Key, DeadEnd] = {}
        self._project = project
        self._is_inside: dict[str | None, bool] = {None: False}
        self._last: Sequence[tuple[int, float]] = []

    def catch_up(self, db: Database) -> bool:
        """Read the new events about dead ends. Returns whether `standing` may have changed."""
        newest = db.run(_NEWEST)
        if newest == self._last:
            return False
        after = self._last[0][0] if self._last and self._can_go_on(db, *self._last[0]) else 0
        rows = db.run(
            f"""SELECT seq, session, directory FROM (SELECT seq, session {_OF_DEAD_ENDS} AND seq > ?)
            CROSS JOIN sessions ON id = session WHERE hidden_by IS NULL ORDER BY seq DESC""",
            (after,),
        )
        own = ((seq, session) for seq, session, directory in rows if self._holds(db, directory))
        latest = list(islice(own, 3 * _REMEMBERED))
        standing = self.standing if after else {}
        for seq, session in reversed(latest):
            _apply(standing, session, events.find(db, seq))
        self.standing, self._last = dict(list(standing.items())[-_REMEMBERED:]), newest
        return bool(latest) or not after

    def _can_go_on(self, db: Database, seq: int, at: float) -> bool:
        """Return False if what was last read was rolled back, or a session with dead ends has since gone or come."""
        if db.value("SELECT at FROM events WHERE seq = ?", (seq,)) != at:
            return False
        changed = {session for (session,) in db.run(f"SELECT session {_OF_VISIBILITY} AND seq > ?", (seq,))}
        sql = "SELECT 1 FROM steps WHERE session = ? AND covers != '' AND outcome NOT IN ('undo', 'refusal', 'rewind')"
        return changed.isdisjoint(session for session, _ in self.standing) and not any(
            db.value(sql, (session,)) for session in changed
        )

    def _holds(self, db: Database, directory: str | None) -> bool:
        if directory not in self._is_inside:
            self._is_inside[directory] = places.of(db, directory or "").project == self._project
        return self._is_inside[directory]


def _apply(standing: dict[Key, DeadEnd], session: str, event: Event | None) -> None:
    if isinstance(event, DeadEnd) and not event.lifted:
        standing[session, event.id] = event
    elif isinstance(event, DeadEndLifted):
        standing.pop((session, event.id), None)
    elif isinstance(event, DeadEndReworded) and (session, event.id) in standing:
        standing[session, event.id].reason = event.reason
