"""One of opencode's messages, with its parts. It is read again while it grows, so reading must bear repeating."""

from collections.abc import Iterator
from typing import Any

from think_tui.clients.entries import Call, Entry, Marker, Text, Usage
from think_tui.clients.opencode import calls
from think_tui.clients.opencode.calls import began, seconds
from think_tui.clients.recall import recall, remember
from think_tui.clients.records import digest, nested, string, text_of, whole_number
from think_tui.text.json import Json

_PARTS = (
    *("text", "reasoning", "tool", "step-finish", "compaction", "subtask", "file"),
    *("step-start", "snapshot", "patch", "agent", "retry"),
)
_OWN_COMMAND = "The following tool was executed by the user"


def entries(message: Json, memory: Json) -> list[Entry] | None:
    match message.get("role"):
        case "user":
            return list(_prompt(message, memory))
        case "assistant":
            if recall(memory, "own", str(message.get("parentID"))):
                return []
            found = list(_reply(message, memory))
            for entry in found:
                if isinstance(entry, Text | Call | Usage):
                    entry.response = message["id"]
            return found
    return None


def unknown_parts(message: Json) -> int:
    return sum(part.get("type") not in _PARTS for part in message["parts"])


def is_complete(message: Json) -> bool:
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
    yield Text(key=key, at=seconds(message["place"][0]), kind="prompt", text="\n\n".join(typed))


def _attached(file: Json) -> str:
    return (
        "[Image]" if text_of(file.get("mime")).startswith("image/") else f"[{string(file.get('filename')) or 'File'}]"
    )


def _reply(message: Json, memory: Json) -> Iterator[Entry]:
    key, ended = message["id"], seconds(nested(message, "time", "completed"))
    if message.get("summary") is not True:
        memory.pop("overflowed", None)
        yield from _work(message)
    elif ended and not message.get("error"):
        yield Marker(key=f"compaction/{key}", at=ended, kind="compaction")
    if ended and nested(message, "error", "name") == "MessageAbortedError":
        yield Marker(key=key, at=ended, kind="interruption")
    turns = [each.get("tokens") for each in _of_type(message, "step-finish")] or [message.get("tokens")]
    cached = _total(turns, "cache", "read")
    given = _total(turns, "input") + _total(turns, "cache", "write") + cached
    if (output := _total(turns, "output") + _total(turns, "reasoning")) or given:
        yield Usage(key=f"usage/{key}", at=ended, input=given, output=output, cached=cached)


def _total(turns: list[Any], *keys: str) -> int:
    return sum(max(0, whole_number(nested(turn, *keys)) or 0) for turn in turns)


def _work(message: Json) -> Iterator[Entry]:
    """Parts in their order, with each result where it came in time, up to the first part that is still being written.

    So what one reading gives is the start of what any later one gives.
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
