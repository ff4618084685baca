"""Codex's hooks. In code mode they run around each call that a script makes, and not around the script."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from think_tui.clients.codex.tools import TOOLS
from think_tui.clients.hooks import ClientCall, HookDialect, HookEvent, Moment, UnheldCommand, text_at

if TYPE_CHECKING:
    from think_tui.clients.entries import Call, Text

# The values of `chars` with which `write_stdin` only polls or interrupts, as the log escapes them.
_NOTHING_TYPED = (b'\\"\\"', b"''", b'\\"\\\\u0003\\"')
_SCRIPT_ENDINGS = (b'"Script completed', b'"Script failed', b'"Script terminated')


class CodexHooks(HookDialect):
    tools = TOOLS
    moments: ClassVar[Mapping[str, Moment]] = {
        "PreToolUse": "before_call",
        "PostToolUse": "after_call",
        "SessionStart": "start",
        "SubagentStart": "start",
        "UserPromptSubmit": "prompt",
        "PermissionRequest": "asks",
        "Stop": "turn_end",
        "SubagentStop": "turn_end",
        "SessionEnd": "end",
    }
    context_events = ("PreToolUse", "PostToolUse", "SessionStart", "SubagentStart", "UserPromptSubmit")
    shows_our_replies = False
    asks_beside_calls = True
    log_wait_seconds = 0.2

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        event, outer = super().read(sent), text_at(sent, "parent_tool_use_id")
        if event and event.call and outer and event.call.tool == "apply_patch" and not _is_from_script(event.call):
            # A patch sent through the shell comes before us twice, and only the second has an end.
            return None if event.moment == "before_call" else event._replace(call=event.call._replace(id=outer))
        return event

    def logs_of(self, event: HookEvent) -> list[str]:
        """A subagent's hooks may name its parent's log. Its own lies beside that, and ends in its id."""
        log, ending = event.log or "", f"{event.agent}.jsonl"
        if not event.agent or log.endswith(ending):
            return [log]
        folder = os.path.dirname(log)
        return [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(ending)]

    def has_logged(self, event: HookEvent, tail: bytes) -> bool:
        """A call that a script makes is not logged until it has ended, so a script that is running stands for it."""
        if not (event.call and _is_from_script(event.call)):
            return super().has_logged(event, tail)
        from think_tui.clients.log_tail import last_lines

        running = 0
        for line in last_lines(tail):
            if b'"custom_tool_call"' in line and b'"exec"' in line:
                running += 1
            elif b'_call_output"' in line and any(each in line for each in _SCRIPT_ENDINGS):
                running -= 1
            if running > 0:
                return True
        return False

    def response_behind(self, event: HookEvent, entries: "Sequence[Text | Call]", memory: dict[str, Any]) -> str | None:
        if not (event.call and _is_from_script(event.call)):
            return super().response_behind(event, entries, memory)
        from think_tui.clients.codex.calls import CallTracker

        return CallTracker(memory, None).response_of_script_with(event.call.tool, dict(event.call.arguments))

    def unheld_commands(self, event: HookEvent) -> Iterator[UnheldCommand]:
        from think_tui.clients.log_tail import read_tail

        for tail in map(read_tail, self.logs_of(event) if event.log else ()):
            if _may_have_typed(tail):
                from think_tui.clients.codex.typed import typed_in

                yield from typed_in(tail, event.call and event.call.command)

    def refuse(self, event: HookEvent, reason: str) -> dict[str, Any]:
        refusal = super().refuse(event, reason)
        if event.call is None or _is_from_script(event.call):
            # A script can catch the refusal and print nothing.
            refusal["hookSpecificOutput"]["additionalContext"] = reason
        return refusal

    def waking_command(self, conversation: str, text: str) -> list[str] | None:
        from shutil import which

        program = which("codex")
        return [program, "queue", f"--thread={conversation}", f"--message={text}"] if program else None


def _may_have_typed(tail: bytes) -> bool:
    """False for most logs, which spares the hook their parsing."""
    at = tail.find(b"write_stdin")
    while at >= 0:
        end = tail.find(b"\n", at)
        line = tail[tail.rfind(b"\n", 0, at) + 1 : end if end >= 0 else None]
        values = (each.partition(b":")[2].lstrip() for each in line.split(b"chars")[1:])
        if b'_call"' in line and not all(each.startswith(_NOTHING_TYPED) for each in values):
            return True
        at = tail.find(b"write_stdin", end) if end >= 0 else -1
    return False


def _is_from_script(call: ClientCall) -> bool:
    return (call.id or "").startswith("exec-")
