"""What a shell command is: a read, a search, a check or something else, and whether its exit code can be believed."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from think_tui.checks.programs import HEAD, joined, unwrapped
from think_tui.checks.read_targets import read_targets
from think_tui.checks.rules import command_rule
from think_tui.checks.shell import Segment, split

_DEEPEST_SHELL = 3


class ShellCommand(NamedTuple):
    kind: Literal["read", "search", "command"]
    paths: tuple[str, ...]
    pattern: str | None
    key: str  # Equal for two runs of the same thing.
    is_check: bool
    runs_tests: bool
    is_masked: bool  # Exit 0 may be another command's.
    is_last: bool  # Nothing but its own pipeline follows the check.


class _PlainSegment(NamedTuple):
    """A simple command without its wrappers, such as `sudo` or `uv run`."""

    segment: Segment
    text: str  # Its words, a space apart, with none inside them.
    is_piped_into: bool

    def fits(self, rule: str) -> bool:
        """Whether the command's first characters match that rule of `checks.toml`."""
        return command_rule(rule).match(self.text, 0, HEAD) is not None

    def holds(self, rule: str) -> bool:
        """Whether the command matches that rule, however long it is."""
        return command_rule(rule).match(self.text) is not None


# A call is read again at its result, and a check is run many times.
@lru_cache(maxsize=256)
def read_command(command: str) -> ShellCommand:
    steps = list(_steps(split(command)))
    checks = [at for at, step in enumerate(steps) if _is_check(step)]
    main = checks or _main(steps)
    kind, paths, pattern = _look([] if checks else steps)
    masked = _masked(steps)
    return ShellCommand(
        kind=kind,
        paths=paths,
        pattern=pattern,
        key=" && ".join(_key(steps[at]) for at in main),
        is_check=bool(checks),
        runs_tests=any(_runs_tests(steps[at]) for at in checks),
        is_masked=any(masked[at] for at in main),
        is_last=bool(main) and all(step.is_piped_into or not step.text for step in steps[main[-1] + 1 :]),
    )


def _steps(segments: list[Segment], depth: int = 0) -> Iterator[_PlainSegment]:
    is_piped_into = False
    for segment in segments:
        words = segment.words = unwrapped(segment.words)
        step = _PlainSegment(segment, joined(words), is_piped_into)
        if runner := command_rule("module_runners").match(step.text, 0, HEAD):
            module = words[len(runner[0].split()) :]
            if _is_check(alone := step._replace(text=joined(module))):
                segment.words, step = module, alone
        shell = command_rule("shell").match(step.text, 0, HEAD) if depth < _DEEPEST_SHELL else None
        if shell and shell[0].endswith(" ") and (inner := split(words[shell[0].count(" ")])):
            if "pipefail" in shell[0]:
                inner.insert(0, Segment(["set", "-o", "pipefail"], ";"))
            inner[-1].then = inner[-1].then or segment.then
            inner[-1].outputs += segment.outputs
            yield from _steps(inner, depth + 1)
        else:
            yield step
        is_piped_into = segment.then == "|"


def _is_check(step: _PlainSegment) -> bool:
    return (step.fits("tests") or step.fits("builds") or _task(step, "check_tasks")) and not step.fits("not_checks")


def _runs_tests(step: _PlainSegment) -> bool:
    return (step.fits("tests") or _task(step, "test_tasks")) and not step.fits("skips_tests")


def _task(step: _PlainSegment, rule: str) -> bool:
    head = step.text[:HEAD]
    runner = command_rule("task_runners").match(head)
    if runner and command_rule(rule).match(head, runner.end()):
        return True
    return step.fits("many_tasks") and any(command_rule(rule).match(word) for word in head.split()[1:])


def _main(steps: list[_PlainSegment]) -> list[int]:
    """The places of the simple commands that do the work: not `cd`, nor the `tail` that their output goes through."""
    working = [at for at, step in enumerate(steps) if step.text and not step.fits("idle")]
    doing = [at for at in working if not _merely_looks(steps[at])]
    return doing or [at for at in working if not steps[at].is_piped_into] or list(range(len(steps)))


def _merely_looks(step: _PlainSegment) -> bool:
    if step.is_piped_into and step.fits("filters"):
        return True
    return (step.fits("read") or step.fits("search")) and not step.holds("changes") and not step.segment.outputs


def _look(steps: list[_PlainSegment]) -> tuple[Literal["read", "search", "command"], tuple[str, ...], str | None]:
    """Whether the command only reads or searches, with the paths and the pattern that it then names."""
    working = [step for step in steps if step.text and not step.fits("idle")]
    sources = [step for step in working if not step.is_piped_into]
    if not sources or not all(map(_merely_looks, working)):
        return "command", (), None
    writes = any(step.segment.outputs or step.fits("keeps_output") for step in steps)
    substitutes = any("$(" in step.text and step.holds("runs_inside") for step in steps)
    if writes or substitutes:
        return "command", (), None
    searches = [step for step in working if step.fits("search")]
    paths = tuple(dict.fromkeys(path for step in sources for path in read_targets(step.segment.words)[0] if path))
    pattern = next(filter(None, (read_targets(step.segment.words)[1] for step in searches)), None)
    return "search" if searches else "read", paths, pattern


def _masked(steps: list[_PlainSegment]) -> list[bool]:
    """For each step, whether the whole command can exit 0 though the step fails."""
    if all(step.segment.then in ("", "&&") for step in steps):
        return [False] * len(steps)
    pipefail = stops = False
    options = []
    for step in steps:
        pipefail = pipefail or step.fits("pipefail")
        stops = stops or step.fits("errexit")
        options.append((pipefail, stops))
    masked = []
    is_lost_later = False
    for step, (pipefail, stops) in zip(reversed(steps), reversed(options), strict=True):
        then = step.segment.then
        if then == ";":
            is_lost_later = not stops
        elif then in ("||", "&"):
            is_lost_later = True
        masked.append(is_lost_later or (then == "|" and not pipefail))
    return masked[::-1]


def _key(step: _PlainSegment) -> str:
    noise = command_rule("verbosity")
    words = [word for word in step.segment.words if not noise.fullmatch(word)]
    if words[-1:] == ["--"]:
        words.pop()
    if len(words) > 2 and words[1] == "run" and step.fits("run_is_optional"):
        del words[1]
    return " ".join(words)
