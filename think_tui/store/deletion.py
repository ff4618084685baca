"""Deleting a session: the one operation that removes events."""

import time
from contextlib import suppress

from think_tui.errors import StoreError
from think_tui.session.events import Deleted
from think_tui.store import events, schema, session_list, steps
from think_tui.store.database import Database

_TABLES = [name for name, columns in schema.TABLES.items() if "session TEXT" in columns and name != "events"]
_CHECKPOINT_TRIES = 100


def erase(db: Database, session: str) -> bool:
    """Replace a session by a tombstone. Returns False if a reader still keeps its text in the write-ahead log."""
    with db.transaction():
        _leave_tombstone(db, session)
    _shrink(db)
    return _empty_wal(db)


def discard_import(db: Database, session: str) -> None:
    """Erase what an import left hidden, unless a hook or a follower has taken the session up meanwhile."""
    with db.transaction():
        if session_list.is_hidden(db, session):
            # With no source, its tombstone does not keep the conversation from being read again.
            session_list.set_source(db, session, None)
            _leave_tombstone(db, session)
    _empty_wal(db)


def _leave_tombstone(db: Database, session: str) -> None:
    steps.forget(db, session)
    # Appended first, so that the highest seq stays in the log and none is ever used twice.
    tombstone = events.append(db, session, Deleted(), time.time())
    db.run("DELETE FROM events WHERE session = ? AND seq < ?", (session, tombstone))
    for table in _TABLES:
        db.run(f"DELETE FROM {table} WHERE session = ?", (session,))
    db.run(
        "DELETE FROM forks WHERE 'conversation:' || conversation = (SELECT source FROM sessions WHERE id = ?)",
        (session,),
    )
    session_list.mark_deleted(db, session)


def _shrink(db: Database) -> None:
    """Give the free pages back to the disk. The session is gone already, so a failure here costs only space."""
    with suppress(StoreError):
        if db.value("PRAGMA auto_vacuum"):
            db.run_script("PRAGMA incremental_vacuum")
        else:
            # A store that began in format 1 or 2 can shrink only after it has been rewritten once.
            db.run("PRAGMA auto_vacuum = INCREMENTAL")
            db.run("VACUUM")


def _empty_wal(db: Database) -> bool:
    return any(db.empty_wal() for _ in range(_CHECKPOINT_TRIES))
