"""Forking a conversation of Copilot CLI's."""

from collections.abc import Callable, Iterable

from think_tui.clients.forking import Forker, ForkStart, LogCopy, RecordPart, UnknownShape, write_log
from think_tui.clients.records import nested, objects
from think_tui.text.json import Json

_CLOSING = ("session.start", "system.message", "session.compaction_complete", "abort")


class CopilotForker(Forker):
    def part(self, record: Json) -> RecordPart:
        kind, data = record.get("type"), record.get("data")
        if kind == "session.start" and nested(data, "version") not in (1, None):
            raise UnknownShape("its events are of a later version than 1")
        if not isinstance(data, dict) or record.get("agentId") or data.get("parentToolCallId"):
            return RecordPart()
        match kind:
            case "user.message":
                return RecordPart("prompt")
            case "assistant.message" | "assistant.reasoning":
                return RecordPart("model", asks=[each.get("toolCallId") for each in objects(data.get("toolRequests"))])
            case "tool.execution_complete":
                return RecordPart("result", answers=[data.get("toolCallId")])
            case "assistant.turn_end":
                # Two answers may follow one another with no call between them.
                return RecordPart("result")
        return RecordPart("closing" if kind in _CLOSING else None)

    def install(self, records: Iterable[Json], copy: LogCopy) -> Callable[[], object]:
        path = self.reader.folder / "session-state" / copy.new / "events.jsonl"
        return write_log(path, (_copied(each, copy) for each in records))

    def arguments(self, copy: LogCopy, start: ForkStart) -> list[str]:
        prompt = ["-p" if start.is_headless else "-i", start.text] if start.text else []
        return [f"--resume={copy.new}", *prompt, *start.arguments]


def _copied(record: Json, copy: LogCopy) -> Json:
    """The record, with the new id and folder. The client goes on in the folder that its log names."""
    kind, data = record.get("type"), record.get("data")
    if not isinstance(data, dict) or kind not in ("session.start", "session.resume", "session.context_changed"):
        return record
    place = {"cwd": copy.directory, "gitRoot": copy.root} | ({} if copy.keeps_its_branch else {"branch": "HEAD"})
    if kind == "session.context_changed":
        return record | {"data": data | place}
    context = data["context"] if isinstance(data.get("context"), dict) else {}
    named = {"sessionId": copy.new} if kind == "session.start" else {}
    return record | {"data": data | named | {"context": context | place}}
