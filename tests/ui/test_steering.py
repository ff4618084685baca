"""What the person types, and what reaches the model or a file."""

import json
from pathlib import Path

import pytest

from tests.support.demo import play_demo
from tests.support.screen import WIDE, watching
from think_tui.config.settings import Settings, UiSettings

pytestmark = pytest.mark.anyio


def heard(reply):
    return [(each["kind"], each["on"], each["text"]) for each in reply.get("human", ())]


async def test_a_note_typed_in_one_burst_is_queued_then_delivered_once(home, agent):
    agent.chain("One.", "Two.")
    async with watching(home) as screen:
        await screen.press("k", "n", *"quit paging [x]", "ctrl+j", *"now", "enter")
        assert "1 note queued" in screen.text
        assert heard(agent.think("Three.", 3)) == [("note", 1, "quit paging [x]\nnow")]
        assert heard(agent.think("Four.", 4)) == []
        await screen.settle()
        assert "delivered" in screen.text and "queued" not in screen.text


async def test_notes_are_edited_withdrawn_and_kept_private(home, agent):
    agent.think("One.")
    async with watching(home) as screen:
        await screen.press("n", *"Draft", "enter", "N", *" two", "enter")
        await screen.press("n", *"Oops", "enter", "u")
        await screen.press("n", *"Mine", "tab", "enter")
        await screen.press("n", *"Never mind", "escape", "n", "enter")
        assert "blank" in screen.text
    assert heard(agent.think("Two.")) == [("note", 1, "Draft two")]
    assert [(each["text"], each["state"]) for each in agent.export["notes"][1:]] == [("Mine", "private")]


@pytest.mark.parametrize(("alerts", "bells"), [("bell", 1), ("off", 0)])
async def test_a_question_elsewhere_draws_attention_without_taking_a_half_typed_note(home, agents, alerts, bells):
    mine, other, rung = agents(), agents(), []
    mine.think("One.")
    async with watching(home, settings=Settings(ui=UiSettings(alerts=alerts))) as screen:
        screen.app.bell = lambda: rung.append(1)
        await screen.press("n", *"Half")
        asking = other.start("ask_human", question="When?", options=["Now", "Tonight"])
        mine.think("Two.")
        await screen.settle()
        await screen.press(*" typed", "enter")
        assert len(rung) == bells and "waiting for an answer" in screen.text.lower()
        await screen.press("a", "down", "enter")
        assert asking.poll()["human"][0]["text"] == "Tonight"
    assert heard(mine.think("Three.")) == [("note", 1, "Half typed")]


async def test_pause_step_veto_and_quitting(home, agent, person):
    agent.think("One.")
    async with watching(home) as screen:
        await screen.press("p")
        second = agent.start("think", thought="Two.")
        await screen.settle()
        assert "PAUSED" in screen.text and "HELD" in screen.text
        await screen.press("x", *"Wrong", "enter", ".")
        assert heard(second.poll()) == [("veto", 2, "Wrong")]
        third = agent.start("think", thought="Three.")
    assert third.poll() is None
    person.resume(agent.id)
    assert third.poll()["thoughtNumber"] == 3


async def test_a_loop_raises_an_alert(home, agent):
    async with watching(home) as screen:
        for _ in range(3):
            agent.think("Check the pool.", 1)
        await screen.settle()
        assert "LOOP" in screen.text


async def test_a_note_whose_agent_has_gone_says_so(home, agent):
    agent.think("One.")
    agent.close()
    async with watching(home, WIDE) as screen:
        await screen.press("n", *"Hello?", "enter")
        assert "its agent has gone" in screen.text


async def test_export_offers_a_file_here_and_never_overwrites_silently(home, agent):
    play_demo(agent)
    async with watching(home) as screen:
        await screen.press("e", "enter")
        (path,) = Path.cwd().iterdir()
        assert "The mail provider" in path.read_text() and "Look at the worker." in path.read_text()
        path.write_text("Mine.")
        await screen.press("e", "enter")
        assert "exists" in screen.text and path.read_text() == "Mine."
        await screen.press("tab", "enter")
        assert json.loads(path.with_suffix(".json").read_text())["session"]["id"] == agent.id
        await screen.press("e", *"missing/x.md", "enter")
        assert "Cannot write" in screen.text


async def test_copying_a_thought_a_branch_the_path_and_the_address(home, agent):
    play_demo(agent)
    async with watching(home, WIDE) as screen:
        copied = []
        for keys in (("g", "]", "j", "y"), ("Y",), ("w", "ctrl+y"), ("U",)):
            await screen.press(*keys)
            copied.append(screen.app.clipboard)
        thought, branch, path, address = copied
        assert thought == agent.session.thoughts[2].text
        assert thought in branch and "Their log" in branch and "schedulers" not in branch
        assert "### Conclusion" in path and "provider" not in path.partition("### Ruled out")[0]
        assert address.partition("?token=")[2] == (home / "token").read_text() not in screen.text


@pytest.mark.parametrize(("options", "answer"), [(["Now", "Tonight"], "Tonight"), (["4", "8"], "2")])
async def test_a_typed_number_picks_an_option_unless_the_options_are_numbers(home, agent, options, answer):
    agent.think("One.")
    async with watching(home) as screen:
        asking = agent.start("ask_human", question="Which?", options=options)
        await screen.settle()
        await screen.press("a", "2", "enter")
        assert asking.poll()["human"][0]["text"] == answer


async def test_a_veto_takes_one_row_and_overturns_an_audit(home, agent):
    agent.chain("One.", "Two.")
    agent.audit([1, 2])
    async with watching(home) as screen:
        await screen.press("x", *"Too risky", "enter", "g")
        assert screen.text.count("Too risky") == 1
        await screen.press("w")
        assert "audit overturned" in screen.text
