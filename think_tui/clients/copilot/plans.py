"""Copilot CLI's plan: a table that the model writes with SQL, which we replay on a copy in memory."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from typing import Literal

from think_tui.clients.reader import clipped, forget, remember
from think_tui.session.activity import PlanItem
from think_tui.text.json import Json

_TABLES = """
    CREATE TABLE todos (id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT, status TEXT DEFAULT 'pending',
        created_at TEXT, updated_at TEXT);
    CREATE TABLE todo_deps (todo_id TEXT, depends_on TEXT)"""
_STATES: dict[str, Literal["active", "done"]] = {"in_progress": "active", "done": "done"}
_WRITES = re.compile(r"\b(?:insert|update|delete|replace)\b", re.IGNORECASE)
_ALLOWED = (
    sqlite3.SQLITE_INSERT,
    sqlite3.SQLITE_UPDATE,
    sqlite3.SQLITE_DELETE,
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
)
_LONGEST_QUERY = 50_000
_MOST_THOUSAND_STEPS = 200
_MOST_ITEMS = 100
_LONGEST_ITEM = 300


def asked(query: str, key: str, memory: Json) -> None:
    """Keep a query that changes the plan until its result comes, since the client may turn it down."""
    if len(query) <= _LONGEST_QUERY and _WRITES.search(query):
        remember(memory, "queries", key, query, most=20)


def answered(key: str, has_run: bool, memory: Json) -> list[PlanItem] | None:
    """The plan, if that call changed it."""
    if not ((query := forget(memory, "queries", key)) and has_run):
        return None
    before = memory.get("todos", [])
    memory["todos"] = after = _replayed(query, before)
    return None if after == before else [PlanItem(title, _STATES.get(status, "pending")) for _, title, status in after]


def _replayed(query: str, todos: list[list[str]]) -> list[list[str]]:
    """The plan's rows after the query.

    The SQL is a model's. It can change rows of the copy and nothing else, in bounded time and space.
    """
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.text_factory = lambda raw: raw.decode(errors="replace")
        db.executescript(_TABLES)
        db.executemany("INSERT OR IGNORE INTO todos (id, title, status) VALUES (nullif(?, ''), ?, ?)", todos)
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_QUERY)
        db.execute("PRAGMA max_page_count = 1000")
        db.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _ALLOWED else sqlite3.SQLITE_DENY)
        steps = count()
        db.set_progress_handler(lambda: next(steps) > _MOST_THOUSAND_STEPS, 1000)
        for statement in _statements(query.encode(errors="replace").decode().replace("\0", "")):
            # One about a table of the model's own fails here alone.
            with suppress(sqlite3.Error):
                db.execute(statement)
        db.set_progress_handler(None, 0)
        columns = ", ".join(f"CAST(ifnull({name}, '') AS TEXT)" for name in ("id", "title", "status"))
        rows = db.execute(f"SELECT {columns} FROM todos ORDER BY rowid DESC LIMIT {_MOST_ITEMS}").fetchall()
    return [[clipped(each, _LONGEST_ITEM) for each in row] for row in reversed(rows)]


def _statements(query: str) -> Iterator[str]:
    statement = ""
    for piece in query.split(";"):
        if sqlite3.complete_statement(statement := f"{statement}{piece};"):
            yield statement
            statement = ""
