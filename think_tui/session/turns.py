"""Turns, steps and struggles: the parts of a conversation that `story.py` works out from the stored facts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from think_tui.session.activity import CallKind, FileChange, ToolCall
from think_tui.session.edits import EditDigest
from think_tui.session.records import Thought

Verdict = Literal["passed", "failed", "unknown"]
CHECK_GLYPHS = {"passed": "✓", "failed": "✗", "unknown": "?"}


@dataclass(slots=True, eq=False)
class Step:
    """A tool call, with what is known and what follows. Its diff and output are in the log: see `Session.evidence`.

    `subject` is the whole command, pattern or path. A shell command that only reads or searches has that `kind`, and
    `paths` are then the files that it names. Paths are relative to the worktree, where they lie in it.
    """

    call: ToolCall
    turn: "Turn"
    call_id: str | None = None
    kind: CallKind = "other"
    subject: str = ""
    is_shell: bool = False
    paths: Sequence[str] = ()
    pattern: str | None = None
    files: Sequence[FileChange] = ()
    exit_code: int | None = None
    seconds: float | None = None
    refusal: str | None = None
    check: Verdict | None = None
    check_key: str = ""
    is_masked: bool = False
    failing: Sequence[str] = ()
    struggle: "Struggle | None" = None
    # A check after edits in a struggle has a number. One that fails in a new way is progress, and has no outcome.
    try_number: int = 0
    try_outcome: Literal["passed", "failed"] | None = None
    undoes: "Step | None" = None
    undone_by: "Step | None" = None
    # What its output says, whether or not the command turns out to be a check.
    verdict: Verdict = "unknown"
    is_known_check: bool = False
    runs_tests: bool = False
    is_backgrounded: bool = False
    is_incidental: bool = False
    # The same for two failures whose output differs only in its durations.
    failure: str = ""
    edit_digests: Sequence[EditDigest] = ()
    diff_seq: int = 0
    output_seq: int = 0

    @property
    def has_failed(self) -> bool:
        return self.call.state == "failed" or self.check == "failed"

    @property
    def is_applied_edit(self) -> bool:
        return self.kind == "edit" and self.call.state == "done"


@dataclass(slots=True, eq=False)
class Struggle:
    """From a failed check to its pass, within one turn. Those of different checks may overlap."""

    checks: list[Step]
    name: str
    tries: int = 0
    is_fixed: bool = False
    # Since its last run there was an edit, or another check passed. So we do not know that it still fails.
    is_outdated: bool = False

    @property
    def outcome(self) -> str:
        if self.is_fixed:
            return f"fixed on try {self.tries}" if self.tries else "passed when run again"
        return "not run again" if self.is_outdated else "still failing"


@dataclass(slots=True, eq=False)
class Turn:
    """A prompt and all that follows it. `thoughts` are in reading order, and begin with the prompt if there is one."""

    prompt: Thought | None
    thoughts: list[Thought] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    struggles: list[Struggle] = field(default_factory=list)
    checks: list[Step] = field(default_factory=list)
    is_rewound: bool = False
    # Whether some of its rows were shed.
    is_cut: bool = False

    @property
    def seconds(self) -> float:
        times = [*(each.at for each in self.thoughts), *(each.call.at + (each.seconds or 0) for each in self.steps)]
        return max(times) - min(times) if times else 0

    @property
    def files(self) -> list[FileChange]:
        return changed_files(self.steps)

    @property
    def last_check(self) -> Step | None:
        return next((each for each in reversed(self.checks) if each.check in ("passed", "failed")), None)


def changed_files(steps: Sequence[Step]) -> list[FileChange]:
    """The lines that those steps added and removed, by file, in the order of each file's first edit."""
    return added_up(change for step in steps if step.is_applied_edit for change in step.files)


def added_up(changes: Iterable[FileChange]) -> list[FileChange]:
    totals: dict[str, FileChange] = {}
    for path, added, removed in changes:
        _, added_before, removed_before = totals.get(path, (path, 0, 0))
        totals[path] = FileChange(path, added_before + added, removed_before + removed)
    return list(totals.values())
