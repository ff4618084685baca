"""Codex's steps in an ATIF trajectory, as Harbor writes them."""

from collections.abc import Iterable
from typing import Any

from think_tui.clients.codex.calls import Calls
from think_tui.clients.codex.prompts import typed
from think_tui.clients.entries import Call, Entry, Text
from think_tui.clients.trajectory import End, TrajectoryReader, is_flagged

_OWN_TOOLS = ("exec_command", "write_stdin", "update_plan")


class CodexTrajectory(TrajectoryReader):
    def prompt(self, key: str, message: str) -> Iterable[Entry] | None:
        if "codex" not in self.agent:
            return None
        text = typed({"role": "user", "content": [{"text": message}]})[0]
        return [Text(key=key, kind="prompt", text=text)] if text.strip() else []

    def call(self, call: Call) -> tuple[list[Entry], End] | None:
        if "codex" not in self.agent and call.tool not in _OWN_TOOLS:
            return None
        item = {"name": call.tool, "arguments": call.arguments.get("input") if call.tool == "exec" else call.arguments}

        def end(text: str, extra: Any) -> list[Entry]:
            output = {"content": text, "success": not is_flagged(extra)}
            return Calls(self.memory, None).answered({"output": output}, call.key)

        return Calls(self.memory, None).asked(item, call.key), end
