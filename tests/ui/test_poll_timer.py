import asyncio
import errno
import shutil
import time
from contextlib import closing

import pytest
from watchdog.observers.api import BaseObserver

from tests.support.agent import Agent
from tests.support.processes import PATIENCE
from tests.support.screen import WIDE, watching
from think_tui.agents import status
from think_tui.ui import poll_timer, watcher

pytestmark = pytest.mark.anyio


@pytest.fixture
def soon_asleep(monkeypatch):
    monkeypatch.setattr(poll_timer, "_ALERT_SECONDS", 0.3)


def tick_every(monkeypatch, seconds):
    monkeypatch.setattr(watcher, "_CLOCK_SECONDS", seconds)
    monkeypatch.setattr(watcher, "_RESTING_CLOCK_SECONDS", seconds)


@pytest.fixture
def no_clock(monkeypatch, soon_asleep):
    tick_every(monkeypatch, 3600)


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.02)


async def asleep(screen):
    """Wait until the store is no longer looked at."""
    overview, looks = screen.app.overview, [time.monotonic()]
    poll = overview.poll
    overview.poll = lambda: looks.append(time.monotonic()) or poll()
    await until(lambda: time.monotonic() - looks[-1] > 0.4)
    del overview.poll


async def test_a_commit_wakes_a_ui_that_has_stopped_looking(home, no_clock):
    with closing(Agent(home)) as agent:
        async with watching(home) as screen:
            for text in ("Firstword", "Secondword"):
                await asleep(screen)
                agent.think(text)
                await until(lambda text=text: text in screen.text)


async def test_a_commit_that_shows_only_after_its_write_is_not_missed(home, no_clock):
    with closing(Agent(home)) as agent:
        async with watching(home) as screen:
            await asleep(screen)
            overview, late = screen.app.overview, iter(range(3))
            poll = overview.poll
            overview.poll = lambda: poll() if next(late, None) is None else None
            agent.think("Slowly synced")
            await until(lambda: "Slowly synced" in screen.text)


async def test_with_no_watch_left_a_commit_still_shows(home, soon_asleep, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "schedule", refuse)
    with closing(Agent(home)) as agent:
        async with watching(home) as screen:
            await asleep(screen)
            agent.think("Unannounced")
            await until(lambda: "Unannounced" in screen.text)


async def test_a_resting_ui_draws_nothing_until_it_has_something_to_say(home, agent, monkeypatch):
    tick_every(monkeypatch, 0.01)
    monkeypatch.setattr(watcher, "_RESTING_REDRAW_SECONDS", 3600)
    agent.think("One.")
    async with watching(home) as screen:
        ui, drawn, looks = screen.app.ui, [], []
        monkeypatch.setattr(watcher, "_LIVELY_SECONDS", -1)
        ui.watcher.subscribe(screen.app.main, drawn.append)
        poll = ui.overview.poll
        ui.overview.poll = lambda: looks.append(None) or poll()
        await until(lambda: len(looks) > 10)
        assert drawn == []
        monkeypatch.setattr(watcher, "_LIVELY_SECONDS", 0.2)
        ui.flash("Copied.")
        await until(lambda: watcher.Changed.CLOCK in drawn)


async def test_the_list_and_the_status_line_fall_idle_together_with_no_write(home, agent, monkeypatch):
    tick_every(monkeypatch, 0.05)
    monkeypatch.setattr(watcher, "_RESTING_REDRAW_SECONDS", 0.1)
    monkeypatch.setattr(status, "_KEPT_SECONDS", 0)
    agent.think("One.")
    async with watching(home, WIDE) as screen:
        assert screen.text.count("working") == 2
        monkeypatch.setattr(status, "SILENT_SECONDS", 0)
        await until(lambda: screen.text.count("idle") == 2)


async def test_a_home_that_is_made_anew_is_watched_anew(tmp_path, monkeypatch):
    monkeypatch.setattr(poll_timer, "_ALERT_SECONDS", 0)
    store = tmp_path / "again" / "think.db"
    with closing(poll_timer.PollTimer(store)) as resting:
        for _ in range(2):
            store.parent.mkdir()
            for _ in range(3):
                await resting.wait(0, time.monotonic() + 0.1)
            asyncio.get_running_loop().call_later(0.05, store.write_text, "written")
            async with asyncio.timeout(PATIENCE):
                await resting.wait(0, time.monotonic() + 3600)
            assert store.exists()
            shutil.rmtree(store.parent)
