"""The verdict on one command."""

from think_tui.checks.judging import CommandEnd, judge, worst
from think_tui.checks.output import failures_in


def verdict_on(command, exit_code, output):
    return worst(judge(command, CommandEnd(exit_code, output)))


def failing_tests(output):
    return tuple(name for name, _ in failures_in(output).tests)
