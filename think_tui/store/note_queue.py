"""The queue of notes that the model has not been sent. Taking one out and logging its delivery is one step."""

import json
import time
from typing import Any, NamedTuple

from think_tui.session.events import NoteDelivered
from think_tui.store import events
from think_tui.store.database import Database


class QueuedNote(NamedTuple):
    session: str
    note: int
    agent: str | None
    message: dict[str, Any]


def put(db: Database, queued: QueuedNote) -> None:
    db.run(
        "INSERT INTO mailbox VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET message = excluded.message",
        (queued.session, queued.note, queued.agent, json.dumps(queued.message)),
    )


def remove(db: Database, session: str, note: int) -> None:
    db.run("DELETE FROM mailbox WHERE session = ? AND note = ?", (session, note))


def _queued_notes(rows: list[Any]) -> list[QueuedNote]:
    return [QueuedNote(session, note, agent, json.loads(message)) for session, note, agent, message in rows]


def waiting_in(db: Database, session: str) -> list[QueuedNote]:
    return _queued_notes(db.run("SELECT * FROM mailbox WHERE session = ? ORDER BY note", (session,)))


def waiting_for(db: Database, caller: str) -> list[QueuedNote]:
    """The notes of every session that this caller was the last to write to."""
    sql = "SELECT mailbox.* FROM mailbox CROSS JOIN sessions ON id = session WHERE caller = ? ORDER BY mailbox.rowid"
    return _queued_notes(db.run(sql, (caller,)))


def counts(db: Database) -> dict[str, int]:
    return dict(db.run("SELECT session, count(*) FROM mailbox GROUP BY session"))


def is_empty(db: Database) -> bool:
    return db.value("SELECT 1 FROM mailbox LIMIT 1") is None


def deliver(db: Database, queued: QueuedNote, with_number: int | None = None) -> None:
    now = time.time()
    remove(db, queued.session, queued.note)
    events.append(db, queued.session, NoteDelivered(queued.note, now, with_number), now)
