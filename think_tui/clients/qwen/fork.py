"""Forking a conversation of Qwen Code's."""

from collections.abc import Callable, Iterable

from think_tui import system
from think_tui.clients.forking import Forker, ForkStart, LogCopy, RecordPart, UnknownShape, with_dashes, write_log
from think_tui.clients.records import nested, objects, string
from think_tui.text.json import Json


class QwenForker(Forker):
    copies_a_blank = False

    def part(self, record: Json) -> RecordPart:
        if "parentUuid" not in record:
            raise UnknownShape("a record does not name the one before it")
        parts = objects(nested(record, "message", "parts"))
        match record.get("type"):
            case "user":
                return RecordPart("prompt")
            case "assistant":
                return RecordPart("model", string(record.get("uuid")), _ids(parts, "functionCall"))
            case "tool_result":
                return RecordPart("result", answers=_ids(parts, "functionResponse"))
        # Such a record comes before the reply that it counts.
        return RecordPart(None if record.get("subtype") == "ui_telemetry" else "closing")

    def install(self, records: Iterable[Json], copy: LogCopy) -> Callable[[], object]:
        name = with_dashes(copy.directory.lower() if system.is_windows() else copy.directory)
        moved = {"sessionId": copy.new, "cwd": copy.directory} | (
            {} if copy.keeps_its_branch else {"gitBranch": "HEAD"}
        )
        kept = ({key: value for key, value in each.items() if key != "forkedFrom"} | moved for each in records)
        return write_log(self.reader.folder / "projects" / name / "chats" / f"{copy.new}.jsonl", kept)

    def arguments(self, copy: LogCopy, start: ForkStart) -> list[str]:
        prompt = ["-p" if start.is_headless else "-i", start.text] if start.text else []
        return ["--session-id" if start.is_blank else "--resume", copy.new, *prompt, *start.arguments]


def _ids(parts: list[Json], kind: str) -> list[object]:
    return [nested(each, kind, "id") for each in parts if kind in each]
