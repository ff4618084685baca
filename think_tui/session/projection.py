"""The one projection: a session's events folded into its tree."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

from think_tui.session.records import (
    REMARKS,
    Audit,
    Branch,
    DeadEnd,
    Event,
    Extension,
    Json,
    Note,
    Notice,
    Nudge,
    Question,
    Remark,
    SessionState,
    Thought,
    ToolCall,
)
from think_tui.session.status import Status, status_of
from think_tui.text.display import first_sentence, shorten

R = TypeVar("R", bound=Remark)
_KEPT_WHEN_SHEDDING = 200


class Session:
    def __init__(self, session_id: str) -> None:
        self.id = session_id
        self.seq = 0
        self.client = ""
        self.directory: str | None = None
        self.conversation: str | None = None
        self.state: SessionState = "open"
        self.deleted = False
        self.created = self.updated = 0.0
        self.name: str | None = None
        self.goal: str | None = None
        self.opening = ""
        self._lead = ""

        self.thoughts: dict[int, Thought] = {}
        self.branches: dict[str | None, Branch] = {None: Branch(None)}
        self.by_number: dict[int, list[int]] = {}
        self.revised_by: dict[int, int] = {}
        self.cards: dict[tuple[str, str | None], list[Thought]] = {}
        self.last_id = self.highest_number = 0
        self.steps = self.spoken = 0
        self.last_spoken: Thought | None = None
        self.estimate: int | None = None
        self.challenged = False
        self.confidences: list[int] = []

        self.remarks: dict[int, Remark] = {}
        self._by_kind: dict[type[Remark], list[Remark]] = defaultdict(list)
        self._by_anchor: dict[int, list[Remark]] = {}
        self.last_remark = 0
        self.dead: dict[int, DeadEnd] = {}
        self.dead_end_changes = 0
        self.verdict: Audit | None = None
        self.winning: frozenset[int] = frozenset()
        self.question: Question | None = None
        self.nudged_at: dict[tuple[str, str | None], int] = {}
        self.looping = False
        self.recent_actions: deque[ToolCall] = deque(maxlen=12)

        self.last_call: str | None = None
        self.last_sent: list[int] = []
        self.arrivals: list[Thought | Remark] = []
        self.changed: list[Remark] = []

    @property
    def title(self) -> str:
        return self.name or self._lead or "Untitled"

    @property
    def latest(self) -> Thought | None:
        return self.thoughts.get(self.last_id)

    @property
    def valid_range(self) -> str:
        if not self.by_number:
            return "there are no thoughts yet"
        return f"thoughts run from {min(self.by_number)} to {self.highest_number}"

    def status(self, now: float) -> Status:
        return status_of(self.state, self.updated, now)

    def all(self, kind: type[R]) -> list[R]:
        return [remark for remark in self._by_kind[kind] if isinstance(remark, kind) and not remark.is_gone]

    def last(self, kind: type[R], most: int) -> list[R]:
        return [remark for remark in self._by_kind[kind][-most:] if isinstance(remark, kind) and not remark.is_gone]

    def on(self, thought_id: int, kind: type[R]) -> list[R]:
        anchored = self._by_anchor.get(thought_id, ())
        return [remark for remark in anchored if isinstance(remark, kind) and not remark.is_gone]

    def newest(self, count: int) -> Iterator[Thought]:
        return islice(reversed(self.thoughts.values()), count)

    def tip(self, branch: str | None) -> int | None:
        line = self.branches.get(branch)
        return line.thoughts[-1] if line and line.thoughts else None

    def branch_names(self, most: int) -> list[str]:
        return [name for name in islice(reversed(self.branches), most) if name is not None][::-1]

    def descends(self, thought_id: int | None, ancestor: Thought) -> bool:
        """Whether `ancestor` is that thought or above it. Costs the nesting of branches, not their length."""
        while thought_id is not None and thought_id >= ancestor.id and (thought := self.thoughts.get(thought_id)):
            if thought.branch == ancestor.branch:
                return True
            thought_id = self.branches[thought.branch].fork
        return False

    def numbered(self, number: int, seen_from: int | None) -> Thought | None:
        """The nearest ancestor with that number, else the latest. The model's own numbers win over ones we gave."""
        matches = [self.thoughts[thought_id] for thought_id in self.by_number.get(number, [])[:-65:-1]]
        matches = [thought for thought in matches if thought.kind == "thought"] or matches
        return next((each for each in matches if self.descends(seen_from, each)), matches[0] if matches else None)

    def apply(self, event: Event) -> None:
        self.seq = event.seq
        data = event.data
        if "call" in data:
            data = dict(data)
            self.last_call, self.last_sent = data.pop("call"), []
            self.updated = event.at
        if event.kind in REMARKS:
            self._add_remark(REMARKS[event.kind](**{"at": event.at, **data}))
            return
        match event.kind:
            case "thought":
                self._add_thought(Thought(**{"at": event.at, **data}))
            case "opened":
                self.client, self.directory = data["client"], data.get("directory")
                self.conversation = data.get("conversation")
                self.created = self.updated = event.at
            case "repeat":
                self.updated = event.at
                if thought := self.thoughts.get(data.get("id", 0)):
                    thought.repeats += 1
            case "rewrite" if data["id"] in self.thoughts:
                self.thoughts[data["id"]].text = data["text"]
            case "update" if data["id"] in self.remarks:
                self._update(self.remarks[data["id"]], data)
            case "state":
                self.state = data["state"]
                self.updated = data.get("updated", self.updated)
                self.looping = False
            case "rename":
                self.name = data["title"]
            case "deleted":
                self.deleted = True

    def _add_thought(self, thought: Thought) -> None:
        self.thoughts[thought.id] = thought
        self.arrivals.append(thought)
        self.last_id = thought.id
        self.highest_number = max(self.highest_number, thought.number)
        self.by_number.setdefault(thought.number, []).append(thought.id)
        if thought.branch not in self.branches:
            self.branches[thought.branch] = Branch(thought.branch, thought.parent)
        self.branches[thought.branch].thoughts.append(thought.id)
        self.updated = max(self.updated, thought.at)
        self.state = "finished" if thought.final else "open"
        self.looping = False
        self.steps += thought.kind not in ("prompt", "said")
        self.challenged |= bool(thought.revises or thought.branch or thought.alternatives or thought.assumptions)
        if thought.revises:
            self.revised_by[thought.revises] = thought.id
            self._resolve_critiques(thought.revises)
        if thought.confidence:
            self.confidences.append(thought.confidence)
        if thought.goal:
            self.goal, self._lead = thought.goal, shorten(thought.goal, 200)
        if not self.opening:
            self.opening = thought.text
            self._lead = self._lead or first_sentence(thought.text)
        if thought.kind == "card":
            self.cards.setdefault((thought.tool or "", thought.card_id), []).append(thought)
        elif thought.kind == "thought":
            self.spoken += 1
            self.last_spoken = thought
            # A total that only keeps one step ahead of the number is not a new estimate.
            if thought.total and (self.estimate is None or thought.total > thought.number + 1):
                self.estimate = thought.total

    def _add_remark(self, remark: Remark) -> None:
        self.remarks[remark.id] = remark
        self.last_remark = max(self.last_remark, remark.id)
        self._by_kind[type(remark)].append(remark)
        self._by_anchor.setdefault(remark.anchor, []).append(remark)
        self.arrivals.append(remark)
        match remark:
            case Extension():
                self.challenged |= remark.type in (
                    "critique",
                    "correction",
                    "alternative_scenario",
                    "assumption_testing",
                )
                if remark.type == "correction" and remark.on:
                    self._resolve_critiques(remark.on)
            case Nudge():
                self.nudged_at[remark.rule, remark.about] = remark.after
                self.looping |= remark.rule == "loop"
            case Question(state="open"):
                self.question = remark
            case ToolCall():
                self.recent_actions.append(remark)
                self.updated = max(self.updated, remark.at)
            case Audit():
                self.state = "finished" if remark.passed else "open"
                self._settle_verdict()
            case DeadEnd():
                self.dead.update(dict.fromkeys(remark.thoughts, remark))
                self.dead_end_changes += 1
                self._settle_verdict()

    def _update(self, remark: Remark, fields: Json) -> None:
        for name, value in fields.items():
            setattr(remark, name, value)
        self.changed.append(remark)
        if isinstance(remark, Note) and fields.get("state") == "delivered":
            self.last_sent.append(remark.id)
        elif remark is self.question and self.question.state != "open":
            self.question = None
        elif isinstance(remark, DeadEnd):
            self.dead = {thought_id: end for end in self.all(DeadEnd) for thought_id in end.thoughts}
            self.dead_end_changes += 1
            self._settle_verdict()

    def _resolve_critiques(self, thought_id: int) -> None:
        for extension in self.on(thought_id, Extension):
            extension.resolved = extension.type == "critique" and extension.on is not None

    def _settle_verdict(self) -> None:
        """The winning path is that of the last passed audit, for as long as no dead end lies on it."""
        last = next((audit for audit in reversed(self.all(Audit)) if audit.passed), None)
        self.verdict = last if last and self.dead.keys().isdisjoint(last.path) else None
        self.winning = frozenset(self.verdict.path if self.verdict else ())

    def shed(self) -> None:
        """Forget what appending to a conversation no longer needs, so that one of any size fits in memory."""
        self.arrivals.clear()
        self.changed.clear()
        if len(self.thoughts) + len(self.remarks) < 10 * _KEPT_WHEN_SHEDDING + len(self.branches):
            return
        spoken = [thought.id for thought in self.thoughts.values() if thought.kind == "thought"]
        kept = {thought.id for thought in self.newest(_KEPT_WHEN_SHEDDING)} | set(spoken[-2 * _KEPT_WHEN_SHEDDING :])
        for branch in self.branches.values():
            del branch.thoughts[:-1]
            kept.update(branch.thoughts)
        self.thoughts = {key: thought for key, thought in self.thoughts.items() if key in kept}
        self.by_number = {}
        for thought in self.thoughts.values():
            self.by_number.setdefault(thought.number, []).append(thought.id)
        self.remarks = {
            key: remark
            for key, remark in self.remarks.items()
            if isinstance(remark, DeadEnd | Notice) or key > self.last_remark - _KEPT_WHEN_SHEDDING
        }
        self._by_anchor.clear()
        for kind, remarks in self._by_kind.items():
            self._by_kind[kind] = [remark for remark in remarks if remark.id in self.remarks]
