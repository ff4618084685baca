from itertools import count

import pytest

from tests.clients.reading import of, read, texts
from think_tui.clients.entries import Call, Plan, Result, Rewind
from think_tui.clients.registry import client_named

QWEN = client_named("qwen")
NOTE = "\n\nThe user, watching in think-tui, says: slow down"


class Log:
    def __init__(self, **every):
        self.records, self.last, self._ids, self._every = [], None, count(1), every

    def add(self, kind, *parts, **fields):
        message = {"message": {"parts": list(parts)}} if parts else {}
        record = {"type": kind, "uuid": f"u{next(self._ids)}", "parentUuid": self.last, **message}
        self.records.append(record | fields | self._every)
        self.last = record["uuid"]
        return self.last

    def call(self, tool, arguments, shown=None, **response):
        self.add("assistant", {"functionCall": {"id": "c", "name": tool, "args": arguments}})
        answer = {"functionResponse": {"id": "c", "response": response}}
        self.add("tool_result", answer, toolCallResult={"resultDisplay": shown})

    def read(self):
        return read(QWEN.log_reader(), self.records)


def report(output, code):
    return f"Command: make\nDirectory: (root)\nOutput: {output}\nError: (none)\nExit Code: {code}\nSignal: (none)\n"


@pytest.mark.parametrize("output", ["bad", report("fine", 0)])
def test_a_subagents_command_ends_as_its_report_says(output):
    log = Log(isSidechain=True, agentId="a1")
    log.call("run_shell_command", {"command": "make"}, error=report(output, 2) + NOTE)
    (result,) = of(Result, log.read())
    assert (result.agent, result.output, result.exit_code) == ("a1", output, 2)


def test_a_note_is_no_part_of_an_output_and_a_rejection_is_a_refusal():
    log = Log()
    log.call("read_file", {"file_path": "a"}, output=f"text{NOTE}")
    log.call("edit", {"file_path": "a"}, error="[Operation Cancelled] Reason: User did not allow tool call")
    assert [(each.output, each.failed, each.refusal) for each in of(Result, log.read())] == [
        ("text", False, None),
        ("", False, ""),
    ]


def test_a_command_in_the_background_ends_with_its_notification():
    log = Log()
    log.call("run_shell_command", {"command": "pytest"}, output="Background shell started.\nid: bg_1\npid: 9")
    tail = '<output-tail truncated="false">1 failed &lt;x&gt;</output-tail>'
    told = f"<task-notification><task-id>bg_1</task-id><exit-code>1</exit-code>{tail}</task-notification>"
    log.add("user", {"text": told}, subtype="notification")
    started, ended = (each for each in log.read() if isinstance(each, Result))
    assert (started.is_backgrounded, started.exit_code) == (True, None) and not texts(log.read())
    assert (ended.key, ended.is_later_news, ended.exit_code, ended.output) == (started.key, True, 1, "1 failed <x>")


def test_a_tool_behind_the_search_step_goes_by_its_own_name():
    log, todos = Log(), [{"content": "Test", "status": "in_progress"}]
    shown, bridged = {"type": "todo_list", "todos": todos}, {"name": "todo_write", "arguments": {"todos": todos}}
    log.call("tool_call", bridged, shown, output="ok")
    assert of(Call, log.read())[0].tool == "todo_write" and of(Plan, log.read())[0].items == [("Test", "active")]
    assert QWEN.hooks.call("tool_call", {"name": "monitor", "arguments": {"command": "rm a"}}, None).command == "rm a"


def test_a_prompt_is_what_was_typed_and_a_rewind_takes_it_back():
    log = Log()
    context = {"text": "<qwen:user-prompt-submit-context>\nA lesson\n</qwen:user-prompt-submit-context>"}
    kept = log.add("user", {"text": "<system-reminder>Plan</system-reminder>"}, {"text": "First"}, context)
    left = log.add("user", {"text": "Look at the whole of a.py"}, systemPayload={"displayText": "Look at @a.py"})
    log.last = kept
    log.add("system", subtype="rewind")
    assert texts(log.read()) == ["First", "Look at @a.py"] and [each.first for each in of(Rewind, log.read())] == [left]


@pytest.mark.parametrize(
    ("sent", "moment"),
    [
        ({"prompt": "Go", "submitted_prompt": "Go"}, "prompt"),
        ({"prompt": "Typed in Vim mode"}, "prompt"),
        ({"prompt": ""}, "calls_done"),
        ({"prompt": NOTE}, "calls_done"),
    ],
)
def test_only_a_typed_prompt_begins_a_turn(sent, moment):
    assert QWEN.hooks.read({"hook_event_name": "UserPromptSubmit", "session_id": "s", **sent}).moment == moment


def test_a_call_goes_by_the_id_that_the_log_has():
    sent = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "glob"}
    assert QWEN.hooks.read(sent | {"tool_use_id": "its own", "tool_call_id": "the model's"}).call.id == "the model's"
