"""`import` and `replay`: telling what a file is, and bringing it into the store.

What only exports, recordings and trajectories need is imported late, since it loads pydantic.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from think_tui.clients.registry import followed_titles
from think_tui.config.settings import Settings
from think_tui.errors import LimitExceeded, NothingToImport, Refusal, ThinkError
from think_tui.following import read_only
from think_tui.following.atif.runs import Run, runs_in
from think_tui.following.databases import LogDatabase
from think_tui.following.log_file import Transcript, import_transcript
from think_tui.importing.read_ahead import ReadAhead
from think_tui.importing.survey import Candidate
from think_tui.store import log_progress, session_list
from think_tui.store.database import yield_to_writers
from think_tui.store.presence import Presence
from think_tui.store.repository import SessionRepository
from think_tui.text.display import mend
from think_tui.text.files import has_cr_line_ends, read_document, read_lines
from think_tui.text.limits import FILE_BYTES

Progress = Callable[[int], None]
_LINES_TO_RECOGNISE = 2000
# For less, a second process takes longer to start than it saves.
_BYTES_TO_READ_AHEAD = 6_000_000


@dataclass
class Report:
    """Of a file with many sessions, some may be new and others `unchanged`, and a `fault` may have stopped the rest."""

    sessions: list[str]
    is_new: bool
    remarks: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    fault: str | None = None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Hold the file to the size limit, and put its name on whatever goes wrong with it."""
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
    """It opens the store at the first file that can be read, and keeps it open for the rest."""

    def __init__(self, home: Path, settings: Settings) -> None:
        self._home = home
        self._settings = settings
        self._opened = ExitStack()
        self._last: str | None = None
        self._ahead: ReadAhead | None = None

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

    def expect(self, files: list[Candidate]) -> None:
        """Have the logs read ahead that are new to the store. Of a known one there is little to mask."""
        logs = [each for each in files if each.is_transcript and each.size <= FILE_BYTES]
        if len(logs) < 2 or (os.cpu_count() or 1) < 2:
            return
        new = [each for each in logs if not log_progress.cursor(self._repository.db, mend(str(each.path.absolute())))]
        if sum(each.size for each in new) >= _BYTES_TO_READ_AHEAD:
            with suppress(OSError):
                self._ahead = self._opened.enter_context(closing(ReadAhead([each.path for each in new])))

    def bring_in(self, path: Path, progress: Progress) -> Report:
        with reading(path):
            repository, process = self._repository, self._process
            try:
                if database := LogDatabase.recognise(path):
                    return self._database(database, progress)
                if transcript := Transcript.recognise(path):
                    return self._transcript(transcript, progress)
                if runs := runs_in(path):
                    return self._runs(runs, path, progress)
                if _kind_of(path) == "recording":
                    return _import_recording(self._home, self._settings, path, progress)
                return self._export(path)
            except BaseException:
                repository.sweep_failed_imports(also=process)
                raise

    def _transcript(self, transcript: Transcript, progress: Progress) -> Report:
        session, added, remarks = import_transcript(
            self._repository,
            self._settings,
            transcript,
            self._process,
            progress,
            self._ahead.batches if self._ahead else None,
        )
        # The last is kept, as the logs of one conversation's subagents tend to come together.
        if self._last and self._last != session:
            self._repository.release(self._last)
        self._last = session
        return Report([session], added > 0, remarks)

    def _export(self, path: Path) -> Report:
        from think_tui.importing import restore

        with closing(SessionRepository(self._home)) as whole:
            session, is_new = restore.restore(whole, read_document(path), self._process)
            whole.sweep_failed_imports(also=self._process)
        return Report([session], is_new)

    def _runs(self, runs: list[Run], path: Path, progress: Progress) -> Report:
        from think_tui.importing import trajectories

        is_new: dict[str, bool] = {}
        share = path.stat().st_size / len(runs)
        # A note may be on any thought, so the session is kept whole.
        with closing(SessionRepository(self._home)) as whole:
            for at, run in enumerate(runs):

                def tell(done: float, at: int = at) -> None:
                    progress(int(share * (at + done)))

                with suppress(NothingToImport):
                    session, has_grown = trajectories.import_run(whole, self._settings, run, path, self._process, tell)
                    is_new[session] = is_new.get(session, False) or has_grown
            whole.sweep_failed_imports(also=self._process)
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
                self._repository.sweep_failed_imports(also=self._process)
                fault = f"{database.path}: {error}. Only some of its conversations were stored."
                break
            (session,) = report.sessions
            is_new[session] = is_new.get(session, False) or report.is_new
            remarks += [f"session {session}: {each}" for each in report.remarks]
        if not is_new:
            raise NothingToImport("the database holds no conversation")
        return _report_of_many(is_new, remarks, fault)


def _report_of_many(is_new: dict[str, bool], remarks: list[str], fault: str | None = None) -> Report:
    new, unchanged = ([each for each in is_new if is_new[each] == wanted] for wanted in (True, False))
    return Report(new or unchanged, bool(new), remarks, unchanged, fault)


def _kind_of(path: Path) -> str:
    first_fault, at = None, None
    for at, line in enumerate(islice(read_lines(path), _LINES_TO_RECOGNISE)):
        if at == 0 and line.text and line.text.lstrip().startswith("{") and not line.text.rstrip().endswith("}"):
            second = next(islice(read_lines(path), 1, None), None)
            if second and not (second.text or "").lstrip().startswith("{"):
                return "export"
        if at == 0 and line.text and line.text.strip() == "[":
            kind = NothingToImport if path.suffix == ".json" else Refusal
            raise kind("line 1 opens a JSON list, but a recording or transcript holds one object a line")
        try:
            record = line.json()
        except LimitExceeded:
            raise
        except Refusal as fault:
            first_fault = first_fault or fault
            continue
        if isinstance(record, dict):
            if "format" in record and "session" in record:
                return "export"
            if "tool" in record and "type" not in record:
                return "recording"
    if at is None:
        raise NothingToImport("the file is empty")
    # Lines that end so are read here, but not in a transcript, whose place is kept by its line feeds.
    if at and has_cr_line_ends(path):
        raise Refusal("its lines end in CR alone; save the file with LF or CRLF line ends")
    raise first_fault or NothingToImport(
        f"not a JSON export, a recording or a transcript of {followed_titles()}, nor an ATIF trajectory"
    )


def _import_recording(home: Path, settings: Settings, path: Path, progress: Progress) -> Report:
    from think_tui.calls.callers import Caller
    from think_tui.importing import recordings, restore
    from think_tui.tools.dispatcher import Dispatcher

    source = f"recording:{recordings.check_recording(path)}"
    with closing(Dispatcher(home, settings, "all")) as dispatcher:
        repository = dispatcher.repository
        if earlier := session_list.from_source(repository.db, source):
            return Report([each.id for each in reversed(earlier)], False)
        caller = Caller(dispatcher.process.name, "import", isolated=True, import_source=source)
        calls, skipped = recordings.read_calls(path), []
        while batch := list(islice(calls, restore.BATCH)):
            with repository.writing():
                for call in batch:
                    try:
                        if call.tool not in dispatcher.tools or dispatcher.tools[call.tool].importable:
                            dispatcher.call(call.tool, call.arguments, caller)
                    except Refusal as refusal:
                        skipped.append(f"line {call.line} was skipped: {str(refusal).partition('. Nothing')[0]}")
            progress(batch[-1].end)
            yield_to_writers()
        made = [
            session for session, process in session_list.hidden(repository.db) if process == dispatcher.process.name
        ]
        if not made:
            raise Refusal(skipped[0] if skipped else "it holds no thoughts")
        with repository.writing():
            # The same file may have been imported beside us, and then ours is swept away.
            if earlier := session_list.from_source(repository.db, source):
                return Report([each.id for each in reversed(earlier)], False)
            for session in made:
                session_list.reveal(repository.db, session)
        return Report(made, True, skipped)
