"""Every kind of event in a session's log. A thought or a remark is itself the event that adds it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from think_tui.session.facts import CallEnded, CallStarted, Fact
from think_tui.session.marks import Marked
from think_tui.session.records import SessionState, StoredRemark, Thought


@dataclass(slots=True)
class Opened:
    client: str
    directory: str | None = None
    conversation: str | None = None


@dataclass(slots=True)
class Repeated:
    """The previous call came again. `id` is its thought, if it made one."""

    id: int | None = None


@dataclass(slots=True)
class Rewritten:
    """A client wrote a thought anew."""

    id: int
    text: str


@dataclass(slots=True)
class StateSet:
    state: SessionState
    updated: float | None = None


@dataclass(slots=True)
class Renamed:
    title: str


@dataclass(slots=True)
class Deleted:
    pass


@dataclass(slots=True)
class Revealed:
    """An import has ended, so its session is shown."""


@dataclass(slots=True)
class HoldChanged:
    paused_by: str | None = None
    review_by: str | None = None
    passes: int = 0


@dataclass(slots=True)
class NoteEdited:
    id: int
    text: str
    state: Literal["queued", "private"]


@dataclass(slots=True)
class NoteDelivered:
    id: int
    delivered_at: float
    delivered_with: int | None = None


@dataclass(slots=True)
class NoteWithdrawn:
    id: int


@dataclass(slots=True)
class DeadEndReworded:
    id: int
    reason: str


@dataclass(slots=True)
class DeadEndLifted:
    id: int


@dataclass(slots=True)
class QuestionClosed:
    id: int
    state: Literal["answered", "ended"]


@dataclass(slots=True)
class NoticeReworded:
    id: int
    text: str
    count: int = 0


@dataclass(slots=True)
class Retracted:
    """A nudge or a notice has turned out not to hold."""

    id: int


Update = NoteEdited | NoteDelivered | NoteWithdrawn | DeadEndReworded | DeadEndLifted | QuestionClosed | NoticeReworded
Event = (
    Thought
    | StoredRemark
    | CallStarted
    | CallEnded
    | Update
    | Fact
    | Marked
    | Retracted
    | Opened
    | Repeated
    | Rewritten
    | StateSet
    | Renamed
    | Deleted
    | Revealed
    | HoldChanged
)


class Logged(NamedTuple):
    """An event in its place in the log. `call` is the fingerprint of the tool call that made it.

    `event` is None where an export has left a private one out.
    """

    seq: int
    at: float
    event: Event | None
    call: str | None = None
