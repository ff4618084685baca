"""Whose logs are followed, and in what order."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from tests.support.agent import exports
from tests.support.opencode import Conversation, Database
from tests.support.transcripts import Claude, Codex, Gemini, subagent_of
from think_tui.config.settings import Settings
from think_tui.ingest.follower import Follower
from think_tui.store import session_list
from think_tui.store.repository import SessionRepository

every_client = pytest.mark.parametrize("client", [Claude, Codex, Gemini])


def git(*words):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@t", *map(str, words)], check=True)


@pytest.fixture
def project():
    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    return Path.cwd()


@pytest.fixture
def running(home, repository):
    """A follower that lasts, as an open UI's does."""
    with closing(SessionRepository(home, lean=True)) as own:

        class Running:
            def __init__(self, directory=None, **settings):
                self.follower = Follower(home, Settings(**settings), directory or Path.cwd())

            def step(self):
                return self.follower.read_round(own, thorough=True)

            def catch_up(self):
                while self.step():
                    pass
                assert self.follower.fault is None
                return {each.conversation: each.directory for each in session_list.newest_first(repository.db)}

        yield Running


def begun(client, name, directory=None, age=0, steps=1):
    log = client(name, directory)
    log.prompt(f"Task {name}.")
    for step in range(steps):
        log.reason(f"Step {step} of {name}.")
    os.utime(log.path, (time.time() - age,) * 2)
    return log


def texts(repository):
    return [thought["text"] for each in exports(repository) for thought in each["thoughts"]]


@every_client
@pytest.mark.parametrize("start", ["main", "outside", "deep"])
def test_worktrees_and_subfolders_are_followed_and_keep_their_directories(running, project, tmp_path, client, start):
    ours = {"main": project, "inside": project / ".trees" / "a", "outside": tmp_path / "b"}
    ours["deep"] = ours["outside"] / "src" / "app"
    git("worktree", "add", "-q", ours["inside"])
    git("worktree", "add", "-q", ours["outside"])
    others = {"sibling": Path(f"{project}-two"), "nested": project / "vendor", "above": project.parent}
    for name, directory in (ours | others).items():
        directory.mkdir(parents=True, exist_ok=True)
        begun(client, name, directory)
    git("init", "-q", others["nested"])
    assert running(ours[start]).catch_up() == {name: str(directory) for name, directory in ours.items()}


@every_client
def test_a_worktree_and_a_subfolder_made_meanwhile_are_followed(running, project, tmp_path, client):
    ui = running()
    begun(client, "first")
    ui.catch_up()
    git("worktree", "add", "-q", tmp_path / "later")
    begun(client, "later", tmp_path / "later")
    assert ui.catch_up()["later"] == str(tmp_path / "later")
    (project / "new").mkdir()
    begun(client, "new", project / "new")
    assert ui.catch_up()["new"] == str(project / "new")


@every_client
def test_a_plain_directory_has_no_subfolders_until_it_becomes_a_repository(running, client):
    ui = running()
    Path("sub").mkdir()
    begun(client, "here"), begun(client, "below", Path.cwd() / "sub")
    assert set(ui.catch_up()) == {"here"}
    git("init", "-q")
    assert set(ui.catch_up()) == {"here", "below"}


@every_client
def test_the_logs_of_a_removed_worktree_are_still_ours(running, project, tmp_path, client):
    git("worktree", "add", "-q", tmp_path / "gone")
    begun(client, "seen", tmp_path / "gone")
    running().catch_up()
    begun(client, "unseen", tmp_path / "gone")
    shutil.rmtree(tmp_path / "gone")
    git("worktree", "prune")
    assert set(running().catch_up()) == {"seen", "unseen"}


@pytest.mark.parametrize("directory", [".", "C:\\shop", "/no\0where"])
def test_a_directory_that_names_no_place_here_is_not_ours(running, project, directory):
    begun(Codex, "odd", directory)
    assert running().catch_up() == {}


@pytest.mark.parametrize(
    "name, folder", [("a🙂b", "a--b"), ("cafe\u0301s", "caf-s"), ("x" * 220, "x" * 220)], ids=["emoji", "NFD", "long"]
)
def test_a_folder_is_found_whatever_the_client_made_of_its_name(running, tmp_path, name, folder):
    (tmp_path / name).mkdir()
    log = Claude("odd", tmp_path / name)
    called = Claude("odd", tmp_path / folder).path.parent
    log.path = called.with_name(called.name[:200] + "-1x2y" * (len(called.name) > 200)) / "odd.jsonl"
    log.prompt("Go.")
    assert set(running(tmp_path / name).catch_up()) == {"odd"}


def test_all_projects_follows_everything(running, tmp_path):
    begun(Claude, "a", Path("/srv/shop")), begun(Codex, "b", tmp_path), begun(Gemini, "c", tmp_path)
    assert running(all_projects=True).catch_up() == {"a": "/srv/shop", "b": str(tmp_path), "c": None}


@every_client
@pytest.mark.parametrize("age", [0, 9000])
def test_a_subagent_belongs_where_its_parent_began(running, repository, tmp_path, client, age):
    ours, theirs = tmp_path / "a-b", tmp_path / "a.b"
    ours.mkdir(), theirs.mkdir()
    subagent_of(begun(client, "ours", ours, age), "s1", theirs).reason("Ours, away.")
    subagent_of(begun(client, "theirs", theirs, age), "s2", ours).reason("Theirs, visiting.")
    subagent_of(begun(client, "others", theirs, age), "s3").reason("Theirs, at home.")
    assert running(ours).catch_up() == {"ours": str(ours)}
    assert texts(repository) == ["Task ours.", "Step 0 of ours.", "Ours, away."]


def test_a_subagent_with_no_parent_goes_by_its_own_directory_until_one_comes(running, repository, tmp_path):
    ours, theirs = tmp_path / "a-b", tmp_path / "a.b"
    ours.mkdir()
    ui = running(ours)
    Claude("theirs", theirs, "s1").reason("Theirs.")
    Claude("orphan", ours, "s2").reason("Orphaned.")
    Claude("late", theirs, "s3").reason("Early.")
    assert set(ui.catch_up()) == {"orphan"}
    begun(Claude, "late", ours)
    assert set(ui.catch_up()) == {"orphan", "late"} and "Early." in texts(repository)


def test_a_live_subagent_and_its_parent_come_before_old_logs(running, repository):
    for number in range(5):
        begun(Claude, f"old{number}", age=1000)
    subagent_of(begun(Codex, "waiting", age=2000), "s1").reason("Live.")
    ui = running()
    while "Live." not in texts(repository):
        assert ui.step()
    assert texts(repository) == ["Task waiting.", "Step 0 of waiting.", "Live."]


@pytest.mark.parametrize("age", [5, 9000], ids=["live", "old"])
def test_a_long_log_starves_no_live_one(running, repository, age):
    begun(Claude, "long", age=age, steps=1500)
    live = begun(Gemini, "live", age=20)
    ui = running()
    ui.step(), ui.step(), ui.step()
    assert "Step 0 of live." in texts(repository)
    live.reason("News.")
    ui.step(), ui.step()
    assert "News." in texts(repository) and "Step 1499 of long." not in texts(repository)
    ui.catch_up()
    assert len(texts(repository)) == 1504


def test_a_log_that_was_moved_is_followed_in_its_new_place(running, repository):
    ui, log = running(), begun(Codex, "moved")
    ui.catch_up()
    log.path = log.path.rename(log.path.parents[1] / log.path.name)
    log.reason("After.")
    ui.catch_up()
    assert texts(repository) == ["Task moved.", "Step 0 of moved.", "After."]


def test_a_database_is_followed_for_this_project_alone(running, repository, project, tmp_path):
    ui = running()
    ui.catch_up()
    with closing(Database()) as database:
        Conversation(database, "theirs", project=tmp_path).prompt("Theirs.")
        assert ui.catch_up() == {}
        ours = Conversation(database, "ours")
        ours.prompt("Ours.")
        assert ui.catch_up() == {"ours": str(project)}
        ours.say("Reply.")
        Conversation(database, "child", "ours", tmp_path).say("Helping.")
        git("worktree", "add", "-q", tmp_path / "later")
        Conversation(database, "later", project=tmp_path / "later").prompt("Later.")
        assert ui.catch_up() == {"ours": str(project), "later": str(tmp_path / "later")}
    assert sorted(texts(repository)) == ["Helping.", "Later.", "Ours.", "Reply."]


def test_a_databases_old_conversations_wait_for_a_live_log(running, repository):
    begun(Claude, "live", age=60)
    with closing(Database()) as database:
        database.clock = count(1_600_000_000_000)
        for number in range(12):
            Conversation(database, f"old{number}").prompt("Old.")
        ui = running()
        while not texts(repository):
            assert ui.step()
        assert texts(repository) == ["Task live.", "Step 0 of live."] and len(ui.catch_up()) == 13


def test_a_locked_database_is_tried_again(running):
    with closing(Database()) as database:
        Conversation(database, "ours").prompt("Ours.")
        database.db.executescript("PRAGMA journal_mode = DELETE")
    ui = running()
    holder = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN EXCLUSIVE'); print(); input()"
    with subprocess.Popen([sys.executable, "-uc", holder, database.path], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        ui.step()
        process.communicate(b"\n")
    assert "locked by another program" in ui.follower.fault
    ui.follower.fault = None
    assert set(ui.catch_up()) == {"ours"}
