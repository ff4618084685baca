"""Setting marks, and finding the sessions that the person annotated."""

import time

from think_tui.session.marks import Marked, MarkKind, Target
from think_tui.store import events
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository


def put(repository: SessionRepository, session: str, target: Target, kind: MarkKind | None) -> None:
    """Set or clear a mark. It bypasses the listing, so that a mark does not make its session count as active."""
    with repository.writing():
        repository.require(session)
        events.append(repository.db, session, Marked(*target, kind), time.time())


def annotated_between(db: Database, after: int, last: int) -> list[str]:
    """The sessions that got a note or a mark in that part of the log."""
    sql = "SELECT DISTINCT session FROM events NOT INDEXED WHERE seq > ? AND seq <= ? AND kind IN ('note', 'mark')"
    return [session for (session,) in db.run(sql, (after, last))]
