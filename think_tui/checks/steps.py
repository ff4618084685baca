"""A shell command as a row of simple commands, each without its wrappers and with the folder that it runs in."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from think_tui.checks.programs import HEAD, joined, operands, unwrapped
from think_tui.checks.rules import command_rule
from think_tui.checks.shell import Segment, split

_DEEPEST_SHELL = 3
_LONGEST_FOLDER = 1024
_CHECK_RULES = ("test", "type", "format", "lint", "build", "formatters")
# Such as `.venv\Scripts\python`, in which a POSIX shell would take each backslash for an escape.
_WINDOWS_PATH = re.compile(r"""(?<![^\s"'])(?:[A-Za-z]:|\.{1,2}|\.?\w[\w.-]++)(?:\\[\w.][\w.-]++)++(?![^\s"';])""")


class ShellStep(NamedTuple):
    """A simple command without its wrappers, such as `sudo` or `uv run`.

    `text` is its words, a space apart, with none inside them. `start` is its place in the whole command.
    """

    segment: Segment
    text: str
    is_piped_into: bool
    start: int
    folder: str = "."

    @property
    def words(self) -> list[str]:
        return self.segment.words

    def fits(self, rule: str) -> bool:
        """Whether the command's first characters match that rule of `checks.toml`."""
        return command_rule(rule).match(self.text, 0, HEAD) is not None

    def holds(self, rule: str) -> bool:
        """Whether the command matches that rule, however long it is."""
        return command_rule(rule).match(self.text) is not None


def with_forward_slashes(command: str) -> str:
    """The command with the backslashes of its Windows paths turned."""
    return _WINDOWS_PATH.sub(lambda path: path[0].replace("\\", "/"), command) if "\\" in command else command


def steps_of(command: str) -> list[ShellStep]:
    steps, folders = [], ["."]
    for step in _flattened(split(command)):
        depth = step.segment.depth
        # A subshell's `cd` ends with it.
        folders = (folders + folders[-1:] * depth)[: depth + 1]
        steps.append(step._replace(folder=folders[-1]))
        if step.words[:1] in (["cd"], ["pushd"], ["Set-Location"]) and len(folders[-1]) < _LONGEST_FOLDER:
            target = next(iter(operands(step.words[1:])), "~")
            folders[-1] = within(folders[-1], target) if step.words[1:] != ["-"] else "."
        elif step.words == ["popd"]:
            folders[-1] = "."
    return steps


def within(folder: str, path: str) -> str:
    """The path as seen from outside that folder. One that starts at a home, a drive or a variable stays."""
    is_rooted = re.match(r"[~$]|[A-Za-z]:/", path)
    return posixpath.normpath(path if is_rooted else posixpath.join(folder, path))


def _flattened(segments: list[Segment], depth: int = 0, start: int | None = None) -> Iterator[ShellStep]:
    is_piped_into = False
    for segment in segments:
        words = segment.words = unwrapped(segment.words)
        place = start if start is not None else segment.spans[0][0] if segment.spans else 0
        step = ShellStep(segment, joined(words), is_piped_into, place)
        if runner := command_rule("module_runners").match(step.text, 0, HEAD):
            module = words[len(runner[0].split()) :]
            alone = step._replace(text=joined(module))
            if any(map(alone.fits, _CHECK_RULES)):
                segment.words, step = module, alone
        shell = command_rule("shell").match(step.text, 0, HEAD) if depth < _DEEPEST_SHELL else None
        if shell and shell[0].endswith(" ") and (inner := split(words[shell[0].count(" ")])):
            if "pipefail" in shell[0]:
                inner.insert(0, Segment(["set", "-o", "pipefail"], ";"))
            inner[-1].then = inner[-1].then or segment.then
            inner[-1].outputs += segment.outputs
            yield from _flattened(inner, depth + 1, place)
        else:
            yield step
        is_piped_into = segment.then == "|"
