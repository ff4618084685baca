"""Forking a conversation of Gemini CLI's. It loads our copy into a log of its own, under an id of its own."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from think_tui.clients.forking import Forker, ForkStart, LogCopy, RecordPart, write_log
from think_tui.clients.gemini.hooks import COPIES
from think_tui.clients.gemini.tools import ENDED
from think_tui.clients.records import nested, objects, string
from think_tui.text.files import read_document
from think_tui.text.json import Json


class GeminiForker(Forker):
    # With `-i TEXT` it sends the prompt before it has loaded the history.
    takes_a_prompt = False

    def records_in(self, path: Path) -> Iterator[Json]:
        if path.suffix == ".json" and isinstance(document := read_document(path), dict):
            return iter(
                [{key: each for key, each in document.items() if key != "messages"}, *objects(document.get("messages"))]
            )
        return super().records_in(path)

    def part(self, record: Json) -> RecordPart:
        if record.get("type") == "gemini":
            calls = objects(record.get("toolCalls"))
            ended = [each.get("id") for each in calls if each.get("status") in ENDED]
            return RecordPart("model", string(record.get("id")), [each.get("id") for each in calls], ended)
        if record.get("type") != "user":
            return RecordPart("closing")
        results = objects([each.get("functionResponse") for each in objects(record.get("content"))])
        return RecordPart("result", answers=[each.get("id") for each in results]) if results else RecordPart("prompt")

    def install(self, records: Iterable[Json], copy: LogCopy) -> Callable[[], object]:
        return write_log(self._file(copy), (_copied(each, copy) for each in records))

    def arguments(self, copy: LogCopy, start: ForkStart) -> list[str]:
        return ["--session-file", str(self._file(copy)), *["-p", start.text] * start.is_headless, *start.arguments]

    def _file(self, copy: LogCopy) -> Path:
        return self.reader.folder / "tmp" / COPIES / f"{copy.new}.jsonl"


def _copied(record: Json, copy: LogCopy) -> Json:
    """The record under the new id, and with no folder that was added to the old workspace."""
    if isinstance(record.get("$set"), dict):
        return record | {"$set": _copied(record["$set"], copy)}
    kept = {key: each for key, each in record.items() if key != "directories"}
    if record.get("type") == "user" and isinstance(record.get("content"), list):
        kept["content"] = list(map(_without_our_opening, record["content"]))
    return kept | ({"sessionId": copy.new} if "sessionId" in record else {})


def _without_our_opening(part: Any) -> Any:
    """A prompt less what a hook put before it. The client does not load a prompt that begins with that."""
    if not (text := string(nested(part, "text"))):
        return part
    return part | {"text": re.sub(r"(?s)\A(?:\s*<hook_context>.*?</hook_context>)+\s*(?=\S)", "", text)}
