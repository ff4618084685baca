"""Each client's cut copy: what it keeps, what it drops, and the command that takes it up."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support.data import OUTSIDE, read_jsonl, write_jsonl
from tests.support.forks import stand_in
from tests.support.live_agent import think
from think_tui.clients.forking import ForkStart, LogCopy
from think_tui.clients.log_cut import find_cut
from think_tui.clients.registry import client_named
from think_tui.errors import ThinkError

OLD = "11111111-2222-4333-8444-555555555555"


def stamped(records):
    return [each | {"timestamp": f"2026-01-02T10:00:{at:02}Z"} for at, each in enumerate(records)]


def codex(folder):
    def item(**payload):
        return {"type": "response_item", "payload": payload}

    def exchange(*words):
        yield {
            "type": "event_msg",
            "payload": {"type": "agent_reasoning", "text": f"About {words[0]}", "thread_id": OLD},
        }
        yield item(type="reasoning", id=words[0], summary=[{"type": "summary_text", "text": f"About {words[0]}"}])
        for each in words:
            yield item(type="function_call", call_id=each, name="exec_command", arguments=json.dumps({"cmd": each}))
        yield from (item(type="function_call_output", call_id=each, output="Exit code: 0\nOutput:\n") for each in words)

    meta = {"type": "session_meta", "payload": {"id": OLD, "cwd": folder, "runtime_workspace_roots": [folder, "/else"]}}
    prompt = item(type="message", role="user", content=[{"type": "input_text", "text": "Go"}])
    return [meta, prompt, *exchange("early"), *exchange("left", "right"), *exchange("late")]


def gemini(folder):
    def exchange(*words):
        calls = [{"id": each, "name": "run_shell_command", "args": {"command": each}} for each in words]
        reply = {"id": words[0], "type": "gemini", "content": "", "thoughts": [{"description": f"About {words[0]}"}]}
        yield from (
            reply,
            reply | {"toolCalls": calls},
            reply | {"toolCalls": [each | {"status": "success"} for each in calls]},
        )
        yield {"id": f"r-{words[0]}", "type": "user", "content": [{"functionResponse": {"id": each}} for each in words]}

    prompt = {"id": "p", "type": "user", "content": [{"text": "<hook_context>A lesson</hook_context>\n\nGo"}]}
    return [
        {"sessionId": OLD, "projectHash": "0"},
        prompt,
        *exchange("early"),
        *exchange("left", "right"),
        *exchange("late"),
    ]


def copilot(folder):
    def event(kind, name="", **data):
        return {"type": kind, "id": f"{kind}-{name}", "data": data}

    def exchange(*words):
        asked = [{"toolCallId": each, "name": "bash", "arguments": {"command": each}} for each in words]
        yield event("assistant.turn_start", words[0])
        yield event("assistant.message", words[0], reasoningText=f"About {words[0]}", toolRequests=asked)
        yield from (event("tool.execution_complete", each, toolCallId=each, success=True) for each in words)
        yield event("assistant.turn_end", words[0])

    start = event("session.start", sessionId=OLD, version=1, context={"cwd": folder})
    resumed = event("session.resume", context={"cwd": folder})
    return [
        start,
        event("user.message", content="Go"),
        *exchange("early"),
        resumed,
        *exchange("left", "right"),
        *exchange("late"),
    ]


def pi(folder):
    def exchange(*words):
        calls = [{"type": "toolCall", "id": each, "name": "bash", "arguments": {"command": each}} for each in words]
        yield {"role": "assistant", "content": [{"type": "thinking", "thinking": f"About {words[0]}"}, *calls]}
        yield from ({"role": "toolResult", "toolCallId": each, "content": ""} for each in words)

    messages = [{"role": "user", "content": "Go"}, *exchange("early"), *exchange("left", "right"), *exchange("late")]
    chain = [
        {"type": "message", "id": str(at), "parentId": str(at - 1) if at else None, "message": each}
        for at, each in enumerate(messages)
    ]
    return [{"type": "session", "version": 3, "id": OLD, "cwd": folder}, *chain]


def qwen(folder):
    def exchange(*words):
        calls = [
            {"functionCall": {"id": each, "name": "run_shell_command", "args": {"command": each}}} for each in words
        ]
        yield "assistant", [{"text": f"About {words[0]}", "thought": True}, *calls]
        yield from (("tool_result", [{"functionResponse": {"id": each}}]) for each in words)

    messages = [("user", [{"text": "Go"}]), *exchange("early"), *exchange("left", "right"), *exchange("late")]
    about = {"sessionId": OLD, "cwd": folder}
    return [
        about | {"type": kind, "uuid": str(at), "parentUuid": str(at - 1), "message": {"parts": parts}}
        for at, (kind, parts) in enumerate(messages)
    ]


LOGS = {
    "codex": (codex, ".codex/sessions/*/*/*/*.jsonl"),
    "gemini": (gemini, ".gemini/tmp/*/*.jsonl"),
    "copilot": (copilot, ".copilot/session-state/*/*.jsonl"),
    "pi": (pi, ".pi/agent/sessions/*/*.jsonl"),
    "qwen": (qwen, ".qwen/projects/*/chats/*.jsonl"),
}


def copy_of(name, point, shop, tmp_path, monkeypatch, *more):
    stand_in(monkeypatch, name)
    build, pattern = LOGS[name]
    assert think("import", write_jsonl(tmp_path / "log.jsonl", stamped(build(str(shop))))).code == 0
    ran = think("fork", point, "Again", "--print", *more)
    assert ran.code == 0, ran.err
    (copy,) = Path.home().glob(pattern)
    return copy, shlex.split(ran.out)[3:], ran.err


KEPT = {"start": 0, "2": 0, "3": 1, "3.1": 1, "3.2": 1, "4": 3, "4.1": 3, "end": 4}
# A blank fork of Qwen Code has no log.
CUTS = [(name, *each) for name in LOGS for each in KEPT.items() if (name, each[0]) != ("qwen", "start")]


@pytest.mark.parametrize(("name", "point", "kept"), CUTS)
def test_the_copy_ends_after_a_whole_batch(name, point, kept, shop, tmp_path, monkeypatch):
    copy, _, said = copy_of(name, point, shop, tmp_path, monkeypatch)
    text, words = copy.read_text(), ["early", "left", "right", "late"]
    assert [each for each in words if each in text] == words[:kept] and ('Go"' in text) == (point != "start")
    assert OLD not in text and f'"{shop}"' not in text and "hook_context" not in text
    assert ("moves to before it: 3.1" in said) == (point == "3.2")


@pytest.mark.parametrize(
    ("name", "more", "expected"),
    [
        ("codex", [], "codex resume -C NEW ID TEXT -m x"),
        ("codex", ["--headless"], "codex exec -m x -C NEW resume ID TEXT"),
        ("gemini", [], "gemini --session-file FILE -m x"),
        ("gemini", ["--headless"], "gemini --session-file FILE -p TEXT -m x"),
        ("pi", [], "pi --session FILE -m x TEXT"),
        ("pi", ["--headless"], "pi --session FILE -m x -p TEXT"),
        ("qwen", [], "qwen --resume ID -i TEXT -m x"),
        ("qwen", ["--headless"], "qwen --resume ID -p TEXT -m x"),
        ("copilot", [], "copilot --resume=ID -i TEXT -m x"),
        ("copilot", ["--headless"], "copilot --resume=ID -p TEXT -m x"),
    ],
)
def test_each_command(name, more, expected, shop, tmp_path, monkeypatch):
    copy, words, said = copy_of(name, "4", shop, tmp_path, monkeypatch, *more, "--", "-m", "x")
    first = read_jsonl(copy)[0]
    new = first.get("sessionId") or first.get("payload", {}).get("id") or first.get("data", {}).get("sessionId")
    names = {str(copy): "FILE", f"{shop}-fork-1": "NEW", new: "ID", f"--resume={new}": "--resume=ID"}
    assert " ".join("TEXT" if each.startswith("Again") else names.get(each, each) for each in words) == expected
    assert ("Again" in said) == ("TEXT" not in expected)


def test_gemini_cli_loads_the_copy_under_a_new_id_which_is_then_the_fork(shop, tmp_path, monkeypatch):
    copy, _, _ = copy_of("gemini", "4", shop, tmp_path, monkeypatch)
    (parent,) = think("sessions", "--json").json
    info = {"id": "i", "type": "info", "content": f"Imported session from {copy}", "timestamp": "2026-01-03T10:00:00Z"}
    header, *records = read_jsonl(copy)
    log = copy.parent.with_name("shop") / "chats" / "session-1-abcdef12.jsonl"
    think("import", write_jsonl(log, [header | {"sessionId": "abcdef12-new"}, info, *records]))
    (fork,) = [each for each in think("sessions", "--json").json if each != parent]
    assert think("export", fork["id"], "--format", "json").json["session"]["parent"]["session"] == parent["id"]
    hooks = client_named("gemini").hooks
    assert hooks.copy_behind(hooks.read({"hook_event_name": "SessionStart", "session_id": "abcdef12-new"})) == copy.stem


_OPENCODE = """import json, os, shutil, sys
home = os.path.expanduser("~")
print(*sys.argv[1:3], file=open(home + "/asked", "a"))
if sys.argv[1] == "export":
    print(open(home + "/export.json").read())
if sys.argv[1] == "import" and not os.path.exists(home + "/refuse"):
    print("Imported session:", json.load(open(shutil.copy(sys.argv[2], home + "/import.json")))["info"]["id"])
"""


def test_opencode_gets_a_cut_export_in_which_every_id_is_new(shop, monkeypatch):
    stand_in(monkeypatch, "opencode", _OPENCODE)
    old, tail = "ses_" + "a" * 26, "z" * 14

    def message(number, role, text):
        name = f"msg_{number:012}{tail}"
        info = {"id": name, "sessionID": old, "role": role, "time": {"created": number * 1000, "completed": 9000}}
        part = {"id": f"prt_{number:012}{tail}", "sessionID": old, "messageID": name, "type": "text", "text": text}
        return {"info": info, "parts": [part]}

    messages = [message(1, "user", "Go"), message(2, "assistant", "Early"), message(3, "assistant", "Late")]
    (Path.home() / "export.json").write_text(json.dumps({"info": {"id": old, "revert": {}}, "messages": messages}))
    forker = client_named("opencode").forker()
    records, copy = forker.source(old, []), LogCopy(old, forker.new_id(old), str(shop), str(shop), None)
    cut = find_cut(forker, records(), {f"said/prt_{3:012}{tail}"})
    forker.install(list(records())[: cut.records], copy)
    imported = (Path.home() / "import.json").read_text()
    assert "Early" in imported and not any(each in imported for each in ("Late", old, tail, "revert", "is_over"))
    assert all(each["parts"][0]["messageID"] == each["info"]["id"] for each in json.loads(imported)["messages"])
    assert forker.arguments(copy, ForkStart("Again", False, [])) == ["--mini", "-s", copy.new, "--prompt", "Again"]
    (Path.home() / "refuse").touch()
    with pytest.raises(ThinkError, match="did not take"):
        forker.install(records(), copy)
    assert (Path.home() / "asked").read_text().endswith("session delete\n")


@pytest.mark.parametrize("log", sorted(OUTSIDE.glob("long-logs/*-*.json*")), ids=lambda each: each.name)
def test_a_real_log_is_cut_with_no_call_left_open(log, shop):
    client = client_named(log.name.partition("-")[0])
    forker, reader, memory = client.forker(), client.log_reader(), {}
    records = list(forker.records_in(log))
    calls = [
        each.key
        for record in records
        for each in reader.entries(record, memory) or ()
        if hasattr(each, "tool") and not each.agent
    ]
    for key in calls[:: max(1, len(calls) // 3)]:
        cut = find_cut(forker, records, {f"call/{key}"})
        parts = [forker.part(each) for each in records[: cut.records]]
        last_prompt = max(at for at, each in enumerate(parts) if each.role == "prompt")
        asked, answered = (
            {name for each in parts[last_prompt:] for name in getattr(each, side)} for side in ("asks", "answers")
        )
        assert asked <= answered and key not in asked
