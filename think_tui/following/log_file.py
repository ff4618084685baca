"""Reading transcript files into the store: whole for `import`, or from a bookmark for `--follow`."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from think_tui.clients.entries import Call, Entry, Text
from think_tui.clients.reader import LogReader, Origin
from think_tui.clients.registry import log_readers
from think_tui.config.settings import Settings
from think_tui.errors import NothingToImport, Refusal
from think_tui.following.log_lines import LogRecord, read_records, seal
from think_tui.following.preparation import Memo
from think_tui.following.writer import ConversationWriter
from think_tui.session.activity import Notice
from think_tui.session.events import NoticeReworded, Opened
from think_tui.session.projection import Session
from think_tui.store import agents, conversation_links, log_progress, session_list
from think_tui.store.log_progress import Cursor
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, mend
from think_tui.text.files import read_document
from think_tui.text.secrets import masked

_BATCH_RECORDS = 200
# Nobody watches an import's rows arrive, so it commits less often.
IMPORT_BATCH_RECORDS = 1000
_BATCH_BYTES = 1 << 20
_LINES_TO_RECOGNISE = 2000
_MOST_FAULTS = 10
_SKIPPED = "Skipped records that this version cannot read: "


@dataclass
class Batch:
    """Each entry has the offset of its record. `cursor` is the place after the last."""

    cursor: Cursor
    entries: list[tuple[Entry, int]] = field(default_factory=list)
    records: int = 0
    unknown: int = 0
    faults: list[str] = field(default_factory=list)
    memo: Memo = field(default_factory=Memo)

    @property
    def has_something_to_show(self) -> bool:
        return any(isinstance(entry, Text | Call) for entry, _ in self.entries)


class Transcript:
    """One file of one conversation."""

    # Whether an import goes on from where the last reading stopped, and leaves its own place for the next.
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
        """What its cursor is stored under."""
        return mend(str(self.path.absolute()))

    @classmethod
    def recognise(cls, path: Path) -> "Transcript | None":
        readers = log_readers()
        for at, (record, _, fault) in enumerate(islice(read_records(path), _LINES_TO_RECOGNISE)):
            if at == 0 and fault and (document := cls.recognise_document(path)):
                return document
            for reader in readers if isinstance(record, dict) else ():
                if origin := reader.origin(record, path):
                    return cls(path, reader, origin, "messages" in record and path.suffix == ".json")
        return None

    @classmethod
    def recognise_document(cls, path: Path) -> "Transcript | None":
        found = ((reader, reader.origin_of_document(path)) for reader in log_readers())
        return next((cls(path, reader, origin, True) for reader, origin in found if origin), None)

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
        if not isinstance(document, dict) or not isinstance(messages := document.get("messages", []), list):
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
                break
        batch.cursor = cursor._replace(offset=end, memory=json.dumps(memory))
        return batch if batch.records else None

    def write(
        self, repository: SessionRepository, settings: Settings, batch: Batch, hidden_by: str | None = None
    ) -> Session | None:
        """Call inside a transaction. Returns the session, unless the log has given nothing to show so far."""
        shown = next((entry for entry, _ in batch.entries if isinstance(entry, Text | Call)), None)
        if not (shown or session_list.claim_conversation(repository.db, self.origin.conversation, hidden_by)):
            return None
        session = self.session(repository, shown.at if shown else None, hidden_by)
        writer = ConversationWriter(
            repository, settings, session, self.origin, batch.cursor.position, hidden_by is not None, batch.memo
        )
        for entry, offset in batch.entries:
            writer.write(entry, offset)
        writer.finish()
        batch.cursor = batch.cursor._replace(position=writer.position)
        return session

    def batches(self, cursor: Cursor, is_live: bool = False, most: int = _BATCH_RECORDS) -> Iterator[Batch]:
        """Write each before taking the next. What comes before the first thing to show is held back until then."""
        records = self.records(cursor.offset, is_live)
        while batch := self.read_batch(records, cursor, most):
            while not cursor.offset and not self.is_document and not batch.has_something_to_show:
                if (more := self.read_batch(records, batch.cursor, most)) is None:
                    break
                more.entries[:0], more.faults[:0] = batch.entries[-_BATCH_RECORDS:], batch.faults[:_MOST_FAULTS]
                more.unknown += batch.unknown
                batch = more
            yield batch
            cursor = batch.cursor

    def _seal(self, offset: int) -> str:
        """A compressed file is written once, so its size will do."""
        return str(self.path.stat().st_size) if self.path.suffix == ".zst" else seal(self.path, offset)

    def _next_batch(self, start: Cursor) -> Batch | None:
        """A compressed file stays open between batches, since it cannot be entered in the middle."""
        offset, batches = self._unfinished or (None, None)
        if batches is None or offset != start.offset:
            batches = self.batches(start, is_live=True)
        batch = next(batches, None)
        self._unfinished = (batch.cursor.offset, batches) if batch and self.path.suffix == ".zst" else None
        return batch

    def catch_up(self, repository: SessionRepository, settings: Settings) -> bool:
        """Read a batch of what is new since the cursor. Returns whether more may be left."""
        db, name = repository.db, self.name
        if self.origin.is_internal or session_list.was_deleted(db, self.source):
            return False
        if self.is_document:
            with suppress(Refusal):
                for part in self.batches(Cursor()):
                    with repository.writing():
                        if session := self.write(repository, settings, part):
                            log_progress.set_cursor(db, name, session.id, Cursor())
            return False
        stored = log_progress.cursor(db, name)
        is_intact = stored is not None and (not stored.offset or self._seal(stored.offset) == stored.seal)
        start = stored if stored and is_intact else Cursor()
        # Damage in a compressed file is a record that leads no further.
        if (batch := self._next_batch(start)) is None or batch.cursor.offset == start.offset:
            return False
        batch.cursor = batch.cursor._replace(seal=self._seal(batch.cursor.offset))
        if stored and not is_intact:
            batch.unknown = 0
        return self._store(repository, settings, batch, stored)

    def _store(self, repository: SessionRepository, settings: Settings, batch: Batch, stored: Cursor | None) -> bool:
        """Write a batch and its cursor, in place of `stored`. False if the log has nothing to show so far."""
        db, name = repository.db, self.name
        with repository.writing():
            # Another UI may have read the same lines, or the person deleted the session, while we parsed them.
            if stored != log_progress.cursor(db, name) or session_list.was_deleted(db, self.source):
                return True
            if (session := self.write(repository, settings, batch)) is None:
                return False
            if batch.unknown:
                _count_skipped(repository, session, batch.unknown)
            memory = json.dumps(masked(json.loads(batch.cursor.memory)))
            log_progress.set_cursor(db, name, session.id, batch.cursor._replace(memory=memory))
        return True


def import_transcript(
    repository: SessionRepository,
    settings: Settings,
    transcript: Transcript,
    process: str,
    progress: Callable[[int], None],
    batches: Callable[[Transcript, Cursor], Iterator[Batch]] | None = None,
) -> tuple[str, int, list[str]]:
    """Returns the session's id, how many events were added, and what the person should know."""
    if transcript.origin.is_internal:
        raise NothingToImport("it is the client's own record, such as a review of approvals, and no conversation")
    db, name = repository.db, transcript.name
    faults: list[str] = []
    appends, unknown, session_id = db.appends, 0, None
    start = (log_progress.cursor(db, name) if transcript.import_resumes else None) or Cursor()
    for batch in batches(transcript, start) if batches else transcript.batches(start, most=IMPORT_BATCH_RECORDS):
        with repository.courtesy.turn(), repository.writing():
            if session := transcript.write(repository, settings, batch, process):
                session_id = session.id
                if log_progress.cursor(db, name) is None:
                    # Only so that the log can be found again, for the output that is not stored.
                    log_progress.set_cursor(db, name, session.id, Cursor())
        unknown, faults = unknown + batch.unknown, [*faults, *batch.faults][:_MOST_FAULTS]
        progress(batch.cursor.offset)
    if session_id is None:
        raise Refusal(faults[0]) if faults else NothingToImport("the conversation is empty")
    added = db.appends - appends
    if session_list.is_hidden(db, session_id):
        with repository.writing():
            session_list.reveal(db, session_id)
    if transcript.import_resumes:
        with repository.writing():
            log_progress.set_cursor(db, name, session_id, batch.cursor)
    remarks = [f"{fault}; skipped" for fault in faults]
    return session_id, added, remarks + ([f"skipped {counted(unknown, 'unknown record')}"] if unknown else [])


def _count_skipped(repository: SessionRepository, session: Session, more: int) -> None:
    if notice := next((each for each in session.all(Notice) if each.text.startswith(_SKIPPED)), None):
        repository.record(
            session, NoticeReworded(notice.id, f"{_SKIPPED}{int(notice.text.removeprefix(_SKIPPED)) + more}")
        )
    else:
        repository.add(session, Notice(text=f"{_SKIPPED}{more}"))
