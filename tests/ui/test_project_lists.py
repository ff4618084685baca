"""Breakpoints and lessons in the UI."""

from pathlib import Path

import pytest

from tests.support.checkout import write_checkout
from tests.support.data import HOSTILE
from tests.support.files import bring_in
from tests.support.golden import check_golden
from tests.support.screen import NARROW, watching
from think_tui.config.settings import Settings
from think_tui.session.activity import ToolCall
from think_tui.session.records import Note, Nudge
from think_tui.steering import breakpoints, lessons
from think_tui.store import breakpoints as stored
from think_tui.store import places
from think_tui.store.breakpoints import Breakpoint
from think_tui.ui.keys import COMMANDS, Keymap

pytestmark = pytest.mark.anyio
TALL = (60, 45)


@pytest.fixture
def shop(home, repository, still_clock):
    bring_in(home, write_checkout(project=Path("/shop"), start=1_789_999_000, pace=5).path)
    return places.of(repository.db, "/shop")


@pytest.fixture
def here(repository):
    return places.of(repository.db, Path.cwd())


@pytest.fixture
def agents_place(repository):
    return places.of(repository.db, "/shop")


def points(repository, place):
    return [each._replace(id=0, project="", created=0.0) for each in stored.of_project(repository.db, place.project)]


def texts(repository, place):
    return [each.text for each, _ in lessons.with_fit(repository.db, place.project)]


async def go_to(screen, wanted):
    session = screen.app.session
    screen.app.view.go_to(next(each for each in session.remarks.values() if wanted(session, each)))
    await screen.settle()


def call_that(wanted):
    return lambda session, each: isinstance(each, ToolCall) and wanted(session.story.steps[each.id])


def check(screen, name, size):
    assert {strip.cell_length for strip in screen.strips} == {size[0]}
    check_golden(Path(__file__).with_name("snapshots") / f"{name}-{size[0]}-dark.txt", screen.snapshot())


@pytest.mark.parametrize("size", [TALL, NARROW])
async def test_the_breakpoints_and_their_form(home, repository, shop, size):
    held = breakpoints.add(repository.db, shop, Breakpoint(command="rm -r"))
    breakpoints.add(repository.db, shop, Breakpoint(path="migrations", deny="Write a new migration."))
    breakpoints.add(repository.db, shop, Breakpoint(rule="test_removed"))
    stored.count_hit(repository.db, held.id, "sess01")
    async with watching(home, size) as screen:
        await go_to(screen, call_that(lambda step: step.check == "failed"))
        await screen.press("b")
        assert "1 hit " in screen.text and "No client has our hook" in screen.text
        check(screen, "breakpoints", size)
        await screen.press("enter")
        check(screen, "breakpoint-form", size)


@pytest.mark.parametrize("size", [TALL, NARROW])
async def test_the_lessons(home, repository, shop, size):
    for text in ("An old one. " * 160, "Run the tests with make test.", "The staging database is shared. " * 2):
        lessons.add(repository.db, shop.project, text)
    async with watching(home, size) as screen:
        await go_to(screen, call_that(lambda step: step.refusal))
        await screen.press("L")
        assert screen.text.count("no longer fits") == 1
        check(screen, "lessons", size)
        await screen.press("enter")
        assert "The user refused the edit of pty_test.go" in texts(repository, shop)[0]
        assert "Keep this" not in screen.text


async def test_the_offer_fits_the_row_and_goes_to_the_sessions_project(home, repository, shop, here):
    async with watching(home) as screen:
        for wanted in (lambda step: step.is_applied_edit, lambda step: step.check == "failed"):
            await go_to(screen, call_that(wanted))
            await screen.press("b", "enter", "enter", "escape")
    edit, command = points(repository, shop)
    assert edit == Breakpoint(path="cart/pty_test.go") and command.command.startswith("go test")
    assert points(repository, here) == []


async def test_a_thought_offers_its_words_and_a_nudge_its_rule(home, repository, agent, agents_place):
    agent.think("**Drop the `old` table** and hope.", 1, confidence=2)
    async with watching(home) as screen:
        await screen.press("g", "b", "enter", *" now", "up", "up", "up", "up", *"No.", "enter", "escape")
        await go_to(screen, lambda _, each: isinstance(each, Nudge))
        await screen.press("b", "enter", "enter")
    assert points(repository, agents_place) == [
        Breakpoint(thought="Drop the `old` table now", deny="No."),
        Breakpoint(rule="low_confidence"),
    ]


async def test_adding_editing_removing_and_undoing_with_no_session(home, repository, here):
    async with watching(home) as screen:
        await screen.press("b", "a", "enter")
        assert "at least one condition" in screen.text
        await screen.press(*"rm", "tab", "tab", "tab", "tab", *"stuc", "enter")
        assert "There is no rule" in screen.text
        await screen.press("k", "enter")
        assert "only in the client's log" in screen.text
        await screen.press("enter", *" -r", "enter")
        assert points(repository, here) == [Breakpoint(command="rm -r", rule="stuck")]
        await screen.press("d")
        assert points(repository, here) == [] and "None yet" in screen.text
        await screen.press("u")
        assert points(repository, here) == [Breakpoint(command="rm -r", rule="stuck")]

        await screen.press("escape", "L", "a", "enter")
        assert "blank" in screen.text
        await screen.press(*"One", "enter", "a", *"Two", "enter", "j", "enter", "!", "enter")
        assert texts(repository, here) == ["One!", "Two"]
        await screen.press("d")
        assert texts(repository, here) == ["Two"]
        await screen.press("u")
        assert texts(repository, here) == ["One!", "Two"]


async def test_a_vetoed_thought_and_a_dead_end_are_offered_once(home, repository, agent, person, agents_place):
    agent.think("Cache the totals.", 1, deadEnd="They go stale.")
    agent.think("Add a short sleep.", 2)
    person.veto(agent.id, agent.session.latest.id, "It hides the race.")
    async with watching(home) as screen:
        await screen.press("g", "L", "e", *" Always.", "enter", "escape", "G", "L", "enter", "escape", "L")
        assert "Keep this" not in screen.text
    assert texts(repository, agents_place) == [
        'Vetoed: "Add a short sleep." Why: It hides the race.',
        'Dead end: "Cache the totals." Why: They go stale. Always.',
    ]


async def test_the_note_and_veto_dialogs_remember_on_request(home, repository, agent, agents_place):
    agent.think("Add a short sleep.", 1)
    async with watching(home, TALL) as screen:
        await screen.press("n", *"Once.", "enter", "n", "ctrl+r", "tab", *"Mine.", "enter")
        await screen.press("n", "tab", "ctrl+r", *"Use make.")
        assert "(and as a lesson)" in screen.text and "(private)" not in screen.text
        await screen.press("enter", "g", "x", "ctrl+r", *"It hides it.", "enter", "n", "ctrl+r")
        screen.app.screen.query_one("TextArea").insert("x" * 2000)
        await screen.press("enter")
        assert "The note was kept, but not as a lesson" in screen.text
    assert texts(repository, agents_place) == ['Vetoed: "Add a short sleep." Why: It hides it.', "Use make."]
    assert [each.state for each in agent.session.all(Note)] == ["queued", "private", "queued", "queued", "queued"]


@pytest.mark.parametrize("text", [" ".join(HOSTILE)[:900], "list[int] [/api/x] [@click=app.quit]x"])
async def test_text_stays_text(home, repository, agent, agents_place, text):
    agent.think(text, 1, deadEnd=text)
    breakpoints.add(repository.db, agents_place, Breakpoint(command=text, deny=text))
    lessons.add(repository.db, agents_place.project, text)
    async with watching(home) as screen:
        for keys in (["g", "b"], ["j", "enter"], ["escape", "escape", "L"], ["j"], ["enter"]):
            await screen.press(*keys)
            assert "\x1b" not in screen.text and "\u202e" not in screen.text
            assert text in screen.text or len(text) > 60


def test_every_default_key_gives_way_to_the_users():
    for key in {key for each in COMMANDS.values() for key in each.keys}:
        keymap = Keymap({"note": [key, "f2"]})
        assert [name for name, keys in keymap.keys.items() if key in keys] == ["note"] == [keymap.action(key)]


async def test_a_command_that_lost_its_key_stays_in_the_palette(home, agent):
    agent.think("One.", 1)
    async with watching(home, settings=Settings(keys={"note": ("b", "f2")})) as screen:
        await screen.press("b")
        assert "Note on 1" in screen.text
        await screen.press("escape", ":", *"breakpoints", "enter")
        assert "Breakpoints of shop" in screen.text


async def test_removing_a_breakpoint_says_that_its_call_stays_held(home, hooked, repository, here):
    breakpoints.add(repository.db, here, Breakpoint(command="rm -r"))
    call = hooked().shell("rm -fr build")
    async with watching(home) as screen:
        await screen.press("b", "G", "d")
        assert "`rm -fr build` stays held" in screen.text and not call.advance().is_done
        await screen.press("escape", ".")
    assert call.advance().ran
