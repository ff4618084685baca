"""opencode: `~/.local/share/opencode/opencode.db`, whose sessions have messages, which have parts."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from think_tui.clients.entries import About, Entry, Rewind
from think_tui.clients.opencode import calls, messages, tables
from think_tui.clients.reader import DatabaseReader, Page, Query, Thread
from think_tui.clients.records import nested, string
from think_tui.text.json import Json

_PAGE_PARTS = 200
_PAGE_CHARS = 1 << 20
# Builds other than the released ones keep `opencode-CHANNEL.db`.
_FILE = re.compile(r"opencode(?:-[\w.-]+)?\.db")
_NO_TITLE = re.compile(r"(?:New|Child) session - \d{4}-\d\d-\d\dT")


class OpencodeReader(DatabaseReader):
    """`memory["place"]` is the model's last message. Only it and the prompts after it can still change."""

    def folders(self, project: Path) -> Iterable[Path]:
        return {self.folder, self._chosen.parent}

    @property
    def _chosen(self) -> Path:
        return self.folder / (os.environ.get("OPENCODE_DB") or "opencode.db")

    def is_log(self, path: Path) -> bool:
        return path == self._chosen or (path.parent == self.folder and _FILE.fullmatch(path.name) is not None)

    def may_hold_logs(self, folder: Path) -> bool:
        return False

    def owns(self, query: Query) -> bool:
        return tables.are_all_there(query)

    def threads(self, query: Query, latest_only: bool) -> list[Thread]:
        return tables.threads(query, latest_only)

    def output(self, query: Query, key: str) -> str | None:
        result = calls.result(tables.part(query, key))
        return result.output if result else None

    def entries(self, record: Json, memory: Json) -> list[Entry] | None:
        return messages.entries(record, memory)

    def page(self, query: Query, thread: str, memory: Json, is_live: bool) -> Page:
        if (session := tables.session(query, thread)) is None:
            return Page([])
        title, revert = session
        entries: list[Entry] = [] if revert else list(_taken_back(query, memory))
        if title and not _NO_TITLE.match(title):
            entries.append(About(title=title))
        last_reply, counted = tables.last_reply(query, thread), memory.get("unknown", 0)
        parts = chars = unknown = passed = 0
        has_more = False
        for message in tables.messages(query, thread, memory.get("place")):
            is_reply = message.get("role") == "assistant"
            if is_reply and message["place"] != memory.get("place"):
                memory["place"], passed = message["place"], unknown
                if has_more := parts >= _PAGE_PARTS or chars >= _PAGE_CHARS:
                    break
            # A message that was cut off by a crash is never marked as complete.
            message["is_over"] = not is_live or message["place"] < last_reply
            read = self.entries(message, memory)
            entries += read or ()
            unknown += 1 if read is None else messages.unknown_parts(message)
            parts, chars = parts + 1 + len(message["parts"]), chars + message["chars"]
            if is_reply and not messages.is_complete(message):
                break
        memory["unknown"] = unknown - passed
        # `/redo` can still bring the turns back, so a follower waits for the next prompt, which deletes them.
        if not (is_live or has_more or nested(revert, "partID")) and (first := string(nested(revert, "messageID"))):
            entries.append(_rewind(first))
        return Page(entries, max(0, unknown - counted), has_more)


def _taken_back(query: Query, memory: Json) -> Iterator[Rewind]:
    prompts, first = memory.get("prompts", []), None
    while prompts and not tables.has_message(query, prompts[-1][0]):
        first = prompts.pop()[0]
    if first:
        yield _rewind(first)


def _rewind(first: str) -> Rewind:
    return Rewind(key=f"rewind/{first}", first=first)
