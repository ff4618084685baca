"""One connection to the store: durable transactions, patience with locks, and clear errors."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from think_tui import system
from think_tui.config.home import make_folder, unwritable
from think_tui.errors import DamagedSession, StoreBusy, StoreError
from think_tui.store import hook_stamps, standing
from think_tui.store.schema import APPLICATION_ID, USER_VERSION

LOCK_PATIENCE_SECONDS = 10.0
# Another process may be upgrading a large store.
_UPGRADE_PATIENCE_FACTOR = 12
_TURN_SECONDS = 0.01
_LONGEST_RUN_SECONDS = 0.15
WAL_BYTES = 8 * 1024 * 1024
_SQLITE_HEADER = b"SQLite format 3\0"
_OTHER_SCHEMA = ("no such table", "no such column", "table ")
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is held by another program. Close that program and try again",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and try again",
    sqlite3.SQLITE_IOERR: "could not be read or written: the disk is full or failing. Free some space, or check it",
    sqlite3.SQLITE_READONLY: "is read-only. Make it and its folder writable, or choose another with --home",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Make it and its folder writable, or choose another with --home",
    sqlite3.SQLITE_CORRUPT: "is damaged, and was left as it is. Move it aside to start a new one",
    sqlite3.SQLITE_NOTADB: "is damaged, and was left as it is. Move it aside to start a new one",
}


class Database:
    """A connection to the store, for one thread. After a fault it reconnects, so it recovers when the cause goes.

    `patience` is how many seconds it waits for the lock. Unless it `upgrades`, it leaves an older format as it is.
    """

    def __init__(self, home: Path, patience: float | None = None, upgrades: bool = True) -> None:
        self._upgrades = upgrades
        self.home = home
        self.path = store_file(home)
        self.patience = patience
        self.generation = 0
        self.appends = 0
        self.writing = False
        self._companions = (Path(f"{self.path}-wal"), Path(f"{self.path}-shm"))
        self._files = (str(self.path), str(self._companions[0]))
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
                # Retried here, since SQLite's own backoff grows until a busy writer starves this one.
                deadline = deadline or time.monotonic() + (self.patience or LOCK_PATIENCE_SECONDS)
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

    def run_script(self, sql: str) -> None:
        """Run a statement such as `incremental_vacuum` to its end. `run` would execute only its first step."""
        try:
            (self._connection or self._connect()).executescript(sql)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        rows = self.run(sql, parameters)
        return rows[0][0] if rows else None

    def version(self) -> int:
        """Return a number that changes whenever another connection commits."""
        return int(self.value("PRAGMA data_version"))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A write transaction, which is on disk before the block is left. An inner one joins the outer."""
        if self.writing:
            yield
            return
        if self.check_in_place() > 2 * WAL_BYTES:
            self.empty_wal()
        self.run("BEGIN IMMEDIATE")
        self.writing = True
        try:
            self.check_format()
            yield
            stands, published = self.standing_names(), standing.read(self.home)
            if not stands <= published:
                standing.write(self.home, stands | published)
            self.run("COMMIT")
        except BaseException:
            self._roll_back()
            raise
        finally:
            self.writing = False
        if not published <= stands:
            self._retract_standing()

    def _roll_back(self) -> None:
        if self._connection:
            with suppress(sqlite3.Error):
                self._connection.rollback()

    def standing_names(self) -> set[str]:
        """Return the agents and projects with a breakpoint, a pause or a veto, as `standing.json` names them."""
        has_gate = self._upgrades or self.value("SELECT 1 FROM sqlite_master WHERE name = 'breakpoints'")
        return {name for (name,) in self.run(standing.QUERY if has_gate else standing.QUERY_OF_STORE_1)}

    def _retract_standing(self) -> None:
        """Take what has ended out of the standing file. If that fails, the next transaction tries again."""
        try:
            with suppress(StoreError), self.waiting_at_most(_TURN_SECONDS):
                self.run("BEGIN IMMEDIATE")
                standing.write(self.home, self.standing_names())
        finally:
            self._roll_back()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One view of the store for several statements, which is also quicker. It delays checkpoints, so be brief."""
        if self.writing:
            yield
            return
        self.run("BEGIN")
        try:
            yield
        finally:
            if self._connection:
                self._connection.rollback()

    @contextmanager
    def waiting_at_most(self, seconds: float) -> Iterator[None]:
        """Shorten the wait for the lock, for a write that can be left undone."""
        usual, self.patience = self.patience, seconds
        try:
            yield
        finally:
            self.patience = usual

    def empty_wal(self) -> bool:
        """Move the write-ahead log into the database. Passive checkpoints never finish among busy writers."""
        return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def check_in_place(self) -> int:
        """Return the size of the WAL. Raises if the store's files were deleted, which SQLite would not notice."""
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
            self._prepare_file()
            connection = sqlite3.connect(self.path, timeout=0.008, isolation_level=None, check_same_thread=False)
            self._connection, self._cursor = connection, connection.cursor()
            self._configure()
            store, wal = map(os.stat, self._files)
            self._inodes = (store.st_ino, wal.st_ino)
            if self._upgrades and self.check_format() < USER_VERSION:
                self._migrate(connection)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise unwritable(self.path, error) from error
            if isinstance(error, sqlite3.Error):
                raise self._explain(error) from error
            raise
        self.generation += 1
        return connection

    @contextmanager
    def _creation_lock(self) -> Iterator[None]:
        """Let one process at a time create the store. Windows needs no lock: it cannot delete an open file."""
        if not system.has_file_locks():
            yield
            return
        folder = os.open(self.home, os.O_RDONLY)
        deadline = time.monotonic() + (self.patience or LOCK_PATIENCE_SECONDS)
        try:
            while True:
                with suppress(BlockingIOError):
                    system.lock(folder)
                    break
                if time.monotonic() > deadline:
                    raise self.busy()
                time.sleep(_TURN_SECONDS)
            yield
        finally:
            os.close(folder)

    def _create_file(self) -> None:
        with self._creation_lock():
            if os.path.exists(self.path):
                return
            # A process that still has a deleted store open must not share its log with the new one.
            for name in self._companions:
                name.unlink(missing_ok=True)
            standing.write(self.home, set())
            hook_stamps.note_new_store(self.home)
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))

    def _prepare_file(self) -> None:
        if not os.path.exists(self.path):
            self._create_file()
        elif (size := os.path.getsize(self.path)) < len(_SQLITE_HEADER) and (size or standing.read(self.home)):
            # SQLite takes a file this short for an empty database, and would write over it.
            raise StoreError(f"The store {self.path} {_CAUSES[sqlite3.SQLITE_NOTADB]}.")
        elif os.access(self.path, os.W_OK):
            # SQLite gives these the mode of a read-only store, and they would stay so after it is made writable.
            for name in self._companions:
                if not os.access(name, os.W_OK):
                    with suppress(OSError):
                        os.chmod(name, 0o600)

    def _configure(self) -> None:
        if self.value("SELECT count(*) FROM sqlite_master") and self.value("PRAGMA application_id") != APPLICATION_ID:
            raise StoreError(f"{self.path} is not a think-tui store, and was left as it is. Move it aside.")
        self.check_format()
        if self.value("PRAGMA journal_mode") != "wal":
            # It takes effect only in a store that is still empty.
            self.run("PRAGMA auto_vacuum = INCREMENTAL")
            self.run("PRAGMA journal_mode = WAL")
        # fullfsync matters on macOS alone, where a plain sync stops at the drive's cache.
        for setting in (
            "synchronous = FULL",
            "fullfsync = ON",
            "secure_delete = ON",
            f"journal_size_limit = {WAL_BYTES}",
        ):
            self.run(f"PRAGMA {setting}")
        # A new store has no write-ahead log until it is read.
        self.check_format()

    def _migrate(self, connection: sqlite3.Connection) -> None:
        from think_tui.store import migrations

        is_old = self.check_format() > 0
        patience = self.patience or LOCK_PATIENCE_SECONDS * (_UPGRADE_PATIENCE_FACTOR if is_old else 1)
        with self.waiting_at_most(patience), self.transaction():
            # Another process may have got there while we waited.
            version = self.check_format()
            if version == 0:
                migrations.create(connection)
            elif version < USER_VERSION:
                migrations.upgrade(connection, version)

    def check_format(self) -> int:
        """Return the store's `user_version`, or raise if it is of a later format."""
        if (version := int(self.value("PRAGMA user_version"))) > USER_VERSION:
            raise self.too_new()
        return version

    def too_new(self) -> StoreError:
        return StoreError(
            f"The store {self.path} is from a newer think-tui, and was left as it is. "
            "Please restart think-tui, and the agent that runs it; if this stays, upgrade."
        )

    def busy(self) -> StoreBusy:
        return StoreBusy(f"The store {self.path} {_CAUSES[sqlite3.SQLITE_BUSY]}.")

    def damaged(self, session: str) -> DamagedSession:
        return DamagedSession(f"Session {session} is damaged in {self.path}, and was left as it is.")

    def _explain(self, error: sqlite3.Error) -> StoreError:
        if str(error).startswith(_OTHER_SCHEMA):
            return self.too_new()
        if _code(error) == sqlite3.SQLITE_BUSY:
            return self.busy()
        if _code(error) in _CAUSES:
            self.close()
        return StoreError(f"The store {self.path} {_CAUSES.get(_code(error), f'failed: {error}')}.")


def store_file(home: Path) -> Path:
    return home / "think.db"


def yield_to_writers() -> None:
    """Leave the lock free for long enough that an agent which waits for it gets its turn."""
    time.sleep(_TURN_SECONDS)


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


class LockSharing:
    """Pauses during a long run of short transactions, so that other processes get the write lock too."""

    def __init__(self) -> None:
        self._since = self._released = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        if (now := time.monotonic()) - self._released >= _TURN_SECONDS:
            self._since = now
        elif now - self._since >= _LONGEST_RUN_SECONDS:
            yield_to_writers()
            self._since = time.monotonic()
        yield
        self._released = time.monotonic()
