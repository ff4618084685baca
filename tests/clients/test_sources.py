"""What each client's log tells of where an entry comes from: its record, its model, and a conversation's parent."""

import pytest

from tests.clients.reading import of, read
from tests.support.data import write_jsonl
from think_tui.clients.entries import Call, Fork, Text, Usage
from think_tui.clients.registry import client_named

PARENT, CHILD = "11111111-aaaa-4aaa-8aaa-111111111111", "22222222-bbbb-4bbb-8bbb-222222222222"


def claude_reply(uuid, content, **more):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30, "output_tokens": 5}
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": 20, "ephemeral_5m_input_tokens": 10}
    message = {"id": "m1", "model": "big", "content": content, "usage": usage}
    return {"type": "assistant", "sessionId": CHILD, "uuid": uuid, "message": message, **more}


def codex(ordinal, kind, **payload):
    return {"ordinal": ordinal, "type": kind, "payload": payload}


def copilot(key, kind, **data):
    return {"id": key, "type": kind, "data": data}


LS = {"command": "ls"}
CODEX_USAGE = {"input_tokens": 100, "cached_input_tokens": 60, "cache_write_input_tokens": 30, "output_tokens": 5}
COPILOT_USAGE = {"model": "big", "inputTokens": 100, "cacheReadTokens": 60, "cacheWriteTokens": 30, "outputTokens": 5}
# For each client: a prompt, an answer, a call and their tokens; the ids of those four records; the cache writes.
LOGS = {
    "claude": (
        [
            {"type": "user", "uuid": "u1", "message": {"content": "Go."}},
            claude_reply("u2", [{"type": "text", "text": "Yes."}]),
            claude_reply("u3", [{"type": "tool_use", "id": "t1", "name": "Bash", "input": LS}]),
        ],
        ["u1", "u2", "u3", "u2"],
        (30, 20),
    ),
    "codex": (
        [
            codex(1, "turn_context", model="big"),
            codex(2, "response_item", type="message", role="user", content=[{"text": "Go."}]),
            codex(3, "response_item", type="message", role="assistant", content=[{"text": "Yes."}]),
            codex(4, "response_item", type="function_call", call_id="t1", name="shell", arguments=LS),
            codex(5, "token_usage_record", usage=CODEX_USAGE),
        ],
        ["2", "3", "4", "5"],
        (30, 0),
    ),
    "gemini": (
        [
            {"type": "user", "id": "g1", "content": "Go."},
            {"type": "gemini", "id": "g2", "content": "Yes.", "model": "big"}
            | {"toolCalls": [{"id": "t1", "name": "run_shell_command", "args": LS}]}
            | {"tokens": {"input": 100, "cached": 60, "output": 5}},
        ],
        ["g1", "g2", "g2", "g2"],
        (0, 0),
    ),
    "copilot": (
        [
            copilot("e1", "user.message", content="Go."),
            copilot("e2", "session.usage_record", usage=COPILOT_USAGE),
            copilot("e3", "assistant.message", model="big", content="Yes.", toolRequests=[{"name": "bash"}]),
        ],
        ["e1", "e3", "e3", "e2"],
        (30, 0),
    ),
    "opencode": (
        [
            {"id": "m1", "role": "user", "place": [1, "m1"], "parts": [{"type": "text", "text": "Go."}]},
            {"id": "m2", "role": "assistant", "is_over": True, "modelID": "big"}
            | {"parts": [{"id": "p1", "type": "text", "text": "Yes."}, {"id": "p2", "type": "tool", "tool": "bash"}]}
            | {"tokens": {"input": 10, "output": 5, "cache": {"read": 60, "write": 30}}},
        ],
        ["m1", "m2", "m2", "m2"],
        (30, 0),
    ),
}


def entries(client, records):
    return read(client_named(client).log_reader(), records)


def forks(client, *records):
    return [each for each in entries(client, records) if isinstance(each, Fork)]


@pytest.mark.parametrize("client", LOGS)
def test_texts_calls_and_tokens_name_their_record_and_model(client):
    records, ids, cache_writes = LOGS[client]
    found = entries(client, records)
    prompt, said, call, usage = (*of(Text, found), *of(Call, found), *of(Usage, found))
    assert [each.record for each in (prompt, said, call, usage)] == ids
    assert [each.model for each in (prompt, said, call, usage)] == [None, "big", "big", "big"]
    assert prompt.response is None and said.response == call.response is not None
    assert (usage.input, usage.cached, (usage.cache_writes, usage.hour_cache_writes)) == (100, 60, cache_writes)
    assert forks(client, *records) == []


def test_copilot_falls_back_on_the_model_that_was_chosen_for_the_main_agent():
    said = [copilot(f"e{at}", "assistant.message", content="Yes.") for at in range(4)]
    records = [
        copilot("s1", "session.start", selectedModel="big"),
        said[0],
        said[1] | {"agentId": "a1"},
        copilot("s2", "session.model_change", newModel="small"),
        said[2],
        copilot("s3", "session.model_change", newModel="auto"),
        said[3],
    ]
    assert [each.model for each in of(Text, entries("copilot", records))] == ["big", None, "small", None]


def test_claude_codes_copied_records_name_the_parent():
    copied = [claude_reply(uuid, [], requestSessionId=PARENT) for uuid in ("u1", "u2")]
    own = claude_reply("u3", [], requestSessionId=CHILD)
    assert forks("claude", *copied, own)[-1] == Fork(conversation=PARENT, record="u2")
    branched = claude_reply("u9", [], forkedFrom={"sessionId": PARENT, "messageUuid": "u1"})
    assert forks("claude", branched) == [Fork(conversation=PARENT, record="u1")]
    assert forks("claude", branched | {"isSidechain": True}) == []


def test_a_codex_fork_names_its_parent_but_a_forked_subagent_is_no_fork():
    meta = codex(16, "session_meta", id=CHILD, forked_from_id=PARENT)
    replayed = codex(17, "session_meta", id=PARENT, forked_from_id="older")
    assert forks("codex", meta, replayed) == [Fork(conversation=PARENT)]
    meta["payload"]["forked_from_ordinal_exclusive"] = 16
    assert forks("codex", meta) == [Fork(conversation=PARENT, record="15")]
    meta["payload"]["source"] = {"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}}
    assert forks("codex", meta) == []


def test_only_the_copy_of_a_copilot_conversation_is_a_fork():
    def note(message):
        return copilot("e9", "session.info", infoType="fork", message=message) | {"parentId": "e8"}

    in_copy = note(f'Forked from "Cart (old)" ({PARENT}) as "Cart (fork)" ({CHILD}).')
    assert forks("copilot", in_copy) == [Fork(conversation=PARENT, record="e8")]
    assert forks("copilot", note(f'Forked this session into "Cart (fork)" ({CHILD}).')) == []


def test_gemini_names_the_parent_only_by_a_log_in_its_own_folder(tmp_path):
    def imported(folder):
        log = write_jsonl(folder / "tmp" / "shop" / "chats" / "session-1.jsonl", [{"sessionId": PARENT}])
        return {"id": "import-1", "type": "info", "content": f"Imported session from {log}"}

    assert forks("gemini", imported(client_named("gemini").log_reader().folder)) == [Fork(conversation=PARENT)]
    assert forks("gemini", imported(tmp_path / "elsewhere")) == []


def test_claude_codes_tokens_are_given_again_only_when_they_change():
    records = [claude_reply(uuid, []) for uuid in ("u1", "u2", "u3")]
    records[2]["message"]["usage"]["output_tokens"] = 9
    assert [(each.record, each.output) for each in entries("claude", records)] == [("u1", 5), ("u3", 9)]
