"""Marks in the tree, and the list of notes and marks."""

import json
from pathlib import Path

import pytest

from tests.support.checkout import Coder, write_checkout
from tests.support.clients import until
from tests.support.data import HOSTILE
from tests.support.files import bring_in
from tests.support.golden import check_golden
from tests.support.screen import NARROW, WIDE, watching
from tests.ui.test_conversations import TALL, cursor, tree
from think_tui.config.settings import Settings, UiSettings
from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.session.marks import Target
from think_tui.store import marks

pytestmark = pytest.mark.anyio


def listed(screen):
    return [each.annotation.what.kind for each in screen.app.screen.choices.entries]


def line_with(screen, words):
    return next(line for line in tree(screen).split("\n") if words in line)


@pytest.mark.parametrize(("glyphs", "shown"), [("unicode", "★▲▼ "), ("ascii", "*^v ")])
async def test_one_key_goes_round_the_marks_on_one_row(home, agent, glyphs, shown):
    agent.chain("One.", "Two.")
    async with watching(home, settings=Settings(ui=UiSettings(glyphs=glyphs, color=False))) as screen:
        for glyph in shown:
            await screen.press("m")
            agent.think(f"More, after {shown.index(glyph)}.")
            await screen.settle()
            drawn = screen.app.main.thoughts.render_lines(screen.app.main.thoughts.outer_size.region)
            assert next(each.text for each in drawn if "Two." in each.text)[3:6] == f"{glyph} 2"
        assert not agent.session.marks


async def test_every_row_takes_its_own_mark_and_the_marks_survive_an_export(home, follow, person, tmp_path):
    write_checkout()
    session = follow()[0]["session"]["id"]
    person.note(session, 1, "Look here.", private=True)
    async with watching(home, (80, 70)) as screen:
        await screen.press("z", "g")
        count = len(screen.app.view.outline.rows)
        await screen.press(*"mj" * count)
        assert [line[2] for line in tree(screen).split("\n")].count("★") == count
        assert {each.row for each in screen.app.session.marks} == {"thought", "remark", "struggle", "reads"}
        for at in (0, count // 2, count - 1):
            await screen.press("z", "M", "k", *"ind:mark", *["down"] * at)
            entry = screen.app.screen.choices.current
            await screen.press("enter", "m")
            assert screen.app.session.marks[entry.target].kind == "good"
        (path := tmp_path / "export.json").write_text(
            formats.render(screen.app.ui.repository, screen.app.session, Choices(form="json", with_private=True)).text
        )
    bring_in(tmp_path / "other", path)
    async with watching(tmp_path / "other", (80, 70)) as screen:
        await screen.press("z")
        assert sum(line[2] in "★▲" for line in tree(screen).split("\n")) == count
        assert (
            formats.render(screen.app.ui.repository, screen.app.session, Choices(form="json", with_private=True)).text
            == path.read_text()
        )


async def test_a_fold_tells_of_its_marks_and_a_jump_opens_it(home, agent):
    agent.chain("One.", "Two.")
    agent.think("The cache.", 3, branchFromThought=1, branchId="cache")
    agent.think("It is warm.", 4, branchId="cache")
    async with watching(home) as screen:
        await screen.press(*"mmmkmkmm")
        assert "[" not in tree(screen)
        await screen.press("h")
        assert cursor(screen)[2] == "▲" and "[★▼]" in cursor(screen)
        await screen.press(">")
        assert screen.at == 3 and "★ bookmark · Thought 3" in screen.text
        await screen.press(">", ">")
        assert screen.at == 4
        await screen.press("G", "<", "<")
        assert "cache" in cursor(screen)


async def test_a_linked_thought_is_marked_in_its_own_session_and_listed_with_the_conversation(home, agent, follow):
    log = Coder()
    log.prompt("Why is checkout slow?")
    end = log.begin_call("mcp__think__think", {"thought": "Three suspects."})
    end(json.dumps(agent.think("Three suspects.", 1)))
    log.prompt("Go on.")
    conversation = follow()[0]["session"]["id"]
    async with watching(home, TALL) as screen:
        await screen.press("z", "g", "j", "j", "m", "n", *"Name them", "enter", "G", "m", "m", "z")
        assert list(agent.session.marks) == [Target("thought", 1)]
        assert "[★]" in line_with(screen, "Why is checkout")
        await screen.press("S")
        assert "1 note" in screen.text and "Name them" in screen.text
        await screen.press("escape", "M")
        assert sorted(listed(screen)) == ["bookmark", "good", "note"]
        await screen.press(*"kind:book", "enter")
        assert screen.app.session.id == conversation and "Three suspects." in cursor(screen)


async def test_the_list_is_live_and_widens_to_the_project(home, agents, person, repository):
    far, near, own = agents(directory="/elsewhere"), agents(), agents()
    for each in (far, near, own):
        each.chain(*(f"Step {at}." for at in range(600 if each is near else 3)))
        marks.put(repository, each.id, Target("thought", 2), "bad")
    async with watching(home) as screen:
        await screen.press("M")
        person.note(own.id, 1, HOSTILE[0] + " [/b]", private=True)
        await screen.settle()
        assert listed(screen) == ["note", "bad"] and screen.app.screen.choices.index == 1
        await screen.press("ctrl+d")
        assert listed(screen) == ["note"] and not own.session.marks
        await screen.press("ctrl+d")
        assert "Only a mark is removed here" in screen.text
        await screen.press("ctrl+z", "tab")
        await until(lambda: listed(screen) == ["note", "bad", "bad"])
        await screen.press("pagedown", "enter")
        assert (screen.app.session.id, screen.at) == (near.id, 2)
        await screen.press("M", "tab")
        await until(lambda: len(listed(screen)) == 3)
        repository.delete(own.id)
        await screen.settle()
        assert listed(screen) == ["bad"]


async def test_a_mark_goes_with_a_withdrawn_note(home, agent):
    agent.think("One.")
    async with watching(home) as screen:
        await screen.press("n", *"Why?", "enter", "j", "m")
        assert "★" in line_with(screen, "Why?")
        await screen.press("u", "M")
        assert "None yet" in screen.text and agent.export["marks"] == []


async def test_playback_shows_and_takes_the_marks_of_today(home, agent):
    agent.chain("One.", "Two.")
    async with watching(home) as screen:
        await screen.press("m", "P", "m", "m")
        assert screen.app.view.playback.length == 2 and "▲" in line_with(screen, "One.")
        await screen.press(".")
        assert "★" in line_with(screen, "Two.")


async def test_with_no_session_there_is_nothing_to_mark_or_list(home):
    async with watching(home) as screen:
        await screen.press("m")
        assert "no row to mark" in screen.text
        await screen.press("M", "enter", "ctrl+d", "ctrl+z", "tab")
        assert "None yet" in screen.text


@pytest.mark.usefixtures("still_clock")
@pytest.mark.parametrize(
    ("name", "size", "keys"), [("marks", TALL, ""), ("marks", WIDE, ""), ("annotations", NARROW, "M")]
)
async def test_snapshots(home, name, size, keys):
    bring_in(home, write_checkout(project=Path("/shop"), start=1_789_999_000, pace=5).path)
    async with watching(home, size) as screen:
        await screen.press(*"glljmjmmmgh", "G", *"mmkkn", *"Is once enough?", "enter", *"[m>mmm", *keys)
        screen.app.ui.clear_flash()
        screen.app.main.update_bars()
        await screen.settle()
        check_golden(Path(__file__).with_name("snapshots") / f"{name}-{size[0]}-dark.txt", screen.snapshot())
