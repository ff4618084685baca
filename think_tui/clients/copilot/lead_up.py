"""What Copilot CLI's hooks are not told, from its log. It writes that once it has been quiet for about 0.1 s."""

import time
from contextlib import suppress
from itertools import islice

from think_tui.clients.copilot.hooks import CopilotHooks
from think_tui.clients.hooks import LeadUp
from think_tui.clients.log_tail import (
    Record,
    Response,
    is_thinking_call,
    last_records,
    look_back,
    once_written,
    strings_in,
)
from think_tui.clients.records import moment, nested, objects, text_of
from think_tui.config.home import as_path

_WAIT_SECONDS = 1.0
_RECENT_SECONDS = 86_400
# Times are given in milliseconds.
_ROUNDING = 0.002
# Hooks that run side by side may be logged out of order.
_LAST_HOOKS = 50


def text_before(log: str, agent: str | None, at: float) -> str:
    """What led to the calls whose hooks began then."""
    return once_written(lambda: _look(log, agent, at), _WAIT_SECONDS).text


def _look(log: str, agent: str | None, at: float) -> LeadUp | None:
    if not _has_reached(log, at):
        return None
    return look_back(last_records(log, b'"assistant.message"'), lambda some: _responses(some, agent)) or LeadUp()


def _has_reached(log: str, at: float) -> bool:
    """Whether the log has the hook that began then."""
    starts = (each for each in last_records(log, b'"hook.start"') if each.get("type") == "hook.start")
    return any((moment(each) or 0) >= at - _ROUNDING for each in islice(starts, _LAST_HOOKS))


def _responses(records: list[Record], agent: str | None) -> list[Response]:
    responses: dict[str, Response] = {}
    for record in records:
        data = record.get("data")
        if record.get("type") == "assistant.message" and record.get("agentId") == agent and isinstance(data, dict):
            # One response may be logged in several chunks.
            key = text_of(data.get("apiCallId") or record.get("id"))
            response = responses.setdefault(key, Response(key))
            response.texts += (text_of(data.get("reasoningText")), text_of(data.get("content")))
            for request in objects(nested(data, "toolRequests")):
                tool = text_of(request.get("name"))
                is_thinking = tool.startswith(CopilotHooks.our_tools) or is_thinking_call(tool)
                response.add_call(text_of(request.get("toolCallId")), is_thinking)
                response.texts += strings_in(request.get("arguments")) if is_thinking else ()
    return list(responses.values())


def has_open_request(log: str, at: float) -> bool:
    """For a permission, once the log has reached the hook that began then."""

    def look() -> LeadUp | None:
        if not _has_reached(log, at):
            return None
        waiting = set()
        for record in reversed([*last_records(log, b'"permission.', b'"session.resume"')]):
            match record.get("type"):
                case "permission.requested":
                    waiting.add(text_of(nested(record, "data", "requestId")))
                case "permission.completed":
                    waiting.discard(text_of(nested(record, "data", "requestId")))
                case "session.resume":
                    waiting.clear()
        return LeadUp(next(iter(waiting), None))

    return once_written(look, _WAIT_SECONDS).response is not None


def conversation_of(agent: str, sessions: str) -> str:
    """The conversation whose log names that subagent. If none does, the id is that of one not yet written."""

    def look() -> LeadUp | None:
        for log in as_path(sessions).glob("*/events.jsonl"):
            with suppress(OSError):
                is_recent = time.time() - log.stat().st_mtime < _RECENT_SECONDS
                records = last_records(log, agent.encode()) if is_recent else ()
                if log.parent.name == agent or any(each.get("agentId") == agent for each in records):
                    return LeadUp(log.parent.name)
        return None

    return once_written(look, _WAIT_SECONDS).response or agent
