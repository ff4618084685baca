"""What a command's output says: what fails, its headline, and the part worth keeping."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from think_tui.checks.check import KINDS, Check
from think_tui.checks.lines import OutputLines, bare, read_output
from think_tui.checks.rules import line_rule

MOST_KEPT = 4000
NAMED = ("tests", "diagnostics")
_ROOM_FOR_TESTS = 1000
_ROOM_FOR_FILES = 600
_FAILURES = (*NAMED, "failures")
# A verdict rests on the last line that fits each of these.
_EVIDENCE = (
    *("refusals", "missing", *NAMED, "stray", "closing", "no_tests", "coverage_table", "numbered_summary"),
    *(f"{rule}.{kind}" for rule in ("failures", "successes") for kind in KINDS),
)


class Failures(NamedTuple):
    """What a failed check names: its tests, each by name and by its line, and the files or packages that fail.

    `total` is the tool's own number of failures. If they are not `is_whole`, more fail than are named here.
    """

    tests: tuple[tuple[str, str], ...] = ()
    places: tuple[str, ...] = ()
    total: int | None = None
    is_whole: bool = False


def failures_in(output: str) -> Failures:
    printed = read_output(output)
    rule = _test_rule(printed)
    named = printed.names(rule, _ROOM_FOR_TESTS)
    # The last line that names a test is its runner's summary, which also has its file and class.
    lines = {name: bare(printed.lines[at]) for name, at in named.items()}
    for line in (bare(printed.lines[at]) for at in printed.matches(rule)):
        if (found := line_rule(rule).match(line)) and (name := found[found.lastindex or 0].strip()) in lines:
            lines[name] = line
    tests = tuple((name, line.partition(" - ")[0] if "::" in line else line) for name, line in lines.items())
    counts = [line_rule("failure_counts").match(bare(printed.lines[at])) for at in printed.matches("failure_counts")]
    count = sum(int(each[each.lastindex or 0][:9]) for each in counts if each) if counts else None
    places = tuple(printed.names("test_places", _ROOM_FOR_FILES))
    if tests or places:
        shown = max(len(tests), len(printed.matches("test_places")))
        return Failures(tests, places, count, shown >= count if count else "…" not in printed.lines or len(tests) < 5)
    shown = len(printed.matches("diagnostics"))
    return Failures((), failing_files(output), count, shown >= count if count else "…" not in printed.lines)


def failing_files(output: str) -> tuple[str, ...]:
    """The first files that a failure names, as the tool wrote them, less those of libraries."""
    printed = read_output(output)
    return () if _reads_as_pass(printed) else tuple(printed.names("files", _ROOM_FOR_FILES))


def headline(output: str) -> str:
    """The one line that best says how the command ended."""
    printed = read_output(output)
    at = _headline(printed)
    return "" if at is None else " ".join(bare(printed.lines[at]).strip("=_").split())


def excerpt(output: str, checks: Sequence[Check] = ()) -> str:
    """The lines of those checks' output that are worth keeping, in their order, with `…` where some are left out."""
    printed = read_output(output)
    if len(printed.lines) <= 1:
        return "".join(printed.lines)
    kept: set[int] = set()
    room, count = MOST_KEPT, len(printed.lines)
    for at in chain(_echoes(printed, checks), _by_worth(printed)):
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


def _echoes(printed: OutputLines, checks: Sequence[Check]) -> list[int]:
    """The numbers of the lines in which the command itself tells how a check ended."""
    seen = [each.visibility for each in checks]
    patterns = [each.code_line for each in seen if each.code_line]
    patterns += [re.escape(line) for each in seen for line in (each.pass_line, each.fail_line) if line]
    if not patterns:
        return []
    return [at for at, line in enumerate(printed.lines) if re.fullmatch("|".join(patterns), line.strip())][:40]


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
        "stray",
        "errors",
    )
    # A ruled line, such as that above a report, says nothing.
    worded = (at for rank in ranks for at in printed.matches(rank) if _has_words(printed.lines[at]))
    last = (at for at in reversed(range(len(printed.lines))) if _has_words(printed.lines[at]))
    return next(chain(worded, last), None)


def _has_words(line: str) -> bool:
    return any(map(str.isalnum, line))


def _by_worth(printed: OutputLines) -> Iterator[int | None]:
    """Line numbers, best first: those that the other functions here rest on, then those that a person wants to read."""
    end = len(printed.lines)
    yield from map(printed.last, _EVIDENCE)
    yield _headline(printed)
    if _reads_as_pass(printed):
        yield from range(end - 1, end - 6, -1)
        return
    yield from printed.names(_test_rule(printed), _ROOM_FOR_TESTS).values()
    yield from printed.names("files", _ROOM_FOR_FILES).values()
    yield from printed.matches("failure_counts")[:10]
    yield from printed.matches("test_places")[:10]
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
