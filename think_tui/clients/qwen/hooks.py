"""Qwen Code's hooks."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from think_tui.clients.hooks import ClientCall, HookDialect, HookEvent, Moment, powershell_line, text_at
from think_tui.clients.qwen.tools import TOOLS, unwrapped


class QwenHooks(HookDialect):
    tools = TOOLS
    # Without a terminal, its PostToolBatch comes after each call, so that is not hooked.
    moments: ClassVar[Mapping[str, Moment]] = {
        "PreToolUse": "before_call",
        "PostToolUse": "after_call",
        "PostToolUseFailure": "after_call",
        "SessionStart": "start",
        "SubagentStart": "start",
        "UserPromptSubmit": "prompt",
        "PermissionRequest": "asks",
        "Stop": "turn_end",
        "SubagentStop": "turn_end",
        "SessionEnd": "end",
    }
    # What a hook says as a subagent starts does not reach its model.
    context_events = ("PostToolUse", "PostToolUseFailure", "SessionStart", "UserPromptSubmit")
    # It reads a timeout of 1,000 or more as milliseconds, as its older versions read any.
    timeout_units_in_a_second = 1000
    # One less than its cap, at which it ends the turn.
    most_continuations = 7
    log_wait_seconds = 0.5
    asks_beside_calls = True

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        # `tool_use_id` is the client's own, and is not in its log.
        event = super().read({**sent, "tool_use_id": sent.get("tool_call_id")})
        if event is None:
            return None
        if event.name == "PostToolUseFailure":
            # The result of a call that the user cut short is replaced, and our words may go with it.
            return event._replace(can_tell=not sent.get("is_interrupt"))
        if event.moment != "prompt" or "submitted_prompt" in sent or "prompt" not in sent:
            return event
        # The same event comes as results go to the model, and when we keep a turn going.
        prompt = (text_at(sent, "prompt") or "").strip()
        return event if prompt and "in think-tui" not in prompt[:100] else event._replace(moment="calls_done")

    def call(self, tool: str, arguments: Mapping[str, Any], call_id: str | None) -> ClientCall:
        return super().call(*unwrapped(tool, arguments), call_id)

    def on_windows(self, words: Sequence[str]) -> dict[str, Any]:
        return {"command": powershell_line(words), "shell": "powershell"}

    def first_directory(self) -> str | None:
        return os.environ.get("QWEN_PROJECT_DIR")

    def logs_of(self, event: HookEvent) -> Iterator[str]:
        """A subagent's hooks name its parent's log."""
        log = event.log or ""
        project = os.path.dirname(os.path.dirname(log))
        yield (
            os.path.join(project, "subagents", event.conversation, f"agent-{event.agent}.jsonl") if event.agent else log
        )
