"""Copilot CLI's hooks. What they are sent names neither the event nor the call."""

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from think_tui.clients.copilot.tools import TOOLS
from think_tui.clients.hooks import (
    ClientCall,
    HookDialect,
    HookEvent,
    LeadUp,
    Moment,
    UnreadableInput,
    powershell_line,
    read_input,
    text_at,
)
from think_tui.clients.records import moment, nested, text_of

if TYPE_CHECKING:
    from think_tui.clients.entries import Call, Text
    from think_tui.clients.reader import LogReader

_DIALOGS = ("permission_prompt", "elicitation_dialog")
_OUR_WORDS = "The user, watching in think-tui,"
_RECENT_SECONDS = 86_400
# Times are given in milliseconds.
_ROUNDING_SECONDS = 0.002
# Hooks that run side by side may be logged out of order.
_LAST_HOOKS = 50


class CopilotHooks(HookDialect):
    tools = TOOLS
    # `permissionRequest` is no sign of a dialog: it comes as any call starts that a rule may forbid.
    moments: ClassVar[Mapping[str, Moment]] = {
        "preToolUse": "before_call",
        "permissionRequest": "call_starts",
        "postToolUse": "after_call",
        "postToolUseFailure": "after_call",
        "sessionStart": "start",
        "subagentStart": "start",
        "preCompact": "start",
        "userPromptSubmitted": "prompt",
        "notification": "asks",
        "agentStop": "turn_end",
        "subagentStop": "turn_end",
        "sessionEnd": "end",
    }
    # Not `preToolUse`, as the user may yet cancel the call. Not `sessionStart`, as the client later drops that text.
    context_events = ("postToolUse", "postToolUseFailure", "subagentStart", "userPromptSubmitted")
    our_tools = "think-"
    most_continuations = 8
    # It writes its log once it has been quiet for about 0.1 s.
    log_wait_seconds = 1.0

    def __init__(self, folder: Path, log_reader: "Callable[[], LogReader]") -> None:
        super().__init__(folder / "hooks" / "think-tui.json", log_reader)
        self._sessions = os.path.join(folder, "session-state")

    def own_file(self, command: Sequence[str], patience: int, timeout: int) -> str:
        def hook(event: str) -> dict[str, Any]:
            words = [*command, "--patience", str(patience), "--event", event]
            lines = {"bash": self.guarded_line(words, event), "powershell": powershell_line(words)}
            # Copilot CLI runs a call whose hook times out, so `patience` must end before `timeout`.
            return {"type": "command", **lines, "timeoutSec": timeout}

        return json.dumps({"version": 1, "hooks": {event: [hook(event)] for event in self.moments}}, indent=2) + "\n"

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        name, agent = text_at(sent, "hook_event_name"), text_at(sent, "agentId")
        if name and (name not in self.moments or _is_passed_over(name, sent)):
            return None
        conversation = self._conversation(sent) if agent else text_at(sent, "sessionId")
        if not (name and conversation):
            raise UnreadableInput
        tool, stamp = text_at(sent, "toolName"), sent.get("timestamp")
        at = stamp / 1000 if type(stamp) is int and 0 < stamp < 1e15 else None
        arguments = sent.get("toolArgs") or sent.get("toolInput")
        if isinstance(arguments, str):
            # Up to version 1.0.80 at least, they come as JSON in a string.
            arguments = read_input(arguments.encode(errors="replace")) or arguments
        # A patch comes as bare text.
        arguments = arguments if isinstance(arguments, dict) else {"input": arguments} if arguments else {}
        call = self.call(tool, arguments, None) if tool else None
        if sent.get("notification_type") == "permission_prompt" and (message := text_at(sent, "message")):
            # Of several calls, only this says which one waits.
            call = ClientCall("", {}, command=message.removeprefix("Run command: "))
        return HookEvent(
            name,
            self.moments[name],
            conversation,
            agent,
            text_at(sent, "cwd"),
            self._log_of(conversation),
            call,
            sent.get("toolResult"),
            can_tell=name in self.context_events,
            has_forgotten=name == "preCompact",
            at=at,
            # The hooks of one response's calls run one after another, and are all given the time of the first.
            lead_up=LeadUp(str(at)) if at and call else None,
        )

    def _log_of(self, conversation: str) -> str:
        return os.path.join(self._sessions, conversation, "events.jsonl")

    def _conversation(self, sent: Mapping[str, Any]) -> str | None:
        """The conversation of a subagent, whose parent may be a subagent too."""
        if log := text_at(sent, "transcriptPath"):
            return os.path.basename(os.path.dirname(log))
        if not (parent := text_at(sent, "parentAgentId")) or os.path.exists(self._log_of(parent)):
            return parent
        from think_tui.clients.log_tail import wait_for

        # If no log names the parent, it is a conversation whose log is yet to be written.
        return wait_for(lambda: self._conversation_with(parent), self.log_wait_seconds) or parent

    def _conversation_with(self, agent: str) -> str | None:
        """The conversation that has that id, or whose recent log names a subagent with it."""
        from think_tui.clients.log_tail import last_records, read_tail

        for conversation in os.listdir(self._sessions) if os.path.isdir(self._sessions) else ():
            with suppress(OSError):
                log = self._log_of(conversation)
                is_recent = time.time() - os.path.getmtime(log) < _RECENT_SECONDS
                records = last_records(read_tail(log), agent.encode()) if is_recent else ()
                if conversation == agent or any(each.get("agentId") == agent for each in records):
                    return conversation
        return None

    def is_our_tool(self, tool: str) -> bool:
        # `think-tank-plan` is a tool of the server `think-tank`.
        return super().is_our_tool(tool) and tool.count("-") == 1

    def has_logged(self, event: HookEvent, tail: bytes) -> bool:
        """Its hooks give no call id, so it looks for the record of this hook's own start."""
        from think_tui.clients.log_tail import last_records

        if event.at is None:
            return False
        starts = (each for each in last_records(tail, b'"hook.start"') if each.get("type") == "hook.start")
        return any((moment(each) or 0) >= event.at - _ROUNDING_SECONDS for each in islice(starts, _LAST_HOOKS))

    def response_behind(self, event: HookEvent, entries: "Sequence[Text | Call]", memory: dict[str, Any]) -> str | None:
        return next((each.response for each in reversed(entries) if each.agent == event.agent), None)

    def is_still_asking(self, event: HookEvent) -> bool:
        from think_tui.clients.log_tail import read_tail, wait_for

        def look() -> bool | None:
            tail = read_tail(event.log or "")
            return _has_open_request(tail) if self.has_logged(event, tail) else None

        return bool(event.at and wait_for(look, self.log_wait_seconds))

    def tell(self, event: HookEvent, text: str) -> dict[str, Any]:
        return {"additionalContext": text}

    def warn(self, text: str) -> dict[str, Any]:
        return {"type": "progress", "message": text}

    def refuse(self, event: HookEvent, reason: str) -> dict[str, Any]:
        if event.moment == "call_starts":
            return {"behavior": "deny", "message": reason}
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _has_open_request(tail: bytes) -> bool:
    """Whether the end of the log holds a request for permission that has no answer."""
    from think_tui.clients.log_tail import last_records

    answered = set()
    for record in last_records(tail, b'"permission.', b'"session.resume"'):
        request = text_of(nested(record, "data", "requestId"))
        match record.get("type"):
            case "permission.completed":
                answered.add(request)
            case "permission.requested" if request not in answered:
                return True
            case "session.resume":
                break
    return False


def _is_passed_over(name: str, sent: Mapping[str, Any]) -> bool:
    """Whether the event is of no use to us, though others of its name are."""
    if name == "notification":
        return sent.get("notification_type") not in _DIALOGS
    if name == "userPromptSubmitted":
        # The note that keeps a turn going comes back as a prompt, and starts no new count of continuations.
        return bool(sent.get("agentId")) or (text_at(sent, "prompt") or "").startswith(_OUR_WORDS)
    # A subagent's turn ends with both events, and only `subagentStop` can keep it going.
    return name == "agentStop" and bool(sent.get("agentId"))
