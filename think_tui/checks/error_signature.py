"""What makes two failures the same error, whichever run, shell and folder they come from."""

import re
from functools import lru_cache

from think_tui.checks.lines import read_output
from think_tui.checks.output import failures_in, headline

_MOST_CHARS = 300
_SHELL_PREFIX = re.compile(r"^(?:\S*sh|\(eval\)):(?: line \d+:| ?\d+:)? ")
_NOT_FOUND = re.compile(r"^(?:command not found: (\S+)|(\S+): (?:command )?not found)$")
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/folders)/\S+")
_FIGURE = re.compile(r"\b(?:\d[\d.]*m?s?|0x[\da-f]+|(?=[a-f]*\d)[\da-f]{7,})\b")
# A line with no other words, such as `2 failed, 9 passed`, does not say what went wrong.
_SAYS_NOTHING = re.compile(
    r"(?:[\W\d_]++|(?:fail|pass|skip|warn|error|exit|test|found|problem|file|check|command|process|build)\w*+"
    r"|(?:status|code|with|in|of|out|no|output|it|total|make|all|npm|err|elifecycle|non|zero|ran|m?s)\b)*+"
)
# Under a test runner, these too mean that the code was never tried.
_NOT_SET_UP = re.compile(
    r"No module named|Cannot find (?:module|package)|cannot load such file|MODULE_NOT_FOUND|command not found"
    r"|Permission denied|does not contain main module|does not match go tool version|ImproperlyConfigured"
)
# A runner also prints a test's source and what it compared, which may quote any of those words.
_OF_AN_ASSERTION = re.compile(
    r"""(?i)assert|expect|\bwant\b|raises|^\s*(?:>|E\s+[-+?])|["'](?:No m|Cannot|command|Permission)"""
)


@lru_cache(maxsize=64)
def error_line(output: str) -> str:
    """Return the line that says what went wrong, without the shell's name for itself."""
    line = headline(output)
    line = line if _says_not_set_up(line) else _line_of_set_up(output) or line
    return _SHELL_PREFIX.sub("", line.removeprefix("E ")[:_MOST_CHARS])


def same_error_text(output: str) -> str:
    """Return a text that is equal for two outputs with the same error. Empty if the output names none."""
    line = _NOT_FOUND.sub(lambda found: f"{found[1] or found[2]}: command not found", error_line(output))
    if _SAYS_NOTHING.fullmatch(line.lower()):
        return ""
    tests = [name for name, _ in failures_in(output).tests[:1] if not _says_not_set_up(line)]
    return " ".join([*tests, _FIGURE.sub("#", _TEMPORARY.sub("/tmp", line))])


def faults_the_code(output: str) -> bool:
    """Return whether a check ran and found a fault in the code, as against one that could not run."""
    printed = read_output(output)
    return not (_line_of_set_up(output) or printed.has("missing", "refusals")) and printed.has(
        "tests", "numbered_summary", "diagnostics", "failures"
    )


def _says_not_set_up(line: str) -> bool:
    return bool(_NOT_SET_UP.search(line)) and not _OF_AN_ASSERTION.search(line)


def _line_of_set_up(output: str) -> str:
    """Return the first line which says that something is not installed or set up, or nothing."""
    return " ".join(next(filter(_says_not_set_up, output.split("\n")), "").split())
