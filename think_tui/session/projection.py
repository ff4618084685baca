"""The one projection: a session's events folded into its tree."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar, assert_never

from think_tui.session import events as e
from think_tui.session import facts, inference
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.changes import Change, ChangeList
from think_tui.session.facts import CallEnded, CallStarted, Diffs, Evidence
from think_tui.session.marks import Mark, Marked, Target, apply_mark
from think_tui.session.project_paths import absolute
from think_tui.session.records import (
    INFERRED_IDS,
    Audit,
    Branch,
    DeadEnd,
    DeadEndSource,
    Extension,
    Note,
    Nudge,
    Question,
    Remark,
    SessionState,
    Status,
    StoredRemark,
    Thought,
    status_of,
)
from think_tui.session.spending import Spend
from think_tui.session.story import Story
from think_tui.session.titles import title_in
from think_tui.session.turns import Step, Turn
from think_tui.session.updates import apply_update
from think_tui.text.display import relative, shorten

R = TypeVar("R", bound=Remark)

_KEPT_WHEN_SHEDDING = 200


class Session:
    """A session as its events leave it. `read_event` finds an event by its seq, for what is too big to keep."""

    def __init__(self, session_id: str, read_event: Callable[[int], e.Event | None] = lambda seq: None) -> None:
        self.id = session_id
        self.read_event = read_event
        self.story = Story()
        self.seq = 0
        self.client = ""
        self.directory: str | None = None
        self.conversation: str | None = None
        self.fork: facts.Forked | None = None
        self.state: SessionState = "open"
        self.deleted = False
        self.created = self.updated = 0.0
        self.name: str | None = None
        self.goal: str | None = None
        self.opening = ""
        self._lead = self._own_lead = ""

        self.thoughts: dict[int, Thought] = {}
        self.branches: dict[str | None, Branch] = {None: Branch(None)}
        self.by_number: dict[int, list[int]] = {}
        self.rewritten: set[int] = set()
        self.revised_by: dict[int, int] = {}
        self.cards: dict[tuple[str, str | None], list[Thought]] = {}
        self.last_id = self.highest_number = 0
        # `steps` counts every thought but prompts, and `spoken` those sent through a thinking tool, without cards.
        self.steps = self.spoken = 0
        self.last_spoken: Thought | None = None
        self.estimate: int | None = None
        self.challenged = False
        self.confidences: list[int] = []

        self.remarks: dict[int, Remark] = {}
        self._by_kind: dict[type, list[Remark]] = defaultdict(list)
        self._by_anchor: dict[int, list[Remark]] = {}
        self.last_remark = self._last_shed = 0
        self.dead: dict[int, DeadEnd] = {}
        self.dead_end_changes = 0
        self._by_veto: dict[int | None, list[DeadEnd]] = defaultdict(list)
        self.verdict: Audit | None = None
        self.winning: frozenset[int] = frozenset()
        self.question: Question | None = None
        self.nudged_at: dict[tuple[str, str | None], int] = {}
        self.looping = False
        self.marks: dict[Target, Mark] = {}

        self.last_call: str | None = None
        self.last_sent: list[int] = []
        self.arrivals: list[Thought | Remark] = []
        self.changed: list[Remark] = []
        # The records that the last event added or changed.
        self.touched: list[Thought | Remark] = []

    @property
    def title(self) -> str:
        # A client gives a fork its parent's title, so its own first prompt says more.
        lead = self._own_lead if self.story.inheritance.until is not None else ""
        return self.name or lead or self.story.title or self._lead or "Untitled"

    @property
    def own_steps(self) -> int:
        return self.steps - self.story.inheritance.steps

    def is_inherited(self, record: Thought | Remark) -> bool:
        """Whether the record is a fork's copy of one of its parent's, or follows from such a copy."""
        if self.story.inheritance.until is None:
            return False
        if isinstance(record, Thought):
            return self.story.turn_of(record.id).is_inherited
        is_copied = isinstance(record, ToolCall) or (
            isinstance(record, DeadEnd) and record.evidence in self.story.steps
        )
        return is_copied and self.story.turn_of(record.anchor).is_inherited

    def agent_of(self, record: Thought | Remark) -> str:
        """The subagent whose row that is. Empty for the main agent."""
        thought = record if isinstance(record, Thought) else self.thoughts.get(record.anchor)
        return (thought and thought.agent) or ""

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
        return [remark for remark in self.remarks_on(thought_id) if isinstance(remark, kind)]

    def remarks_on(self, thought_id: int) -> list[Remark]:
        return [remark for remark in self._by_anchor.get(thought_id, ()) if not remark.is_gone]

    def last_call_on(self, thought_id: int) -> ToolCall | None:
        remarks = reversed(self._by_anchor.get(thought_id, ()))
        return next((each for each in remarks if isinstance(each, ToolCall) and not each.is_gone), None)

    def vetoed_by(self, veto: Note) -> list[DeadEnd]:
        return [each for each in self._by_veto.get(veto.id, ()) if not each.is_gone]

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
        """Return the nearest ancestor with that number, else the latest. The model's own numbers win over ours."""
        matches = [self.thoughts[thought_id] for thought_id in self.by_number.get(number, [])[:-65:-1]]
        matches = [thought for thought in matches if thought.kind == "thought"] or matches
        return next((each for each in matches if self.descends(seen_from, each)), matches[0] if matches else None)

    def evidence(self, step: Step) -> Evidence:
        """A step's diffs and output, which stay in the log so that a long conversation fits in memory."""
        edit, end = (self.read_event(seq) if seq else None for seq in (step.diff_seq, step.output_seq))
        diffs = edit.diffs if isinstance(edit, facts.WithDiffs) else ()
        output = end.output if isinstance(end, CallEnded) else ""
        return Evidence([(relative(path, self.directory), hunks) for path, hunks in diffs], output)

    def changes(self, among: ChangeList | None = None) -> list[Change]:
        """The net changes of the whole conversation, or those in the list of a part of it."""
        return (among or self.story.work.changes).listed(self.diffs_of)

    def changes_in(self, turn: Turn) -> list[Change]:
        """What a turn changed, with the files that only a later turn's git output names."""
        own = self.changes(self.story.changes_in(turn))
        if not (calls := {each.call.id for each in turn.steps if each.is_opaque or each.effects}):
            return own
        known = {each.path for each in own}
        return own + [each for each in self.changes() if calls.issuperset(each.calls) and each.path not in known]

    def diffs_of(self, call: int) -> Diffs:
        """A call's diffs, each with its file's absolute path."""
        seq, paths = self.story.diff_places.get(call, (0, []))
        event = self.read_event(seq) if seq else None
        diffs = event.diffs if isinstance(event, facts.WithDiffs) else ()
        return [(path, hunks) for name, hunks in diffs if (path := absolute(name, self.directory)) in paths]

    def apply(self, logged: e.Logged) -> None:
        """Fold the next event into the session."""
        self.seq, at, event, call = logged
        self.touched = []
        if call:
            self.last_call, self.last_sent, self.updated = call, [], at
        if isinstance(event, Thought):
            self._add_thought(event)
        elif isinstance(event, CallStarted):
            self._start_call(event)
        elif isinstance(event, CallEnded):
            self._end_call(event)
        elif isinstance(event, facts.Fact):
            self._take_fact(event)
        elif isinstance(event, StoredRemark):
            self._add_remark(event)
        elif isinstance(event, e.Update):
            if remark := self.remarks.get(event.id):
                self._update(remark, event)
        else:
            match event:
                case e.Opened():
                    self.client, self.directory, self.conversation = event.client, event.directory, event.conversation
                    self.created = self.updated = at
                    self.story.directory = event.directory
                case e.Repeated():
                    self.updated = at
                    if thought := self.thoughts.get(event.id or 0):
                        thought.repeats += 1
                case e.Rewritten():
                    self._rewrite(event)
                case e.Retracted():
                    if isinstance(said := self.remarks.get(event.id), Nudge | Notice):
                        said.retracted = True
                        self.changed.append(said)
                        self._touch(said)
                case Marked():
                    apply_mark(self.marks, event, at)
                case e.StateSet():
                    self.state, self.looping = event.state, False
                    self.updated = self.updated if event.updated is None else event.updated
                case e.Renamed():
                    self.name = event.title
                case e.Deleted():
                    self.deleted = True
                case e.Revealed() | e.HoldChanged() | None:
                    pass
                case _:
                    assert_never(event)
        if self.story.revised:
            self.touched += (step.call for step in self.story.revised)
            self.story.revised.clear()

    def _rewrite(self, event: e.Rewritten) -> None:
        if (thought := self.thoughts.get(event.id)) is None:
            self.story.has_gaps = True
            return
        thought.text = event.text
        self.rewritten.add(thought.id)
        self.touched.append(thought)
        self.story.read_text(thought)

    def _start_call(self, started: CallStarted) -> None:
        if started.id not in self.remarks and started.id > self._last_shed:
            self._add_remark(started.as_call())
        if step := self.story.take_start(started, self.seq):
            self.touched.append(step.call)

    def _end_call(self, ended: CallEnded) -> None:
        if (step := self.story.take_end(ended, self.seq)) is None:
            return
        self.changed.append(step.call)
        self._touch(step.call)
        if step.kind != "edit":
            return
        if step.refusal:
            if inference.was_judged(step, self.story.stops.values()):
                self._give_up(step, step, "refusal", inference.refusal_reason(step))
        elif undone := self.story.find_undone(step):
            self._undo(step, *undone)

    def _undo(self, step: Step, earlier: Step, path: str) -> None:
        self.touched.append(earlier.call)
        if (original := earlier.undoes) is None:
            step.undoes, earlier.undone_by = earlier, step
            self._give_up(earlier, step, "undo", f"The edit of {path} was taken out again.")
            return
        # An edit that is taken out and put back, as when work is split into commits, was not given up.
        earlier.undoes = original.undone_by = None
        self.touched.append(original.call)
        self.story.changed += [earlier.turn, original.turn]
        if dead_end := self.remarks.get(INFERRED_IDS + earlier.call.id):
            self._update(dead_end, e.DeadEndLifted(dead_end.id))

    def _give_up(self, edit: Step, evidence: Step, source: DeadEndSource, reason: str) -> None:
        anchor = edit.call.anchor
        siblings = [self.story.steps[each.id] for each in self.on(anchor, ToolCall)]
        self._add_remark(inference.of_edit(edit, evidence, self.thoughts.get(anchor), siblings, source, reason))

    def _rewind(self, notice: Notice, first: int) -> None:
        if thoughts := self.story.rewind(first, notice.anchor):
            inference.move_off_the_trunk(thoughts, self.branches, self.thoughts)
            self._add_remark(inference.of_rewind(notice, thoughts))

    def _take_fact(self, fact: facts.Fact) -> None:
        story = self.story
        match fact:
            case facts.TokensUsed():
                self._spend(fact)
            case facts.CallStopped():
                story.stops[fact.id] = fact
                story.changed.append(story.turn_of(self.last_id))
                self.touched += filter(None, [self.remarks.get(fact.id)])
            case facts.PlanSet():
                story.take_plan(fact)
            case facts.Described():
                story.title, story.git_branch = fact.title or story.title, fact.git_branch or story.git_branch
                # The calls' paths are relative to the directory, so their rows must be rebuilt.
                story.has_gaps |= bool(story.steps and fact.directory not in (None, self.directory))
                self.directory = story.directory = fact.directory or self.directory
                story.worktrees += filter(None, [fact.worktree])
                if fact.worktree or fact.directory:
                    story.take_worktree(fact.worktree)
            case facts.FilesSeen():
                story.take_seen(fact, self.seq)
            case facts.Bisected():
                story.take_bisection(fact)
            case facts.Forked():
                self._fork(fact)
            case facts.Rewound():
                self._put_back(fact)
            case _:
                assert_never(fact)

    def _fork(self, fork: facts.Forked) -> None:
        self.fork, story = fork, self.story
        # With no parent in the store, the copy is all that there is of those turns.
        for turn in story.inherit(fork.until if fork.session else None):
            self.touched += [*turn.thoughts, *(each for at in turn.thoughts for each in self.remarks_on(at.id))]
            self.touched += (each.call for each in turn.steps)
        prompts = (each.prompt for each in story.turns if each.prompt and not each.is_inherited)
        self._own_lead = next(map(title_in, prompts), "")

    def _put_back(self, rewound: facts.Rewound) -> None:
        if earlier := self.remarks.get(INFERRED_IDS + next(reversed(self.story.rewinds), 0)):
            self._update(earlier, e.DeadEndLifted(earlier.id))
        self.story.take_rewound(rewound)
        if isinstance(notice := self.remarks.get(rewound.id), Notice) and (rewound.thoughts or rewound.calls):
            self._add_remark(inference.of_files_put_back(notice, rewound, self.thoughts))

    def _spend(self, used: facts.TokensUsed) -> None:
        tokens = used.tokens
        spender = self.remarks.get(used.action) if used.action else self.thoughts.get(used.thought or 0)
        self.story.take_tokens(tokens, spender.anchor if isinstance(spender, ToolCall) else used.thought)
        if isinstance(spender, Thought | ToolCall):
            spender.tokens, spender.model = tokens.plus(spender.tokens), spender.model or used.model
            self.touched.append(spender)
        elif used.action or used.thought:
            self.story.has_gaps = True
            return
        else:
            spender = None
        at, model = (spender.at, spender.model) if spender else (self.updated, None)
        self.story.spending.add(Spend(self.seq, at, tokens, used.model or model or "", used.context, spender))

    def _add_thought(self, thought: Thought) -> None:
        thought.seq = self.seq
        self.thoughts[thought.id] = thought
        self.touched.append(thought)
        self.arrivals.append(thought)
        self.last_id = thought.id
        self.highest_number = max(self.highest_number, thought.number)
        self.by_number.setdefault(thought.number, []).append(thought.id)
        if thought.branch not in self.branches:
            self.branches[thought.branch] = Branch(thought.branch, thought.parent)
        line = self.branches[thought.branch].thoughts
        is_late = bool(self.conversation and line) and thought.branch is None and thought.parent != line[-1]
        if is_late and (thought.parent is None or thought.parent in line):
            line.insert(line.index(thought.parent) + 1 if thought.parent else 0, thought.id)
        else:
            line.append(thought.id)
        if self.conversation:
            self.story.add_thought(thought, is_late)
            if self.fork and not self._own_lead and thought.kind == "prompt" and not self.is_inherited(thought):
                self._own_lead = title_in(thought)
        self.updated = max(self.updated, thought.at)
        self.state = "finished" if thought.final else "open"
        self.looping = False
        self.steps += thought.kind != "prompt"
        self.challenged |= bool(thought.revises or thought.branch or thought.alternatives or thought.assumptions)
        if thought.revises:
            self.revised_by[thought.revises] = thought.id
            self._resolve_critiques(thought.revises)
        if thought.confidence:
            self.confidences.append(thought.confidence)
        if thought.goal:
            self.goal, self._lead = thought.goal, shorten(thought.goal, 200)
        if not self._lead and (not self.opening or (thought.kind in ("prompt", "thought") and thought.agent is None)):
            self._lead = title_in(thought)
        if not self.opening:
            self.opening = thought.text
        if thought.kind == "card":
            self.cards.setdefault((thought.tool or "", thought.card_id), []).append(thought)
        elif thought.kind == "thought":
            self.spoken += 1
            self.last_spoken = thought
            # A total that only keeps one step ahead of the number is not a new estimate.
            if thought.total and (self.estimate is None or thought.total > thought.number + 1):
                self.estimate = thought.total

    def _add_remark(self, remark: Remark) -> None:
        remark.seq = self.seq
        self.remarks[remark.id] = remark
        if remark.id < INFERRED_IDS:
            self.last_remark = max(self.last_remark, remark.id)
        self._touch(remark)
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
                self.story.add_call(remark)
                self.updated = max(self.updated, remark.at)
            case Notice() if remark.first:
                self._rewind(remark, remark.first)
            case Audit():
                self.state = "finished" if remark.passed else "open"
                self._settle_verdict()
            case DeadEnd():
                self._by_veto[remark.note].append(remark)
                self.dead.update(dict.fromkeys(remark.thoughts, remark))
                self.dead_end_changes += 1
                self._settle_verdict()

    def _update(self, remark: Remark, update: e.Update) -> None:
        self.changed.append(remark)
        self._touch(remark)
        if not apply_update(remark, update):
            return
        if isinstance(update, e.NoteEdited):
            # It is queued again if its reply was cancelled, and a retry must not carry it twice.
            self.last_sent = [each for each in self.last_sent if each != remark.id]
        elif isinstance(update, e.NoteDelivered):
            self.last_sent.append(remark.id)
        elif isinstance(update, e.DeadEndLifted):
            self.dead = {thought_id: end for end in self.all(DeadEnd) for thought_id in end.thoughts}
            self.dead_end_changes += 1
            self._settle_verdict()
        elif remark is self.question:
            self.question = None

    def _touch(self, remark: Remark) -> None:
        self.touched.append(remark)
        if self.conversation:
            covered = remark.thoughts if isinstance(remark, DeadEnd) else ()
            self.story.changed += dict.fromkeys(map(self.story.turn_of, (remark.anchor, *covered)))

    def _resolve_critiques(self, thought_id: int) -> None:
        for extension in self.on(thought_id, Extension):
            extension.resolved = extension.type == "critique" and extension.on is not None

    def _settle_verdict(self) -> None:
        """The winning path is that of the last passed audit, for as long as no dead end lies on it."""
        last = next((audit for audit in reversed(self.all(Audit)) if audit.passed), None)
        self.verdict = last if last and self.dead.keys().isdisjoint(last.path) else None
        self.winning = frozenset(self.verdict.path if self.verdict else ())

    def shed(self) -> None:
        """Drop the old records that appending does not need, so that a conversation of any size fits in memory."""
        self.arrivals.clear()
        self.changed.clear()
        self.story.changed.clear()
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
        self._last_shed = self.last_remark - _KEPT_WHEN_SHEDDING
        self.remarks = {
            key: remark
            for key, remark in self.remarks.items()
            if isinstance(remark, DeadEnd | Notice) or key > self._last_shed
        }
        self._by_anchor.clear()
        for remark in self.remarks.values():
            self._by_anchor.setdefault(remark.anchor, []).append(remark)
        for kind, remarks in self._by_kind.items():
            self._by_kind[kind] = [remark for remark in remarks if remark.id in self.remarks]
        self.story.shed(kept, set(self.remarks), _KEPT_WHEN_SHEDDING)
        self.story.spending.keep_only([*self.thoughts.values(), *(each.call for each in self.story.steps.values())])
