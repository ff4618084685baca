"""Gemini CLI: `~/.gemini/tmp/<project>/chats/session-*.jsonl`, and formerly one `.json`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from think_tui.clients.entries import About, Call, Entry, Marker, Rewind, Text, Usage
from think_tui.clients.framing import without_blocks
from think_tui.clients.gemini import calls, files
from think_tui.clients.reader import LogReader, Origin
from think_tui.clients.recall import recall, remember
from think_tui.clients.records import digest, moment, nested, objects, string, text_of, whole_number
from think_tui.text.json import Json

_KINDS = ("user", "gemini", "info", "warning", "error")
_CLIENT_TAGS = re.compile("session_context|hook_context|loaded_context")
_CLIENT_TEXT = re.compile(
    r"I ran the following shell command:\n```|This is the Gemini CLI\. We are setting up"
    r"|System: (?:Please|Potential loop)"
    r"|Here is (?:the user's|a summary of changes in the user's) editor context|Binary content provided"
    # The reason for which our own hook kept a turn going is logged as a prompt.
    r"|[^\n]{0,80}watching in think-tui"
)
_MADE_UP_REPLIES = (
    "Got it. Thanks for the additional context!",
    "Got it. Thanks for the context!",
    "Binary content received. Proceeding with analysis.",
    "[The previous response was interrupted before it completed.]",
)
_SNAPSHOT = re.compile(r"\s*(?:```\w*\s*)?<(?:state_snapshot|scratchpad)>")
# The id that the client gives to its opening context, in every conversation.
_CONTEXT_ID = "d04923d38bb0f6017037e74183378ef4"


class GeminiReader(LogReader):
    def folders(self, project: Path) -> Iterable[Path]:
        return [self.folder / "tmp"]

    def may_hold_logs(self, folder: Path) -> bool:
        return folder.parts[-2] == "tmp" or "chats" in folder.parts[-3:]

    def is_log(self, path: Path) -> bool:
        return path.suffix in (".jsonl", ".json") and "chats" in path.parts[-4:-1]

    def origin(self, record: Json, path: Path) -> Origin | None:
        if not (string(record.get("sessionId")) and "projectHash" in record):
            return None
        agent = record["sessionId"] if record.get("kind") == "subagent" else None
        # A subagent's parent is named only by the folder that it writes to.
        conversation = path.parent.name if agent and path.parent.parent.name == "chats" else record["sessionId"]
        return Origin(conversation, files.directory(path), agent, string(record["projectHash"]))

    def origin_of_document(self, path: Path) -> Origin | None:
        try:
            return self.origin(files.header(path), path)
        except (ValueError, RecursionError):
            return None

    def entries(self, record: Json, memory: Json) -> list[Entry] | None:
        if "$rewindTo" in record:
            target = str(record["$rewindTo"])
            return [Rewind(key=f"rewind/{target}", first=recall(memory, "originals", digest(target)) or target)]
        if "$patch" in record:
            # It trims what the model is sent, which changes nothing that happened, and follows a compression's copies.
            memory.pop("copying", None)
            return []
        if "$set" in record or "projectHash" in record:
            return list(_update(record.get("$set", record), memory))
        return list(_message(record, memory)) if record.get("type") in _KINDS else None


def _update(fields: Any, memory: Json) -> Iterator[Entry]:
    if messages := objects(nested(fields, "messages")):
        # The whole history is written again, some of it under new ids.
        is_repeat = "prompt" in memory
        for message in messages:
            if is_repeat:
                memory["copying"] = True
            yield from _message(message, memory)
        memory.pop("copying", None)
    if title := string(nested(fields, "summary")):
        yield About(title=title)


def _message(message: Json, memory: Json) -> Iterator[Entry]:
    key, at, text = string(message.get("id")) or digest(message), moment(message), _words(message.get("content"))
    match message.get("type"):
        case "user" if _SNAPSHOT.match(text) and "<state_snapshot>" in text:
            # The turns that a compression keeps come next, under new ids.
            memory["copying"] = True
            yield Marker(key=f"compaction/{digest(text)}", at=at, kind="compaction")
        case "user" if key != _CONTEXT_ID:
            sent = _typed(text, message.get("content"))
            if sent and not _is_copy("prompt", sent, key, memory):
                yield Text(key=key, at=at, kind="prompt", text=_words(message.get("displayContent")).strip() or sent)
        case "gemini":
            for entry in _reply(message, key, at, text, memory):
                if isinstance(entry, Text | Call | Usage):
                    entry.response = key
                yield entry
        case "info" if text.startswith(("Request cancelled", "User cancelled the request")):
            yield Marker(key=key, at=at, kind="interruption")


def _reply(message: Json, key: str, at: float | None, text: str, memory: Json) -> Iterator[Entry]:
    # A reply is logged as a string, and a copy of one as its parts.
    if isinstance(message.get("content"), str):
        memory.pop("copying", None)
    for place, thought in enumerate(objects(message.get("thoughts"))):
        subject, description = text_of(thought.get("subject")), text_of(thought.get("description"))
        if reasoning := f"**{subject}**\n\n{description}".rstrip() if subject else description:
            yield Text(key=f"{key}/{place}", at=moment(thought) or at, kind="native", text=reasoning)
    if text.strip() not in ("", *_MADE_UP_REPLIES) and not _is_copy("said", text, key, memory):
        yield Text(key=key, at=at, kind="said", text=text)
    for call in objects(message.get("toolCalls")):
        yield from calls.entries(call, at)
    if isinstance(tokens := message.get("tokens"), dict):
        names = ("input", "output", "thoughts", "cached")
        given, output, thought_of, cached = (max(0, whole_number(tokens.get(name)) or 0) for name in names)
        yield Usage(key=f"usage/{key}", at=at, input=given, output=output + thought_of, cached=cached)


def _words(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    return text_of([each for each in parts if not nested(each, "thought")])


def _typed(text: str, content: Any) -> str:
    parts = objects(content)
    if any("functionResponse" in each for each in parts):
        return ""
    text = without_blocks(text, _CLIENT_TAGS).partition("\n--- Content from referenced files ---")[0].strip()
    if _CLIENT_TEXT.match(text):
        return ""
    return text or ("[Image]" if any("inlineData" in each for each in parts) else "")


def _is_copy(kind: str, text: str, key: str, memory: Json) -> bool:
    mark = digest("".join(text.split()))
    if memory.get("copying") and (original := recall(memory, kind, mark)) is not None:
        if kind == "prompt" and original != key:
            remember(memory, "originals", digest(key), original, most=100)
        return True
    remember(memory, kind, mark, key if kind == "prompt" else 1, most=100 if kind == "prompt" else 200)
    return False
