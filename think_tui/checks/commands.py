"""What a shell command is: a read, a search, some checks or something else."""

from functools import lru_cache
from typing import Literal, NamedTuple

from think_tui.checks.check import Check, Scope
from think_tui.checks.git_commands import GitCommand, git_command
from think_tui.checks.programs import operands, values_of
from think_tui.checks.read_targets import read_targets
from think_tui.checks.recognition import checks_in, key_of
from think_tui.checks.steps import ShellStep, steps_of, with_forward_slashes, within
from think_tui.checks.visibility import masks, visibility_of

_MOST_CHECKS = 20


class ShellCommand(NamedTuple):
    """A shell command. `key` is equal for two runs of the same thing.

    One that is no known check has itself as its only one of `checks`, if it could turn out to be one.
    `is_last` says that nothing but its own pipeline follows the last check, which starts at `checks_end`.
    One that `is_opaque` may change files that its text does not name. `makes` are its new folders and built files.
    """

    kind: Literal["read", "search", "command"]
    paths: tuple[str, ...]
    pattern: str | None
    key: str
    checks: tuple[Check, ...]
    is_check: bool
    is_last: bool
    checks_end: int
    git: tuple[GitCommand, ...]
    is_opaque: bool
    waits: bool
    makes: tuple[str, ...]

    @property
    def runs_tests(self) -> bool:
        return any(each.kind == "test" for each in self.checks)

    @property
    def is_masked(self) -> bool:
        """Whether it can exit 0 though a check in it fails."""
        return any(each.visibility.is_masked for each in self.checks)


# A call is read again at its result, and a check is run many times.
@lru_cache(maxsize=256)
def read_command(command: str) -> ShellCommand:
    command = with_forward_slashes(command)
    steps = steps_of(command)
    doing = [at for at, step in enumerate(steps) if step.text and not step.fits("idle") and not _merely_looks(step)]
    found = {at: checks for at in doing if (checks := checks_in(steps[at]))}
    known = [at for at, checks in found.items() if not all(each.only_mends for each in checks)]
    main = known or doing or _sources(steps)
    kind, paths, pattern = _look([] if doing else steps)
    key = " && ".join(key_of(steps[at]) for at in main)
    git = {at: each for at, step in enumerate(steps) if (each := git_command(step, steps[at + 1 : at + 2]))}
    unknown = [at for at in doing if at not in found and not (steps[at].fits("waits") or steps[at].fits("chores"))]
    if unknown and not known:
        found[unknown[-1]] = [_unknown_check([steps[at] for at in unknown])]
    return ShellCommand(
        kind=kind,
        paths=paths,
        pattern=pattern,
        key=key,
        checks=_placed(found, steps, git, command),
        is_check=bool(known),
        is_last=bool(found) and all(step.is_piped_into or not step.text for step in steps[max(found) + 1 :]),
        checks_end=steps[max(found)].start if found else 0,
        git=tuple(git.values()),
        is_opaque=any(_may_change_any_file(steps[at], at in known) for at in doing if at not in git),
        waits=any(step.fits("waits") for step in steps) and not known,
        makes=tuple(within(steps[at].folder, path) for at in doing for path in _made_by(steps[at])),
    )


def _sources(steps: list[ShellStep]) -> list[int]:
    """The places of the simple commands that start a pipeline, less those such as `cd`. With none, of all."""
    working = (at for at, step in enumerate(steps) if step.text and not (step.fits("idle") or step.is_piped_into))
    return list(working) or list(range(len(steps)))


def _unknown_check(steps: list[ShellStep]) -> Check:
    """The steps as a check. We cannot tell what it leaves out, so its pass settles no other command's failure."""
    last = steps[-1]
    if last.fits("runs_hooks"):
        # Its message differs each time, and its hooks do not.
        key = " ".join([*last.words[:2], *(each for each in last.words if each == "--no-verify")])
        return Check("other", key, scope=Scope(limits=frozenset([key])))
    scripts = [each for each in last.words[:3] if "." in each[1:] and " " not in each and not each.startswith("-")]
    targets = tuple(within(last.folder, each) for each in scripts[-1:]) or (last.folder,)
    # Two here-documents for one interpreter are two scripts.
    inputs = "".join(f" <<{end - start}" for step in steps for start, end in step.segment.inputs)
    key = " && ".join(map(key_of, steps)) + inputs
    return Check("other", key, scope=Scope(last.folder, targets, limits=frozenset([key])))


def _placed(
    found: dict[int, list[Check]], steps: list[ShellStep], git: dict[int, GitCommand], command: str
) -> tuple[Check, ...]:
    """The checks, each with what its place in the command tells."""
    masked = masks(steps) if found else []
    checks: list[Check] = []
    chain, is_stashed = 0, None
    for at, step in enumerate(steps if found else ()):
        if at in git and git[at].verb in ("stash", "unstash"):
            is_stashed = git[at].verb == "stash"
        if at in found and len(checks) < _MOST_CHECKS:
            seen = visibility_of(steps, at, masked[at], command)
            checks += (each._replace(visibility=seen, chain=chain, is_stashed=is_stashed) for each in found[at])
        chain += step.segment.then not in ("&&", "|")
    return tuple(checks)


def _may_change_any_file(step: ShellStep, is_check: bool) -> bool:
    if is_check:
        return any(word.endswith(("fix", "--write", "-update", "-u")) for word in step.words)
    return not step.fits("waits") and step.words[0] not in ("git", "mkdir", "rm", "mv", "cat", "touch", "chmod", "kill")


def _made_by(step: ShellStep) -> list[str]:
    return operands(step.words[1:]) if step.words[0] == "mkdir" else values_of(step.words, "-o", "-coverprofile")


def _merely_looks(step: ShellStep) -> bool:
    if step.is_piped_into and step.fits("filters") and not step.holds("changes"):
        return True
    return (step.fits("read") or step.fits("search")) and not step.holds("changes") and not step.segment.outputs


def _look(steps: list[ShellStep]) -> tuple[Literal["read", "search", "command"], tuple[str, ...], str | None]:
    """Whether steps that only look read or search, with the paths and the pattern that they name."""
    working = [step for step in steps if step.text and not step.fits("idle")]
    sources = [step for step in working if not step.is_piped_into]
    writes = any(step.segment.outputs or step.fits("keeps_output") for step in steps)
    substitutes = any("$(" in step.text and step.holds("runs_inside") for step in steps)
    if not sources or writes or substitutes:
        return "command", (), None
    searches = [step for step in working if step.fits("search")]
    paths = tuple(dict.fromkeys(path for step in sources for path in read_targets(step.words)[0] if path))
    pattern = next(filter(None, (read_targets(step.words)[1] for step in searches)), None)
    return "search" if searches else "read", paths, pattern
