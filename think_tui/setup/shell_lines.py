"""Our command as each shell must be given it, and its words again from such a line."""

import re
import shlex
import subprocess
from collections.abc import Sequence

from think_tui import system

_POWERSHELL_WORD = re.compile(r"'((?:[^']|'')*)'|(;|[^\s';]+)")


def shell_line(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if system.is_windows() else shlex.join(words)


def shell_words(line: str) -> list[str]:
    """The words of a line that `shell_line` or `powershell_line` wrote. Raises ValueError at an unclosed quote."""
    if line.startswith("& '"):
        return [bare or quoted.replace("''", "'") for quoted, bare in _POWERSHELL_WORD.findall(line[2:])]
    if system.is_windows():
        return [word.strip("\"'") for word in shlex.split(line, posix=False)]
    return shlex.split(line)
