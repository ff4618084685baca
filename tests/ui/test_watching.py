"""Following, moving about and reading."""

import re
from pathlib import Path

import pytest

from tests.setup.test_misses import Working
from tests.support.agent import texts
from tests.support.data import HOSTILE, RECORDINGS, needs_outside_data, write_jsonl
from tests.support.demo import play_demo
from tests.support.processes import wait_for
from tests.support.screen import NARROW, WIDE, watching
from think_tui.cli import main
from think_tui.config.settings import Settings, UiSettings
from think_tui.ingest.follower import Follower
from think_tui.ui.keys import COMMANDS

pytestmark = pytest.mark.anyio


async def test_it_follows_until_the_person_moves_and_then_keeps_their_place(home, agent, agents):
    async with watching(home) as screen:
        assert "think-tui setup claude" in screen.text
        agent.chain(*(f"Fact {number}." for number in range(1, 41)))
        await screen.settle()
        assert screen.at == 40 and "Fact 40." in screen.text

        await screen.press(*"k" * 20)
        place = screen.place_of("❯")
        agent.think("A fork far above.", 41, branchFromThought=2, branchId="early")
        agent.think("Fact 42.", 42)
        agents().think("Another task.", 1)
        await screen.settle()
        assert (screen.at, screen.place_of("❯")) == (20, place)
        assert "2 new, 1 new session" in screen.text

        await screen.press("G")
        assert screen.app.session.title == "Another task."
        agent.think("A third task.", 1)
        await screen.settle()
        assert screen.app.session.title == "A third task."


async def test_folding_and_jumping(home, agent):
    play_demo(agent)
    async with watching(home, WIDE) as screen:
        await screen.press("g", "]", "h")
        assert "✗ Their log shows" not in screen.text and "▸ ✗ provider" in screen.text
        await screen.press("l", "j", "j")
        assert screen.at == 3 and "✗ Their log shows" in screen.text
        await screen.press("z")
        assert "▸ ✗ provider" in screen.text
        await screen.press("/", *"schedulers replica", "enter")
        assert screen.at == 4
        await screen.press("r")
        assert screen.at == 5 and "Changed from 4" in screen.text
        await screen.press("w")
        assert [row.item.id for row in screen.app.view.outline.rows[:-1]] == [1, 5, 7, 8]


async def test_search_jumps_into_another_session_and_a_folded_branch(home, agent):
    play_demo(agent)
    agent.think("Another task.", 1)
    async with watching(home) as screen:
        await screen.press("/", *"reqests separate")
        assert "dead end" in screen.text
        await screen.press("enter")
        assert screen.at == 3 and "invoice twice" in screen.app.session.title


async def test_playback_shows_the_tree_as_it_stood(home, agent):
    play_demo(agent)
    async with watching(home, WIDE) as screen:
        await screen.press("P", ".", ".")
        assert "PLAYBACK 3 of" in screen.text and "dead end" not in screen.text
        await screen.press(".")
        assert "dead end" in screen.text and "Two schedulers" not in screen.text
        await screen.press(",", ",")
        assert screen.at == 2
        await screen.press("escape")
        assert "PLAYBACK" not in screen.text and "Two schedulers" in screen.text


async def test_the_mouse_selects_folds_and_opens(home, agent):
    agent.think("An older task.", 1)
    play_demo(agent)
    async with watching(home, WIDE) as screen:
        for words, check in (
            ("The mail provider", lambda: screen.at == 2),
            ("✗ provider", lambda: "▸ ✗ provider" in screen.text),
            ("An older task", lambda: screen.app.session.title == "An older task."),
        ):
            await screen.pilot.click(offset=screen.place_of(words))
            await screen.settle()
            assert check(), words


async def test_sessions_are_filtered_renamed_and_deleted(home, agents, repository):
    agents(client="codex", directory="/blog").chain("Fix the feed.", "It is the encoding.")
    agents(client="claude-code").think("Slow checkout.", 1)
    async with watching(home) as screen:
        for query in ("client:codex", "project:blog", "encoding"):
            await screen.press("s", *query)
            assert [each.title for each in screen.app.screen.choices.entries] == ["Fix the feed."]
            await screen.press("escape")
        await screen.press(":", *"fix the feed", "enter", "R", *"Feeds", "enter")
        assert screen.app.session.title == "Feeds"
        await screen.press("D", "enter", "escape")
        assert len(texts(repository)) == 2
        await screen.press("D", "y")
        assert texts(repository) == [["Slow checkout."]] and "Slow checkout." in screen.text


async def test_help_and_the_palette_find_and_run_actions_under_the_users_keys(home, agent):
    agent.think("One.")
    async with watching(home, settings=Settings(keys={"note": ("m",)})) as screen:
        assert "m note" in screen.text
        await screen.press("?", *"veto")
        assert "Veto this thought" in screen.text and "Quit" not in screen.text
        await screen.press("escape", "ctrl+p")
        assert {each.id for each in screen.app.screen.choices.entries} == {*COMMANDS, agent.id}
        await screen.press(*"pause", "enter")
        assert "PAUSED" in screen.text
        await screen.press("n", "m")
        assert "Note on 1" in screen.text


@pytest.mark.parametrize(
    ("story", "size"),
    [("none", NARROW), ("question", NARROW), ("question", (1, 1)), ("hostile", WIDE), ("hostile", (30, 8))],
)
async def test_no_key_crashes_at_any_size_and_no_text_commands_the_terminal(home, agent, person, size, story):
    if story == "question":
        agent.call("ask_human", question=HOSTILE[0], options=list(HOSTILE))
    for number, text in enumerate(HOSTILE if story == "hostile" else (), 1):
        agent.think(text, number, goal=HOSTILE[0] + text, branchFromThought=1, branchId=text, revisesThought=number - 1)
        person.note(agent.id, number, text)
    async with watching(home, size) as screen:
        for action in COMMANDS.values():
            if action.id not in ("quit", "editor"):
                await screen.press(action.keys[0])
                assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\u2066]", screen.text)
                if screen.app.screen is not screen.app.main:
                    await screen.press("escape")
        assert screen.app.is_running


@pytest.mark.parametrize("text", ["list[int] and [/api/x]", "[@click=app.quit]x[/]", "Vec<String> &#x202e;"])
async def test_brackets_show_as_typed_in_title_row_and_detail(home, agent, text):
    agent.think(text)
    async with watching(home) as screen:
        assert screen.text.count(text) == 4


@needs_outside_data
async def test_recordings_replay_into_a_running_ui_and_stay_readable(home):
    async with watching(home) as screen:
        for path in RECORDINGS:
            main(["replay", str(path)])
            await screen.settle()
            outline = screen.app.view.outline
            assert screen.at == outline.session.latest.number
            assert outline.session.id == screen.app.overview.latest.id
            assert max(row.depth for row in outline.rows) <= 3


async def test_ascii_glyphs_and_no_colour(home, agent, monkeypatch):
    play_demo(agent)
    monkeypatch.setenv("NO_COLOR", "1")
    async with watching(home, WIDE, Settings(ui=UiSettings(glyphs="ascii"))) as screen:
        for keys in ("", "k", "k", "S", "q?"):
            await screen.press(*keys)
            assert screen.text.isascii(), {each for each in screen.text if not each.isascii()}
            colours = {
                own for strip in screen.strips for each in strip for own in (each.style.color, each.style.bgcolor)
            }
            assert all(each is None or each.is_default for each in colours)


async def test_a_fold_counts_what_it_hides_and_a_comparison_starts_at_the_fork(home, agent):
    agent.chain("Before the fork.", "At the fork.", "On the trunk.")
    agent.think("On the branch.", 4, branchFromThought=2, branchId="outer")
    async with watching(home) as screen:
        await screen.press("c")
        assert "On the trunk." in screen.text and "On the branch." in screen.text and "the fork." not in screen.text
        agent.think("Deeper.", 5, branchFromThought=4, branchId="inner")
        await screen.press("escape", "z")
        assert "1 step + 1 nested" in screen.text


async def test_the_welcome_waits_for_the_first_look_at_the_logs(home, repository):
    async with watching(home) as screen:
        screen.app.ui.follower = follower = Follower(home, Settings(), Path.cwd())
        await screen.press("j")
        assert "Looking for conversations" in screen.text and "No thoughts yet" not in screen.text
        while follower.read_round(repository):
            pass
        await screen.press("j")
        screen.app.ui.follower = None
        assert "No thoughts yet" in screen.text


async def test_help_opens_on_ten_actions_and_a_search_finds_each_once(home):
    async with watching(home) as screen:
        await screen.press("?")
        assert screen.text.count("Start here") == 10
        await screen.press(*"export")
        assert "Start here" not in screen.text and screen.text.count("Export: preview") == 1


async def test_calls_that_passed_no_hook_and_an_unknown_log_stay_on_the_status_line(home):
    main(["setup", "claude", "--hooks"])
    log = Working().work()
    write_jsonl(log.path.with_name("new.jsonl"), [{"kind": "unknown", "version": "9.0.0"}])
    async with watching(home, WIDE, follow=True) as screen:
        wait_for(lambda: not screen.app.ui.follower.is_starting)
        await screen.settle()
        assert "NOT HOOKED" in screen.text and "unknown log: see doctor" in screen.text
        assert "did not see these calls of Claude Code 2.1.400" in screen.text
