import itertools
import json
from pathlib import Path

import pytest

from tests.clients.reading import input_tokens, mangled, of, read, texts
from tests.support.data import CASES, OUTSIDE, needs_outside_data, read_jsonl
from think_tui.clients.claude.log import ClaudeReader
from think_tui.clients.entries import About, Call, Marker, Plan, Result, Rewind, Text, Usage
from think_tui.clients.tools import Edit

READER = ClaudeReader("claude-code", Path("nowhere"))
REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected "
    "(eg. if it was a file edit, the new_string was NOT written to the file). "
)
PATCH = {"oldStart": 2, "oldLines": 1, "newStart": 2, "newLines": 1, "lines": ["-a", "+b"]}
numbers = itertools.count()


def user(content, **more):
    return {"type": "user", "uuid": f"u{next(numbers)}", "sessionId": "s", "message": {"content": content}, **more}


def reply(*blocks, message=None, **more):
    body = {"content": list(blocks), **(message or {})}
    return {"type": "assistant", "uuid": f"a{next(numbers)}", "sessionId": "s", "message": body, **more}


def words(text):
    return {"type": "text", "text": text}


def call(name, arguments, output="", is_error=False, details=None, **more):
    key = f"t{next(numbers)}"
    result = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": is_error}
    asked = reply({"type": "tool_use", "id": key, "name": name, "input": arguments})
    return [asked, user([result], toolUseResult=details, **more)]


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content, "n": next(numbers)}


def attached(prompt, **more):
    attachment = {"type": "queued_command", "prompt": prompt, **more}
    return {"type": "attachment", "uuid": f"q{next(numbers)}", "attachment": attachment}


@pytest.mark.parametrize(
    ("content", "prompts"),
    [
        ("<system-reminder>a</system-reminder>\nGo.\n<system-reminder>b</system-reminder>", ["Go."]),
        (
            "Why is <system-reminder>a</system-reminder> logged?",
            ["Why is <system-reminder>a</system-reminder> logged?"],
        ),
        ("<div>Centre this</div>", ["<div>Centre this</div>"]),
        ([words("<ide_selection>x = 1</ide_selection>"), words("Rename it.")], ["Rename it."]),
        ([{"type": "image"}], ["[Image]"]),
        ([{"type": "image"}, words("Look.")], ["Look."]),
        ("<command-message>x</command-message><command-name>/x</command-name><command-args>y</command-args>", ["/x y"]),
        ("<command-name>/review</command-name>", ["/review"]),
        ("<command-name>/clear</command-name>", []),
        ("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>", []),
        ("<task-notification>a</task-notification>\nRead the output file.", []),
        ("Stop hook feedback:\nThe user, watching in think-tui, says: go on", []),
    ],
)
def test_only_what_was_typed_is_a_prompt(content, prompts):
    assert texts(read(READER, [user(content)])) == prompts


@pytest.mark.parametrize(
    ("records", "prompts"),
    [
        ([queue("enqueue", "A"), queue("remove")], ["A"]),
        ([queue("enqueue", "A"), queue("remove"), attached("A")], ["A"]),
        ([queue("enqueue", "A"), attached([words("A")]), queue("remove", "A")], ["A"]),
        ([queue("enqueue", "A"), queue("dequeue"), user("A"), queue("remove")], ["A"]),
        ([queue("enqueue", "A"), queue("popAll", "A"), queue("remove")], []),
        ([queue("enqueue", '{"task_id":"b1"}'), queue("enqueue", "A"), queue("remove"), queue("remove")], ["A"]),
        ([queue("enqueue", "A"), queue("remove"), reply(words("Done.")), user("A")], ["A", "A"]),
        ([attached("A", origin={"kind": "coordinator"})], []),
    ],
)
def test_a_queued_prompt_shows_once(records, prompts):
    assert texts(read(READER, records)) == prompts


def test_a_waiting_prompt_is_cut_between_words_and_forgotten_once_sent():
    memory = {}
    READER.entries(queue("enqueue", "longword " * 5000), memory)
    [prompt] = READER.entries(queue("remove"), memory)
    assert prompt.text.endswith(" longword…") and len(prompt.text) <= 20_000
    assert "longword" not in json.dumps(memory)


def test_keys_are_the_released_ones():
    records = [user([words("<ide_selection>x</ide_selection>"), words("Go.")], uuid="u")]
    records.append(
        reply({"type": "thinking", "thinking": "Hm."}, words("Yes."), {"type": "tool_use", "id": "t"}, uuid="a")
    )
    assert [each.key for each in read(READER, records)] == ["u/1", "a/0", "a/1", "t"]


def test_markers_stand_for_what_the_client_wrote():
    records = [
        user("[Request interrupted by user]"),
        {"type": "system", "subtype": "compact_boundary", "uuid": "b"},
        user("Summary.", isCompactSummary=True),
        user("Summary with no boundary.", isCompactSummary=True),
        reply(words("API Error"), message={"model": "<synthetic>", "usage": {}}),
    ]
    entries = read(READER, records)
    assert [each.kind for each in entries] == ["interruption", "compaction", "compaction"]
    assert entries == of(Marker, entries)


def test_only_sibling_prompts_are_a_rewind():
    records = [
        user("A", uuid="a", parentUuid="p"),
        *call("Read", {}, parentUuid="p"),
        user("X", parentUuid="p", isSidechain=True),
    ]
    assert not of(Rewind, read(READER, [*records, records[0]]))
    records += [user("B", uuid="b", parentUuid="p"), user("C", parentUuid="p")]
    assert [each.first for each in of(Rewind, read(READER, records))] == ["a/0", "b/0"]


@pytest.mark.parametrize(
    ("output", "is_error", "details", "wanted"),
    [
        ("ok", False, {}, ("ok", False, 0, False)),
        ("Exit code 3\nbad", True, "Error", ("bad", True, 3, False)),
        ("Exit code 3\nprinted", False, {}, ("Exit code 3\nprinted", False, 0, False)),
        ("", False, {"returnCodeInterpretation": "No matches found"}, ("", False, None, False)),
        ("started", False, {"backgroundTaskId": "b"}, ("started", False, None, True)),
        ("Exit code 143\nCommand timed out after 2m", True, {}, ("Command timed out after 2m", True, None, False)),
        ("PreToolUse:Bash hook error: no", True, {}, ("PreToolUse:Bash hook error: no", True, None, False)),
    ],
)
def test_how_a_command_ended(output, is_error, details, wanted):
    [result] = of(Result, read(READER, call("Bash", {"command": "make"}, output, is_error, details)))
    assert (result.output, result.failed, result.exit_code, result.is_backgrounded) == wanted
    assert result.refusal is None


@pytest.mark.parametrize(
    ("output", "source", "refusal"),
    [
        (REJECTED + "To tell you how to proceed, the user said:\nUse a set.", "user_reject", "Use a set."),
        (REJECTED + "STOP what you are doing.", None, ""),
        (REJECTED + "STOP what you are doing.", "hook", None),
        ("Permission to use Edit has been denied.", None, None),
    ],
)
def test_a_refused_edit_keeps_its_diff_and_the_reason(output, source, refusal):
    arguments = {"file_path": "f", "old_string": "a", "new_string": "b"}
    asked, result = read(READER, call("Edit", arguments, output, True, permissionDecision={"source": source}))
    assert asked.edits == [Edit("f", "@@\n-a\n+b")]
    assert (result.refusal, result.failed) == (refusal, refusal is None)


EDITS = [
    *call("Edit", {"file_path": "f"}, details={"filePath": "f", "structuredPatch": [PATCH], "durationMs": 1500}),
    *call("Write", {"file_path": "g", "content": "x\n"}, details={"type": "create", "filePath": "g", "content": "x\n"}),
    *call("MultiEdit", {"file_path": "h", "edits": [{"old_string": "a", "new_string": "b"}, {"old_string": "c"}]}),
    *call("NotebookEdit", {"notebook_path": "n", "new_source": "y"}),
]
PLANS = [
    *call("TodoWrite", {"todos": [{"content": "Look", "status": "in_progress"}]}),
    *call("TaskCreate", {"subject": "One"}, details={"task": {"id": "1"}}),
    *call("TaskCreate", {"subject": "Two"}, "Task #2 created successfully: Two"),
    *call("TaskUpdate", {"taskId": "2", "status": "completed"}, "No.", True),
    *call("TaskUpdate", {"taskId": "1", "status": "completed"}),
    *call("TaskUpdate", {"taskId": "2", "status": "deleted"}),
]


def test_edits_have_diffs():
    entries = read(READER, EDITS)
    results = of(Result, entries)
    assert [each.edits[0].hunks for each in results[:2]] == ["@@ -2,1 +2,1 @@\n-a\n+b", "@@ -0,0 +1,1 @@\n+x"]
    assert [each.edits for each in of(Call, entries)[2:]] == [[("h", "@@\n-a\n+b\n@@\n-c")], [("n", "@@\n+y")]]
    assert results[0].seconds == 1.5


def test_the_plan_is_given_whole_at_each_change():
    assert [each.items for each in of(Plan, read(READER, PLANS))] == [
        [("Look", "active")],
        [("One", "pending")],
        [("One", "pending"), ("Two", "pending")],
        [("One", "done"), ("Two", "pending")],
        [("One", "done")],
    ]


def test_a_question_is_a_dialog():
    asked, _ = read(READER, call("AskUserQuestion", {"questions": [{"question": "Which?"}]}))
    assert (asked.is_dialog, asked.subject) == (True, "Which?")


def test_tokens_count_once_and_include_the_cache():
    usage = {"input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300, "output_tokens": 4}
    [counted] = of(Usage, read(READER, [reply(message={"id": "m", "usage": usage}) for _ in range(2)]))
    assert (counted.input, counted.output, counted.cached) == (321, 4, 300)


def test_title_branch_and_subagent():
    made = {"type": "ai-title", "aiTitle": "Made"}
    records = [
        made,
        {"type": "custom-title", "customTitle": "Mine"},
        made,
        reply(gitBranch="HEAD"),
        reply(gitBranch="fix"),
    ]
    assert read(READER, records) == [About(title="Made"), About(title="Mine"), About(git_branch="fix")]
    [said] = read(READER, [reply(words("Found."), isSidechain=True, agentId="x", gitBranch="other")])
    assert isinstance(said, Text) and said.agent == "x"


def test_a_carried_over_id_gives_way_whatever_the_file_is_called(tmp_path):
    first, new = user("Build it.", sessionId="previous"), "12345678-1234-1234-1234-123456789abc"
    assert READER.origin(first, tmp_path / f"{new}.jsonl").conversation == new
    copy = tmp_path / "copy.jsonl"
    assert READER.origin(first, copy).conversation == "previous"
    copy.write_text(f"{json.dumps(first)}\n{json.dumps(reply(sessionId=new))}\n")
    assert READER.origin(first, copy).conversation == new


def test_memory_is_bounded():
    memory, sizes = {}, []
    for number in range(1000, 1600):
        for record in [
            user("Go.", uuid=f"u{number}", parentUuid=str(number)),
            queue("enqueue", "More."),
            call("Bash", {})[0],
        ]:
            READER.entries(record, memory)
        sizes.append(len(json.dumps(memory)))
    assert sizes[-1] < sizes[300] + 500


def test_mangled_records_raise_nothing():
    records = [
        *EDITS,
        *PLANS,
        *(each for path in sorted(CASES.glob("logs/claude*.jsonl")) for each in read_jsonl(path)),
    ]
    records.append(reply(message={"usage": {"input_tokens": 1}}))
    for seed in range(60):
        memory = {}
        for record in mangled(records, seed):
            READER.origin(record, Path("nowhere"))
            READER.entries(record, memory)
        assert json.loads(json.dumps(memory)) == memory


def test_an_unknown_record_is_skipped_unless_it_only_notes_something_of_the_session():
    assert READER.entries({"type": "unheard-of"}, {}) is None
    assert READER.entries(user("Go.", type="unheard-of"), {}) is None
    assert READER.entries({"type": "unheard-of", "sessionId": "s"}, {}) == []


@needs_outside_data
def test_real_logs_skip_nothing():
    logs = {path.name: read(READER, read_jsonl(path)) for path in OUTSIDE.glob("*/claude*.jsonl")}
    assert input_tokens(logs["claude.jsonl"]) == 11_200
    assert [each.exit_code for each in of(Result, logs["claude.jsonl"]) if each.exit_code is not None] == [1, 0]
