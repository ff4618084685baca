"""All the SQL for opencode's database. Its other tables, which hold accounts and keys, are never read."""

import json
from collections.abc import Iterator
from typing import Any

from think_tui.clients.reader import Origin, RunSql, Thread
from think_tui.clients.records import string
from think_tui.text.json import Json

# A message's time and id, which order a session's messages.
MessagePosition = list[Any]

_START: MessagePosition = [-(2**63), ""]
_COLUMNS = {
    "session": {"id", "parent_id", "directory", "title", "revert", "time_updated"},
    "message": {"id", "session_id", "time_created", "time_updated", "data"},
    "part": {"id", "message_id", "time_created", "time_updated", "data"},
}
_SESSIONS = """
    SELECT CAST(s.id AS TEXT), s.parent_id, s.directory,
        max(CAST(s.time_updated AS INTEGER), CAST(m.time_updated AS INTEGER)) AS active,
        s.title, s.revert IS NULL, s.time_updated, m.id, m.time_updated
    FROM session s LEFT JOIN message m ON m.rowid = (
        SELECT rowid FROM message WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1
    ) WHERE s.id {} ORDER BY coalesce(active, s.time_updated) DESC, s.id"""
# Those of the last messages, and their parents.
_LATEST = """IN (
    WITH RECURSIVE latest(id) AS (
        SELECT * FROM (SELECT session_id FROM message ORDER BY rowid DESC LIMIT 30)
        UNION SELECT parent_id FROM session JOIN latest USING (id)
    ) SELECT id FROM latest)"""
_SINCE = "session_id = ? AND (time_created, id) >= (?, ?)"
_TAIL = f"""
    SELECT count(*), total(m.time_updated + length(m.data)), total(p.time_updated + length(p.data))
    FROM (SELECT * FROM message WHERE {_SINCE}) m LEFT JOIN part p ON p.message_id = m.id"""
# A part changes without a trace in its message or session. To look at every session's would be slow.
_WATCHED_CLOSELY = 50


def are_all_there(query: RunSql) -> bool:
    sql = "SELECT name FROM pragma_table_info(?)"
    return all(wanted <= {name for (name,) in query(sql, (table,))} for table, wanted in _COLUMNS.items())


def threads(query: RunSql, latest_only: bool) -> list[Thread]:
    rows = {row[0]: row for row in query(_SESSIONS.format(_LATEST if latest_only else "IS NOT NULL"), ())}
    families: dict[str, list[tuple[int, Thread]]] = {}
    for rank, (name, _, _, active, *stamp) in enumerate(rows.values()):
        line = [name]
        while (parent := rows[line[-1]][1]) in rows and parent not in line:
            line.append(parent)
        if rank < _WATCHED_CLOSELY:
            stamp += query(_TAIL, (name, *last_reply(query, name)))
        if active is not None:
            root = line[-1]
            origin = Origin(root, string(rows[root][2]), None if name == root else name)
            families.setdefault(root, []).append((len(line), Thread(name, origin, active / 1000, tuple(stamp))))
    # A later session has a smaller id.
    in_order = (sorted(family, key=lambda each: (-each[0], each[1].id), reverse=True) for family in families.values())
    return [thread for family in in_order for _, thread in family]


def session(query: RunSql, name: str) -> tuple[str | None, Json] | None:
    """A session's title, and the revert that the user may still take back."""
    rows = query("SELECT title, revert FROM session WHERE id = ?", (name,))
    return next(((string(title), _parsed(revert)) for title, revert in rows), None)


def last_reply(query: RunSql, name: str) -> MessagePosition:
    sql = "SELECT time_created, id, data FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC"
    replies = (row for row in query(sql, (name,)) if _parsed(row[2]).get("role") == "assistant")
    return next((_place(created, key) for created, key, _ in replies), _START)


def has_message(query: RunSql, key: str) -> bool:
    return any(query("SELECT 1 FROM message WHERE id = ?", (key,)))


def messages(query: RunSql, name: str, since: MessagePosition | None) -> Iterator[Json]:
    """A session's messages from that place on: each one's data, with its `id`, `place`, `parts` and size in `chars`."""
    sql = f"SELECT time_created, id, data FROM message WHERE {_SINCE} ORDER BY time_created, id"
    for created, key, data in query(sql, (name, *(since or _START))):
        rows = list(query("SELECT id, time_created, data FROM part WHERE message_id = ? ORDER BY id", (key,)))
        parts, chars = [_part(*row) for row in rows], sum(len(string(row[2]) or "") for row in rows)
        yield _parsed(data) | {"id": str(key), "place": _place(created, key), "parts": parts, "chars": chars}


def part(query: RunSql, key: str) -> Json:
    return next((_part(*row) for row in query("SELECT id, time_created, data FROM part WHERE id = ?", (key,))), {})


def _part(key: Any, created: Any, data: Any) -> Json:
    return _parsed(data) | {"id": str(key), "created": created}


def _place(created: Any, key: Any) -> MessagePosition:
    return [created if isinstance(created, int | float) else 0, str(key)]


def _parsed(data: Any) -> Json:
    try:
        value = json.loads(data)
    except (TypeError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
