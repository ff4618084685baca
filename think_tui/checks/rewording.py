"""Whether a command does the job of one that failed, and what it changes to do so."""

import posixpath
import re
import shlex
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from think_tui.checks.check import Check
from think_tui.checks.commands import read_command
from think_tui.checks.programs import operands
from think_tui.checks.shell import split
from think_tui.checks.steps import ShellStep, steps_of, with_forward_slashes

_MOST_WORDS = 60
_MOST_CHANGED = 6
_ONLY_PRINTS = ("echo", "printf", "true", ":", "pwd", "set", "sleep", "exit", "wait")
_SETS_UP = ("cd", "pushd", "source", ".", "export", "unset")
# These take any file or name, so sharing one with a failed command shows nothing.
_TAKES_ANYTHING = ("git", "rm", "mv", "cp", "mkdir", "touch", "chmod", "kill", "which", "type", "man", "ls", "cat")
_ASKS_ABOUT_ITSELF = frozenset(("--help", "-h", "--version", "--dry-run", "--collect-only", "help", "version"))
_ALIKE = 0.75
# What gets past a failure by destroying work or by switching off a guard is nothing to teach every later agent.
_RECKLESS = re.compile(
    r"sudo|doas|rm|rmdir|kill|pkill|killall|chown|777|-[a-zA-Z]?[fk]|-D"
    r"|--(?:\S*-)?(?:force|hard|insecure|unsafe|skip|ignore|break|allow|trusted|admin|yes|dangerously)\S*"
    r"|--no-(?:verify|check|gpg|sandbox|hooks?)\S*|(?i:\S*(?:skip|insecure|unsafe|verify|hookspath|husky|unauthorized)\S*=\S*)"
)


class Rewording(NamedTuple):
    """How a run of `program` was put differently. It is equal for two runs that were mended in the same way."""

    program: str
    removed: tuple[str, ...]
    added: tuple[str, ...]

    @property
    def is_fit_to_teach(self) -> bool:
        """Whether it is safe to repeat, and does not rest on a secret that has been masked."""
        return not any(_RECKLESS.fullmatch(each) or "[secret]" in each for each in self.added)


class _Job(NamedTuple):
    """One simple command. Its `launcher` is all before its arguments: a `cd`, variables, wrappers and the program."""

    launcher: list[str]
    program: str
    arguments: list[str]

    @property
    def verb(self) -> list[str]:
        return operands(self.arguments)[:1]


def rewording(failed: str, worked: str, error: str) -> Rewording | None:
    """Return how `worked` differs from `failed`, which said `error`. None if it is another job, or the same words."""
    jobs, others = _jobs(failed), _jobs(worked)
    # Of several commands in a line, the one that the error names has failed. Else it is most likely the last.
    job = next((each for each in jobs if each.program in error.split(": ")), jobs[-1] if jobs else None)
    ours, theirs = read_command(failed), read_command(worked)
    failed_check = ours.checks[-1] if ours.is_check else None
    checks = [each for each in theirs.checks if theirs.is_check and failed_check and _is_like(each, failed_check)]
    if job is None or (failed_check and not checks):
        return None
    runs_less = failed_check is not None and all(_leaves_out(each, failed_check) for each in checks)
    for other in (_with_its_launcher(each, job) for each in reversed(others)):
        if _ASKS_ABOUT_ITSELF.intersection(other.arguments) - set(job.arguments):
            continue
        if other.launcher == job.launcher:
            if other == job and others[1:] == jobs:
                return preparation(failed, shlex.join([*others[0].launcher, *others[0].arguments]))
            if found := _other_arguments(job, other, error):
                return None if runs_less and not found.removed else found
        elif not runs_less and ((checks and len(others) == 1) or _is_same_job(job, other, error)):
            return _difference(job.program, job.launcher, other.launcher)
    return None


def is_same_run(one: str, other: str) -> bool:
    """Return whether two commands differ at most in how they print."""
    return _jobs(one) == _jobs(other)


def preparation(failed: str, between: str) -> Rewording | None:
    """Return the remedy of running `between` first, unless that only looks or waits."""
    command, jobs = read_command(between), _jobs(failed)
    words = tuple(word for each in split(between) if each.words[:1] and each.words[0] != "echo" for word in each.words)
    if command.kind != "command" or command.waits or command.is_check or not jobs or not 0 < len(words) <= _MOST_WORDS:
        return None
    # What git mends, such as a branch that is behind, is a passing state and no standing fact.
    if "git" in words or words[0] in _ONLY_PRINTS or _ASKS_ABOUT_ITSELF.intersection(words):
        return None
    return Rewording(jobs[-1].program, (), (*words, ";"))


# A failure is compared with each command that follows it.
@lru_cache(maxsize=64)
def _jobs(command: str) -> list[_Job]:
    command = with_forward_slashes(command)
    # Where each simple command starts, with its words as they were before its wrappers were taken off.
    typed = {each.spans[0][0]: each.words for each in split(command) if each.spans}
    jobs: list[_Job] = []
    setting: list[str] = []
    for step in steps_of(command):
        words = typed.get(step.start, step.words)
        if step.is_piped_into or not step.words or step.words[0] in _ONLY_PRINTS or len(words) > _MOST_WORDS:
            continue
        if step.words[0] in _SETS_UP:
            setting += [] if words[:2] == ["cd", "."] else [*(each.rstrip("/") for each in words), "&&"]
        else:
            jobs.append(_job(step, words, setting))
    return jobs


def _job(step: ShellStep, typed: list[str], setting: list[str]) -> _Job:
    program, *arguments = step.words
    start = len(typed) - len(arguments)
    launcher = typed[:start] if start > 0 and typed[start:] == arguments else [program]
    return _Job([*setting, *(each for each in launcher if each != "env")], posixpath.basename(program), arguments)


def _with_its_launcher(other: _Job, job: _Job) -> _Job:
    """Return `other` with the words that only name the job's program, as in `docker compose`, moved to its launcher."""
    extra = other.arguments[: max(0, len(other.arguments) - len(job.arguments))]
    if not (job.arguments and extra) or other.arguments[len(extra) :] != job.arguments:
        return other
    is_named = job.program in (extra[-1], f"{other.program}-{extra[-1]}") and other.program not in _TAKES_ANYTHING
    return _Job([*other.launcher, *extra], job.program, job.arguments) if is_named else other


def _is_like(check: Check, failed: Check) -> bool:
    return check.kind == failed.kind and (check.key == failed.key or check.can_stand_for(failed))


def _leaves_out(check: Check, failed: Check) -> bool:
    """Return whether a check runs less than the one that failed. The same run in another folder does not."""
    return not (check.covers(failed) or _from_its_folder(check).covers(_from_its_folder(failed)))


def _from_its_folder(check: Check) -> Check:
    start = f"{check.scope.folder}/"
    targets = tuple(f"{each}/".removeprefix(start).rstrip("/") or "." for each in check.scope.targets)
    return check._replace(scope=check.scope._replace(folder=".", targets=targets))


def _is_same_job(job: _Job, other: _Job, error: str) -> bool:
    if job.program == other.program:
        # From another folder, a file has another path.
        ours, theirs = ([posixpath.basename(word) for word in operands(each.arguments)] for each in (job, other))
        return ours == theirs
    is_meant = job.program in error or SequenceMatcher(None, job.program, other.program).ratio() >= _ALIKE
    has_its_arguments = bool(job.arguments) and job.arguments == other.arguments
    return is_meant and has_its_arguments and other.program not in _TAKES_ANYTHING


def _other_arguments(job: _Job, other: _Job, error: str) -> Rewording | None:
    """Return the change of arguments, if it only adds flags, or replaces what the error names."""
    if (found := _difference(job.program, job.arguments, other.arguments)) is None:
        return None
    if not found.removed:
        # The value of a flag, as in `make -C src test`, may stand where the verb did.
        return found if found.added[0].startswith("-") and (job.verb == other.verb or len(found.added) == 2) else None
    is_named = any(len(each) > 2 and each.partition("=")[0] in error for each in found.removed)
    is_flag = found.removed[0].startswith("-")
    # A file or a task that is not there is mended only by one of a like name.
    is_alike = len(found.removed) == len(found.added) == 1 and _are_alike(found.removed[0], found.added[0])
    return found if is_named and (is_alike or (is_flag and job.verb == other.verb)) else None


def _are_alike(name: str, other: str) -> bool:
    name, other = posixpath.basename(name), posixpath.basename(other)
    return bool(name and other) and (name in other or other in name)


def _difference(program: str, before: list[str], after: list[str]) -> Rewording | None:
    changes = [each for each in SequenceMatcher(None, before, after, False).get_opcodes() if each[0] != "equal"]
    removed = tuple(word for _, start, end, _, _ in changes for word in before[start:end])
    added = tuple(word for _, _, _, start, end in changes for word in after[start:end])
    return Rewording(program, removed, added) if changes and len(removed) <= _MOST_CHANGED else None
