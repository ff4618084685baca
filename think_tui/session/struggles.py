"""Finding the struggles of a turn, and the tries in each."""

from typing import NamedTuple

from think_tui.session.turns import Step, Struggle, Turn
from think_tui.text.display import shorten


class _Edits(NamedTuple):
    """How many edits the turn had made by then, and how many of those were more than debug prints."""

    all: int = 0
    real: int = 0


class StruggleFinder:
    """Takes a turn's steps in the order of their calls, whatever the order of their results.

    It adds to `revised` each earlier step that turns out to be a check, or not to be one.
    """

    def __init__(self, turn: Turn, revised: list[Step]) -> None:
        self._turn = turn
        self._revised = revised
        self._start()

    def _start(self) -> None:
        self._turn.struggles, self._turn.checks = [], []
        self._last_id = 0
        self._edits = _Edits()
        self._open: dict[str, tuple[Struggle, _Edits]] = {}
        self._failed_commands: dict[str, tuple[Step, _Edits]] = {}
        self._proven: set[str] = set()

    def take(self, step: Step) -> None:
        if not (step.is_applied_edit or step.check_key):
            return
        if step.call.id <= self._last_id:
            self.redo()
            return
        self._last_id = step.call.id
        if step.is_applied_edit:
            self._edits = _Edits(self._edits.all + 1, self._edits.real + (not step.is_incidental))
            self._outdate()
        elif step.is_known_check or self._proves_a_check(step):
            self._check(step, self._edits)

    def redo(self) -> None:
        self._start()
        before = [step.check for step in self._turn.steps]
        for step in self._turn.steps:
            step.check, step.struggle, step.try_number, step.try_outcome = None, None, 0, None
        for step in sorted(self._turn.steps, key=lambda each: each.call.id):
            if step.call.state != "running":
                self.take(step)
        self._revised += (step for step, check in zip(self._turn.steps, before, strict=True) if step.check != check)

    def _proves_a_check(self, step: Step) -> bool:
        """Whether an unknown command counts as a check: it does once it has failed, and runs again after an edit."""
        key = step.check_key
        if (earlier := self._failed_commands.pop(key, None)) and earlier[1].all < self._edits.all:
            self._proven.add(key)
            self._check(*earlier)
            self._revised.append(earlier[0])
        if key not in self._proven and step.verdict == "failed":
            self._failed_commands[key] = (step, self._edits)
        return key in self._proven

    def _check(self, step: Step, edits: _Edits) -> None:
        step.check = step.verdict
        self._turn.checks.append(step)
        if step.check == "unknown":
            return
        struggle, edits_before = self._open.pop(step.check_key, (None, edits))
        if step.check == "passed":
            self._outdate()
        if struggle is None:
            if step.check == "passed":
                return
            self._turn.struggles.append(struggle := Struggle([], _name_of(step)))
        elif edits.all > edits_before.all:
            struggle.tries = step.try_number = struggle.tries + 1
            if step.check == "passed":
                step.try_outcome = "passed"
            elif edits.real > edits_before.real and _fails_as(step, struggle.checks[-1]):
                # A failed try is no dead end, and any other failure is progress.
                step.try_outcome = "failed"
        struggle.checks.append(step)
        step.struggle, struggle.is_fixed, struggle.is_outdated = struggle, step.check == "passed", False
        if not struggle.is_fixed:
            self._open[step.check_key] = (struggle, edits)

    def _outdate(self) -> None:
        for struggle, _ in self._open.values():
            struggle.is_outdated = True


def _fails_as(step: Step, before: Step) -> bool:
    """Whether every test that failed `before` still fails or, with none named, the output is the same."""
    if before.failing:
        return set(before.failing) <= set(step.failing)
    return before.failure != "" and before.failure == step.failure


def _name_of(step: Step) -> str:
    first, *others = step.failing or [step.check_key]
    return f"{shorten(first, 80)} and {len(others)} more fail" if others else f"{shorten(first, 80)} fails"
