"""opencode's hooks. It has none that run a command, so `plugin.js` runs ours, and names the events."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from think_tui.clients.hooks import HookDialect, HookEvent, LeadUp, Moment, text_at
from think_tui.clients.opencode.tools import TOOLS


class OpencodeHooks(HookDialect):
    tools = TOOLS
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
        # An interrupted agent waits for a prompt, as at its start. As a `turn_end`, a note would keep it going.
        "interrupted": "start",
        "end": "end",
    }
    context_events = ("prompt", "subagent", "request", "after")
    our_tools = "think_"

    def own_file(self, command: Sequence[str], patience: int, timeout: int) -> str:
        settings = {"command": list(command), "patience": patience, "timeout": timeout, "ourTools": self.our_tools}
        return Path(__file__).with_name("plugin.js").read_text("utf-8").replace("SETTINGS", json.dumps(settings), 1)

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        event = super().read(sent)
        lead_up = LeadUp(text_at(sent, "response"), text_at(sent, "thought") or "")
        return event._replace(lead_up=lead_up) if event else None

    def tell(self, event: HookEvent, text: str) -> dict[str, Any]:
        """Just the text. The plugin knows by the event what to do with it."""
        return {"text": text}

    def refuse(self, event: HookEvent, reason: str) -> dict[str, Any]:
        return self.tell(event, reason)

    def warn(self, text: str) -> dict[str, Any]:
        return {"warning": text}

    def keep_going(self, event: HookEvent, text: str) -> dict[str, Any]:
        return self.tell(event, text)

    def idle_process(self) -> int:
        return os.getppid()
