"""The append-only log of events."""

import json
from typing import Any

from think_tui.store.database import Database

# Not domain.text's: the hook imports this module, and must not wait for that one's patterns.
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def append(db: Database, session: str, kind: str, data: dict[str, Any], at: float) -> int:
    db.appends += 1
    return db.insert(
        "INSERT INTO events (session, kind, at, data) VALUES (?, ?, ?, ?)", (session, kind, at, _encode(data))
    )


def read(db: Database, session: str, after: int, most: int) -> list[tuple[int, str, float, dict[str, Any]]]:
    rows = db.run(
        "SELECT seq, kind, at, data FROM events WHERE session = ? AND seq > ? ORDER BY seq LIMIT ?",
        (session, after, most),
    )
    return [(seq, kind, at, json.loads(data)) for seq, kind, at, data in rows]


def data_of(db: Database, seq: int) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(db.value("SELECT data FROM events WHERE seq = ?", (seq,)) or "{}")
    return data


def head(db: Database) -> int:
    return int(db.value("SELECT max(seq) FROM events") or 0)


def sessions_between(db: Database, after: int, last: int) -> list[str]:
    sql = "SELECT DISTINCT session FROM events NOT INDEXED WHERE seq > ? AND seq <= ?"
    return [session for (session,) in db.run(sql, (after, last))]
