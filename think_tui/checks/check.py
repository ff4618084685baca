"""One check within a shell command: its kind, what it covers, and how much of its result can be seen."""

import posixpath
import re
from typing import Literal, NamedTuple

CheckKind = Literal["test", "build", "type", "lint", "format", "other"]
CheckState = Literal["passed", "failed", "unknown"]
KINDS: tuple[CheckKind, ...] = ("test", "build", "type", "lint", "format", "other")
# Ends a target that leaves out its subfolders, as a Go package does.
SHALLOW = "/*"
# Running their tests builds the code first.
_COMPILED = ("go", "rust", "java", "dotnet")


class Scope(NamedTuple):
    """What a check runs on.

    `targets` are files and folders, and `picks` are patterns for the names of tests. `limits` are the other flags that
    leave something out, and `extras` those that take in what a plain run does not.
    """

    folder: str = "."
    targets: tuple[str, ...] = (".",)
    picks: frozenset[str] = frozenset()
    limits: frozenset[str] = frozenset()
    extras: frozenset[str] = frozenset()


class Visibility(NamedTuple):
    """What the command around a check lets us see of it.

    `shows` is how much of its output passes the filters: all, at least what tells of a failure, or only some.
    `head` is the number of lines after which it is cut. `code_line` matches a line that echoes its exit code.
    `pass_line` and `fail_line` are echoed only if it passed, or failed.
    """

    is_masked: bool = False
    is_piped: bool = False
    shows: Literal["all", "failures", "some"] = "all"
    head: int | None = None
    code_line: str | None = None
    pass_line: str | None = None
    fail_line: str | None = None


class Check(NamedTuple):
    """A check. `key` is its words without those that change only how it prints.

    `tool` is empty for a task or a script, which may run any tool. Checks of one `chain` are joined by `&&`.
    One that `only_mends` is a formatter. `is_stashed` is None where the command itself does not tell.
    """

    kind: CheckKind
    key: str
    tool: str = ""
    language: str = ""
    scope: Scope = Scope()
    visibility: Visibility = Visibility()
    chain: int = 0
    only_mends: bool = False
    is_stashed: bool | None = None

    def is_same(self, other: "Check") -> bool:
        return (self.key, self.scope.folder) == (other.key, other.scope.folder)

    def can_stand_for(self, earlier: "Check") -> bool:
        """Whether this checks the same things as `earlier`, on whatever files the two share."""
        if self.language and earlier.language and self.language != earlier.language:
            return False
        if (self.kind, earlier.kind) == ("test", "build") and self.language == earlier.language in _COMPILED:
            return True
        is_same_tool = self.tool == earlier.tool or not (self.tool and earlier.tool)
        return self.kind == earlier.kind != "other" and is_same_tool

    def covers(self, earlier: "Check") -> bool:
        """Whether this runs all that `earlier` did."""
        if self.is_same(earlier):
            return True
        ours, theirs = self.scope, earlier.scope
        if not (self.can_stand_for(earlier) and ours.limits <= theirs.limits):
            return False
        has_all_names = not ours.picks or (bool(theirs.picks) and all(map(self.picks_test, theirs.picks)))
        return has_all_names and self.takes_in(earlier) and all(map(self.reaches, theirs.targets))

    def takes_in(self, earlier: "Check") -> bool:
        """Whether this has the tags and features that `earlier` had."""
        return "all" in self.scope.extras or earlier.scope.extras <= self.scope.extras

    def reaches(self, path: str) -> bool:
        """Whether the file or folder is among this check's targets."""
        return any(is_within(path, each) for each in self.scope.targets)

    def picks_test(self, name: str) -> bool:
        """Whether one of this check's patterns picks a test, given its name or the line that names it."""
        patterns = (re.escape(each.lstrip("^").rstrip("$")) + r"\b" * each.endswith("$") for each in self.scope.picks)
        return name in self.scope.picks or any(re.search(each, name) for each in patterns)


def is_within(path: str, target: str) -> bool:
    if target.endswith(SHALLOW):
        is_file = "." in posixpath.basename(path)
        return path == target or (is_file and (posixpath.dirname(path) or ".") + SHALLOW == target)
    return target == "." or f"{path.removesuffix('.py')}/".startswith(f"{target.removesuffix('.py').rstrip('/')}/")
