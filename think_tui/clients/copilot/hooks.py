"""Copilot CLI's hooks. What they are sent names neither the event nor the call."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from think_tui.clients.copilot.tools import TOOLS
from think_tui.clients.hooks import (
    ClientCall,
    HookDialect,
    HookEvent,
    LeadUp,
    Moment,
    UnreadableInput,
    text_at,
)
from think_tui.config.home import as_path

_DIALOGS = ("permission_prompt", "elicitation_dialog")
_OUR_WORDS = "The user, watching in think-tui,"


class CopilotHooks(HookDialect):
    tools = TOOLS
    # `permissionRequest` is no sign of a dialog: it comes as any call starts that a rule may forbid.
    moments: ClassVar[Mapping[str, Moment]] = {
        "preToolUse": "before_call",
        "permissionRequest": "last_look",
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
    # Not before a call, which the user may yet cancel. Nor at `sessionStart`, whose words it drops again.
    telling = ("postToolUse", "postToolUseFailure", "subagentStart", "userPromptSubmitted")
    our_tools = "think-"
    most_continuations = 8

    def __init__(self, folder: str) -> None:
        super().__init__(lambda: as_path(folder) / "hooks" / "think-tui.json")
        self._sessions = os.path.join(folder, "session-state")

    def own_file(self, command: Sequence[str], patience: int, timeout: int) -> str:
        def hook(event: str) -> dict[str, Any]:
            words = [*command, "--patience", str(patience), "--event", event]
            quoted = " ".join("'{}'".format(word.replace("'", "''")) for word in words)
            lines = {"bash": self.guarded_line(words, event), "powershell": f"& {quoted}; exit 0"}
            return {"type": "command", **lines, "timeoutSec": timeout}

        return json.dumps({"version": 1, "hooks": {event: [hook(event)] for event in self.moments}}, indent=2) + "\n"

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        name, agent = text_at(sent, "hook_event_name"), text_at(sent, "agentId")
        if name and (name not in self.moments or _is_passed_over(name, sent)):
            return None
        conversation = self._conversation(sent) if agent else text_at(sent, "sessionId")
        if not (name and conversation):
            raise UnreadableInput
        tool, at = text_at(sent, "toolName"), sent.get("timestamp")
        arguments = sent.get("toolArgs") or sent.get("toolInput")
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
            can_tell=name in self.telling,
            has_forgotten=name == "preCompact",
            at=at / 1000 if type(at) is int and 0 < at < 1e15 else None,
        )

    def _log_of(self, conversation: str) -> str:
        return os.path.join(self._sessions, conversation, "events.jsonl")

    def _conversation(self, sent: Mapping[str, Any]) -> str | None:
        """Of a subagent, whose parent may be a subagent too."""
        if log := text_at(sent, "transcriptPath"):
            return os.path.basename(os.path.dirname(log))
        if not (parent := text_at(sent, "parentAgentId")) or os.path.exists(self._log_of(parent)):
            return parent
        from think_tui.clients.copilot.lead_up import conversation_of

        return conversation_of(parent, self._sessions)

    def is_our_tool(self, tool: str) -> bool:
        # `think-tank-plan` is a tool of the server `think-tank`.
        return super().is_our_tool(tool) and tool.count("-") == 1

    def lead_up(self, event: HookEvent) -> LeadUp:
        from think_tui.clients.copilot.lead_up import text_before

        if not (event.log and event.call and event.at):
            return LeadUp()
        # The hooks of one response's calls run one after another, and are all given the time of the first.
        return LeadUp(str(event.at), text_before(event.log, event.agent, event.at))

    def is_still_asking(self, event: HookEvent) -> bool:
        from think_tui.clients.copilot.lead_up import has_open_request

        return bool(event.log and event.at and has_open_request(event.log, event.at))

    def tell(self, event: HookEvent, text: str) -> dict[str, Any]:
        return {"additionalContext": text}

    def warn(self, text: str) -> dict[str, Any]:
        return {"type": "progress", "message": text}

    def refuse(self, event: HookEvent, reason: str) -> dict[str, Any]:
        if event.moment == "last_look":
            return {"behavior": "deny", "message": reason}
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _is_passed_over(name: str, sent: Mapping[str, Any]) -> bool:
    if name == "notification":
        return sent.get("notification_type") not in _DIALOGS
    if name == "userPromptSubmitted":
        # The note that keeps a turn going comes back as a prompt, and starts no new count of continuations.
        return bool(sent.get("agentId")) or (text_at(sent, "prompt") or "").startswith(_OUR_WORDS)
    # A subagent's turn ends with both events, and only `subagentStop` can keep it going.
    return name == "agentStop" and bool(sent.get("agentId"))
