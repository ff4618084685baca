"""Claude Code's steps in an ATIF trajectory, as Harbor writes them."""

from collections.abc import Iterable
from typing import Any

from think_tui.clients.claude import calls
from think_tui.clients.claude.prompts import sent
from think_tui.clients.entries import Call, Entry
from think_tui.clients.records import nested
from think_tui.clients.trajectory import End, TrajectoryReader, is_flagged

_FAILED = "[error] tool reported failure"


class ClaudeTrajectory(TrajectoryReader):
    @property
    def _is_claude(self) -> bool:
        """Other agents have tools of the same names, but do not mean a success by saying nothing."""
        return "claude" in self.agent

    @property
    def omits_empty_results(self) -> bool:
        return self._is_claude

    def prompt(self, key: str, message: str) -> Iterable[Entry] | None:
        return sent([{"type": "text", "text": message}], {}, key, None, {}) if self._is_claude else None

    def call(self, call: Call) -> tuple[list[Entry], End] | None:
        if not self._is_claude:
            return None

        def end(text: str, extra: Any) -> Iterable[Entry]:
            kept = nested(extra, "tool_result_metadata")
            has_failed = is_flagged(extra) or text.endswith(_FAILED) or text.startswith("Exit code ")
            content = nested(kept, "raw_tool_result", "content") or text.removesuffix(_FAILED).rstrip()
            block = {"tool_use_id": call.key, "content": content, "is_error": has_failed}
            return calls.answered(block, {"toolUseResult": nested(kept, "tool_use_result")}, None, self.memory)

        return [calls.asked({"name": call.tool, "input": call.arguments}, call.key, None, self.memory)], end
