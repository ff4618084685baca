from itertools import count

import pytest

from tests.clients.reading import of, read, texts
from think_tui.clients.entries import About, Call, Fork, Marker, Result, Rewind, Usage
from think_tui.clients.registry import client_named


class Log:
    def __init__(self, **head):
        self.records, self.last, self._ids = [{"type": "session", "id": "s1", "cwd": "/p", **head}], None, count(1)

    def add(self, kind="message", **fields):
        self.records.append({"type": kind, "id": f"r{next(self._ids)}", "parentId": self.last, **fields})
        self.last = self.records[-1]["id"]
        return self.last

    def prompt(self, text):
        return self.add(message={"role": "user", "content": text})

    def reply(self, *blocks, **more):
        return self.add(message={"role": "assistant", "content": list(blocks), **more})

    def say(self, text):
        return self.reply({"type": "text", "text": text})

    def call(self, tool, arguments, output, **more):
        self.reply({"type": "toolCall", "id": "call_0", "name": tool, "arguments": arguments})
        content = [{"type": "text", "text": output}]
        self.add(message={"role": "toolResult", "toolCallId": "call_0", "toolName": tool, "content": content, **more})

    def read(self):
        return read(client_named("pi").log_reader(), self.records)


@pytest.mark.parametrize(
    ("output", "has_failed", "wanted"),
    [
        ("(no output)", False, ("", 0)),
        ("Command exited with code 3", False, ("Command exited with code 3", 0)),
        ("bad\n\nCommand exited with code 2", True, ("bad", 2)),
        ("half\n\nCommand timed out after 5 seconds", True, ("half\n\nCommand timed out after 5 seconds", None)),
    ],
)
def test_how_a_command_ended(output, has_failed, wanted):
    log = Log()
    log.call("bash", {"command": "make"}, output, isError=has_failed)
    (result,) = of(Result, log.read())
    assert (result.output, result.exit_code) == wanted and result.failed == has_failed


def test_calls_that_share_an_id_each_get_their_own_result():
    log = Log()
    for word in ("one", "two"):
        log.call("bash", {"command": f"echo {word}"}, word)
    outputs = {each.key: each.output for each in of(Result, log.read())}
    assert {each.subject: outputs[each.key] for each in of(Call, log.read())} == {"echo one": "one", "echo two": "two"}


def test_the_calls_of_a_script_are_steps_of_their_own():
    log, failed = Log(), {"status": "error", "error": "no\n\nCommand exited with code 1"}
    inner = [{"id": "call_0/1", "name": "bash", "arguments": {"command": "pytest"}, **failed}]
    log.call("codemode", {"code": "await tools.bash()"}, "", nestedCalls={"calls": inner})
    assert [(each.call_id, each.kind) for each in of(Call, log.read())] == [
        ("call_0", "other"),
        ("call_0/1", "command"),
    ]
    assert [each.exit_code for each in of(Result, log.read())] == [1, None]


def test_a_call_that_its_script_left_unfinished_has_no_result():
    log, inner = Log(), [{"id": "call_0/1", "name": "bash", "arguments": {"command": "pytest"}, "status": "unfinished"}]
    log.call("codemode", {"code": "tools.bash()"}, "", nestedCalls={"calls": inner})
    assert (len(of(Call, log.read())), [each.failed for each in of(Result, log.read())]) == (2, [False])


@pytest.mark.parametrize("turns_since", [0, 100])
def test_going_back_in_the_tree_rewinds_from_the_first_text_that_is_left_behind(turns_since):
    log = Log()
    log.prompt("First")
    kept = log.say("Done")
    left = log.prompt("Wrong")
    for _ in range(turns_since):
        log.say("More")
    log.last = kept
    log.add("branch_summary", summary="It went wrong.")
    log.prompt("Right")
    assert [each.first for each in of(Rewind, log.read())] == [left]


def test_going_back_to_the_start_and_then_to_a_branch_that_was_left():
    log = Log()
    first, old = log.prompt("First"), log.say("Done")
    log.last = None
    log.prompt("Anew")
    log.last = old
    log.prompt("As before")
    assert [each.first for each in of(Rewind, log.read())] == [first, None]


def test_only_what_was_typed_is_a_prompt():
    log = Log()
    log.add(message={"role": "system", "content": "You are an assistant."})
    log.add("custom_message", customType="think-tui", content="A note")
    log.add(message={"role": "bashExecution", "command": "ls", "output": ""})
    log.prompt('<skill name="review" location="/s">\nLong text\n</skill>\n\nthe cart')
    log.prompt([{"type": "image", "data": ""}])
    assert texts(log.read()) == ["/skill:review the cart", "[Image]"]


def test_an_interrupted_reply_makes_no_call():
    log = Log()
    log.reply({"type": "toolCall", "id": "c", "name": "bash", "arguments": {}}, stopReason="aborted")
    assert [type(each) for each in log.read()] == [Marker]


def test_the_parent_the_name_a_compaction_and_its_tokens():
    log = Log(parentSession="/logs/2027-01-01T00-00-00-000Z_s0.jsonl")
    log.add("session_info", name="Cart")
    log.add("compaction", usage={"input": 5, "output": 2, "cacheRead": 10, "cacheWrite": 4, "cacheWrite1h": 3})
    fork, about, marker, usage = log.read()
    assert (fork, about, marker.kind) == (Fork(conversation="s0"), About(title="Cart"), "compaction")
    assert usage == Usage(key=usage.key, input=19, output=2, cached=10, cache_writes=4, hour_cache_writes=3)


def test_an_unknown_record_is_reported_and_breaks_no_chain():
    log, reader, memory = Log(), client_named("pi").log_reader(), {}
    log.prompt("First")
    log.add("hologram")
    log.prompt("Second")
    found = [reader.entries(each, memory) for each in log.records]
    assert found[2] is None and [each.text for each in found[3]] == ["Second"]
