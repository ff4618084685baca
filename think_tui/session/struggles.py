"""Finding the struggles of a turn, and the tries in each."""

from typing import NamedTuple

from think_tui.checks.judging import CheckResult
from think_tui.session.project_paths import is_code
from think_tui.session.standing_results import StandingResult, StandingResults
from think_tui.session.turns import Step, Struggle, Turn
from think_tui.text.display import shorten


class _Progress(NamedTuple):
    """How many calls of the turn had changed files by then, how many with more than debug prints, and how many ran."""

    edits: int = 0
    real_edits: int = 0
    commands: int = 0


class StruggleFinder:
    """Takes a turn's steps in the order of their calls, whatever the order of their results.

    A struggle lasts for as long as its failure stands, by the same rules as the verdict's.
    It adds to `revised` each earlier step that turns out to be a check, or not to be one.
    """

    def __init__(self, turn: Turn, revised: list[Step]) -> None:
        self._turn = turn
        self._revised = revised
        self._start()

    def _start(self) -> None:
        self._turn.struggles, self._turn.checks = [], []
        self._last_id = self._first_failure = self._last_result = 0
        self._now = _Progress()
        self._standing = StandingResults()
        self._open: dict[StandingResult, list[Struggle]] = {}
        self._last_runs: dict[Struggle, tuple[CheckResult, _Progress]] = {}
        self._failed_commands: dict[str, tuple[Step, _Progress]] = {}
        self._proven: set[str] = set()

    def take(self, step: Step) -> None:
        if not (step.has_changed_files or step.kind == "command"):
            return
        if step.call.id <= self._last_id:
            self.redo()
            return
        self._last_id = step.call.id
        self._first_failure = self._first_failure or step.call.id * (step.verdict == "failed")
        is_late = bool(step.effects) and all(each.is_late for each in step.effects)
        if not is_late:
            self._take_changes(step)
        if step.is_known_check or self._proves_a_check(step):
            self._check(step, self._now)
        if step.check or step.verdict == "failed":
            self._last_result = step.call.id
        if is_late:
            self._take_changes(step)
        self._now = self._now._replace(commands=self._now.commands + 1)

    def take_late_changes(self, step: Step, had_changes: bool) -> bool:
        """Take in other changes of a step that was taken before. Returns False if that needs a `redo`."""
        if not self._first_failure or step.call.id < self._first_failure:
            return True
        if had_changes or step.call.id <= self._last_result:
            return False
        self._take_changes(step)
        return True

    def redo(self) -> None:
        self._start()
        before = [step.check for step in self._turn.steps]
        for step in self._turn.steps:
            step.check, step.struggle, step.try_number, step.try_outcome = None, None, 0, None
        for step in sorted(self._turn.steps, key=lambda each: each.call.id):
            if step.call.state != "running":
                self.take(step)
        self._revised += (step for step, check in zip(self._turn.steps, before, strict=True) if step.check != check)

    @property
    def _open_struggles(self) -> list[Struggle]:
        return [struggle for struggles in self._open.values() for struggle in struggles]

    def _take_changes(self, step: Step) -> None:
        if not step.has_changed_files:
            return
        changes_code = any(is_code(each.path) for each in step.effects) or not step.effects
        is_real = changes_code and not step.is_incidental
        self._now = self._now._replace(edits=self._now.edits + 1, real_edits=self._now.real_edits + is_real)
        for settled in self._standing.take_removal(removed) if (removed := step.removed_paths) else ():
            for struggle in self._open.pop(settled, ()):
                struggle.is_removed = struggle not in self._open_struggles
        for struggle in self._open_struggles:
            struggle.is_outdated |= changes_code

    def _proves_a_check(self, step: Step) -> bool:
        """Whether an unknown command counts as a check: it does once it has failed, and runs again after an edit."""
        if not step.results or step.git_commands or step.results[-1].check.only_mends:
            return False
        key = step.results[-1].check.key
        if (earlier := self._failed_commands.pop(key, None)) and earlier[1].edits < self._now.edits:
            self._proven.add(key)
            self._check(*earlier)
            self._revised.append(earlier[0])
        if key not in self._proven and step.verdict == "failed":
            self._failed_commands[key] = (step, self._now)
        return key in self._proven

    def _check(self, step: Step, now: _Progress) -> None:
        step.check = step.verdict
        self._turn.checks.append(step)
        for result in step.results:
            if result.state != "unknown" and not (result.check.is_stashed or result.check.only_mends):
                self._take_result(step, result, now)

    def _take_result(self, step: Step, result: CheckResult, now: _Progress) -> None:
        replaced = self._standing.take(result, step.call.id)
        struggles = list(dict.fromkeys(struggle for each in replaced for struggle in self._open.pop(each, ())))
        if result.state == "passed":
            struggles = [each for each in struggles if each not in self._open_struggles]
        else:
            # A narrower run of what fails belongs to the same struggle, though it does not replace the wider one.
            wider = (found for each, found in self._open.items() if each.check.covers(result.check))
            struggles = struggles or next(wider, [])
            if not struggles:
                struggles = [Struggle([], _name_of(result))]
                self._turn.struggles += struggles
            self._open[self._standing.results[-1]] = struggles
        for struggle in reversed(struggles):
            self._add_run(struggle, step, result, now)

    def _add_run(self, struggle: Struggle, step: Step, result: CheckResult, now: _Progress) -> None:
        before, then = self._last_runs.get(struggle, (result, now))
        is_again = step in struggle.checks[-1:]
        if now.edits > then.edits and not is_again:
            struggle.tries = step.try_number = struggle.tries + 1
            if result.state == "passed":
                step.try_outcome = step.try_outcome or "passed"
            elif now.real_edits > then.real_edits and _fails_as(step, result, struggle.checks[-1], before):
                # A failed try is no dead end, and any other failure is progress.
                step.try_outcome = "failed"
        struggle.is_fixed, struggle.is_outdated = result.state == "passed", False
        struggle.is_flaky = result.check.is_same(before.check) and now.commands == then.commands + 1
        if struggle.checks and result.check.covers(before.check):
            first, names = struggle.checks[0].failing, {name for name, _ in result.failures.tests}
            struggle.has_moved_on = bool(first and names) and result.failures.is_whole and names.isdisjoint(first)
        self._last_runs[struggle] = result, now
        if not is_again:
            struggle.checks.append(step)
        if step.struggle is None or step.struggle.is_fixed or result.state == "failed":
            step.struggle = struggle


def _fails_as(step: Step, result: CheckResult, earlier: Step, before: CheckResult) -> bool:
    """Whether each test that failed still does, and no fewer in all. With none named, the output is the same."""
    ours, theirs = result.failures, before.failures
    if ours.total is not None and theirs.total is not None and ours.total < theirs.total:
        return False
    if theirs.tests:
        return {name for name, _ in theirs.tests} <= {name for name, _ in ours.tests}
    return earlier.failure != "" and earlier.failure == step.failure


def _name_of(result: CheckResult) -> str:
    first, *others = [name for name, _ in result.failures.tests] or [result.check.key]
    return f"{shorten(first, 80)} and {len(others)} more fail" if others else f"{shorten(first, 80)} fails"
