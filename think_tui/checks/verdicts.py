"""What a command's output says: its verdict, what fails, and the part worth keeping."""

from collections.abc import Iterator
from typing import Literal

from think_tui.checks.commands import ShellCommand
from think_tui.checks.lines import OutputLines, bare, read_output

MOST_KEPT = 4000
# With a line over for each, and seven lines of evidence, these stay within MOST_KEPT.
_ROOM_FOR_TESTS = 1000
_ROOM_FOR_FILES = 600
_NAMED = ("tests", "diagnostics")
_FAILURES = (*_NAMED, "failures")
_EVIDENCE = (("refusals",), ("missing",), _NAMED, ("failures",), ("successes",), ("numbered_summary",))


def judge(
    command: ShellCommand, exit_code: int | None, output: str, has_ended_well: bool = False
) -> Literal["passed", "failed", "unknown"]:
    """Whether the command passed or failed, by its exit code and its output.

    Many agents record no exit code. If such a call `has_ended_well`, a check's own summary can still pass it.
    """
    if command.kind != "command":
        # What a file holds is no verdict, and a search that finds nothing exits 1.
        return "passed" if exit_code == 0 else "unknown"
    printed = read_output(output)
    # The check never ran: a sandbox refused it, or its command is missing.
    if printed.has("refusals") or (printed.has("missing") and not printed.has(*_NAMED)):
        return "unknown"
    if exit_code == 0 and not command.is_masked:
        return "passed"
    if printed.has(*_FAILURES):
        return "failed"
    if exit_code and not command.is_masked and command.is_last:
        return "failed"
    is_silent_build = command.is_check and not command.runs_tests and not printed.lines
    if exit_code == 0 and (is_silent_build or printed.has("successes")):
        return "passed"
    if exit_code is None and has_ended_well and command.is_check and printed.has("successes"):
        return "passed"
    return "unknown"


def failing_tests(output: str) -> tuple[str, ...]:
    """The names of the first tests that fail: as many as are named in 1,000 characters of lines."""
    printed = read_output(output)
    return tuple(printed.names(_test_rule(printed), _ROOM_FOR_TESTS))


def failing_files(output: str) -> tuple[str, ...]:
    """The first files that a failure names, as the tool wrote them, less those of libraries."""
    printed = read_output(output)
    return () if _reads_as_pass(printed) else tuple(printed.names("files", _ROOM_FOR_FILES))


def headline(output: str) -> str:
    """The one line that best says how the command ended."""
    printed = read_output(output)
    at = _headline(printed)
    return "" if at is None else " ".join(bare(printed.lines[at]).strip("=_").split())


def excerpt(output: str) -> str:
    """The lines of the output that are worth keeping, in their order, with `…` where some are left out."""
    printed = read_output(output)
    if len(printed.lines) <= 1:
        return "".join(printed.lines)
    kept: set[int] = set()
    room, count = MOST_KEPT, len(printed.lines)
    for at in _by_worth(printed):
        if at not in kept and at is not None and 0 <= at < count:
            if printed.cost(at) > room:
                break
            kept.add(at)
            room -= printed.cost(at)
            if len(kept) == count:
                break
    return "\n".join(
        printed.lines[at] if at == 0 or at - 1 in kept else f"…\n{printed.lines[at]}" for at in sorted(kept)
    )


def _test_rule(printed: OutputLines) -> str:
    return "numbered_tests" if printed.has("numbered_summary") else "tests"


def _reads_as_pass(printed: OutputLines) -> bool:
    return printed.has("successes") and not printed.has(*_FAILURES)


def _headline(printed: OutputLines) -> int | None:
    if not printed.lines:
        return None
    if _reads_as_pass(printed) and not printed.has("refusals", "missing"):
        return printed.matches("successes")[-1]
    ranks = (
        "refusals",
        "best_headlines",
        "diagnostics",
        _test_rule(printed),
        "missing",
        "causes",
        "failures",
        "errors",
    )
    return next((at for rank in ranks if (at := printed.first(rank)) is not None), len(printed.lines) - 1)


def _by_worth(printed: OutputLines) -> Iterator[int | None]:
    """Line numbers, best first: those that the other functions here rest on, then those that a person wants to read."""
    end = len(printed.lines)
    yield from (printed.first(*rules) for rules in _EVIDENCE)
    yield _headline(printed)
    if _reads_as_pass(printed):
        yield from range(end - 1, end - 6, -1)
        return
    yield from printed.names(_test_rule(printed), _ROOM_FOR_TESTS).values()
    yield from printed.names("files", _ROOM_FOR_FILES).values()
    yield from range(end - 1, end - 5, -1)
    yield from printed.matches("summaries")[:4]
    marks = printed.matches("causes", *_FAILURES, "refusals", "missing")[:100]
    if not marks:
        marks = printed.matches("errors")[:100]
        yield from marks[:10]
        yield from (*range(end - 1, end - 20, -1), *range(5))
    noise = set(printed.matches("noise"))
    for group in (marks[:3], marks[3:]):
        for step in (0, 1, 2, -1, 3, 4, -2, 5, 6, -3, 7, -4, 8, -5, 9, -6, 10):
            yield from (at + step for at in group if at + step not in noise)
