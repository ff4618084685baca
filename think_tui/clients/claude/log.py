"""Claude Code: `~/.claude/projects/<directory>/<id>.jsonl`, with subagents in `<id>/subagents/`."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from think_tui.clients.claude import background, calls, moves, prompts
from think_tui.clients.entries import About, Call, Entry, Fork, Marker, Moved, Text, Usage
from think_tui.clients.reader import LogReader, Origin, entries_in, may_be_named_after, name_source
from think_tui.clients.records import digest, moment, nested, objects, string, text_of, token_count
from think_tui.clients.trajectory import End, TrajectoryReader, is_flagged
from think_tui.text.json import Json

_BOOKKEEPING = re.compile(
    "summary|progress|tag|mode|tools-used|last-prompt|cost-state|call-started|saved_hook_context|task-summary"
    "|content-replacement|api-request.*"
    "|(?:file-history|agent|attribution|marble-origami|speculation|worktree|bridge)-.*"
    "|.*-(?:latch|link|mode|title|state|snapshot)"
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LINES_LOOKED_AHEAD = 64
# Every record names the git branch.
_branch_digest = lru_cache(maxsize=8)(digest)
_LONGEST_LINE_LOOKED_AT = 1 << 20
_HARBOR_FAILURE = "[error] tool reported failure"


class ClaudeReader(LogReader):
    def __init__(self, client: str, folder: Path) -> None:
        super().__init__(client, folder)
        self._logs: dict[str, Path] = {}
        self._directories: dict[str, str | None] = {}

    def folders(self, project: Path) -> Iterable[Path]:
        is_named, listing = may_be_named_after(project), entries_in(self.folder / "projects")
        return [Path(each) for each in listing if is_named(each.name) or self._is_orphaned(each.path)]

    def _is_orphaned(self, folder: str) -> bool:
        """Whether the directory of that folder's logs is gone. It may have been renamed to the project's."""
        if folder not in self._directories:
            self._directories[folder] = moves.first_directory(folder)
        return (directory := self._directories[folder]) is not None and not os.path.isdir(directory)

    def last_directory(self, path: Path) -> str | None:
        return moves.last_directory(path)

    def is_log(self, path: Path) -> bool:
        return path.suffix == ".jsonl" and path.name != "journal.jsonl"

    def may_hold_logs(self, folder: Path) -> bool:
        return folder.name != "tool-results"

    def origin(self, record: Json, path: Path) -> Origin | None:
        conversation = string(record.get("sessionId"))
        if not conversation or record.get("type") not in ("user", "assistant") or not _has_content(record):
            return None
        is_subagent = bool(record.get("isSidechain"))
        if record["type"] == "user" and not is_subagent and conversation not in path.name:
            # A conversation that starts from an approved plan opens with a record that bears the previous one's id.
            conversation = _id_of_first_reply(path) or (path.stem if _UUID.fullmatch(path.stem) else conversation)
        if not is_subagent:
            self._logs[conversation] = path
        return Origin(
            conversation,
            string(record.get("cwd")),
            is_of_subagents=is_subagent and conversation != path.stem,
            is_internal=is_subagent and text_of(nested(record, "message", "content")) == "Warmup",
            version=string(record.get("version")),
            label=_label_beside(path) if is_subagent else None,
        )

    def entries(self, record: Json, memory: Json) -> list[Entry] | None:
        match kind := record.get("type"):
            case "user" | "assistant" if not _has_content(record):
                return None
            case "user" | "assistant":
                entries = _message(record, memory)
                is_a_prompt = kind == "user" and any(isinstance(each, Text) for each in entries)
                return _fork(record) + moves.moved_by(record, is_a_prompt, memory) + entries + _branch(record, memory)
            case "relocated":
                return [Moved(directory=directory)] if (directory := string(record.get("relocatedCwd"))) else []
            case "attachment":
                entries = prompts.attached(record, _key(record), _agent(record), memory)
                name_source(entries, string(record.get("uuid")), None)
                return entries + background.notified(nested(record, "attachment", "prompt"), record, memory)
            case "queue-operation":
                return prompts.queued(record, memory) + background.notified(record.get("content"), record, memory)
            case "progress" if nested(record, "data", "type") == "agent_progress":
                return self._inline(record, memory)
            case "system":
                return _system(record, memory)
            case "custom-title" | "ai-title":
                return _title(record, memory)
        # Each version has more kinds of note about the session. None holds a message, or is part of its chain.
        is_note = "sessionId" in record and "message" not in record and "uuid" not in record
        return [] if isinstance(kind, str) and (is_note or _BOOKKEEPING.fullmatch(kind[:100])) else None

    def _inline(self, record: Json, memory: Json) -> list[Entry]:
        """A subagent's record that older versions copy into its parent's log, unless its own log is there."""
        inner, agent = nested(record, "data", "message"), string(nested(record, "data", "agentId"))
        if not agent or nested(inner, "type") not in ("user", "assistant"):
            return []
        if parent := self._logs.get(text_of(record.get("sessionId"))):
            folders = (parent.with_suffix("") / "subagents", parent.parent)
            if any(os.path.exists(each / f"agent-{agent}.jsonl") for each in folders):
                return []
        return _message(record | inner | {"isSidechain": True, "agentId": agent}, memory)


def _id_of_first_reply(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        for _ in range(_LINES_LOOKED_AHEAD):
            if b'"assistant"' in (line := file.readline(_LONGEST_LINE_LOOKED_AT)):
                with suppress(ValueError, RecursionError):
                    if nested(record := json.loads(line), "type") == "assistant":
                        return string(record.get("sessionId"))
    return None


def _label_beside(log: Path) -> str | None:
    """What the subagent of that log was called when it was started."""
    with suppress(OSError, ValueError, RecursionError):
        if (file := log.with_suffix(".meta.json")).is_file():
            return string(nested(json.loads(file.read_bytes()), "description"))
    return None


def _has_content(record: Json) -> bool:
    return isinstance(message := record.get("message"), dict) and "content" in message


def _key(record: Json) -> str:
    return string(record.get("uuid")) or digest(record)


def _agent(record: Json) -> str | None:
    return (string(record.get("agentId")) or "subagent") if record.get("isSidechain") else None


def _message(record: Json, memory: Json) -> list[Entry]:
    """The entries of a record of the user's or the model's. Nearly all of a log is these, so each is read in one go."""
    message = record.get("message")
    message = message if isinstance(message, dict) else {}
    content = message.get("content")
    blocks = [{"type": "text", "text": content}] if string(content) else objects(content)
    key, agent = _key(record), _agent(record)
    if record.get("isCompactSummary"):
        # Older versions write the summary with no boundary before it.
        has_boundary = memory.pop("compacted", False)
        return [] if has_boundary else [Marker(key=key, at=moment(record), agent=agent, kind="compaction")]
    if record["type"] == "user":
        return _from_user(blocks, record, key, agent, memory)
    model = string(message.get("model"))
    if record.get("isMeta") or record.get("isApiErrorMessage") or model == "<synthetic>":
        return []
    prompts.note_reply(record, agent, memory)
    at, uuid = moment(record), string(record.get("uuid"))
    # Each block of a response is a record of its own, with the response's id and its token figures.
    response = string(message.get("id")) or key
    found = [_block(block, f"{key}/{place}", at, memory) for place, block in enumerate(blocks)]
    entries: list[Entry] = []
    for entry in (*found, _usage(message.get("usage"), response, at, memory)):
        if entry:
            entry.agent, entry.record, entry.model, entry.response = agent, uuid, model, response
            entries.append(entry)
            if isinstance(entry, Call):
                entry.directory = entry.directory or string(record.get("cwd"))
    return entries


def _from_user(blocks: list[Json], record: Json, key: str, agent: str | None, memory: Json) -> list[Entry]:
    entries: list[Entry] = []
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for block in results:
        entries += calls.answered(block, record, agent, memory)
    if len(results) == len(blocks):
        # A caveat is about the very next record.
        memory.pop("caveat", None)
        return entries
    entries += prompts.sent(blocks, record, key, agent, memory)
    name_source(entries, string(record.get("uuid")), None)
    return entries + background.notified(blocks, record, memory)


def _usage(usage: Any, response: str, at: float | None, memory: Json) -> Usage | None:
    """The response's tokens. None if the record before gave the same."""
    if not isinstance(usage, dict):
        return None
    fresh, output = token_count(usage.get("input_tokens")), token_count(usage.get("output_tokens"))
    written = token_count(usage.get("cache_creation_input_tokens"))
    cached = token_count(usage.get("cache_read_input_tokens"))
    figures = [response[:300], fresh, output, written, cached]
    if memory.get("usage") == figures:
        return None
    memory["usage"] = figures
    for_an_hour = token_count(nested(usage, "cache_creation", "ephemeral_1h_input_tokens"))
    return Usage(
        key=f"usage/{response}",
        at=at,
        input=fresh + written + cached,
        output=output,
        cached=cached,
        cache_writes=written,
        hour_cache_writes=min(written, for_an_hour),
    )


def _block(block: Json, key: str, at: float | None, memory: Json) -> Text | Call | None:
    match block.get("type"):
        case "thinking":
            text = text_of(block.get("thinking"))
            return Text(key=key, at=at, kind="native", text=text) if text.strip() else None
        case "text":
            text = text_of(block.get("text"))
            return None if text.strip() in ("", "(no content)") else Text(key=key, at=at, kind="said", text=text)
        case "tool_use":
            return calls.asked(block, str(block.get("id", key)), at, memory)
    return None


def _system(record: Json, memory: Json) -> list[Entry]:
    if record.get("subtype") != "compact_boundary":
        return []
    memory["compacted"] = True
    return [Marker(key=_key(record), at=moment(record), agent=_agent(record), kind="compaction")]


def _title(record: Json, memory: Json) -> list[Entry]:
    """The conversation's title. One that the user gave outranks one that the client made."""
    if title := string(record.get("customTitle")):
        memory["named"] = True
    elif not memory.get("named"):
        title = string(record.get("aiTitle"))
    return [About(title=title)] if title else []


def _fork(record: Json) -> list[Entry]:
    """The parent that a record names, if it was copied from another conversation.

    `/branch` marks each copy with `forkedFrom`. `--fork-session` marks only the model's, with `requestSessionId`.
    Copies keep their `uuid`.
    """
    if "forkedFrom" not in record and "requestSessionId" not in record:
        return []
    parent = string(nested(record, "forkedFrom", "sessionId")) or string(record.get("requestSessionId"))
    if parent is None or parent == record.get("sessionId") or record.get("isSidechain"):
        return []
    original = string(nested(record, "forkedFrom", "messageUuid")) or string(record.get("uuid"))
    return [Fork(conversation=parent, record=original, at=moment(record))]


def _branch(record: Json, memory: Json) -> list[Entry]:
    """The git branch, if it differs from that of the record before."""
    branch = string(record.get("gitBranch"))
    # The client writes HEAD where there is no branch, or no repository.
    if branch in (None, "HEAD") or record.get("isSidechain"):
        return []
    mark = _branch_digest(branch)
    if memory.get("branch") == mark:
        return []
    memory["branch"] = mark
    return [About(git_branch=branch)]


class ClaudeTrajectory(TrajectoryReader):
    """Claude Code's steps in an ATIF trajectory, as Harbor writes them."""

    @property
    def _is_claude(self) -> bool:
        """Whether the agent is Claude Code. Others have tools of the same names, whose results mean other things."""
        return "claude" in self.agent

    @property
    def omits_empty_results(self) -> bool:
        return self._is_claude

    def prompt(self, key: str, message: str) -> Iterable[Entry] | None:
        return prompts.sent([{"type": "text", "text": message}], {}, key, None, {}) if self._is_claude else None

    def call(self, call: Call) -> tuple[list[Entry], End] | None:
        if not self._is_claude:
            return None

        def end(text: str, extra: Any) -> Iterable[Entry]:
            kept = nested(extra, "tool_result_metadata")
            has_failed = is_flagged(extra) or text.endswith(_HARBOR_FAILURE) or text.startswith("Exit code ")
            content = nested(kept, "raw_tool_result", "content") or text.removesuffix(_HARBOR_FAILURE).rstrip()
            block = {"tool_use_id": call.key, "content": content, "is_error": has_failed}
            return calls.answered(block, {"toolUseResult": nested(kept, "tool_use_result")}, None, self.memory)

        return [calls.asked({"name": call.tool, "input": call.arguments}, call.key, None, self.memory)], end
