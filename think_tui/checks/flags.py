"""A program's arguments as it understands them: flags in any order or spelling, and operands."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from think_tui.checks.programs import git_verb_at

# What a letter means to most programs, and then to those that differ.
_LETTERS = {
    "a": ("all",),
    "d": ("delete",),
    "f": ("force",),
    "g": ("global",),
    "m": ("message",),
    "o": ("output",),
    "r": ("recursive",),
    "R": ("recursive",),
    "y": ("yes",),
}
_OWN_LETTERS: dict[str, dict[str, tuple[str, ...]]] = {
    "rm": {"d": ("dir",)},
    "sed": {"i": ("in-place",)},
    "curl": {"X": ("request",), "d": ("data",), "k": ("insecure",), "f": ("fail",)},
    "pip": {"U": ("upgrade",), "r": ("requirement",), "e": ("editable",)},
    "docker": {"v": ("volumes",), "d": ("detach",)},
    "kubectl": {"f": ("filename",), "n": ("namespace",), "A": ("all-namespaces",)},
    "helm": {"f": ("values",), "n": ("namespace",)},
    "git branch": {"D": ("delete", "force"), "M": ("move", "force"), "m": ("move",), "r": ("remotes",)},
    "git clean": {"d": ("d",), "n": ("dry-run",)},
    "git commit": {"n": ("no-verify",)},
    "git add": {"A": ("all",), "u": ("update",)},
    "git push": {"u": ("set-upstream",), "n": ("dry-run",)},
    "git rebase": {"i": ("interactive",)},
}
# Their long flags have one dash, so `-refresh` is no bundle of letters.
_ONE_DASH = ("find", "terraform", "tofu", "terragrunt", "go", "java", "ffmpeg", "openssl", "xcodebuild")
_BUNDLE = re.compile(r"-([A-Za-z0-9]+)")


class ShellArguments(NamedTuple):
    """A command's flags and operands. `verb` is git's subcommand. A flag goes by its long name if it has one.

    `operands` has flags' values too, which only the program can tell apart. Each comes with the number of those before
    it that are surely no flag's value. `attached` is what may be a value inside a flag, as in `-XDELETE`.
    """

    verb: str
    flags: set[str]
    operands: list[tuple[str, int]]
    attached: list[str]


def read_arguments(words: Sequence[str]) -> ShellArguments:
    """The arguments in a command's words, of which the first is the program's name."""
    program = words[0]
    verb_at = git_verb_at(words) if program == "git" else len(words)
    found = ShellArguments("".join(words[verb_at : verb_at + 1]), set(), [], [])
    letters = _LETTERS | _OWN_LETTERS.get(f"{program} {found.verb}".strip(), {})
    place = 0
    for before, word in pairwise([*words[:verb_at], *words[verb_at + 1 :]]):
        name, _, value = word.lstrip("-").partition("=")
        if "--" in found.flags or not word.startswith("-") or word == "-":
            if found.verb == "push" and word.startswith(("+", ":")):
                found.flags.add("force" if word[0] == "+" else "delete")
                word = word[1:]
            found.operands.append((word, place))
            place += not before.startswith("-")
        elif word.startswith("--") or program in _ONE_DASH:
            found.flags.add(name or word)
            found.attached.append(value)
        elif bundle := _BUNDLE.match(word):
            found.flags.update(each for letter in bundle[1] for each in letters.get(letter, letter))
            found.attached.append(word[2:])
    return found
