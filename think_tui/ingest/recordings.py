"""Recordings: one `{"tool", "arguments"}` a line."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from think_tui.config.settings import Settings
from think_tui.errors import LimitExceeded, Refusal
from think_tui.ingest.json_lines import numbered_records
from think_tui.ingest.staging import Staged, in_batches, stage
from think_tui.mcp.calls.callers import Caller
from think_tui.mcp.tools.dispatcher import Dispatcher
from think_tui.store import session_list
from think_tui.text.json import Json
from think_tui.text.limits import bounded


class RecordedCall(NamedTuple):
    line: int
    tool: str
    arguments: Json
    end: int


def read_calls(path: Path) -> Iterator[RecordedCall]:
    for line, (record, end, fault) in numbered_records(path, is_strict=True):
        if fault:
            raise Refusal(fault)
        if not (isinstance(record, dict) and isinstance(record.get("tool"), str)):
            raise Refusal(f'line {line} is not a call: it needs {{"tool": NAME, "arguments": {{...}}}}')
        if not isinstance(arguments := record.get("arguments") or {}, dict):
            raise Refusal(f"line {line}: arguments must be an object")
        try:
            yield RecordedCall(line, record["tool"], bounded(arguments, "the call"), end)
        except LimitExceeded as error:
            raise LimitExceeded(f"line {line}: {error}") from None


def check_recording(path: Path) -> str:
    """Validate the whole recording before any call is made, and return a hash of its calls."""
    digest, count = hashlib.sha256(), 0
    for call in read_calls(path):
        digest.update(json.dumps([call.tool, call.arguments], sort_keys=True).encode())
        count += 1
    if not count:
        raise Refusal("the file is empty")
    return digest.hexdigest()


def import_recording(
    home: Path, settings: Settings, path: Path, progress: Callable[[int], None]
) -> tuple[Staged, list[str]]:
    """Make a recording's calls, and return the sessions and a line for each call that was refused."""
    source, skipped = f"recording:{check_recording(path)}", []
    with closing(Dispatcher(home, settings, "all")) as dispatcher:
        repository, process = dispatcher.repository, dispatcher.process.name
        caller = Caller(process, "import", isolated=True, import_source=source)

        def write(calls: list[RecordedCall]) -> None:
            for call in calls:
                try:
                    if call.tool not in dispatcher.tools or dispatcher.tools[call.tool].importable:
                        dispatcher.call(call.tool, call.arguments, caller)
                except Refusal as refusal:
                    skipped.append(f"line {call.line} was skipped: {str(refusal).partition('. Nothing')[0]}")

        def batches() -> Iterator[list[RecordedCall]]:
            for calls in in_batches(read_calls(path)):
                yield calls
                progress(calls[-1].end)

        def find_twins() -> list[str]:
            return [each.id for each in reversed(session_list.from_source(repository.db, source))]

        staged = stage(repository, process, batches(), write, find_twins=find_twins)
    if not (staged.revealed or staged.twins):
        raise Refusal(skipped[0] if skipped else "it holds no thoughts")
    return staged, skipped
