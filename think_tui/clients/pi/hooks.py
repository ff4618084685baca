"""pi's hooks, which `extension.js` runs."""

from collections.abc import Mapping
from typing import ClassVar

from think_tui.clients.hooks import Moment
from think_tui.clients.pi.tools import TOOLS
from think_tui.clients.plugin_hooks import PluginDialect


class PiHooks(PluginDialect):
    scripts = ("pi/extension.js",)
    tools = TOOLS
    moments: ClassVar[Mapping[str, Moment]] = {
        "start": "start",
        "prompt": "prompt",
        "before": "before_call",
        "after": "after_call",
        "request": "calls_done",
        "dialog": "asks",
        "answered": "after_call",
        "idle": "turn_end",
        # An interrupted agent waits for a prompt, as at its start. As a `turn_end`, a note would keep it going.
        "interrupted": "start",
        "end": "end",
    }
    context_events = ("prompt", "request")
