"""Gemini CLI's steps in an ATIF trajectory, as Harbor writes them."""

from typing import Any

from think_tui.clients.entries import Call, Entry
from think_tui.clients.gemini import calls
from think_tui.clients.trajectory import End, TrajectoryReader, is_flagged


class GeminiTrajectory(TrajectoryReader):
    def call(self, call: Call) -> tuple[list[Entry], End] | None:
        if "gemini" not in self.agent and "qwen" not in self.agent and call.tool != "run_shell_command":
            return None
        asked = {"id": call.key, "name": call.tool, "args": call.arguments}

        def end(text: str, extra: Any) -> list[Entry]:
            # Harbor keeps only a tool's output, which one that failed has none of.
            has_failed = is_flagged(extra) or not text
            result = [{"functionResponse": {"response": {"output": text}}}]
            ended = asked | {"status": "error" if has_failed else "success", "result": result}
            return list(calls.entries(ended, None))[1:]

        return list(calls.entries(asked, None)), end
