"""The Python API: the stage tools as methods, with no MCP in between."""

import os
import threading
import weakref
from collections.abc import Sequence
from dataclasses import replace
from types import TracebackType
from typing import Any, Self

from think_tui.config.home import find_home
from think_tui.config.loading import load_settings
from think_tui.errors import Refusal, ThinkError
from think_tui.mcp.calls.callers import Caller
from think_tui.mcp.tools.dispatcher import Dispatcher

__all__ = ["SequentialThinkingServer", "ThinkError"]


class SequentialThinkingServer:
    """Records thoughts in the store, where an open UI shows them at once. Every method returns the tool's reply."""

    def __init__(self, home: str | os.PathLike[str] | None = None, stages: Sequence[str] | None = None) -> None:
        folder = find_home(home)
        settings = load_settings(folder)
        if stages is not None:
            if isinstance(stages, str) or not stages or not all(isinstance(each, str) for each in stages):
                raise Refusal("stages must be a list of names")
            settings = replace(settings, stages=tuple(stages))
        self._dispatcher = Dispatcher(folder, settings, "stages")
        self._caller = Caller(self._dispatcher.process.name, "python", os.getcwd())
        self._one_at_a_time = threading.Lock()
        self._finalizer = weakref.finalize(self, self._dispatcher.close)

    def process_thought(
        self,
        thought: str,
        thought_number: int | None = None,
        total_thoughts: int | None = None,
        next_thought_needed: bool = True,
        stage: str | None = None,
        tags: Sequence[str] | None = None,
        axioms_used: Sequence[str] | None = None,
        assumptions_challenged: Sequence[str] | None = None,
        **more: Any,
    ) -> dict[str, Any]:
        """Record a thought. `more` takes the revision and branch fields, `session`, and any of your own."""
        arguments = {
            "thought": thought,
            "thought_number": thought_number,
            "total_thoughts": total_thoughts,
            "next_thought_needed": next_thought_needed,
            "stage": stage,
            "tags": tags,
            "axioms_used": axioms_used,
            "assumptions_challenged": assumptions_challenged,
        }
        return self._call("process_thought", arguments | more)

    def generate_summary(self, session: str | None = None) -> dict[str, Any]:
        return self._call("generate_summary", {"session": session})

    def clear_history(self, session: str | None = None) -> dict[str, Any]:
        """Close the session. It stays in the store, and the next thought opens another."""
        return self._call("clear_history", {"session": session})

    def close(self) -> None:
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def _call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        with self._one_at_a_time:
            return self._dispatcher.call(tool, arguments, self._caller)
