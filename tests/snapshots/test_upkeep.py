"""The caps, pruning and deleting."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from tests.support.live_agent import LiveAgent, python, think
from tests.support.processes import wait_for
from tests.support.shop import TIDY, make_repository
from think_tui.config.settings import SnapshotSettings
from think_tui.snapshots import places, recording, upkeep
from think_tui.snapshots.git import Git
from think_tui.snapshots.hooked import cap_in_bytes

NOISE = python("import os; open('noise.bin', 'wb').write(os.urandom(400_000))")


def everything(agent):
    return Git.private(agent.place.folder).run("cat-file", "--batch-all-objects", "--batch")


def make_older(agent, days, count=10**9):
    with closing(sqlite3.connect(agent.place.file("journal.db"))) as db, db:
        sql = "UPDATE snapshots SET at = at - ? WHERE id IN (SELECT id FROM snapshots ORDER BY id LIMIT ?)"
        db.execute(sql, (days * 86_400, count))


def test_the_command_lists_each_project_and_pruning_keeps_what_is_within_the_caps(live, shop):
    assert "There are no snapshots" in think("snapshots", "--home", shop.parent / "other").out
    live.run(TIDY)
    patch = think("diff").out
    assert (
        f"{shop}  3 snapshots since" in think("snapshots").out
        and "of 2,000 MB, kept for 30 days" in think("snapshots").out
    )
    assert "Freed" in think("snapshots", "--prune").out and think("diff").out == patch
    live.run("touch a")
    assert set(live.changes()) == {"shop.py", "a"}


def test_old_snapshots_go_with_their_content_and_the_changes_stay_on_their_rows(live):
    live.run("echo first-draft > a.py")
    live.run("echo second-draft > a.py")
    live.run(TIDY)
    changes = live.changes()
    make_older(live, 31, count=4)
    think("snapshots", "--prune")
    assert len(live.snapshots) == 3 and b"first-draft" not in everything(live) and b"second-draft" in everything(live)
    assert live.changes() == changes and "pruned" in think("diff").err and "+RATE" in think("diff", "1.3").out
    assert think("why", "a.py:1", "--json").json["at"] == "1.2"
    make_older(live, 31)
    think("snapshots", "--prune")
    assert not [each for each in (live.home / "snapshots").rglob("*") if each.is_file()]


def test_the_cap_drops_the_oldest_first_over_all_projects(live, tmp_path):
    (earlier := LiveAgent("c2", make_repository(tmp_path / "earlier"))).prompt("Go")
    earlier.run(NOISE)
    make_older(earlier, 1)
    for _ in range(8):
        live.run(NOISE)
    (live.home / "config.toml").write_text("[snapshots]\nmax_mb = 2")
    think("snapshots", "--prune")
    (left,) = upkeep.usages(live.home)
    assert left.place == live.place and 0.4e6 < left.size < 2e6 and "noise.bin" in think("diff", "1.8").out


def test_the_hook_starts_the_pruning_by_itself(live):
    (live.home / "config.toml").write_text("[snapshots]\nmax_mb = 2")
    for _ in range(12):
        live.run(NOISE)

    def fits():
        live.run("touch a")
        return sum(each.size for each in upkeep.usages(live.home)) < 2e6

    assert wait_for(fits)


def test_a_tree_that_cannot_fit_is_not_stored(shop, home, monkeypatch):
    agent = LiveAgent()
    (home / "config.toml").write_text("[snapshots]\nmax_mb = 1")
    (shop / "large.bin").write_bytes(os.urandom(1_500_000))
    agent.prompt("Go")
    agent.run(TIDY)
    assert not everything(agent) and "more than `max_mb` allows" in think("doctor").out
    (shop / "large.bin").unlink()
    monkeypatch.setattr(recording, "_REST_SECONDS", 0)
    agent.say()
    assert agent.snapshots[-1].tree


def test_delete_removes_a_sessions_snapshots_and_spares_the_others(live):
    live.run(TIDY)
    (other := LiveAgent("c2")).prompt("Go")
    other.run("echo to-be-forgotten > theirs.py")
    other.run("echo stays-on-disk > theirs.py")
    ours = live.session
    assert think("delete", other.session, "--yes").code == 0
    assert b"to-be-forgotten" not in everything(live) and b"stays-on-disk" not in everything(live)
    time.sleep(0.02)
    live.run("touch a")
    assert set(live.changes()) == {"shop.py", "a"} and "+RATE" in think("diff").out
    assert "its conversation was deleted" in think("why", "theirs.py:1").err
    think("delete", ours, "--yes")
    assert not [each for each in (live.home / "snapshots").rglob("*") if each.is_file()]


def test_a_hook_that_loads_no_settings_has_the_default_cap(tmp_path):
    assert cap_in_bytes(tmp_path) == SnapshotSettings().max_mb * 1e6


def test_pruning_finishes_a_delete_that_could_not_remove_the_snapshots(live):
    live.run(TIDY)
    (other := LiveAgent("c2")).prompt("Go")
    other.run("echo to-be-forgotten > theirs.py")
    other.run("rm theirs.py")
    session, loan = other.session, Path(live.place.file(places.LOAN))
    loan.write_text("{}")
    assert "snapshots --prune" in think("delete", session, "--yes").err
    assert upkeep.prune(live.home, SnapshotSettings()) and b"to-be-forgotten" in everything(live)
    loan.unlink()
    assert think("snapshots", "--prune").code == 0
    assert b"to-be-forgotten" not in everything(live) and "+RATE" in think("diff").out
    assert not places.unfinished_deletes(live.home)
