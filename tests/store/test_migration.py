"""Upgrading a store of format 1 or 2. `python -m tests.benchmarks migration` does so at size."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from threading import Timer

import pytest

from tests.support.agent import exports
from tests.support.data import thaw
from tests.support.processes import PATIENCE, environment, run, spawned, stdio_server
from tests.support.upgrader import upgrade
from think_tui.errors import StoreError
from think_tui.store import migrations, session_list
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")

UPGRADER = [sys.executable, "-m", "tests.support.upgrader"]
LAST_STEP = "PRAGMA application_id ="


@pytest.fixture(autouse=True, params=["store-1.db.xz", "store-2.db.xz"])
def old_store(home, request):
    thaw(request.param, home)


def rows(home, sql):
    with closing(sqlite3.connect(home / "think.db")) as connection:
        return connection.execute(sql).fetchall()


def schema(home):
    """Each table's columns and each index's definition, whichever statements made them."""
    columns = "SELECT own.name, each.* FROM sqlite_master AS own, pragma_table_info(own.name) AS each ORDER BY 1, 2"
    indexes = "SELECT name, sql FROM sqlite_master WHERE type != 'table' ORDER BY 1"
    return (*rows(home, columns), *rows(home, indexes), *rows(home, "PRAGMA user_version"))


def dump(home):
    with closing(sqlite3.connect(home / "think.db")) as connection:
        return list(connection.iterdump())


def upgraded(home):
    """All that the store holds once the upgrade has run to its end."""
    upgrade(home)
    assert rows(home, "PRAGMA integrity_check") == [("ok",)]
    tables = [rows(home, f"SELECT * FROM {each}") for each in ("mailbox", "holds", "steps")]
    with closing(SessionRepository(home)) as repository:
        return schema(home), tables, exports(repository)


@pytest.fixture
def unharmed(home, tmp_path, old_store):
    return upgraded(shutil.copytree(home, tmp_path / "unharmed"))


@contextmanager
def stalling(home, words):
    with spawned([*UPGRADER, "stall", home, words], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"starting\n"
        yield process


def finish(process):
    process.communicate(b"\n", PATIENCE)
    assert process.returncode == 0


def test_a_kill_before_any_statement_loses_nothing(home, tmp_path, unharmed):
    subprocess.run([*UPGRADER, "kills", home, tmp_path / "killed"], env=environment(), check=True)
    copies = list((tmp_path / "killed").iterdir())
    old = [each for each in copies if schema(each) == schema(home)]
    assert len(old) > 40 and all(dump(each) == dump(home) for each in old[::5])
    assert {schema(each) for each in copies} == {schema(home), unharmed[0]}, "a migration is all or nothing"
    assert [each.name for each in copies if upgraded(each) != unharmed] == []


@pytest.mark.parametrize("is_first_killed", [False, True])
def test_two_processes_migrate_at_once(home, unharmed, is_first_killed):
    with stalling(home, LAST_STEP) as first:
        assert first.stdout.readline() == b"stalled\n"
        with stalling(home, "no such words") as second:
            with pytest.raises(subprocess.TimeoutExpired):
                second.wait(0.3)
            first.kill() if is_first_killed else finish(first)
            finish(second)
    assert upgraded(home) == unharmed


def test_an_upgraded_store_is_as_a_new_one(unharmed, tmp_path):
    Database(tmp_path / "new").close()
    assert unharmed[0] == schema(tmp_path / "new") == schema(thaw("store-7.db.xz", tmp_path / "frozen"))
    for later in ("store-3", "store-4", "store-5"):
        Database(thaw(f"{later}.db.xz", tmp_path / later)).close()
        assert schema(tmp_path / later) == unharmed[0]


def test_a_process_of_an_older_format_can_add_no_event(home):
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as older:
        older.execute("SELECT data FROM events").fetchall()
        upgrade(home)
        with pytest.raises(sqlite3.OperationalError):
            older.execute("INSERT INTO events (session, kind, at, data) VALUES ('s', 'update', 1, '{}')")


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_server_that_starts_meanwhile_waits_and_loses_nothing(home, is_killed):
    with stalling(home, LAST_STEP) as process:
        assert process.stdout.readline() == b"stalled\n"
        Timer(0.5, process.kill if is_killed else lambda: finish(process)).start()
        with stdio_server(home) as wire:
            session = wire.call("think", thought="During.")["structuredContent"]["session"]
    (written,) = (each for each in upgraded(home)[2] if each["session"]["id"] == session)
    assert [each["text"] for each in written["thoughts"]] == ["During."]


def test_no_call_of_a_paused_agent_runs_meanwhile(home):
    ((conversation,),) = rows(
        home, "SELECT conversation FROM sessions JOIN holds ON session = id WHERE conversation NOT NULL"
    )
    sent = {"hook_event_name": "PreToolUse", "session_id": conversation, "cwd": "/", "tool_name": "Bash"}
    with stalling(home, LAST_STEP) as process:
        assert process.stdout.readline() == b"stalled\n"
        said = run(home, "hook", "--client", "claude", "--patience", 0.5, input=json.dumps(sent)).stdout
        finish(process)
    assert json.loads(said)["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_a_slow_upgrade_shows_progress_and_a_quick_one_is_silent(home, tmp_path, monkeypatch, capsys):
    Database(shutil.copytree(home, tmp_path / "quick")).close()
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(migrations, "_SECONDS_BETWEEN_LINES", 0)
    Database(home).close()
    assert capsys.readouterr().err.endswith("think-tui: upgrading the store: 100%\n")


def test_a_damaged_event_stops_only_its_own_session(home):
    with closing(sqlite3.connect(home / "think.db")) as db, db:
        seq, damaged = db.execute("SELECT seq, session FROM events WHERE kind = 'update'").fetchone()
        db.execute("UPDATE events SET data = '{' WHERE seq = ?", (seq,))
    with closing(SessionRepository(home)) as repository:
        others = [each.id for each in session_list.newest_first(repository.db) if each.id != damaged]
        assert others and all(map(repository.get, others))
        with pytest.raises(StoreError, match="is damaged"):
            repository.get(damaged)
    assert run(home, "search", "the").returncode == 0


@pytest.mark.parametrize("is_new", [False, True])
def test_delete_gives_the_space_back(home, is_new, agents):
    if is_new:
        shutil.rmtree(home)
    for _ in range(2):
        agent = agents()
        with agent.dispatcher.repository.writing():
            agent.chain(*(f"word{number} " * 2000 for number in range(100)))
        agent.dispatcher.repository.db.empty_wal()
        full = (home / "think.db").stat().st_size
        assert run(home, "delete", agent.id, "--yes").returncode == 0
        assert sum(each.stat().st_size for each in home.glob("think.db*")) < full / 3
