"""pi: `~/.pi/agent/sessions/--<directory>--/<time>_<id>.jsonl`, whose records form a tree."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from think_tui.clients import log_tree
from think_tui.clients.diffs import hunks_in
from think_tui.clients.entries import About, Entry, Fork, Marker, Result, Text, Usage
from think_tui.clients.pi.tools import TOOLS
from think_tui.clients.reader import (
    LogReader,
    Origin,
    call_entry,
    entries_in,
    forget,
    may_be_named_after,
    name_source,
    remember,
)
from think_tui.clients.records import as_arguments, digest, moment, nested, objects, string, text_of, token_count
from think_tui.clients.tools import Edit
from think_tui.text.json import Json

_BOOKKEEPING = ("model_change", "thinking_level_change", "custom", "custom_message", "context_edit", "label")
# The prompt and tools, what extensions add, and the person's own `!` commands.
_OTHER_ROLES = ("system", "custom", "hookMessage", "bashExecution", "branchSummary", "compactionSummary")
_EXIT_CODE = re.compile(r"(?:^|\n\n)Command exited with code (-?\d{1,10})\s*\Z")
_SKILL = re.compile(r'<skill name="([^"\n]{1,200})"[^\n]*>\n.*\n</skill>\s*', re.DOTALL)
_PARENT = re.compile(r"_([\w.-]+)\.jsonl$")


class PiReader(LogReader):
    def folders(self, project: Path) -> Iterable[Path]:
        # A folder that the person chose holds the logs of every project, side by side.
        is_named, listing = may_be_named_after(project), entries_in(self.folder)
        if any(each.name.endswith(".jsonl") for each in listing):
            return [self.folder]
        return [Path(each) for each in listing if is_named(each.name)]

    def origin(self, record: Json, path: Path) -> Origin | None:
        conversation, directory = string(record.get("id")), string(record.get("cwd"))
        return (
            Origin(conversation, directory) if record.get("type") == "session" and conversation and directory else None
        )

    def entries(self, record: Json, memory: Json) -> list[Entry] | None:
        at = moment(record)
        if record.get("type") == "session":
            memory["since"] = [""]
            parent = _PARENT.search(text_of(record.get("parentSession"))[-300:])
            return [Fork(conversation=parent[1], at=at)] if parent else []
        key = string(record.get("id")) or digest(record)
        rewinds = log_tree.going_on_from(memory, record["parentId"], key, at) if "parentId" in record else []
        found = _of_record(record, key, at, memory)
        log_tree.note_record(memory, key, found or [])
        return None if found is None else rewinds + found


def _of_record(record: Json, key: str, at: float | None, memory: Json) -> list[Entry] | None:
    match kind := record.get("type"):
        case "message" if isinstance(message := record.get("message"), dict):
            found = _of_message(message, key, at, memory)
            model = string(message.get("responseModel")) or string(message.get("model"))
            name_source(found or [], key, model, key if message.get("role") == "assistant" else None)
            return found
        case "compaction":
            return [Marker(key=key, at=at, kind="compaction"), *_usage(record, key, at)]
        case "usage" | "branch_summary":
            return list(_usage(record, key, at))
        case "session_info":
            return [About(title=string(record.get("name")))]
    return [] if kind in _BOOKKEEPING else None


def _of_message(message: Json, key: str, at: float | None, memory: Json) -> list[Entry] | None:
    if message.get("role") in _OTHER_ROLES:
        return []
    match message.get("role") if "content" in message else None:
        case "user":
            text = _typed(message["content"])
            return [Text(key=key, at=at, kind="prompt", text=text)] if text else []
        case "assistant":
            return [*_reply(message, key, at, memory), *_usage(message, key, at)]
        case "toolResult":
            return [*_results(message, at, memory), *_usage(message, key, at)]
    return None


def _typed(content: Any) -> str:
    """What the person typed. pi logs `/skill:NAME` as the skill's whole text."""
    text = text_of(content).strip()
    if skill := _SKILL.match(text):
        return f"/skill:{skill[1]} {text[skill.end() :]}".rstrip()
    return text or ("[Image]" if any(each.get("type") == "image" for each in objects(content)) else "")


def _reply(message: Json, key: str, at: float | None, memory: Json) -> Iterator[Entry]:
    # The calls of a reply that broke off are never run.
    is_whole = message.get("stopReason") not in ("aborted", "error")
    for place, block in enumerate(objects(message["content"])):
        kind, part = block.get("type"), f"{key}/{place}"
        if kind == "text" and (text := text_of(block.get("text"))).strip():
            yield Text(key=part, at=at, kind="said", text=text)
        elif kind == "thinking" and not block.get("redacted") and (text := text_of(block.get("thinking"))).strip():
            yield Text(key=part, at=at, kind="native", text=text)
        elif kind == "toolCall" and is_whole:
            call = call_entry(TOOLS, text_of(block.get("name")), as_arguments(block.get("arguments")), part, at)
            # Some providers number the calls anew in each reply, so their ids are no keys.
            call.call_id = string(block.get("id")) or part
            remember(memory, "calls", digest(call.call_id), [part, next((each.path for each in call.edits), "")])
            yield call
    if message.get("stopReason") == "aborted":
        yield Marker(key=key, at=at, kind="interruption")


def _results(message: Json, at: float | None, memory: Json) -> Iterator[Entry]:
    """The result of a call. Those that a script made come first, as the log has no other record of them."""
    if not (asked := forget(memory, "calls", digest(message.get("toolCallId")))):
        return
    key, path = asked
    for place, inner in enumerate(objects(nested(message, "nestedCalls", "calls"))):
        tool, part = text_of(inner.get("name")), f"{key}/{place}"
        call = call_entry(TOOLS, tool, as_arguments(inner.get("arguments")), part, at)
        call.call_id = string(inner.get("id")) or part
        yield call
        if inner.get("status") != "unfinished":
            yield _result(part, at, tool, text_of(inner.get("error")), inner.get("status") != "ok", inner)
    output, has_failed = text_of(message["content"]), message.get("isError") is True
    result = _result(key, at, text_of(message.get("toolName")), output, has_failed, message)
    if path and (hunks := hunks_in(text_of(nested(message, "details", "patch")))):
        result.edits = [Edit(path, hunks)]
    yield result


def _result(key: str, at: float | None, tool: str, output: str, has_failed: bool, fields: Json) -> Result:
    result = Result(key=key, at=at, output=output, failed=has_failed)
    result.seconds = token_count(fields["durationMs"]) / 1000 if "durationMs" in fields else None
    if tool in ("bash", "powershell"):
        if not has_failed:
            result.exit_code = 0
        elif code := _EXIT_CODE.search(output, max(0, len(output) - 100)):
            result.exit_code, result.output = int(code[1]), output[: code.start()]
        if result.output.strip() == "(no output)":
            result.output = ""
    return result


def _usage(holder: Json, key: str, at: float | None) -> Iterator[Usage]:
    fresh, output, cached, written, for_an_hour = (
        token_count(nested(holder, "usage", name))
        for name in ("input", "output", "cacheRead", "cacheWrite", "cacheWrite1h")
    )
    if (given := fresh + cached + written) or output:
        yield Usage(
            key=f"usage/{key}",
            at=at,
            model=string(holder.get("model")),
            input=given,
            output=output,
            cached=cached,
            cache_writes=written,
            hour_cache_writes=min(written, for_an_hour),
        )
