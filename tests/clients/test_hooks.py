import json

import pytest

from tests.support.data import write_jsonl
from think_tui.clients import log_tail
from think_tui.clients.hooks import LeadUp
from think_tui.clients.registry import client_named
from think_tui.steering.matching import mentions

CLAUDE, CODEX, GEMINI = (client_named(name).hooks for name in ("claude", "codex", "gemini"))
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n*** Delete File: c.py\n*** End Patch"


def event(hooks, name, **fields):
    return hooks.read({"session_id": "talk", "hook_event_name": name, **fields})


def tail(hooks, log, tool, call_id=None, agent=None, **arguments):
    name = "BeforeTool" if hooks is GEMINI else "PreToolUse"
    fields = {"tool_name": tool, "tool_input": arguments, "tool_use_id": call_id, "agent_id": agent}
    return log_tail.LogTail(hooks, event(hooks, name, transcript_path=str(log), **fields))


def lead_up(*call, **arguments):
    return tail(*call, **arguments).lead_up


@pytest.mark.parametrize("hooks", [CLAUDE, CODEX, GEMINI])
def test_every_client_marks_a_start_a_prompt_a_call_a_dialog_and_the_ends(hooks):
    assert set(hooks.moments.values()) >= {"start", "prompt", "before_call", "after_call", "asks", "turn_end", "end"}
    assert set(hooks.context_events) <= set(hooks.moments)
    assert event(hooks, "SessionStart", source="compact").has_forgotten
    assert event(hooks, "SessionEnd", reason="clear").is_cleared
    assert event(hooks, "SomethingNew") is None


def test_nothing_is_told_where_the_client_would_drop_it():
    assert event(GEMINI, "AfterTool", tool_name="read_file", tool_response={"llmContent": "x"}).can_tell
    assert not event(GEMINI, "AfterTool", tool_name="read_file", tool_response={"error": {"type": "x"}}).can_tell
    failure = event(CLAUDE, "PostToolUseFailure", tool_name="Bash", error="Exit code 3")
    assert (failure.can_tell, failure.result) == (True, "Exit code 3")
    assert not event(CLAUDE, "PostToolUseFailure", tool_name="Bash", is_interrupt=True).can_tell


def test_only_a_permission_is_a_dialog():
    assert event(GEMINI, "Notification", notification_type="ToolPermission").moment == "asks"
    assert event(GEMINI, "Notification", notification_type="Other") is None


def test_each_client_is_kept_going_in_its_own_words():
    assert CLAUDE.keep_going(event(CLAUDE, "Stop"), "go on")["hookSpecificOutput"]["additionalContext"] == "go on"
    assert CODEX.keep_going(event(CODEX, "Stop"), "go on") == {"decision": "block", "reason": "go on"}


@pytest.mark.parametrize(
    ("hooks", "tool", "arguments", "edits", "diff"),
    [
        (CLAUDE, "Edit", {"file_path": "a", "old_string": "x", "new_string": "y"}, ["a"], "+++ a\n@@\n-x\n+y"),
        (CLAUDE, "NotebookEdit", {"notebook_path": "n", "new_source": "y"}, ["n"], "+++ n\n@@\n+y"),
        (CLAUDE, "Read", {"file_path": "a"}, [], ""),
        (CLAUDE, "Write", {"file_path": 3, "content": []}, [], ""),
        (GEMINI, "write_file", {"file_path": "a", "content": "y\n"}, ["a"], "+++ a\n@@\n+y"),
        (GEMINI, "replace", {"file_path": "a", "old_string": "x", "new_string": ""}, ["a"], "+++ a\n@@\n-x"),
        (
            CODEX,
            "apply_patch",
            {"command": PATCH},
            ["a.py", "b.py", "c.py"],
            "+++ a.py\n\\ Moved to: b.py\n+++ b.py\n@@\n-x\n+y\n+++ c.py\n\\ The file was deleted",
        ),
        (
            CODEX,
            "Bash",
            {"command": f"cd s && apply_patch <<'E'\n{PATCH}\nE"},
            ["s/a.py", "s/b.py", "s/c.py"],
            "+++ s/a.py\n\\ Moved to: s/b.py\n+++ s/b.py\n@@\n-x\n+y\n+++ s/c.py\n\\ The file was deleted",
        ),
        (CODEX, "Bash", {"command": "grep '*** Begin Patch' notes"}, [], ""),
    ],
)
def test_a_call_names_its_files_and_its_diff(hooks, tool, arguments, edits, diff):
    call = hooks.call(tool, arguments, None)
    assert (list(call.edits), hooks.diff(call)) == (edits, diff)


def test_a_patch_through_the_shell_meets_the_gate_once():
    inner = {"tool_name": "apply_patch", "tool_input": {"command": PATCH}, "parent_tool_use_id": "outer"}
    assert event(CODEX, "PreToolUse", tool_use_id="01a2", **inner) is None
    assert event(CODEX, "PostToolUse", tool_use_id="01a2", **inner).call.id == "outer"
    assert event(CODEX, "PreToolUse", tool_use_id="exec-1", **inner).moment == "before_call"


def test_a_refusal_reaches_the_model_though_its_script_catches_it():
    def said(call_id):
        return CODEX.refuse(event(CODEX, "PreToolUse", tool_name="Bash", tool_use_id=call_id), "no")

    assert said("exec-1")["hookSpecificOutput"]["additionalContext"] == "no"
    assert "additionalContext" not in said("call_1")["hookSpecificOutput"]


def block(response, **content):
    return {"type": "assistant", "message": {"id": response, "content": [content]}}


def use(response, call_id, name="Bash", **arguments):
    return block(response, type="tool_use", id=call_id, name=name, input=arguments)


def test_claude_leads_up_from_the_last_result_that_was_no_thought(tmp_path):
    records = [
        block("m1", type="thinking", thinking="long ago"),
        use("m1", "t1"),
        use("m2", "t2", "mcp__other__sequentialthinking", thought="aloud"),
        block("m3", type="text", text="now"),
        use("m3", "t3"),
        {"type": "user", "message": {"content": [{"type": "tool_result", "content": '"assistant"'}]}},
        use("m3", "t4"),
    ]
    log = write_jsonl(tmp_path / "talk.jsonl", records)
    write_jsonl(tmp_path / "talk" / "subagents" / "agent-a1.jsonl", [use("s1", "t1")])
    assert lead_up(CLAUDE, log, "Bash", "t3") == lead_up(CLAUDE, log, "Bash", "t4") == LeadUp("m3", "aloud\n\nnow")
    assert lead_up(CLAUDE, log, "Bash", "t1") == LeadUp("m1", "long ago")
    assert lead_up(CLAUDE, log, "Bash", "t1", agent="a1") == LeadUp("s1")


def test_a_log_that_is_written_late_is_waited_for(tmp_path, monkeypatch):
    log = tmp_path / "talk.jsonl"
    monkeypatch.setattr(log_tail.time, "sleep", lambda _: write_jsonl(log, [use("m1", "t1")]))
    assert lead_up(CLAUDE, log, "Bash", "t1").response == "m1"


def test_only_the_end_of_a_log_is_read(tmp_path):
    filler = block("m2", type="text", text="x" * log_tail.TAIL_BYTES)
    log = write_jsonl(tmp_path / "talk.jsonl", [use("m1", "t1"), filler, use("m3", "t3")])
    assert [each["message"]["id"] for each in log_tail.last_records(log_tail.read_tail(log), b"assistant")] == ["m3"]


@pytest.mark.parametrize("hooks", [CLAUDE, CODEX, GEMINI])
def test_a_broken_log_tells_nothing(hooks, tmp_path):
    odd = [
        {"type": kind, "message": 1, "payload": [], "toolCalls": [1]}
        for kind in ("assistant", "response_item", "gemini")
    ]
    log = write_jsonl(tmp_path / "talk.jsonl", [*odd, ["assistant", "gemini"]])
    log.write_bytes(log.read_bytes() + b'\xff{"type": "assistant')
    assert {lead_up(hooks, each, "Bash", "t1") for each in (log, tmp_path / "none", "a\0b")} == {LeadUp()}


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def thinks(text):
    return item("reasoning", id=f"r-{text}", summary=[{"text": text}])


def calls(call_id, name="exec_command", **arguments):
    return item("function_call", call_id=call_id, name=name, arguments=json.dumps(arguments))


def script(call_id, source):
    return item("custom_tool_call", call_id=call_id, name="exec", namespace="functions", input=source)


def output(call_id, text="Script completed"):
    return item("function_call_output", call_id=call_id, output=f"{text}\nOutput:\n")


def test_codex_calls_of_one_response_share_it(tmp_path):
    records = [thinks("first"), calls("c1"), calls("c2"), output("c1"), output("c2"), thinks("second"), calls("c3")]
    log = write_jsonl(tmp_path / "talk.jsonl", records)
    write_jsonl(tmp_path / "rollout-a1.jsonl", [calls("c9"), calls("c3")])
    assert lead_up(CODEX, log, "Bash", "c1") == lead_up(CODEX, log, "Bash", "c2") == LeadUp("r-first", "first")
    assert lead_up(CODEX, log, "Bash", "c3") == LeadUp("r-second", "second")
    assert lead_up(CODEX, log, "Bash", "c3", agent="a1").response == "c9"


def test_a_script_that_yielded_keeps_its_response(tmp_path):
    def response_of(command):
        return lead_up(CODEX, log, "Bash", "exec-1", command=command).response

    records = [
        script("c1", r"await tools.exec_command({cmd: 'rm \'a b\'\nls'})"),
        output("c1", "Script running with cell ID 7"),
        script("c2", "await tools.exec_command({cmd: 'git status'})"),
    ]
    log = write_jsonl(tmp_path / "talk.jsonl", records)
    assert [response_of(each) for each in ("rm 'a b'\nls", "git status", "made up")] == ["c1", "c2", "c1"]
    write_jsonl(log, [output("c2"), calls("c3", "wait", cell_id="7")], "a")
    assert response_of("git status") == "c1"
    write_jsonl(log, [output("c3"), script("c4", "await tools.exec_command({cmd})")], "a")
    assert response_of("made up") == "c4"


def test_a_thought_in_a_script_leads_up_to_the_next(tmp_path):
    done = {"type": "McpToolCall", "id": "exec-0", "server": "think", "tool": "sequentialthinking"}
    done["arguments"] = {"thought": "aloud"}
    records = [
        script("c1", "await tools.mcp__think__sequentialthinking({thought})"),
        {"type": "event_msg", "payload": {"type": "item_completed", "item": done}},
        output("c1"),
        script("c2", "await tools.exec_command({cmd: 'ls'})"),
    ]
    log = write_jsonl(tmp_path / "talk.jsonl", records)
    assert lead_up(CODEX, log, "Bash", "exec-1", command="ls") == LeadUp("c2", "aloud")


def test_gemini_finds_the_message_with_the_pending_call(tmp_path):
    def message(key, tool, *states):
        asked = [{"id": f"{key}{at}", "name": tool, "status": each} for at, each in enumerate(states)]
        return {"id": key, "type": "gemini", "thoughts": [{"description": f"of {key}"}], "toolCalls": asked}

    shell = "run_shell_command"
    records = [
        message("g1", shell, "scheduled"),
        message("g1", shell, "success"),
        message("g2", shell, "error", "scheduled"),
    ]
    log = write_jsonl(tmp_path / "session.jsonl", records)
    write_jsonl(tmp_path / "talk" / "sub.jsonl", [message("s1", "replace", "scheduled")])
    assert lead_up(GEMINI, log, shell) == LeadUp("g2", "of g2")
    assert lead_up(GEMINI, log, "replace") == LeadUp("s1", "of s1")
    assert lead_up(GEMINI, log, "glob") == LeadUp()


@pytest.mark.parametrize("thoughts", [0, 5, 11, 12, 40])
def test_a_lead_up_is_whole_however_many_records_it_takes(tmp_path, thoughts):
    records = [
        each for at in range(30) for each in (use(f"o{at}", f"o{at}"), use(f"o{at}", f"x{at}", "think", thought="no"))
    ]
    for at in range(thoughts):
        records += [block(f"m{at}", type="text", text=f"a{at}"), use(f"m{at}", f"t{at}", "think", thought=f"b{at}")]
    log = write_jsonl(tmp_path / "talk.jsonl", [*records, block("m", type="text", text="now"), use("m", "é/1")])
    texts = [f"{letter}{at}" for at in range(thoughts) for letter in "ab"]
    assert lead_up(CLAUDE, log, "Bash", "é/1") == LeadUp("m", "\n\n".join([*texts, "now"]))


def test_a_script_that_an_earlier_turn_left_open_makes_no_call_in_this_one(tmp_path):
    prompt = item("message", role="user", content=[{"text": "Go on."}])
    records = [script("c1", "await tools.exec_command({cmd})"), prompt, script("c2", "await tools.exec_command({cmd})")]
    assert (
        lead_up(CODEX, write_jsonl(tmp_path / "talk.jsonl", records), "Bash", "exec-1", command="ls").response == "c2"
    )


@pytest.mark.parametrize("is_escaped", [True, False])
@pytest.mark.parametrize(
    ("thought", "phrase"),
    [
        ("A QUICK\n\t hack.", "quick hack"),
        ('Call it "done", then', 'it "done", then'),
        ("Look in C:\\new\\temp", "c:\\new\\temp"),
        ("Un CAFÉ noir", "café noir"),
        ("Die Straße fehlt", "STRASSE fehlt"),
        ("Die Strasse fehlt", "straße fehlt"),
        ("先跳过测试", "跳过"),
    ],
)
def test_the_search_of_the_unparsed_log_misses_no_spelling_of_a_phrase(tmp_path, thought, phrase, is_escaped):
    records = [block("m1", type="thinking", thinking=thought), use("m1", "t1")]
    log = tmp_path / "talk.jsonl"
    log.write_text("".join(json.dumps(each, ensure_ascii=is_escaped) + "\n" for each in records), encoding="utf-8")
    found = tail(CLAUDE, log, "Bash", "t1")
    assert mentions(found.lead_up.text, phrase) and found.may_mention(phrase)


def test_a_log_is_not_parsed_to_learn_that_it_lacks_a_phrase(tmp_path, monkeypatch):
    records = [block("m1", type="thinking", thinking="No hack is quick."), use("m1", "t1")]
    found = tail(CLAUDE, write_jsonl(tmp_path / "talk.jsonl", records), "Bash", "t1")
    monkeypatch.setattr(log_tail.json, "loads", lambda _: pytest.fail("It parsed the log."))
    assert not found.may_mention("quick hack") and not found.may_mention("weaken")
