"""What a command's output says: its verdict, what fails, and the part worth keeping."""

from collections.abc import Iterator
from typing import Literal

from think_tui.checks.commands import Command
from think_tui.checks.lines import Output, bare, read_output

MOST_KEPT = 4000
# With a line over for each, and seven lines of evidence, these stay within MOST_KEPT.
_ROOM_FOR_TESTS = 1000
_ROOM_FOR_FILES = 600
_NAMED = ("tests", "diagnostics")
_FAILURES = (*_NAMED, "failures")
_EVIDENCE = (("refusals",), ("missing",), _NAMED, ("failures",), ("successes",), ("numbered_summary",))


def judge(
    command: Command, exit_code: int | None, output: str, has_ended_well: bool = False
) -> Literal["passed", "failed", "unknown"]:
    """Many agents record no exit code. If such a call `has_ended_well`, a check's own summary can still pass it."""
    if command.kind != "command":
        # What a file holds is no verdict, and a search that finds nothing exits 1.
        return "passed" if exit_code == 0 else "unknown"
    said = read_output(output)
    if said.has("refusals") or (said.has("missing") and not said.has(*_NAMED)):
        return "unknown"
    if exit_code == 0 and not command.is_masked:
        return "passed"
    if said.has(*_FAILURES):
        return "failed"
    if exit_code and not command.is_masked and command.is_last:
        return "failed"
    is_silent_build = command.is_check and not command.runs_tests and not said.lines
    if exit_code == 0 and (is_silent_build or said.has("successes")):
        return "passed"
    if exit_code is None and has_ended_well and command.is_check and said.has("successes"):
        return "passed"
    return "unknown"


def failing_tests(output: str) -> tuple[str, ...]:
    """The first ones: as many as are named in 1,000 characters of lines."""
    said = read_output(output)
    return tuple(said.names(_test_rule(said), _ROOM_FOR_TESTS))


def failing_files(output: str) -> tuple[str, ...]:
    """The first ones, as the tool wrote them, less those of libraries."""
    said = read_output(output)
    return () if _reads_as_pass(said) else tuple(said.names("files", _ROOM_FOR_FILES))


def headline(output: str) -> str:
    said = read_output(output)
    at = _headline(said)
    return "" if at is None else " ".join(bare(said.lines[at]).strip("=_").split())


def telling_part(output: str) -> str:
    """Whole lines in their order, with `…` where some are left out."""
    said = read_output(output)
    if len(said.lines) <= 1:
        return "".join(said.lines)
    kept: set[int] = set()
    room, count = MOST_KEPT, len(said.lines)
    for at in _by_worth(said):
        if at not in kept and at is not None and 0 <= at < count:
            if said.cost(at) > room:
                break
            kept.add(at)
            room -= said.cost(at)
            if len(kept) == count:
                break
    return "\n".join(said.lines[at] if at == 0 or at - 1 in kept else f"…\n{said.lines[at]}" for at in sorted(kept))


def _test_rule(said: Output) -> str:
    return "numbered_tests" if said.has("numbered_summary") else "tests"


def _reads_as_pass(said: Output) -> bool:
    return said.has("successes") and not said.has(*_FAILURES)


def _headline(said: Output) -> int | None:
    if not said.lines:
        return None
    if _reads_as_pass(said) and not said.has("refusals", "missing"):
        return said.matches("successes")[-1]
    ranks = ("refusals", "best_headlines", "diagnostics", _test_rule(said), "missing", "causes", "failures", "errors")
    return next((at for rank in ranks if (at := said.first(rank)) is not None), len(said.lines) - 1)


def _by_worth(said: Output) -> Iterator[int | None]:
    """Line numbers: first all that the other functions rest on, then what a person wants to read."""
    end = len(said.lines)
    yield from (said.first(*rules) for rules in _EVIDENCE)
    yield _headline(said)
    if _reads_as_pass(said):
        yield from range(end - 1, end - 6, -1)
        return
    yield from said.names(_test_rule(said), _ROOM_FOR_TESTS).values()
    yield from said.names("files", _ROOM_FOR_FILES).values()
    yield from range(end - 1, end - 5, -1)
    yield from said.matches("summaries")[:4]
    marks = said.matches("causes", *_FAILURES, "refusals", "missing")[:100]
    if not marks:
        marks = said.matches("errors")[:100]
        yield from marks[:10]
        yield from (*range(end - 1, end - 20, -1), *range(5))
    noise = set(said.matches("noise"))
    for group in (marks[:3], marks[3:]):
        for step in (0, 1, 2, -1, 3, 4, -2, 5, 6, -3, 7, -4, 8, -5, 9, -6, 10):
            yield from (at + step for at in group if at + step not in noise)
