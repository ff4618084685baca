"""Codex's hooks. In code mode they run around each call that a script makes, and not around the script."""

from collections.abc import Mapping
from typing import Any, ClassVar

from think_tui.clients.codex.tools import TOOLS
from think_tui.clients.hooks import ClientCall, HookDialect, HookEvent, LeadUp, Moment, text_at


class CodexHooks(HookDialect):
    tools = TOOLS
    moments: ClassVar[Mapping[str, Moment]] = {
        "PreToolUse": "before_call",
        "PostToolUse": "after_call",
        "SessionStart": "start",
        "SubagentStart": "start",
        "UserPromptSubmit": "prompt",
        "PermissionRequest": "asks",
        "Stop": "turn_end",
        "SubagentStop": "turn_end",
        "SessionEnd": "end",
    }
    telling = ("PreToolUse", "PostToolUse", "SessionStart", "SubagentStart", "UserPromptSubmit")
    shows_our_replies = False
    asks_beside_calls = True

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        event, outer = super().read(sent), text_at(sent, "parent_tool_use_id")
        if event and event.call and outer and event.call.tool == "apply_patch" and not _is_from_script(event.call):
            # A patch sent through the shell comes before us twice, and only the second has an end.
            return None if event.moment == "before_call" else event._replace(call=event.call._replace(id=outer))
        return event

    def lead_up(self, event: HookEvent) -> LeadUp:
        from think_tui.clients.codex.lead_up import find

        if not (event.log and event.call):
            return LeadUp()
        return find(event.log, event.agent, event.call, _is_from_script(event.call))

    def refuse(self, event: HookEvent, reason: str) -> dict[str, Any]:
        refusal = super().refuse(event, reason)
        if event.call is None or _is_from_script(event.call):
            # A script can catch the refusal and print nothing.
            refusal["hookSpecificOutput"]["additionalContext"] = reason
        return refusal

    def waking_command(self, conversation: str, text: str) -> list[str] | None:
        from shutil import which

        program = which("codex")
        return [program, "queue", f"--thread={conversation}", f"--message={text}"] if program else None


def _is_from_script(call: ClientCall) -> bool:
    return (call.id or "").startswith("exec-")
