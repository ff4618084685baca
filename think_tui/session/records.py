"""The things that a session holds. An event's data is the fields of one of these."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

Json = dict[str, Any]
ThoughtKind = Literal["thought", "card", "native", "prompt", "said"]
SessionState = Literal["open", "finished", "closed"]


class Event(NamedTuple):
    seq: int
    kind: str
    at: float
    data: Json


@dataclass(slots=True, kw_only=True, eq=False)
class Thought:
    """A node of the tree: a thought, a card, or a part of a followed conversation."""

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


@dataclass(slots=True, kw_only=True, eq=False)
class Remark:
    """Something that hangs on a thought. `after` is the newest thought at the time it was made."""

    event: ClassVar[str]
    id: int
    on: int | None = None
    after: int = 0
    at: float = 0.0

    @property
    def anchor(self) -> int:
        return self.on or self.after

    @property
    def is_gone(self) -> bool:
        return False


@dataclass(slots=True, kw_only=True, eq=False)
class Note(Remark):
    event: ClassVar[str] = "note"
    text: str
    kind: Literal["note", "veto", "answer"] = "note"
    state: Literal["queued", "delivered", "private", "withdrawn"] = "queued"
    delivered_at: float | None = None
    delivered_with: int | None = None
    question: int | None = None
    imported: bool = False

    @property
    def is_gone(self) -> bool:
        return self.state == "withdrawn"


@dataclass(slots=True, kw_only=True, eq=False)
class Extension(Remark):
    event: ClassVar[str] = "extension"
    type: str
    text: str
    target: int | None = None
    impact: str | None = None
    resolved: bool = False

    @property
    def is_open_critique(self) -> bool:
        return self.type == "critique" and not self.resolved


@dataclass(slots=True, kw_only=True, eq=False)
class Nudge(Remark):
    event: ClassVar[str] = "nudge"
    rule: str
    text: str
    about: str | None = None


@dataclass(slots=True, kw_only=True, eq=False)
class DeadEnd(Remark):
    """`ideas` are the passages that the coach remembers it by."""

    event: ClassVar[str] = "dead_end"
    thoughts: Sequence[int]
    reason: str
    source: Literal["model", "audit", "veto", "hypothesis"] = "model"
    ideas: Sequence[str] = ()
    note: int | None = None
    lifted: bool = False

    @property
    def is_gone(self) -> bool:
        return self.lifted


@dataclass(slots=True, kw_only=True, eq=False)
class Audit(Remark):
    event: ClassVar[str] = "audit"
    path: Sequence[int]
    summary: str
    verdict: str = "ready"
    passed: bool = False
    blockers: Sequence[str] = ()
    warnings: Sequence[str] = ()
    constraint_check: str | None = None
    potential_flaws: str | None = None


@dataclass(slots=True, kw_only=True, eq=False)
class Question(Remark):
    event: ClassVar[str] = "question"
    text: str
    options: Sequence[str] = ()
    state: Literal["open", "answered", "ended"] = "open"


@dataclass(slots=True, kw_only=True, eq=False)
class ToolCall(Remark):
    """A tool call in a followed conversation. `link` is the session that it wrote to, if it called us."""

    event: ClassVar[str] = "action"
    tool: str
    text: str = ""
    state: Literal["running", "done", "failed", "thought"] = "running"
    result: str = ""
    link: str | None = None
    digest: str = ""

    @property
    def is_gone(self) -> bool:
        return self.state == "thought"


@dataclass(slots=True, kw_only=True, eq=False)
class Notice(Remark):
    """Something that the app says about a followed conversation."""

    event: ClassVar[str] = "notice"
    text: str


REMARKS: dict[str, type[Remark]] = {
    kind.event: kind for kind in (Note, Extension, Nudge, DeadEnd, Audit, Question, ToolCall, Notice)
}


@dataclass(slots=True, eq=False)
class Branch:
    """A line of thoughts. The main line is the one without a name."""

    name: str | None
    fork: int | None = None
    thoughts: list[int] = field(default_factory=list)
