"""`import` and `replay`: telling what a file is, and bringing it into the store.

What only exports, recordings and trajectories need is imported late, since it loads pydantic.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from think_tui.clients.registry import followed_titles
from think_tui.config.settings import Settings
from think_tui.errors import LimitExceeded, NothingToImport, Refusal, ThinkError
from think_tui.ingest import read_only
from think_tui.ingest.atif.runs import Run, runs_in
from think_tui.ingest.databases import LogDatabase
from think_tui.ingest.discovery import readers_for
from think_tui.ingest.json_lines import opening_lines, read_records
from think_tui.ingest.misses import UnknownShape
from think_tui.ingest.staging import stage
from think_tui.ingest.transcript import MOST_FAULTS, Batch, Transcript
from think_tui.store import log_progress
from think_tui.store.log_progress import Cursor
from think_tui.store.presence import Presence
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted
from think_tui.text.files import read_document
from think_tui.text.limits import FILE_BYTES

Progress = Callable[[int], None]
_LINES_TO_RECOGNISE = 2000
# Nobody watches an import's rows arrive, so it commits less often.
_IMPORT_BATCH_RECORDS = 1000


@dataclass
class Report:
    """The result of importing one file. Some sessions may be `unchanged`, and a `fault` may have stopped the rest."""

    sessions: list[str]
    is_new: bool
    remarks: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    fault: str | None = None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Check the file's size, and add its path to any error that is raised while it is read."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise Refusal("not a regular file")
        if size > FILE_BYTES and not read_only.is_database(path):
            raise LimitExceeded("the file is larger than the limit of 1 GiB")
        yield
    except OSError as error:
        raise ThinkError(f"Cannot read {path}: {error.strerror}.") from error
    except Refusal as error:
        kind = NothingToImport if isinstance(error, NothingToImport) else ThinkError
        raise kind(f"{path}: {error}. Nothing was stored.") from error


class Importer:
    """Imports files one by one. It opens the store at the first file that can be read, and keeps it open."""

    def __init__(self, home: Path, settings: Settings) -> None:
        self._home = home
        self._settings = settings
        self._opened = ExitStack()
        self._last: str | None = None

    def close(self) -> None:
        self._opened.close()

    @cached_property
    def _repository(self) -> SessionRepository:
        repository = self._opened.enter_context(closing(SessionRepository(self._home, lean=True)))
        repository.sweep_failed_imports()
        return repository

    @cached_property
    def _process(self) -> str:
        return self._opened.enter_context(closing(Presence(self._home, "import"))).name

    def bring_in(self, path: Path, progress: Progress, transcript: Transcript | None = None) -> Report:
        """Import a file of any kind. Pass its `transcript` if it is known to be one."""
        with reading(path):
            # Opening the store clears away what an earlier import left unfinished.
            _ = self._repository
            if transcript is None:
                readers = readers_for(path)
                if database := LogDatabase.recognise(path, readers):
                    return self._database(database, progress)
                transcript = Transcript.recognise(path, readers)
            if transcript:
                return self._transcript(transcript, progress)
            if runs := runs_in(path):
                return self._runs(runs, path, progress)
            return self._recording(path, progress) if _is_a_recording(path) else self._export(path)

    def _transcript(self, transcript: Transcript, progress: Progress) -> Report:
        importing = TranscriptImport(self._repository, self._settings, transcript, self._process)
        session, has_grown, remarks = importing.run(progress)
        # The last session stays in memory, as the logs of one conversation's subagents tend to come together.
        if self._last and self._last != session:
            self._repository.release(self._last)
        self._last = session
        return Report([session], has_grown, remarks)

    def _export(self, path: Path) -> Report:
        from think_tui.ingest import restore

        with closing(SessionRepository(self._home)) as whole:
            session, is_new = restore.restore(whole, read_document(path), self._process)
        return Report([session], is_new)

    def _recording(self, path: Path, progress: Progress) -> Report:
        from think_tui.ingest.recordings import import_recording

        staged, skipped = import_recording(self._home, self._settings, path, progress)
        return Report([*staged.twins], False) if staged.twins else Report([*staged.revealed], True, skipped)

    def _runs(self, runs: list[Run], path: Path, progress: Progress) -> Report:
        from think_tui.ingest.atif.importer import import_run

        is_new: dict[str, bool] = {}
        share = path.stat().st_size / len(runs)
        # A note may be on any thought, so the session is kept whole.
        with closing(SessionRepository(self._home)) as whole:
            for at, run in enumerate(runs):

                def tell(done: float, at: int = at) -> None:
                    progress(int(share * (at + done)))

                with suppress(NothingToImport):
                    session, has_grown = import_run(whole, self._settings, run, path, self._process, tell)
                    is_new[session] = is_new.get(session, False) or has_grown
        if not is_new:
            raise NothingToImport("the trajectory has no prompt, message or call")
        return _report_of_many(is_new, [each for run in runs for each in run.remarks])

    def _database(self, database: LogDatabase, progress: Progress) -> Report:
        transcripts, size = database.transcripts(), database.path.stat().st_size
        is_new: dict[str, bool] = {}
        remarks, fault = [], None
        for at, (transcript, _) in enumerate(transcripts):
            progress(size * at // len(transcripts))
            try:
                report = self._transcript(transcript, lambda done: None)
            except NothingToImport:
                continue
            except Refusal as error:
                if not is_new:
                    raise
                fault = f"{database.path}: {error}. Only some of its conversations were stored."
                break
            (session,) = report.sessions
            is_new[session] = is_new.get(session, False) or report.is_new
            remarks += [f"session {session}: {each}" for each in report.remarks]
        if not is_new:
            raise NothingToImport("the database holds no conversation")
        return _report_of_many(is_new, remarks, fault)


class TranscriptImport:
    """The import of one transcript. It leaves its cursor, so that following goes on from there."""

    def __init__(self, repository: SessionRepository, settings: Settings, transcript: Transcript, process: str) -> None:
        self._repository, self._settings, self._transcript, self._process = repository, settings, transcript, process
        self._session: str | None = None
        self._unknown = 0
        self._faults: list[str] = []
        self._cursor = Cursor()

    def run(self, progress: Progress) -> tuple[str, bool, list[str]]:
        """Return the session's id, whether anything was added, and what the person should know."""
        transcript, db = self._transcript, self._repository.db
        if transcript.origin.is_internal:
            raise NothingToImport("it is the client's own record, such as a review of approvals, and no conversation")
        appends = db.appends
        stage(self._repository, self._process, self._batches(progress), self._write, self._finish)
        if self._session is None and self._unknown and not self._faults:
            raise UnknownShape(transcript.reader.client, transcript.origin.version, "records", is_own=False)
        if self._session is None:
            raise Refusal(self._faults[0]) if self._faults else NothingToImport("the conversation is empty")
        remarks = [f"{fault}; skipped" for fault in self._faults]
        remarks += [f"skipped {counted(self._unknown, 'unknown record')}"] if self._unknown else []
        return self._session, db.appends > appends, remarks

    def _batches(self, progress: Progress) -> Iterator[Batch]:
        transcript = self._transcript
        stored = log_progress.cursor(self._repository.db, transcript.name) or Cursor()
        start = stored if transcript.import_resumes else Cursor()
        # A document may be written anew while it is read, so it is sealed first.
        unread = transcript.sealed(Cursor()) if transcript.is_document else None
        for batch in transcript.batches(start, most=_IMPORT_BATCH_RECORDS):
            self._unknown += batch.unknown
            self._faults = [*self._faults, *batch.faults][:MOST_FAULTS]
            if start != stored:
                # The conversation's notice has counted them at the first reading.
                batch.unknown = 0
            yield batch
            self._cursor = unread or transcript.sealed(batch.cursor)
            progress(batch.cursor.offset)

    def _write(self, batch: Batch) -> None:
        if session := self._transcript.write(self._repository, self._settings, batch, self._process):
            self._session = session.id

    def _finish(self) -> None:
        if self._session is None:
            return
        db = self._repository.db
        followed = log_progress.cursor(db, self._transcript.name)
        # A follower may have read further meanwhile.
        if followed is None or followed.offset <= self._cursor.offset:
            self._transcript.keep_cursor(db, self._session, self._cursor)


def _report_of_many(is_new: dict[str, bool], remarks: list[str], fault: str | None = None) -> Report:
    new, unchanged = ([each for each in is_new if is_new[each] == wanted] for wanted in (True, False))
    return Report(new or unchanged, bool(new), remarks, unchanged, fault)


def _is_a_recording(path: Path) -> bool:
    """Return True for a recording and False for a JSON export, and refuse any other file with the cause."""
    opening = opening_lines(path)
    if opening[:1] == ["["]:
        kind = NothingToImport if path.suffix == ".json" else Refusal
        raise kind("line 1 opens a JSON list, but a recording or transcript holds one object a line")
    if len(opening) > 1 and opening[0].startswith("{") and not opening[0].endswith("}") and opening[1][0] != "{":
        return False
    first_fault = None
    for record, _, fault in islice(read_records(path, is_strict=True), _LINES_TO_RECOGNISE):
        first_fault = first_fault or fault
        if isinstance(record, dict) and "format" in record and "session" in record:
            return False
        if isinstance(record, dict) and "tool" in record and "type" not in record:
            return True
    if first_fault:
        raise Refusal(first_fault)
    if not opening:
        raise NothingToImport("the file is empty")
    raise NothingToImport(
        f"not a JSON export, a recording or a transcript of {followed_titles()}, nor an ATIF trajectory"
    )
