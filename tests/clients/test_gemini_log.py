import itertools
import json
from pathlib import Path

import pytest

from tests.clients.reading import input_tokens, mangled, of, read, texts
from tests.support.data import CASES, OUTSIDE, needs_outside_data, read_jsonl
from think_tui.clients.entries import About, Call, Marker, Plan, Result, Rewind, Usage
from think_tui.clients.gemini.log import GeminiReader
from think_tui.clients.tools import Edit

READER = GeminiReader("gemini-cli", Path("nowhere"))
HEADER = {"sessionId": "s", "projectHash": "h"}
numbers = itertools.count()


def message(kind, content, **more):
    return {"id": f"m{next(numbers)}", "type": kind, "content": content, **more}


def call(name, arguments, output="", status="success", **more):
    result = [{"functionResponse": {"response": {"output" if status == "success" else "error": output}}}]
    made = {"id": f"c{next(numbers)}", "name": name, "args": arguments, "status": status, "result": result, **more}
    return message("gemini", "", toolCalls=[made])


@pytest.mark.parametrize(
    ("content", "prompts"),
    [
        ([{"text": "<hook_context>a</hook_context>\n\nGo."}], ["Go."]),
        ([{"text": "Go."}, {"text": "<hook_context>a</hook_context>"}], ["Go."]),
        ("See @a\n--- Content from referenced files ---\nsecret", ["See @a"]),
        ([{"inlineData": {}}], ["[Image]"]),
        ([{"functionResponse": {}}, {"inlineData": {}}], []),
        ("<session_context>a</session_context>", []),
        ("The user, watching in think-tui, says: go on", []),
        ("System: Please continue.", []),
    ],
)
def test_only_what_was_typed_is_a_prompt(content, prompts):
    assert texts(read(READER, [message("user", content)])) == prompts


@pytest.mark.parametrize("is_batch", [True, False])
def test_a_compression_repeats_nothing_and_a_rewind_finds_the_original(is_batch):
    copies = [
        message("user", [{"text": "<state_snapshot>a</state_snapshot>"}]),
        message("gemini", [{"text": "Got it. Thanks for the additional context!"}]),
        message("user", [{"text": "Go."}], id="copy"),
        message("gemini", [{"text": "Hm.", "thought": True}, {"text": "Gone."}]),
    ]
    compression = [{"$set": {"messages": copies}}] if is_batch else [*copies, {"$patch": {"removeIds": ["first"]}}]
    before = [message("user", "Go.", id="first"), message("gemini", "Gone.")]
    entries = read(READER, [*before, *compression, message("user", "Go."), {"$rewindTo": "copy"}])
    assert (texts(entries), texts(entries, "said")) == (["Go.", "Go."], ["Gone."])
    assert [each.kind for each in of(Marker, entries)] == ["compaction"]
    assert [each.first for each in of(Rewind, entries)] == ["first"]


@pytest.mark.parametrize(
    ("output", "wanted"),
    [
        (
            "<untrusted_context>\nOutput: bad\nExit Code: 2\nProcess Group PGID: 3\n</untrusted_context>",
            ("bad", True, 2),
        ),
        (
            "Output: Exit Code: 1\nok\nProcess Group PGID: 3\n\n<hook_context>a</hook_context>",
            ("Exit Code: 1\nok", False, 0),
        ),
        ("Command: x\nDirectory: (root)\nOutput: (empty)\nError: (none)\nExit Code: 0\nSignal: 0", ("", False, 0)),
        ("Output: half\nSignal: 9", ("half", True, None)),
        ("Command was cancelled by user.", ("Command was cancelled by user.", True, None)),
        ("Command moved to background", ("Command moved to background", False, None)),
    ],
)
def test_how_a_command_ended(output, wanted):
    _, result = read(READER, [call("run_shell_command", {"command": "make"}, output)])
    assert (result.output, result.failed, result.exit_code) == wanted
    assert result.is_backgrounded == ("background" in output)


@pytest.mark.parametrize(
    ("output", "status", "refusal"),
    [
        ("[Operation Cancelled] Reason: User denied execution.", "cancelled", ""),
        ("[Operation Cancelled] Reason: User cancelled operation", "cancelled", None),
        ("Tool execution blocked: no", "error", None),
    ],
)
def test_only_the_user_refuses(output, status, refusal):
    arguments = {"file_path": "f", "old_string": "a", "new_string": "b"}
    asked, result = read(READER, [call("replace", arguments, output, status)])
    assert asked.edits == [Edit("f", "@@\n-a\n+b")]
    assert (result.refusal, result.failed) == (refusal, refusal is None)


WORK = [
    call("write_file", {"file_path": "f"}, resultDisplay={"fileDiff": "--- f\n+++ f\n@@ -1 +1 @@\n-a\n+b\n"}),
    call(
        "write_todos",
        {"todos": [{"description": "A", "status": "completed"}, {"description": "B", "status": "cancelled"}]},
    ),
    call("ask_user", {"questions": [{"question": "Which?"}]}, status="scheduled"),
    message(
        "gemini",
        "Yes.",
        id="g",
        thoughts=[{"subject": "S"}],
        tokens={"input": 9, "output": 1, "thoughts": 2, "cached": 5},
    ),
    message("info", "Request cancelled."),
    {"$set": {"summary": "Title"}},
]


def test_edits_plans_tokens_and_title():
    entries = read(READER, WORK)
    assert [each.edits for each in of(Result, entries)] == [[Edit("f", "@@ -1 +1 @@\n-a\n+b")], ()]
    assert [each.items for each in of(Plan, entries)] == [[("A", "done")]]
    assert [each.is_dialog for each in of(Call, entries)] == [False, False, True]
    assert [(each.input, each.output, each.cached) for each in of(Usage, entries)] == [(9, 3, 5)]
    assert [each.key for each in entries[-5:-3]] == ["g/0", "g"]
    assert (entries[-2].kind, entries[-1]) == ("interruption", About(title="Title"))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("order", list(itertools.permutations(["sessionId", "projectHash", "messages"])))
def test_a_document_is_known_in_any_order(tmp_path, order, indent):
    fields = {**HEADER, "messages": [call("x", {"sessionId": "other", "kind": "subagent"}, "long " * 30_000)]}
    path = tmp_path / "chat.json"
    path.write_text(json.dumps({key: fields[key] for key in order}, indent=indent))
    assert READER.origin_of_document(path)[:4] == ("s", None, None, "h")


@pytest.mark.parametrize("text", ["", "[1]", '{"messages": []}', '{"projectHash": ', f"{json.dumps(HEADER)}\n{{}}\n"])
def test_other_files_are_no_document(tmp_path, text):
    (tmp_path / "other.json").write_text(text)
    assert READER.origin_of_document(tmp_path / "other.json") is None


def test_the_directory_is_told_by_the_context_or_the_folder(tmp_path):
    context = "<session_context>\n- **Workspace Directories:**\n  - /srv/shop\n</session_context>"
    path = tmp_path / "chats" / "session.jsonl"
    copy = tmp_path / "copy.jsonl"
    copy.write_text(f"{json.dumps(HEADER)}\n{json.dumps(message('user', [{'text': context}]))}\n")
    assert READER.origin(HEADER, copy).directory == "/srv/shop"
    (tmp_path / ".project_root").write_text("/srv/other\n")
    assert READER.origin(HEADER, path).directory == "/srv/other"


def test_mangled_records_raise_nothing():
    records = [*WORK, {"$rewindTo": "g"}, call("run_shell_command", {"command": "make"}, "Output: ok")]
    records += [each for path in sorted(CASES.glob("logs/gemini*.jsonl")) for each in read_jsonl(path)]
    for seed in range(150):
        memory = {}
        for record in mangled(records, seed):
            READER.origin(record, Path("nowhere"))
            READER.entries(record, memory)
        assert json.loads(json.dumps(memory)) == memory
    assert READER.entries({"type": "unheard-of"}, {}) is None


@needs_outside_data
def test_real_logs_skip_nothing():
    entries = read(READER, read_jsonl(OUTSIDE / "client-logs" / "gemini.jsonl"))
    assert (input_tokens(entries), texts(entries)) == (9_200, ["go"])
    assert [each.exit_code for each in of(Result, entries) if each.exit_code is not None] == [1, 0]
    for path in OUTSIDE.glob("*/gemini*.json"):
        assert READER.origin_of_document(path)
        assert texts(read(READER, json.loads(path.read_text(encoding="utf-8"))["messages"]))


def test_blank_lines_do_not_hide_the_directory(tmp_path):
    head = {"sessionId": "s", "projectHash": "h"}
    context = {"content": "<session_context>\nI'm currently working in the directory: /shop\n"}
    (path := tmp_path / "log.jsonl").write_text(f"\n{json.dumps(head)}\n  \n{json.dumps(context)}\n")
    assert READER.origin(head, path).directory == "/shop"
