"""Finding the call after which a command first fails, by running it on snapshots."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from think_tui import system
from think_tui.checks.output import failures_in, headline
from think_tui.errors import ThinkError
from think_tui.session.points import Point, before_call
from think_tui.session.turns import Step
from think_tui.snapshots.borrowing import BorrowedTree, give_back
from think_tui.snapshots.history import History
from think_tui.snapshots.journal import Locked, lock
from think_tui.snapshots.places import holds
from think_tui.snapshots.timeline import Interval
from think_tui.snapshots.trees import shifted_in
from think_tui.store.database import Database
from think_tui.text.display import listed, shorten
from think_tui.travel.scratch_copy import ScratchCopy
from think_tui.travel.stillness import agents_in, is_at_work
from think_tui.travel.trial import Trial, run_trial

DEFAULT_SECONDS = 600.0


class BisectProgress(NamedTuple):
    """The run `number` of about `expected`, on the files at `place`. It has no `trial` until it has ended."""

    number: int
    expected: int
    place: str
    trial: Trial | None = None


class Culprit(NamedTuple):
    """Where the command began to fail: `intervals` hold the changes, and `steps` are the calls that may have made them.

    `others` says who else may have. `broke` names what fails.
    """

    intervals: Sequence[Interval]
    steps: Sequence[Step]
    others: Sequence[str]
    files: Sequence[str]
    runs: int
    broke: str

    @property
    def step(self) -> Step | None:
        """The call that did it, if that is known."""
        return self.steps[0] if len(self.steps) == 1 and not self.others else None


@dataclass
class BisectRequest:
    """What to run, and where. An end that is a step is where its checks ran, and None is the first or last snapshot."""

    command: Sequence[str]
    folder: str
    good: Point | Step | None = None
    bad: Point | Step | None = None
    in_place: bool = False
    seconds: float = DEFAULT_SECONDS
    report: Callable[[BisectProgress], object] = lambda progress: None
    stop: threading.Event = field(default_factory=threading.Event)


class Bisection:
    """One search. Making it reads the session, and `run` does not, so that it may go to another thread."""

    def __init__(self, history: History, request: BisectRequest) -> None:
        self._home, self._history, self._request = history.home, history, request
        self._place = history.timeline.place
        if not history.taken:
            why = history.timeline.snapshots[-1].gap
            raise ThinkError(f"Every snapshot of this conversation was missed, the last as {why}.")
        good, good_name = self._end_at(request.good) if request.good else (history.taken[0], "the first snapshot")
        bad, bad_name = (
            self._end_at(request.bad)
            if request.bad
            else (history.after_rewinds(history.last_place), "the last snapshot")
        )
        if good > bad:
            raise ThinkError("The good point must come before the bad one.")
        self._intervals = [
            each for each in history.standing_intervals(good, bad) if each.span[0].tree != each.span[-1].tree
        ]
        self._trees = [history.timeline.snapshots[good].tree, *(each.span[-1].tree for each in self._intervals)]
        if self._trees[0] == self._trees[-1]:
            raise ThinkError("No file that snapshots hold differs between the good point and the bad one.")
        self._names = [
            f"the good end, {good_name}",
            *map(self._name_of, self._intervals[:-1]),
            f"the bad end, {bad_name}",
        ]
        self._directory = history.session.directory
        # After an in-place search, the folder that keeps what others changed meanwhile.
        self.rescued: Path | None = None
        self._trials: dict[str, Trial] = {}

    def _end_at(self, end: Point | Step) -> tuple[int, str]:
        if isinstance(end, Step):
            return self._history.place_at_checks(end), before_call(self._history.session, end).name
        return self._history.place_of(end), end.name

    def _name_of(self, interval: Interval) -> str:
        steps = [each.step for each in interval.calls if each.step]
        return (
            f"after {before_call(self._history.session, steps[-1]).name}"
            if steps
            else "after a change outside any call"
        )

    def run(self) -> Culprit:
        """Run both ends, and then halve what lies between. Raises unless the good end passes and the bad end fails."""
        with self._workplace() as (attempt, remedy):

            def test(at: int, left: int) -> Trial:
                if (tree := self._trees[at]) not in self._trials:
                    number = len(self._trials) + 1
                    progress = BisectProgress(number, number + left, self._names[at])
                    self._request.report(progress)
                    self._trials[tree] = attempt(tree)
                    self._request.report(progress._replace(trial=self._trials[tree]))
                return self._trials[tree]

            low, high = 0, len(self._trees) - 1
            if (first := test(low, 1 + (high - 1).bit_length())).outcome != "passes":
                raise self._wrong_end(low, first, f"Give a later --good point. {remedy()}")
            if (last := test(high, (high - 1).bit_length())).outcome not in ("fails", "ran out of time"):
                raise self._wrong_end(high, last, remedy())
            untested = list(range(low + 1, high))
            while untested := [at for at in untested if low < at < high]:
                trial = test(at := untested.pop(len(untested) // 2), ((len(untested) + 1) // 2).bit_length())
                if trial.outcome == "stops the search":
                    raise self._wrong_end(at, trial, "")
                # Only where the bad end hangs is a slow run known to be the failure that we seek.
                if trial.outcome == "fails" or trial.code is last.code is None:
                    high = at
                elif trial.outcome == "passes":
                    low = at
        return self._culprit(self._intervals[low:high], self._trials[self._trees[high]])

    def _wrong_end(self, at: int, trial: Trial, remedy: str) -> ThinkError:
        said = shorten(headline(trial.output) or trial.output.strip()[-200:], 200).rstrip(".") if trial.code else ""
        how = f" (exit {trial.code}{': ' + said if said else ''})" if trial.code else ""
        remedy = "--timeout gives it longer." if trial.code is None else remedy
        return ThinkError(
            f"The command {trial.outcome} at {self._names[at]}{how}, so no step is named. {remedy}".strip()
        )

    @contextmanager
    def _workplace(self) -> Iterator[tuple[Callable[[str], Trial], Callable[[], str]]]:
        """Give a function that runs the command on a tree, and one that says what the place may lack."""
        request, worktree = self._request, self._place.worktree
        folder = system.real_path(request.folder)
        below = os.path.relpath(folder, worktree) if holds(worktree, folder) else "."
        try:
            with lock(self._place.file("loan"), 0):
                give_back(self._place, is_late=True)
                if request.in_place:
                    yield from self._in_place(os.path.join(worktree, below))
                    return
        except Locked:
            raise ThinkError(f"Another bisect is at work in {worktree}. Wait for it to end.") from None
        with closing(ScratchCopy(self._place)) as copy:
            as_logged = [each for each in [self._directory] if each and system.real_path(each) == worktree]
            words = copy.aimed_here(request.command, *as_logged)

            def attempt(tree: str) -> Trial:
                copy.show(tree)
                return run_trial(
                    words, os.path.normpath(copy.root / below), copy.environment(), request.seconds, request.stop.is_set
                )

            def remedy() -> str:
                lacks = (
                    f" that lacks .git and {listed(copy.left_behind, 4)}" if copy.left_behind else " that lacks .git"
                )
                return f"It ran in a copy{lacks}; --in-place runs it in your own tree."

            yield attempt, remedy

    def _in_place(self, folder: str) -> Iterator[tuple[Callable[[str], Trial], Callable[[], str]]]:
        request, snapshots = self._request, self._history.timeline.snapshots
        self._refuse_under_an_agent()
        untouched = shifted_in(snapshots[self._intervals[0].start :])
        borrowed = BorrowedTree(self._home, self._place, untouched)

        def is_stopped() -> bool:
            if borrowed.is_recalled:
                raise ThinkError("An agent has begun to work in this tree, so the bisect gave it back.")
            return request.stop.is_set()

        def attempt(tree: str) -> Trial:
            borrowed.show(tree)
            return run_trial(request.command, folder, {}, request.seconds, is_stopped, borrowed.note_process)

        try:
            yield attempt, str
        finally:
            borrowed.close()
            self.rescued = borrowed.rescued if borrowed.rescued.exists() else None

    def _refuse_under_an_agent(self) -> None:
        with closing(Database(self._home)) as db:
            for agent, _ in agents_in(db, self._place.worktree):
                if is_at_work(agent):
                    raise ThinkError(
                        f"An agent is at work in this tree ({agent.session}). "
                        "Let it finish or hold it at a call, or leave out --in-place."
                    )

    def _culprit(self, intervals: Sequence[Interval], failure: Trial) -> Culprit:
        steps: list[Step] = []
        others, files = [], []
        for interval in intervals:
            if interval.has_gap:
                others.append("a change made where a snapshot was missed")
                steps += self._history.timeline.unhooked_between(interval.span[0], interval.span[-1])
            for change in self._history.trees.changes(interval.span):
                files.append(change.path)
                makers = interval.makers_of(change.path, change.source)
                steps += (each.step for each in makers if each.step)
                others += ["another agent's call"] * any(each.step is None for each in makers)
                others += ["a change outside any call"] * (not makers and not interval.has_gap)
        failing = [name for name, _ in failures_in(failure.output).tests]
        broke = shorten(failing[0], 80) + f" and {len(failing) - 1} more" * (len(failing) > 1) if failing else ""
        steps = sorted(set(steps), key=lambda each: each.call.id)
        return Culprit(intervals, steps, [*dict.fromkeys(others)], [*dict.fromkeys(files)], len(self._trials), broke)
