"""opencode: `~/.local/share/opencode/opencode.db`, whose sessions have messages, which have parts."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from think_tui.clients.entries import About, Entry, Fork, Marker, Result, Rewind, Text, Usage
from think_tui.clients.opencode import calls, database, exports
from think_tui.clients.opencode.calls import began, seconds
from think_tui.clients.opencode.tables import Tables
from think_tui.clients.reader import DatabaseReader, Origin, Page, RunSql, Thread, name_source, recall, remember
from think_tui.clients.records import digest, nested, string, text_of, token_count, whole_number
from think_tui.text.files import read_document
from think_tui.text.json import Json

_PAGE_PARTS = 200
_PAGE_CHARS = 1 << 20
_HEAD_BYTES = 1024
# Builds other than the released ones keep `opencode-CHANNEL.db`.
_FILE = re.compile(r"opencode(?:-[\w.-]+)?\.db")
_NO_TITLE = re.compile(r"(?:New|Child) session - \d{4}-\d\d-\d\dT")
_PARTS = (
    *("text", "reasoning", "tool", "step-finish", "compaction", "subtask", "file"),
    *("step-start", "snapshot", "patch", "agent", "retry"),
)
_OWN_COMMAND = "The following tool was executed by the user"


class OpencodeReader(DatabaseReader):
    """Reads opencode's database, and its exports.

    `memory["place"]` is the model's last message. Only it and the prompts after it can still change.
    """

    def folders(self, project: Path) -> Iterable[Path]:
        return {self.folder, self._chosen.parent}

    @property
    def _chosen(self) -> Path:
        return self.folder / (os.environ.get("OPENCODE_DB") or "opencode.db")

    def is_log(self, path: Path) -> bool:
        return path == self._chosen or (path.parent == self.folder and _FILE.fullmatch(path.name) is not None)

    def may_hold_logs(self, folder: Path) -> bool:
        return False

    def owns(self, query: RunSql) -> bool:
        return bool(database.versions_in(query))

    def unknown_tables(self, query: RunSql) -> list[str]:
        return database.unknown_tables(query)

    def version(self, query: RunSql) -> str | None:
        return database.version_of_unknown_tables(query)

    def threads(self, query: RunSql, latest_only: bool) -> list[Thread]:
        return database.threads(query, latest_only)

    def output(self, query: RunSql, key: str) -> str | None:
        results = (calls.result(each.part(key)) for each in database.versions_in(query))
        return next((each.output for each in results if each), None)

    def origin(self, record: Json, path: Path) -> Origin | None:
        return exports.origin_of(record)

    def origin_of_document(self, path: Path) -> Origin | None:
        with path.open("rb") as file:
            # Without its zero bytes, UTF-16 shows the same marks.
            head = file.read(_HEAD_BYTES).replace(b"\0", b"")
        return exports.origin_of(read_document(path)) if b'"info"' in head and b'"ses_' in head else None

    def is_a_document(self, record: Json, path: Path) -> bool:
        return True

    def records_of_document(self, document: Json) -> Any:
        return exports.records_of(document) if isinstance(document.get("messages"), list) else None

    def entries(self, record: Json, memory: Json) -> list[Entry] | None:
        if "session" in record and "role" not in record:
            return list(_titled(nested(record, "session", "title")))
        return _message_entries(record, memory)

    def page(self, query: RunSql, thread: str, memory: Json, is_live: bool) -> Page:
        tables = database.tables_of(query, thread)
        if tables is None or (session := tables.session(thread)) is None:
            return Page([])
        revert = session["revert"]
        entries: list[Entry] = [] if revert else list(_taken_back(tables, memory))
        entries += _titled(session["title"])
        if parent := string(session.get("fork_session_id")):
            entries.append(Fork(conversation=parent, at=seconds(session.get("time_created"))))
        last_reply, counted = tables.last_reply(thread), memory.get("unknown", 0)
        parts = chars = unknown = passed = 0
        has_more = False
        for message in tables.messages(thread, memory.get("place")):
            is_reply = message.get("role") == "assistant"
            if is_reply and message["place"] != memory.get("place"):
                memory["place"], passed = message["place"], unknown
                if has_more := parts >= _PAGE_PARTS or chars >= _PAGE_CHARS:
                    break
            # A message that was cut off by a crash is never marked as complete.
            message["is_over"] = not is_live or message["place"] < last_reply
            read = self.entries(message, memory)
            entries += read or ()
            unknown += 1 if read is None else _count_unknown_parts(message)
            parts, chars = parts + 1 + len(message["parts"]), chars + message["chars"]
            # Reading stops at an unfinished reply, so a prompt typed mid-turn shows when the model's step ends.
            if is_reply and not _is_complete(message):
                break
        memory["unknown"] = unknown - passed
        # `/redo` can still bring the turns back, so a follower waits for the next prompt, which deletes them.
        if not (is_live or has_more or nested(revert, "partID")) and (first := string(nested(revert, "messageID"))):
            entries.append(_rewind(first))
        return Page(entries, max(0, unknown - counted), has_more, string(session.get("version")))


def _titled(title: Any) -> Iterator[Entry]:
    if string(title) and not _NO_TITLE.match(title):
        yield About(title=title)


def _taken_back(tables: Tables, memory: Json) -> Iterator[Rewind]:
    """A rewind, if prompts that were read before have been deleted since."""
    prompts, first = memory.get("prompts", []), None
    while prompts and not tables.has_message(prompts[-1][0]):
        first = prompts.pop()[0]
    if first:
        yield _rewind(first)


def _rewind(first: str) -> Rewind:
    return Rewind(key=f"rewind/{first}", first=first)


def _message_entries(message: Json, memory: Json) -> list[Entry] | None:
    """The entries of a message and its parts. It is read again while it grows, so this must bear repeating."""
    match message.get("role"):
        case "user":
            return list(_prompt(message, memory))
        case "assistant":
            if recall(memory, "own", str(message.get("parentID"))):
                return []
            found = list(_reply(message, memory))
            name_source(found, message["id"], string(message.get("modelID")), response=message["id"])
            return found
        case "marker":
            at = seconds(message["place"][0])
            return [Marker(key=message["id"], at=at, kind=message["marker"]), *_usage(message, at)]
        case "news":
            return list(_news(message, memory))
        case "note":
            return []
    return None


def _news(message: Json, memory: Json) -> Iterator[Entry]:
    """How a command in the background ended."""
    code, at = whole_number(message["exit"]), seconds(message["place"][0])
    if code is not None and (key := recall(memory, "background", digest(message["shell"]))):
        yield Result(key=key, at=at, output=message["output"], exit_code=code, is_backgrounded=True, is_later_news=True)


def _count_unknown_parts(message: Json) -> int:
    return sum(part.get("type") not in _PARTS for part in message["parts"])


def _is_complete(message: Json) -> bool:
    has_ended = nested(message, "time", "completed") and not any(map(calls.is_under_way, message["parts"]))
    return bool(message["is_over"] or has_ended)


def _of_type(message: Json, kind: str) -> list[Json]:
    return [part for part in message["parts"] if part.get("type") == kind]


def _prompt(message: Json, memory: Json) -> Iterator[Entry]:
    key, texts = message["id"], _of_type(message, "text")
    if any(each.get("synthetic") and each.get("text") == _OWN_COMMAND for each in texts):
        remember(memory, "own", key, True, most=10)
    if any(each.get("overflow") for each in _of_type(message, "compaction")):
        memory["overflowed"] = True
    typed = [text_of(each.get("text")).strip() for each in texts if not (each.get("synthetic") or each.get("ignored"))]
    for task in _of_type(message, "subtask"):
        typed.append(f"/{task['command']}" if string(task.get("command")) else text_of(task.get("prompt")))
    typed = list(filter(None, typed))
    if not typed and message["is_over"]:
        typed = [_attached(each) for each in _of_type(message, "file")]
    if not typed:
        return
    # A prompt that did not fit is written again after the compaction.
    mark, earlier = digest(typed[0]), memory.get("prompts")
    if memory.get("overflowed") and not recall(memory, "prompts", key) and earlier and earlier[-1][1] == mark:
        remember(memory, "copies", key, True, most=10)
    if recall(memory, "copies", key):
        return
    remember(memory, "prompts", key, mark, most=100)
    yield Text(key=key, at=seconds(message["place"][0]), record=key, kind="prompt", text="\n\n".join(typed))


def _attached(file: Json) -> str:
    return (
        "[Image]" if text_of(file.get("mime")).startswith("image/") else f"[{string(file.get('filename')) or 'File'}]"
    )


def _reply(message: Json, memory: Json) -> Iterator[Entry]:
    key, ended = message["id"], seconds(nested(message, "time", "completed"))
    if message.get("summary") is not True:
        memory.pop("overflowed", None)
        for part in message["parts"]:
            if nested(details := nested(part, "state", "metadata"), "background") and details.get("shellID"):
                remember(memory, "background", digest(details["shellID"]), part["id"], most=32)
        yield from _work(message)
    elif ended and not message.get("error"):
        yield Marker(key=f"compaction/{key}", at=ended, kind="compaction")
    if ended and nested(message, "error", "name") == "MessageAbortedError":
        yield Marker(key=key, at=ended, kind="interruption")
    yield from _usage(message, ended)


def _usage(message: Json, at: float | None) -> Iterator[Entry]:
    turns = [each.get("tokens") for each in _of_type(message, "step-finish")] or [message.get("tokens")]
    cached = _total(turns, "cache", "read")
    written = _total(turns, "cache", "write")
    given = _total(turns, "input") + written + cached
    output = _total(turns, "output") + _total(turns, "reasoning")
    if output or given:
        key, is_total = f"usage/{message['id']}", len(turns) > 1
        yield Usage(key=key, at=at, input=given, output=output, cached=cached, cache_writes=written, is_total=is_total)


def _total(turns: list[Any], *keys: str) -> int:
    return sum(token_count(nested(turn, *keys)) for turn in turns)


def _work(message: Json) -> Iterator[Entry]:
    """The entries of a reply's parts, up to the first that is still being written.

    Each result stands where it came in time, so that what one reading gives is the start of what any later one gives.
    """
    is_closed = message["is_over"] or nested(message, "time", "completed")
    ended: list[tuple[float, list[Entry]]] = []
    for part in message["parts"]:
        at = began(part)
        while ended and at and ended[0][0] < at:
            yield from ended.pop(0)[1]
        if not is_closed and _is_being_written(part):
            return
        if part.get("type") in ("text", "reasoning") and (text := _words(part)):
            yield Text(key=part["id"], at=at, kind="said" if part["type"] == "text" else "native", text=text)
        elif part.get("type") == "tool" and nested(part, "state", "status") != "pending":
            yield calls.call(part)
            if result := calls.result(part):
                ended.append((result.at or at or 0, [result, *calls.plans(part, result)]))
                ended.sort(key=lambda each: each[0])
    for _, ending in ended:
        yield from ending


def _is_being_written(part: Json) -> bool:
    if part.get("type") in ("text", "reasoning"):
        return bool(nested(part, "time", "start")) and not nested(part, "time", "end")
    return bool(nested(part, "state", "status") == "pending")


def _words(part: Json) -> str:
    text = "" if part.get("synthetic") or part.get("ignored") else text_of(part.get("text"))
    # What some providers give in place of encrypted reasoning.
    return (text.replace("[REDACTED]", "") if part["type"] == "reasoning" else text).strip()
