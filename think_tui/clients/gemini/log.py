"""Gemini CLI: `~/.gemini/tmp/<project>/chats/session-*.jsonl`, and formerly one `.json`."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from think_tui.clients.diffs import hunks_in
from think_tui.clients.entries import About, Call, Entry, Fork, Marker, Plan, Result, Rewind, Text, Usage
from think_tui.clients.gemini import sandbox_folder
from think_tui.clients.gemini.hooks import IMPORTED, copy_at
from think_tui.clients.gemini.tools import ENDED, TOOLS
from think_tui.clients.reader import (
    PLAN_STATES,
    LogReader,
    Origin,
    call_entry,
    name_source,
    recall,
    remember,
    without_blocks,
)
from think_tui.clients.records import (
    as_arguments,
    digest,
    moment,
    nested,
    objects,
    parsed,
    string,
    text_of,
    token_count,
)
from think_tui.clients.tools import Edit
from think_tui.clients.trajectory import End, TrajectoryReader, is_flagged
from think_tui.session.activity import PlanItem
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
_DIRECTORY = re.compile(r"(?:Workspace Directories:\*\*\n +- |currently working in the directory: )([^\n]+)")
_HEADER_FIELD = re.compile(r'"(sessionId|projectHash|kind)"\s*:\s*"([^"\\]*)"')
_HEAD_BYTES = 1 << 16
_HOOK_CONTEXT = re.compile("hook_context")
_UNTRUSTED = re.compile(r"^</?untrusted_context>(?:\n|$)", re.MULTILINE)
_REFUSAL = re.compile(r"\[Operation Cancelled\] (?:Reason: )?User (?:denied execution|did not allow tool call)")
_BACKGROUNDED = re.compile("Command (?:moved to|is running in) background")
_CUT_SHORT = re.compile("Command was (?:automatically )?cancelled")
# The lines that follow a command's output, from the last back.
_TRAILER = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code", "Error")


class GeminiReader(LogReader):
    def folders(self, project: Path) -> Iterable[Path]:
        return [self.folder / "tmp", sandbox_folder() / "tmp"]

    def holds(self, path: Path) -> bool:
        return super().holds(path) or path.is_relative_to(sandbox_folder())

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
        return Origin(conversation, _project_directory(path), agent, string(record["projectHash"]))

    def origin_of_document(self, path: Path) -> Origin | None:
        try:
            return self.origin(_document_header(path), path)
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
        if record.get("type") == "info" and text_of(record.get("content")).startswith(IMPORTED):
            return self._fork(Path(text_of(record["content"]).removeprefix(IMPORTED)), moment(record))
        return list(_message(record, memory)) if record.get("type") in _KINDS else None

    def _fork(self, copied: Path, at: float | None) -> list[Entry]:
        """The parent of a conversation that `--session-file` copied. The log names only the path of the parent's.

        That file is opened only if it is one of the client's own logs.
        """
        if copy := copy_at(str(copied)):
            return [Fork(conversation=copy, at=at, copy=copy)]
        with suppress(OSError, ValueError, RuntimeError):
            if copied.resolve().is_relative_to(self.folder.resolve()) and self.is_log(copied) and copied.is_file():
                with copied.open("rb") as file:
                    header = parsed(file.readline(_HEAD_BYTES).decode())
                parent = string(nested(header, "sessionId"))
                return [Fork(conversation=parent, at=at)] if parent else []
        return []


def _update(fields: Any, memory: Json) -> Iterator[Entry]:
    """The entries in an update of the log's own fields, which may hold the title or the whole history again."""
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
                shown = _words(message.get("displayContent")).strip() or sent
                yield Text(key=key, at=at, record=string(message.get("id")), kind="prompt", text=shown)
        case "gemini":
            entries = list(_reply(message, key, at, text, memory))
            name_source(entries, string(message.get("id")), string(message.get("model")), response=key)
            yield from entries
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
        yield from _call_entries(call, at)
    if isinstance(tokens := message.get("tokens"), dict):
        names = ("input", "output", "thoughts", "cached")
        given, output, thought_of, cached = (token_count(tokens.get(name)) for name in names)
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
    """Whether the text repeats an earlier one, as the client writes turns again after a compression."""
    mark = digest("".join(text.split()))
    if memory.get("copying") and (original := recall(memory, kind, mark)) is not None:
        if kind == "prompt" and original != key:
            remember(memory, "originals", digest(key), original, most=100)
        return True
    remember(memory, kind, mark, key if kind == "prompt" else 1, most=100 if kind == "prompt" else 200)
    return False


def _document_header(path: Path) -> Json:
    """The fields of a log that is one JSON value. It is parsed whole only if they do not come before its messages."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        encoding = json.detect_encoding(head)
        before, *rest = re.split(r'"messages"\s*:\s*\[', head.decode(encoding, "replace"), maxsplit=1)
        fields = dict(_HEADER_FIELD.findall(before))
        if rest and before.count("{") == 1 and "}" not in before and {"sessionId", "projectHash"} <= fields.keys():
            file.seek(max(0, path.stat().st_size - 4096))
            kind = re.search(r'\]\s*,[^{}]*"kind"\s*:\s*"(\w+)"[^{}]*\}\s*$', file.read().decode(errors="replace"))
            return {"kind": kind and kind[1], **fields}
    with path.open(encoding=encoding, errors="replace") as text:
        # A first line that is whole, with more after it, belongs to a log of lines.
        first = text.readline(_HEAD_BYTES)
        if first.endswith("}\n") and text.read(_HEAD_BYTES).strip():
            return {}
        text.seek(0)
        tail = ""
        while '"projectHash"' not in tail:
            if not (piece := text.read(_HEAD_BYTES)):
                return {}
            tail = tail[-16:] + piece
        text.seek(0)
        document = json.load(text)
    return document if isinstance(nested(document, "messages"), list) else {}


def _project_directory(path: Path) -> str | None:
    """The conversation's directory, from a file beside its chats or else from its first message."""
    for folder in path.parents[:2]:
        if folder.name == "chats":
            with suppress(OSError, ValueError):
                return string((folder.parent / ".project_root").read_text(encoding="utf-8").strip())
    with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
        lines = filter(bytes.strip, iter(lambda: file.readline(_HEAD_BYTES), b""))
        record = json.loads(next(islice(lines, 1, None), b""))
        message = next(iter(objects(nested(record, "$set", "messages"))), record)
        context = text_of(nested(message, "content"))
        if context.startswith("<session_context>") and (found := _DIRECTORY.search(context)):
            return found[1]
    return None


def _call_entries(call: Json, at: float | None) -> Iterator[Entry]:
    """A call, and its result once it has one. The client logs a call again, whole, each time that it moves on."""
    key = string(call.get("id")) or digest(call.get("args"))
    tool, arguments = text_of(call.get("name")), as_arguments(call.get("args"))
    # The call's own timestamp is when it ended, so it takes its message's.
    asked = call_entry(TOOLS, tool, arguments, key, at)
    yield asked
    if call.get("status") not in ENDED:
        return
    result = Result(key=key, at=moment(call) or at, output=_output(call), failed=call["status"] != "success")
    if result.failed and _REFUSAL.match(result.output):
        result.refusal, result.failed, result.output = "", False, ""
    elif asked.kind == "command":
        _end_command(result, arguments)
    elif asked.kind == "edit" and not result.failed:
        hunks = hunks_in(text_of(nested(call, "resultDisplay", "fileDiff")))
        if hunks and (path := string(nested(call, "resultDisplay", "filePath")) or asked.subject):
            result.edits = [Edit(path, hunks)]
    yield result
    if tool == "write_todos" and call["status"] == "success":
        todos = [
            (text_of(each.get("description")), text_of(each.get("status"))) for each in objects(arguments.get("todos"))
        ]
        items = [
            PlanItem(text, PLAN_STATES.get(status, "pending"))
            for text, status in todos
            if text and status != "cancelled"
        ]
        yield Plan(key=f"{key}/plan", at=result.at, items=items)


def _output(call: Json) -> str:
    responses = [nested(each, "functionResponse", "response") for each in objects(call.get("result"))]
    text = text_of([nested(each, "output") or nested(each, "error") for each in responses])
    return _UNTRUSTED.sub("", without_blocks(text, _HOOK_CONTEXT)).rstrip() or text_of(call.get("resultDisplay"))


def _end_command(result: Result, arguments: Json) -> None:
    if not result.failed and (arguments.get("is_background") is True or _BACKGROUNDED.match(result.output)):
        result.is_backgrounded = True
        return
    if _CUT_SHORT.match(result.output):
        result.failed = True
        return
    text, told = result.output, {}
    for name in _TRAILER:
        rest, _, line = text.rpartition("\n")
        # An `Error:` line of the command's own is told apart only in the older form, which always has one.
        if line.startswith(f"{name}: ") and (name != "Error" or line == "Error: (none)"):
            text, told[name] = rest, line[len(name) + 2 :]
    if text.startswith("Command: "):
        text = "Output: " + text.partition("\nOutput: ")[2]
    is_whole = text.startswith("Output: ") or "Process Group PGID" in told
    result.output = "" if text == "Output: (empty)" else text.removeprefix("Output: ")
    if re.fullmatch(r"-?\d{1,10}", told.get("Exit Code", "")):
        result.exit_code = int(told["Exit Code"])
        result.failed |= result.exit_code != 0
    elif told.get("Signal", "0") not in ("0", "(none)"):
        result.failed = True
    elif is_whole and not result.failed and "Exit Code" not in told:
        # Newer versions name only a code other than 0.
        result.exit_code = 0


class GeminiTrajectory(TrajectoryReader):
    """Gemini CLI's steps in an ATIF trajectory, as Harbor writes them."""

    def call(self, call: Call) -> tuple[list[Entry], End] | None:
        if "gemini" not in self.agent and "qwen" not in self.agent and call.tool != "run_shell_command":
            return None
        asked = {"id": call.key, "name": call.tool, "args": call.arguments}

        def end(text: str, extra: Any) -> list[Entry]:
            # Harbor keeps only a tool's output, which one that failed has none of.
            has_failed = is_flagged(extra) or not text
            result = [{"functionResponse": {"response": {"output": text}}}]
            ended = asked | {"status": "error" if has_failed else "success", "result": result}
            return list(_call_entries(ended, None))[1:]

        return list(_call_entries(asked, None)), end
