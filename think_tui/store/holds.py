"""Pauses and reviews in force, and the calls that wait on them.

Sessions that inherit a hold share its `origin`, so resuming any of them resumes them all.
"""

import os
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from think_tui.store import events, presence
from think_tui.store.database import Database

Maker = Literal["ui", "cli"]


class Hold(NamedTuple):
    session: str
    origin: str
    paused_by: Maker | None
    review_by: Maker | None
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


def change(db: Database, session: str, **columns: Any) -> None:
    with db.transaction():
        db.run("INSERT OR IGNORE INTO holds (session, origin) VALUES (?, ?)", (session, os.urandom(6).hex()))
        origin = db.value("SELECT origin FROM holds WHERE session = ?", (session,))
        db.run(f"UPDATE holds SET {' = ?, '.join(columns)} = ? WHERE origin = ?", (*columns.values(), origin))
        for (member,) in db.run("SELECT session FROM holds WHERE origin = ?", (origin,)):
            events.append(db, member, "hold", columns, time.time())
        db.run("DELETE FROM holds WHERE paused_by IS NULL AND review_by IS NULL")


def inherit(db: Database, session: str, caller: str) -> None:
    db.run(
        """INSERT OR IGNORE INTO holds SELECT ?, origin, paused_by, review_by, passes
        FROM holds CROSS JOIN sessions ON id = session WHERE caller = ? ORDER BY paused_by IS NULL LIMIT 1""",
        (session, caller),
    )


def end_those_of_the_ui(db: Database) -> None:
    for hold in every(db):
        if ended := {name: None for name in ("paused_by", "review_by") if getattr(hold, name) == "ui"}:
            change(db, hold.session, **ended, **({"passes": 0} if "paused_by" in ended else {}))


def pausing(db: Database, sessions: Sequence[str]) -> Hold | None:
    """The pause, on any of these sessions, that stops a call. One made in a UI lapses when no UI is open."""
    for session in sessions:
        if (hold := find(db, session)) and hold.paused_by:
            if hold.paused_by == "cli" or presence.is_watched(db.home):
                return hold
            end_those_of_the_ui(db)
    return None


def is_blocked(db: Database, sessions: Sequence[str]) -> bool:
    return (hold := pausing(db, sessions)) is not None and not hold.passes


def admit(db: Database, sessions: Sequence[str]) -> bool:
    """Whether a call may go on. Passing a pause uses up one step, so call this in a transaction."""
    if (hold := pausing(db, sessions)) is None:
        return True
    if hold.passes:
        change(db, hold.session, passes=hold.passes - 1)
    return bool(hold.passes)


def begin_wait(db: Database, session: str, process: str) -> str:
    wait = Wait(os.urandom(6).hex(), session, process, time.time())
    with db.transaction():
        for stale in [each for each in waits(db) if not presence.is_alive(db.home, each.process)]:
            end_wait(db, stale.id)
        db.run("INSERT INTO waits VALUES (?, ?, ?, ?)", wait)
    return wait.id


def end_wait(db: Database, wait_id: str) -> None:
    db.run("DELETE FROM waits WHERE id = ?", (wait_id,))


def waits(db: Database) -> list[Wait]:
    return [Wait._make(row) for row in db.run("SELECT * FROM waits ORDER BY since")]
