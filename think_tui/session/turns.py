"""Turns, steps and struggles: the parts of a conversation that `story.py` works out from the stored facts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, starmap
from operator import sub
from typing import Literal

from think_tui.checks.check import CheckState
from think_tui.checks.git_commands import GitCommand
from think_tui.checks.git_output import GitReport
from think_tui.checks.judging import CheckResult
from think_tui.session.activity import CallKind, FileChange, ToolCall
from think_tui.session.blocks import Tone
from think_tui.session.edits import EditDigest
from think_tui.session.facts import Bisected, FilesSeen
from think_tui.session.file_effects import FileEffect
from think_tui.session.records import Thought

CHECK_GLYPHS = {"passed": "✓", "failed": "✗", "unknown": "?"}
_NO_REPORT = GitReport()
# A longer one is no work: a prompt for permission that was left overnight, or a record with no time of its own.
LONGEST_PAUSE_SECONDS = 3 * 3600


class RemovedPaths:
    """The files and folders that a call removed. It holds each path under those too."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._starts = tuple(f"{each}/" for each in paths)

    def __contains__(self, path: object) -> bool:
        return f"{path}/".startswith(self._starts)


@dataclass(slots=True, eq=False)
class Step:
    """A tool call, with what is known and what follows. Its diff and output are in the log: see `Session.evidence`.

    `subject` is the whole command, pattern or path. A shell command that only reads or searches has that `kind`, and
    `paths` are then the files that it names. Paths are relative to the worktree, where they lie in it. `folder` is
    where it ran, which the log may give as `directory`. `results` has one for each check in it, with absolute paths,
    and `check` is the worst of them.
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
    directory: str | None = None
    folder: str | None = None
    check: CheckState | None = None
    results: Sequence[CheckResult] = ()
    check_key: str = ""
    is_masked: bool = False
    failing: Sequence[str] = ()
    failing_files: Sequence[str] = ()
    struggle: "Struggle | None" = None
    # A check after edits in a struggle has a number. One that fails in a new way is progress, and has no outcome.
    try_number: int = 0
    try_outcome: Literal["passed", "failed"] | None = None
    undoes: "Step | None" = None
    undone_by: "Step | None" = None
    # What its output says, whether or not the command turns out to be a check.
    verdict: CheckState = "unknown"
    is_known_check: bool = False
    runs_tests: bool = False
    is_backgrounded: bool = False
    is_cut: bool = False
    hidden_failure: str | None = None
    is_incidental: bool = False
    effects: Sequence[FileEffect] = ()
    # Whether it may have changed files that the log does not name, and whether it only waited for something.
    is_opaque: bool = False
    waits: bool = False
    makes: Sequence[str] = ()
    git_commands: Sequence[GitCommand] = ()
    git: GitReport = _NO_REPORT
    # The same for two failures whose output differs only in its durations.
    failure: str = ""
    edit_digests: Sequence[EditDigest] = ()
    # What snapshots show of it, less the diffs. Its `files`, `paths` and `effects` then follow that.
    seen: FilesSeen | None = None
    # The calls on whose rows stand changes that this one may have made instead.
    rival_of: Sequence[int] = ()
    bisected: Bisected | None = None
    # Whether a rewind of the files has taken back what it did.
    is_put_back: bool = False
    diff_seq: int = 0
    output_seq: int = 0

    @property
    def is_rewound(self) -> bool:
        return self.is_put_back or self.turn.is_rewound

    @property
    def has_failed(self) -> bool:
        return self.call.state == "failed" or self.check == "failed"

    @property
    def is_applied_edit(self) -> bool:
        return self.kind == "edit" and self.call.state == "done"

    @property
    def has_changed_files(self) -> bool:
        """Whether an edit tool or a command is known to have changed a file."""
        return (self.is_applied_edit and not self.seen) or any(each.is_certain for each in self.effects)

    @property
    def has_edited_before_checks(self) -> bool:
        return any(each.is_certain and not each.is_late for each in self.effects)

    @property
    def removed_paths(self) -> RemovedPaths | None:
        paths = [each.path for each in self.effects if each.kind in ("delete", "delete_folder")]
        return RemovedPaths(paths) if paths else None


@dataclass(slots=True, eq=False)
class Struggle:
    """From a failed check to its pass, within one turn. Those of different checks may overlap."""

    checks: list[Step]
    name: str
    tries: int = 0
    is_fixed: bool = False
    # Code has changed since its last run, so we do not know that it still fails.
    is_outdated: bool = False
    # The same command passed, and nothing ran or changed between.
    is_flaky: bool = False
    # It ended as the file that failed was removed.
    is_removed: bool = False
    # Its last run failed on none of the tests that give it its name.
    has_moved_on: bool = False

    @property
    def tone(self) -> Tone:
        """Bad only while it is known to fail."""
        return "good" if self.is_fixed else "doubt" if self.is_outdated or self.is_removed else "bad"

    @property
    def outcome(self) -> str:
        if self.is_removed:
            return "its file was removed"
        if self.is_fixed and self.tries:
            return f"fixed on try {self.tries}"
        if self.is_fixed:
            return "passed when run again" if self.is_flaky else "passed later"
        if self.is_outdated:
            return "not run again"
        return "then others failed" if self.has_moved_on else "still failing"


@dataclass(slots=True, eq=False)
class Turn:
    """A prompt and all that follows it. `thoughts` are in reading order, and begin with the prompt if there is one."""

    prompt: Thought | None
    thoughts: list[Thought] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    struggles: list[Struggle] = field(default_factory=list)
    checks: list[Step] = field(default_factory=list)
    # Whether the person took it back in the client.
    is_rewound: bool = False
    began: float | None = None
    # Whether it is a fork's copy of a turn of its parent's.
    is_inherited: bool = False
    # Whether some of its rows were shed, and whether those hold the start of a struggle that went on.
    is_cut: bool = False
    has_cut_struggle: bool = False

    @property
    def seconds(self) -> float:
        """How long it took, less its longest pauses."""
        times = [*(each.at for each in self.thoughts), *(each.call.at + (each.seconds or 0) for each in self.steps)]
        if not times or max(times) - min(times) <= LONGEST_PAUSE_SECONDS:
            return max(times, default=0) - min(times, default=0)
        return sum(gap for gap in starmap(sub, pairwise(sorted(times, reverse=True))) if gap <= LONGEST_PAUSE_SECONDS)
