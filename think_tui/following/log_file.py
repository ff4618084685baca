"""Reading transcript files into the store: whole for `import`, or from a bookmark for `--follow`."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

from think_tui.clients import registry
from think_tui.clients.gemini.log import GeminiReader
from think_tui.clients.records import LogReader, Origin
from think_tui.config.settings import Settings
from think_tui.errors import Refusal
from think_tui.following.writer import ConversationWriter
from think_tui.session.projection import Session
from think_tui.session.records import Notice
from think_tui.store import conversation_links, log_progress, session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, mend
from think_tui.text.files import Line, read_document, read_lines, skip_line
from think_tui.text.limits import MESSAGE_BYTES

_BATCH_RECORDS = 200
_BATCH_BYTES = 1 << 20
_LINES_TO_RECOGNISE = 2000
_SEAL_BYTES = 256
_SKIPPED = "Skipped records that this version cannot read: "


class Transcript:
    """One file of one conversation."""

    def __init__(self, path: Path, reader: LogReader, origin: Origin, is_document: bool) -> None:
        self.path = path
        self.reader = reader
        self.is_document = is_document
        # Gemini CLI names a subagent's parent only by the folder that it writes to.
        if origin.agent == origin.conversation and path.parent.parent.name == "chats":
            origin = origin._replace(conversation=path.parent.name)
        directory = origin.directory and mend(origin.directory)
        self.origin = origin._replace(conversation=mend(origin.conversation)[:200], directory=directory)
        self.source = conversation_links.source_of(self.origin.conversation)

    @classmethod
    def recognise(cls, path: Path) -> "Transcript | None":
        for at, line in enumerate(islice(read_lines(path, strict=False), _LINES_TO_RECOGNISE)):
            if at == 0 and (line.text or "").strip() == "{":
                origin = registry.origin_of_document(path)
                return cls(path, GeminiReader(), origin, True) if origin else None
            with suppress(Refusal):
                record = line.json()
                if (
                    isinstance(record, dict)
                    and (reader := registry.recognise(record))
                    and (origin := reader.origin(record))
                ):
                    return cls(path, reader, origin, "messages" in record and path.suffix == ".json")
        return None

    def session(self, library: SessionRepository, at: float | None, hidden_by: str | None = None) -> Session:
        """The conversation's session, which is made if there is none. Call inside a transaction."""
        db, origin = library.db, self.origin
        if known := conversation_links.session_of(db, origin.conversation) or session_list.being_imported(
            db, self.source, hidden_by
        ):
            return library.require(known)
        session = Session(session_list.unused_id(db))
        about = {"client": self.reader.client, "directory": origin.directory, "conversation": origin.conversation}
        library.open(session, about, at, source=self.source, hidden_by=hidden_by)
        return session

    def write(
        self, library: SessionRepository, settings: Settings, records: Iterable[Any], hidden_by: str | None = None
    ) -> tuple[Session | None, int]:
        """Write records inside a transaction. Returns the session, if they held anything, and how many were unknown."""
        read = [self.reader.entries(each) if isinstance(each, dict) else None for each in records]
        found = [entry for each in read for entry in each or ()]
        if not found and not conversation_links.session_of(library.db, self.origin.conversation):
            return None, read.count(None)
        session = self.session(library, found[0].at if found else None, hidden_by)
        writer = ConversationWriter(library, settings, session)
        for entry in found:
            writer.write(entry._replace(agent=entry.agent or self.origin.agent))
        return session, read.count(None)

    def catch_up(self, library: SessionRepository, settings: Settings) -> bool:
        """Read a batch of what is new since the bookmark. Returns whether more is left."""
        if session_list.was_deleted(library.db, self.source):
            return False
        if self.is_document:
            with suppress(Refusal):
                for batch in _batches(_document_records(self.path)):
                    with library.writing():
                        self.write(library, settings, batch)
            return False
        with self.path.open("rb") as file:
            mark = log_progress.bookmark(library.db, str(self.path))
            start = mark.offset if mark and _seal(file, mark.offset) == mark.seal else 0
            file.seek(start)
            records, end = _complete_records(file)
            if end == start:
                return False
            with library.writing():
                # Another UI may have read the same lines, or the person deleted the session, while we parsed them.
                if mark == log_progress.bookmark(library.db, str(self.path)) and not session_list.was_deleted(
                    library.db, self.source
                ):
                    session, unknown = self.write(library, settings, records)
                    session = session or self.session(library, None)
                    if unknown and not (mark and start == 0):
                        _count_skipped(library, session, unknown)
                    log_progress.set_bookmark(
                        library.db, str(self.path), session.id, log_progress.Bookmark(end, _seal(file, end))
                    )
            return True


def import_transcript(
    library: SessionRepository, settings: Settings, path: Path, process: str, progress: Callable[[int], None]
) -> tuple[str, int, list[str]]:
    """Returns the session's id, how many events were added, and what the person should know."""
    from think_tui.importing.restore import yield_to_writers

    if (transcript := Transcript.recognise(path)) is None:
        raise Refusal("not a transcript of Claude Code, Codex or Gemini CLI")
    faults: list[str] = []

    def parsed(line: Line) -> Any:
        progress(line.end)
        try:
            return line.json()
        except Refusal as fault:
            faults.extend([f"{fault}; skipped"] if len(faults) < 10 else [])
            return None

    appends, unknown, session_id = library.db.appends, 0, None
    batches = _batches(_document_records(path)) if transcript.is_document else _line_batches(path, parsed)
    for batch in batches:
        with library.writing():
            session, skipped = transcript.write(library, settings, batch, process)
        unknown, session_id = unknown + skipped, session.id if session else session_id
        yield_to_writers()
    if session_id is None:
        raise Refusal(faults[0] if faults else "the conversation is empty")
    added = library.db.appends - appends
    if session_list.being_imported(library.db, transcript.source, process):
        with library.writing():
            session_list.reveal(library.db, session_id)
    return session_id, added, [*faults, *([f"skipped {counted(unknown, 'unknown record')}"] if unknown else [])]


def _line_batches(path: Path, parse: Callable[[Line], Any]) -> Iterator[list[Any]]:
    batch, start = [], 0
    for line in read_lines(path, strict=False):
        batch.append(parse(line))
        if len(batch) >= _BATCH_RECORDS or line.end - start >= _BATCH_BYTES:
            yield batch
            batch, start = [], line.end
    yield batch


def _document_records(path: Path) -> list[Any]:
    document = read_document(path)
    if not isinstance(document, dict) or not isinstance(messages := document.get("messages", []), list):
        raise Refusal("messages must be a list")
    return messages


def _batches(records: list[Any]) -> Iterator[list[Any]]:
    return (records[start : start + _BATCH_RECORDS] for start in range(0, len(records), _BATCH_RECORDS))


def _complete_records(file: IO[bytes]) -> tuple[list[Any], int]:
    """Records up to the last line that has its end, and the offset after it. One that cannot be read is None."""
    records: list[Any] = []
    start = end = file.tell()
    while len(records) < _BATCH_RECORDS and end - start < _BATCH_BYTES:
        raw = file.readline(MESSAGE_BYTES + 1)
        is_too_long = len(raw) > MESSAGE_BYTES
        if not raw.endswith(b"\n") and not (is_too_long and skip_line(file)):
            break
        end = file.tell()
        try:
            if raw.strip():
                records.append(Line(0, None if is_too_long else raw.decode("utf-8-sig", "replace"), end).json())
        except Refusal:
            records.append(None)
    return records, end


def _seal(file: IO[bytes], offset: int) -> str:
    file.seek(max(0, offset - _SEAL_BYTES))
    return hashlib.blake2b(file.read(min(offset, _SEAL_BYTES)), digest_size=8).hexdigest()


def _count_skipped(library: SessionRepository, session: Session, more: int) -> None:
    if notice := next((each for each in session.all(Notice) if each.text.startswith(_SKIPPED)), None):
        library.update(session, notice, text=f"{_SKIPPED}{int(notice.text.removeprefix(_SKIPPED)) + more}")
    else:
        library.add(session, Notice, text=f"{_SKIPPED}{more}")
