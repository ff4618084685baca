"""Which changed files to review first, each with the fact that puts it there."""

import posixpath
from typing import NamedTuple

from think_tui.session.changes import Change
from think_tui.session.project_paths import is_code, is_test
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.session.work import Work

_MANY_EDITS = 5
_LAST_FAILURES = 200
_LOCK_FILES = (".lock", ".lockb", "-lock.json", "-lock.yaml", "go.sum")


class ReviewedFile(NamedTuple):
    """A changed file. `reason` is empty for one that is ranked by its size alone."""

    change: Change
    reason: str


def review_order(session: Session, work: Work) -> list[ReviewedFile]:
    """The work's net changes, the one that most needs a look first."""
    facts = _Facts(session, work)
    ranked = [(*facts.about(each), each) for each in session.changes(work.changes)]
    ranked.sort(key=lambda each: (each[0], -(each[2].added or 0) - (each[2].removed or 0)))
    return [ReviewedFile(change, reason) for _, reason, change in ranked]


class _Facts:
    def __init__(self, session: Session, work: Work) -> None:
        self._steps, self._changed, verdict = session.story.steps, work.changes.changed, work.verdict
        self._unchecked = set(verdict.unchecked if verdict.checks else ())
        self._last_check = "the tests" if verdict.tests and verdict.tests.state != "unknown" else "the last check"
        self._failures = [each for each in session.story.checks if each.check == "failed"][-_LAST_FAILURES:]
        standing = {each.call for each in verdict.checks if each.state == "failed"}
        self._standing = [each for each in self._failures if each.call.id in standing]

    def about(self, change: Change) -> tuple[int, str]:
        """The file's rank, and the fact behind it."""
        path, last = change.path, max(change.calls, default=0)
        is_edited, by = change.status == "modified", self._steps.get(last)
        found = (step.bisected for step in map(self._steps.get, change.calls) if step)
        if self._standing and is_code(path) and any(each and not each.rivals for each in found):
            return -1, "by the call that broke it"
        if not change.is_certain:
            return 7, "or by another agent"
        if not is_code(path) or path.endswith(_LOCK_FILES):
            return 9, ""
        if is_test(path) and change.status == "deleted":
            return 0, "a test file, deleted"
        if is_test(path) and is_edited and self._was_edited_after_failing(change):
            return 1, "edited after it failed"
        if any(_names(each, path) for each in self._standing):
            return 2, "named by a failing check"
        if is_edited and by and by.is_shell and self._changed.read.get(path, 0) < last:
            return 3, f"{'changed by a command' if by.effects else 'named only by git'}, never read again"
        if path in self._unchecked:
            return 4, f"{'deleted' if change.status == 'deleted' else 'changed'} after {self._last_check}"
        if change.status == "deleted":
            return 5, "deleted"
        if len(change.calls) >= _MANY_EDITS:
            return 6, f"edited {len(change.calls):,} times"
        return 8 if is_test(path) else 7, ""

    def _was_edited_after_failing(self, change: Change) -> bool:
        """Whether a test failed in the file as the agent found it. Mending a test that it has just written is usual."""
        earlier = (each for each in self._failures if each.runs_tests and each.call.id < change.calls[0])
        return any(_names(each, change.path) for each in earlier)


def _names(failure: Step, path: str) -> bool:
    """Whether a failure names the file. Go gives only its last name, and its folder as the package that fails."""
    places = [place for result in failure.results for place in result.failures.places]
    folder = posixpath.dirname(path)
    packages = places if path.endswith(".go") and folder and not any(each.endswith(".go") for each in places) else []
    is_elsewhere = bool(packages) and not any(each.endswith(posixpath.basename(folder)) for each in packages)
    return not is_elsewhere and any(is_one_file(path, name) for name in failure.failing_files)


def is_one_file(one: str, other: str) -> bool:
    """Whether two paths, each from some folder, may lead to the same file."""
    shorter, longer = sorted((f"/{each}".replace("\\", "/").replace("/./", "/") for each in (one, other)), key=len)
    return longer.endswith(shorter)
