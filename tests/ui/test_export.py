"""The export dialog, and copying."""

import json
import threading
from pathlib import Path

import pytest
from textual import events

from tests.support.checkout import Coder, write_checkout
from tests.support.clients import until
from tests.support.data import HOSTILE
from tests.support.demo import play_demo
from tests.support.files import bring_in
from tests.support.golden import check_golden
from tests.support.screen import NARROW, WIDE, watching
from think_tui.config.settings import Settings, UiSettings
from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.text.display import counted

pytestmark = pytest.mark.anyio
TALL = (60, 45)
TOKEN = "gh" + "p_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3oR6"
SCOPE, CONTENT, SECRETS, PRIVATE = (["down"] * rows for rows in (2, 3, 4, 5))


def written():
    (path,) = Path.cwd().iterdir()
    return path


def count_of(screen):
    """What must be said of the copy. Its graph may repeat a secret."""
    count = sum(map(screen.app.clipboard.count, ("[secret]", "#91;secret#93;")))
    assert count
    return f"{counted(count, 'secret')} masked"


@pytest.mark.usefixtures("still_clock")
@pytest.mark.parametrize(
    ("name", "size", "look", "keys"),
    [
        ("60-dark", TALL, {}, ["e", *SCOPE, "right"]),
        ("80-dark", NARROW, {}, ["w", "e"]),
        ("80-plain", NARROW, {"glyphs": "ascii", "color": False}, ["e", "tab"]),
        ("132-light", WIDE, {"theme": "light"}, ["m", "e", *SECRETS]),
    ],
)
async def test_how_it_looks(home, name, size, look, keys):
    bring_in(home, write_checkout(project=Path("/shop"), start=1_789_999_000, pace=5).path)
    async with watching(home, size, Settings(ui=UiSettings(**look))) as screen:
        await screen.press(*keys)
        check_golden(Path(__file__).with_name("snapshots") / f"export-{name}.txt", screen.snapshot())


@pytest.mark.parametrize("form", formats.SUFFIXES)
async def test_a_typed_suffix_picks_the_format(home, agent, repository, form):
    play_demo(agent)
    async with watching(home) as screen:
        await screen.press("e", *f"my notes{formats.SUFFIXES[form]}", "enter", "g")
        assert screen.at == 1
    assert written().name == f"my notes{formats.SUFFIXES[form]}"
    assert written().read_text() == formats.render(repository, agent.session, Choices(form=form)).text


async def test_a_name_without_a_suffix_keeps_the_chosen_format_and_can_be_typed_on_any_row(home, agent):
    agent.think("One.")
    async with watching(home) as screen:
        await screen.press("e", "down", " ", *"my run", "enter")
    assert written().name == "my run" and json.loads(written().read_text())["session"]["id"] == agent.id


async def test_secrets_are_masked_and_counted_unless_kept_and_json_says_that_it_keeps_them(home, agent):
    agent.chain("Push it.", f"Use {TOKEN} for that.")
    async with watching(home, WIDE) as screen:
        await screen.press("e")
        shown = screen.text
        await screen.press("ctrl+y")
        assert count_of(screen) in shown and count_of(screen) in screen.text and "Use " in screen.app.clipboard
        assert TOKEN not in screen.app.clipboard
        await screen.press("e", *SECRETS, "right", "ctrl+y")
        assert "not masked" in screen.text and TOKEN in screen.app.clipboard
        await screen.press("e", "tab")
        assert "JSON is exact" in screen.text and "not masked" in screen.text
        await screen.press("shift+tab", "enter")
    assert TOKEN not in written().read_text()


async def test_a_secret_in_the_title_stays_out_of_the_name(home, agent):
    agent.think("One.", goal=f"Try {TOKEN}")
    async with watching(home) as screen:
        await screen.press("e", "enter")
    assert TOKEN[4:20].lower() not in written().name


async def test_private_notes_are_left_out_unless_asked_for_and_it_says_which(home, agent):
    play_demo(agent)
    async with watching(home) as screen:
        await screen.press("n", "tab", *"For my eyes.", "enter", "e")
        assert "no private notes" in screen.text
        await screen.press("tab")
        assert "● JSON" in screen.text and "with private notes" in screen.text
        await screen.press("shift+tab", "enter")
        await screen.press("e", *PRIVATE, "right")
        assert "with private notes" in screen.text
        await screen.press("ctrl+y")
        assert "For my eyes." in screen.app.clipboard and "with private notes" in screen.text
    assert "For my eyes." not in written().read_text()


async def test_the_turn_at_the_cursor_and_a_choice_that_waits_while_it_does_not_apply(home):
    bring_in(home, write_checkout().path)
    async with watching(home) as screen:
        await screen.press("g", "e", *SCOPE, "right", "tab")
        assert "● session  – turn 1" in screen.text
        await screen.press("shift+tab", "enter")
    assert written().name.endswith("-turn-1.md")
    assert "TestCheckout is flaky." in written().read_text() and "goroutine" not in written().read_text()


async def test_a_thinking_session_has_branches_but_no_turns(home, agent):
    play_demo(agent)
    async with watching(home) as screen:
        await screen.press("g", "]", "j", "e")
        assert "– turn" in screen.text and "no turns here" in screen.text
        await screen.press(*SCOPE, "right", "enter")
    assert "Their log" in written().read_text() and "schedulers" not in written().read_text()


async def test_w_preselects_winning(home, agent):
    play_demo(agent)
    async with watching(home) as screen:
        await screen.press("w", "e", "enter")
    assert (
        written().name.endswith("-winning.md") and "provider" not in written().read_text().partition("### Ruled out")[0]
    )


async def test_the_mouse_chooses_and_scrolls(home, agent):
    play_demo(agent)
    async with watching(home) as screen:
        await screen.press("e")
        for words in ("JSON", "main line", "leave out"):
            await screen.pilot.click(offset=screen.place_of(words))
            await screen.settle()
        assert all(each in screen.text for each in ("● JSON", "● session", "● leave out", ".json", '"format": 1'))
        await screen.pilot._post_mouse_events([events.MouseScrollDown], offset=(20, 12))
        await screen.settle()
        assert '"format": 1' not in screen.text and '"title"' in screen.text


async def test_the_preview_keeps_up_and_keeps_its_place_and_the_file_is_newer_still(home, agent):
    agent.chain(*(f"Idea {each}x." for each in range(30)))
    async with watching(home) as screen:
        await screen.press("e")
        await screen.press("pagedown", "pagedown")
        before = screen.text.split("\n")
        agent.think("A late one. " * 100)
        await until(lambda: screen.text.split("\n")[7] != before[7])
        assert screen.text.split("\n")[8:20] == before[8:20] and "Idea 0x." not in screen.text
        agent.think("The very last.")
        await screen.press("enter")
    assert "The very last." in written().read_text()


async def test_the_preview_shows_all_of_any_text_as_text(home, agent):
    agent.chain(*HOSTILE, "start " + "界word " * 1500 + "finish")
    async with watching(home) as screen:
        await screen.press("e", "tab")
        pages = [screen.text]
        while "% ─" in pages[-1]:
            await screen.press("pagedown")
            pages.append(screen.text)
        seen = "\n".join(pages)
        assert "[@click=app.quit]x[/]" in seen and "finish" in seen and "\x9b" not in seen and "\u202e" not in seen
        await screen.press("ctrl+home")
        assert screen.text == pages[0]
        await screen.press("ctrl+end")
        assert screen.text == pages[-1]


@pytest.mark.parametrize("cancels", [False, True])
async def test_keys_work_while_a_long_document_is_made(home, agent, monkeypatch, cancels):
    agent.think("One.")
    may_go, document_of = threading.Event(), formats.document_of
    monkeypatch.setattr(formats, "document_of", lambda material: may_go.wait(20) and document_of(material))
    async with watching(home) as screen:
        for key in ("e", "a", "enter", "b", *["escape"] * cancels):
            screen.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await screen.pilot.pause()
        await until(lambda: screen.app.screen is screen.app.main if cancels else "enter write" not in screen.text)
        assert ("Preparing" in screen.text) != cancels and not list(Path.cwd().iterdir())
        may_go.set()
        await screen.settle()
    assert [each.name for each in Path.cwd().iterdir()] == ([] if cancels else ["a"])


async def test_a_session_that_was_deleted_meanwhile_is_not_written(home, agent, repository):
    agent.think("One.")
    async with watching(home) as screen:
        await screen.press("e")
        repository.delete(agent.id)
        await screen.press("enter")
        assert "does not exist" in screen.text and not list(Path.cwd().iterdir())


async def test_a_copied_row_is_exact_and_a_branch_or_session_is_masked(home, agent):
    agent.chain("Push it.", f"Use {TOKEN} for that.")
    async with watching(home) as screen:
        await screen.press("y")
        assert screen.app.clipboard == f"Use {TOKEN} for that."
        for key in ("Y", "ctrl+y"):
            await screen.press(key)
            assert "for that." in screen.app.clipboard and TOKEN not in screen.app.clipboard
            assert count_of(screen) in screen.text


async def test_a_long_session_is_copied_when_it_is_ready(home, agent):
    with agent.dispatcher.repository.writing():
        agent.chain(*(f"Idea {each}x." for each in range(510)), f"Use {TOKEN} for that.")
    async with watching(home) as screen:
        await screen.press("ctrl+y")
        await until(lambda: "Copied the session" in screen.text)
        assert "Idea 509x." in screen.app.clipboard and TOKEN not in screen.app.clipboard


async def test_a_branch_and_the_turn_of_a_linked_thinking_session(home, agent, follow):
    log = Coder()
    log.prompt("Say hello.")
    log.say("Hello there.")
    log.prompt("Why is it slow?")
    for text, more in (
        ("It may be the index.", {}),
        (f"Ask with {TOKEN}.", {"branchFromThought": 1, "branchId": "api"}),
    ):
        answer = log.begin_call("mcp__think-tui__think", {"thought": text})
        answer(json.dumps(agent.think(text, **more)))
    (conversation,) = follow()
    async with watching(home, WIDE) as screen:
        screen.app.view.open(conversation["session"]["id"])
        await screen.press("G", "Y")
        assert screen.app.view.owner.id == agent.id != screen.app.session.id
        assert "Copied branch api" in screen.text and count_of(screen) in screen.text
        assert "Ask with" in screen.app.clipboard and TOKEN not in screen.app.clipboard
        await screen.press("k", "y")
        assert "Copied branch api" in screen.text and TOKEN not in screen.app.clipboard
        await screen.press("e", *SCOPE, "right", "ctrl+y")
        assert "Copied turn 2" in screen.text and "Hello there." not in screen.app.clipboard
        await screen.press("e", *SCOPE, "left", "enter")
    assert "Ask with" in written().read_text() and "Why is it slow?" not in written().read_text()
