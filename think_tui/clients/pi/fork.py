"""Forking a conversation of pi's. It goes on from a log's last record, so a cut keeps the branch of that time."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from think_tui.clients.forking import Forker, ForkStart, LogCopy, RecordPart, UnknownShape, write_log
from think_tui.clients.reader import LogReader
from think_tui.clients.records import nested, objects, string
from think_tui.text.json import Json

_LOG_VERSIONS = (2, 3)


class PiForker(Forker):
    def __init__(self, reader: LogReader) -> None:
        super().__init__(reader)
        self._now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def part(self, record: Json) -> RecordPart:
        if record.get("type") == "session" and record.get("version") not in _LOG_VERSIONS:
            raise UnknownShape(f"it is of version {record.get('version', 1)!s:.20}")
        match nested(record, "message", "role"):
            case "user":
                return RecordPart("prompt")
            case "toolResult":
                return RecordPart("result", answers=[record["message"].get("toolCallId")])
            case "assistant":
                is_whole = record["message"].get("stopReason") not in ("aborted", "error")
                blocks = objects(record["message"].get("content")) if is_whole else []
                asks = [each.get("id") for each in blocks if each.get("type") == "toolCall"]
                return RecordPart("model", string(record.get("id")), asks)
        return RecordPart("closing")

    def _path(self, copy: LogCopy) -> Path:
        folder = "--" + re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", copy.directory)) + "--"
        return self.reader.folder / folder / f"{re.sub('[:.]', '-', self._now)}_{copy.new}.jsonl"

    def install(self, records: Iterable[Json], copy: LogCopy) -> Callable[[], object]:
        rest = iter(records)
        version = next(rest, {}).get("version", _LOG_VERSIONS[-1])
        head = {"type": "session", "version": version, "id": copy.new, "timestamp": self._now, "cwd": copy.directory}
        return write_log(self._path(copy), chain([head], rest))

    def arguments(self, copy: LogCopy, start: ForkStart) -> list[str]:
        # It would take a prompt that begins with `@` for a file.
        text = f" {start.text}" if start.text.startswith("@") else start.text
        return ["--session", str(self._path(copy)), *start.arguments, *["-p"] * start.is_headless, *[text] * bool(text)]
