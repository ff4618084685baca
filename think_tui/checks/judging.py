"""How each check of a command ended, by its exit code and its output."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from think_tui.checks.check import KINDS, Check, CheckKind, CheckState
from think_tui.checks.commands import ShellCommand
from think_tui.checks.lines import OutputLines, read_output
from think_tui.checks.output import NAMED, Failures, failures_in
from think_tui.checks.rules import command_rule

# The codes of a command that could not start, or that was timed out, interrupted or killed.
_NOT_ITS_OWN_CODES = (124, 126, 127, 130, 137, 143)


class CommandEnd(NamedTuple):
    """How a command ended. Many agents record no exit code, and tell only that it `has_ended_well`.

    `is_cut` says that the end of the output is missing. `hidden_failure` is the client's word for a failure that it saw
    behind an exit code of 0. The code of a command that `is_backgrounded` is the client's too, and may be a false 0.
    """

    exit_code: int | None
    output: str
    has_ended_well: bool = False
    is_cut: bool = False
    hidden_failure: str | None = None
    is_backgrounded: bool = False


class CheckResult(NamedTuple):
    """How a check ended. A failure that could be any of several checks' has them all as `suspects`."""

    check: Check
    state: CheckState
    failures: Failures = Failures()
    suspects: tuple[Check, ...] = ()


def worst(results: Sequence[CheckResult]) -> CheckState:
    states = {each.state for each in results if not each.check.only_mends}
    return "failed" if "failed" in states else "passed" if states == {"passed"} else "unknown"


def has_a_summary(output: str) -> bool:
    """Whether the output ends as that of a well-known test runner or checker does."""
    printed = read_output(output[-2000:])
    if printed.has(*(f"failures.{kind}" for kind in KINDS if kind != "other")):
        return True
    return any(len(printed.lines[at]) > len("OK") for at in printed.matches("closing"))


def judge(command: ShellCommand, end: CommandEnd) -> list[CheckResult]:
    """The result of each check of the command that may have run."""
    return _Judgement(command, end).results() if command.checks else []


class _Judgement:
    def __init__(self, command: ShellCommand, end: CommandEnd) -> None:
        self._command, self._end = command, end
        self._printed = printed = read_output(end.output)
        self._checks = [each for each in command.checks if not each.only_mends]
        self._failed_kinds = _failed_kinds(printed, end)
        # A sandbox refused it, or its command is missing.
        self._could_not_run = printed.has("refusals") or (printed.has("missing") and not printed.has(*NAMED))

    def results(self) -> list[CheckResult]:
        codes = [self._own_code(each) for each in self._checks]
        open_places = [at for at, code in enumerate(codes) if code != 0]
        blamed = self._blamed(open_places, codes)
        failed = {at for group in blamed for at in group}
        results: list[CheckResult] = []
        for at, check in enumerate(self._checks):
            if group := next((each for each in blamed if each[0] == at), None):
                results.append(self._failure([self._checks[each] for each in group], len(blamed) == 1))
            elif at in failed or any(_stops(self._checks[each], check) for each in failed if each < at):
                continue
            elif codes[at] == 0 or (codes[at] is None and self._has_passed(at, bool(blamed))):
                results += self._pass(check)
            else:
                results.append(CheckResult(check, "unknown"))
        is_done = self._end.exit_code == 0 or (self._end.exit_code is None and self._end.has_ended_well)
        return [CheckResult(each, "passed") for each in self._command.checks if each.only_mends and is_done] + results

    def _own_code(self, check: Check) -> int | None:
        """The check's own exit code, if the command echoes it or ends with it."""
        seen, end, lines = check.visibility, self._end, self._printed.lines
        if seen.code_line:
            echoed = [found[1] for line in lines if (found := re.fullmatch(seen.code_line, line.strip()))]
            alike = [each for each in self._checks if each.visibility.code_line == seen.code_line]
            if len(echoed) == len(alike):
                return int(echoed[alike.index(check)])
        if seen.pass_line in lines:
            return 0
        if seen.fail_line in lines and len(self._checks) == 1:
            return 1
        is_doubted = (end.hidden_failure or end.is_backgrounded) and self._failed_kinds
        return 0 if end.exit_code == 0 and not seen.is_masked and not is_doubted else None

    def _blamed(self, places: list[int], codes: list[int | None]) -> list[list[int]]:
        """For each failure, the place of its check, or the places of those among which that is."""
        if self._could_not_run:
            return []
        kinds, checks, code = self._failed_kinds, self._checks, self._end.exit_code
        groups = [[at] for at in places if codes[at] not in (None, *_NOT_ITS_OWN_CODES)]
        places = [at for at in places if codes[at] is None]
        for kind in (each for each in KINDS if each in kinds and each != "other"):
            groups.append([at for at in places if checks[at].kind == kind])
        if not any(groups):
            unproven = [at for at in places if not self._printed.has(f"successes.{checks[at].kind}")] or places
            if kinds:
                groups = [unproven]
            elif code and code not in _NOT_ITS_OWN_CODES and self._command.is_last and not self._ran_no_tests:
                groups = [[at for at in unproven if not checks[at].visibility.is_masked]]
        return list(filter(None, groups))

    @property
    def _ran_no_tests(self) -> bool:
        printed = self._printed
        counts = [at for at in printed.matches("successes.test") if printed.lines[at] not in ("OK", "PASS")]
        return printed.has("no_tests") and not counts

    def _has_passed(self, at: int, has_another_failed: bool) -> bool:
        """Whether the output shows that a check passed, though its own exit code is not known."""
        check, printed, end = self._checks[at], self._printed, self._end
        later = (each for each in self._checks[at + 1 :] if _stops(check, each) and each.kind != check.kind)
        if any(each.kind in self._failed_kinds or printed.has(f"successes.{each.kind}") for each in later):
            return True
        is_explained = has_another_failed or not (end.exit_code or self._failed_kinds)
        if not is_explained or (end.exit_code is None and not end.has_ended_well) or check.kind in self._failed_kinds:
            return False
        seen = check.visibility
        if command_rule("has_a_threshold").match(check.key) and not printed.has("coverage_table"):
            return False
        successes = printed.matches(*(f"successes.{kind}" for kind in self._kinds_that_speak_for(check)))
        if set(successes) & set(printed.matches("closing")) and not (end.is_cut and not check.tool):
            return True
        if end.is_cut or seen.shows == "some" or self._could_not_run or (end.is_backgrounded and end.exit_code is None):
            return False
        if successes:
            # Complaints that a filter has let through say nothing of a limit on their number.
            return seen.shows == "all" or "--max-warnings" not in check.key
        if check.kind in ("test", "other") or seen.shows != "all" or end.exit_code != 0 or end.is_backgrounded:
            return False
        would_say = command_rule("says_when_it_fails").match(check.key)
        return not printed.lines or bool(would_say and not printed.has("errors"))

    def _kinds_that_speak_for(self, check: Check) -> set[CheckKind]:
        """The kinds of closing words that may be this check's. A lint task may well run a type checker."""
        if check.kind == "test":
            return {"test", "other"}
        taken = {each.kind for each in self._checks}
        free: set[CheckKind] = {kind for kind in KINDS if kind not in taken}
        return {check.kind, *(free if check.kind == "other" else free - {"test"})}

    def _pass(self, check: Check) -> list[CheckResult]:
        if check.kind == "test" and self._ran_no_tests:
            return [CheckResult(check, "unknown")]
        if check.kind != "other":
            return [CheckResult(check, "passed")]
        kinds: list[CheckKind] = [kind for kind in KINDS if kind != "other" and self._printed.has(f"successes.{kind}")]
        return [CheckResult(check._replace(kind=kind), "passed") for kind in kinds or [check.kind]]

    def _failure(self, suspects: list[Check], is_alone: bool) -> CheckResult:
        check, failures = suspects[0], failures_in(self._end.output)
        if failures.tests and not is_alone and check.kind != "test":
            failures = Failures()
        if self._end.is_cut or check.visibility.is_piped:
            failures = failures._replace(is_whole=failures.total is not None and failures.is_whole)
        if len(suspects) > 1:
            kind = check.kind if all(each.kind == check.kind for each in suspects) else "other"
            check = check._replace(kind=kind, key=" && ".join(each.key for each in suspects))
        elif check.kind == "other":
            check = check._replace(kind=next((each for each in KINDS if each in self._failed_kinds), "other"))
        return CheckResult(check, "failed", failures, tuple(suspects) if len(suspects) > 1 else ())


def _stops(earlier: Check, later: Check) -> bool:
    """Whether `later` runs only if `earlier` passes."""
    seen = earlier.visibility
    return earlier.chain == later.chain and (not seen.is_piped or not seen.is_masked or seen == later.visibility)


def _failed_kinds(printed: OutputLines, end: CommandEnd) -> set[CheckKind]:
    """The kinds of check whose failure the output shows. It is `other` where the words could be any check's."""
    kinds = {kind for kind in KINDS if printed.has(f"failures.{kind}")}
    closing = printed.last("closing")
    # A runner's closing summary outranks what was logged before it.
    tests_end = closing if closing in printed.matches("successes.test", "successes.other") else None
    if (test := printed.last("tests")) is not None and (tests_end is None or test > tests_end):
        kinds.add("test")
    if (unclear := printed.last("diagnostics")) is not None and (tests_end is None or unclear > tests_end):
        kinds.add("other")
    if printed.has("stray") and not printed.has("successes.test", "closing"):
        kinds.add("other")
    if end.hidden_failure and tests_end is None:
        kinds.add("test" if "test" in end.hidden_failure else "other")
    return kinds
