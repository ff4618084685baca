"""opencode's hooks. It has none that run a command, so `plugin.js` runs ours, and names the events."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from think_tui.clients.hooks import ClientCall, HookDialect, HookEvent, LeadUp, Moment, as_diff, text_at
from think_tui.config.home import as_path


class OpencodeHooks(HookDialect):
    moments: ClassVar[Mapping[str, Moment]] = {
        "prompt": "prompt",
        "subagent": "start",
        "request": "calls_done",
        "before": "before_call",
        "after": "after_call",
        "after-mcp": "after_call",
        "dialog": "asks",
        "answered": "after_call",
        "idle": "turn_end",
        # It waits for a prompt as it does at its start, and is not kept going against the user's will.
        "interrupted": "start",
        "end": "end",
    }
    telling = ("prompt", "subagent", "request", "after")
    our_tools = "think_"
    shell_tools = ("bash",)
    dialog_tools = ("question", "plan_exit")
    edit_tools: ClassVar[Mapping[str, str]] = {"edit": "filePath", "write": "filePath"}

    def own_file(self, command: Sequence[str], patience: int, timeout: int) -> str:
        settings = {"command": list(command), "patience": patience, "timeout": timeout, "ourTools": self.our_tools}
        return as_path(__file__).with_name("plugin.js").read_text("utf-8").replace("SETTINGS", json.dumps(settings), 1)

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        event = super().read(sent)
        lead_up = LeadUp(text_at(sent, "response"), text_at(sent, "thought") or "")
        return event._replace(lead_up=lead_up) if event else None

    def call(self, tool: str, arguments: Mapping[str, Any], call_id: str | None) -> ClientCall:
        call = super().call(tool, arguments, call_id)
        return call._replace(edits=tuple(dict.fromkeys(path for path, _ in _patched(call))) or call.edits)

    def diff(self, call: ClientCall) -> str:
        from think_tui.clients.diffs import replacement

        old, new, whole = (text_at(call.arguments, key) or "" for key in ("oldString", "newString", "content"))
        return as_diff(_patched(call) or ((path, replacement(old, new or whole)) for path in call.edits))

    def tell(self, event: HookEvent, text: str) -> dict[str, Any]:
        """The plugin knows by the event what to do with it."""
        return {"text": text}

    def refuse(self, event: HookEvent, reason: str) -> dict[str, Any]:
        return self.tell(event, reason)

    def warn(self, text: str) -> dict[str, Any]:
        return {"warning": text}

    def keep_going(self, event: HookEvent, text: str) -> dict[str, Any]:
        return self.tell(event, text)

    def idle_process(self) -> int:
        return os.getppid()


def _patched(call: ClientCall) -> Sequence[tuple[str, str]]:
    if call.tool != "apply_patch":
        return ()
    from think_tui.clients.patches import in_patch

    return in_patch(text_at(call.arguments, "patchText") or "", "")
