"""Gemini CLI's hooks."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

from think_tui.clients.gemini.tools import ENDED, TOOLS
from think_tui.clients.hooks import ClientCall, HookDialect, HookEvent, Moment, powershell_line, text_at
from think_tui.clients.records import nested, objects

if TYPE_CHECKING:
    from think_tui.clients.entries import Call, Text

# How the log of a conversation that `--session-file` has loaded begins, and the folder of the files that we give it.
IMPORTED = "Imported session from "
COPIES = "think-tui-forks"
_MOST_SUBAGENTS = 8
_HEAD_BYTES = 1 << 16


def copy_at(path: str) -> str | None:
    """The id of the cut log of ours at that path, or None if it is another file."""
    folder, name = os.path.split(path)
    return name.removesuffix(".jsonl")[:100] if os.path.basename(folder) == COPIES else None


class GeminiHooks(HookDialect):
    tools = TOOLS
    moments: ClassVar[Mapping[str, Moment]] = {
        "BeforeTool": "before_call",
        "AfterTool": "after_call",
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "Notification": "asks",
        "AfterAgent": "turn_end",
        "SessionEnd": "end",
    }
    context_events = ("AfterTool", "SessionStart", "BeforeAgent")
    our_tools = "mcp_think_"
    timeout_units_in_a_second = 1000
    blocks_on_failure = True
    log_wait_seconds = 0.1

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        event = super().read(sent)
        if not event or (event.moment == "asks" and sent.get("notification_type") != "ToolPermission"):
            return None
        if event.moment == "asks" and isinstance(details := sent.get("details"), dict):
            # Of several calls, only this says which one waits.
            subject = text_at(details, "command") or text_at(details, "filePath")
            return event._replace(call=ClientCall("", {}, command=subject)) if subject else event
        # It drops what a hook says after a tool that failed.
        has_failed = isinstance(event.result, dict) and event.result.get("error")
        return event._replace(can_tell=False) if has_failed else event

    def on_windows(self, words: Sequence[str]) -> dict[str, Any]:
        return {"command": powershell_line(words)}

    def copy_behind(self, event: HookEvent) -> str | None:
        """As it starts, its hooks do not name the log that it has loaded, so that is found by its id."""
        folder, ending = self.settings.parent / "tmp", event.conversation[:8]
        has_copies = ending.isalnum() and os.path.isdir(folder / COPIES)
        for log in folder.glob(f"*/chats/session-*-{ending}.jsonl") if has_copies else ():
            with suppress(OSError, ValueError, RecursionError), log.open("rb") as file:
                file.readline(_HEAD_BYTES)
                said = nested(json.loads(file.readline(_HEAD_BYTES)), "content")
                if isinstance(said, str) and said.startswith(IMPORTED):
                    return copy_at(said)
        return None

    def logs_of(self, event: HookEvent) -> Iterator[str]:
        """A subagent's hooks look like its parent's, so the latest subagents' logs are tried too."""
        log = event.log or ""
        yield log
        folder = os.path.join(os.path.dirname(log), event.conversation)
        if os.path.isdir(folder):
            logs = [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".jsonl")]
            yield from sorted(logs, key=os.path.getmtime, reverse=True)[:_MOST_SUBAGENTS]

    def has_logged(self, event: HookEvent, tail: bytes) -> bool:
        """Its hooks give no call id, so it looks for an unfinished call of that tool in the model's last message."""
        from think_tui.clients.log_tail import last_records

        messages = (each for each in last_records(tail, b'"gemini"') if each.get("type") == "gemini")
        calls = objects(nested(next(messages, None), "toolCalls"))
        unfinished = [each.get("name") for each in calls if each.get("status") not in ENDED]
        return event.call is not None and event.call.tool in unfinished

    def response_behind(self, event: HookEvent, entries: "Sequence[Text | Call]", memory: dict[str, Any]) -> str | None:
        from think_tui.clients.entries import Call

        calls = (each for each in reversed(entries) if isinstance(each, Call))
        return next((each.response for each in calls if event.call and each.tool == event.call.tool), None)

    def refuse(self, event: HookEvent, reason: str) -> dict[str, Any]:
        return {"decision": "deny", "reason": reason}
