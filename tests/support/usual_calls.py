"""A call as each client logs it and tells its hooks of it, in a project whose breakpoints do not match."""

import json
import os
from datetime import UTC, datetime
from itertools import count

from tests.support.data import write_jsonl
from tests.support.processes import run
from think_tui.clients.registry import client_named

_RULES = (
    ("break", "add", "--command", "git push*--force"),
    ("break", "add", "--command", "terraform destroy", "--deny", "Never from here."),
    ("break", "add", "--path", "migrations/**"),
    ("break", "add", "--path", "*.pem"),
    ("lesson", "add", "Run the tests before you commit."),
    ("lesson", "add", "The generated files are not to be edited."),
)
ON_THOUGHT = ("break", "add", "--thought", "weaken the assertion")
_REASONING = "The totals are off by one, so I will look at how the cart adds them up. " * 5


def set_rules(home, project, rules=_RULES):
    for words in rules:
        run(home, *words, cwd=project, check=True)


class UsualCalls:
    """One conversation. `past` is what its log already holds."""

    def __init__(self, client, user, project, past=b""):
        self.client, self._numbers, self._project = client, count(1), project
        self._hooks = client_named(client).hooks
        self.log = user / ".copilot" / "session-state" / client / "events.jsonl"
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.log.write_bytes(past)

    def event(self, moment, **more):
        """Its name, and the line that the hook is sent."""
        name = next(name for name, each in self._hooks.moments.items() if each == moment)
        if self.client == "copilot":
            sent = {"sessionId": self.client, "timestamp": 1_800_000_000_000}
            sent |= {"toolName": more.get("tool_name"), "toolArgs": more.get("tool_input")}
        else:
            sent = {"hook_event_name": name, "session_id": self.client, "transcript_path": str(self.log), **more}
        return name, json.dumps({"cwd": str(self._project), **sent}).encode() + b"\n"

    def shell(self, command):
        """Logs it, and gives its events before and after."""
        return self._call(self._first_tool("command")[0], {"command": command})

    def edit(self, name):
        path = os.path.join(self._project, name)
        if self.client == "codex":
            patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-one\n+two\n*** End Patch"
            return self._call("apply_patch", {"command": patch})
        if self.client == "copilot":
            return self._call("edit", {"path": path, "old_str": "one", "new_str": "two"})
        tool, spec = self._first_tool("edit")
        return self._call(tool, {spec.subject[0]: path, "old_string": "one", "new_string": "two"})

    def _first_tool(self, kind):
        return next((tool, spec) for tool, spec in self._hooks.tools.specs.items() if spec.kind == kind)

    def _call(self, tool, arguments):
        key = f"call-{next(self._numbers)}"
        write_jsonl(self.log, _records(self.client, key, tool, arguments), "a")
        call = {
            "tool_name": tool,
            "tool_input": arguments,
            "tool_use_id": key,
            "tool_call_id": key,
            "thought": _REASONING,
        }
        return self.event("before_call", **call), self.event("after_call", **call, tool_response="ok\n" * 300)


def _records(client, key, tool, arguments):
    match client:
        case "claude":
            call = {"type": "tool_use", "id": key, "name": tool, "input": arguments}
            blocks = ({"type": "thinking", "thinking": _REASONING}, call)
            return [{"type": "assistant", "message": {"id": f"m-{key}", "content": [each]}} for each in blocks]
        case "codex":
            items = (
                {"type": "function_call_output", "call_id": "earlier", "output": "ok"},
                {"type": "reasoning", "summary": [{"text": _REASONING}]},
                {"type": "function_call", "call_id": key, "name": tool, "arguments": json.dumps(arguments)},
            )
            return [{"type": "response_item", "payload": each} for each in items]
        case "gemini":
            calls = [{"id": key, "name": tool, "args": arguments, "status": "scheduled"}]
            return [{"id": key, "type": "gemini", "thoughts": [{"description": _REASONING}], "toolCalls": calls}]
        case "copilot":
            requests = [{"toolCallId": key, "name": tool, "arguments": arguments}]
            said = {"apiCallId": key, "reasoningText": _REASONING, "toolRequests": requests}
            at = datetime.fromtimestamp(1_800_000_000, UTC).isoformat()
            return [{"type": "assistant.message", "data": said}, {"type": "hook.start", "timestamp": at}]
        case "qwen":
            parts = [
                {"text": _REASONING, "thought": True},
                {"functionCall": {"id": key, "name": tool, "args": arguments}},
            ]
            return [{"type": "assistant", "uuid": key, "message": {"parts": parts}}]
    return []
