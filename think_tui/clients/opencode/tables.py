"""The SQL for opencode 1's tables, and what version 2's share with them. Those of accounts and keys are never read."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from think_tui.clients.reader import RunSql
from think_tui.clients.records import string
from think_tui.text.json import Json

# A message's time and id, which order a session's messages.
MessagePosition = list[Any]

START: MessagePosition = [-(2**63), ""]
SINCE = "session_id = ? AND (time_created, id) >= (?, ?)"
_SESSION_COLUMNS = {"id", "parent_id", "directory", "title", "revert", "time_updated"}
_MESSAGE_COLUMNS = {"id", "session_id", "time_created", "time_updated", "data"}
_PART_COLUMNS = {"id", "message_id", "time_created", "time_updated", "data"}
_SESSIONS = """
    SELECT CAST(s.id AS TEXT), s.parent_id, s.directory,
        max(CAST(s.time_updated AS INTEGER), CAST(m.time_updated AS INTEGER)) AS active,
        s.title, s.revert IS NULL, s.time_updated, m.id, m.time_updated
    FROM {sessions} s LEFT JOIN {messages} m ON m.rowid = (
        SELECT rowid FROM {messages} WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1
    ) WHERE s.id {which} ORDER BY coalesce(active, s.time_updated) DESC, s.id"""
# Those of the last messages, and their parents.
_LATEST = """IN (
    WITH RECURSIVE latest(id) AS (
        SELECT * FROM (SELECT session_id FROM {messages} ORDER BY rowid DESC LIMIT 30)
        UNION SELECT parent_id FROM {sessions} JOIN latest USING (id)
    ) SELECT id FROM latest)"""


class SessionRow(NamedTuple):
    """`active` is in milliseconds, and None while the session has no message. `stamp` changes with its last one."""

    name: str
    parent: Any
    directory: Any
    active: float | None
    stamp: list[Any]


class Tables:
    """One version's tables, as `query` sees them at one moment."""

    sessions_table = "session"
    messages_table = "message"
    message_columns: frozenset[str] = frozenset()

    def __init__(self, query: RunSql) -> None:
        self.query = query
        self._columns: dict[str, set[str]] = {}

    def columns(self, table: str) -> set[str]:
        if table not in self._columns:
            self._columns[table] = {name for (name,) in self.query("SELECT name FROM pragma_table_info(?)", (table,))}
        return self._columns[table]

    def _have_sessions_and_messages(self) -> bool:
        has_sessions = self.columns(self.sessions_table).issuperset(_SESSION_COLUMNS)
        return has_sessions and self.columns(self.messages_table).issuperset(_MESSAGE_COLUMNS | self.message_columns)

    def are_there(self) -> bool:
        return self._have_sessions_and_messages() and self.columns("part").issuperset(_PART_COLUMNS)

    def sessions(self, latest_only: bool) -> list[SessionRow]:
        """The most recently active first."""
        names = {"sessions": self.sessions_table, "messages": self.messages_table}
        sql = _SESSIONS.format(which=_LATEST.format(**names) if latest_only else "IS NOT NULL", **names)
        return [SessionRow._make([*row[:4], list(row[4:])]) for row in self.query(sql, ())]

    def session(self, name: str) -> Json | None:
        """A session's title, the revert that the user may still take back, and what else its version keeps."""
        optional = self.columns(self.sessions_table) & {"version", "fork_session_id", "time_created"}
        wanted = ["title", "revert", *optional]
        for row in self.query(f"SELECT {', '.join(wanted)} FROM {self.sessions_table} WHERE id = ?", (name,)):
            return dict(zip(wanted, row, strict=True)) | {"revert": parsed_object(row[1])}
        return None

    def tail_stamp(self, name: str) -> list[Any]:
        """What changes when a part does, which leaves no trace in its message or session."""
        return self._stamp_since_last_reply(name, "part")

    def _stamp_since_last_reply(self, name: str, parts_table: str | None) -> list[Any]:
        tail, size = (
            f"(SELECT * FROM {self.messages_table} WHERE {SINCE}) m",
            "total({0}.time_updated + length({0}.data))",
        )
        sql = f"SELECT count(*), {size.format('m')} FROM {tail}"
        if parts_table:
            sql = f"""SELECT count(*), {size.format("m")}, {size.format("p")}
                FROM {tail} LEFT JOIN {parts_table} p ON p.message_id = m.id"""
        return list(self.query(sql, (name, *self.last_reply(name))))

    def last_reply(self, name: str) -> MessagePosition:
        sql = "SELECT time_created, id, data FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC"
        replies = (row for row in self.query(sql, (name,)) if parsed_object(row[2]).get("role") == "assistant")
        return next((place_of(created, key) for created, key, _ in replies), START)

    def has_message(self, key: str) -> bool:
        return any(self.query(f"SELECT 1 FROM {self.messages_table} WHERE id = ?", (key,)))

    def messages(self, name: str, since: MessagePosition | None) -> Iterator[Json]:
        """A session's messages from that place on: each one's data, with `id`, `place`, `parts` and size in `chars`."""
        sql = f"SELECT time_created, id, data FROM message WHERE {SINCE} ORDER BY time_created, id"
        for row in self.query(sql, (name, *(since or START))):
            yield self._with_parts(*row)

    def message(self, key: str) -> Json | None:
        rows = self.query("SELECT time_created, id, data FROM message WHERE id = ?", (key,))
        return next((self._with_parts(*row) for row in rows), None)

    def _with_parts(self, created: Any, key: Any, data: Any) -> Json:
        rows = list(self.query("SELECT id, time_created, data FROM part WHERE message_id = ? ORDER BY id", (key,)))
        parts, chars = [_part(*row) for row in rows], sum(len(string(row[2]) or "") for row in rows)
        return parsed_object(data) | {"id": str(key), "place": place_of(created, key), "parts": parts, "chars": chars}

    def part(self, key: str) -> Json:
        rows = self.query("SELECT id, time_created, data FROM part WHERE id = ?", (key,))
        return next((_part(*row) for row in rows), {})


def _part(key: Any, created: Any, data: Any) -> Json:
    return parsed_object(data) | {"id": str(key), "created": created}


def place_of(created: Any, key: Any) -> MessagePosition:
    return [created if isinstance(created, int | float) else 0, str(key)]


def parsed_object(data: Any) -> Json:
    try:
        value = json.loads(data)
    except (TypeError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
