import json
from pathlib import Path

import pytest
from hypothesis import given

from tests.support.agent import act_out, fresh_agent
from tests.support.atif import REAL_LOGS, at_home, bring_in_real, calls, exported, ours, results, steps, trajectories
from tests.support.checkout import Coder, write_checkout
from tests.support.data import FROZEN, needs_outside_data
from tests.support.demo import play_demo
from tests.support.files import bring_in
from tests.support.processes import run
from tests.support.strategies import stories
from tests.support.transcripts import subagent_of
from think_tui.export import formats
from think_tui.session.activity import ToolCall
from think_tui.session.marks import Marked
from think_tui.session.records import Note

START = 1_790_000_000


def imported(home, log):
    (session_id,) = bring_in(home, log.path).sessions
    return session_id


def texts(document):
    return [each.get("reasoning_content") or each["message"] for each in document["steps"]]


def thought_saying(session, words):
    return next(each.id for each in session.thoughts.values() if words in each.text)


@pytest.fixture
def checkout(home):
    return imported(home, write_checkout(start=START, pace=1))


def test_a_conversation_is_prompts_and_agent_steps(repository, checkout):
    document = exported(repository, checkout)
    assert document["schema_version"] == "ATIF-v1.7"
    assert [each["message"] for each in document["steps"] if each["source"] == "user"] == [
        "Why does CI fail on main?",
        "Skip that test.",
        "Fix it, and without a sleep.",
    ]
    first = steps(document, "native")[0]
    assert (first["message"], first["reasoning_content"]) == ("", "The reader may close before the last flush.")
    assert document["steps"][0]["timestamp"] == "2026-09-21T14:13:21Z"
    (rewind,) = steps(document, "marker")
    assert texts(document)[ours(rewind)["first_step"] - 1] == "Skip that test."


def test_a_call_has_what_is_stored_and_no_more(repository, checkout):
    document = exported(repository, checkout)
    result = {each.get("source_call_id"): each for each in results(document)}
    read = calls(document)[0]
    assert read["arguments"] == {"path": "ci.yml"} and "content" not in result[read["tool_call_id"]]
    failed = next(each for each in calls(document) if ours(each)["state"] == "failed")
    assert failed["arguments"] == {"command": "go test ./cart"}
    assert (ours(failed)["exit_code"], ours(failed)["check"]) == (1, "failed")
    assert "want 12" in result[failed["tool_call_id"]]["content"]
    (refused,) = (each for each in calls(document) if ours(each)["state"] == "refused")
    assert result[refused["tool_call_id"]]["content"] == "It did not run. no sleep"
    assert "+time.Sleep(1)" in ours(refused)["diffs"][0]["hunks"]


def test_a_note_tells_all_in_its_message_and_stands_where_it_was_made(agent, person, repository):
    agent.chain("It is slow.", "Add a cache.")
    person.veto(agent.id, 1, "No guessing.")
    agent.think("Measure it.")
    person.note(agent.id, None, "Thanks.")
    person.note(agent.id, 2, "Hm.", private=True)
    person.withdraw(agent.id, person.note(agent.id, 2, "Never mind.").id)
    document = exported(repository, agent.id)
    assert texts(document)[2:] == [
        'Veto from the user on step 1 (Thought 1: "It is slow."), delivered to the agent:\n\nNo guessing.',
        "Measure it.",
        "Note from the user on the session, not delivered to the agent:\n\nThanks.",
        'Note from the user on step 2 (Thought 2: "Add a cache."), private and never sent to the agent:\n\nHm.',
    ]
    # Phoenix makes a span of a system step only if it has an observation.
    assert all(each["source"] == "system" and each["observation"] for each in steps(document, "note", "veto"))


def test_an_answer_names_its_question(agent, person, repository):
    agent.think("Which store?")
    agent.call("ask_human", question="Postgres or SQLite?")
    person.answer(agent.id, "SQLite.")
    (answer,) = steps(exported(repository, agent.id), "answer")
    assert answer["message"].startswith('Answer from the user to the question "Postgres or SQLite?", not delivered')


def test_a_veto_says_which_call_it_stopped(home, hooked, person, repository, follow):
    log, hook = Coder(), hooked()
    log.prompt("Clean up.")
    log.reason("Drop the table.")
    session_id = follow()[0]["session"]["id"]
    hook.shell("ls")
    person.veto(session_id, 2, "Keep it.")
    log.call("Bash", {"command": "dropdb shop"}, hook.shell("dropdb shop").refusal, failed=True)
    follow()
    document = exported(repository, session_id)
    (veto,), (call,) = steps(document, "veto"), calls(document)
    assert "Stopped: dropdb shop" in veto["observation"]["results"][0]["content"]
    assert ours(call)["stopped"]["note"] == ours(veto)["id"]
    assert results(document)[-1]["content"] == "It did not run. Your veto stopped it: Keep it."


def test_private_notes_and_marks_can_be_left_out(agent, person, repository):
    agent.think("One.")
    person.note(agent.id, 1, "Between us.", private=True)
    with repository.writing():
        repository.record(repository.require(agent.id), Marked("thought", 1, "bad"))
    whole = exported(repository, agent.id)
    assert ours(whole["steps"][0])["mark"] == "bad" and "Between us." in json.dumps(whole)
    (step,) = exported(repository, agent.id, with_private=False)["steps"]
    assert "mark" not in ours(step)
    assert "Between us." not in json.dumps(exported(repository, agent.id, winning=True))


def test_secrets_are_masked_and_counted(agent, repository):
    token = "ghp_" + "a1B2c3" * 6
    agent.think(f"Push with {token}.")
    document = exported(repository, agent.id)
    assert token not in json.dumps(document)
    assert ours(document)["masked"] == json.dumps(document).count("[secret]") > 0
    assert "masked" in document["notes"]
    kept = exported(repository, agent.id, redact=False)
    assert token in kept["steps"][0]["message"] and "masked" not in ours(kept)


def test_winning_leaves_out_what_a_conversation_took_back(repository, checkout):
    document = exported(repository, checkout, winning=True)
    assert not {"Skip that test.", "It is skipped.", "A short sleep would hide the race."} & set(texts(document))
    assert [Path(ours(each)["subject"]).name for each in calls(document) if ours(each)["kind"] == "edit"] == [
        "closing_once.go"
    ]
    assert [ours(each)["check"] for each in calls(document) if "check" in ours(each)] == ["failed", "failed", "passed"]


def test_a_turn_has_only_its_own_steps_and_notes(person, repository, checkout):
    person.note(checkout, 1, "On the first.")
    person.note(checkout, thought_saying(repository.require(checkout), "misread"), "On the last.")
    document = exported(repository, checkout, scope="turn", at=1)
    assert [each["message"] for each in steps(document, "prompt", "said")] == [
        "Why does CI fail on main?",
        "TestCheckout is flaky.",
    ]
    assert [ours(each)["text"] for each in steps(document, "note")] == ["On the first."]


def test_each_part_of_a_session_has_its_own_id(repository, checkout):
    parts = [{}, {"winning": True}, {"scope": "turn", "at": 1}, {"scope": "turn", "at": 3}]
    assert len({exported(repository, checkout, **each)["trajectory_id"] for each in parts}) == len(parts)


def test_a_thinking_session_keeps_its_tree(agent, repository):
    agent.think("It is slow.", confidence=4)
    agent.think("A cache?", branchFromThought=1, branchId="cache", deadEnd="It is warm.")
    agent.think("An index.", branchFromThought=1, branchId="index")
    agent.audit([1, 3])
    first, cache, index = map(ours, steps(exported(repository, agent.id), "thought"))
    assert (first["number"], first["confidence"], index["parent_step"], index["branch"]) == (1, 4, 1, "index")
    assert cache["dead_end"] == {"source": "model", "reason": "It is warm."}
    winning = exported(repository, agent.id, winning=True)
    assert [each["message"] for each in steps(winning, "thought")] == ["It is slow.", "An index."]
    assert texts(exported(repository, agent.id, scope="branch", at=2)) == ["A cache?", "Dead end: It is warm."]


def test_a_card_is_a_call_with_its_arguments(agent, repository):
    agent.call("debate", claim="Cache it.", argumentType="thesis")
    (call,) = calls(exported(repository, agent.id))
    assert (call["function_name"], call["arguments"]["claim"]) == ("debate", "Cache it.")


@pytest.mark.parametrize("callers", [1, 2])
def test_a_subagent_hangs_on_its_call_only_where_that_is_certain(follow, repository, callers):
    log = Coder(START, 1)
    log.prompt("Look around.")
    endings = [log.begin_call("Task", {"description": f"Part {each}"}) for each in range(callers)]
    helper = subagent_of(log, "a1")
    helper.prompt("Find the cart.")
    helper.read("cart.go")
    log.clock = helper.clock
    for end in endings:
        end("Found.")
    session_id = follow()[0]["session"]["id"]
    document = exported(repository, session_id)
    (child,) = document["subagent_trajectories"]
    assert texts(child)[0] == "Find the cart." and [each["function_name"] for each in calls(child)] == ["Read"]
    (referring,) = (each for each in results(document) if "subagent_trajectory_ref" in each)
    assert referring.get("source_call_id") == (calls(document)[0]["tool_call_id"] if callers == 1 else None)
    alone = exported(repository, session_id, scope="branch", at=2)
    assert texts(alone) == texts(child)


def test_a_linked_thinking_session_is_embedded_once_with_its_notes(agent, person, follow, repository):
    log = Coder()
    for prompt, thought in (("Why slow?", "The cache."), ("And now?", "The index.")):
        log.prompt(prompt)
        end = log.begin_call("mcp__think__sequentialthinking", {"thought": thought})
        end(json.dumps(agent.think(thought)))
    person.veto(agent.id, 1, "It is warm.")
    session_id = follow()[0]["session"]["id"]
    (child,) = exported(repository, session_id)["subagent_trajectories"]
    assert (child["trajectory_id"], ours(child)["kind"]) == (agent.id, "thinking")
    assert texts(child)[:2] == ["The cache.", "The index."] and len(steps(child, "veto")) == 1
    (child,) = exported(repository, session_id, scope="turn", at=2)["subagent_trajectories"]
    assert texts(child) == ["The index."]


def test_calls_that_share_an_id_are_told_apart(home, repository, checkout, tmp_path):
    document = json.loads(formats.render(repository, repository.require(checkout), formats.Choices(form="json")).text)
    for place, action in enumerate(document["actions"]):
        action["call"] = "c#2" if place == 1 else "c"
    (path := tmp_path / "script.json").write_text(json.dumps(document))
    (copy,) = bring_in(home, path).sessions
    found = calls(exported(repository, copy))[:3]
    assert [(each["tool_call_id"], ours(each).get("call_id")) for each in found] == [
        ("c", None),
        ("c#2", None),
        ("c#3", "c"),
    ]


def test_tokens_are_given_only_for_the_whole(home, repository):
    log = Coder(START, 1)
    log.prompt("Hello.")
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}
    message = {"id": "m1", "content": [{"type": "text", "text": "Hi."}], "usage": usage}
    log.write({"sessionId": "c1", "uuid": "u9", "type": "assistant", "message": message})
    session_id = imported(home, log)
    totals = {"total_prompt_tokens": 100, "total_completion_tokens": 5, "total_cached_tokens": 90}
    assert exported(repository, session_id)["final_metrics"].items() > totals.items()
    assert list(exported(repository, session_id, scope="turn", at=1)["final_metrics"]) == ["total_steps"]


def test_an_empty_session_has_one_step_that_says_so(home, repository, tmp_path):
    (path := tmp_path / "empty.json").write_text('{"format": 1, "session": {"id": "k3x9f2"}, "thoughts": []}')
    bring_in(home, path)
    assert texts(exported(repository, "k3x9f2")) == ["Nothing is recorded here."]


def assert_nothing_is_lost(repository, session_id):
    session, document = repository.require(session_id), exported(repository, session_id)
    found = list(trajectories(document))
    thoughts = [step for each in found for step in steps(each, "prompt", "native", "said", "thought", "card")]
    assert sorted(texts({"steps": thoughts})) == sorted(at_home(session)(e.text) for e in session.thoughts.values())
    assert sum("extra" in call for each in found for call in calls(each)) == len(session.all(ToolCall))
    notes = [ours(step) for each in found for step in steps(each, "note", "veto", "answer")]
    assert sorted(each["text"] for each in notes) == sorted(each.text for each in session.all(Note))
    exported(repository, session_id, winning=True)
    for branch in session.branches.values():
        for at in branch.thoughts[-1:]:
            exported(repository, session_id, scope="branch", at=at)
            if session.conversation:
                exported(repository, session_id, scope="turn", at=at, winning=True)


@given(stories)
def test_any_thinking_session_is_valid_and_whole(story):
    with fresh_agent() as agent:
        act_out(agent, story)
        assert_nothing_is_lost(agent.dispatcher.repository, agent.id)


def test_the_fixtures_are_valid_and_whole(agent, home, repository, checkout):
    play_demo(agent)
    for session_id in (agent.id, checkout, *bring_in(home, FROZEN / "export-1.json").sessions):
        assert_nothing_is_lost(repository, session_id)


@needs_outside_data
@pytest.mark.parametrize("path", REAL_LOGS, ids=lambda path: path.name)
def test_a_real_log_is_valid_and_whole(home, repository, path):
    for session_id in bring_in_real(home, path):
        assert_nothing_is_lost(repository, session_id)


@pytest.mark.parametrize(
    ("name", "form"), [("a.atif.json", "atif"), ("A.ATIF.JSON", "atif"), ("atif.json", "json"), ("a.atif", "markdown")]
)
def test_the_suffix_is_told_from_that_of_json(name, form):
    assert formats.form_of(Path(name)) == form


def test_the_command_takes_the_format_or_the_suffix(home, checkout, tmp_path):
    printed = run(home, "export", checkout, "--format", "atif").stdout
    run(home, "export", checkout, "-o", tmp_path / "run.atif.json")
    assert json.loads(printed)["trajectory_id"] == checkout
    assert (tmp_path / "run.atif.json").read_text(encoding="utf-8") == printed
