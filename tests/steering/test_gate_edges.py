"""Where the gate meets a locked store, a bare prompt, an earlier turn, and the calls of our own tools."""

import json
from pathlib import Path

import pytest

from tests.steering.test_gate import locked
from tests.support.hooks import HookRun
from tests.support.transcripts import Claude, Gemini
from think_tui.session.records import Note
from think_tui.steering import hook_exchange
from think_tui.store import conversation_links


def test_a_note_at_a_review_leaves_an_earlier_pause_in_force(claude, person, session):
    person.pause(session)
    person.review(session, True)
    ending = claude.send("Stop")
    person.note(session, 1, "Add a test.")
    assert "Add a test." in ending.advance().told
    assert not claude.shell("rm -r migrations").is_done


def test_a_locked_store_does_not_skip_a_review(claude, home, monkeypatch, person, session):
    monkeypatch.setattr(hook_exchange, "_LOCK_SECONDS", 0.01)
    person.review(session, True)
    with locked(home):
        ending = claude.send("Stop")
        assert not ending.is_done
    assert not ending.advance().advance().is_done and person.held(session)[0].kind == "turn_end"


def test_a_first_call_that_was_held_while_the_store_was_locked_can_be_refused(
    break_on, claude, home, person, repository
):
    break_on(command="push")
    with locked(home):
        call = claude.shell("git push")
        assert not call.is_done
    call.advance().advance()
    person.deny(conversation_links.session_of(repository.db, "c1"), "Not yet.")
    assert "Not yet." in call.advance().refusal


def test_a_veto_of_a_call_under_a_prompt_spares_the_prompt(claude, follow, person, repository):
    log = Claude()
    log.prompt("Tidy the schema.")
    log.call("Bash", {"command": "rm -r migrations"})
    vetoed = follow()[0]["session"]["id"]
    person.veto(vetoed, 1, "Keep the migrations.")
    assert not repository.require(vetoed).dead
    for told in (claude.shell("git commit").refusal, claude.send("SessionStart", source="compact").told):
        assert "Keep the migrations." in told and "Tidy" not in told


@pytest.mark.parametrize("hears_the_prompt", [False, True])
def test_a_thought_of_an_earlier_turn_leads_to_no_call(break_on, claude, follow, hears_the_prompt, person):
    log = Claude()
    log.prompt("Fix it.")
    log.reason("I could skip the test.")
    follow()
    if hears_the_prompt:
        claude.send("UserPromptSubmit")
    else:
        log.prompt("Now list the files.")
    conversation = follow()[0]["session"]["id"]
    break_on(thought="skip the test", deny="No.")
    person.pause(conversation)
    assert not claude.shell("ls").is_done and person.held(conversation)[0].because == ""


@pytest.mark.parametrize("name", ["think", "mcp__think__think", "mcp_think_think", "mcp__think__*"])
def test_a_breakpoint_knows_our_tool_by_the_clients_name_for_it(agents, break_on, name):
    break_on(tool=name, deny="Act.")
    assert agents(directory=str(Path.cwd())).call("think", thought="Hm.")["human"][0]["text"] == "Act."


def test_refusing_our_reply_is_a_veto_that_outlasts_a_cancellation(agents, break_on, person):
    break_on(thought="guess")
    agent = agents(directory=str(Path.cwd()))
    agent.think("Sure.")
    held = agent.start("think", thought="A guess.")
    person.deny(agent.id, "Measure it.")
    assert held.poll()["human"] and held.carries_news
    held.take_back()
    assert [each.state for each in agent.session.all(Note)] == ["queued"]
    assert list(agent.session.dead) == [2] and not agent.session.story.stops
    assert [(each["kind"], each["on"]) for each in agent.think("Next.")["human"]] == [("veto", 2)]


def test_refusing_a_call_that_added_no_thought_vetoes_none(agents, break_on):
    break_on(tool="export_session", deny="Not now.")
    agent = agents(directory=str(Path.cwd()))
    agent.think("Sound.")
    assert agent.call("export_session")["human"] == [
        {"kind": "note", "text": "About your call of export_session: Not now."}
    ]
    assert not agent.session.dead


def test_a_veto_in_a_reply_stops_its_sibling_where_no_hook_ends_a_batch(agents, home, person):
    log, agent = Gemini(), agents(directory=str(Path.cwd()))
    think, shell = "mcp_think_sequentialthinking", "run_shell_command"

    def hook(name, tool, **more):
        sent = {"session_id": "c1", "cwd": str(Path.cwd()), "transcript_path": str(log.path), "tool_name": tool}
        return HookRun(home, sent | {"hook_event_name": name} | more, "gemini").advance()

    agent.think("Drop the table.")
    person.veto(agent.id, 1, "No.")
    log.write({"id": "m1", "type": "gemini", "toolCalls": [{"name": think}, {"name": shell}]})
    hook("BeforeTool", think)
    hook("AfterTool", think, tool_response=json.dumps(agent.think("Now.")))
    assert hook("BeforeTool", shell).output["decision"] == "deny"
    log.write({"id": "m2", "type": "gemini", "toolCalls": [{"name": shell}]})
    assert hook("BeforeTool", shell).output is None
