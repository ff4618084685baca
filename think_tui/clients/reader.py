"""What a reader of one client's logs must do, and the helpers that all readers share."""

import fnmatch
import os
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from think_tui.clients.entries import Call, Entry, Text, Usage
from think_tui.clients.records import nested, string
from think_tui.clients.tools import ToolTable
from think_tui.session.facts import OUR_OPENING
from think_tui.text.json import Json

# The words that most clients use for a step of a plan that has begun.
PLAN_STATES: dict[str, Literal["active", "done"]] = {"in_progress": "active", "completed": "done"}
_OPENING_TAG = re.compile(r"\s*<([\w-]{1,40})(?: [^<>\n]{0,200})?>")
_CHARACTERS_SURELY_KEPT = 100
_PREVIEW = re.compile(r"\s*(?:<persisted-output>|Output too large.{0,1000}?Preview \(first)", re.DOTALL)


class Origin(NamedTuple):
    """The conversation that a log file belongs to. `agent` is set in a subagent's own file.

    A file that `is_of_subagents` is a subagent's too, but leaves it to each entry to name the agent.
    One that `is_internal` is the client's own business, and is not shown.
    """

    conversation: str
    directory: str | None = None
    agent: str | None = None
    directory_hash: str | None = None
    is_of_subagents: bool = False
    is_internal: bool = False
    # The version of the client that began the log, if the log tells.
    version: str | None = None
    # What the subagent of this file is called, beside its id.
    label: str | None = None

    @property
    def has_parent(self) -> bool:
        """Whether the file is a subagent's. It then belongs to its conversation's project, wherever it worked."""
        return self.is_of_subagents or self.agent is not None


class LogReader(ABC):
    """Finds one client's logs, and reads their records into entries.

    `client` is the name that the conversations are stored under, and `folder` is the client's own.
    """

    def __init__(self, client: str, folder: Path) -> None:
        self.client = client
        self.folder = folder

    @abstractmethod
    def folders(self, project: Path) -> Iterable[Path]:
        """The folders under which the client may keep conversations that began in this directory, or below it.

        They may hold others' too, since each log's `origin` decides. For every project, the directory is the root.
        """

    @abstractmethod
    def origin(self, record: Json, path: Path) -> Origin | None:
        """The conversation, if this record is the client's and names it."""

    @abstractmethod
    def entries(self, record: Json, memory: Json) -> list[Entry] | None:
        """What the record holds. None if it is of a kind that this reader does not know.

        `memory` starts empty for each file, and is the reader's to change. It is stored with the place reached, and may
        come back through JSON between any two records. So it stays small, and holds hashes in place of the log's text.
        """

    def origin_of_document(self, path: Path) -> Origin | None:
        """The conversation, if the file is the client's and one JSON value."""
        return None

    def holds(self, path: Path) -> bool:
        """Whether the file lies where the client itself writes, and is no copy from elsewhere."""
        return path.absolute().is_relative_to(self.folder)

    def last_directory(self, path: Path) -> str | None:
        """Where the log's last record was written, if a log stays in place when its project is renamed."""
        return None

    def is_a_document(self, record: Json, path: Path) -> bool:
        """Whether the record that gave the origin is the whole log, on one line."""
        return "messages" in record and path.suffix == ".json"

    def records_of_document(self, document: Json) -> Any:
        """The records of a log that is one JSON value. They are a list, unless it is damaged."""
        return document.get("messages", [])

    def is_log(self, path: Path) -> bool:
        return path.suffix == ".jsonl"

    def may_hold_logs(self, folder: Path) -> bool:
        return True


def may_be_named_after(project: Path) -> Callable[[str], object]:
    """A test for the name of a folder of logs, which a client makes of a directory in that project.

    Such a name keeps the ASCII letters and digits of the path's start, in whichever case and form it was spelled.
    """
    words = re.findall("[A-Za-z0-9]+", unicodedata.normalize("NFC", str(project))[:_CHARACTERS_SURELY_KEPT])
    return re.compile(fnmatch.translate("*".join(["", *words, ""])), re.IGNORECASE).match


def entries_in(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as listing:
        return list(listing)
    return []


def call_entry(tools: ToolTable, tool: str, arguments: Json, key: str, at: float | None) -> Call:
    """The entry for a call, as the client's tool table describes it. Its `call_id` is `key`."""
    use = tools.describe(tool, arguments)
    edits = use.patched
    if use.paths and not edits:
        edits = tools.edits(tool, arguments, use.paths)
    return Call(
        key=key,
        at=at,
        tool=tool,
        call_id=key,
        kind=use.kind,
        subject=use.subject,
        edits=edits,
        arguments=arguments,
        is_dialog=use.is_dialog,
        directory=use.directory,
    )


def version_in(record: object) -> str | None:
    """The version that a record of any shape seems to give for its client."""
    paths = (("version",), ("cli_version",), ("payload", "cli_version"), ("data", "copilotVersion"))
    return next((found for path in paths if (found := string(nested(record, *path))) and "." in found), None)


def is_a_preview(output: str) -> bool:
    """Whether the client has put a long output in a file, and logged only its start."""
    return _PREVIEW.match(output) is not None


def without_our_notes(output: str, printed: str = "", gap: str = r"\n\n") -> str:
    """A tool's output, less the notes that our hook added to it.

    `printed` is a command's output as it streamed, which may quote such notes.
    `gap` is a pattern for what stands before a note in that client's log.
    """
    note = re.compile(f"{gap}(?:{OUR_OPENING})")
    added = islice(note.finditer(output), len(note.findall(printed)), None)
    return next((output[: each.start()] for each in added), output)


def name_source(entries: list[Entry], record: str | None, model: str | None, response: str | None = None) -> None:
    """Tell the texts, calls and token counts among the entries which record, model and response they come from."""
    for entry in entries:
        if isinstance(entry, (Usage, Call, Text)):
            entry.record = record
            if not (isinstance(entry, Text) and entry.kind == "prompt"):
                entry.model = entry.model or model
                entry.response = entry.response or response


# Runs one SELECT with its parameters, and gives the rows one by one.
RunSql = Callable[[str, Sequence[Any]], Iterable[Any]]


class Thread(NamedTuple):
    """One agent's part of a conversation in a database. It may have more to read once its `stamp` has changed."""

    id: str
    origin: Origin
    active: float
    stamp: Hashable


class Page(NamedTuple):
    """A batch of entries from a database. `unknown` counts the rows that could not be read, each only once."""

    entries: list[Entry]
    unknown: int = 0
    has_more: bool = False
    version: str | None = None


class DatabaseReader(LogReader):
    """The reader of a client that keeps all its conversations in one SQLite file.

    Each method sees the file at one moment.
    """

    @abstractmethod
    def owns(self, query: RunSql) -> bool:
        """Whether the tables are the client's."""

    @abstractmethod
    def unknown_tables(self, query: RunSql) -> list[str]:
        """The tables that hold conversations in a shape that this reader does not know."""

    @abstractmethod
    def version(self, query: RunSql) -> str | None:
        """The version of the client that wrote those tables, if they tell."""

    @abstractmethod
    def threads(self, query: RunSql, latest_only: bool) -> list[Thread]:
        """The conversations, the most recently active first, each followed by its subagents.

        `latest_only` is asked at each change, and must be quick however many there are. The rest are asked for later.
        """

    @abstractmethod
    def page(self, query: RunSql, thread: str, memory: Json, is_live: bool) -> Page:
        """The next entries. `memory` holds the place reached, and rows that may still change are given again.

        With `is_live`, it gives nothing whose wording or place in the order is yet to be settled.
        """

    @abstractmethod
    def output(self, query: RunSql, key: str) -> str | None:
        """The output of the call with that key."""


def remember(memory: Json, table: str, key: str, value: Any, most: int = 200) -> None:
    """Put a value in a small table of a reader's memory. The oldest row is forgotten once there are too many.

    A table is a list of pairs, since JSON need not keep the order of keys.
    """
    rows = [row for row in memory.get(table, ()) if row[0] != key]
    memory[table] = [*rows, [key, value]][-most:]


def recall(memory: Json, table: str, key: str) -> Any:
    for known, value in memory.get(table, ()):
        if known == key:
            return value
    return None


def forget(memory: Json, table: str, key: str) -> Any:
    """Take a value out of a table of a reader's memory, and return it. None if it was not there."""
    value = recall(memory, table, key)
    if value is not None:
        memory[table] = [row for row in memory[table] if row[0] != key]
    return value


def clipped(text: str, most: int) -> str:
    """The text, cut between words if it is too long. Half a secret would not be recognised and masked."""
    return text if len(text) <= most else "".join(text[:most].rsplit(maxsplit=1)[:-1]) + "…"


def without_blocks(text: str, tags: re.Pattern[str]) -> str:
    """The text less the client's tagged blocks at its start and end. One in the middle is being quoted, and stays."""
    if "<" not in text:
        return text.rstrip()
    start, end = 0, len(text.rstrip())
    while (opening := _OPENING_TAG.match(text, start)) and tags.fullmatch(opening[1]):
        closing = text.find(f"</{opening[1]}>", opening.end())
        if closing < 0:
            # A block that was cut short is still the client's.
            return ""
        start = closing + len(opening[1]) + 3
    while text.endswith(">", start, end) and (closing := text.rfind("</", start, end)) >= 0:
        tag = text[closing + 2 : end - 1]
        if not tags.fullmatch(tag) or (found := text.rfind(f"<{tag}>", start, closing)) < 0:
            break
        end = found
        while end > start and text[end - 1].isspace():
            end -= 1
    return text[start:end].lstrip() if start else text[:end]


def inside(text: str, tag: str) -> str:
    """The text within the first block with that tag."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
