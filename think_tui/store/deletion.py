"""Deleting a session: the one operation that removes events."""

import time

from think_tui.session.events import Deleted
from think_tui.store import events, holds, search_index, session_list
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
        search_index.forget(db, session)
        # Appended first, so that the highest seq stays in the log and none is ever used twice.
        tombstone = events.append(db, session, Deleted(), time.time())
        db.run("DELETE FROM events WHERE session = ? AND seq < ?", (session, tombstone))
        for table in _TABLES:
            db.run(f"DELETE FROM {table} WHERE session = ?", (session,))
        holds.update_pause_marker(db)
        # This also sets off the trigger that removes its findings.
        session_list.bury(db, session)
    return any(db.empty_wal() for _ in range(_CHECKPOINT_TRIES))
