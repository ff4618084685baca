"""What a conversation's calls add up to: the files that changed, and the verdict of the checks."""

from collections.abc import Iterable
from functools import partial

from think_tui.checks.judging import CheckResult
from think_tui.session.changed_files import Moment
from think_tui.session.changes import ChangeList
from think_tui.session.project_paths import Worktrees, is_code
from think_tui.session.standing_results import StandingResults
from think_tui.session.turns import Step
from think_tui.session.verdict import Verdict, verdict_of


class Work:
    """Takes calls as they end. It keeps only their ids, so it outlasts the steps that a follower sheds."""

    def __init__(self, worktrees: Worktrees, steps: Iterable[Step] = ()) -> None:
        self.changes = ChangeList(worktrees)
        self.worktrees = worktrees
        self._standing = StandingResults()
        self._in_background: set[int] = set()
        self._verdict: Verdict | None = None
        for step in steps:
            self.take(step)

    @property
    def verdict(self) -> Verdict:
        if self._verdict is None:
            self._verdict = verdict_of(
                self._standing.results, partial(self._code_changed_after, self._logged_changes())
            )
        return self._verdict

    def take(self, step: Step, with_checks: bool = True) -> None:
        call = step.call.id
        if step.results or step.effects or step.git_commands or step.seen:
            self._verdict = None
        if call not in self._in_background:
            self.changes.take(step)
        if step.is_backgrounded:
            self._in_background.add(call)
        for result in filter(self._is_of_the_work, step.results if with_checks else ()):
            if step.check or result.state == "passed":
                self._standing.take(result, call, is_a_check=step.check is not None)
        if removed := step.removed_paths:
            self._standing.take_removal(removed)

    def see(self, step: Step) -> None:
        """Take in what snapshots show of a call that was taken before."""
        self._verdict = None
        self.changes.see(step)
        if removed := step.removed_paths:
            self._standing.take_removal(removed)

    def _is_of_the_work(self, result: CheckResult) -> bool:
        check = result.check
        return not check.is_stashed and not all(map(self.worktrees.is_scratch, check.scope.targets))

    def _code_changed_after(self, logged: dict[str, Moment], call: int) -> tuple[str, ...]:
        told = [path for path, at in logged.items() if at > (call, False)]
        seen = self.changes.seen.code_changed_after(call)
        return tuple(dict.fromkeys([*told, *seen]) if seen else told)

    def _logged_changes(self) -> dict[str, Moment]:
        """When each code file last changed, where only the log tells. Taking a change back counts if it was checked."""
        changed, runs = self.changes.changed, [(each.call, False) for each in self._standing.results]
        moments = {
            path: taken_back
            for path, (made, taken_back) in changed.reverted.items()
            if any(made <= run < taken_back for run in runs)
        }
        moments |= {path: max(file.at, moments.get(path, file.at)) for path, file in changed.files.items()}
        return {path: at for path, at in moments.items() if is_code(path) and not self.changes.seen.covers(at[0], path)}
