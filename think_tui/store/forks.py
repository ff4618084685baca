"""Which conversations began as copies of others. A row may be there before either has a session."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from think_tui.store.database import Database


class ForkOrigin(NamedTuple):
    """`conversation` is a copy of `parent` up to the time `until`, and up to its `record` if the client names one.

    A fork that we made has its `point`, and works in `folder`. Its history names the folders that it has `left`.
    """

    conversation: str
    parent: str
    until: float | None = None
    record: str | None = None
    point: str | None = None
    folder: str | None = None
    # The notice of the parent's rewind that stood at the point, or 0.
    rewind: int = 0
    left: Sequence[str] = ()


def find(db: Database, conversation: str) -> ForkOrigin | None:
    for *columns, left in db.run("SELECT * FROM forks WHERE conversation = ?", (conversation,)):
        return ForkOrigin._make([*columns, json.loads(left)])
    return None


def put(db: Database, origin: ForkOrigin) -> None:
    db.run(
        "INSERT OR REPLACE INTO forks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*origin[:-1], json.dumps(list(origin.left)))
    )


def remove(db: Database, conversation: str) -> None:
    with db.transaction():
        db.run("DELETE FROM forks WHERE conversation = ?", (conversation,))


def take_over(db: Database, conversation: str, copy: str) -> None:
    """Give a conversation the origin of a copy of ours, which its client has loaded under an id of its own."""
    if (origin := find(db, copy)) and not find(db, conversation):
        put(db, origin._replace(conversation=conversation))


def unsettled_of(db: Database, parent: str) -> list[str]:
    """The sessions forked from a conversation that are not linked to it yet, or whose point was its end."""
    sql = """SELECT id FROM forks CROSS JOIN sessions ON source = 'conversation:' || forks.conversation
        WHERE forks.parent = ? AND NOT deleted AND coalesce(parent_point, 'end') = 'end'"""
    return [session for (session,) in db.run(sql, (parent,))]


def sessions_of(db: Database, parent_session: str) -> list[str]:
    """The sessions that are linked as forks of that one, the oldest first."""
    sql = "SELECT id FROM sessions WHERE parent = ? AND NOT deleted AND hidden_by IS NULL ORDER BY rowid"
    return [session for (session,) in db.run(sql, (parent_session,))]
