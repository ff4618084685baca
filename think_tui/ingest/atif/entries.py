"""The entries that a trajectory has beyond those of a client's log. They refer to each other by their keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from think_tui.clients.entries import Call, Entry, Keyed, Usage
from think_tui.session.facts import CallStopped, Diffs, Files
from think_tui.session.marks import MarkKind, RowKind
from think_tui.session.records import DeadEndSource, Thought


@dataclass(slots=True, kw_only=True)
class ThoughtEntry(Keyed):
    """A thought or a card of a thinking tool. The writer gives it its id and its place."""

    thought: Thought
    parent: str | None = None
    revises: str | None = None


@dataclass(slots=True, kw_only=True)
class NoticeEntry(Keyed):
    """A notice, or a stopped call. `veto` is the key of the note that stopped the call."""

    text: str
    stop: CallStopped | None = None
    veto: str | None = None


@dataclass(slots=True, kw_only=True)
class NoteEntry(Keyed):
    kind: Literal["note", "veto", "answer"]
    state: Literal["queued", "delivered", "private"]
    text: str
    on: str | None = None
    delivered_at: float | None = None


@dataclass(slots=True, kw_only=True)
class DeadEndEntry(Keyed):
    thoughts: Sequence[str]
    source: DeadEndSource
    reason: str
    veto: str | None = None


@dataclass(slots=True, kw_only=True)
class MarkEntry(Keyed):
    """A mark on the row of that key."""

    row: RowKind
    kind: MarkKind


@dataclass(slots=True, kw_only=True)
class CountedCall(Call):
    """A call whose diffs may have been cut already. If so, `files` gives the lines that it really changed."""

    diffs: Diffs = ()
    files: Files = ()


@dataclass(slots=True, kw_only=True)
class TotalUsage(Usage):
    """The tokens of the whole run, which belong to no step."""


AnyEntry = Entry | ThoughtEntry | NoticeEntry | NoteEntry | DeadEndEntry | MarkEntry
