"""The append-only log of events."""

import json
from collections.abc import Iterable
from typing import TypeVar

from think_tui.session import codec
from think_tui.session.events import Event, Logged
from think_tui.session.facts import FilesSeen, Rewound
from think_tui.store.database import Database
from think_tui.store.schema import SHOWS_OR_HIDES_A_SESSION
from think_tui.text.json import compact_json

F = TypeVar("F", FilesSeen, Rewound)
_SELECT = "SELECT seq, kind, at, fields, session FROM events"


def append(db: Database, session: str, event: Event, at: float, call: str | None = None) -> int:
    kind, data = codec.encode(event, at, call)
    db.appends += 1
    return db.insert(
        "INSERT INTO events (session, kind, at, fields) VALUES (?, ?, ?, ?)", (session, kind, at, compact_json(data))
    )


def _decoded(db: Database, seq: int, kind: str, at: float, source: str, session: str) -> Logged:
    try:
        return codec.decode(seq, kind, at, json.loads(source))
    except (ValueError, AttributeError, TypeError, KeyError) as error:
        # A later format is no damage.
        db.check_format()
        raise db.damaged(session) from error


def read(db: Database, session: str, after: int, most: int) -> list[Logged]:
    rows = db.run(f"{_SELECT} WHERE session = ? AND seq > ? ORDER BY seq LIMIT ?", (session, after, most))
    try:
        # As one array, they parse in half the time.
        page = json.loads(f"[{','.join([row[3] for row in rows])}]")
        return [codec.decode(row[0], row[1], row[2], data) for row, data in zip(rows, page, strict=True)]
    except (ValueError, AttributeError, TypeError, KeyError):
        # One by one, to say what is wrong.
        return [_decoded(db, *row) for row in rows]


def find(db: Database, seq: int) -> Event | None:
    return next((_decoded(db, *row).event for row in db.run(f"{_SELECT} WHERE seq = ?", (seq,))), None)


def call_keys(db: Database, session: str) -> dict[int, tuple[str | None, float]]:
    """Return what a copy of each call of a session would share with it, by the call's id: its client's id and time."""
    sql = """SELECT json_extract(fields, '$.id'), json_extract(fields, '$.call_id'),
        coalesce(json_extract(fields, '$.at'), at) FROM events WHERE session = ? AND kind = 'call_started'"""
    return {call: (name, at) for call, name, at in db.run(sql, (session,))}


def thought_times(db: Database, session: str) -> dict[int, float]:
    sql = "SELECT json_extract(fields, '$.id'), coalesce(json_extract(fields, '$.at'), at) FROM events"
    return dict(db.run(f"{sql} WHERE session = ? AND kind = 'thought'", (session,)))


def last_about(db: Database, session: str, kind: type[F], ids: Iterable[int]) -> list[F]:
    """Return the last event of that kind about each of those calls or notices."""
    sql = f"""{_SELECT} WHERE session = ? AND kind = ?
        AND json_extract(fields, '$.id') IN (SELECT value FROM json_each(?)) ORDER BY seq"""
    found = (_decoded(db, *row).event for row in db.run(sql, (session, codec.KINDS[kind], json.dumps(list(ids)))))
    return list({each.id: each for each in found if isinstance(each, kind)}.values())


def head(db: Database) -> int:
    return int(db.value("SELECT max(seq) FROM events") or 0)


def fingerprint(db: Database, seq: int) -> str:
    """Return a text that tells the event from the one of that seq in any other store. Empty if there is none."""
    return str(db.value("SELECT session || ' ' || kind || ' ' || at FROM events WHERE seq = ?", (seq,)) or "")


def last_deletion(db: Database) -> int:
    return int(db.value(f"SELECT max(seq) FROM events WHERE {SHOWS_OR_HIDES_A_SESSION} AND kind = 'deleted'") or 0)


def sessions_between(db: Database, after: int, last: int, with_marks: bool = True) -> list[str]:
    sql = "SELECT DISTINCT session FROM events NOT INDEXED WHERE seq > ? AND seq <= ?"
    sql += "" if with_marks else " AND kind != 'mark'"
    return [session for (session,) in db.run(sql, (after, last))]
