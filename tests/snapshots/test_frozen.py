"""Snapshots that a release wrote. Every later version must read them, so the archive is never remade."""

import sqlite3
import tarfile
from contextlib import closing

from tests.support.data import FROZEN
from tests.support.live_agent import LiveAgent, think
from think_tui.snapshots.journal import FORMAT
from think_tui.snapshots.recording import make_place
from think_tui.snapshots.timeline import Timeline


def thawed():
    make_place(place := (agent := LiveAgent("later")).place)
    with tarfile.open(FROZEN / "snapshots-1.tar.xz") as archive:
        archive.extractall(place.folder, filter="data")
    return agent


def test_format_1_opens_whole_and_goes_on(shop):
    agent = thawed()
    timeline = Timeline(agent.place)
    changes = [[each.path for each in timeline.trees.changes(interval.span)] for interval in timeline.intervals]
    assert changes == [["shop.py", ".env"], ["new.py"]] and [len(each.calls) for each in timeline.intervals] == [1, 1]
    assert b"-RATE = 0.2\n+RATE = 0.3" in timeline.trees.patch(timeline.snapshots)
    agent.prompt("Go")
    agent.run("touch a")
    assert set(agent.changes()) == {"a"} and len(agent.snapshots) == len(timeline.snapshots) + 3


def test_a_later_format_is_left_as_it_is(shop):
    agent = thawed()
    with closing(sqlite3.connect(agent.place.file("journal.db"))) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
        agent.prompt("Go")
        assert agent.last_run.ran and "newer think-tui" in think("snapshots", "--prune").err
        assert db.execute("SELECT count(*) FROM snapshots").fetchone() == (6,)
