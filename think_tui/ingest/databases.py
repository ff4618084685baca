"""A client's log that is one database of many conversations. Any reading may raise `UnreadableDatabase` or OSError."""

import json
import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes, urlsplit

from think_tui import system
from think_tui.clients.reader import DatabaseReader, LogReader, Page, RunSql, Thread
from think_tui.clients.records import digest
from think_tui.clients.registry import known_clients
from think_tui.config.settings import Settings
from think_tui.errors import NothingToImport
from think_tui.ingest import read_only
from think_tui.ingest.misses import UnknownShape
from think_tui.ingest.read_only import UnreadableDatabase
from think_tui.ingest.transcript import Batch, Transcript
from think_tui.store import log_progress, session_list
from think_tui.store.log_progress import Cursor
from think_tui.store.repository import SessionRepository
from think_tui.text.display import shorten


class ForeignDatabase(UnreadableDatabase, NothingToImport):
    """The file is a valid SQLite database, but no client's log."""


class LogDatabase:
    def __init__(self, path: Path, reader: DatabaseReader) -> None:
        self.path = path
        self.reader = reader
        self._transcripts: dict[str, DatabaseTranscript] = {}

    @classmethod
    def recognise(cls, path: Path, readers: Sequence[LogReader]) -> "LogDatabase | None":
        """Return None if the file is no database, and refuse one that none of those readers knows."""
        if not read_only.is_database(path):
            return None
        for reader in readers:
            if isinstance(reader, DatabaseReader) and read_only.read(path, reader.owns):
                return cls(path, reader)
        titles = [each.title for each in known_clients().values() if isinstance(each.log_reader(), DatabaseReader)]
        raise ForeignDatabase(f"it is a SQLite database, but not a log of {' or '.join(titles)}")

    @classmethod
    def of_transcript(cls, name: str, readers: Sequence[LogReader]) -> "LogDatabase | None":
        """Return the database that a cursor's name refers to, if it refers to one."""
        if not name.startswith("file:"):
            return None
        return cls.recognise(_path_of(name), readers)

    def transcripts(self, latest_only: bool = False) -> "list[tuple[DatabaseTranscript, Hashable]]":
        """Each transcript with a stamp that changes with it: the latest conversation first, then its subagents.

        A transcript is the same object from one call to the next.
        """
        threads = read_only.read(self.path, lambda query: self.reader.threads(query, latest_only))
        found = {each.id: self._transcripts.get(each.id) or DatabaseTranscript(self, each) for each in threads}
        self._transcripts = self._transcripts | found if latest_only else found
        for thread in threads:
            self._transcripts[thread.id].active = thread.active
        return [(self._transcripts[each.id], each.stamp) for each in threads]

    def check_is_all_known(self) -> None:
        if tables := read_only.read(self.path, self.reader.unknown_tables):
            raise self.unknown_shape(self.path, self.reader, f"a table, {shorten(tables[0], 40)},")

    @staticmethod
    def unknown_shape(path: Path, reader: DatabaseReader, what: str) -> UnknownShape:
        return UnknownShape(reader.client, read_only.read(path, reader.version), what)

    def output(self, key: str) -> str | None:
        return read_only.read(self.path, lambda query: self.reader.output(query, key))


class DatabaseTranscript(Transcript):
    """One agent's rows in a client's database. `active` is when they last changed."""

    # A rewind deletes rows, and only the stored cursor can show that they were there.
    import_resumes = True

    def __init__(self, database: LogDatabase, thread: Thread) -> None:
        super().__init__(database.path, database.reader, thread.origin, False)
        self.active = thread.active
        self._reader = database.reader
        self._thread = thread.id

    @property
    def name(self) -> str:
        return f"{self.path.resolve().as_uri()}#{quote(self._thread)}"

    def batches(self, cursor: Cursor, is_live: bool = False, most: int = 0) -> Iterator[Batch]:
        """Yield the batches after the cursor. The reader's pages set their size, whatever `most` says."""
        has_more = True
        while has_more:
            batch, has_more = self._batch(cursor, is_live)
            yield batch
            cursor = batch.cursor

    def sealed(self, cursor: Cursor) -> Cursor:
        """Return the cursor as it is: a batch of rows brings its own seal."""
        return cursor

    def catch_up(
        self, repository: SessionRepository, settings: Settings, on_backlog: Callable[[], None] = lambda: None
    ) -> bool:
        if session_list.was_deleted(repository.db, self.source):
            return False
        stored = log_progress.cursor(repository.db, self.name)
        batch, has_more = self._batch(stored or Cursor(), is_live=True)
        if has_more:
            on_backlog()
        return batch.cursor != stored and self._store(repository, settings, batch, stored)

    def _batch(self, cursor: Cursor, is_live: bool) -> tuple[Batch, bool]:
        """The next batch, and whether more follow. Its seal hashes the entries, so unchanged rows cost no write."""
        batch = Batch(cursor)
        while True:
            page, memory = read_only.read(self.path, partial(self._page, batch.cursor.memory, is_live))
            batch.entries += [(entry, 0) for entry in page.entries]
            batch.unknown, batch.version = batch.unknown + page.unknown, page.version
            batch.cursor = cursor._replace(seal=digest(repr(page.entries)), memory=memory)
            if batch.has_something_to_show or not page.has_more:
                return batch, page.has_more

    def _page(self, stored: str, is_live: bool, query: RunSql) -> tuple[Page, str]:
        memory = json.loads(stored)
        return self._reader.page(query, self._thread, memory, is_live), json.dumps(memory)


def _path_of(uri: str) -> Path:
    return system.path_of_uri(os.fsdecode(unquote_to_bytes(urlsplit(uri).path)))
