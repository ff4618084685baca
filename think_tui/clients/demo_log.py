"""The demo's conversation, written as Claude Code would log it."""

import json
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from think_tui.clients import claude
from think_tui.text.json import Json

CLIENT = claude.CLIENT
PROJECT = "/demo/shop"
_MODEL = "claude-opus-4-5"
_STATES = {"x": "completed", ">": "in_progress", " ": "pending"}
_REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)


class DemoLog:
    """Writes the steps of one of the demo's conversations to a log."""

    def __init__(
        self, path: Path, project: str = PROJECT, conversation: str = "demo-conversation", branch: str = "fix-totals"
    ) -> None:
        self.path = path
        self._project, self._conversation, self._branch = project, conversation, branch
        self._ids = count(1)
        self._last: str | None = None
        self._call_id: object = None
        self._message = ""
        self._context = 3000

    def begin(self, step: Json, at: float) -> None:
        if "prompt" in step:
            self._write("user", {"content": step["prompt"]}, at)
            return
        if "think" in step:
            block = {"type": "thinking", "thinking": step["think"]}
        elif "say" in step:
            block = {"type": "text", "text": step["say"]}
        else:
            tool, arguments = _call(step, self._project)
            block = {"type": "tool_use", "id": f"call-{self._last}", "name": tool, "input": arguments}
        self._call_id = block.get("id")
        size = len(json.dumps(step)) // 4
        usage = {"input_tokens": size, "cache_read_input_tokens": self._context, "output_tokens": size}
        self._context += size
        # The hook looks for the reasoning behind a call in the same response.
        self._message = self._message if "breakpoint" in step else f"message-{self._last}"
        self._write("assistant", {"id": self._message, "content": [block], "model": _MODEL, "usage": usage}, at)

    def end(self, step: Json, at: float) -> None:
        """Write the step's result, if it is a call."""
        if step.keys() & {"prompt", "think", "say"}:
            return
        output, details = step.get("output", ""), {}
        if "refused" in step:
            output = _REFUSED + step["refused"]
        elif "stopped" in step:
            output = step["stopped"]
        elif step.get("exit"):
            output = f"Exit code {step['exit']}\n{output}"
        elif "edit" in step:
            lines = step["diff"].splitlines()
            hunk = {"oldStart": step["line"], "newStart": step["line"], "lines": lines}
            hunk |= {"oldLines": len(_side(step, "+")), "newLines": len(_side(step, "-"))}
            details = {"toolUseResult": {"filePath": f"{self._project}/{step['edit']}", "structuredPatch": [hunk]}}
        is_error = "refused" in step or "stopped" in step or bool(step.get("exit"))
        block = {"type": "tool_result", "tool_use_id": self._call_id, "content": output, "is_error": is_error}
        self._write("user", {"content": [block]}, at, details)

    def hook_input(self, step: Json, has_ended: bool = False) -> Json:
        """What the client gives its hook before the call that has just begun, or after it."""
        tool, arguments = _call(step, self._project)
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": self._call_id}
        return self._event("PostToolUse" if has_ended else "PreToolUse") | call

    def turn_input(self, is_over: bool) -> Json:
        """What the client gives its hook as a turn begins or ends."""
        return self._event("Stop" if is_over else "UserPromptSubmit")

    def _event(self, name: str) -> Json:
        about = {"session_id": self._conversation, "cwd": self._project, "transcript_path": str(self.path)}
        return {"hook_event_name": name, **about}

    @staticmethod
    def refusal_in(hook_output: str) -> str | None:
        reason: str | None = json.loads(hook_output)["hookSpecificOutput"].get("permissionDecisionReason")
        return reason

    def _write(self, role: str, message: Json, at: float, more: Json | None = None) -> None:
        parent, self._last = self._last, f"demo-{next(self._ids)}"
        record = {
            "type": role,
            "sessionId": self._conversation,
            "cwd": self._project,
            "gitBranch": self._branch,
            "uuid": self._last,
            "parentUuid": parent,
            "timestamp": datetime.fromtimestamp(at, UTC).isoformat(),
            "message": {"role": role, **message},
        }
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record | (more or {})) + "\n")


def _call(step: Json, project: str) -> tuple[str, Json]:
    if "read" in step:
        return "Read", {"file_path": f"{project}/{step['read']}"}
    if "write" in step:
        return "Write", {"file_path": f"{project}/{step['write']}", "content": step["text"]}
    if "search" in step:
        return "Grep", {"pattern": step["search"]}
    if "run" in step:
        return "Bash", {"command": step["run"]}
    if "plan" in step:
        return "TodoWrite", {"todos": [{"content": item[4:], "status": _STATES[item[1]]} for item in step["plan"]]}
    old, new = ("\n".join(_side(step, sign)) for sign in "+-")
    return "Edit", {"file_path": f"{project}/{step['edit']}", "old_string": old, "new_string": new}


def _side(edit: Json, without: str) -> list[str]:
    return [line[1:] for line in edit["diff"].splitlines() if not line.startswith(without)]
