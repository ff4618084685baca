"""Which results of checks still stand, as later runs settle earlier ones."""

import posixpath
from collections.abc import Container
from dataclasses import dataclass, field

from think_tui.checks.check import SHALLOW, Check, CheckState
from think_tui.checks.judging import CheckResult
from think_tui.session.project_paths import absolute

_MOST_OF_A_STATE = 200
_LANGUAGES = {
    **dict.fromkeys(("js", "jsx", "ts", "tsx", "mjs", "cjs", "mts"), "javascript"),
    "py": "python",
    "go": "go",
    "rs": "rust",
    "java": "java",
    "kt": "java",
    "cs": "dotnet",
}


@dataclass(eq=False)
class StandingResult:
    """A check's result in the call `call`. Of a failure, the tests, places and suspects that have not passed since."""

    result: CheckResult
    call: int
    tests: list[tuple[str, str]] = field(init=False)
    places: list[str] = field(init=False)
    suspects: list[Check] = field(init=False)

    def __post_init__(self) -> None:
        check, failures = self.result.check, self.result.failures
        self.tests = list(failures.tests)
        self.places = [absolute(each, check.scope.folder) for each in failures.places]
        # What a task checks shows only in the files that it names.
        languages = {_LANGUAGES.get(each.rpartition(".")[2], "") for each in failures.places}
        language = check.language or (languages.pop() if len(languages) == 1 else "")
        self.suspects = list(self.result.suspects) or [check._replace(language=language)]

    @property
    def check(self) -> Check:
        return self.result.check

    @property
    def state(self) -> CheckState:
        return self.result.state

    def is_run_again_by(self, later: Check) -> bool:
        return all(map(later.covers, self.suspects))

    def take_pass(self, later: Check) -> bool:
        """Strike out what a passing run has covered. Returns whether nothing of the failure is left."""
        self.suspects = [each for each in self.suspects if not later.covers(each)]
        if not self.suspects:
            return True
        is_alike = any(later.can_stand_for(each) and later.takes_in(each) for each in self.suspects)
        if not (is_alike and self.result.failures.is_whole):
            return False
        if later.scope.picks:
            is_there = not self.places or any(_reaches(later, each) for each in self.places)
            self.tests = [each for each in self.tests if not (is_there and any(map(later.picks_test, each)))]
            return bool(self.result.failures.tests) and not self.tests
        if not any(later.scope.limits <= each.scope.limits for each in self.suspects):
            return False
        return self._strike([each for each in self.places if _reaches(later, each)])

    def take_removal(self, is_gone: Container[str]) -> bool:
        """Strike out the files that are gone. Returns whether nothing of the failure is left."""
        if all(each in is_gone for each in self.check.scope.targets):
            return True
        return self.result.failures.is_whole and self._strike([each for each in self.places if each in is_gone])

    def _strike(self, places: list[str]) -> bool:
        self.places = [each for each in self.places if each not in places]
        names = [posixpath.basename(each) for each in places]
        self.tests = [test for test in self.tests if not any(f"{name}::" in test[1] for name in names)]
        return bool(places) and not self.places


class StandingResults:
    """The results that no later run has settled, oldest first."""

    def __init__(self) -> None:
        self.results: list[StandingResult] = []

    def take(self, result: CheckResult, call: int, is_a_check: bool = True) -> list[StandingResult]:
        """Take in a result, and return the earlier ones that it replaces.

        What is not known to be a check can settle a failure, but does not stand itself.
        """
        check = result.check
        if any(each.call > call and each.state != "unknown" and each.check.covers(check) for each in self.results):
            return []
        replaced = [each for each in self.results if each.call <= call and _replaces(result, each, call)]
        self.results = [each for each in self.results if each not in replaced]
        if is_a_check and not check.only_mends:
            alike = [each for each in self.results if (each.state, each.check.kind) == (result.state, check.kind)]
            if len(alike) >= _MOST_OF_A_STATE:
                self.results.remove(alike[0])
            self.results.append(StandingResult(result, call))
        return replaced

    def take_removal(self, gone: Container[str]) -> list[StandingResult]:
        """Settle the failures whose files are gone, and return them."""
        settled = [each for each in self.results if each.state != "passed" and each.take_removal(gone)]
        self.results = [each for each in self.results if each not in settled]
        return settled


def _replaces(result: CheckResult, earlier: StandingResult, call: int) -> bool:
    check = result.check
    if earlier.call == call and check.is_same(earlier.check):
        # One run of a task may give a result of each kind. A run in the background gives its result late.
        return check.kind == earlier.check.kind or earlier.state != result.state
    if result.state == "unknown":
        return earlier.state == "unknown" and check.covers(earlier.check)
    if result.state == "passed" and earlier.state == "failed":
        return earlier.take_pass(check)
    return (
        not check.only_mends
        and (not result.suspects or check.is_same(earlier.check))
        and (earlier.is_run_again_by(check) or check.is_same(earlier.check))
    )


def _reaches(check: Check, place: str) -> bool:
    """Whether a check runs on a file, or on a Go package, whose import path only ends like its folder."""
    if check.reaches(place):
        return True
    for target in check.scope.targets:
        part = target.removeprefix(check.scope.folder).removesuffix(SHALLOW)
        if check.language == "go" and part and (place.endswith(part) or (f"{part}/" in place and target[-1] != "*")):
            return True
        # Jest and Vitest take any part of a file's path.
        if check.language == "javascript" and part.strip("/") and part.strip("/") in place[len(check.scope.folder) :]:
            return True
    return False
