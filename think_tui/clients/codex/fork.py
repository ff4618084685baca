"""Forking a conversation of Codex's."""

import os
import time
import uuid
from collections.abc import Callable, Iterable

from think_tui.clients.forking import Forker, ForkStart, LogCopy, RecordPart, UnknownShape, write_log
from think_tui.text.json import Json

_CLOSING_EVENTS = ("token_count", "task_complete", "turn_complete", "turn_aborted", "thread_rolled_back")
_CLOSING_RECORDS = ("session_meta", "compacted", "token_usage_record")
_IDS = ("id", "session_id", "thread_id")


class CodexForker(Forker):
    def part(self, record: Json) -> RecordPart:
        if not isinstance(payload := record.get("payload"), dict):
            raise UnknownShape("it is from a version of Codex that cannot be resumed")
        kind = str(payload.get("type"))
        if record.get("type") != "response_item":
            is_closing = record.get("type") in _CLOSING_RECORDS or kind in _CLOSING_EVENTS
            return RecordPart("closing" if is_closing else None)
        if kind.endswith("_output"):
            return RecordPart("result", answers=[payload.get("call_id")])
        if kind == "message" and payload.get("role") != "assistant":
            # What the client adds in the developer's name may belong to the prompt after it.
            return RecordPart("prompt" if payload.get("role") == "user" else None)
        if kind in ("message", "reasoning") or kind.endswith("_call"):
            return RecordPart("model", asks=[payload["call_id"]] if payload.get("call_id") else ())
        return RecordPart("closing")

    def new_id(self, old: str) -> str:
        """A UUID of version 7, which begins with the time as the client's own do."""
        digits = f"{int(time.time() * 1000):012x}7{os.urandom(2).hex()[:3]}a{os.urandom(8).hex()[:15]}"
        return str(uuid.UUID(digits))

    def install(self, records: Iterable[Json], copy: LogCopy) -> Callable[[], object]:
        name = time.strftime(f"%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{copy.new}.jsonl")
        return write_log(self.reader.folder / "sessions" / name, (_copied(each, copy) for each in records))

    def arguments(self, copy: LogCopy, start: ForkStart) -> list[str]:
        settings, thread = ["-C", copy.directory], [copy.new, *[start.text] * bool(start.text)]
        if start.is_headless:
            # `exec resume` takes fewer flags than `exec` does.
            return ["exec", *start.arguments, *settings, "resume", *thread]
        return ["resume", *settings, *thread, *start.arguments]


def _copied(record: Json, copy: LogCopy) -> Json:
    """The record under the new id. What the model was sent stays as it is."""
    if record["type"] == "response_item":
        return record
    payload = record["payload"] | {key: copy.new for key in _IDS if record["payload"].get(key) == copy.old}
    if record["type"] == "session_meta":
        payload = {key: each for key, each in _settled(payload, copy).items() if key != "git" or copy.keeps_its_branch}
    elif isinstance(payload.get("thread_settings"), dict):
        payload["thread_settings"] = _settled(payload["thread_settings"], copy)
    return record | {"payload": payload}


def _settled(settings: Json, copy: LogCopy) -> Json:
    """Settings that the client takes up again, with the new folder as the one that it may write to."""
    roots = settings.get("runtime_workspace_roots")
    moved = {"runtime_workspace_roots": list(map(copy.moved, roots))} if isinstance(roots, list) else {}
    return settings | {"cwd": copy.directory} | moved
