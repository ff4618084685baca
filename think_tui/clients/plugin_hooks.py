"""The hooks of a client that runs no command, but loads JavaScript. Our plugin runs the hook, and names the events."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from think_tui.clients.hooks import HookDialect, HookEvent, LeadUp, text_at


class PluginDialect(HookDialect):
    # The files that follow `plugin_base.js` in the plugin, from the folder of the clients.
    scripts: ClassVar[Sequence[str]]

    def own_file(self, command: Sequence[str], patience: int, timeout: int) -> str:
        settings = {"command": list(command), "patience": patience, "timeout": timeout, "ourTools": self.our_tools}
        text = "".join((Path(__file__).parent / each).read_text("utf-8") for each in ("plugin_base.js", *self.scripts))
        return text.replace("SETTINGS", json.dumps(settings), 1)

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
