"""Reading Copilot CLI's log."""

from contextlib import closing
from pathlib import Path

import pytest

from tests.clients.reading import mangled, of, read, texts
from tests.support.agent import exports
from tests.support.copilot import CopilotLog, a_days_work
from tests.support.data import OUTSIDE
from tests.support.files import bring_in
from think_tui.clients.entries import About, Call, Marker, Plan, Result
from think_tui.clients.registry import client_named
from think_tui.clients.tools import Edit
from think_tui.session.facts import DID_NOT_RUN
from think_tui.store.repository import SessionRepository


def entries(log):
    return read(client_named("copilot").log_reader(), log.records)


def imported(home, path):
    bring_in(home, path)
    with closing(SessionRepository(home)) as repository:
        (export,) = exports(repository)
    assert not [each for each in export.get("notices", ()) if "Skipped" in each["text"]]
    return export


def plan_after(*queries):
    log = CopilotLog()
    for query in queries:
        log.sql(query)
    return [tuple(each) for each in of(Plan, entries(log))[-1].items]


def test_a_days_work(home):
    export = imported(home, a_days_work().path)
    session = export["session"]
    assert (session["client"], session["title"], session["gitBranch"]) == (
        "copilot-cli",
        "Cart: it's wrong",
        "fix-cart",
    )
    assert session["tokens"] == {"input": 1100, "output": 55, "cached": 660}
    assert session["plan"] == [{"text": "Find it; then think", "state": "done"}, {"text": "Fix it", "state": "pending"}]
    assert [(each["kind"], each["text"], each.get("branch")) for each in export["thoughts"]] == [
        ("prompt", "Fix the cart.", None),
        ("native", "Run the tests first.", None),
        ("prompt", "Look at the cart.", "subagent a1"),
        ("said", "It subtracts.", "subagent a1"),
        ("prompt", "Thanks.", None),
        ("said", "Done.", None),
    ]
    assert [(each["kind"], each["state"], each.get("check")) for each in export["actions"]] == [
        ("plan", "done", None),
        ("command", "failed", "failed"),
        ("search", "done", None),
        ("other", "done", None),
        ("agent", "done", None),
        ("plan", "done", None),
        ("edit", "done", None),
        ("command", "done", "passed"),
        ("command", "refused", None),
        ("command", "failed", None),
    ]
    assert export["actions"][6]["files"] == [{"path": "cart.py", "added": 1, "removed": 1}]


def test_markers_refusals_and_the_place_of_an_edit():
    found = entries(a_days_work())
    assert [each.kind for each in of(Marker, found)] == ["compaction", "interruption"]
    assert [each.refusal for each in of(Result, found) if each.refusal is not None] == ["Not yet"]
    made = [edit for each in of(Result, found) for edit in each.edits]
    assert made == [Edit("/work/shop/cart.py", "@@ -4,1 +4,1 @@\n-a - b\n+a + b")]


def test_a_log_of_the_real_client(home):
    if not (path := OUTSIDE / "client-logs" / "copilot.jsonl").exists():
        pytest.skip("the log is not at hand")
    export = imported(home, path)
    assert export["session"]["tokens"] == {"input": 9200, "output": 6, "cached": 0}
    assert [each["check"] for each in export["actions"] if "check" in each] == ["failed", "passed"]
    edits = [each["files"] for each in export["actions"] if "files" in each]
    assert edits == [[{"path": "calc.py", "added": 1, "removed": 1}]]


def test_only_what_the_user_typed_is_a_prompt():
    log = CopilotLog()
    log.prompt("Go.")
    log.prompt("A skill's text", source="skill-pdf")
    log.prompt("Carry on", isAutopilotContinuation=True)
    log.prompt("A subagent's word", source="agent-a1")
    log.prompt("And quickly.", delivery="steering")
    log.event("tool.user_requested", toolCallId="u", toolName="local_shell")
    log.answer("mine", "u")
    assert texts(entries(log)) == ["Go.", "And quickly."] and not of(Result, entries(log))


def test_reasoning_shows_once_for_each_response():
    log = CopilotLog()
    for _ in range(2):
        log.respond(reasoning="Think.")
        log.event("assistant.reasoning", content="Think.")
    assert texts(entries(log), "native") == ["Think.", "Think."]


def test_our_hooks_words_are_no_output_no_prompt_and_no_failure(home):
    log, ours = CopilotLog(), "The user, watching in think-tui,"
    log.prompt("Go.")
    guidance = f'\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n{ours} wrote a note: FAILED'
    log.call("bash", {"command": "ls"}, f"a\n<shellId: 0 completed with exit code 0>{guidance}")
    log.respond(("bash", {"command": "rm -r x"}))
    log.fail(f"Denied by preToolUse hook: {DID_NOT_RUN} {ours} refused it. Their reason: Keep x")
    log.prompt(f"{ours} wrote a note: More", delivery="queued")
    assert next((each.output, each.exit_code) for each in of(Result, entries(log))) == ("a", 0)
    export = imported(home, log.path)
    assert [each["state"] for each in export["actions"]] == ["done", "refused"] and len(export["thoughts"]) == 1


@pytest.mark.parametrize("ending", ["prompt", "stop", "detached"])
def test_a_command_whose_end_nobody_saw_has_no_verdict(ending):
    log, how = CopilotLog(), "detached background" if ending == "detached" else "background"
    log.call("bash", {"command": "pytest"}, f"<command started in {how} with shellId: 3>")
    assert len(of(Result, entries(log))) == (ending == "detached")
    log.call("stop_bash", {"shellId": "3"}) if ending == "stop" else log.prompt("Next.")
    first = of(Result, entries(log))[0]
    assert (first.key, first.is_backgrounded, first.exit_code) == (of(Call, entries(log))[0].key, True, None)


def test_a_patch_gains_no_line_at_the_end_of_a_new_file():
    log = CopilotLog()
    diff = "\ndiff --git a/C:/p.txt b/C:/p.txt\n--- a/dev/null\n+++ b/C:/p.txt\n@@ -1,0 +1,2 @@\n+x\n+\n\n"
    patch = "*** Begin Patch\n*** Add File: p.txt\n+x\n*** End Patch\n"
    log.call("apply_patch", patch, diff=diff, fileEdits=[{"path": "C:\\p.txt"}])
    (call,), (result,) = of(Call, entries(log)), of(Result, entries(log))
    assert (call.kind, call.subject, result.edits) == ("edit", "p.txt", [Edit("C:\\p.txt", "@@ -0,0 +1,1 @@\n+x")])


def test_the_plan_follows_any_sql():
    assert plan_after(
        "create table mine (a); insert into mine values (1); insert into todos (id, title) values (1, 'A'), (2, 'B')",
        "INSERT INTO todo_deps VALUES (2, 1)",
        "UPDATE todos SET status = CASE id WHEN 1 THEN 'done' ELSE 'in_progress' END",
        "INSERT OR REPLACE INTO todos (id, title, status) VALUES ('3', 'C', 'blocked'); DELETE FROM todos WHERE id = 1",
        "SELECT * FROM todos",
    ) == [("B", "active"), ("C", "pending")]


def test_sql_that_failed_changes_no_plan():
    log = CopilotLog()
    log.respond(("sql", {"query": "INSERT INTO todos (id, title) VALUES ('a', 'A')"}))
    log.fail("Denied")
    assert not of(Plan, entries(log))


def test_a_models_sql_reaches_no_file_and_ends(tmp_path):
    file = tmp_path / "made.db"
    add = "INSERT INTO todos (id, title) VALUES ('a', 'A')"
    endless = (
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) INSERT INTO todos (title) SELECT x FROM n"
    )
    doubling = "INSERT INTO todos (title) SELECT zeroblob(999999999)"
    query = f"ATTACH '{file}' AS x; VACUUM INTO '{file}'; DROP TABLE todos; {add}; {doubling}; {endless}"
    assert plan_after(query) == [("A", "pending")] and not file.exists()


@pytest.mark.parametrize(("line", "title"), [("Plain", "Plain"), ('"A \\"b\\""', 'A "b"'), ("|-\n  Two", None)])
def test_the_title_is_read_from_beside_the_log(line, title):
    log = CopilotLog()
    (log.folder / "workspace.yaml").write_text(f"client_name: github/cli\nname: {line}\n")
    log.respond(said="Done.")
    assert next((each.title for each in entries(log) if isinstance(each, About) and each.title), None) == title


def test_following_keeps_rewound_turns_as_a_dead_branch(follow):
    log = CopilotLog(Path.cwd())
    CopilotLog("/elsewhere", "c2").prompt("Not ours.")
    for text in ("First.", "Second.", "Third."):
        log.prompt(text)
        log.respond(said=f"Did {text}")
    follow()
    del log.records[5:]
    log.event("session.info", infoType="rewind")
    log.prompt("Instead.")
    (export,) = follow()
    assert [each["text"] for each in export["thoughts"] if not each.get("deadEnd")] == [
        "First.",
        "Did First.",
        "Instead.",
    ]
    assert len(export["thoughts"]) == 7


def test_an_unknown_family_is_counted_and_any_shape_is_survived():
    reader, records = client_named("copilot").log_reader(), a_days_work().records
    assert reader.entries({"type": "novel.thing", "data": {}}, {}) is None
    for seed in range(100):
        memory = {}
        for record in mangled(records, seed):
            reader.origin(record, Path("events.jsonl"))
            assert isinstance(reader.entries(record, memory), list | None)
