"""Reading a transcript file into the store, a batch at a time from a cursor."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from think_tui.clients.entries import Call, Entry, Result, Text
from think_tui.clients.reader import LogReader, Origin, version_in
from think_tui.config.settings import Settings
from think_tui.errors import Refusal
from think_tui.ingest import misses
from think_tui.ingest.json_lines import LogRecord, read_records, seal
from think_tui.ingest.writer import ConversationWriter
from think_tui.session.events import Opened
from think_tui.session.projection import Session
from think_tui.store import agents, conversation_links, log_progress, session_list
from think_tui.store.database import Database
from think_tui.store.log_progress import Cursor
from think_tui.store.repository import SessionRepository
from think_tui.text.display import mend
from think_tui.text.files import read_document
from think_tui.text.secrets import masked

_BATCH_RECORDS = 200
_BATCH_BYTES = 1 << 20
_LINES_TO_RECOGNISE = 2000
MOST_FAULTS = 10


@dataclass
class Batch:
    """The entries of a few records. Each has the offset of its record. `cursor` is the place after the last.

    One that `is_full` ended at a limit of its size, so more of the log is likely to follow.
    """

    cursor: Cursor
    entries: list[tuple[Entry, int]] = field(default_factory=list)
    records: int = 0
    unknown: int = 0
    faults: list[str] = field(default_factory=list)
    is_full: bool = False
    # The version of the client that wrote the last of the records, if they tell.
    version: str | None = None

    @property
    def has_something_to_show(self) -> bool:
        return any(isinstance(entry, Text | Call) for entry, _ in self.entries)


class Transcript:
    """One file of one conversation."""

    # Whether an import goes on from where the last reading stopped.
    import_resumes = False

    def __init__(self, path: Path, reader: LogReader, origin: Origin, is_document: bool) -> None:
        self.path = path
        self.reader = reader
        self.is_document = is_document
        self._unfinished: tuple[int, Iterator[Batch]] | None = None
        directory = origin.directory and mend(origin.directory)
        self.origin = origin._replace(conversation=mend(origin.conversation)[:200], directory=directory)
        self.source = conversation_links.source_of(self.origin.conversation)

    @property
    def name(self) -> str:
        """The name that the transcript's cursor is stored under."""
        return mend(str(self.path.absolute()))

    @classmethod
    def recognise(cls, path: Path, readers: Sequence[LogReader]) -> "Transcript | None":
        """Return the file as a transcript of the first of those readers that knows it."""
        for at, (record, _, fault) in enumerate(islice(read_records(path), _LINES_TO_RECOGNISE)):
            for reader in readers if at == 0 and fault else ():
                if origin := reader.origin_of_document(path):
                    return cls(path, reader, origin, True)
            for reader in readers if isinstance(record, dict) else ():
                if origin := reader.origin(record, path):
                    return cls(path, reader, origin, reader.is_a_document(record, path))
        return None

    def session(self, repository: SessionRepository, at: float | None, hidden_by: str | None = None) -> Session:
        """The conversation's session, which is made if there is none. Call inside a transaction."""
        db, origin = repository.db, self.origin
        if known := session_list.claim_conversation(db, origin.conversation, hidden_by):
            return repository.require(known)
        if hooked := agents.find(db, origin.conversation):
            # The person deleted it while its agent ran on, and now imports it again.
            session_list.set_source(db, hooked.session, self.source)
            return repository.require(hooked.session)
        session = Session(session_list.unused_id(db))
        opened = Opened(self.reader.client, origin.directory, origin.conversation)
        repository.open(session, opened, at, source=self.source, hidden_by=hidden_by)
        return session

    def records(self, start: int = 0, is_live: bool = False) -> Iterator[LogRecord]:
        if not self.is_document:
            return read_records(self.path, start, is_live)
        document = read_document(self.path)
        if not isinstance(document, dict) or not isinstance(
            messages := self.reader.records_of_document(document), list
        ):
            raise Refusal("messages must be a list")
        return (LogRecord(each, 0, None) for each in messages)

    def read_batch(self, records: Iterator[LogRecord], cursor: Cursor, most: int) -> Batch | None:
        """The entries of the next few records. It takes no lock."""
        batch, memory, end = Batch(cursor), json.loads(cursor.memory), cursor.offset
        for record in records:
            batch.records += 1
            if (read := self.reader.entries(record.value, memory) if isinstance(record.value, dict) else None) is None:
                batch.unknown += 1
                batch.faults += filter(None, [record.fault])
            batch.entries += [(entry, end) for entry in read or ()]
            end = record.end
            if batch.records >= most or end - cursor.offset >= _BATCH_BYTES:
                batch.is_full = True
                break
        if not batch.records:
            return None
        batch.cursor = cursor._replace(offset=end, memory=json.dumps(memory))
        batch.version = version_in(record.value)
        return batch

    def write(
        self, repository: SessionRepository, settings: Settings, batch: Batch, hidden_by: str | None = None
    ) -> Session | None:
        """Write a batch in the caller's transaction. Returns the session, or None while there is nothing to show."""
        shown = next((entry for entry, _ in batch.entries if isinstance(entry, Text | Call)), None)
        if not (shown or session_list.claim_conversation(repository.db, self.origin.conversation, hidden_by)):
            return None
        session = self.session(repository, shown.at if shown else None, hidden_by)
        is_import = hidden_by is not None
        writer = ConversationWriter(repository, settings, session, self.origin, batch.cursor.position, is_import)
        for entry, offset in batch.entries:
            writer.write(entry, offset)
        writer.finish()
        version, is_own = batch.version or self.origin.version, self.reader.holds(self.path)
        if batch.unknown:
            misses.note_skipped(repository, session, batch.unknown, version, is_own)
        # What the hook saw of a conversation is deleted with it.
        has_results = any(isinstance(entry, Result) for entry, _ in batch.entries)
        if is_own and has_results and not session_list.was_deleted(repository.db, self.source):
            misses.note_unhooked_calls(repository, session, version)
        batch.cursor = batch.cursor._replace(position=writer.position)
        return session

    def batches(self, cursor: Cursor, is_live: bool = False, most: int = _BATCH_RECORDS) -> Iterator[Batch]:
        """Yield batches, each to be written before the next is taken. The first waits for something to show."""
        records = self.records(cursor.offset, is_live)
        while batch := self.read_batch(records, cursor, most):
            while not cursor.offset and not self.is_document and not batch.has_something_to_show:
                if (more := self.read_batch(records, batch.cursor, most)) is None:
                    break
                more.entries[:0], more.faults[:0] = batch.entries[-_BATCH_RECORDS:], batch.faults[:MOST_FAULTS]
                more.unknown += batch.unknown
                batch = more
            yield batch
            cursor = batch.cursor

    def _seal(self, offset: int) -> str:
        """Return a text that changes if what lies before the offset is rewritten."""
        if self.is_document:
            status = self.path.stat()
            return f"{status.st_size} {status.st_mtime_ns}"
        return seal(self.path, offset)

    def sealed(self, cursor: Cursor) -> Cursor:
        """Return the cursor with its seal, which shows later whether the file was rewritten."""
        return cursor._replace(seal=self._seal(cursor.offset))

    def keep_cursor(self, db: Database, session: str, cursor: Cursor) -> None:
        memory = json.dumps(masked(json.loads(cursor.memory)))
        log_progress.set_cursor(db, self.name, session, cursor._replace(memory=memory))

    def has_given_nothing(self, db: Database) -> bool:
        """Whether no reading has found anything to show in it, though its conversation is wanted."""
        return log_progress.cursor(db, self.name) is None and not session_list.was_deleted(db, self.source)

    def _next_batch(self, start: Cursor) -> Batch | None:
        """The batch after `start`. A compressed file stays open between batches, since it cannot seek."""
        offset, batches = self._unfinished or (None, None)
        if batches is None or offset != start.offset:
            batches = self.batches(start, is_live=True)
        batch = next(batches, None)
        self._unfinished = (batch.cursor.offset, batches) if batch and self.path.suffix == ".zst" else None
        return batch

    def catch_up(
        self, repository: SessionRepository, settings: Settings, on_backlog: Callable[[], None] = lambda: None
    ) -> bool:
        """Read a batch of what is new since the cursor. Returns whether more may be left.

        `on_backlog` is called before a batch is stored that leaves the log half read.
        """
        db, name = repository.db, self.name
        if self.origin.is_internal or session_list.was_deleted(db, self.source):
            return False
        stored = log_progress.cursor(db, name)
        if self.is_document:
            self._read_whole(repository, settings, stored)
            return False
        is_intact = stored is not None and (not stored.offset or self._seal(stored.offset) == stored.seal)
        start = stored if stored and is_intact else Cursor()
        if self.path.suffix != ".zst" and start.offset == self.path.stat().st_size:
            return False
        # Damage in a compressed file gives a record that does not move the cursor.
        if (batch := self._next_batch(start)) is None or batch.cursor.offset == start.offset:
            return False
        batch.cursor = self.sealed(batch.cursor)
        if stored and not is_intact:
            batch.unknown = 0
        if batch.is_full:
            on_backlog()
        return self._store(repository, settings, batch, stored)

    def _read_whole(self, repository: SessionRepository, settings: Settings, stored: Cursor | None) -> None:
        """Read a log that is one JSON value, unless it is unchanged. Its client rewrites all of it each time."""
        current, session = self.sealed(Cursor()), None
        if stored == current:
            return
        with suppress(Refusal):
            for batch in self.batches(Cursor()):
                # Unknown records would be counted again at every reading.
                batch.unknown = 0
                with repository.writing():
                    session = self.write(repository, settings, batch)
            if session:
                with repository.writing():
                    self.keep_cursor(repository.db, session.id, current)

    def _store(self, repository: SessionRepository, settings: Settings, batch: Batch, stored: Cursor | None) -> bool:
        """Write a batch and its cursor, in place of `stored`. False if the log has nothing to show so far."""
        db, name = repository.db, self.name
        with repository.writing():
            # Another UI may have read the same lines, or the person deleted the session, while we parsed them.
            if stored != log_progress.cursor(db, name) or session_list.was_deleted(db, self.source):
                return True
            if (session := self.write(repository, settings, batch)) is None:
                return False
            self.keep_cursor(db, session.id, batch.cursor)
        return True
