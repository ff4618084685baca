"""What a client's log tells beyond its thoughts and calls. The story is worked out from these events."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from think_tui.session.activity import CallKind, MarkerKind

# Plain tuples, as they come back from the log as lists: (path, hunks), (path, added, removed) and (text, state).
Diffs = Sequence[tuple[str, str]]
Files = Sequence[tuple[str, int, int]]
# `person` refused a held call. `timeout` is a hold that outlasted the client's patience.
StopCause = Literal["veto", "person", "breakpoint", "timeout"]
# Every refusal of ours opens with this, so that it is known again in the client's log.
DID_NOT_RUN = "This call did not run (think-tui)."
# A pattern for how anything else that our hook tells a model begins.
OUR_OPENING = (
    "The user, watching in think-tui, |The user has paused you in think-tui|think-tui: (?:`|The output of `)"
    "|The user keeps these lessons for this project in think-tui|Earlier in this conversation the user vetoed these, in"
)


@dataclass(slots=True)
class CallAsked:
    """`diffs` and `files` are what the call means to change."""

    id: int
    call_id: str
    kind: CallKind = "other"
    subject: str = ""
    diffs: Diffs = ()
    files: Files = ()


@dataclass(slots=True)
class CallAnswered:
    """`output` is the part that tells, of a check or a failure. Any `diffs` and `files` replace those asked for."""

    id: int
    exit_code: int | None = None
    seconds: float | None = None
    refusal: str | None = None
    is_backgrounded: bool = False
    output: str = ""
    diffs: Diffs = ()
    files: Files = ()


@dataclass(slots=True)
class NoticeMarked:
    """A rewind reaches from the thought `first` to the one that its notice is on."""

    id: int
    kind: MarkerKind
    first: int | None = None


@dataclass(slots=True)
class PlanSet:
    items: Sequence[tuple[str, str]] = ()


@dataclass(slots=True)
class TokensUsed:
    input: int = 0
    output: int = 0
    cached: int = 0


@dataclass(slots=True)
class Described:
    title: str | None = None
    git_branch: str | None = None
    directory: str | None = None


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


Fact = CallStopped | CallAsked | CallAnswered | NoticeMarked | PlanSet | TokensUsed | Described


class Evidence(NamedTuple):
    diffs: Diffs = ()
    output: str = ""
