"""Gemini CLI's hooks."""

from collections.abc import Mapping
from typing import Any, ClassVar

from think_tui.clients.gemini.tools import TOOLS
from think_tui.clients.hooks import ClientCall, HookDialect, HookEvent, LeadUp, Moment, text_at


class GeminiHooks(HookDialect):
    tools = TOOLS
    moments: ClassVar[Mapping[str, Moment]] = {
        "BeforeTool": "before_call",
        "AfterTool": "after_call",
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "Notification": "asks",
        "AfterAgent": "turn_end",
        "SessionEnd": "end",
    }
    telling = ("AfterTool", "SessionStart", "BeforeAgent")
    our_tools = "mcp_think_"
    timeout_units_in_a_second = 1000
    blocks_on_failure = True

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        event = super().read(sent)
        if not event or (event.moment == "asks" and sent.get("notification_type") != "ToolPermission"):
            return None
        if event.moment == "asks" and isinstance(details := sent.get("details"), dict):
            # Of several calls, only this says which one waits.
            subject = text_at(details, "command") or text_at(details, "filePath")
            return event._replace(call=ClientCall("", {}, command=subject)) if subject else event
        # It drops what a hook says after a tool that failed.
        has_failed = isinstance(event.result, dict) and event.result.get("error")
        return event._replace(can_tell=False) if has_failed else event

    def lead_up(self, event: HookEvent) -> LeadUp:
        from think_tui.clients.gemini.lead_up import find

        return find(event.log, event.conversation, event.call) if event.log and event.call else LeadUp()

    def refuse(self, event: HookEvent, reason: str) -> dict[str, Any]:
        return {"decision": "deny", "reason": reason}
