"""What has been read from each transcript, so that nothing is read into a session twice."""

import json
from operator import attrgetter
from typing import Any, NamedTuple

from think_tui.store.database import Database

_REMEMBER = "INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?)"
_IN_ORDER = attrgetter("seq", "digest")


class EntryVersion(NamedTuple):
    """One version of an entry, and the thought or remark `item` that it became.

    `seq` puts an entry's versions in order; for a call it is the offset of its record in the log. `figures` are the
    counts of a usage entry, as a JSON list.
    """

    digest: str
    item: int
    seq: int
    figures: str = ""


class Cursor(NamedTuple):
    """How far a log has been read. `seal` is a hash of the bytes before `offset`: if they differ, it was rewritten.

    `position` is the last thought passed on the main line, and `memory` is the reader's, as JSON.
    """

    offset: int = 0
    seal: str = ""
    position: int | None = None
    memory: str = "{}"


def versions(db: Database, session: str, key: str) -> list[EntryVersion]:
    sql = "SELECT digest, item, seq, figures FROM entries WHERE session = ? AND key = ? ORDER BY seq, digest"
    return [EntryVersion._make(row) for row in db.run(sql, (session, key))]


def remember(db: Database, session: str, key: str, version: EntryVersion) -> None:
    db.run(_REMEMBER, (session, key, *version))


class VersionCache:
    """Caches one session's entry versions during a transaction. `flush` stores those that were added."""

    def __init__(self, db: Database, session: str) -> None:
        self._db = db
        self._session = session
        self._is_first = not db.value("SELECT 1 FROM entries WHERE session = ? LIMIT 1", (session,))
        self._known: dict[str, list[EntryVersion]] = {}
        self._unstored: list[tuple[str, str, str, int, int, str]] = []

    def versions(self, key: str) -> list[EntryVersion]:
        if key not in self._known:
            self._known[key] = [] if self._is_first else versions(self._db, self._session, key)
        return self._known[key]

    def remember(self, key: str, version: EntryVersion) -> None:
        before = self.versions(key)
        if not before or all(each.digest != version.digest for each in before):
            self._known[key] = sorted([*before, version], key=_IN_ORDER)
            self._unstored.append((self._session, key, *version))

    def flush(self) -> None:
        self._db.run_many(_REMEMBER, self._unstored)
        self._unstored.clear()


def key_of_call(db: Database, session: str, action: int) -> tuple[str, int] | None:
    """The call's key in its log, and the offset of its record."""
    sql = "SELECT substr(key, 6), seq FROM entries WHERE session = ? AND key > 'call/' AND key < 'call0' AND item = ?"
    return next(iter(db.run(f"{sql} ORDER BY seq DESC", (session, action))), None)


def items_by_key(db: Database, session: str) -> dict[str, int]:
    """The thought or call that each text and call of a session's logs became, by its kind and key."""
    kinds = "key GLOB 'call/*' OR key GLOB 'prompt/*' OR key GLOB 'native/*' OR key GLOB 'said/*'"
    return dict(db.run(f"SELECT key, item FROM entries WHERE session = ? AND ({kinds})", (session,)))


def cursor(db: Database, path: str) -> Cursor | None:
    rows = db.run("SELECT offset, seal, position, memory FROM log_cursors WHERE path = ?", (path,))
    return next(map(Cursor._make, rows), None)


def set_cursor(db: Database, path: str, session: str, reached: Cursor) -> None:
    db.run("INSERT OR REPLACE INTO log_cursors VALUES (?, ?, ?, ?, ?, ?)", (path, session, *reached))


def paths_of(db: Database, session: str) -> list[str]:
    return [
        path for (path,) in db.run("SELECT path FROM log_cursors WHERE session = ? ORDER BY length(path)", (session,))
    ]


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
