"""Costs, the stats screen, suggested lessons, and errors that came up before."""

import time

import pytest

from tests.support.priced import Priced, struggle_and_dead_end
from tests.support.recurring import stumble
from tests.support.screen import WIDE, watching
from think_tui.session.turns import Struggle
from think_tui.steering.lessons import project_of
from think_tui.store import lessons

pytestmark = pytest.mark.anyio
DAY = 86400


def flat(screen):
    return " ".join(screen.text.replace("│", " ").split())


async def test_the_answer_a_turn_a_struggle_and_a_dead_end_say_what_they_cost(home, follow):
    struggle_and_dead_end(Priced())
    follow()
    async with watching(home, (100, 60)) as screen:
        for words in (
            "Cost: $11.00, an estimate at API prices.",
            "about $11.00",
            "Undone (about $3.00)",
            "$3.00 fixed",
        ):
            assert words in flat(screen)
        await screen.press("S", "z", "g")
        seen = ""
        for _ in range(14):
            seen += flat(screen)
            await screen.press("l", "j")
        for words in ("This turn cost $5.00", "It cost $3.00", "This dead end cost $3.00"):
            assert words in seen


async def test_an_unknown_model_shows_no_amount(home, follow):
    log = Priced()
    log.model = "house-model-7"
    struggle_and_dead_end(log)
    follow()
    async with watching(home, WIDE) as screen:
        assert "Cost: not known" in screen.text and "$0" not in screen.text
        await screen.press("$")
        assert "no price" in screen.text and "$0" not in screen.text


@pytest.mark.parametrize("size", [(60, 45), (80, 24), WIDE, (30, 10)])
async def test_stats_have_bars_and_lead_to_the_struggle(home, follow, size):
    struggle_and_dead_end(Priced("old").starting(time.time() - 3 * DAY))
    for name, age in (("older", 20 * DAY), ("new", 60)):
        log = Priced(name).starting(time.time() - age)
        log.prompt("Tidy up.")
        log.say("Tidied.")
    follow()
    async with watching(home, size) as screen:
        await screen.press("$")
        if size[1] > 10:
            for words in (
                "the last 7 days",
                "$12.00",
                "2 conversations",
                "Cost by day",
                "█",
                "claude-code",
                "test_total fails",
            ):
                assert words in screen.text
            await screen.press("p", "tab")
            assert "$13.00" in screen.text and "Tokens by day" in screen.text
        await screen.press("enter")
        assert screen.app.session.conversation == "old" and isinstance(screen.app.view.row.item, Struggle)


async def test_stats_open_on_a_period_that_has_something(home, follow):
    async with watching(home) as screen:
        await screen.press("$")
        assert "There is no conversation" in screen.text
        struggle_and_dead_end(Priced().starting(time.time() - 400 * DAY))
        follow()
        await screen.press("escape", "$")
        assert "all time" in screen.text and "$11.00" in screen.text


async def test_a_suggestion_is_dismissed_brought_back_and_reworded(home, follow, repository):
    stumble("one", 1)
    stumble("two", 2)
    follow()
    async with watching(home) as screen:
        await screen.press("L")
        assert "It worked in 2 conversations" in screen.text and "Suggested: Use `cd src && go test" in screen.text
        await screen.press("d")
        assert "Suggested" not in screen.text
        await screen.press("u", "enter")
        assert lessons.of_project(repository.db, project_of(repository.db)) == []
        await screen.press(*" Always.", "enter", "escape", "L")
        assert "Suggested" not in screen.text
    (kept,) = lessons.of_project(repository.db, project_of(repository.db))
    assert kept.text.endswith("Use `cd src && go test ./...` instead. Always.")


async def test_a_failing_row_says_that_it_came_up_before_and_goes_there(home, follow):
    stumble("one", 1)
    stumble("two", 2)
    follow()
    async with watching(home, (100, 40)) as screen:
        await screen.press("S", "g", "E")
        assert "This row has no error" in screen.text
        await screen.press(">")
        assert "seen before" in screen.text
        assert "came up in 1 earlier conversation" in flat(screen) and "`cd src && go test ./...` worked" in flat(
            screen
        )
        await screen.press("E")
        assert (screen.app.session.conversation, screen.app.view.row.item.text) == ("one", "go test ./...")
        assert "seen before" not in screen.text
