import json
import subprocess
import sys

import pytest

from tests.support.processes import command, environment, run, spawned, wait_for
from tests.support.transcripts import Claude, Codex
from think_tui.store import holds, note_queue


def event(name="PreToolUse", **more):
    return json.dumps({"hook_event_name": name, "session_id": "c1", "tool_name": "Read"} | more)


def context(home, name="PreToolUse", **more):
    """What the hook tells the model."""
    client = "gemini" if name in ("BeforeTool", "AfterTool") else "claude"
    result = run(home, "hook", "--client", client, input=event(name, **more))
    assert (result.returncode, result.stderr) == (0, "")
    if not result.stdout:
        return ""
    output = json.loads(result.stdout)
    text = output["hookSpecificOutput"]["additionalContext"]
    assert output == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
    return text


@pytest.fixture
def log():
    log = Claude()
    log.reason("It may be the time zone.")
    return log


@pytest.fixture
def session(log, follow):
    return follow()[0]["session"]["id"]


@pytest.mark.parametrize("name", ["PostToolUse", "AfterTool"])
def test_notes_and_vetoes_go_out_once(home, person, session, name):
    person.note(session, 1, "Check the locale.")
    person.note(session, 1, "For my eyes.", private=True)
    person.veto(session, 1, "It is UTC everywhere.")
    text = context(home, name)
    assert "Check the locale." in text and "vetoed" in text and "For my eyes" not in text
    assert context(home, name) == ""


@pytest.mark.parametrize(
    "other",
    [{"session_id": "c2"}, {"agent_id": "a1"}, {"tool_name": "mcp__think__think"}, {"name": "BeforeTool"}],
    ids=str,
)
def test_a_note_waits_for_a_call_that_can_carry_it(home, repository, person, session, other):
    person.note(session, 1, "Check the locale.")
    assert context(home, **other) == ""
    assert note_queue.counts(repository.db) == {session: 1}


def test_a_subagent_gets_its_own_note_only(home, person, session, follow):
    Claude(agent="a1").reason("I will read the helper.")
    follow()
    person.note(session, 2, "For the subagent.")
    assert context(home) == context(home, agent_id="a2") == ""
    assert "For the subagent." in context(home, agent_id="a1")


def test_a_note_takes_whichever_road_comes_first(home, agent, person, log, session, follow):
    log.call("mcp__think__think", {"thought": "Ours."}, json.dumps(agent.think("Ours.")))
    follow()
    person.note(agent.id, 1, "On the linked session.")
    assert "On the linked session." in context(home)
    person.note(session, 1, "On the conversation.")
    assert [each["text"] for each in agent.think("Next.")["human"]] == ["On the conversation."]
    assert context(home) == ""


def test_codex_gets_a_note_on_its_conversation_when_it_calls_us(agents, person, follow):
    Codex().reason("It may be the time zone.")
    person.note(follow()[0]["session"]["id"], 1, "Check the locale.")
    assert agents(thread="c1", conversation="c1").think("One.")["human"][0]["text"] == "Check the locale."


def test_a_pause_holds_the_call_until_resume(home, repository, person, session):
    person.pause(session)
    words = command(home, "hook", "--client", "claude")
    with spawned(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as hook:
        hook.stdin.write(event())
        hook.stdin.close()
        wait_for(lambda: holds.waits(repository.db))
        person.note(session, 1, "While you wait.")
        assert hook.poll() is None
        person.resume(session)
        assert "While you wait." in hook.stdout.read() and hook.wait(30) == 0


def test_a_missing_home_lets_the_agent_go_on(home):
    assert context(home) == "" and not home.exists()


def test_the_flags_count_after_a_home_given_with_an_equals_sign(home, person, session):
    person.note(session, 1, "Check the locale.")
    words = [sys.executable, "-m", "think_tui", f"--home={home}", "hook", "--client=claude", "--event=PostToolUse"]
    said = subprocess.check_output(words, input=event(hook_event_name=None), text=True, env=environment())
    assert "Check the locale." in said


@pytest.mark.parametrize("flags", [(), ("--client", "unheard-of"), ("--client", "records"), ("--client",)], ids=str)
def test_a_hook_that_names_no_client_holds_nothing_and_asks_once_for_setup(home, repository, person, session, flags):
    person.pause(session)
    person.note(session, 1, "Check the locale.")
    first, again, other = (run(home, "hook", *flags, input=event(session_id=each)) for each in ("c1", "c1", "c2"))
    assert [each.returncode for each in (first, again, other)] == [0, 0, 0]
    assert json.loads(first.stdout) == {"systemMessage": first.stderr.strip()}
    assert "think-tui setup CLIENT --hooks" in first.stderr
    assert (again.stdout, again.stderr, other.stdout) == ("", "", first.stdout)
    assert note_queue.counts(repository.db) == {session: 1}
