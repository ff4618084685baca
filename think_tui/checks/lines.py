"""An output as plain lines. Every rule reads one line alone, so an excerpt gives the same verdict as the whole."""

import re
from functools import lru_cache
from itertools import compress, count

from think_tui.checks.rules import line_rule

WIDTH = 260
_LONGEST_REMEMBERED = 10_000
_TO_FIRST_COLUMN = re.compile(r"\x1b\[1?G")
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|\([A-Z])")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x1f\x7f-\x84\x86-\x9f\ud800-\udfff]")


def plain_lines(output: str) -> list[str]:
    if "\x1b" in output:
        output = _ESCAPE.sub("", _TO_FIRST_COLUMN.sub("\n", output))
    lines = map(str.rstrip, _CONTROL.sub("", output).splitlines())
    return [line if len(line) <= WIDTH else f"{line[: WIDTH - 81]}…{line[-80:]}" for line in lines if line]


def bare(line: str) -> str:
    """The line without its indent, or the label that a task runner puts before each line."""
    line = line.lstrip()
    label = line_rule("labels").match(line)
    return line[label.end() :].lstrip() if label else line


class OutputLines:
    """A command's output as lines, and which of them fit each rule of `checks.toml`."""

    def __init__(self, text: str) -> None:
        self.lines = plain_lines(text)
        self._bare = [bare(line) for line in self.lines]
        self._fits: dict[str, list[int]] = {}

    def _fitting(self, rule: str) -> list[int]:
        if rule not in self._fits and "." in rule:
            of_any_kind = self._fitting(rule.partition(".")[0])
            self._fits[rule] = [at for at in of_any_kind if line_rule(rule).match(self._bare[at])]
        elif rule not in self._fits:
            self._fits[rule] = list(compress(count(), map(line_rule(rule).match, self._bare)))
        return self._fits[rule]

    def matches(self, *rules: str) -> list[int]:
        """The numbers of the lines that fit any of the rules, in order."""
        return sorted({at for rule in rules for at in self._fitting(rule)})

    def last(self, *rules: str) -> int | None:
        return max((found[-1] for found in map(self._fitting, rules) if found), default=None)

    def has(self, *rules: str) -> bool:
        return any(map(self._fitting, rules))

    def names(self, rule: str, room: int) -> dict[str, int]:
        """The names that a rule captures, each with its first line, until those lines have `room` characters."""
        names: dict[str, int] = {}
        match = line_rule(rule).match
        # A rule that has been tried on every line need not be tried again on those that it does not fit.
        for at in self._fits.get(rule, range(len(self._bare))):
            found = match(self._bare[at])
            if not found:
                continue
            name = found[found.lastindex or 0].strip()
            if name not in names and not (rule == "files" and line_rule("foreign_files").match(name)):
                names[name] = at
                room -= self.cost(at)
                if room <= 0:
                    break
        return names

    def cost(self, at: int) -> int:
        """The characters that the line takes in an excerpt, with its break and a mark for lines left out before it."""
        return len(self.lines[at]) + 3


def read_output(text: str) -> OutputLines:
    """The text as lines. A short one is kept, as its verdict, headline and failing tests are asked for in turn."""
    return _remembered_output(text) if len(text) <= _LONGEST_REMEMBERED else OutputLines(text)


_remembered_output = lru_cache(maxsize=16)(OutputLines)
