"""What has been read from each transcript, so that nothing is read into a session twice."""

import json
from typing import Any, NamedTuple

from think_tui.store.database import Database


class Seen(NamedTuple):
    digest: str
    item: int
    seq: int


class Bookmark(NamedTuple):
    """`seal` is a hash of the bytes just before `offset`: if they differ, the file was rewritten."""

    offset: int
    seal: str


def versions(db: Database, session: str, key: str) -> list[Seen]:
    sql = "SELECT digest, item, seq FROM entries WHERE session = ? AND key = ? ORDER BY seq"
    return [Seen._make(row) for row in db.run(sql, (session, key))]


def remember(db: Database, session: str, key: str, seen: Seen) -> None:
    db.run("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?)", (session, key, *seen))


def bookmark(db: Database, path: str) -> Bookmark | None:
    return next(map(Bookmark._make, db.run("SELECT offset, seal FROM bookmarks WHERE path = ?", (path,))), None)


def set_bookmark(db: Database, path: str, session: str, mark: Bookmark) -> None:
    db.run("INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", (path, session, *mark))


def keep_undecided(db: Database, session: str, action: int, agent: str | None, arguments: dict[str, Any]) -> None:
    """Hold a thinking call's arguments until its result shows whether the store has the thought already."""
    db.run(
        "INSERT OR REPLACE INTO undecided_calls VALUES (?, ?, ?, ?)", (session, action, agent, json.dumps(arguments))
    )


def undecided(db: Database, session: str, agent: str | None) -> list[int]:
    sql = "SELECT action FROM undecided_calls WHERE session = ? AND agent IS ? ORDER BY action"
    return [action for (action,) in db.run(sql, (session, agent))]


def take_undecided(db: Database, session: str, action: int) -> dict[str, Any] | None:
    where = "FROM undecided_calls WHERE session = ? AND action = ?"
    if (source := db.value(f"SELECT arguments {where}", (session, action))) is None:
        return None
    db.run(f"DELETE {where}", (session, action))
    arguments: dict[str, Any] = json.loads(source)
    return arguments
