"""The verdict on one command."""

from think_tui.checks.judging import CommandEnd, judge, worst


def verdict_on(command, exit_code, output):
    return worst(judge(command, CommandEnd(exit_code, output)))
