"""Qwen Code: `~/.qwen/projects/<directory>/chats/<id>.jsonl`, with subagents in `subagents/<id>/` beside it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from think_tui.clients import log_tree
from think_tui.clients.entries import About, Entry, Fork, Keyed, Marker, Text, Usage
from think_tui.clients.qwen import calls
from think_tui.clients.reader import LogReader, Origin, entries_in, may_be_named_after, name_source, without_blocks
from think_tui.clients.records import digest, moment, nested, objects, string, text_of, token_count
from think_tui.text.json import Json

_CLIENT_TAGS = re.compile("system-reminder|task-notification")
_HOOK_CONTEXT = "<qwen:user-prompt-submit-context>"


class QwenReader(LogReader):
    def folders(self, project: Path) -> Iterable[Path]:
        is_named = may_be_named_after(project)
        return [Path(each) for each in entries_in(self.folder / "projects") if is_named(each.name)]

    def may_hold_logs(self, folder: Path) -> bool:
        return folder.name in ("chats", "archive", "subagents") or folder.parent.name == "subagents"

    def is_log(self, path: Path) -> bool:
        # A conversation's other files have a second suffix.
        return path.suffixes == [".jsonl"] or (path.suffix == ".jsonl" and path.name.startswith("agent-"))

    def origin(self, record: Json, path: Path) -> Origin | None:
        conversation = string(record.get("sessionId"))
        if not (conversation and "uuid" in record and isinstance(nested(record, "message", "parts"), list)):
            return None
        return Origin(conversation, string(record.get("cwd")), _agent(record), version=string(record.get("version")))

    def entries(self, record: Json, memory: Json) -> list[Entry] | None:
        key, at = string(record.get("uuid")) or digest(record), moment(record)
        if (found := _of_record(record, key, at, memory)) is None:
            return None
        log_tree.note_record(memory, key, found)
        for entry in found:
            if isinstance(entry, Keyed):
                entry.agent = _agent(record)
        return [*_about(record, at, memory), *found]


def _agent(record: Json) -> str | None:
    return string(record.get("agentId")) if record.get("isSidechain") else None


def _of_record(record: Json, key: str, at: float | None, memory: Json) -> list[Entry] | None:
    if record.get("type") == "system":
        return _system(record, key, at, memory)
    if not isinstance(given := nested(record, "message", "parts"), list):
        return None
    parts = objects(given)
    match record.get("type"):
        case "user":
            found = [*_prompt(record, parts, key, at), *calls.notified(text_of(parts), at, memory)]
        case "assistant":
            # A subagent's calls are records of their own, after the one that has the rest of their response.
            if "usageMetadata" in record or not record.get("isSidechain"):
                memory["response"] = key
            found = [*_reply(parts, key, at, memory), *_usage(record, key, at)]
        case "tool_result":
            answers = objects([each.get("functionResponse") for each in parts])
            details = record.get("toolCallResult") if len(answers) == 1 else None
            return [entry for each in answers for entry in calls.answered(each, details, at, memory)]
        case _:
            return None
    name_source(found, key, string(record.get("model")), memory.get("response"))
    return found


def _system(record: Json, key: str, at: float | None, memory: Json) -> list[Entry]:
    match record.get("subtype"):
        case "chat_compression":
            return [Marker(key=key, at=at, kind="compaction")]
        case "custom_title":
            return [About(title=string(nested(record, "systemPayload", "customTitle")))]
        case "rewind":
            return log_tree.going_on_from(memory, record.get("parentUuid"), key, at)
        case "ui_telemetry" if nested(record, "systemPayload", "uiEvent", "event.name") == "qwen-code.api_cancel":
            return [Marker(key=key, at=at, kind="interruption")]
    return []


def _about(record: Json, at: float | None, memory: Json) -> Iterator[Entry]:
    """The parent of a record that `/branch` copied, and the git branch if it has changed."""
    if parent := string(nested(record, "forkedFrom", "sessionId")):
        # The parent's steps name only its messages.
        if record.get("type") in ("user", "assistant"):
            memory["copied"] = string(nested(record, "forkedFrom", "messageUuid"))
        yield Fork(conversation=parent, record=memory.get("copied"), at=at)
    branch = string(record.get("gitBranch"))
    if branch not in (None, "HEAD") and memory.get("branch") != (mark := digest(branch)):
        memory["branch"] = mark
        yield About(git_branch=branch)


def _prompt(record: Json, parts: list[Json], key: str, at: float | None) -> Iterator[Entry]:
    """What the person typed. The message also holds the files that they named, and what hooks added."""
    if record.get("subtype") not in (None, "mid_turn_user_message"):
        return
    texts = (text_of(each.get("text")) for each in parts)
    typed = (without_blocks(each, _CLIENT_TAGS) for each in texts if not each.startswith(_HOOK_CONTEXT))
    text = string(nested(record, "systemPayload", "displayText")) or next(filter(None, typed), "")
    if text := text.strip() or ("[Image]" if any("inlineData" in each for each in parts) else ""):
        yield Text(key=key, at=at, kind="prompt", text=text)


def _reply(parts: list[Json], key: str, at: float | None, memory: Json) -> Iterator[Entry]:
    for place, part in enumerate(parts):
        if isinstance(function := part.get("functionCall"), dict):
            yield calls.asked(function, f"{key}/{place}", at, memory)
        elif (text := text_of(part.get("text"))).strip():
            yield Text(key=f"{key}/{place}", at=at, kind="native" if part.get("thought") else "said", text=text)


def _usage(record: Json, key: str, at: float | None) -> Iterator[Usage]:
    given, said, total, cached = (
        token_count(nested(record, "usageMetadata", f"{name}TokenCount"))
        for name in ("prompt", "candidates", "total", "cachedContent")
    )
    # Some providers count reasoning among the candidates, and others beside them. The total holds it once.
    if (output := max(said, total - given)) or given:
        yield Usage(key=f"usage/{key}", at=at, input=given, output=output, cached=cached)
