"""A client's hook, its log reader and its trajectory reader all describe a call by the one table of its tools."""

import json

import pytest

from tests.clients.reading import of, read
from think_tui.clients.entries import Call, Result
from think_tui.clients.registry import client_named, known_clients

PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-one\n+two\n*** End Patch"
CHANGE = dict.fromkeys(("old_string", "old_str", "oldString", "oldText"), "one")
CHANGE |= dict.fromkeys(("new_string", "new_str", "newString", "file_text", "newText", "content", "new_source"), "two")
TOOLS = [(name, tool) for name, each in known_clients().items() if each.hooks for tool in each.hooks.tools.specs]


def record_of(client, tool, arguments):
    """The record in which the client logs that call."""
    match client:
        case "claude":
            block = {"type": "tool_use", "id": "t1", "name": tool, "input": arguments}
            return {"type": "assistant", "uuid": "u1", "message": {"content": [block]}}
        case "codex":
            item = {"type": "function_call", "call_id": "t1", "name": tool, "arguments": json.dumps(arguments)}
            return {"type": "response_item", "payload": item if tool != "exec" else item | {"arguments": arguments}}
        case "gemini":
            return {"type": "gemini", "id": "m1", "toolCalls": [{"id": "t1", "name": tool, "args": arguments}]}
        case "copilot":
            request = {"toolCallId": "t1", "name": tool, "arguments": arguments}
            return {"type": "assistant.message", "id": "e1", "data": {"toolRequests": [request]}}
        case "opencode":
            part = {"id": "p1", "type": "tool", "tool": tool, "state": {"status": "running", "input": arguments}}
            return {"id": "m1", "role": "assistant", "is_over": True, "parts": [part]}
        case "pi":
            block = {"type": "toolCall", "id": "t1", "name": tool, "arguments": arguments}
            return {"type": "message", "id": "m1", "message": {"role": "assistant", "content": [block]}}
        case "qwen":
            part = {"functionCall": {"id": "t1", "name": tool, "args": arguments}}
            return {"type": "assistant", "uuid": "u1", "message": {"parts": [part]}}
    pytest.fail(f"Add the record in which {client} logs a call.")


def arguments_for(tool, spec):
    if "patch" in tool:
        return {"input": PATCH, "patchText": PATCH}
    if spec.kind == "edit":
        return {spec.subject[0]: "src/a.py", **CHANGE}
    arguments = {name: [{"question": "it"}] if name == "questions" else "it" for name in spec.subject[:1]}
    return arguments | ({spec.directory: "src"} if spec.directory else {})


@pytest.mark.parametrize(("name", "tool"), TOOLS)
def test_the_hook_and_the_readers_agree_on_every_tool(name, tool):
    client = client_named(name)
    spec = client.hooks.tools.specs[tool]
    arguments = arguments_for(tool, spec)
    hooked = client.hooks.call(tool, arguments, "t1")
    (logged,) = of(Call, read(client.log_reader(), [record_of(name, tool, arguments)]))

    assert logged.kind == spec.kind
    assert hooked.asks_user == logged.is_dialog == spec.is_dialog
    assert hooked.command == (logged.subject if spec.kind == "command" else None)
    assert hooked.directory == ("src" if spec.directory else None)
    assert list(hooked.edits) == [each.path for each in logged.edits]
    if spec.kind == "edit":
        assert logged.subject == "src/a.py"
        assert client.hooks.diff(hooked) == f"+++ src/a.py\n{logged.edits[0].hunks.strip()}"
        assert client.hooks.diff(hooked).endswith("\n+two")
    else:
        assert (logged.subject, list(logged.edits)) == ("it" if spec.subject else "", [])

    if (reader := client.trajectory_reader(name)) and tool != "exec":
        (traced,) = of(Call, reader.call(Call(key="t1", call_id="t1", tool=tool, arguments=arguments))[0])
        fields = ("kind", "subject", "edits", "is_dialog")
        assert [getattr(traced, each) for each in fields] == [getattr(logged, each) for each in fields]


def test_claude_codes_monitor_is_a_command_that_is_left_running():
    started = {"type": "tool_result", "tool_use_id": "t1", "content": "Monitor started (task b1)."}
    records = [
        record_of("claude", "Monitor", {"command": "pytest"}),
        {"type": "user", "message": {"content": [started]}},
    ]
    (result,) = of(Result, read(client_named("claude").log_reader(), records))
    assert (result.is_backgrounded, result.exit_code) == (True, None)


def test_a_patch_in_a_codex_command_is_placed_by_its_workdir():
    arguments = {"command": f"apply_patch <<'E'\n{PATCH}\nE", "workdir": "shop"}
    assert client_named("codex").hooks.call("Bash", arguments, None).edits == ["shop/src/a.py"]
