"""Claude Code's hooks."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from think_tui.clients.claude.tools import TOOLS
from think_tui.clients.hooks import HookDialect, HookEvent, Moment, text_at
from think_tui.clients.records import as_arguments, objects


class ClaudeHooks(HookDialect):
    tools = TOOLS
    moments: ClassVar[Mapping[str, Moment]] = {
        "PreToolUse": "before_call",
        "PostToolUse": "after_call",
        "PostToolUseFailure": "after_call",
        "PostToolBatch": "calls_done",
        "SessionStart": "start",
        "SubagentStart": "start",
        "UserPromptSubmit": "prompt",
        "PermissionRequest": "asks",
        "Stop": "turn_end",
        "SubagentStop": "turn_end",
        "SessionEnd": "end",
    }
    context_events = (
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "PostToolBatch",
        "SessionStart",
        "SubagentStart",
        "UserPromptSubmit",
    )
    log_wait_seconds = 0.5
    most_continuations = 8
    asks_beside_calls = True
    waking_hooks: ClassVar[Mapping[str, Mapping[str, Any]]] = {"Stop": {"asyncRewake": True}}

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        # Copilot CLI runs a project's `.claude/settings.json` too, which in the home folder is the user's.
        if "timestamp" in sent and "COPILOT_PROJECT_DIR" in os.environ:
            return None
        event = super().read(sent)
        if event and event.name == "PostToolUseFailure":
            # The result of a call that the user cut short is replaced, and our words may go with it.
            return event._replace(result=sent.get("error"), can_tell=not sent.get("is_interrupt"))
        if event and event.moment == "calls_done":
            calls = [
                self.call(text_at(each, "tool_name") or "", as_arguments(each.get("tool_input")), None)
                for each in objects(sent.get("tool_calls"))
            ]
            return event._replace(batch=calls)
        return event

    def on_windows(self, words: Sequence[str]) -> dict[str, Any]:
        # Git Bash would strip the backslashes from a line.
        return {"command": words[0], "args": list(words[1:])}

    def first_directory(self) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def logs_of(self, event: HookEvent) -> Iterator[str]:
        """A subagent's hooks name its parent's log. Its own is in a folder of the same name."""
        log = event.log or ""
        if not event.agent:
            yield log
            return
        name = f"agent-{event.agent}.jsonl"
        for folder, _, files in os.walk(os.path.join(os.path.splitext(log)[0], "subagents")):
            if name in files:
                yield os.path.join(folder, name)

    def keep_going(self, event: HookEvent, text: str) -> dict[str, Any]:
        # The model is told that a block's reason holds no word from the user.
        return self.tell(event, text)

    def client_process(self) -> int | None:
        process = os.environ.get("CLAUDE_PID", "")
        return int(process) if process.isdecimal() else None

    def idle_process(self) -> int | None:
        # `claude -p` does not exit until the hook has.
        is_attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"
        is_terminal = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"
        return self.client_process() if is_attended and is_terminal else None
