"""Upgrading a store of the first release. `python -m tests.benchmarks migration migration_kills` does so at size."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from tests.support.agent import exports
from tests.support.data import thaw
from tests.support.processes import PATIENCE, environment, spawned
from tests.support.upgrader import upgrade
from think_tui.store.migrations import MIGRATIONS
from think_tui.store.repository import SessionRepository

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")

UPGRADER = [sys.executable, "-m", "tests.support.upgrader"]
LAST_STEP = f"INSERT INTO migrations VALUES ('{MIGRATIONS[-1][0]}')"


@pytest.fixture(autouse=True)
def released_store(home):
    thaw("store-1.db.xz", home)


def rows(home, sql):
    with closing(sqlite3.connect(home / "think.db")) as connection:
        return connection.execute(sql).fetchall()


def schema(home):
    return (*rows(home, "SELECT sql FROM sqlite_master"), *rows(home, "SELECT name FROM migrations"))


def upgraded(home):
    """All that the store holds once the upgrade has run to its end."""
    upgrade(home)
    assert rows(home, "PRAGMA integrity_check") == [("ok",)]
    tables = [rows(home, f"SELECT * FROM {each}") for each in ("mailbox", "holds", "passages", "findings")]
    with closing(SessionRepository(home)) as repository:
        return schema(home), tables, exports(repository)


@pytest.fixture
def unharmed(home, tmp_path, released_store):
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
    assert len(copies) > sum(len(statements) for _, statements in MIGRATIONS[4:])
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
