"""Copilot CLI: `~/.copilot/session-state/<id>/events.jsonl`, which holds the subagents too."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from think_tui.clients.copilot import calls
from think_tui.clients.copilot.calls import Event
from think_tui.clients.entries import About, Call, Entry, Marker, Rewind, Text, Usage
from think_tui.clients.reader import LogReader, Origin
from think_tui.clients.recall import forget, recall, remember
from think_tui.clients.records import digest, moment, nested, objects, string, text_of
from think_tui.text.json import Json

# The families of events in the client's schema. Each version has more members of them.
_BOOKKEEPING = re.compile(
    r"(?:agent|assistant|auto_mode_switch|capabilities|commands?|elicitation|exit_plan_mode|external_tool|hook"
    r"|human_response|mcp|mcp_app|model|pending_messages|permission|sampling|sandbox|session|session_limits_exhausted"
    r"|skill|subagent|system|tool|tool_search|ui|user_input|workflow)\.|prompt_cache_break"
)
_ID = re.compile(r"[\w-]{1,100}")
_NAME = re.compile(r"^name: ([^|>\s].*)", re.MULTILINE)


class CopilotReader(LogReader):
    def folders(self, project: Path) -> Iterable[Path]:
        return [self.folder / "session-state"]

    def may_hold_logs(self, folder: Path) -> bool:
        return folder.parent == self.folder / "session-state"

    def is_log(self, path: Path) -> bool:
        return path.name == "events.jsonl"

    def origin(self, record: Json, path: Path) -> Origin | None:
        conversation = string(nested(record, "data", "sessionId")) if record.get("type") == "session.start" else None
        return Origin(conversation, string(nested(record, "data", "context", "cwd"))) if conversation else None

    def entries(self, record: Json, memory: Json) -> list[Entry] | None:
        kind, data = text_of(record.get("type")), record.get("data")
        if not isinstance(data, dict):
            return None
        agent = string(record.get("agentId")) or string(data.get("parentToolCallId"))
        event = Event(string(record.get("id")) or digest(record), moment(record), agent, data)
        match kind:
            case "session.start" | "session.resume" | "session.context_changed" if not agent:
                if kind == "session.start" and _ID.fullmatch(conversation := text_of(data.get("sessionId"))):
                    memory["conversation"] = conversation
                return [About(git_branch=string(nested(data, "context", "branch") or data.get("branch")))]
            case "user.message":
                return _prompt(event, memory)
            case "assistant.turn_start":
                forget(memory, "reasoning", digest(agent))
                forget(memory, "responses", digest(agent))
            case "assistant.reasoning":
                return [*_separate_reasoning(event, memory)]
            case "assistant.message":
                return [*_message(event, memory), *([] if agent or data.get("toolRequests") else self._title(memory))]
            case "session.task_complete":
                return [*_said(event, data.get("summary"))]
            case "tool.execution_complete":
                return list(calls.answered(event, memory))
            case "permission.completed":
                return calls.decided(event, memory)
            case "session.usage_record":
                return [_usage(event)]
            case "abort":
                # It also aborts each subagent as it shuts down.
                is_the_users = not agent and data.get("reason") != "autopilot_credit_limit"
                marker = Marker(key=event.key, at=event.at, kind="interruption")
                return [*calls.cut_short(event, memory), *([marker] if is_the_users else [])]
            case "session.compaction_complete" if data.get("success") is True:
                return [Marker(key=event.key, at=event.at, agent=agent, kind="compaction")]
            case "session.info" if data.get("infoType") == "rewind":
                return [Rewind(key=event.key, at=event.at, is_cut_out=True)]
            case "session.shutdown" if not agent:
                return [*calls.left_running(event, memory), *self._title(memory)]
        return [] if _BOOKKEEPING.match(kind) else None

    def _title(self, memory: Json) -> list[Entry]:
        """It is not in the log, but in a file beside it."""
        with suppress(KeyError, OSError, ValueError):
            workspace = self.folder / "session-state" / memory["conversation"] / "workspace.yaml"
            if found := _NAME.search(workspace.read_text(encoding="utf-8")):
                name = found[1].strip()
                plain = name[1:-1].replace("''", "'") if name.startswith("'") else name
                return [About(title=json.loads(name) if name.startswith('"') else plain)]
        return []


def _prompt(event: Event, memory: Json) -> list[Entry]:
    """The client sends a skill's text, and words of its own, as the user's too."""
    source, text = string(event.data.get("source")) or "user", text_of(event.data.get("content"))
    senders = ("user", "agent-") if event.agent else ("user", "command-", "schedule-")
    if not (text.strip() and source.startswith(senders)) or event.data.get("isAutopilotContinuation") is True:
        return []
    is_new_turn = not event.agent and event.data.get("delivery") in (None, "idle")
    prompt = Text(key=event.key, at=event.at, agent=event.agent, kind="prompt", text=text)
    return [*(calls.left_running(event, memory) if is_new_turn else ()), prompt]


def _reasoning(event: Event, content: Any, memory: Json) -> Iterator[Text]:
    """One response's may stand in an event of its own, and in each chunk of its message."""
    if (text := text_of(content)).strip() and recall(memory, "reasoning", digest(event.agent)) != digest(text.strip()):
        remember(memory, "reasoning", digest(event.agent), digest(text.strip()), most=20)
        yield Text(key=event.key, at=event.at, agent=event.agent, kind="native", text=text)


def _separate_reasoning(event: Event, memory: Json) -> Iterator[Text]:
    """Reasoning in an event of its own, which may come before or after the message of the same response."""
    for entry in _reasoning(event, event.data.get("content"), memory):
        response = recall(memory, "responses", digest(event.agent)) or [event.key[:100], None]
        remember(memory, "responses", digest(event.agent), response, most=20)
        entry.response = response[0]
        yield entry


def _said(event: Event, content: Any) -> list[Text]:
    text = text_of(content)
    return [Text(key=event.key, at=event.at, agent=event.agent, kind="said", text=text)] if text.strip() else []


def _message(event: Event, memory: Json) -> list[Text | Call]:
    entries: list[Text | Call] = [*_reasoning(event, event.data.get("reasoningText"), memory)]
    entries += _said(event, event.data.get("content"))
    entries += [calls.asked(request, event, memory) for request in objects(event.data.get("toolRequests"))]
    response = _response_of(event, memory)
    for entry in entries:
        entry.response = response
    return entries


def _response_of(event: Event, memory: Json) -> str:
    """The key of the response's first event. One response may be logged as its reasoning and several chunks."""
    agent, request = digest(event.agent), digest(event.data.get("apiCallId") or event.key)
    first, known_request = recall(memory, "responses", agent) or (None, None)
    if first is None or known_request not in (None, request):
        first = event.key[:100]
    remember(memory, "responses", agent, [first, request], most=20)
    return str(first)


def _usage(event: Event) -> Usage:
    figures = (nested(event.data, "usage", name) for name in ("inputTokens", "outputTokens", "cacheReadTokens"))
    given, output, cached = map(_count, figures)
    return Usage(key=event.key, at=event.at, agent=event.agent, input=given, output=output, cached=cached)


def _count(figure: Any) -> int:
    """The client writes some whole numbers with a point."""
    with suppress(TypeError, ValueError, OverflowError):
        return max(0, int(figure))
    return 0
