"""Pauses and reviews in force, and the calls that wait on them.

Sessions that inherit a hold share its `origin`, so resuming any of them resumes them all.
"""

import os
import time
from typing import Literal, NamedTuple

from think_tui.session.events import HoldChanged
from think_tui.store import events, presence
from think_tui.store.database import Database

HoldSetter = Literal["ui", "cli"]


class Hold(NamedTuple):
    session: str
    origin: str
    paused_by: HoldSetter | None
    review_by: HoldSetter | None
    passes: int


class Wait(NamedTuple):
    id: str
    session: str
    process: str
    since: float


def find(db: Database, session: str) -> Hold | None:
    rows = db.run("SELECT * FROM holds WHERE session = ?", (session,))
    return Hold._make(rows[0]) if rows else None


def are_none(db: Database) -> bool:
    return db.value("SELECT 1 FROM holds LIMIT 1") is None


def every(db: Database) -> list[Hold]:
    return [Hold._make(row) for row in db.run("SELECT * FROM holds")]


def of(db: Database, session: str) -> Hold:
    """Return the session's hold, or a new one with neither pause nor review."""
    return find(db, session) or Hold(session, os.urandom(6).hex(), None, None, 0)


def put(db: Database, hold: Hold) -> None:
    """Store the hold for every session of its origin. Call it in the transaction that read the hold."""
    state = (hold.paused_by, hold.review_by, hold.passes)
    db.run("INSERT OR IGNORE INTO holds (session, origin) VALUES (?, ?)", (hold.session, hold.origin))
    db.run("UPDATE holds SET paused_by = ?, review_by = ?, passes = ? WHERE origin = ?", (*state, hold.origin))
    for (member,) in db.run("SELECT session FROM holds WHERE origin = ?", (hold.origin,)):
        events.append(db, member, HoldChanged(*state), time.time())
    db.run("DELETE FROM holds WHERE paused_by IS NULL AND review_by IS NULL")


def inherit(db: Database, session: str, caller: str) -> None:
    db.run(
        """INSERT OR IGNORE INTO holds SELECT ?, origin, paused_by, review_by, passes
        FROM holds CROSS JOIN sessions ON id = session WHERE caller = ? ORDER BY paused_by IS NULL LIMIT 1""",
        (session, caller),
    )


def share(db: Database, source: str, session: str) -> None:
    """Put `session` under the hold of the session `source`, if it has one."""
    sql = "INSERT OR IGNORE INTO holds SELECT ?, origin, paused_by, review_by, passes FROM holds WHERE session = ?"
    db.run(sql, (session, source))


def begin_wait(db: Database, session: str, process: str) -> str:
    wait = Wait(os.urandom(6).hex(), session, process, time.time())
    with db.transaction():
        for stale in [each for each in waits(db) if not presence.is_alive(db.home, each.process)]:
            end_wait(db, stale.id)
        db.run("INSERT INTO waits VALUES (?, ?, ?, ?)", wait)
    return wait.id


def end_wait(db: Database, wait_id: str) -> None:
    with db.transaction():
        db.run("DELETE FROM waits WHERE id = ?", (wait_id,))
        db.run("DELETE FROM held_calls WHERE wait = ?", (wait_id,))


def waits(db: Database) -> list[Wait]:
    return [Wait._make(row) for row in db.run("SELECT * FROM waits ORDER BY since")]
