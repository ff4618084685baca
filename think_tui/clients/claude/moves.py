"""Where a conversation of Claude Code's has moved to: a worktree, or its project under a new name."""

import json
import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from think_tui.clients.entries import Entry, Moved
from think_tui.clients.records import digest, string
from think_tui.text.json import Json

_DIRECTORY = re.compile(rb'"cwd": ?("(?:[^"\\\n]|\\.){1,4096}")')
_HEAD_BYTES = 1 << 15
_TAIL_BYTES = 1 << 18
_LOGS_TRIED = 3


def moved_by(record: Json, is_a_prompt: bool, memory: Json) -> list[Entry]:
    """The move, if a prompt comes from another directory than the record before. A `cd` shows first in a result."""
    directory = string(record.get("cwd"))
    if not directory or record.get("isSidechain"):
        return []
    # Nearly every record repeats it, so only one that is too long to keep is hashed.
    mark = directory if len(directory) < 300 else digest(directory)
    before, memory["directory"] = memory.get("directory", mark), mark
    return [Moved(directory=directory)] if is_a_prompt and before != mark else []


def first_directory(folder: str) -> str | None:
    """The directory after which that folder of logs is named."""
    with suppress(OSError, ValueError), os.scandir(folder) as listing:
        for log in islice((each for each in listing if each.name.endswith(".jsonl") and each.is_file()), _LOGS_TRIED):
            with open(log, "rb") as file:
                if found := _DIRECTORY.search(file.read(_HEAD_BYTES)):
                    return str(json.loads(found[1]))
    return None


def last_directory(log: Path) -> str | None:
    with suppress(OSError, ValueError), log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
        if found := _DIRECTORY.findall(file.read(_TAIL_BYTES)):
            return str(json.loads(found[-1]))
    return None
