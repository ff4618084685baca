"""A project's breakpoints, and their hits."""

import time
from typing import NamedTuple

from think_tui.store.database import Database

# The one value of `rule` that is no nudge of the coach's: a check that passed has failed.
CHECK_BROKE = "check_broke"


class Breakpoint(NamedTuple):
    """Holds a call that meets every condition that is set. With `deny` it refuses the call, for that reason."""

    id: int = 0
    project: str = ""
    created: float = 0.0
    command: str | None = None
    path: str | None = None
    tool: str | None = None
    thought: str | None = None
    rule: str | None = None
    deny: str | None = None


def add(db: Database, point: Breakpoint) -> Breakpoint:
    point = point._replace(created=time.time())
    with db.transaction():
        return point._replace(id=db.insert("INSERT INTO breakpoints VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", point[1:]))


def remove(db: Database, point: int) -> None:
    with db.transaction():
        db.run("DELETE FROM breakpoints WHERE id = ?", (point,))
        db.run("DELETE FROM breakpoint_hits WHERE breakpoint = ?", (point,))
        db.run("DELETE FROM trips WHERE breakpoint = ?", (point,))


def of_project(db: Database, project: str) -> list[Breakpoint]:
    rows = db.run("SELECT * FROM breakpoints WHERE project = ? ORDER BY id", (project,))
    return [Breakpoint._make(row) for row in rows]


def are_none(db: Database) -> bool:
    return db.value("SELECT 1 FROM breakpoints LIMIT 1") is None


def count_hit(db: Database, point: int, session: str) -> None:
    sql = "INSERT INTO breakpoint_hits VALUES (?, ?, (SELECT coalesce(max(seq), 0) FROM events), ?)"
    db.run(sql, (point, session, time.time()))
    db.run("DELETE FROM trips WHERE breakpoint = ? AND session = ?", (point, session))


def last_hit(db: Database, point: int, session: str) -> int:
    """The seq of the store's newest event when the breakpoint last stopped a call of that session, or 0."""
    return int(
        db.value("SELECT max(seq) FROM breakpoint_hits WHERE breakpoint = ? AND session = ?", (point, session)) or 0
    )


def time_of_last_hit(db: Database, point: int, session: str) -> float:
    sql = "SELECT max(at) FROM breakpoint_hits WHERE breakpoint = ? AND session = ?"
    return float(db.value(sql, (point, session)) or 0)


def hits(db: Database) -> dict[int, int]:
    return dict(db.run("SELECT breakpoint, count(*) FROM breakpoint_hits GROUP BY breakpoint"))


def has_new_nudge(db: Database, point: Breakpoint, sessions: list[str], since: float) -> bool:
    """Whether the breakpoint's rule has fired in `sessions`, after both `since` and its last hit there."""
    among = f"session IN ({', '.join('?' * len(sessions))})"
    sql = f"""SELECT 1 FROM events WHERE {among} AND kind = 'nudge' AND at >= ? AND json_extract(fields, '$.rule') = ?
        AND seq > (SELECT coalesce(max(seq), 0) FROM breakpoint_hits WHERE breakpoint = ? AND {among})"""
    return bool(db.value(sql, (*sessions, max(since, point.created), point.rule, point.id, *sessions)))


def trip(db: Database, point: int, session: str, text: str) -> None:
    """Have a breakpoint stop the session's next call, for what an earlier one did. `text` tells the person what."""
    with db.transaction():
        db.run("INSERT OR REPLACE INTO trips VALUES (?, ?, ?, ?)", (session, point, time.time(), text))


def trips_of(db: Database, session: str, since: float) -> dict[int, str]:
    """The text of each trip from that time on that has stopped no call yet, by its breakpoint."""
    return dict(db.run("SELECT breakpoint, text FROM trips WHERE session = ? AND at >= ?", (session, since)))
