"""Our hook in a file that is ours alone, whose text its client's dialect gives."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from think_tui.clients.hooks import HookDialect
from think_tui.errors import ThinkError
from think_tui.setup.files import TextFile
from think_tui.setup.job import SetupJob
from think_tui.setup.shell_lines import shell_words

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_LIST_OR_STRING = re.compile(rf"\[\s*{_STRING}(?:\s*,\s*{_STRING})*\s*\]|{_STRING}")
_AFTER_PROGRAM = ("hook", "--client", "--home")


def has_own_file(dialect: HookDialect) -> bool:
    return dialect.own_file(["think-tui", "hook"], 1, 2) is not None


def command_in(text: str) -> list[str] | None:
    """The command that `own_file` was given. None for a file that is not ours."""
    for words in _spelled_commands(text):
        for at in range(1, len(words) - 4):
            if (words[at], words[at + 1], words[at + 3]) == _AFTER_PROGRAM:
                return words[: at + 5]
    return None


def _spelled_commands(text: str) -> Iterator[list[str]]:
    for literal in _LIST_OR_STRING.findall(text):
        with suppress(ValueError):
            value = json.loads(literal)
            yield shell_words(value) if isinstance(value, str) else value


def check_is_ours(file: TextFile) -> None:
    if not (file.is_empty or command_in(file.text)):
        raise ThinkError(f"{file.path} is not think-tui's, and was left alone. Give it another name and try again.")


def write(job: SetupJob, path: Path, text: str) -> bool:
    check_is_ours(file := job.file(path, TextFile))
    file.text = text
    return job.save(file)


def delete(job: SetupJob, path: Path) -> bool:
    file = job.file(path, TextFile)
    if not command_in(file.text):
        return False
    if not job.is_rehearsal:
        file.delete()
    return True
