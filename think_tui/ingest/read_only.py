"""Reading another program's SQLite database, without changing it or holding that program up."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from think_tui.clients.reader import RunSql
from think_tui.errors import Refusal

Stamp = tuple[tuple[int, int, int] | None, ...]
T = TypeVar("T")

_MAGIC = b"SQLite format 3\0"
_WAL_FLAG_AT = 18
_LOCK_SECONDS = 0.5
_TRIES = 3


class UnreadableDatabase(Refusal):
    """The database is locked, damaged, or not a client's."""


def is_database(path: Path) -> bool:
    return _header(path).startswith(_MAGIC)


def stamp(path: Path) -> Stamp:
    """A value that changes when the file or its write-ahead log does."""
    return _status(path), _status(f"{os.path.realpath(path)}-wal")


def read(path: Path, reading: Callable[[RunSql], T]) -> T:
    """Run `reading` on one snapshot of the database, and return its result. It may be run more than once."""
    path = path.resolve()
    for _ in range(_TRIES):
        before = stamp(path)
        # Even a read-only connection would make a write-ahead log and its index, and leave them behind.
        is_at_rest = _header(path)[_WAL_FLAG_AT:].startswith(b"\2") and not (before[1] and before[1][1])
        options = "&immutable=1" if is_at_rest else "&readonly_shm=1" if os.path.exists(f"{path}-shm") else ""
        try:
            found = _read(f"{path.as_uri()}?mode=ro{options}", reading)
        except sqlite3.Error as error:
            if stamp(path) == before:
                raise UnreadableDatabase(_cause(error)) from error
        else:
            # A file at rest is read with no lock at all, so its owner may have woken and written meanwhile.
            if not is_at_rest or stamp(path)[0] == before[0]:
                return found
    raise UnreadableDatabase("the database kept changing while it was read")


def _read(uri: str, reading: Callable[[RunSql], T]) -> T:
    with closing(sqlite3.connect(uri, uri=True, timeout=_LOCK_SECONDS, isolation_level=None)) as db:
        db.text_factory = lambda raw: raw.decode(errors="replace")
        db.execute("BEGIN")
        return reading(db.execute)


def _cause(error: sqlite3.Error) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return "the database is locked by another program"
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return f"the database is damaged or cut short ({error})"
    return f"the database cannot be read ({error})"


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_WAL_FLAG_AT + 1)


def _status(path: Path | str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
