"""opencode's hooks. One plugin file serves both versions, since they load it from the same folder."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from think_tui.clients.hooks import Moment
from think_tui.clients.opencode.tools import TOOLS
from think_tui.clients.plugin_hooks import PluginDialect

_FOR_BOTH_VERSIONS = 'export default { id: "think-tui", server, setup };'
# An early version 1 calls whatever a plugin exports, and may not start if that is no function.
_FOR_AN_EARLY_VERSION = "export const ThinkTui = server;"
_FIRST_SEEN_TO_TAKE_AN_OBJECT = (1, 14, 34)


class OpencodeHooks(PluginDialect):
    scripts = ("opencode/plugin.js", "opencode/v2_plugin.js")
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

    def __init__(self, settings: Path, version: Callable[[], tuple[int, ...]]) -> None:
        super().__init__(settings)
        self._version = version

    def own_file(self, command: Sequence[str], patience: int, timeout: int) -> str:
        is_early = () < self._version() < _FIRST_SEEN_TO_TAKE_AN_OBJECT
        export = _FOR_AN_EARLY_VERSION if is_early else _FOR_BOTH_VERSIONS
        return f"{super().own_file(command, patience, timeout)}\n{export}\n"
