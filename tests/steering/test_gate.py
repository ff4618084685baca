"""The gate, through the real hook and the real tools."""

import json
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from think_tui.config.settings import Settings
from think_tui.session.records import Note
from think_tui.steering import hook_exchange
from think_tui.steering.matching import glob_matches, occurs
from think_tui.store import breakpoints, conversation_links, held_calls, holds, lessons, note_queue


@contextmanager
def locked(home):
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def stops(repository, session):
    return [(each.cause, each.subject) for each in repository.require(session).story.stops.values()]


def test_a_veto_stops_the_held_call_and_those_issued_with_it(claude, person, repository, session):
    person.pause(session)
    first, second = claude.shell("rm -r migrations"), claude.shell("git commit")
    shown = person.held(session)[0]
    assert (shown.text, shown.because) == ("rm -r migrations", "The old migrations are in the way.")
    person.veto(session, 1, "They are history.")
    person.resume(session)
    assert "They are history." in first.advance().refusal and "They are history." not in second.advance().refusal
    assert claude.shell("git push").refusal
    claude.next_response()
    assert claude.shell("ls").ran
    assert stops(repository, session) == [("veto", each) for each in ("rm -r migrations", "git commit", "git push")]


def test_a_veto_told_after_one_call_stops_its_sibling(claude, person, session):
    person.veto(session, 1, "They are history.")
    assert "They are history." in claude.send("PostToolUse", tool_name="Read").told
    assert claude.shell("rm -r migrations").refusal


def test_a_veto_in_a_reply_stops_the_call_issued_with_it(agents, claude, person, repository):
    agent = agents(conversation="c1", directory=str(Path.cwd()))
    claude.send("SessionStart")
    agent.think("Drop the table.")
    person.veto(agent.id, 1, "No.")
    assert agent.think("Now.")["human"][0]["kind"] == "veto"
    assert claude.shell("psql -c 'drop table a'").refusal
    assert stops(repository, agent.id) == [("veto", "psql -c 'drop table a'")]


def test_the_person_lets_one_call_go_and_refuses_the_next(claude, person, repository, session):
    person.pause(session)
    first = claude.shell("ls")
    person.step(session)
    assert first.advance().ran and claude.send("PostToolUse", tool_name="Bash").is_done
    second = claude.shell("rm -r migrations")
    assert not second.is_done
    person.deny(session, "Keep them.")
    assert "Keep them." in second.advance().refusal
    assert stops(repository, session) == [("person", "rm -r migrations")] and not holds.waits(repository.db)


@pytest.mark.parametrize("ending", ["patience", "deletion"])
def test_a_hold_never_ends_by_letting_the_call_through(claude, person, repository, session, ending):
    person.pause(session)
    call = claude.shell("rm -r migrations", patience=0.001 if ending == "patience" else 600)
    if ending == "deletion":
        repository.delete(session)
    assert "wait for their word" in call.advance().refusal


def test_a_locked_store_frees_nobody_and_delays_no_stranger(claude, home, hooked, monkeypatch, person, session):
    monkeypatch.setattr(hook_exchange, "_LOCK_SECONDS", 0.01)
    other = hooked("c2")
    other.send("SessionStart")
    person.note(session, 1, "Stale.")
    person.pause(session)
    with locked(home):
        held = claude.shell("rm -r migrations")
        assert not held.advance().advance().is_done
        # It has not so much as come to the gate.
        stranger = other.shell("ls")
        assert stranger.ran and stranger.output is None
    person.resume(session)
    assert held.advance().ran and "Stale." in held.told


def test_a_locked_store_lets_no_call_past_a_veto_and_loses_none(claude, home, monkeypatch, person, session):
    monkeypatch.setattr(hook_exchange, "_LOCK_SECONDS", 0.01)
    person.veto(session, 1, "They are history.")
    with locked(home):
        assert claude.shell("rm -r migrations").refusal
    assert "They are history." in claude.shell("rm -r migrations").refusal


def test_a_breakpoint_needs_no_ui_and_no_log(break_on, claude, person, repository):
    point = break_on(command="rm -r*migrations")
    assert claude.shell("ls migrations").ran
    held, behind = claude.shell("cd db && rm  -rf migrations"), claude.shell("ls")
    session = conversation_links.session_of(repository.db, "c1")
    assert [each.cause for each in person.held(session)] == ["breakpoint", "behind"]
    person.resume(session)
    assert held.advance().ran and behind.advance().ran and claude.shell("ls").ran
    assert breakpoints.hits(repository.db) == {point.id: 1}


def test_a_breakpoint_that_nobody_answers_pauses_the_agent(break_on, claude):
    break_on(command="rm")
    assert claude.shell("rm a", patience=0.001).advance().refusal
    assert not claude.shell("find . -delete").is_done


def test_a_refusing_breakpoint_leaves_a_row_in_its_own_project_only(break_on, claude, hooked, repository, tmp_path):
    break_on(path="migrations")
    break_on(path="**/*.sql", tool="write", deny="Generated.")
    edit = {"file_path": str(Path.cwd() / "migrations/1.sql"), "content": "x"}
    assert "Generated." in claude.call("Write", edit).refusal
    assert claude.call("Read", edit).ran and hooked("c2", tmp_path).call("Write", edit).ran
    assert [cause for cause, _ in stops(repository, conversation_links.session_of(repository.db, "c1"))] == [
        "breakpoint"
    ]


def test_a_thought_stops_the_call_that_it_leads_to(agents, break_on, claude):
    break_on(thought="DROP the table", deny="Not that.")
    claude.send("SessionStart")
    assert "human" not in agents(conversation="c1", directory=str(Path.cwd())).think("I will drop the table.")
    assert claude.shell("psql").refusal and claude.shell("ls").ran


def test_a_nudge_stops_one_call(agents, break_on, claude):
    break_on(rule="low_confidence", deny="Check first.")
    claude.send("SessionStart")
    assert claude.shell("ls").ran
    agents(conversation="c1", directory=str(Path.cwd())).think("A guess.", confidence=2)
    assert claude.shell("make deploy").refusal and claude.shell("ls").ran


def test_with_no_hook_a_breakpoint_holds_our_reply(agents, break_on, person):
    break_on(rule="low_confidence")
    agent = agents(directory=str(Path.cwd()))
    agent.think("Sure.", confidence=9)
    held = agent.start("think", thought="A guess.", confidence=2)
    assert person.held(agent.id)[0].because == "A guess." and held.poll() is None
    person.deny(agent.id, "Measure it.")
    assert [(each["kind"], each["text"]) for each in held.poll()["human"]] == [("veto", "Measure it.")]


def test_a_held_command_is_stored_with_its_secrets_masked(claude, home, person, session):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    person.pause(session)
    claude.shell(f"curl -u me:{secret} localhost")
    assert "[secret]" in person.held(session)[0].text
    assert not any(secret.encode() in each.read_bytes() for each in home.glob("think.db*"))


def test_review_holds_the_end_of_a_turn_and_a_note_keeps_it_going(claude, person, repository, session):
    person.review(session, True)
    assert claude.shell("ls").ran
    ending = claude.send("Stop")
    assert held_calls.undecided(repository.db)[0].cause == "review"
    person.note(session, 1, "Add a test.")
    assert "Add a test." in ending.advance().told and claude.shell("pytest").ran
    ending = claude.send("Stop")
    assert not ending.is_done
    person.resume(session)
    assert ending.advance().is_done and ending.output is None


def test_a_note_follows_its_agent_through_a_clear(agents, claude, hooked, person, session):
    claude.send("SessionStart")
    agent, bystander = agents(conversation="c1"), hooked("c3")
    agent.think("Before.")
    bystander.send("SessionStart")
    claude.send("SessionEnd", reason="clear")
    after = hooked("c2")
    after.send("SessionStart", source="clear")
    person.note(session, 1, "On the conversation.")
    person.note(agent.id, 1, "On the thought.")
    assert bystander.shell("ls").told == ""
    told = after.shell("ls").told
    assert "On the conversation." in told and "On the thought." in told


def test_notes_that_the_client_would_cut_wait_for_the_next_call(claude, person, session):
    for letter in "ab":
        person.note(session, 1, letter * 7000)
    assert [claude.shell("ls").told[-1:] for _ in range(3)] == ["a", "b", ""]


def test_lessons_go_out_once_and_again_after_a_compaction(agents, claude, person, project, repository, session):
    lessons.add(repository.db, project, "Never touch migrations.")
    lessons.add(repository.db, "/elsewhere", "Not here.")
    told = claude.send("SessionStart", source="startup").told
    assert "Never touch migrations." in told and "Not here." not in told and claude.shell("ls").told == ""
    assert "human" not in agents(conversation="c1", directory=project).think("One.")
    person.veto(session, 1, "They are history.")
    claude.shell("rm -r migrations")
    claude.next_response()
    for again in (claude.send("SessionStart", source="compact"), claude.shell("ls", agent_id="a1")):
        assert "Never touch migrations." in again.told and "They are history." in again.told
    assert claude.shell("ls").told == claude.shell("ls", agent_id="a1").told == ""


def test_with_no_hook_lessons_come_in_the_first_reply(agents, project, repository):
    for number in range(30):
        lessons.add(repository.db, project, f"Lesson {number} " + "é" * 50)
    agent = agents(directory=project)
    human = agent.think("One.")["human"]
    assert human[0] == {"kind": "lesson", "text": "Lesson 29 " + "é" * 50}
    assert 1800 < sum(len(each["text"].encode()) for each in human) <= 2000
    assert "human" not in agent.think("Two.") and "human" not in agents().think("Elsewhere.")


@pytest.mark.parametrize("has_its_own", [False, True])
@pytest.mark.parametrize(
    ("tool", "arguments"), [("export_session", {}), ("recall_thought", {"query": "mine"}), ("generate_summary", {})]
)
def test_reading_another_agents_session_takes_nothing_of_its(agents, person, repository, tool, arguments, has_its_own):
    owner, reader = agents(), agents(settings=Settings(hold_seconds=0.01))
    owner.think("Mine.")
    own = reader.think("Theirs.")["session"] if has_its_own else None
    person.veto(owner.id, 1, "No.")
    person.pause(owner.id)
    for _ in range(2):
        assert not {"human", "paused"} & reader.call(tool, session=owner.id, **arguments).keys()
        person.step(owner.id)
    assert holds.find(repository.db, owner.id).passes == 2 and note_queue.counts(repository.db) == {owner.id: 1}
    assert reader.think("Next.")["session"] != owner.id and own in (None, reader.id)
    assert owner.think("Next.")["human"][0]["text"] == "No."


def test_a_hook_links_what_its_agent_wrote_and_not_what_it_read(agents, claude, person, repository):
    mine, theirs = agents(), agents()
    ours = {"tool_name": "mcp__think__think"}
    claude.send("PostToolUse", tool_input={"thought": "A."}, tool_response=json.dumps(mine.think("A.")), **ours)
    reply = json.dumps(theirs.think("B."))
    claude.send("PostToolUse", tool_input={"session": theirs.id}, tool_response=reply, **ours)
    for each in (mine, theirs):
        person.note(each.id, 1, "Hello.")
    claude.shell("ls")
    assert [each.session.all(Note)[0].state for each in (mine, theirs)] == ["delivered", "queued"]


@pytest.mark.parametrize(
    ("pattern", "command", "is_hit"),
    [
        ("rm ", "rmdir a", False),
        ("rm ", "ls | xargs rm", True),
        ("git push*--force", "git  push origin \\\n --force", True),
        ("git push*--force", "git push origin", False),
        ("a.[b]", "axb", False),
    ],
)
def test_a_command_pattern(pattern, command, is_hit):
    assert occurs(pattern, command) == is_hit


@pytest.mark.parametrize(
    ("pattern", "hits", "misses"),
    [
        ("*.sql", ["a.sql", "db/a.sql"], ["a.sqlite"]),
        ("db/*.sql", ["db/a.sql"], ["x/db/a.sql", "db/x/a.sql"]),
        ("./db/**/*.sql", ["db/a.sql", "db/x/y/a.sql"], ["a.sql"]),
        ("migrations/", ["migrations/a", "db/migrations/a"], ["migrations2/a"]),
        ("app/[id].tsx", ["app/[id].tsx"], ["app/x.tsx"]),
    ],
)
def test_a_path_pattern(pattern, hits, misses):
    assert [each for each in hits + misses if glob_matches(pattern, each)] == hits


def test_a_cancelled_first_reply_loses_no_lesson(agents, project, repository):
    lessons.add(repository.db, project, "Never touch migrations.")
    agent = agents(directory=project)
    exchange = agent.dispatcher.accept("think", {"thought": "One."}, agent.caller)
    assert exchange.begin()["human"]
    exchange.take_back()
    assert agent.think("Two.")["human"] == [{"kind": "lesson", "text": "Never touch migrations."}]


def test_a_review_of_its_thinking_session_holds_the_end_of_the_turn(agents, claude, person):
    agent = agents(conversation="c1")
    person.review(agent.think("One.")["session"], True)
    assert not claude.send("Stop").is_done and person.held(agent.id)[0].kind == "turn_end"
