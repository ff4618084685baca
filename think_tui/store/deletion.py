"""Deleting a session: the one operation that removes events."""

import time

from think_tui.session.events import Deleted
from think_tui.store import events, search_index, session_list
from think_tui.store.database import Database

_TABLES = (
    "mailbox",
    "holds",
    "waits",
    "dead",
    "entries",
    "undecided_calls",
    "bookmarks",
    "log_cursors",
    "links",
    "last_seen",
    "agents",
    "held_calls",
    "unheard_vetoes",
    "breakpoint_hits",
    "briefings",
    "advice",
)
_CHECKPOINT_TRIES = 100


def erase(db: Database, session: str) -> bool:
    """Leave only a tombstone. Returns False if a reader kept the old text in the write-ahead log for now."""
    with db.transaction():
        _bury(db, session)
    return _empty_wal(db)


def discard_import(db: Database, session: str) -> None:
    """Erase what an import left hidden, unless a hook or a follower has taken the session up meanwhile."""
    with db.transaction():
        if session_list.is_hidden(db, session):
            # With no source, its tombstone does not keep the conversation from being read again.
            session_list.set_source(db, session, None)
            _bury(db, session)
    _empty_wal(db)


def _bury(db: Database, session: str) -> None:
    search_index.forget(db, session)
    # Appended first, so that the highest seq stays in the log and none is ever used twice.
    tombstone = events.append(db, session, Deleted(), time.time())
    db.run("DELETE FROM events WHERE session = ? AND seq < ?", (session, tombstone))
    for table in _TABLES:
        db.run(f"DELETE FROM {table} WHERE session = ?", (session,))
    # This also sets off the trigger that removes its findings.
    session_list.bury(db, session)


def _empty_wal(db: Database) -> bool:
    return any(db.empty_wal() for _ in range(_CHECKPOINT_TRIES))
