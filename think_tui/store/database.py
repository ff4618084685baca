"""One connection to the store: durable transactions, patience with locks, and clear errors."""

import os
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from think_tui.config.home import make_folder, unwritable
from think_tui.errors import StoreError
from think_tui.store.migrations import APPLICATION_ID, MIGRATIONS

LOCK_PATIENCE_SECONDS = 10.0
WAL_BYTES = 8 * 1024 * 1024
_SQLITE_HEADER = b"SQLite format 3\0"
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is held by another program. Close that program and try again",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and try again",
    sqlite3.SQLITE_IOERR: "could not be read or written: the disk is full or failing",
    sqlite3.SQLITE_READONLY: "is read-only. Make it and its folder writable, or choose another with --home",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Make it and its folder writable, or choose another with --home",
    sqlite3.SQLITE_CORRUPT: "is damaged, and was left as it is. Move it aside to start a new one",
    sqlite3.SQLITE_NOTADB: "is damaged, and was left as it is. Move it aside to start a new one",
}


class Database:
    """Use one per thread. After a fault it reconnects, so it recovers when the cause goes."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / "think.db"
        self.generation = 0
        self.appends = 0
        self.writing = False
        self._files = (str(self.path), f"{self.path}-wal")
        self._companions = (f"{self.path}-wal", f"{self.path}-shm")
        self._inodes = (0, 0)
        self._connection: sqlite3.Connection | None = None
        self._cursor: sqlite3.Cursor
        self._connect()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(sqlite3.Error):
                connection.close()

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        if self._connection is None:
            self._connect()
        deadline = None
        while True:
            try:
                return self._cursor.execute(sql, parameters).fetchall()
            except sqlite3.Error as error:
                # Short tries in our own loop: SQLite's backoff grows until a busy neighbour starves us.
                deadline = deadline or time.monotonic() + LOCK_PATIENCE_SECONDS
                if _code(error) not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL) or time.monotonic() > deadline:
                    raise self._explain(error) from error
                time.sleep(0.0005)

    def insert(self, sql: str, parameters: Sequence[Any]) -> int:
        """Returns the new row's id."""
        self.run(sql, parameters)
        return self._cursor.lastrowid or 0

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            (self._connection or self._connect()).executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        rows = self.run(sql, parameters)
        return rows[0][0] if rows else None

    def version(self) -> int:
        """Changes whenever another connection commits."""
        return int(self.value("PRAGMA data_version"))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on disk before the block is left. An inner one joins the outer."""
        if self.writing:
            yield
            return
        if self.check_in_place() > 2 * WAL_BYTES:
            self.empty_wal()
        self.run("BEGIN IMMEDIATE")
        self.writing = True
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            if self._connection:
                with suppress(sqlite3.Error):
                    self._connection.rollback()
            raise
        finally:
            self.writing = False

    def empty_wal(self) -> bool:
        """Move the write-ahead log into the database. Passive checkpoints never finish among busy writers."""
        return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def check_in_place(self) -> int:
        """Raise if our files were deleted, where SQLite would write on to nowhere. Returns the size of the WAL."""
        if self._connection is None:
            self._connect()
        with suppress(OSError):
            store, wal = map(os.stat, self._files)
            if (store.st_ino, wal.st_ino) == self._inodes:
                return wal.st_size
        self.close()
        raise StoreError(
            f"The store {self.path} was deleted or replaced while in use. Try again to use it as it is now."
        )

    def _connect(self) -> sqlite3.Connection:
        make_folder(self.home)
        try:
            with _only_opener(self.home):
                self._prepare_file()
                connection = sqlite3.connect(self.path, timeout=0.008, isolation_level=None, check_same_thread=False)
                self._connection, self._cursor = connection, connection.cursor()
                self._configure()
                store, wal = map(os.stat, self._files)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise unwritable(self.path, error) from error
            if isinstance(error, sqlite3.Error):
                raise self._explain(error) from error
            raise
        self._inodes = (store.st_ino, wal.st_ino)
        self.generation += 1
        return connection

    def _prepare_file(self) -> None:
        if not self.path.exists():
            # A process that still has a deleted store open must not share its log with the new one.
            for name in self._companions:
                Path(name).unlink(missing_ok=True)
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        elif 0 < self.path.stat().st_size < len(_SQLITE_HEADER):
            # SQLite takes a file this short for an empty database, and would write over it.
            raise StoreError(f"The store {self.path} {_CAUSES[sqlite3.SQLITE_NOTADB]}.")
        elif os.access(self.path, os.W_OK):
            # SQLite gives these the mode of a read-only store, and they would stay so after it is made writable.
            for name in self._companions:
                if not os.access(name, os.W_OK):
                    with suppress(OSError):
                        os.chmod(name, 0o600)

    def _configure(self) -> None:
        applied = self._applied_migrations()
        if self.value("PRAGMA journal_mode") != "wal":
            self.run("PRAGMA journal_mode = WAL")
        # fullfsync matters on macOS alone, where a plain sync stops at the drive's cache.
        for setting in (
            "synchronous = FULL",
            "fullfsync = ON",
            "secure_delete = ON",
            f"journal_size_limit = {WAL_BYTES}",
        ):
            self.run(f"PRAGMA {setting}")
        if applied < len(MIGRATIONS):
            self.run("BEGIN IMMEDIATE")
            self.run("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
            for name, statements in MIGRATIONS[self.value("PRAGMA user_version") :]:
                for statement in statements:
                    self.run(statement)
                self.run("INSERT INTO migrations VALUES (?)", (name,))
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            self.run("COMMIT")

    def _applied_migrations(self) -> int:
        applied = int(self.value("PRAGMA user_version"))
        if self.value("SELECT count(*) FROM sqlite_master") and self.value("PRAGMA application_id") != APPLICATION_ID:
            raise StoreError(f"{self.path} is not a think-tui store, and was left as it is. Move it aside.")
        if applied > len(MIGRATIONS):
            raise StoreError(
                f"The store {self.path} is from a newer think-tui, and was left as it is. Upgrade to open it."
            )
        return applied

    def _explain(self, error: sqlite3.Error) -> StoreError:
        if _code(error) in _CAUSES and _code(error) != sqlite3.SQLITE_BUSY:
            self.close()
        return StoreError(f"The store {self.path} {_CAUSES.get(_code(error), f'failed: {error}')}.")


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


@contextmanager
def _only_opener(home: Path) -> Iterator[None]:
    """Let one process at a time create the store. Windows needs no lock: an open file cannot be deleted there."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    folder = os.open(home, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
