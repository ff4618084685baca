"""opencode's database as a whole. After an upgrade it has both versions' tables, and either version may write."""

import re

from think_tui.clients.opencode.tables import SessionRow, Tables
from think_tui.clients.opencode.v2_tables import Version2Tables
from think_tui.clients.reader import Origin, RunSql, Thread
from think_tui.clients.records import string

# To look at every session's parts would be slow.
_WATCHED_CLOSELY = 50
_SESSIONS_OF_A_VERSION = re.compile(r"session(?:_v\d+)?")


def versions_in(query: RunSql) -> list[Tables]:
    """The tables of each version that we can read, the newer first."""
    older, newer = Tables(query), Version2Tables(query)
    newer.older = older if older.are_there() else None
    return [each for each in (newer, older) if each.are_there()]


def unknown_tables(query: RunSql) -> list[str]:
    """The tables of sessions that we cannot read. An upgrade leaves the old ones, which then pass for the whole."""
    known = {each.sessions_table for each in versions_in(query)}
    names = (name for (name,) in query("SELECT name FROM sqlite_master WHERE type = 'table'", ()))
    return [name for name in names if _SESSIONS_OF_A_VERSION.fullmatch(name) and name not in known]


def version_of_unknown_tables(query: RunSql) -> str | None:
    having = (each for each in unknown_tables(query) if "version" in Tables(query).columns(each))
    rows = (row for table in having for row in query(f"SELECT version FROM {table} LIMIT 1", ()))
    return next((string(version) for (version,) in rows), None)


def tables_of(query: RunSql, name: str) -> Tables | None:
    """The tables of the version that last answered in the session."""
    holding = [each for each in versions_in(query) if each.session(name) is not None]
    if len(holding) < 2:
        return next(iter(holding), None)
    newer, older = holding
    last = older.last_reply(name)
    return older if last > newer.last_reply(name) and not newer.has_message(last[1]) else newer


def threads(query: RunSql, latest_only: bool) -> list[Thread]:
    rows: dict[str, SessionRow] = {}
    for tables in versions_in(query):
        for rank, row in enumerate(tables.sessions(latest_only)):
            if rank < _WATCHED_CLOSELY:
                row.stamp.extend(tables.tail_stamp(row.name))
            # Of a session that is in both, the row that was written last.
            if row.name not in rows or (row.active or 0) > (rows[row.name].active or 0):
                rows[row.name] = row
    families: dict[str, list[tuple[int, Thread]]] = {}
    for row in sorted(rows.values(), key=lambda each: -(each.active or 0)):
        line = [row.name]
        while (parent := rows[line[-1]].parent) in rows and parent not in line:
            line.append(parent)
        if row.active is not None:
            root = line[-1]
            origin = Origin(root, string(rows[root].directory), None if row.name == root else row.name)
            thread = Thread(row.name, origin, row.active / 1000, tuple(row.stamp))
            families.setdefault(root, []).append((len(line), thread))
    # A later session has a smaller id.
    in_order = (sorted(family, key=lambda each: (-each[0], each[1].id), reverse=True) for family in families.values())
    return [thread for family in in_order for _, thread in family]
