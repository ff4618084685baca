"""One row per session, kept beside the log so that listing sessions reads no events."""

import os
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from think_tui.session.status import Status, status_of
from think_tui.store import events
from think_tui.store.database import Database

_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


class Listing(NamedTuple):
    id: str
    title: str
    client: str
    directory: str | None
    state: Literal["open", "finished", "closed"]
    created: float
    updated: float
    thoughts: int
    asking: int
    looping: int
    conversation: str | None
    process: str | None

    def status(self, now: float) -> Status:
        return status_of(self.state, self.updated, now)


_VISIBLE = f"SELECT {', '.join(Listing._fields)} FROM sessions WHERE hidden_by IS NULL AND NOT deleted"


def _select(db: Database, condition: str, parameters: Sequence[Any] = (), most: int = -1) -> list[Listing]:
    rows = db.run(f"{_VISIBLE} AND {condition} ORDER BY updated DESC, rowid DESC LIMIT ?", (*parameters, most))
    return [Listing._make(row) for row in rows]


def newest_first(db: Database, most: int = -1) -> list[Listing]:
    return _select(db, "1", most=most)


def last_written_by_an_agent(db: Database) -> list[Listing]:
    """An imported recording is stamped with the time of its import, but no agent is there to steer."""
    return _select(db, "(source IS NULL OR source NOT LIKE 'recording:%')", most=1)


def find(db: Database, session: str) -> Listing | None:
    return next(iter(_select(db, "id = ?", (session,))), None)


def starting_with(db: Database, prefix: str) -> list[Listing]:
    return _select(db, "substr(id, 1, ?) = ?", (len(prefix), prefix))


def asking(db: Database) -> list[Listing]:
    return _select(db, "asking")


def from_source(db: Database, source: str) -> list[Listing]:
    return _select(db, "source = ?", (source,))


def open_in(db: Database, client: str, directory: str | None, thread: str | None, since: float) -> list[Listing]:
    condition = "client = ? AND directory IS ? AND thread IS ? AND state = 'open' AND updated > ? AND source IS NULL"
    return _select(db, condition, (client, directory, thread, since), most=20)


def was_deleted(db: Database, source: str) -> bool:
    return bool(db.value("SELECT min(deleted) FROM sessions WHERE source = ?", (source,)))


def is_taken(db: Database, session: str) -> bool:
    return db.value("SELECT 1 FROM sessions WHERE id = ?", (session,)) is not None


def unused_id(db: Database) -> str:
    while True:
        # A leading letter keeps a model from sending the id back as a number.
        first, *rest = os.urandom(6)
        session = _ID_LETTERS[first % 23] + "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in rest)
        if not is_taken(db, session):
            return session


def insert(db: Database, session: str, **columns: Any) -> None:
    marks = ", ?" * len(columns)
    db.run(f"INSERT INTO sessions (id, {', '.join(columns)}) VALUES (?{marks})", (session, *columns.values()))


def update(db: Database, session: str, **columns: Any) -> None:
    db.run(f"UPDATE sessions SET {' = ?, '.join(columns)} = ? WHERE id = ?", (*columns.values(), session))


def reveal(db: Database, session: str) -> None:
    """End an import. The event tells open UIs to look."""
    update(db, session, hidden_by=None)
    events.append(db, session, "revealed", {}, time.time())


def hidden(db: Database) -> list[tuple[str, str]]:
    """Sessions of imports that have not ended, each with the process that is writing it."""
    return db.run("SELECT id, hidden_by FROM sessions WHERE hidden_by IS NOT NULL AND NOT deleted ORDER BY rowid")


def being_imported(db: Database, source: str, process: str | None) -> str | None:
    sql = "SELECT id FROM sessions WHERE source = ? AND hidden_by = ? AND NOT deleted"
    session: str | None = db.value(sql, (source, process))
    return session
