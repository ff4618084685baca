"""A conversation as turns, struggles and undone edits.

All of it is worked out from the stored facts, so that better rules also improve old conversations.
"""

import re
from collections.abc import Sequence
from typing import Any

from think_tui.session.activity import PlanItem, Tokens, ToolCall
from think_tui.session.call_reading import read_end, read_seen, read_start
from think_tui.session.changes import ChangeList
from think_tui.session.facts import Bisected, CallEnded, CallStarted, CallStopped, FilesSeen, PlanSet, Rewound
from think_tui.session.file_effects import FileEffect
from think_tui.session.inheritance import Inheritance
from think_tui.session.project_paths import Worktrees, is_code
from think_tui.session.records import Thought
from think_tui.session.spending import Spending
from think_tui.session.struggles import StruggleFinder
from think_tui.session.turns import Step, Turn
from think_tui.session.undos import UndoFinder
from think_tui.session.verdict import Verdict
from think_tui.session.work import Work

# Not taken as signs, as they mostly mislead in real logs: "Actually", "Wait", hedging, `git stash`, `git restore`.
# Left for `re` to compile at first use, as most sessions are no conversations.
_OWNS_A_MISTAKE = (
    r"(?=[IMm][ y])\b(?:I was (?:wrong|mistaken)|I mis(?:read|understood|interpreted|diagnosed|counted)"
    r"|I made a mistake|I (?:incorrectly|wrongly|mistakenly) \w+|[Mm]y (?:mistake|bad)\b)"
)
_CONCEDES = r"(?i)\W*(?:(?:ah|oh|yes|yeah|ok)\W+)?(?:you(?:['’]re| are) (?:\w+ )?(?:right|correct)|good catch)\b"
_MOST_AWAITED = 500


class Story:
    """A conversation's turns and steps.

    `changed` lists the turns to draw again, and `revised` the earlier steps that the last event changed.
    It `has_gaps` once an event has touched something that was shed, so that its steps must be worked out anew.
    """

    def __init__(self) -> None:
        self.directory: str | None = None
        # The project's worktrees other than `directory`, as far as they were known when the log was read.
        self.worktrees: list[str] = []
        self.title: str | None = None
        self.git_branch: str | None = None
        self._all_tokens: Tokens | None = None
        self.spending = Spending()
        self.inheritance = Inheritance()
        # Each rewind of the files, by its notice. The last one stands.
        self.rewinds: dict[int, Rewound] = {}
        self.plan: Sequence[PlanItem] = ()
        self.turns: list[Turn] = []
        self.steps: dict[int, Step] = {}
        self.stops: dict[int, CallStopped] = {}
        self.corrections: set[int] = set()
        self.has_reasoning = False
        self.changed: list[Turn] = []
        self.revised: list[Step] = []
        self.has_gaps = False
        self._turn_of: dict[int, Turn] = {}
        self._finders: dict[Turn, StruggleFinder] = {}
        self._to_redo: set[Turn] = set()
        self._undos = UndoFinder()
        # By call: the seq of the event with its diffs, and the files whose diffs count. Shedding keeps these.
        self.diff_places: dict[int, tuple[int, list[str]]] = {}
        self._meant: dict[int, list[FileEffect]] = {}
        self._is_stashed = self._has_edited = self._was_shed = False
        self._work: Work | None = None
        self._ended: list[Step] = []
        # The calls that the work has taken, and of which snapshots have since told more.
        self._seen_late: list[Step] = []
        self._last_taken: Turn | None = None
        self._verdicts: dict[Turn, Verdict] = {}
        self._turn_changes: dict[Turn, tuple[ChangeList, set[int]]] = {}
        # False once the work has had to be worked out anew from steps of which some were shed.
        self.is_work_whole = True

    @property
    def tokens(self) -> Tokens | None:
        """The tokens spent, less those that a fork has inherited."""
        return self.inheritance.own_part(self._all_tokens)

    def take_tokens(self, tokens: Tokens, thought: int | None) -> None:
        """Count tokens that were spent on that thought, or on one of its calls."""
        self._all_tokens = tokens.plus(self._all_tokens)
        if self.turns:
            self.inheritance.take_tokens(self.turn_of(thought or 0), tokens)

    def inherit(self, until: float | None) -> list[Turn]:
        """Take the turns that began by that time as a parent's. Returns those for which that is a change."""
        self.inheritance.until = until
        turns = [each for each in self.turns if each.is_inherited != self.inheritance.covers(each.began)]
        for turn in turns:
            turn.is_inherited = not turn.is_inherited
        if turns:
            self.redo_work()
        self.changed += turns
        return turns

    @property
    def work(self) -> Work:
        """The changes and the verdict of all calls that were not rewound."""
        return self._catch_up()

    def _catch_up(self) -> Work:
        if self._work is None:
            self._work, self._verdicts = Work(Worktrees(self.directory, self.worktrees)), {}
            self.is_work_whole &= not self._was_shed
            self._ended = sorted(self.steps.values(), key=lambda each: each.output_seq)
            self._seen_late = []
        late, self._seen_late = self._seen_late, []
        for step in late:
            self._work.see(step)
        if late and self._last_taken in self._verdicts and self._last_taken:
            self._verdicts[self._last_taken] = self._work.verdict
        ended, self._ended = [each for each in self._ended if not each.is_rewound], []
        for step, following in zip(ended, [*ended[1:], None], strict=False):
            # A fork's verdict is its own: what it inherited ran in another folder, and perhaps on other files.
            self._work.take(step, with_checks=not step.turn.is_inherited)
            self._last_taken = step.turn
            if step.turn.checks and not (following and following.turn is step.turn):
                self._verdicts[step.turn] = self._work.verdict
        return self._work

    def verdict_after(self, turn: Turn) -> Verdict | None:
        """The verdict as it stood when the turn ended. None if the turn ran no check."""
        work = self.work
        if (turn.is_rewound or turn.is_inherited) and turn.checks:
            return Work(work.worktrees, turn.steps).verdict
        return self._verdicts.get(turn)

    def changes_in(self, turn: Turn) -> ChangeList:
        """What the turn changed, from where the files stood when it began."""
        if turn not in self._turn_changes:
            self._turn_changes[turn] = ChangeList(self.work.worktrees), set()
        changes, taken = self._turn_changes[turn]
        standing = (each for each in turn.steps if not each.is_put_back)
        for step in (each for each in standing if (each.output_seq or each.seen) and each.call.id not in taken):
            changes.take(step)
            taken.add(step.call.id)
        return changes

    def take_worktree(self, worktree: str | None) -> None:
        """Learn of another worktree or, with None, of the directory. A follower notes one before any call in it."""
        if worktree and self._was_shed:
            self.work.worktrees.add(worktree)
        else:
            self.redo_work()

    def redo_work(self) -> None:
        """Have the changes and the verdict worked out anew, as something that they rest on has changed."""
        self._work, self._turn_changes = None, {}
        self.has_gaps |= self._was_shed

    @property
    def checks(self) -> list[Step]:
        found = (each for turn in self.turns if not turn.is_inherited for each in turn.checks if not each.is_rewound)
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
        self.inheritance.take_row(turn, thought.at, thought.kind != "prompt")
        self.read_text(thought)

    def read_text(self, thought: Thought) -> None:
        self.has_reasoning |= thought.kind == "native"
        self.changed.append(self.turn_of(thought.id))
        if thought.kind in ("native", "said") and (
            re.search(_OWNS_A_MISTAKE, thought.text) or (thought.kind == "said" and re.match(_CONCEDES, thought.text))
        ):
            self.corrections.add(thought.id)

    def _insert(self, thought: Thought, heads_a_turn: bool) -> Turn:
        # The row of the turn that it splits must be made again, and no record of that turn is touched.
        self.has_gaps = True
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
        self.redo_work()
        self.changed.append(before)
        if not (before.thoughts or before.steps):
            self.turns.remove(before)
        return turn

    def add_call(self, call: ToolCall) -> None:
        step = self.steps[call.id] = Step(call, self.turn_of(call.anchor))
        step.turn.steps.append(step)
        self.inheritance.take_row(step.turn, call.at, False)

    def take_start(self, started: CallStarted, seq: int) -> Step | None:
        """Fill in what a call asked for. Returns its step, unless that was shed."""
        if (step := self.steps.get(started.id)) is None:
            self.has_gaps = True
            return None
        self._meant[started.id] = read_start(step, started, seq, self.directory)
        self.changed.append(step.turn)
        return step

    def take_end(self, ended: CallEnded, seq: int) -> Step | None:
        """Fill in how a call ended, and judge it if it is a check. Returns its step, unless that was shed."""
        if (step := self.steps.get(ended.id)) is None:
            self.has_gaps = True
            return None
        if step.output_seq and not step.is_backgrounded:
            self.redo_work()
        seen_seq = step.diff_seq
        read_end(step, ended, seq, self.directory, self._meant.pop(ended.id, []), self._is_stashed)
        if step.seen:
            read_seen(step, step.seen, self.directory)
            step.diff_seq = seen_seq
        self._place_diffs(step)
        self._note_stashes(step)
        self._finder(step.turn).take(step)
        self._ended.append(step)
        self.changed.append(step.turn)
        return step

    def take_seen(self, seen: FilesSeen, seq: int) -> None:
        """Fill in what snapshots show that a call changed."""
        if step := self.steps.get(seen.id):
            self._see(step, seen, seq)
        else:
            self.has_gaps = True
        while self._to_redo and not seen.has_sequel:
            self._finder(self._to_redo.pop()).redo()

    def _see(self, step: Step, seen: FilesSeen, seq: int) -> None:
        before, had_changed_files = _effect_on_checks(step), step.has_changed_files
        read_seen(step, seen, self.directory)
        step.diff_seq = seq if step.effects or step.is_shell else step.diff_seq
        self._place_diffs(step)
        rivals = {each for file in step.seen.files for each in file.rivals} if step.seen else ()
        for rival in filter(None, map(self.steps.get, rivals)):
            rival.rival_of = sorted({*rival.rival_of, seen.id})
        if _effect_on_checks(step) != before and not self._finder(step.turn).take_late_changes(step, had_changed_files):
            self._to_redo.add(step.turn)
        if step.turn in self._turn_changes and not step.is_put_back:
            self._turn_changes[step.turn][0].see(step)
        if self._work and step not in self._ended[-_MOST_AWAITED:] and not step.is_rewound:
            self._seen_late.append(step)
            # The verdicts of the turns since were worked out without it.
            if step.turn is not self._last_taken and _effect_on_checks(step) != before:
                self.redo_work()
        self.changed.append(step.turn)
        self.revised.append(step)

    def take_bisection(self, found: Bisected) -> None:
        for step in self.steps.values():
            if step.call.id == found.id or (step.bisected and step.bisected.command == found.command):
                step.bisected = found if step.call.id == found.id else None
                self.changed.append(step.turn)

    def _place_diffs(self, step: Step) -> None:
        # The client's diff of a move shows the whole file as deleted and as added, and does not count.
        if (diffed := [each.path for each in step.effects if each.has_diff]) or step.seen:
            self.diff_places[step.call.id] = step.diff_seq, diffed

    def _note_stashes(self, step: Step) -> None:
        """Track whether the agent's edits are stashed. An edit that follows starts the work afresh."""
        if step.has_changed_files:
            self._is_stashed, self._has_edited = False, True
        for verb in (each.verb for each in step.git_commands if step.refusal is None):
            if verb in ("stash", "unstash"):
                self._is_stashed = verb == "stash" and self._has_edited

    def find_undone(self, step: Step) -> tuple[Step, str] | None:
        self.has_gaps |= self._undos.may_undo_what_was_shed(step)
        return self._undos.find(step)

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
        self.redo_work()
        self.changed += turns
        self.revised += (step for turn in turns for step in turn.steps)
        self.has_gaps |= any(turn.is_cut for turn in turns)
        return taken

    def take_rewound(self, rewound: Rewound) -> None:
        """Take back the calls whose changes a rewind of the files has undone, and let all others stand."""
        self.rewinds[rewound.id] = rewound
        calls = set(rewound.calls)
        flipped = [step for key, step in self.steps.items() if step.is_put_back != (key in calls)]
        for step in flipped:
            step.is_put_back = not step.is_put_back
        self.redo_work()
        self.changed += self.turns
        self.revised += flipped

    def _finder(self, turn: Turn) -> StruggleFinder:
        if turn not in self._finders:
            self._finders[turn] = StruggleFinder(turn, self.revised)
        return self._finders[turn]

    def shed(self, thoughts: set[int], remarks: set[int], most_turns: int) -> None:
        """Drop all but those thoughts and remarks, and the prompts of the last turns, which a rewind may name."""
        self._catch_up()
        self._was_shed = True
        self._verdicts, self._turn_changes = {}, {}
        self.turns = self.turns[-most_turns:]
        # A call that is not over may yet give a result.
        unended = [key for key, step in self.steps.items() if step.is_known_check and step.exit_code is None]
        kept = remarks | set(unended[-most_turns:])
        self.steps = {key: step for key, step in self.steps.items() if key in kept}
        self._meant = {key: effects for key, effects in self._meant.items() if key in kept}
        self._undos.shed()
        self._finders.clear()
        self._turn_of.clear()
        for turn in self.turns:
            before = len(turn.thoughts) + len(turn.steps)
            turn.has_cut_struggle |= any(
                each.checks[0].call.id not in remarks and (not each.is_fixed or each.checks[-1].call.id in remarks)
                for each in turn.struggles
            )
            turn.thoughts = [each for each in turn.thoughts if each.id in thoughts or each is turn.prompt]
            turn.steps = [each for each in turn.steps if each.call.id in remarks]
            turn.is_cut |= len(turn.thoughts) + len(turn.steps) < before
            self._turn_of |= {each.id: turn for each in turn.thoughts}
            self._finder(turn).redo()
        self.revised.clear()


def _effect_on_checks(step: Step) -> tuple[bool, ...]:
    """All that a turn's struggles take from a call's changes."""
    effects = [each for each in step.effects if each.is_certain]
    is_late, has_code = all(each.is_late for each in effects), any(is_code(each.path) for each in effects)
    return step.has_changed_files, is_late and step.is_known_check, has_code, step.removed_paths is not None
