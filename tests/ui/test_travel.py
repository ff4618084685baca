"""Time travel from the keyboard."""

import os
from pathlib import Path

import pytest

from tests.support.live_agent import think
from tests.support.processes import wait_for
from tests.support.screen import WIDE, watching
from tests.support.shop import CHECK, TIDY
from think_tui.cli.demo_breakage import play_breakage
from think_tui.config.settings import Settings
from think_tui.store import lessons

pytestmark = pytest.mark.anyio


@pytest.fixture
def broken(live):
    live.run("touch early.py", "Start with a module.")
    live.run(CHECK)
    live.run("echo 1 > a.py", "Add the coupons.")
    live.shell("echo MINE = 1 > mine.py")
    live.run(TIDY, "Tidy the rate while I am here.")
    live.run("echo 1 > b.py", "Add the codes.")
    live.run(f"{CHECK} 2>&1 | tail -20")
    live.say("All done.")
    think("sessions")
    return live


def row_under_cursor(screen):
    return screen.app.view.session.story.steps[screen.app.view.row.item.id].subject


async def test_one_key_offers_the_check_and_finds_the_call_which_can_be_vetoed_and_kept(broken, home, shop, repository):
    async with watching(home, WIDE) as screen:
        assert "B find where" in screen.text
        await screen.press("B")
        assert screen.app.screen._field.text == CHECK and "2.2 to its failure at 5.2" in screen.text
        await screen.press("enter")
        assert row_under_cursor(screen) == TIDY and "◆ broke test_total" in screen.text
        assert "first fails after 4.1" in screen.text
        await screen.press("L", "enter", "escape")
        (lesson,) = lessons.of_project(repository.db, str(shop))
        assert "broke test_total" in lesson.text and "by changing shop.py" in lesson.text
        await screen.press("x", "enter")
        assert "It broke test_total" in think("export").out
        await screen.press("S")
        assert "It last passed at 2.2" in screen.text and "◆ 4.1 broke test_total" in screen.text


async def test_a_logged_command_never_runs_unasked_and_escape_stops_one_that_does(broken, home, tmp_path):
    async with watching(home) as screen:
        await screen.press("B")
        screen.app.screen._field.load_text(f"echo $$ > {tmp_path}/ran; exec sleep 60")
        await screen.press("escape")
        assert not (tmp_path / "ran").exists()
        await screen.press("B")
        screen.app.screen._field.load_text(f"echo $$ > {tmp_path}/ran; exec sleep 60")
        await screen.pilot.press("enter")
        while "run 1 of about" not in screen.text:
            await screen.pilot.pause(0.02)
        sleeper = wait_for(lambda: (tmp_path / "ran").exists() and (tmp_path / "ran").read_text().strip())
        await screen.press("escape")
        wait_for(lambda: not os.path.exists(f"/proc/{sleeper}"))
        assert screen.app.screen is screen.app.main and "◆" not in screen.text


async def test_a_search_that_finds_nothing_says_why(broken, home):
    async with watching(home) as screen:
        await screen.press("B")
        screen.app.screen._field.load_text("true")
        await screen.press("enter")
        assert "No call was found" in screen.text and "passes at the bad end" in screen.text


async def test_one_key_shows_what_changed_since_the_pass_with_the_persons_edits_set_apart(broken, home):
    async with watching(home, WIDE) as screen:
        await screen.press("X")
        assert "Since it passed at 2.2" in screen.text and "early.py" not in screen.text
        assert [each.change.path for each in screen.app.screen.files.entries] == ["a.py", "shop.py", "b.py", "mine.py"]
        await screen.press("l")
        assert "Tidy the rate while I am here." in screen.text and "RATE = 0.3" in screen.text
        await screen.press("G")
        assert "Changed outside any call" in screen.text and "MINE = 1" in screen.text
        await screen.press("enter")
        assert "No thought of this conversation" in screen.text


async def test_the_diff_between_two_rows_and_why(broken, home):
    async with watching(home) as screen:
        await screen.press("@", *"mine.py:1", "enter")
        assert "No agent wrote this line" in screen.text
        await screen.press("escape", "@", *"shop.py:1", "enter")
        assert row_under_cursor(screen) == TIDY and "shop.py:1 is from this call" in screen.text
        await screen.press("=", "j", "j", "=")
        assert "4.1 to 5.2: 2 files" in screen.text


async def test_playback_starts_at_the_cursor(broken, home):
    async with watching(home) as screen:
        await screen.press("@", *"shop.py:1", "enter", "P")
        assert screen.app.view.playback and row_under_cursor(screen) == TIDY and "Add the codes" not in screen.text
        await screen.press(".", ".", ".")
        assert "Add the codes" in screen.text


async def test_a_call_held_by_the_watchpoint_shows_the_changes_since_the_pass(live, home):
    think("break", "add", "--on", "check_broke")
    for each in (CHECK, TIDY, CHECK):
        live.run(each)
    live.begin_command("touch next")
    async with watching(home, WIDE) as screen:
        assert "broke" in screen.text and "RATE = 0.3" in screen.text and "B find where" in screen.text
        await screen.press(".")
    assert live.last_run.advance().ran


async def test_the_disk_in_use_and_keys_that_have_nothing_to_act_on(live, home):
    live.run(TIDY)
    think("sessions")
    async with watching(home, WIDE) as screen:
        await screen.press("Z", "p")
        assert "3 snapshots since" in screen.text and "of 2,000 MB" in screen.text
        await screen.press("escape", "B")
        assert "No check is failing" in screen.text


async def test_the_demos_broken_test_is_found_by_a_real_bisect(home):
    home.mkdir()
    play_breakage(home, Settings(), 0)
    async with watching(home, WIDE) as screen:
        await screen.press("B", "enter")
        assert row_under_cursor(screen).endswith("tools/tidy.py") and "VAT = 0.07" in screen.text
    assert not list(Path.cwd().iterdir())
