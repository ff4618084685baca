"""Whatever goes wrong with the store, a call fails clearly, is not acknowledged, and works once the cause is gone."""

import os
import shutil
import signal
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support.agent import exports, texts
from tests.support.processes import command, run, stdio_server, wired
from tests.support.writers import kill_writers
from think_tui.config.http_address import read_token
from think_tui.errors import StoreError
from think_tui.store import database
from think_tui.store.repository import SessionRepository
from think_tui.ui.state.overview import StoreOverview

resource = pytest.importorskip("resource")


def stored(home):
    with closing(SessionRepository(home)) as repository:
        return texts(repository)


def unprivileged(words):
    """Root may write to anything, until it gives that up."""
    if os.geteuid():
        return words
    if not shutil.which("setpriv"):
        pytest.skip("running as root, without setpriv")
    return ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", *words]


def test_the_writer_syncs_every_commit_and_the_files_are_private(agent, home):
    agent.think("One.")
    read_token(home)
    db = agent.dispatcher.repository.db
    assert (db.value("PRAGMA synchronous"), db.value("PRAGMA journal_mode")) == (2, "wal")
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in (home, *home.rglob("*"))}
    assert modes == {(True, 0o700), (False, 0o600)}


@pytest.mark.parametrize("seed", range(2))
def test_eight_writers_on_a_new_store_are_killed_and_lose_nothing(home, seed):
    outcome = kill_writers(home, seed)
    assert outcome.acknowledged > 0
    assert (outcome.lost, outcome.errors) == (0, [])
    with closing(sqlite3.connect(home / "think.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk(home):
    with stdio_server(home, preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN)) as wire:
        wire.call("think", thought="Before.")
        room = (home / "think.db-wal").stat().st_size
        resource.prlimit(wire.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        failed = wire.call("think", thought="Too much. " * 20_000)
        resource.prlimit(wire.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert wire.call("think", thought="After.")["structuredContent"]["thoughtNumber"] == 2
    assert failed["isError"] and "disk is full" in failed["content"][0]["text"]
    assert stored(home) == [["Before.", "After."]]


def test_a_store_that_is_read_only_when_the_server_starts(home, agent):
    agent.think("Before.")
    agent.close()
    (home / "think.db").chmod(0o400)
    with wired(unprivileged(command(home, "serve"))) as wire:
        failed = wire.initialize().call("think", thought="Refused.")
        (home / "think.db").chmod(0o600)
        assert wire.call("think", thought="After.")["isError"] is False
    assert failed["isError"] and "read-only" in failed["content"][0]["text"]
    assert stored(home) == [["Before."], ["After."]]


def test_an_unwritable_folder(tmp_path):
    (tmp_path / "file").touch()
    result = run(tmp_path / "file" / "home", "serve", input="")
    assert result.returncode == 1
    assert result.stderr.startswith("think-tui: Cannot write to") and result.stderr.count("\n") == 1


@pytest.mark.parametrize("remove", [lambda home: (home / "think.db").unlink(), shutil.rmtree])
def test_a_store_deleted_under_the_server(agent, home, remove):
    agent.think("Before.", 1)
    remove(home)
    with pytest.raises(StoreError, match="deleted"):
        agent.think("Into the void.", 2)
    agent.think("After.", 2)
    assert stored(home) == [["After."]]


def test_a_lock_held_by_another_program(agent, home, monkeypatch):
    monkeypatch.setattr(database, "LOCK_PATIENCE_SECONDS", 0.1)
    agent.think("Before.")
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoreError, match="held by another program"):
            agent.think("Refused.")
    agent.think("After.")
    assert stored(home) == [["Before.", "After."]]


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(sql)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b"x"), "damaged"),
        (lambda path: path.write_bytes(b"not a database " * 500), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xff")), "damaged"),
        (lambda path: execute(path, "PRAGMA user_version = 99"), "newer think-tui"),
        (lambda path: execute(path, "PRAGMA application_id = 1"), "not a think-tui store"),
    ],
)
def test_a_store_that_we_cannot_use_is_left_as_it_is(agent, agents, home, spoil, cause):
    agent.think("One.")
    agent.close()
    spoil(home / "think.db")
    before = (home / "think.db").read_bytes()
    result = run(home, "sessions")
    with pytest.raises(StoreError, match=cause):
        agents().think("Two.")
    assert result.returncode == 1 and cause in result.stderr and result.stderr.count("\n") == 1
    assert (home / "think.db").read_bytes() == before


def test_the_write_ahead_log_stays_bounded_while_a_ui_reads(agent, repository, home):
    overview, sizes = StoreOverview(repository), []
    for number in range(250):
        agent.think(f"Step {number}. " + "-" * 100_000)
        overview.poll()
        sizes.append((home / "think.db-wal").stat().st_size)
    assert (home / "think.db").stat().st_size > 2 * database.WAL_BYTES > max(sizes)


def test_deleting_a_session_leaves_none_of_its_text_on_disk(agent, repository, person, home):
    agent.think("The password is xylophone.", 1, alternatives=["marimba"])
    person.note(deleted := agent.id, 1, "glockenspiel")
    assert agent.call("recall_thought", query="xylophone")["matches"]
    agents_next = agent.think("A password for later.", 1, session="other")
    assert repository.delete(deleted)

    content = b"".join(path.read_bytes() for path in home.glob("think.db*"))
    assert not [word for word in (b"xylophone", b"marimba", b"glockenspiel") if word in content]
    matches = agent.call("recall_thought", query="password", scope="all")["matches"]
    assert [each["session"] for each in matches] == [each["session"]["id"] for each in exports(repository)]
    assert matches[0]["session"] == agents_next["session"]
