"""Finding the program that a simple command runs, behind its wrappers and variables, and reading its arguments."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, takewhile

from think_tui.checks.rules import command_rule
from think_tui.checks.shell import Segment

# A runner shows in a segment's first characters.
HEAD = 400
SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_GIT_VALUE_FLAGS = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_XARGS_VALUE_FLAGS = ("-I", "-n", "-P", "-L", "-d", "-s", "-E", "-a")
_EXECUTING = ("-exec", "-execdir", "-ok", "-okdir")
_WINDOWS_SUFFIX = re.compile(r"\.(?:exe|cmd|bat)$")
_SPACE = re.compile(r"\s")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_MOST_VALUES, _LONGEST_VALUE = 50, 4096


def joined(words: list[str]) -> str:
    """The words a space apart, with no space left inside any, as the rules of `checks.toml` expect them."""
    text = " ".join(words)
    if text.split() == words:
        return text
    return " ".join(_SPACE.sub("_", word) or "_" for word in words)


def unwrapped(words: list[str]) -> list[str]:
    """The words from the program on, without `sudo`, `env`, `uv run` and the like."""
    at = 0
    while at < len(words):
        path = words[at].replace("\\", "/")
        program = words[at] if "=" in path else _WINDOWS_SUFFIX.sub("", path.rpartition("/")[2])
        head = joined([word[:HEAD] for word in (program, *words[at + 1 : at + 12])])
        wrapper = command_rule("wrappers").match(head)
        if not wrapper:
            is_tool = "/" not in path or command_rule("installed").match(_SPACE.sub("_", path[-HEAD:]))
            return [program, *words[at + 1 :]] if is_tool else words[at:]
        at += len(wrapper[0].split())
    return []


def handed_on(words: list[str]) -> list[str]:
    """For `xargs` and `find -exec`, the words from the program that they run. For any other, none."""
    if words[:1] == ["xargs"]:
        return unwrapped(words[_first_operand(words, _XARGS_VALUE_FLAGS) :])
    start = next((at + 1 for at, word in enumerate(words) if word in _EXECUTING), None)
    return unwrapped(words[start:]) if start and words[0] == "find" else []


def until_exec_ends(words: list[str]) -> list[str]:
    """The words before the `;` or `+` that ends the command of a `find -exec`. With neither, all of them."""
    return list(takewhile(lambda word: word not in (";", "+"), words))


def git_verb_at(words: Sequence[str]) -> int:
    """The place of the subcommand in words that start with `git`. With none, it is their end."""
    return _first_operand(words, _GIT_VALUE_FLAGS)


def _first_operand(words: Sequence[str], value_flags: Collection[str]) -> int:
    at = 1
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in value_flags else 1
    return min(at, len(words))


def operands(arguments: Sequence[str], value_flags: Collection[str] = ()) -> list[str]:
    """The arguments that are neither a flag nor the value of one of those flags."""
    found: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            found += rest
        elif word in value_flags:
            next(rest, None)
        elif not word.startswith("-"):
            found.append(word)
    return found


def values_of(arguments: Sequence[str], *flags: str) -> list[str]:
    """What those flags are given, as `-o FILE`, `-so FILE` or `--output=FILE`."""
    attached = (word.partition("=") for word in arguments)
    spaced = [value for flag, value in pairwise(arguments) if flag in flags or _last_letter(flag) in flags]
    return spaced + [value for flag, sign, value in attached if sign and flag in flags]


def _last_letter(bundle: str) -> str:
    return f"-{bundle[-1]}" if re.fullmatch(r"-[A-Za-z]+", bundle) else ""


class Variables:
    """The variables that a command sets itself, by assignments and `for` loops."""

    def __init__(self) -> None:
        self._values: dict[str, list[str]] = {}

    def learn(self, segment: Segment) -> None:
        words = segment.words[1:] if segment.words[:1] in (["do"], ["then"], ["export"], ["local"]) else segment.words
        if words[:1] == ["for"] and words[2:3] == ["in"]:
            self._values[words[1]] = self._known(words[3:])
        elif all(assignments := list(map(_ASSIGNMENT.fullmatch, words))):
            self._values |= {each[1]: self._known([each[2]]) for each in assignments if each}

    def _known(self, words: Sequence[str]) -> list[str]:
        """The values among them that are not some command's output."""
        return [each for each in self.expand(words) if "$(" not in each and "`" not in each][:_MOST_VALUES]

    def expand(self, words: Sequence[str]) -> list[str]:
        """A word with a loop's variable comes once for each value. An unknown variable stays as it is written."""
        return [each for word in words for each in self._spellings(word)] if self._values else list(words)

    def _spellings(self, word: str) -> Iterator[str]:
        known = [self._values.get(each[1] or each[2]) or [each[0]] for each in _VARIABLE.finditer(word)]
        if not known or len(word) > _LONGEST_VALUE or len(known) > _MOST_VALUES:
            yield word
            return
        literals = _VARIABLE.split(word)[::3]
        for turn in range(max(map(len, known))):
            values = (each[turn % len(each)] for each in known)
            yield "".join(text + next(values, "") for text in literals)[:_LONGEST_VALUE]
