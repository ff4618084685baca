import copy
import json
import random
from pathlib import Path

import pytest

from tests.support.codex_records import (
    EVENTS,
    LOOP,
    PATCH,
    PATCHED,
    POLLED,
    READER,
    SPAWNED,
    STAMP,
    THINKING,
    call,
    completed,
    event,
    framed,
    item,
    meta,
    output,
    printed,
    ran,
    read,
    record,
    rows,
    script,
    texts,
    user,
)
from tests.support.data import OUTSIDE, needs_outside_data, read_jsonl, write_jsonl
from think_tui.clients.entries import About, Call, Marker, Result, Rewind, Text, Usage
from think_tui.clients.reader import Origin
from think_tui.clients.records import digest
from think_tui.clients.tools import Edit
from think_tui.text.diff_notes import DELETED, MOVED_TO


def test_a_patch_is_one_edit_with_the_diff_that_was_made():
    made, result = read(*PATCHED)
    assert (made.kind, made.edits) == ("edit", [Edit("/p/a.py", "@@\n-old\n+new\n")])
    assert result.edits == [Edit("/p/a.py", "@@ -3 +3 @@\n-old\n+new\n")]


def test_files_added_deleted_and_moved():
    patch = "*** Add File: n\n+x\n*** Delete File: d\n*** Update File: a\n*** Move to: b\n@@\n-1\n+2\n*** End Patch"
    changes = {
        "n": {"type": "add", "content": "x\n"},
        "d": {"type": "delete", "content": "y\n"},
        "a": {"type": "update", "unified_diff": "@@\n-1\n+2\n\n\nMoved to: b", "move_path": "b"},
    }
    made, result = read(call("c", "apply_patch", input=patch), completed("FileChange", id="c", changes=changes))
    assert made.edits == [("n", "@@ -0,0 +1,1 @@\n+x\n"), ("d", DELETED), ("a", f"{MOVED_TO}b"), ("b", "@@\n-1\n+2\n")]
    assert result.edits == [made.edits[0], ("d", "@@ -1,1 +0,0 @@\n-y\n"), *made.edits[2:]]


@pytest.mark.parametrize(
    ("command", "kind", "path"),
    [
        (["apply_patch", PATCH], "edit", "/p/a.py"),
        (["bash", "-lc", f"cd src && apply_patch <<'EOF'\n{PATCH}\nEOF\n"], "edit", "/p/src/a.py"),
        (f"apply_patch <<'EOF'\n{PATCH}\nEOF\npytest", "command", "/p/a.py"),
    ],
)
def test_a_patch_through_the_shell(command, kind, path):
    [made] = read(meta(), call("c", "shell", command=command))
    assert (made.kind, made.edits) == (kind, [(path, "@@\n-old\n+new\n")])


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("exec command rejected by user", ""),
        ("patch rejected by user: keep the old name", "keep the old name"),
        ('exec_command failed for `x`: CreateProcess { message: "Rejected(\\"rejected by user\\")" }', ""),
        ("user rejected MCP tool call", ""),
        ("patch rejected: writing outside of the project; rejected by user approval settings", None),
        ("Command blocked by PreToolUse hook: rejected by user", None),
        ('exec_command failed: Rejected("This action was rejected due to unacceptable risk.")', None),
        ("aborted by user after 2.0s", None),
    ],
)
def test_only_the_user_refuses(text, refusal):
    direct = (call("c", "exec_command", cmd="x"), ran("x", -1, id="c", status="declined"), output("c", text))
    scripted = (
        script("c", 'await tools.exec_command({cmd: "x"})'),
        printed("c", f"Script error:\n{text}", status="failed"),
    )
    for log in (direct, direct[::2], scripted):
        [result] = read(EVENTS, *log, kind=Result)
        assert (result.refusal, result.failed) == (refusal, refusal is None)


def test_what_a_command_prints_is_not_taken_for_framing():
    text = "rejected by user\nExit code: 1"
    assert rows(call("c", "exec_command", cmd="x"), framed("c", "exited with code 0", text)) == [
        ("c", "x", 0, False, text)
    ]


def test_each_model_turn_is_counted_once():
    usage = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 5}

    def count(total):
        return event("token_count", info={"total_token_usage": {"input_tokens": total}, "last_token_usage": usage})

    old = read(event("token_count", info=None), count(100), count(100), count(200), kind=Usage)
    assert len({each.key for each in old}) == len(old) == 2
    [new] = read(record("token_usage_record", usage=usage), count(100))
    assert (new.input, new.cached, new.output) == (100, 60, 5)


def test_markers_rollbacks_branch_and_title():
    branch, title, compaction, interruption, rewind = read(
        meta(git={"branch": "fix"}),
        event("thread_name_updated", thread_name="Sums"),
        record("compacted", message="So far"),
        event("context_compacted"),
        event("turn_aborted", reason="replaced"),
        event("turn_aborted", reason="interrupted"),
        event("thread_rolled_back", num_turns=2),
    )
    assert (branch, title) == (About(git_branch="fix"), About(title="Sums"))
    assert isinstance(compaction, Marker)
    assert (compaction.kind, interruption.kind) == ("compaction", "interruption")
    assert isinstance(rewind, Rewind)
    assert rewind.turns == 2


def test_only_what_was_typed_is_a_prompt():
    pasted = "<my_spec>Round up.</my_spec>"
    assert texts(
        user("<new_kind_of_block>x</new_kind_of_block>", "# AGENTS.md instructions for /p"),
        user("<user_shell_command>\nls\n</user_shell_command>"),
        user('<hook_prompt hook_run_id="1">Go on</hook_prompt>'),
        user("Be brief.", internal_chat_message_metadata_passthrough={"content_item_kinds": ["hooks.context"]}),
        user("# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nFix it.\n"),
        event("user_message", message="Fix it."),
        user("<image name=[Image #1]>", "</image>", "<b>Why?</b>"),
        user(pasted),
        event("user_message", message=pasted),
    ) == ["Fix it.", "<b>Why?</b>", pasted]


def test_keys_are_those_of_the_released_reader():
    prompt, thought = user("Go"), item("reasoning", id="r", summary=[{"text": "A"}, {"text": "B"}])
    assert [each.key for each in read(prompt, thought)] == [digest([STAMP, prompt["payload"]]), "r/0", "r/1"]


def test_repeated_headings_are_given_once_in_a_model_turn():
    one, two = (item("reasoning", summary=[{"text": f"**{each}**"} for each in names]) for names in ("A", "AB"))
    assert texts(one, two, two, output("c", ""), one) == ["**A**", "**B**", "**A**"]


def test_a_subagent_does_not_repeat_its_parent():
    def turn(time):
        return record("turn_context", turn_id=f"0000000{time}-0000-7000-8000-000000000000")

    child = meta(id=turn(5)["payload"]["turn_id"], source=SPAWNED, forked_from_id="parent")
    assert texts(child, meta(id="parent"), turn(4), user("Old"), turn(6), user("New")) == ["New"]
    numbered = [user(text) | {"ordinal": n} for n, text in enumerate(["Old", "New"], 1)]
    assert texts(meta(source=SPAWNED, subagent_history_start_ordinal=2), *numbered) == ["New"]
    later = user("New") | {"timestamp": "2026-03-01T10:00:05Z"}
    assert texts(meta(source=SPAWNED, forked_from_id="parent"), user("Old"), later) == ["New"]


def test_whose_file_it_is():
    assert READER.origin(meta(source=SPAWNED), Path("x")) == Origin("parent", "/p", "t")
    assert READER.origin(meta(source={"subagent": {"other": "guardian"}}), Path("x")).is_internal
    assert READER.is_log(Path("rollout.jsonl.zst"))
    assert Path("/codex/archived_sessions") in READER.folders(Path("/p"))


def test_the_legacy_layout(tmp_path):
    header = {"id": "t", "timestamp": STAMP, "instructions": None}
    items = (
        user("<environment_context><cwd>/p</cwd></environment_context>"),
        user("Again"),
        user("Again"),
        call("c", "shell", command=["ls", "a b"]),
        output("c", json.dumps({"output": "no", "metadata": {"exit_code": 2}})),
    )
    log = [header, {"record_type": "state"}, *(each["payload"] for each in items)]
    assert READER.origin(header, write_jsonl(tmp_path / "old.jsonl", log)) == Origin("t", "/p")
    assert len({each.key for each in read(*log, kind=Text)}) == 2
    assert rows(*log) == [("c", "ls 'a b'", 2, True, "no")]


def test_an_unknown_record_is_reported():
    assert READER.entries(record("novel"), {}) is None
    assert READER.entries(item("novel"), {}) is None


def mangle(value, rng):
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        place = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[place] = mangle(value[place], rng)
        return value
    if isinstance(value, str) and value and rng.random() < 0.6:
        cut = rng.randrange(len(value))
        return value[:cut] + rng.choice(["", *"\"'`{}[](),\\\n"]) + value[cut + rng.choice([0, 1, 999]) :]
    return rng.choice([None, True, -1, 1e999, 10**30, "", "\ud800", [], [[]], {}, {"type": {}}])


def test_mangled_records_never_raise():
    rng = random.Random(1)
    others = (meta(source=SPAWNED, forked_from_id="p"), user("Go"), call("c", "shell", command=["apply_patch", PATCH]))
    for _ in range(1500):
        log, memory = copy.deepcopy([*rng.choice([LOOP, POLLED, THINKING, PATCHED, others]), *POLLED[:3]]), {}
        for each in rng.choices(log, k=3):
            place = rng.choice([*each, "payload", "payload", "payload"])
            each[place] = mangle(each[place], rng)
        for each in log:
            READER.origin(each, Path("missing"))
            assert isinstance(READER.entries(each, memory), list | None)
            memory = json.loads(json.dumps(memory))


@needs_outside_data
@pytest.mark.parametrize("name", ["codex-direct", "codex-code-mode"])
def test_a_real_log(name):
    log = read_jsonl(OUTSIDE / "client-logs" / f"{name}.jsonl")
    assert [each[2] for each in rows(*log) if each[1] == "python3 check.py"] == [1, 0]
    assert [Path(edit.path).name for each in read(*log, kind=Result) for edit in each.edits] == ["calc.py"]
    assert sum({each.key: each.input for each in read(*log, kind=Usage)}.values()) == 9200


@needs_outside_data
def test_long_logs_have_no_unknown_record_and_no_row_for_a_script_or_poll():
    for path in (OUTSIDE / "long-logs").glob("codex-*.jsonl"):
        tools = {each.tool for each in read(*read_jsonl(path), kind=Call)}
        assert "exec_command" in tools
        assert not tools & {"exec", "wait", "write_stdin"}


@pytest.mark.parametrize(("written", "code"), [(1.0, 1), ("1", 1), ("-9", -9), (1.5, None), ("²", None), (True, None)])
def test_an_exit_code_may_be_spelled_otherwise(written, code):
    whole = json.dumps({"output": "no", "metadata": {"exit_code": written}})
    asked = call("c", "exec_command", cmd="pytest")
    for records in ([EVENTS, asked, ran("pytest", written, id="c")], [asked, output("c", whole)]):
        assert [each.exit_code for each in read(*records, kind=Result)] == [code]


def test_the_memories_that_a_reply_cites_are_not_its_words():
    cited = "<oai-mem-citation>\n<citation_entries>\nMEMORY.md:1-2|note=[x]\n</citation_entries>\n</oai-mem-citation>"
    quoting = "It ends with `<oai-mem-citation>` tags."
    replies = [item("message", role="assistant", content=[{"text": each}]) for each in (f"Done.\n\n{cited}\n", quoting)]
    assert texts(*replies) == ["Done.", quoting]


def test_a_delegated_prompt_is_its_input():
    inside = "\n  <source_thread_id>t</source_thread_id>\n  <input>Fix a &lt; b.</input>\n"
    sent = f"<codex_delegation>{inside}</codex_delegation>"
    assert texts(meta(), user(sent), event("user_message", message=sent)) == ["Fix a < b."]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('Done.\n\n::git-stage{cwd="/a"}\n::git-commit{cwd="/a"}', "Done."),
        ('::archive{reason="done"}\nDone.', "Done."),
        ('Emit ::git-stage{cwd="/a"} last.', None),
        ('```\n::git-stage{cwd="/a"}\n```', None),
        ('::code-comment{title="Off by one" body="It skips the last."}', None),
    ],
)
def test_directive_lines_are_left_out_of_a_message(written, shown):
    said = item("message", role="assistant", content=[{"type": "output_text", "text": written}])
    assert texts(meta(), said) == [shown or written]
