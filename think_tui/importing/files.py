"""`import` and `replay`: telling what a file is, and bringing it into the store."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from think_tui.calls.callers import Caller
from think_tui.clients import registry
from think_tui.config.settings import Settings
from think_tui.errors import LimitExceeded, Refusal, ThinkError
from think_tui.following.log_file import import_transcript
from think_tui.importing import recordings, restore
from think_tui.store import session_list
from think_tui.store.presence import Presence
from think_tui.store.repository import SessionRepository
from think_tui.text.files import read_document, read_lines
from think_tui.text.limits import FILE_BYTES

Progress = Callable[[int], None]
_LINES_TO_RECOGNISE = 2000


@dataclass
class Report:
    sessions: list[str]
    is_new: bool
    remarks: list[str] = field(default_factory=list)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Hold the file to the size limit, and put its name on whatever goes wrong with it."""
    try:
        if path.stat().st_size > FILE_BYTES:
            raise LimitExceeded("the file is larger than the limit of 1 GiB")
        if not path.is_file():
            raise Refusal("not a regular file")
        yield
    except OSError as error:
        raise ThinkError(f"Cannot read {path}: {error.strerror}.") from error
    except Refusal as error:
        raise ThinkError(f"{path}: {error}. Nothing was stored.") from error


def import_file(home: Path, settings: Settings, path: Path, progress: Progress) -> Report:
    with (
        reading(path),
        closing(SessionRepository(home, lean=True)) as library,
        closing(Presence(home, "import")) as process,
    ):
        library.sweep_failed_imports()
        try:
            kind = _kind_of(path)
            if kind == "recording":
                return _import_recording(home, settings, path, progress)
            if kind == "export":
                with closing(SessionRepository(home)) as whole:
                    session, is_new = restore.restore(whole, read_document(path), process.name)
                return Report([session], is_new)
            session, added, remarks = import_transcript(library, settings, path, process.name, progress)
            return Report([session], added > 0, remarks)
        except BaseException:
            library.sweep_failed_imports(also=process.name)
            raise


def _kind_of(path: Path) -> str:
    first_fault = None
    for at, line in enumerate(islice(read_lines(path), _LINES_TO_RECOGNISE)):
        if at == 0 and line.text and line.text.lstrip().startswith("{") and not line.text.rstrip().endswith("}"):
            second = next(islice(read_lines(path), 1, None), None)
            if second and not (second.text or "").lstrip().startswith("{"):
                return _kind_of_document(path)
        if at == 0 and line.text and line.text.strip() == "[":
            raise Refusal("line 1 opens a JSON list, but a recording or transcript holds one object a line")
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
            if registry.recognise(record):
                return "transcript"
    raise first_fault or Refusal("not a JSON export, a recording or a transcript of Claude Code, Codex or Gemini CLI")


def _kind_of_document(path: Path) -> str:
    return "transcript" if registry.origin_of_document(path) else "export"


def _import_recording(home: Path, settings: Settings, path: Path, progress: Progress) -> Report:
    from think_tui.tools.dispatcher import Dispatcher
    from think_tui.tools.sets import SETS

    source = f"recording:{recordings.check_recording(path)}"
    with closing(Dispatcher(home, settings, SETS["all"])) as dispatcher:
        library = dispatcher.library
        if earlier := session_list.from_source(library.db, source):
            return Report([each.id for each in reversed(earlier)], False)
        caller = Caller(dispatcher.process.name, "import", isolated=True, import_source=source)
        calls, skipped = recordings.read_calls(path), []
        while batch := list(islice(calls, restore.BATCH)):
            with library.writing():
                for call in batch:
                    try:
                        if call.tool not in dispatcher.tools or dispatcher.tools[call.tool].importable:
                            dispatcher.call(call.tool, call.arguments, caller)
                    except Refusal as refusal:
                        skipped.append(f"line {call.line} was skipped: {str(refusal).partition('. Nothing')[0]}")
            progress(batch[-1].end)
            restore.yield_to_writers()
        made = [session for session, process in session_list.hidden(library.db) if process == dispatcher.process.name]
        if not made:
            raise Refusal(skipped[0] if skipped else "it holds no thoughts")
        with library.writing():
            # The same file may have been imported beside us, and then ours is swept away.
            if earlier := session_list.from_source(library.db, source):
                return Report([each.id for each in reversed(earlier)], False)
            for session in made:
                session_list.reveal(library.db, session)
        return Report(made, True, skipped)
