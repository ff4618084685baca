"""The events that a client's log gives beyond its thoughts. The story is worked out from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from think_tui.checks.git_output import FileStatus
from think_tui.session.activity import CallKind, Tokens, ToolCall
from think_tui.session.anchored import Anchored
from think_tui.text.display import shorten

# Plain tuples, as they come back from the log as lists: (path, hunks), (path, added, removed) and (text, state).
Diffs = Sequence[tuple[str, str]]
Files = Sequence[tuple[str, int, int]]
# `person` refused a held call. `timeout` is a hold that outlasted the client's patience.
# `rewind` is a call that was issued before its files were put back, and `fork` one that names a fork's old folder.
StopCause = Literal["veto", "person", "breakpoint", "timeout", "rewind", "fork"]
# The reason of these is in the person's own words.
BY_THE_PERSON: tuple[StopCause, ...] = ("veto", "person", "breakpoint")
# These say nothing of the call's own merit, or have a dead end of their own.
NO_JUDGEMENT: tuple[StopCause, ...] = ("veto", "timeout", "rewind", "fork")
# A mode, a space and the start of a blob's id, which stand for a file's content.
CONTENT_CHARS = 23
# Every refusal of ours opens with this, so that it is known again in the client's log.
DID_NOT_RUN = "This call did not run (think-tui)."
# A pattern for how anything else that our hook tells a model begins.
OUR_OPENING = (
    "The user, watching in think-tui, |The user has paused you in think-tui|think-tui: (?:`|The output of `)"
    "|think-tui: This conversation was forked"
    "|The user keeps these lessons for this project in think-tui|Earlier in this conversation the user vetoed these, in"
)


@dataclass(slots=True, kw_only=True, eq=False)
class CallStarted(Anchored):
    """The agent made a tool call. `diffs` and `files` are what it means to change.

    Its row shows `text`, or without that the start of `subject`. A call from store 1 has no `call_id`, and no more than
    the start of its subject. If its log is read again, a second start under the same id fills in the rest.
    """

    tool: str
    call_id: str | None = None
    kind: CallKind = "other"
    subject: str = ""
    text: str | None = None
    digest: str = ""
    diffs: Diffs = ()
    files: Files = ()
    record: str | None = None
    model: str | None = None
    # Where a command runs, if that is not the conversation's directory.
    directory: str | None = None

    def as_call(self) -> ToolCall:
        text = shorten(self.subject, 200) if self.text is None else self.text
        return ToolCall(
            id=self.id, on=self.on, after=self.after, at=self.at, tool=self.tool, text=text, digest=self.digest
        )


@dataclass(slots=True)
class CallEnded:
    """A tool call ended. `result` is one line, and `output` the part of a check's or a failure's output that matters.

    Any `diffs` and `files` replace those of its start. The state `thought` means that it was stored as a thought.
    A command that `is_backgrounded` ends again whenever the log tells more of it. `is_cut` says that the log lacks the
    end of its output, and `hidden_failure` is the client's word for a failure behind an exit code of 0.
    The last three fields are a `GitReport`, as plain tuples.
    """

    id: int
    state: Literal["done", "failed", "refused", "thought"]
    result: str = ""
    link: str | None = None
    exit_code: int | None = None
    seconds: float | None = None
    refusal: str | None = None
    is_backgrounded: bool = False
    output: str = ""
    diffs: Diffs = ()
    files: Files = ()
    is_cut: bool = False
    hidden_failure: str | None = None
    git_files: Sequence[Sequence[Any]] = ()
    commits: Sequence[Sequence[str]] = ()
    is_whole_status: bool = False


class SeenFile(NamedTuple):
    """A change to a file between two snapshots, the later taken `at` that time. Paths are absolute.

    `old` and `new` stand for its content, and are empty where there is no file. `rivals` are the other calls that were
    running and may have made it. It `is_shared` if a call that this conversation's log lacks may have.
    """

    path: str
    old: str
    new: str
    at: float
    source: str | None = None
    added: int | None = None
    removed: int | None = None
    has_diff: bool = False
    rivals: Sequence[int] = ()
    is_shared: bool = False

    @property
    def status(self) -> FileStatus:
        return "deleted" if not self.new else "added" if not self.old else "renamed" if self.source else "modified"


@dataclass(slots=True)
class FilesSeen:
    """Snapshots from `start` to `end` show what the call `id` changed. It replaces any earlier one for that call.

    `files` are `SeenFile`s, as plain tuples once stored. `unseen` are the files for which the log's account stands, as
    snapshots leave them out. `checked_out` counts the files that git brought in, which are not its edits.
    If `has_sequel`, the next event is one of these too, so what follows from them need be worked out only then.
    """

    id: int
    start: float = 0.0
    end: float = 0.0
    files: Sequence[Any] = ()
    diffs: Diffs = ()
    unseen: Sequence[str] = ()
    checked_out: int = 0
    has_sequel: bool = False


@dataclass(slots=True)
class Bisected:
    """`command` first failed after the call `id`, or after one of its `rivals`. `broke` names what fails."""

    id: int
    command: str
    broke: str = ""
    runs: int = 0
    rivals: Sequence[int] = ()


@dataclass(slots=True)
class PlanSet:
    items: Sequence[tuple[str, str]] = ()


@dataclass(slots=True)
class TokensUsed:
    """Tokens that were spent, on the response that gave `thought` or the call `action` if the log tells which.

    `context` is the input of the whole request that they are part of. It is 0 for a total, and before store 7.
    """

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_writes: int = 0
    hour_cache_writes: int = 0
    thought: int | None = None
    action: int | None = None
    model: str | None = None
    context: int = 0

    @property
    def tokens(self) -> Tokens:
        return Tokens(self.input, self.output, self.cached, self.cache_writes, self.hour_cache_writes)


@dataclass(slots=True)
class Forked:
    """The conversation began as a copy of another. `conversation` and `record` are the client's names for the place.

    `session` is that parent in the store, if it is there, and `point` is the moment in it, such as `12` or `12.3`.
    The turns that began by the time `until` are the copy.
    """

    conversation: str | None = None
    record: str | None = None
    session: str | None = None
    point: str | None = None
    until: float | None = None


@dataclass(slots=True)
class Rewound:
    """The person put `files` files back as they stood at `point`, or undid that, as the notice `id` says.

    It replaces any earlier one: `thoughts` and `calls` are all that now stand rewound.
    """

    id: int
    point: str
    thoughts: Sequence[int] = ()
    calls: Sequence[int] = ()
    files: int = 0


@dataclass(slots=True)
class Described:
    title: str | None = None
    git_branch: str | None = None
    directory: str | None = None
    # One more of the project's worktrees, in which the agent works.
    worktree: str | None = None


@dataclass(slots=True)
class CallStopped:
    """The gate refused a call, as the notice `id` says. `note` is the veto, in `note_session` if that is another."""

    id: int
    cause: StopCause
    tool: str = ""
    call_id: str | None = None
    subject: str = ""
    reason: str = ""
    note: int | None = None
    note_session: str | None = None
    breakpoint: int | None = None


WithDiffs = CallStarted | CallEnded | FilesSeen
# These add no row of their own.
Fact = CallStopped | PlanSet | TokensUsed | Described | Forked | FilesSeen | Bisected | Rewound


class Evidence(NamedTuple):
    diffs: Diffs = ()
    output: str = ""
