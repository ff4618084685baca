"""A conversation as turns, struggles and undone edits.

All of it is worked out from the stored facts, so that better rules also improve old conversations.
"""

import re
from collections.abc import Sequence
from typing import Any

from think_tui.checks.commands import read_command
from think_tui.checks.verdicts import failing_tests, judge
from think_tui.session import edits
from think_tui.session.activity import FileChange, PlanItem, Tokens, ToolCall
from think_tui.session.facts import CallEnded, CallStarted, CallStopped, Diffs, Files, PlanSet
from think_tui.session.records import Thought
from think_tui.session.struggles import StruggleFinder
from think_tui.session.turns import Step, Turn
from think_tui.text.display import relative

# Not taken as signs, as they mostly mislead in real logs: "Actually", "Wait", hedging, `git stash`, `git restore`.
# Left for `re` to compile at first use, as most sessions are no conversations.
_OWNS_A_MISTAKE = (
    r"(?=[IMm][ y])\b(?:I was (?:wrong|mistaken)|I mis(?:read|understood|interpreted|diagnosed|counted)"
    r"|I made a mistake|I (?:incorrectly|wrongly|mistakenly) \w+|[Mm]y (?:mistake|bad)\b)"
)
_CONCEDES = r"(?i)\W*(?:(?:ah|oh|yes|yeah|ok)\W+)?(?:you(?:['’]re| are) (?:\w+ )?(?:right|correct)|good catch)\b"
# After such a prompt, taking an edit out is no undo.
_SPLITS_COMMITS = r"(?i)\b(?:split|break up|separate)\w*\b[^.\n]{0,80}\bcommits?\b"
_DURATION = r"(?<![\d.])[\d.]++ ?m?s\b"
_MOST_NAMES = 200


class Story:
    """A conversation's turns and steps.

    `changed` lists the turns to draw again, and `revised` the earlier steps that the last event changed.
    It `has_gaps` once an event has touched something that was shed, so that its steps must be worked out anew.
    """

    def __init__(self) -> None:
        self.directory: str | None = None
        self.title: str | None = None
        self.git_branch: str | None = None
        self.tokens: Tokens | None = None
        self.plan: Sequence[PlanItem] = ()
        self.turns: list[Turn] = []
        self.steps: dict[int, Step] = {}
        self.stops: dict[int, CallStopped] = {}
        self.corrections: set[int] = set()
        self.has_reasoning = False
        self.changed: list[Turn] = []
        self.revised: list[Step] = []
        self.has_gaps = False
        self._shed_edits: set[int] = set()
        self._turn_of: dict[int, Turn] = {}
        self._finders: dict[Turn, StruggleFinder] = {}
        self._edits: dict[tuple[str, str, str], tuple[Step, edits.EditDigest]] = {}

    @property
    def checks(self) -> list[Step]:
        found = (check for turn in self.turns if not turn.is_rewound for check in turn.checks)
        return sorted(found, key=lambda each: each.call.id)

    def turn_of(self, thought_id: int) -> Turn:
        if turn := self._turn_of.get(thought_id):
            return turn
        if not self.turns:
            self.turns.append(Turn(None))
        return self.turns[-1 if thought_id else 0]

    def add_thought(self, thought: Thought, is_late: bool) -> None:
        """Put a thought in its turn. One that `is_late`, found by reading a log again, goes after its parent."""
        heads_a_turn = thought.kind == "prompt" and thought.agent is None
        if is_late:
            turn = self._insert(thought, heads_a_turn)
        else:
            if heads_a_turn:
                self.turns.append(Turn(thought))
            turn = self.turns[-1] if heads_a_turn else self.turn_of(thought.parent or 0)
            turn.thoughts.append(thought)
        self._turn_of[thought.id] = turn
        self.read_text(thought)

    def read_text(self, thought: Thought) -> None:
        self.has_reasoning |= thought.kind == "native"
        self.changed.append(self.turn_of(thought.id))
        if thought.kind in ("native", "said") and (
            re.search(_OWNS_A_MISTAKE, thought.text) or (thought.kind == "said" and re.match(_CONCEDES, thought.text))
        ):
            self.corrections.add(thought.id)

    def _insert(self, thought: Thought, heads_a_turn: bool) -> Turn:
        before = self.turn_of(thought.parent or 0)
        place = next((at for at, each in enumerate(before.thoughts, 1) if each.id == thought.parent), 0)
        if not heads_a_turn and (place or before.prompt is None):
            before.thoughts.insert(place, thought)
            return before
        turn = Turn(thought if heads_a_turn else None, [thought])
        if place or before.prompt is None:
            turn.thoughts += before.thoughts[place:]
            del before.thoughts[place:]
        self.turns.insert(self.turns.index(before) + bool(place or before.prompt is None), turn)
        self._turn_of |= {each.id: turn for each in turn.thoughts}
        for step in before.steps:
            step.turn = self._turn_of.get(step.call.anchor, before)
        turn.steps = [each for each in before.steps if each.turn is turn]
        before.steps = [each for each in before.steps if each.turn is before]
        self._finder(before).redo()
        self.changed.append(before)
        if not (before.thoughts or before.steps):
            self.turns.remove(before)
        return turn

    def add_call(self, call: ToolCall) -> None:
        step = self.steps[call.id] = Step(call, self.turn_of(call.anchor))
        step.turn.steps.append(step)

    def take_start(self, started: CallStarted, seq: int) -> Step | None:
        """Fill in what a call asked for. Returns its step, unless that was shed."""
        if (step := self.steps.get(started.id)) is None:
            self.has_gaps = True
            return None
        step.call.record, step.call.model = started.record, started.model
        step.call_id, step.kind, step.subject = started.call_id, started.kind, started.subject
        step.is_shell = started.kind == "command"
        if step.is_shell:
            command = read_command(started.subject)
            step.kind, step.pattern, step.is_masked = command.kind, command.pattern, command.is_masked
            step.paths = [relative(path, self.directory) for path in command.paths]
            if command.kind == "command":
                step.check_key, step.is_known_check, step.runs_tests = command.key, command.is_check, command.runs_tests
        elif started.kind == "search":
            step.pattern = started.subject
        elif started.kind in ("read", "edit"):
            step.subject = relative(started.subject, self.directory)
            step.paths = [step.subject] if step.subject else []
        self._take_diffs(step, started.diffs, started.files, seq)
        self.changed.append(step.turn)
        return step

    def take_end(self, ended: CallEnded, seq: int) -> Step | None:
        """Fill in how a call ended, and judge it if it is a check. Returns its step, unless that was shed."""
        if (step := self.steps.get(ended.id)) is None:
            self.has_gaps = True
            return None
        call = step.call
        call.state, call.result, call.link = ended.state, ended.result, ended.link
        call.text = "" if ended.link else call.text
        step.exit_code, step.seconds, step.refusal = ended.exit_code, ended.seconds, ended.refusal
        step.is_backgrounded, step.output_seq = ended.is_backgrounded, seq
        self._take_diffs(step, ended.diffs, ended.files, seq)
        if step.check_key and ended.refusal is None and not (ended.is_backgrounded or ended.link):
            step.verdict = judge(read_command(step.subject), ended.exit_code, ended.output, ended.state == "done")
        if step.verdict == "failed":
            step.failing = failing_tests(ended.output)[:_MOST_NAMES]
        if step.verdict == "failed" or ended.state == "failed":
            step.failure = edits.signature(re.sub(_DURATION, "", ended.output))
        self._finder(step.turn).take(step)
        self.changed.append(step.turn)
        return step

    def _take_diffs(self, step: Step, diffs: Diffs, files: Files, seq: int) -> None:
        if not files:
            return
        step.files = [FileChange(relative(path, self.directory), added, removed) for path, added, removed in files]
        step.paths, step.diff_seq = [each.path for each in step.files], seq
        changes = [(relative(path, self.directory), edits.lines_of(hunks)) for path, hunks in diffs]
        step.edit_digests = [edits.digest_of(path, lines) for path, lines in changes if not edits.is_incidental(lines)]
        step.is_incidental = not step.edit_digests and any(lines.added or lines.removed for _, lines in changes)

    def find_undone(self, step: Step) -> tuple[Step, str] | None:
        """The earlier edit of which this one is the inverse, and the file in which it is."""
        found = None
        for digest in step.edit_digests if step.is_applied_edit else ():
            if digest.added == digest.removed:
                continue
            self.has_gaps |= hash((digest.path, digest.added, digest.removed)) in self._shed_edits
            earlier, its_digest = self._edits.pop((digest.path, digest.added, digest.removed), (None, digest))
            if earlier and earlier is not step and its_digest.is_undone_by(digest):
                found = earlier, digest.path
            self._edits[digest.path, digest.removed, digest.added] = (step, digest)
        prompt = step.turn.prompt
        return None if found and prompt and re.search(_SPLITS_COMMITS, prompt.text[:2000]) else found

    def take_plan(self, plan: PlanSet) -> None:
        items: Sequence[Any] = plan.items
        self.plan = [PlanItem(*each) for each in items]

    def rewind(self, first: int, last: int) -> list[Thought]:
        """Take back the turns that hold those two thoughts and all between, from `first` on."""
        if not (first in self._turn_of and last in self._turn_of):
            self.has_gaps = True
            return []
        turns = self.turns[self.turns.index(self._turn_of[first]) : self.turns.index(self._turn_of[last]) + 1]
        thoughts = [thought for turn in turns if not turn.is_rewound for thought in turn.thoughts]
        taken = thoughts[next((at for at, each in enumerate(thoughts) if each.id == first), len(thoughts)) :]
        ids = {each.id for each in taken}
        for turn in turns:
            turn.is_rewound |= bool(turn.thoughts) and turn.thoughts[0].id in ids
        self.changed += turns
        self.revised += (step for turn in turns for step in turn.steps)
        self.has_gaps |= any(turn.is_cut for turn in turns)
        return taken

    def _finder(self, turn: Turn) -> StruggleFinder:
        if turn not in self._finders:
            self._finders[turn] = StruggleFinder(turn, self.revised)
        return self._finders[turn]

    def shed(self, thoughts: set[int], remarks: set[int], most_turns: int) -> None:
        """Drop all but those thoughts and remarks, and the prompts of the last turns, which a rewind may name."""
        self.turns = self.turns[-most_turns:]
        self.steps = {key: step for key, step in self.steps.items() if key in remarks}
        self._shed_edits.update(map(hash, self._edits))
        self._edits.clear()
        self._finders.clear()
        self._turn_of.clear()
        for turn in self.turns:
            before = len(turn.thoughts) + len(turn.steps)
            turn.thoughts = [each for each in turn.thoughts if each.id in thoughts or each is turn.prompt]
            turn.steps = [each for each in turn.steps if each.call.id in remarks]
            turn.is_cut |= len(turn.thoughts) + len(turn.steps) < before
            self._turn_of |= {each.id: turn for each in turn.thoughts}
            self._finder(turn).redo()
        self.revised.clear()
