"""The one verdict on a conversation's work: which checks stand, worst first, and whether code changed after them."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from think_tui.checks.check import KINDS, CheckKind, CheckState
from think_tui.session.blocks import Tone
from think_tui.session.standing_results import StandingResult
from think_tui.text.display import counted, shorten

VerdictState = Literal["failing", "passing", "unknown", "none"]
_STATES: dict[CheckState, VerdictState] = {"failed": "failing", "passed": "passing", "unknown": "unknown"}
_WORDS: dict[CheckKind, dict[CheckState, str]] = {
    "test": {"failed": "Tests fail", "passed": "Tests pass", "unknown": "Tests gave no clear result"},
    "build": {"failed": "Build fails", "passed": "Build passes", "unknown": "Build gave no clear result"},
    "type": {"failed": "Types fail", "passed": "Types pass", "unknown": "Types gave no clear result"},
    "lint": {"failed": "Lint fails", "passed": "Lint passes", "unknown": "Lint gave no clear result"},
    "format": {"failed": "Format fails", "passed": "Format passes", "unknown": "Format gave no clear result"},
    "other": {"failed": "A check fails", "passed": "A check passes", "unknown": "A check gave no clear result"},
}
_TONES: dict[CheckState, Tone] = {"failed": "bad", "passed": "good", "unknown": "doubt"}


class StandingCheck(NamedTuple):
    """A result that stands. `changed_since` are the code files that changed after its call.

    One that `is_narrow` ran only the tests or files that its command picks.
    """

    kind: CheckKind
    command: str
    state: CheckState
    call: int
    failing: tuple[str, ...] = ()
    changed_since: tuple[str, ...] = ()
    is_narrow: bool = False


class VerdictLine(NamedTuple):
    """A sentence of the verdict, and the check that it is about, if any."""

    text: str
    tone: Tone
    check: StandingCheck | None = None


class Verdict(NamedTuple):
    """`checks` has the failures first. `unchecked` are the code files that changed after the last tests or check."""

    checks: Sequence[StandingCheck] = ()
    unchecked: Sequence[str] = ()

    @property
    def state(self) -> VerdictState:
        return _STATES[self.checks[0].state] if self.checks else "none"

    @property
    def is_stale(self) -> bool:
        return bool(self.checks and self.unchecked)

    @property
    def tests(self) -> StandingCheck | None:
        return next((each for each in self.checks if each.kind == "test"), None)

    @property
    def tone(self) -> Tone:
        """Green is only for tests that passed on the code as it stands."""
        if self.state == "failing":
            return "bad"
        if self.tests and self.tests.state == "passed" and not self.is_stale:
            return "good"
        return "doubt" if self.checks or self.unchecked else "plain"

    @property
    def label(self) -> str:
        """The verdict in a few words, for a row or a border. Empty if nothing was checked and no code changed."""
        if not self.checks:
            return "not checked" if self.unchecked else ""
        words = _words_for(self.checks[0]).lower().replace("gave no clear result", "unclear")
        if self.state != "passing":
            return words
        if self.is_stale:
            return f"{words}, then code changed"
        if self.tests is None:
            return words if self.checks[0].kind == "other" else f"{words}, no tests"
        return words if self.tests.state == "passed" else f"{words}, tests unclear"

    def lines(self) -> list[VerdictLine]:
        """The verdict in full: each failure, the best pass of each other kind, and what was not checked."""
        shown: dict[object, StandingCheck] = {}
        failed_kinds = {each.kind for each in self.checks if each.state == "failed"}
        for check in self.checks:
            if check.state == "failed":
                shown[check] = check
            elif check.kind not in failed_kinds:
                shown.setdefault(check.kind, check)
        lines = [VerdictLine(_sentence(each), _TONES[each.state], each) for each in shown.values()]
        if not self.checks:
            return [VerdictLine("No check was run", "doubt")] if self.unchecked else []
        if self.tests is None and "other" not in {each.kind for each in self.checks}:
            lines.append(VerdictLine("No tests were run", "doubt"))
        if self.is_stale:
            files = ", ".join(each.rstrip("/").rpartition("/")[2] for each in self.unchecked[:2])
            files = files if len(self.unchecked) <= 2 else counted(len(self.unchecked), "file")
            last = "the tests ran" if self.tests and self.tests.state != "unknown" else "the last check"
            lines.append(VerdictLine(f"Code changed after {last}: {files}", "doubt"))
        return lines


def verdict_of(results: Sequence[StandingResult], changed_after: Callable[[int], tuple[str, ...]]) -> Verdict:
    """The verdict, given the results that stand and the code files that changed after each call."""
    decided = [each for each in results if each.state != "unknown"]
    tests = [each for each in decided if each.check.kind == "test"]
    last = max((each.call for each in tests or decided or results), default=0)
    checks = [
        StandingCheck(
            each.check.kind,
            each.check.key,
            each.state,
            each.call,
            tuple(name for name, _ in each.tests),
            changed_after(each.call),
            _is_narrow(each),
        )
        for each in results
    ]
    return Verdict(sorted(checks, key=_worst_first), changed_after(last))


def _worst_first(check: StandingCheck) -> tuple[object, ...]:
    return (
        list(_STATES).index(check.state),
        KINDS.index(check.kind),
        bool(check.changed_since),
        (check.is_narrow and not check.changed_since),
        -check.call,
    )


def _is_narrow(standing: StandingResult) -> bool:
    scope = standing.check.scope
    are_files = all("." in each.rpartition("/")[2].rstrip(".") and each != scope.folder for each in scope.targets)
    return standing.check.kind == "test" and (bool(scope.picks) or are_files)


def _words_for(check: StandingCheck) -> str:
    return "Chosen tests pass" if check.is_narrow and check.state == "passed" else _WORDS[check.kind][check.state]


def _sentence(check: StandingCheck) -> str:
    if not check.failing:
        return _words_for(check)
    more = f" and {len(check.failing) - 1} more" if len(check.failing) > 1 else ""
    return f"{_words_for(check)}: {shorten(check.failing[0], 80)}{more}"
