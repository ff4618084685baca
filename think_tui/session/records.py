"""The records that a session holds (thoughts, remarks and branches), and its status."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from think_tui.session.activity import Notice, Tokens, ToolCall
from think_tui.session.anchored import DERIVED, Anchored
from think_tui.text.json import Json

ThoughtKind = Literal["thought", "card", "native", "prompt", "said"]
DeadEndSource = Literal["model", "audit", "veto", "hypothesis", "undo", "refusal", "rewind"]
# A dead end that is inferred is never stored. Its id is this plus that of its evidence.
INFERRED_IDS = 10**9
SessionState = Literal["open", "finished", "closed"]
# The state as it is shown: an open session counts as idle after `IDLE_SECONDS` without activity.
Status = Literal["open", "finished", "idle", "closed"]
IDLE_SECONDS = 30 * 60


@dataclass(slots=True, kw_only=True, eq=False)
class Thought:
    """A node of the tree: a thought, a card, or a part of a followed conversation.

    `record` is the client's id for the record that held it, and `seq` is the event that added it.
    """

    id: int
    number: int
    text: str
    parent: int | None = None
    branch: str | None = None
    revises: int | None = None
    confidence: int | None = None
    stage: str | None = None
    tags: Sequence[str] = ()
    repeats: int = 1
    kind: ThoughtKind = "thought"
    at: float = 0.0
    label: str | None = None
    total: int | None = None
    final: bool = False
    needs_more: bool = False
    goal: str | None = None
    sub_steps: Sequence[str] = ()
    alternatives: Sequence[str] = ()
    axioms: Sequence[str] = ()
    assumptions: Sequence[str] = ()
    custom: Json | None = None
    tool: str | None = None
    card_id: str | None = None
    card: Json | None = None
    agent: str | None = None
    record: str | None = None
    model: str | None = None
    tokens: Tokens | None = field(default=None, metadata=DERIVED)
    seq: int = field(default=0, metadata=DERIVED)


@dataclass(slots=True, kw_only=True, eq=False)
class Note(Anchored):
    """The person's words. One that tells of a rewind has that notice's id as `rewind`, and wakes no idle agent."""

    exported_as: ClassVar[str] = "notes"
    text: str
    kind: Literal["note", "veto", "answer"] = "note"
    state: Literal["queued", "delivered", "private", "withdrawn"] = "queued"
    delivered_at: float | None = None
    delivered_with: int | None = None
    question: int | None = None
    rewind: int | None = None
    imported: bool = False

    @property
    def is_gone(self) -> bool:
        return self.state == "withdrawn"


@dataclass(slots=True, kw_only=True, eq=False)
class Extension(Anchored):
    exported_as: ClassVar[str] = "extensions"
    type: str
    text: str
    target: int | None = None
    impact: str | None = None
    resolved: bool = False

    @property
    def is_open_critique(self) -> bool:
        return self.type == "critique" and not self.resolved


@dataclass(slots=True, kw_only=True, eq=False)
class Nudge(Anchored):
    exported_as: ClassVar[str] = "nudges"
    rule: str
    text: str
    about: str | None = None
    retracted: bool = False

    @property
    def is_gone(self) -> bool:
        return self.retracted


@dataclass(slots=True, kw_only=True, eq=False)
class DeadEnd(Anchored):
    """Thoughts that were given up. The coach matches `ideas`. An inferred one has a call or notice as `evidence`."""

    exported_as: ClassVar[str] = "deadEnds"
    thoughts: Sequence[int]
    reason: str
    source: DeadEndSource = "model"
    ideas: Sequence[str] = ()
    note: int | None = None
    lifted: bool = False
    evidence: int | None = None

    @property
    def is_gone(self) -> bool:
        return self.lifted


@dataclass(slots=True, kw_only=True, eq=False)
class Audit(Anchored):
    exported_as: ClassVar[str] = "audits"
    path: Sequence[int]
    summary: str
    verdict: str = "ready"
    passed: bool = False
    blockers: Sequence[str] = ()
    warnings: Sequence[str] = ()
    constraint_check: str | None = None
    potential_flaws: str | None = None


@dataclass(slots=True, kw_only=True, eq=False)
class Question(Anchored):
    exported_as: ClassVar[str] = "questions"
    text: str
    options: Sequence[str] = ()
    state: Literal["open", "answered", "ended"] = "open"


# These remarks are events themselves. A call is made of two.
StoredRemark = Note | Extension | Nudge | DeadEnd | Audit | Question | Notice
Remark = StoredRemark | ToolCall


@dataclass(slots=True, eq=False)
class Branch:
    """A line of thoughts. The main line is the one without a name."""

    name: str | None
    fork: int | None = None
    thoughts: list[int] = field(default_factory=list)


def is_stale(updated: float, now: float) -> bool:
    return now - updated > IDLE_SECONDS


def status_of(state: SessionState, updated: float, now: float) -> Status:
    return "idle" if state == "open" and is_stale(updated, now) else state
