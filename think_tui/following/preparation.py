"""The costly steps of writing a batch that need no store, so that another process can take them first."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from think_tui.checks.commands import read_command
from think_tui.clients.entries import Call, Entry, Result, Text
from think_tui.following import fitting

T = TypeVar("T")


class Memo:
    """Calls pure functions, each once for the same arguments. It lasts for one batch, and can be pickled."""

    def __init__(self) -> None:
        self.answers: dict[tuple[Any, ...], Any] = {}

    def __call__(self, work: Callable[..., T], *arguments: Any) -> T:
        if (answer := self.answers.get(key := (work, *arguments))) is None:
            answer = self.answers[key] = work(*arguments)
        return answer


def prepare(memo: Memo, entries: Iterable[Entry]) -> None:
    """Ask what the writer is likely to ask. A wrong guess costs only time."""
    checks: set[str] = set()
    for entry in entries:
        match entry:
            case Text():
                memo(fitting.thought_text, entry.text)
            case Call():
                memo(fitting.safe, entry.call_id, fitting.CALL_ID_CHARS)
                memo(fitting.diffs_and_files, tuple(entry.edits))
                subject = memo(fitting.safe, entry.subject, fitting.COMMAND_CHARS)
                if entry.kind == "command" and memo(read_command, subject).is_check:
                    checks.add(entry.key)
            case Result():
                memo(fitting.diffs_and_files, tuple(entry.edits))
                if entry.failed or entry.exit_code or entry.key in checks:
                    memo(fitting.output_text, entry.output)
