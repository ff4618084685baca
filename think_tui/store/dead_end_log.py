"""Stored dead ends, read straight from the log by an index of their own, so that no session need be projected."""

from itertools import islice

from think_tui.session.events import DeadEndLifted, DeadEndReworded, Event
from think_tui.session.records import DeadEnd
from think_tui.store import events, places
from think_tui.store.database import Database
from think_tui.store.migrations import BEARS_ON_DEAD_ENDS

_FROM = "FROM events INDEXED BY events_on_dead_ends"
_REMEMBERED = 200

# A dead end's session, and its id there.
Key = tuple[str, int]


class ProjectDeadEnds:
    """The newest dead ends that stand in one project, oldest first."""

    def __init__(self, project: str) -> None:
        self.standing: dict[Key, DeadEnd] = {}
        self._project = project
        self._is_inside: dict[str | None, bool] = {None: False}
        self._last: tuple[int, float] | None = None

    def catch_up(self, db: Database) -> bool:
        """Returns whether anything may have changed."""
        newest = db.run(f"SELECT seq, at {_FROM} WHERE ({BEARS_ON_DEAD_ENDS}) ORDER BY seq DESC LIMIT 1")
        if (last := newest[0] if newest else None) == self._last:
            return False
        after = self._last[0] if self._last and self._can_go_on(db, *self._last) else 0
        rows = db.run(
            f"""SELECT seq, session, directory {_FROM} CROSS JOIN sessions ON id = session
            WHERE ({BEARS_ON_DEAD_ENDS}) AND seq > ? AND hidden_by IS NULL ORDER BY seq DESC""",
            (after,),
        )
        own = ((seq, session) for seq, session, directory in rows if self._holds(db, directory))
        standing = self.standing if after else {}
        for seq, session in reversed(list(islice(own, 3 * _REMEMBERED))):
            _apply(standing, session, events.find(db, seq))
        self.standing, self._last = dict(list(standing.items())[-_REMEMBERED:]), last
        return True

    def _can_go_on(self, db: Database, seq: int, at: float) -> bool:
        """Not if what we last read was rolled back, or if a whole session has gone or come since."""
        sql = f"SELECT 1 {_FROM} WHERE ({BEARS_ON_DEAD_ENDS}) AND seq > ? AND kind IN ('deleted', 'revealed') LIMIT 1"
        return bool(db.value("SELECT at FROM events WHERE seq = ?", (seq,)) == at) and not db.value(sql, (seq,))

    def _holds(self, db: Database, directory: str | None) -> bool:
        if directory not in self._is_inside:
            self._is_inside[directory] = places.of(db, directory or "").project == self._project
        return self._is_inside[directory]


def reason_for(db: Database, session: str, thought: int) -> str | None:
    """Why that thought was given up, if it was."""
    standing: dict[Key, DeadEnd] = {}
    sql = f"""SELECT seq {_FROM} WHERE ({BEARS_ON_DEAD_ENDS}) AND session = ?
        AND (kind != 'dead_end' OR ? IN (SELECT value FROM json_each(data, '$.thoughts'))) ORDER BY seq"""
    for (seq,) in db.run(sql, (session, thought)):
        _apply(standing, session, events.find(db, seq))
    return next((each.reason for each in reversed(standing.values()) if thought in each.thoughts), None)


def _apply(standing: dict[Key, DeadEnd], session: str, event: Event | None) -> None:
    if isinstance(event, DeadEnd) and not event.lifted:
        standing[session, event.id] = event
    elif isinstance(event, DeadEndLifted):
        standing.pop((session, event.id), None)
    elif isinstance(event, DeadEndReworded) and (session, event.id) in standing:
        standing[session, event.id].reason = event.reason
