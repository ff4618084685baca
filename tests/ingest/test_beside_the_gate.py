"""What following does for the hook, and makes of what the hook did."""

import time
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from tests.support.transcripts import Claude, Codex, Gemini
from tests.support.work import Work
from think_tui.clients.registry import log_readers
from think_tui.config.settings import CoachSettings, Settings, Switch
from think_tui.ingest.follower import Follower
from think_tui.ingest.importer import TranscriptImport
from think_tui.ingest.transcript import Transcript
from think_tui.session.activity import Notice
from think_tui.session.events import Opened
from think_tui.session.facts import CallStopped
from think_tui.session.projection import Session
from think_tui.steering import wording
from think_tui.store import advice_queue, agents, conversation_links, lessons, session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.json import compact_json

REASON = "Keep it: we need it."
VETO = wording.note({"kind": "veto", "quote": 'Plan: "delete": all', "text": REASON})
NOTE = wording.note({"kind": "note", "text": "And be brief."})
REFUSAL = wording.refusal("veto", REASON, [VETO, NOTE])


@pytest.fixture
def hooked(repository):
    """The session as a hook opens it."""
    with repository.writing():
        repository.open(Session("hooked"), Opened("claude-code", str(Path.cwd()), "c1"), source="conversation:c1")
        agents.put(repository.db, agents.Agent("c1", "hooked"))
    return "hooked"


def begun(age=30):
    log = Work()
    log.seconds = count(time.time() - age, 0.01)
    log.prompt("Mend the cart.")
    log.reason("The total is rounded twice.")
    return log


def bring_in(repository, log):
    transcript = Transcript.recognise(log.path, log_readers())
    return TranscriptImport(repository, Settings(), transcript, "process").run(lambda _: None)[0]


def blocked(client):
    log = client()
    log.prompt("Tidy up.")
    log.reason("Plan: delete")
    for _ in range(3):
        if client is Claude:
            log.call("Bash", {"command": "pytest"}, f"PreToolUse:Bash hook error: {REFUSAL}", failed=True)
        elif client is Gemini:
            log.call("run_shell_command", {"command": "pytest"}, f"Tool execution blocked: {REFUSAL}", failed=True)
        else:
            key, error = next(log.ids), f"Command blocked by PreToolUse hook: {REFUSAL}. Command: pytest"
            log.item(type="function_call", call_id=key, name="exec_command", arguments='{"cmd": "pytest"}')
            log.item(type="function_call_output", call_id=key, output=error)
    return log


def endings(repository, export):
    story = repository.require(export["session"]["id"]).story
    assert all(each.check == "unknown" for each in story.checks) and not export["nudges"]
    return [(each.call.state, each.refusal) for each in story.steps.values()]


@pytest.mark.parametrize("client", [Claude, Codex, Gemini])
def test_a_call_that_the_gate_refused_is_no_failure_check_or_loop(follow, repository, client):
    blocked(client)
    assert endings(repository, follow()[0]) == [("refused", REASON)] * 3


def test_a_refusal_in_a_script_stops_its_later_calls_too(follow, repository):
    log = Codex()
    log.prompt("Tidy up.")
    source = 'await tools.exec_command({cmd: "rm a"}); await tools.exec_command({cmd: "pytest"});'
    log.item(type="custom_tool_call", call_id="s", name="exec", input=source)
    parts = [
        "Script failed\nWall time 0.1 seconds\nOutput:\n",
        f"Script error:\nCommand blocked by PreToolUse hook: {REFUSAL}. Command: rm a",
    ]
    log.item(
        type="custom_tool_call_output", call_id="s", output=[{"type": "input_text", "text": each} for each in parts]
    )
    assert endings(repository, follow()[0]) == [("refused", REASON)] * 2


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (wording.refusal("person", REASON), REASON),
        (wording.refusal("breakpoint", REASON), REASON),
        (wording.refusal("veto", ""), ""),
        (wording.refusal("timeout", ""), ""),
        (wording.VETO_FOLLOWS, ""),
    ],
)
def test_only_the_persons_words_are_given_as_theirs(follow, repository, text, reason):
    begun().call("Bash", {"command": "rm a"}, f"PreToolUse:Bash hook error: {text}", failed=True)
    assert endings(repository, follow()[0]) == [("refused", reason)]


@pytest.mark.parametrize("client", [Claude, Codex, Gemini])
def test_what_kept_a_turn_going_is_not_the_users_prompt(follow, client):
    log = client()
    for text in ("think-tui: why is it slow?", NOTE, VETO, wording.STILL_PAUSED):
        log.prompt(text)
    assert [each["text"] for each in follow()[0]["thoughts"]] == ["think-tui: why is it slow?"]


def test_a_refusal_that_a_script_caught_and_printed(follow, repository):
    log = Codex()
    log.prompt("Tidy up.")
    source = 'try { await tools.exec_command({cmd: "rm a"}) } catch (e) { text(String(e)) }'
    log.item(type="custom_tool_call", call_id="s", name="exec", input=source)
    output = f"Script completed\nWall time 0.1 seconds\nOutput:\nCommand blocked by PreToolUse hook: {REFUSAL}"
    log.item(type="custom_tool_call_output", call_id="s", output=output)
    assert endings(repository, follow()[0]) == [("refused", REASON)]


@pytest.mark.parametrize(("age", "state"), [(30, "refused"), (-30, "running")])
def test_a_call_with_no_result_ends_by_the_gates_record_if_that_came_after_it(follow, repository, hooked, age, state):
    with repository.writing():
        session = repository.require(hooked)
        notice = repository.add(session, Notice(text="Stopped."))
        repository.record(session, CallStopped(notice.id, "person", "Bash", "inner", "rm a", REASON))
    log = begun(age)
    for command in ("rm a", "sleep 9"):
        log.message("assistant", [{"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}])
    log.seconds = count(time.time() + 40)
    log.say("Done.")
    assert [each["state"] for each in follow()[0]["actions"]] == [state, "running"]


def test_a_command_that_prints_our_words_was_not_refused(follow):
    log = begun()
    log.run("./show", REFUSAL)
    log.run("./show", REFUSAL, 1)
    assert [each["state"] for each in follow()[0]["actions"]] == ["done", "failed"]


@pytest.mark.parametrize(("cause", "dead_ends"), [("veto", 0), ("person", 1)])
def test_an_edit_that_a_veto_stopped_is_no_second_dead_end(follow, repository, hooked, cause, dead_ends):
    with repository.writing():
        session = repository.require(hooked)
        repository.record(
            session, CallStopped(repository.add(session, Notice(text="Stopped.")).id, cause, reason=REASON)
        )
    edit = {"file_path": "cart.py", "old_string": "a = 1", "new_string": "a = 2"}
    begun().call("Edit", edit, f"PreToolUse:Edit hook error: {REFUSAL}", failed=True)
    (export,) = follow()
    assert len(export["deadEnds"]) == dead_ends and endings(repository, export) == [("refused", REASON)]


def test_a_compaction_makes_the_lessons_due_once(follow, repository, hooked):
    lessons.set_briefed(repository.db, hooked, None)
    log = begun(age=-1)
    follow()
    assert lessons.is_briefed(repository.db, hooked, None)
    log.write({"type": "system", "subtype": "compact_boundary", "uuid": "compacted"})
    follow()
    assert lessons.is_briefed(repository.db, hooked, None) is False
    lessons.set_briefed(repository.db, hooked, None)
    bring_in(repository, log)
    assert lessons.is_briefed(repository.db, hooked, None)


@pytest.mark.parametrize("tool", ["export_session", "recall_thought", "generate_summary", "sequentialthinking"])
def test_reading_a_session_does_not_make_it_ones_own(follow, repository, agent, tool):
    agent.think("Another agent's thought.")
    begun().call(f"mcp__think__{tool}", {"session": agent.id}, compact_json({"session": agent.id}))
    assert follow()[0]["actions"][0]["state"] == "done"
    assert (conversation_links.find(repository.db, agent.id) is None) == (tool != "sequentialthinking")


@pytest.mark.parametrize("is_import", [False, True])
def test_a_session_that_the_hook_opened_is_filled(follow, repository, hooked, is_import):
    log = begun()
    log.tests("test_total")
    bring_in(repository, log) if is_import else follow()
    (listing,) = session_list.newest_first(repository.db)
    assert (listing.id, listing.title, listing.directory, listing.thoughts) == (
        hooked,
        "Mend the cart.",
        str(Path.cwd()),
        1,
    )
    session = repository.require(hooked)
    assert [each.parent for each in session.thoughts.values()] == [None, 1]
    assert [(each.call.on, each.check) for each in session.story.checks] == [(2, "failed")]


def told(repository):
    return advice_queue.waiting_for(repository.db, "hooked", None)


def test_the_model_hears_once_that_a_pipe_hid_a_failure(follow, repository, hooked):
    log = begun()
    log.tests(command="pytest | tail")
    log.tests("test_total")
    follow()
    assert told(repository) == []
    for command in ("pytest | tail", "pytest -q | head"):
        log.tests("test_total", command=command)
        follow()
        assert told(repository) == ["The output of `pytest | tail` shows a failure, but the pipe hid its exit status."]


@pytest.mark.parametrize("between", ["cat cart.py", "sed -i s/a/b/ cart.py", "edit"])
def test_the_model_hears_of_the_third_failure_with_nothing_changed(follow, repository, hooked, between):
    log = begun()
    log.run("./deploy", "No route.", 1)
    log.run("./deploy", "No route.", 1)
    follow()
    assert told(repository) == []
    log.edit("cart.py", "a = 1", "a = 2") if between == "edit" else log.run(between)
    log.run("./deploy", "No route.", 1)
    log.run("./deploy", "No route.", 1)
    follow()
    assert told(repository) == ["`./deploy` has failed 3 times, with no edit between the runs."] * between.startswith(
        "cat"
    )


@pytest.mark.parametrize(
    ("case", "facts"),
    [
        ("live", 2),
        ("old", 0),
        ("import", 0),
        ("no hook", 0),
        ("off", 0),
        ("hidden_failure", 1),
        ("repeated_failure", 1),
    ],
)
def test_facts_are_only_for_a_live_agent_with_a_hook(home, repository, hooked, case, facts):
    log, coach = begun(age=300 if case == "old" else 5), CoachSettings(enabled=case != "off")
    for _ in range(3):
        log.tests("test_total", command="pytest | tail")
    if case == "no hook":
        repository.db.run("DELETE FROM agents")
    elif case == "import":
        bring_in(repository, log)
    elif case.endswith("failure"):
        coach = replace(coach, **{case: Switch(False)})
    with closing(SessionRepository(home, lean=True)) as own:
        follower = Follower(home, Settings(coach=coach), Path.cwd())
        while follower.read_round(own, thorough=True):
            pass
    assert len(repository.require(hooked).story.checks) == 3 and len(told(repository)) == facts
