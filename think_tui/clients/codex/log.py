"""Codex: `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from think_tui.clients.codex.calls import CallTracker
from think_tui.clients.entries import About, Call, Entry, Fork, Marker, Rewind, Text, Usage
from think_tui.clients.reader import LogReader, Origin, name_source, without_blocks
from think_tui.clients.records import digest, moment, nested, objects, string, text_of, token_count, whole_number
from think_tui.clients.trajectory import End, TrajectoryReader, is_flagged
from think_tui.text.json import Json

_BOOKKEEPING = (
    *("world_state", "inter_agent_communication", "inter_agent_communication_metadata"),
    *("security_risk_score", "retained_context", "realtime_item"),
)
_UNSHOWN_ITEMS = (
    *("additional_tools", "agent_message", "ghost_snapshot", "configuration_update", "other"),
    *("compaction", "compaction_summary", "compaction_trigger", "context_compaction"),
)
# The commonest events, which only repeat an item.
_REPEATING_EVENTS = ("agent_message", "agent_reasoning", "AgentMessage", "Reasoning")
_CALLS = (
    *("function_call", "custom_tool_call", "local_shell_call"),
    *("web_search_call", "tool_search_call", "image_generation_call"),
)
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output", "tool_search_output")
# The model lists the memories that it used, and the client takes the list off before it shows the reply.
_CITATIONS = re.compile("oai-mem-citation")
_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
_DIRECTORY = re.compile(r'<cwd>([^<"]{1,4096})</cwd>|Current working directory: ([^\\"]{1,4096})')
_MOST_HEADINGS = 64
_REPLAY_SECONDS = 1
_INJECTED = re.compile(
    r"\s*(?:<(?:environment_context|user_instructions|turn_aborted|skill|subagent\w*|user_shell_command|hook_prompt"
    r"|user_action|recommended_plugins|goal_context|codex_internal_context)[\s>]|</?image(?: name=[^\n]*)?>\s*\Z"
    r"|# AGENTS\.md instructions|Another language model started to solve this problem"
    r"|Warning: (?:apply_patch was requested via|The maximum number of unified exec|Your account was flagged))"
)
_BLOCK = re.compile(r"<([a-z]+(?:[_-][a-z]+)+)[\s>]")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:\s*", re.MULTILINE)
# The envelope of a prompt that another thread sent, with its text escaped as in XML.
_DELEGATION = re.compile(r"\s*<codex_delegation>(?>.*?<input>)(.*)</input>\s*</codex_delegation>\s*", re.DOTALL)
# A line that tells the desktop app to draw a button. A review's `::code-comment` holds a finding, so it stays.
_DIRECTIVE = re.compile(r"::(?!code-comment)[a-z]+(?:-[a-z]+)*\{.*\}\s*")
_OWN_TOOLS = ("exec_command", "write_stdin", "update_plan")


class CodexReader(LogReader):
    def folders(self, project: Path) -> Iterable[Path]:
        return [self.folder / "sessions", self.folder / "archived_sessions"]

    def is_log(self, path: Path) -> bool:
        return path.name.endswith((".jsonl", ".jsonl.zst"))

    def origin(self, record: Json, path: Path) -> Origin | None:
        if _is_legacy_header(record):
            return Origin(record["id"], _legacy_directory(path))
        if record.get("type") != "session_meta" or not (thread := string(nested(record, "payload", "id"))):
            return None
        meta = record["payload"]
        parent = _parent_of(meta)
        root = (string(meta.get("session_id")) or parent) if parent else None
        helper = nested(meta, "source", "subagent")
        return Origin(
            (parent if root == thread else root) or thread,
            string(meta.get("cwd")),
            thread if parent else None,
            is_internal=helper in ("compact", "memory_consolidation")
            or nested(helper, "other") == "guardian"
            or nested(meta, "source", "internal") is not None
            or meta.get("thread_source") == "guardian_review",
            version=string(meta.get("cli_version")),
        )

    def entries(self, record: Json, memory: Json) -> list[Entry] | None:
        copied = _copied(record, memory)
        if entries := _entries_of(record, memory):
            entries[:0] = copied
            model = string(nested(record, "payload", "model")) or memory.get("model")
            name_source(entries, _record_id(record), model)
        return entries


def _entries_of(record: Json, memory: Json) -> list[Entry] | None:
    kind, payload = record.get("type"), record.get("payload")
    if not isinstance(payload, dict):
        return _legacy(record, memory)
    if "replay" in memory:
        if _is_copy(record, memory["replay"], memory["thread"]):
            return []
        del memory["replay"]
    is_the_models = payload.get("role") == "assistant" or payload.get("type") in ("reasoning", *_CALLS)
    if is_the_models and "copy" not in memory:
        memory.pop("awaits_reply", None)
    match kind:
        case "response_item":
            if payload.get("type") == "reasoning" and not (payload.get("summary") or payload.get("content")):
                # Most reasoning is logged only encrypted.
                return []
            return _item(payload, record.get("timestamp"), moment(record), memory)
        case "event_msg":
            return _event(record, memory)
        case "token_usage_record":
            memory["has_usage_records"] = True
            return _usage(record, payload.get("usage"), memory)
        case "session_meta":
            return _meta(payload, moment(record), memory)
        case "turn_context":
            memory["directory"] = (string(payload.get("cwd")) or memory.get("directory", ""))[:4096]
            memory["model"] = text_of(payload.get("model"))[:200] or memory.get("model")
            return []
        case "compacted":
            return [Marker(key=_key(record, memory, None), at=moment(record), kind="compaction")]
    return [] if kind in _BOOKKEEPING else None


def _copied(record: Json, memory: Json) -> list[Entry]:
    """The fork, reaching to this record, while an older version's copy of the parent's history lasts."""
    copy = memory.get("copy")
    if not (copy and isinstance(record.get("payload"), dict)) or not _is_copy(record, copy, memory["thread"]):
        memory.pop("copy", None)
        return []
    return [Fork(conversation=memory["parent"], at=moment(record))]


def _record_id(record: Json) -> str | None:
    """The record's ordinal, by which a fork names its place. Versions without ordinals give some items an id."""
    ordinal = whole_number(record.get("ordinal"))
    return string(nested(record, "payload", "id")) if ordinal is None else str(ordinal)


def _parent_of(meta: Json) -> str | None:
    return string(nested(meta, "source", "subagent", "thread_spawn", "parent_thread_id"))


def _key(record: Json, memory: Json, detail: Any) -> str:
    return digest([memory.get("thread"), record.get("timestamp"), record.get("ordinal"), record["type"], detail])


def _meta(meta: Json, at: float | None, memory: Json) -> list[Entry]:
    """The git branch and the fork that a `session_meta` record names. The file's first also fills the memory."""
    entries: list[Entry] = []
    if "thread" not in memory:
        memory["thread"] = (string(meta.get("id")) or "")[:100]
        memory["directory"] = (string(meta.get("cwd")) or "")[:4096]
        memory["has_events"] = meta.get("history_mode") == "paginated"
        memory["is_subagent"] = _parent_of(meta) is not None
        memory["awaits_reply"] = bool(meta.get("forked_from_id"))
        first = whole_number(meta.get("subagent_history_start_ordinal"))
        if memory["is_subagent"] and (first or meta.get("forked_from_id")):
            memory["replay"] = {"first": first, "at": at}
        parent = string(meta.get("forked_from_id"))
        if parent and not memory["is_subagent"]:
            end = whole_number(meta.get("forked_from_ordinal_exclusive"))
            entries.append(Fork(conversation=parent, record=str(end - 1) if end else None, at=at))
            memory["parent"] = parent[:200]
    elif memory.get("awaits_reply") and "parent" in memory and meta.get("id") == memory["parent"]:
        memory["copy"] = {"first": None, "at": at}
    branch = string(nested(meta, "git", "branch"))
    if branch and not memory["is_subagent"]:
        entries.append(About(git_branch=branch))
    return entries


def _is_copy(record: Json, replay: Json, thread: str) -> bool:
    """Whether the record is still in the copy of its parent's history with which a fork's file opens.

    The copy has new timestamps.
    """
    ordinal = whole_number(record.get("ordinal"))
    opens_turn = record.get("type") == "turn_context" or record["payload"].get("type") == "task_started"
    turn = (string(record["payload"].get("turn_id")) if opens_turn else None) or ""
    if replay["first"] and ordinal is not None:
        is_over = ordinal >= replay["first"]
    elif _TIMED_ID.match(turn) and _TIMED_ID.match(thread):
        # These ids start with the time at which they were made, so the parent's turns sort before the thread.
        is_over, replay["has_ids"] = turn[:13] >= thread[:13], True
    else:
        is_over = not replay.get("has_ids") and (moment(record) or 0) > (replay["at"] or 0) + _REPLAY_SECONDS
    return not is_over


def _item(item: Json, stamp: Any, at: float | None, memory: Json) -> list[Entry] | None:
    kind = item.get("type")
    if kind == "reasoning":
        return _reasoning(item, stamp, at, memory)
    if kind in _CALLS:
        call_id = _call_id(item, stamp)
        _response_with(call_id, memory)
        return CallTracker(memory, at).asked(item, call_id)
    if kind in _OUTPUTS:
        memory.pop("headings", None)
        memory.pop("response", None)
        return CallTracker(memory, at).answered(item, _call_id(item, stamp))
    if kind != "message":
        return [] if kind in _UNSHOWN_ITEMS else None
    if item.get("role") == "assistant":
        said = _without_directives(without_blocks(text_of(item.get("content")), _CITATIONS))
        key = digest([stamp, item])
        return [Text(key=key, at=at, response=_response_with(key, memory), kind="said", text=said)]
    if item.get("role") == "user":
        memory.pop("response", None)
        CallTracker(memory, at).turn_began()
    text, is_sure = _typed(item)
    if not text:
        return []
    memory.pop("headings", None)
    if not is_sure:
        memory["in_doubt"] = [digest(text.strip()), digest([stamp, item])]
        return []
    return [Text(key=digest([stamp, item]), at=at, kind="prompt", text=text)]


def _without_directives(text: str) -> str:
    """The message less its directive lines. One in a code block is being quoted, and stays."""
    if "::" not in text:
        return text
    kept, is_code = [], False
    for line in text.split("\n"):
        is_code ^= line.lstrip().startswith(("```", "~~~"))
        if is_code or not _DIRECTIVE.fullmatch(line):
            kept.append(line)
    return "\n".join(kept).strip("\n")


def _response_with(key: str, memory: Json) -> str:
    """The id of the response that the item of that key belongs to.

    The log has none, so a response goes by the key of its first item. An output or a user's message ends it.
    """
    return str(memory.setdefault("response", key[:300]))


def _call_id(item: Json, stamp: Any) -> str:
    return (string(item.get("call_id")) or digest([stamp, item]))[:300]


def _reasoning(item: Json, stamp: Any, at: float | None, memory: Json) -> list[Entry]:
    """The texts of a reasoning item, less the headings that some versions repeat from the items before it."""
    if not (parts := objects(item.get("summary")) or objects(item.get("content"))):
        return []
    key = string(item.get("id")) or digest([stamp, item])
    response = _response_with(key, memory)
    texts = [text_of([part]) for part in parts]
    marks = [digest(text) for text in texts]
    before = memory.get("headings", [])
    memory["headings"] = list(dict.fromkeys(before + marks))[-_MOST_HEADINGS:]
    return [
        Text(key=f"{key}/{place}", at=at, response=response, kind="native", text=text)
        for place, text in enumerate(texts)
        if not (text.startswith("**") and marks[place] in before)
    ]


def _event(record: Json, memory: Json) -> list[Entry]:
    """The entries of an event, where it tells more than the items do."""
    event = record["payload"]
    if event.get("type") == "item_completed" and isinstance(event.get("item"), dict):
        event = event["item"]
        if event.get("type") in ("UserMessage", "CommandExecution"):
            memory["has_events"] = True
    if event.get("type") in _REPEATING_EVENTS:
        return []
    at = moment(record)
    match event.get("type"):
        case "token_count" if not memory.get("has_usage_records"):
            total = nested(event, "info", "total_token_usage")
            # The same count is sent again whenever the rate limits are.
            if total and memory.get("counted") != (mark := digest(total)):
                memory["counted"] = mark
                # Before its model has answered, a fork repeats its parent's last count.
                if memory.get("awaits_reply"):
                    return []
                return _usage(record, event["info"].get("last_token_usage"), memory)
        case "CommandExecution" | "exec_command_end":
            return CallTracker(memory, at).command_ended(event)
        case "FileChange" | "patch_apply_end":
            return CallTracker(memory, at).patch_ended(event)
        case "McpToolCall" | "mcp_tool_call_end":
            return CallTracker(memory, at).mcp_ended(event)
        case "task_complete" | "turn_complete":
            return CallTracker(memory, at).turn_ended()
        case "turn_aborted" if event.get("reason") in ("interrupted", None):
            return [Marker(key=_key(record, memory, event), at=at, kind="interruption")]
        case "thread_rolled_back" if (turns := whole_number(event.get("num_turns")) or 0) > 0:
            return [Rewind(key=_key(record, memory, event), at=at, turns=turns)]
        case "thread_name_updated" if not memory.get("is_subagent"):
            return [About(title=string(event.get("thread_name")))]
        case "user_message" | "UserMessage" if doubt := memory.pop("in_doubt", None):
            # Only what was typed is also sent as an event.
            text = _request_in(text_of(event.get("message") or event.get("content")))
            if digest(text.strip()) == doubt[0]:
                return [Text(key=doubt[1], at=at, kind="prompt", text=text)]
    return []


def _usage(record: Json, usage: Any, memory: Json) -> list[Entry]:
    names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
    taken, given, cached, written = (token_count(nested(usage, name)) for name in names)
    if not taken and not given:
        return []
    key = _key(record, memory, [usage, memory.get("counted"), record["payload"].get("thread_token_usage")])
    return [Usage(key=key, at=moment(record), input=taken, output=given, cached=cached, cache_writes=written)]


def _is_legacy_header(record: Json) -> bool:
    return (
        "type" not in record and "instructions" in record and "timestamp" in record and bool(string(record.get("id")))
    )


def _legacy(record: Json, memory: Json) -> list[Entry] | None:
    """The entries of a record from before `session_meta`, when a file was a bare header and items with no time."""
    if _is_legacy_header(record):
        memory["began"] = moment(record)
        return _meta(record, None, memory)
    if "record_type" in record or record.get("type") in _BOOKKEEPING:
        return []
    memory["items"] = memory.get("items", 0) + 1
    return _item(record, memory["items"], memory.get("began"), memory)


def _legacy_directory(path: Path) -> str | None:
    """The working directory of such a file, which only its first message names."""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            found = _DIRECTORY.search(file.read(200_000))
    except OSError:
        return None
    return (found[1] or found[2]).replace("\\\\", "\\") if found else None


def _typed(message: Json) -> tuple[str, bool]:
    """What the user typed in a message, and whether that is sure. A block in tags that we do not know is in doubt."""
    if message.get("role") != "user":
        return "", True
    parts = objects(message.get("content"))
    kinds = nested(message, "internal_chat_message_metadata_passthrough", "content_item_kinds")
    if isinstance(kinds, list):
        theirs = [str(each).startswith("user.") for each in kinds]
        theirs = theirs if len(theirs) == len(parts) else [any(theirs)] * len(parts)
        parts = [part for part, is_theirs in zip(parts, theirs, strict=True) if is_theirs]
    texts = [text for part in parts if (text := text_of([part])) and not _INJECTED.match(text)]
    sure = texts if isinstance(kinds, list) else [text for text in texts if not _is_block(text)]
    if not texts and any(part.get("type") == "input_image" for part in parts):
        return "[Image]", True
    return _request_in("\n".join(sure or texts)), bool(sure)


def _request_in(text: str) -> str:
    """The user's request, without an envelope, or the open files and the selection that an editor puts before it."""
    if delegated := _DELEGATION.fullmatch(text):
        text = delegated[1].strip().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    found = _REQUEST.search(text) if text.lstrip().startswith(("# ", "<")) else None
    return text[found.end() :].rstrip() if found else text


def _is_block(text: str) -> bool:
    text = text.strip()
    return bool((found := _BLOCK.match(text)) and text.endswith(f"</{found[1]}>"))


class CodexTrajectory(TrajectoryReader):
    """Codex's steps in an ATIF trajectory, as Harbor writes them."""

    def prompt(self, key: str, message: str) -> Iterable[Entry] | None:
        if "codex" not in self.agent:
            return None
        text = _typed({"role": "user", "content": [{"text": message}]})[0]
        return [Text(key=key, kind="prompt", text=text)] if text.strip() else []

    def call(self, call: Call) -> tuple[list[Entry], End] | None:
        if "codex" not in self.agent and call.tool not in _OWN_TOOLS:
            return None
        item = {"name": call.tool, "arguments": call.arguments.get("input") if call.tool == "exec" else call.arguments}

        def end(text: str, extra: Any) -> list[Entry]:
            output = {"content": text, "success": not is_flagged(extra)}
            return CallTracker(self.memory, None).answered({"output": output}, call.key)

        return CallTracker(self.memory, None).asked(item, call.key), end
