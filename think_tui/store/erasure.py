"""Deleting a session: the one operation that removes events."""

import time

from think_tui.store import index, log, sessions
from think_tui.store.database import Database

_TABLES = ("mailbox", "holds", "waits", "dead", "entries", "undecided_calls", "bookmarks", "links")
_CHECKPOINT_TRIES = 100


def erase(db: Database, session: str) -> bool:
    """Leave only a tombstone. Returns False if a reader kept the old text in the write-ahead log for now."""
    with db.transaction():
        index.forget(db, session)
        # Appended first, so that the highest seq stays in the log and none is ever used twice.
        tombstone = log.append(db, session, "deleted", {}, time.time())
        db.run("DELETE FROM events WHERE session = ? AND seq < ?", (session, tombstone))
        for table in _TABLES:
            db.run(f"DELETE FROM {table} WHERE session = ?", (session,))
        sessions.update(db, session, deleted=1, title="", client="", directory=None, thread=None, caller=None, asking=0)
    return any(db.empty_wal() for _ in range(_CHECKPOINT_TRIES))
