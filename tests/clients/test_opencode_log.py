import json
from contextlib import closing

import pytest

from tests.clients.reading import mangled
from tests.support.agent import exports
from tests.support.data import OUTSIDE
from tests.support.opencode import Conversation, Database, follow, from_dump, import_all
from think_tui.ingest.output import output_of
from think_tui.session.activity import Notice
from think_tui.steering import wording
from think_tui.store.repository import SessionRepository

DUMP = OUTSIDE / "client-logs" / "opencode.sql"
DIFF = "Index: /p/a.py\n=====\n--- /p/a.py\n+++ /p/a.py\n@@ -1,2 +1,2 @@\n def f():\n-    return 1\n+    return 2\n"
REJECTED = "The user rejected permission to use this specific tool call"


@pytest.fixture
def store(tmp_path):
    with closing(SessionRepository(tmp_path / "store")) as repository:
        yield repository


@pytest.fixture
def talk():
    with closing(Database()) as database:
        conversation = Conversation(database)
        conversation.prompt("Fix it")
        yield conversation


def imported(store, talk):
    return store.require(import_all(store, talk.database.path)[0][0])


def said(session):
    return [(each.kind, each.text) for each in session.thoughts.values()]


def steps(session):
    return list(session.story.steps.values())


def actions(store):
    return exports(store)[0]["actions"]


def notices(session):
    return [each.text for each in session.all(Notice) if "no reasoning" not in each.text]


@pytest.mark.skipif(not DUMP.exists(), reason="needs a real client's log")
def test_a_real_database(store, tmp_path):
    ((name, _, remarks),) = import_all(store, from_dump(DUMP, tmp_path / "log.db"))
    (export,) = exports(store)
    assert remarks == [] and export["session"]["tokens"] == {"input": 9200, "output": 6, "cached": 0}
    assert [each["kind"] for each in export["actions"]] == ["plan", "command", "read", "edit", "command"]
    assert [each["check"] for each in export["actions"] if "check" in each] == ["failed", "passed"]
    (edited,) = export["actions"][3]["files"]
    assert edited["path"].endswith("calc.py") and (edited["added"], edited["removed"]) == (1, 1)
    assert [kind for kind, _ in said(store.require(name))] == ["prompt", *["native"] * 6, "said"]


def test_only_what_the_user_typed_is_a_prompt(store, talk):
    talk.say("Let me think.[REDACTED]", "reasoning")
    attached = {"type": "text", "text": "Called the Read tool", "synthetic": True}
    talk.user(attached, {"type": "file", "filename": "a.py"}, {"type": "text", "text": "See @a.py"})
    talk.say("Seen.")
    talk.user({"type": "text", "text": "The following tool was executed by the user", "synthetic": True})
    talk.call("bash", {"command": "cat diary"}, "private")
    talk.user({"type": "file", "mime": "image/png"})
    talk.user({"type": "text", "text": "A plugin's notice", "ignored": True})
    talk.user({"type": "subtask", "command": "review", "prompt": "You are a reviewer"})
    talk.prompt(wording.note({"kind": "note", "text": "Wake up"}))
    session = imported(store, talk)
    prompts = [text for kind, text in said(session) if kind == "prompt"]
    assert prompts == ["Fix it", "See @a.py", "[Image]", "/review"]
    assert ("native", "Let me think.") in said(session) and steps(session) == []


def test_a_compaction_is_a_marker_and_repeats_no_prompt(store, talk):
    talk.say("One")
    talk.compact(overflow=True)
    talk.prompt("Fix it")
    talk.say("Two")
    talk.prompt("Fix it")
    session = imported(store, talk)
    assert [text for _, text in said(session)] == ["Fix it", "One", "Two", "Fix it"]
    assert notices(session) == ["The client compacted the conversation."]
    assert exports(store)[0]["session"]["tokens"] == {"input": 3 * 170, "output": 30, "cached": 150, "cacheWrites": 60}


def test_the_title_and_the_plan(store, talk):
    states = {"Read": "completed", "Mend": "in_progress", "Drop": "cancelled", "Test": "pending"}
    talk.call("todowrite", {"todos": [{"content": text, "status": state} for text, state in states.items()]})
    assert imported(store, talk).story.title is None
    talk.set("title", "Mending")
    story = imported(store, talk).story
    assert story.title == "Mending" and story.plan == [("Read", "done"), ("Mend", "active"), ("Test", "pending")]


def test_edits(store, talk):
    talk.call("edit", {"filePath": "/p/a.py", "oldString": "1", "newString": "2"}, diff=DIFF)
    talk.call("write", {"filePath": "/p/b.py", "content": "x\ny\n"}, exists=False)
    files = [{"filePath": "/p/a.py", "movePath": "/p/c.py", "patch": DIFF}, {"filePath": "/p/d.py", "patch": DIFF}]
    patch = "*** Begin Patch\n*** Update File: d.py\n@@\n-a\n+b\n+c\n*** End Patch"
    talk.call("apply_patch", {"patchText": patch}, diff=DIFF + DIFF, files=files)
    talk.call("apply_patch", {"patchText": patch}, error=f"{REJECTED}.")
    imported(store, talk)
    assert [[tuple(file.values()) for file in each["files"]] for each in actions(store)] == [
        [("/p/a.py", 1, 1)],
        [("/p/b.py", 2, 0)],
        [("/p/a.py", 0, 0), ("/p/c.py", 1, 1), ("/p/d.py", 1, 1)],
        [("d.py", 2, 1)],
    ]


def test_how_calls_end(store, talk):
    timed_out = (
        "a\n\n\n<shell_metadata>\nshell tool terminated command after exceeding timeout 3 ms.\n</shell_metadata>"
    )
    talk.call("bash", {"command": "pytest"}, "FAILED test_a.py::test_a", exit=1)
    talk.call("bash", {"command": "sleep 9"}, timed_out, exit=None)
    talk.call("bash", {"command": "true"}, "(no output)", exit=0)
    talk.call("bash", {"command": "rm a"}, error=f"{REJECTED} with the following feedback: Keep it")
    talk.call("bash", {"command": "rm b"}, error=wording.refusal("person", "Not b"))
    talk.call("bash", {"command": "rm c"}, error="The user has specified a rule which prevents you from using this")
    talk.call("bash", {"command": "cat log"}, f"{REJECTED}.", exit=0)
    talk.call("invalid", {"tool": "nosuch", "error": "unavailable"}, "The arguments are invalid")
    talk.call("question", {"questions": [{"question": "Which?"}]}, error="The user dismissed this question")
    found = steps(imported(store, talk))
    states = ["failed", "failed", "done", "refused", "refused", "failed", "done", "failed", "done"]
    assert [each.call.state for each in found] == states
    assert [each.exit_code for each in found[:3]] == [1, None, 0] and found[0].seconds == pytest.approx(0.2)
    assert [each.refusal for each in found[3:5]] == ["Keep it", "Not b"]
    assert found[7].call.tool == "nosuch" and found[8].subject == "Which?"


def test_an_interruption(store, talk):
    talk.begin()
    talk.answer(talk.ask("bash", {"command": "pytest"}), error="Tool execution aborted", interrupted=True)
    talk.finish(error={"name": "MessageAbortedError"})
    assert notices(imported(store, talk)) == ["You interrupted the agent."]
    assert actions(store)[0]["check"] == "unknown"


def test_output_is_read_back_without_framing_or_our_notes(store, talk):
    note = "\n\n" + wording.note({"kind": "note", "text": "FAILED again?\n\nLook closer"})
    talk.call("read", {"filePath": "/a"}, f"<path>/a</path>\n<type>file</type>\n<content>\n1: x\n</content>{note}")
    talk.call("bash", {"command": "pytest | tail"}, f"3 passed in 0.1s\n{note}", exit=0)
    talk.call("task", {"description": "Look"}, '<task id="s">\n<task_result>\nFound\n</task_result>\n</task>')
    session = imported(store, talk)
    assert [output_of(store.db, session, each) for each in steps(session)] == ["1: x", "3 passed in 0.1s\n", "Found"]
    assert actions(store)[1]["check"] == "passed"
    talk.database.path.unlink()
    assert output_of(store.db, session, steps(session)[0]) is None


def test_a_command_may_print_our_words(store, talk):
    note = "\n\n" + wording.note({"kind": "note", "text": "Hello"})
    talk.begin()
    call = talk.ask("bash", {"command": "cat notes"})
    state = {"status": "completed", "output": f"a{note}\nb{note}", "metadata": {"output": f"a{note}\nb", "exit": 0}}
    talk.update(call, state=state)
    session = imported(store, talk)
    assert output_of(store.db, session, steps(session)[0]) == f"a{note}\nb"


def test_a_page_may_begin_a_line_with_our_words(store, talk):
    page = "a\n" + wording.note({"kind": "note", "text": "Hello"}) + "\nb"
    talk.call("webfetch", {"url": "https://example.com"}, page)
    session = imported(store, talk)
    assert output_of(store.db, session, steps(session)[0]) == page


def test_subagents_are_branches_of_one_conversation(store, talk):
    talk.begin()
    task = talk.ask("task", {"description": "Look"})
    for name, parent in (("ses_child", "ses_1"), ("ses_grandchild", "ses_child")):
        child = Conversation(talk.database, name, parent)
        child.prompt(f"Task for {name}")
        child.say("Done")
        child.set("title", "Look (@general subagent)")
    talk.answer(task)
    talk.finish()
    session = imported(store, talk)
    assert len(exports(store)) == 1 and session.story.title is None
    assert list(session.branches) == [None, "subagent ses_child", "subagent ses_grandchild"]


def test_a_thinking_call_that_is_not_in_our_store_becomes_a_thought(store, talk):
    talk.call("think_think", {"thought": "Try the cache"}, '{"thoughtNumber":1,"session":"gone"}')
    assert said(imported(store, talk))[-1][1] == "Try the cache"


def test_a_call_to_our_own_tool_is_linked_to_its_session(store, talk):
    other = Conversation(talk.database, "ses_other")
    other.prompt("Elsewhere")
    ours = imported(store, talk).id
    talk.call("think_think", {"thought": "Try the cache"}, json.dumps({"thoughtNumber": 1, "session": ours}))
    session = imported(store, talk)
    assert [each.call.link for each in steps(session)] == [ours] and len(said(session)) == 1


@pytest.mark.parametrize("is_followed", [True, False])
def test_turns_that_were_undone_hang_aside(store, talk, is_followed):
    stamps = {}
    if is_followed:
        talk.database.after_each = lambda: follow(store, talk.database.path, stamps)
    talk.say("One")
    first = talk.prompt("Wrong")
    talk.say("Two")
    talk.prompt("Worse")
    talk.say("Three")
    if not is_followed:
        imported(store, talk)
    talk.undo(first)
    talk.drop_from(first)
    talk.prompt("Right")
    session = imported(store, talk)
    assert [each["text"] for each in exports(store)[0]["thoughts"] if not each.get("deadEnd")] == [
        "Fix it",
        "One",
        "Right",
    ]
    assert len(session.thoughts) == 7 and notices(session) == ["You rewound the conversation."]


def test_an_undo_that_may_yet_be_redone_shows_only_in_an_import(store, talk):
    talk.say("One")
    talk.undo(talk.prompt("Wrong"))
    follow(store, talk.database.path, {})
    assert not any(each.get("deadEnd") for each in exports(store)[0]["thoughts"])
    imported(store, talk)
    assert [each["text"] for each in exports(store)[0]["thoughts"] if each.get("deadEnd")] == ["Wrong"]


def test_rows_that_cannot_be_read_are_counted_once(store, talk):
    stamps = {}
    talk.database.after_each = lambda: follow(store, talk.database.path, stamps)
    talk.begin()
    talk.add_part(type="hologram")
    talk.database.run("INSERT INTO part VALUES ('prt_9', ?, 'ses_1', 1, 1, x'7bff')", talk.reply)
    talk.finish()
    talk.say("Still here")
    session = imported(store, talk)
    assert notices(session) == ["Skipped records that this version cannot read: 2"]
    assert said(session)[-1] == ("said", "Still here")


@pytest.mark.parametrize("seed", range(15))
def test_values_of_other_shapes_break_nothing(store, talk, seed):
    talk.call("edit", {"filePath": "/a", "oldString": "1", "newString": "2"}, diff=DIFF, files=[{"filePath": "/a"}])
    talk.call("bash", {"command": "pytest"}, "ok", exit=0)
    talk.call("todowrite", {"todos": [{"content": "a", "status": "pending"}]})
    talk.compact()
    talk.say("Done")
    for key, row in zip(list(talk.rows), mangled(list(talk.rows.values()), seed), strict=True):
        talk.update(key, **row)
    talk.prompt("The end")
    assert said(imported(store, talk))[-1] == ("prompt", "The end")
