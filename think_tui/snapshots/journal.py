"""The list of a work tree's snapshots, and the locks that order its writers. A change here is a new format."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, Literal, NamedTuple

from think_tui.errors import SnapshotError
from think_tui.snapshots.places import SnapshotPlace

FORMAT = 1
# How long a hook may work on one snapshot.
LONGEST_WAIT_SECONDS = 3.0
# The cause of a gap while its snapshot is being taken. It stays if the hook is killed.
UNFINISHED = "its hook was ended"
# A `boundary` is a prompt, or the start or end of a turn or conversation. An `aside` belongs to no conversation.
SnapshotMoment = Literal["before", "after", "boundary", "aside"]
# The snapshots around a conversation's rewinds are stored under its id after this.
REWINDS = "rewind:"
_PATIENCE_SECONDS = 1.0
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS snapshots (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, conversation TEXT NOT NULL, agent TEXT NOT NULL,
        moment TEXT NOT NULL, call TEXT NOT NULL, mark TEXT NOT NULL, tree TEXT NOT NULL, gap TEXT NOT NULL,
        notes TEXT NOT NULL
    );
    CREATE TABLE IF NOT EXISTS memory (id INTEGER PRIMARY KEY, fields TEXT NOT NULL);
    PRAGMA user_version = {FORMAT};
"""


class Snapshot(NamedTuple):
    """The work tree at one moment, as the git tree `tree`. A missed one has only `gap`, which says why.

    `call` is the client's id for the call, and `mark` stands for what it asks. Neither holds a command's text.
    `notes` is a JSON object, read with `note`. It has `is_start` as a conversation starts or resumes, and these lists:
    `edits`, the files that an edit tool names, and `watches`, the breakpoints that the call may yet trip;
    `moves`, each change of HEAD, as old, new and verb;
    `shifted`, the files that came into or left the snapshots while they stayed on disk;
    `unstored`, each path and status of a change to a file whose content is not kept.
    It has `restores` if a rewind changed the files just after it, and `undo` for as long as that can be undone.
    """

    id: int = 0
    at: float = 0.0
    conversation: str = ""
    agent: str = ""
    moment: SnapshotMoment = "aside"
    call: str = ""
    mark: str = ""
    tree: str = ""
    gap: str = ""
    notes: str = ""

    def note(self, name: str) -> Any:
        return json.loads(self.notes).get(name, ()) if name in self.notes else ()

    def with_notes(self, **notes: Any) -> "Snapshot":
        merged = json.loads(self.notes or "{}") | {name: value for name, value in notes.items() if value}
        return self._replace(notes=json.dumps(merged) if merged else "")


class DamagedJournal(SnapshotError):
    """The list cannot be read, so that none of its snapshots can be found."""


class Journal:
    """One connection to a work tree's list of snapshots. It is made if it is missing."""

    def __init__(self, place: SnapshotPlace) -> None:
        self.place = place
        with self._explained():
            self._db = sqlite3.connect(place.file("journal.db"), _PATIENCE_SECONDS, isolation_level=None)
        try:
            # Git does not sync its objects either, and a sync would cost more than the snapshot.
            self.run("PRAGMA synchronous = OFF")
            version = self.run("PRAGMA user_version")[0][0]
            if version > FORMAT:
                raise SnapshotError(f"{place.folder} is from a newer think-tui, and was left as it is")
            with self._explained():
                self._db.executescript("" if version else _TABLES)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            is_damaged = getattr(error, "sqlite_errorcode", 0) in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)
            if is_damaged:
                told = f"{self.place.folder} is damaged, and `think-tui snapshots --prune` starts it anew"
                raise DamagedJournal(told) from error
            raise SnapshotError(f"the list of snapshots in {self.place.folder} failed: {error}") from error

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._explained():
            return self._db.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        with self._explained(), self._db:
            yield

    def add(self, snapshot: Snapshot) -> Snapshot:
        """Put a snapshot at the end, with the present time. It replaces the row of its id, if it has one."""
        self.run("DELETE FROM snapshots WHERE id = ?", (snapshot.id,))
        snapshot = snapshot._replace(at=time.time())
        self.run(f"INSERT INTO snapshots VALUES (NULL{', ?' * (len(snapshot) - 1)})", snapshot[1:])
        return snapshot._replace(id=self.run("SELECT last_insert_rowid()")[0][0])

    def since(self, at: float = 0.0) -> list[Snapshot]:
        """The snapshots and gaps from that time on, in order."""
        last_before = "SELECT id FROM snapshots WHERE at < ? ORDER BY id DESC LIMIT 1"
        sql = f"SELECT * FROM snapshots WHERE id > coalesce(({last_before}), 0) ORDER BY id"
        return list(map(Snapshot._make, self.run(sql, (at,))))

    @property
    def memory(self) -> dict[str, Any]:
        """What one snapshot leaves for the next. It can be lost at no cost but time."""
        return next((json.loads(fields) for (fields,) in self.run("SELECT fields FROM memory")), {})

    def remember(self, memory: dict[str, Any]) -> None:
        self.run("INSERT OR REPLACE INTO memory VALUES (1, ?)", (json.dumps(memory),))


def snapshots_in(place: SnapshotPlace, since: float = 0.0) -> list[Snapshot]:
    """A work tree's snapshots and gaps. It makes no file where there are none."""
    if not os.path.exists(place.file("journal.db")):
        return []
    with closing(Journal(place)) as journal:
        return journal.since(since)


def has_changed_lately(place: SnapshotPlace, after: Snapshot) -> bool:
    """Whether any file has changed since the start of the call that a snapshot closes. It is a quick first test."""
    start = "SELECT max(id) FROM snapshots WHERE moment = 'before' AND (conversation, call, mark) = (?, ?, ?)"
    sql = f"SELECT 1 FROM snapshots WHERE id >= ({start}) AND (tree != ? OR instr(notes, 'unstored')) LIMIT 1"
    with closing(Journal(place)) as journal:
        return bool(journal.run(sql, (after.conversation, after.call, after.mark, after.tree)))


class Locked(SnapshotError):
    """Another process holds a lock."""


@contextmanager
def lock(path: str, seconds: float) -> Iterator[None]:
    """Hold a lock that the system frees however the process ends. It is SQLite's, which works on every system."""
    with closing(sqlite3.connect(path, seconds, isolation_level=None)) as db:
        try:
            db.execute("PRAGMA journal_mode = OFF")
            db.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise SnapshotError(f"{path} cannot be locked: {error}") from error
            raise Locked("other work on the snapshots was under way") from None
        yield
