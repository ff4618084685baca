"""What it takes to fork one client's conversation: a cut copy of its log under a new id, and the command to go on."""

import json
import os
import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from think_tui.clients.reader import LogReader
from think_tui.errors import ThinkError
from think_tui.text.json import Json
from think_tui.text.log_files import open_lines

_LINES_TO_RECOGNISE = 2000


class UnknownShape(ThinkError):
    """A log is not as we know it, so a copy of it might lose its history without a word."""

    def __init__(self, how: str) -> None:
        super().__init__(f"This conversation's log has a shape that we cannot fork: {how}.")


class RecordPart(NamedTuple):
    """A record's part in the exchange with the model. A `closing` one belongs to what came before it.

    `response` is the same for the records of one answer of the model's, where the log tells.
    `asks` and `answers` are the ids of the calls that it opens and ends.
    """

    role: Literal["prompt", "model", "result", "closing"] | None = None
    response: str | None = None
    asks: Sequence[Any] = ()
    answers: Sequence[Any] = ()


class LogCopy(NamedTuple):
    """The copy `new` of the conversation `old`. It runs in `directory`, under `root` in place of `old_root`."""

    old: str
    new: str
    directory: str
    root: str
    old_root: str | None

    @property
    def keeps_its_branch(self) -> bool:
        """Whether it stays in the old folder. A new worktree is on no branch."""
        return self.root == self.old_root

    def moved(self, path: Any) -> Any:
        """The same place under the new root, if it is a path under the old one."""
        if isinstance(path, str) and self.old_root and Path(path).is_relative_to(self.old_root):
            return str(Path(self.root, Path(path).relative_to(self.old_root)))
        return path


class ForkStart(NamedTuple):
    """How a fork is started. It `is_blank` if nothing came before its point. `arguments` are the person's own."""

    text: str
    is_headless: bool
    arguments: Sequence[str]
    is_blank: bool = False


class Forker(ABC):
    """Forks one client's conversations. The defaults are for a client that keeps each in a file of JSON lines."""

    # Whether its terminal interface can be given a prompt as it takes up a conversation.
    takes_a_prompt = True
    # Whether it needs a log for a conversation in which nothing has been said yet.
    copies_a_blank = True

    def __init__(self, reader: LogReader) -> None:
        self.reader = reader

    def source(self, conversation: str, logs: Sequence[str]) -> Callable[[], Iterator[Json]]:
        """A function that gives the main agent's records from the start. `logs` are the files that we have read."""
        present = [Path(each) for each in logs if os.path.isfile(each)]
        for path in sorted(present, key=os.path.getmtime, reverse=True):
            records = islice(self.records_in(path), _LINES_TO_RECOGNISE)
            origin = next(filter(None, (self.reader.origin(each, path) for each in records)), None)
            if origin and origin.conversation == conversation and not origin.has_parent:
                return partial(self.records_in, path)
        if present:
            raise UnknownShape(f"{present[0]} is not the client's own log of it")
        raise ThinkError(f"A fork needs the client's own log of this conversation, {_where(logs)}.")

    def records_in(self, path: Path) -> Iterator[Json]:
        """A log's records, with no text cut short. A last line that is still being written is left out."""
        with open_lines(path) as lines:
            for number, line in enumerate(lines, 1):
                try:
                    record = json.loads(line) if line.strip() else {}
                except (ValueError, RecursionError):
                    record = None if line.endswith("\n") else {}
                if not isinstance(record, dict):
                    raise UnknownShape(f"line {number} of {path} is no JSON object")
                yield from [record] if record else []

    @abstractmethod
    def part(self, record: Json) -> RecordPart: ...

    def new_id(self, old: str) -> str:
        return str(uuid.uuid4())

    @abstractmethod
    def install(self, records: Iterable[Json], copy: LogCopy) -> Callable[[], object]:
        """Put the copy where the client will find it. Returns a function that takes it away again."""

    @abstractmethod
    def arguments(self, copy: LogCopy, start: ForkStart) -> list[str]:
        """What follows the program's name in the command that starts the fork."""


def with_dashes(directory: str) -> str:
    """The path with a dash for all but its ASCII letters and digits, as some clients name a folder of logs."""
    # They count in UTF-16, where some characters are two.
    return re.sub("[^A-Za-z0-9]", "-", re.sub("[\U00010000-\U0010ffff]", "--", directory))


def write_log(path: Path, records: Iterable[Json]) -> Callable[[], None]:
    """Write a new log, whole or not at all and for the user alone. Returns a function that removes it."""
    made = [each for each in path.parents if not each.exists()]
    draft = path.with_name(f".{path.stem}.part")

    def remove() -> None:
        for file in (draft, path):
            file.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in made:
                folder.rmdir()

    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.writelines(map(as_line, records))
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            remove()
        raise
    return remove


def as_line(record: Json) -> bytes:
    # Half of a surrogate pair goes back to the escape that it was read from.
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace") + b"\n"


def _where(logs: Sequence[str]) -> str:
    return f"and {logs[0]} is gone" if logs else "and none has been read here"
