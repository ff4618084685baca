"""What we miss of a client is named: in the conversation, by the follower, and by `doctor`."""

import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.ingest.test_samples import put_in_place
from tests.setup.test_hooks import examine, is_sound  # noqa: F401
from tests.support.data import write_jsonl
from tests.support.files import bring_in
from tests.support.transcripts import Claude
from think_tui import system
from think_tui.cli import main
from think_tui.clients.registry import client_named
from think_tui.config.settings import Settings
from think_tui.ingest.follower import Follower
from think_tui.store import hook_stamps

pytestmark = pytest.mark.skipif(system.is_windows(), reason="the stand-in for a client is a shell script")


class Working(Claude):
    """Each record is ten seconds later than the one before."""

    clock = 0

    def write(self, *records):
        self.clock = max(self.clock, time.time()) + 10
        about = {"timestamp": datetime.fromtimestamp(self.clock, UTC).isoformat(), "version": "2.1.400"}
        super().write(*(each | about for each in records))

    def work(self, calls=3):
        self.prompt("Go")
        for _ in range(calls):
            self.call("Bash", {"command": "make"})
        return self


@pytest.fixture
def row(examine):  # noqa: F811
    return examine


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a client on the PATH that only says its version."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def put(name, version):
        (tmp_path / name).write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "{version}"\n')
        (tmp_path / name).chmod(0o755)

    return put


def unhooked(export):
    return [each["text"] for each in export["notices"] if "hook" in each["text"]]


def test_hooks_are_ok_only_once_they_have_run_as_the_client_is_now(row, hooked, install):
    install("claude", "2.1.358 (Claude Code)")
    main(["setup", "claude", "--hooks"])
    assert is_sound(row("claude hooks"))
    hooked().shell("ls")
    main(["setup", "claude", "--hooks"])
    mark, text = row("claude hooks")
    assert mark == "ok" and text.startswith("seen to run on") and "Claude Code 2.1.358" in text
    time.sleep(0.02)
    install("claude", "3.0.0 (Claude Code)")
    assert is_sound(row("claude hooks")) and "since Claude Code 3.0.0 was installed" in row("claude hooks")[1]


def test_a_version_that_is_known_not_to_run_hooks_fails_and_gets_none(row, install, capsys):
    main(["setup", "qwen", "--hooks"])
    install("qwen", "0.12.0")
    assert row("qwen hooks") == (
        "FAIL",
        "Qwen Code 0.12.0 is too old for our hooks, which need a version after 0.12.0. Upgrade it.",
    )
    install("claude", "2.1.9 (Claude Code)")
    assert main(["setup", "claude", "--hooks"]) == 1 and "Upgrade it" in capsys.readouterr().err
    assert not client_named("claude").hooks.settings.exists()


@pytest.mark.parametrize(("version", "is_early"), [("1.3.2", True), ("1.19.5", False), ("opencode v2.2.5", False)])
def test_each_version_of_opencode_gets_only_what_it_can_load(version, is_early, install):
    install("opencode", version)
    main(["setup", "opencode", "--hooks"])
    client = client_named("opencode")
    assert ("export default" in client.hooks.settings.read_text()) != is_early
    assert ("codemode" in client.config.read_text()) == ("v2" in version)


def test_calls_that_passed_no_hook_are_named_once(row, follow, capsys):
    main(["setup", "claude", "--hooks"])
    log = Working().work(calls=2)
    assert not unhooked(*follow())
    log.work().work()
    (text,) = unhooked(*follow())
    assert "did not see these calls of Claude Code 2.1.400" in text
    mark, text = row("claude hooks")
    assert mark == "FAIL" and "2.1.400" in text and follow()[0]["session"]["id"] in text
    main(["note", "Hello"])
    assert "does not run our hook" in "".join(capsys.readouterr())


def test_a_hook_that_has_stopped_running_is_noticed(follow, hooked):
    main(["setup", "claude", "--hooks"])
    hooked().shell("ls")
    Working().work()
    assert unhooked(*follow())


@pytest.mark.parametrize("case", ["no hooks", "removed", "earlier", "seen", "a copy", "a new store"])
def test_calls_that_no_hook_missed_are_not_named(case, follow, hooked, home, tmp_path, monkeypatch):
    real = time.time
    if case != "no hooks":
        main(["setup", "claude", "--hooks"])
    if case == "removed":
        main(["setup", "claude", "--remove"])
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: real() - (1000 if case in ("earlier", "seen", "a new store") else 0))
        log = Working().work()
    if case in ("seen", "a new store"):
        os.utime(home / "hook-claude-code.installed", (1, 1))
        hooked("c1" if case == "seen" else "another").shell("make")
    if case == "a new store":
        hook_stamps.note_new_store(home)
    if case == "a copy":
        bring_in(home, log.path.rename(tmp_path / "c1.jsonl"))
    (export,) = [each for each in follow() if each["actions"]]
    assert not unhooked(export)


def fault_of_a_follower(home, repository):
    follower = Follower(home, Settings(), Path.cwd())
    while follower.read_round(repository, thorough=True):
        pass
    return follower.fault


@pytest.mark.parametrize(
    ("name", "old", "new", "named"),
    [
        ("claude", '"message":', '"body":', "Claude Code 2.1.358"),
        ("codex", '"response_item"', '"turn_item"', "Codex 0.177.3"),
        ("qwen", '"parts":', '"blocks":', "Qwen Code 0.24.4"),
        ("pi", '"type": "message"', '"type": "entry"', "pi 9.9.9"),
        ("opencode-2", "session_v2", "session_v3", "opencode 2.2.5"),
    ],
)
def test_a_log_of_an_unknown_shape_is_named_with_its_version(name, old, new, named, home, repository, row, install):
    install("pi", "9.9.9")
    path = put_in_place(name, lambda text: text.replace(old, new))
    fault = fault_of_a_follower(home, repository)
    assert str(path) in fault and f"{named} has written" in fault
    assert row("logs") == ("FAIL", fault)


def test_new_tables_beside_the_old_are_named_and_the_old_still_read(home, repository, row, capsys):
    with closing(sqlite3.connect(put_in_place("opencode"))) as db:
        db.executescript("CREATE TABLE session_v3 (id, version); INSERT INTO session_v3 VALUES (1, '3.0.1')")
    assert "opencode 3.0.1 has written a table, session_v3," in fault_of_a_follower(home, repository)
    assert row("logs")[0] == "FAIL"
    main(["sessions", "--json"])
    assert len(json.loads(capsys.readouterr().out)) == 1


def test_skipped_records_are_named_with_their_version(row, follow):
    Working().work(1).write({"type": "hologram", "uuid": "u"})
    mark, text = row("logs")
    assert mark == "-" and "cannot read: 1, from Claude Code 2.1.400" in text
    assert "from Claude Code 2.1.400" in follow()[0]["notices"][-1]["text"]


def test_a_log_that_is_merely_blank_or_old_is_no_fault(home, repository, row):
    folder = Claude().path.parent
    write_jsonl(folder / "blank.jsonl", [{"type": "summary"}, {"type": "file-history-snapshot"}])
    write_jsonl(folder / "c1" / "subagents" / "workflows" / "w" / "journal.jsonl", [{"type": "launched"}])
    os.utime(write_jsonl(folder / "old.jsonl", [{"kind": "unknown"}]), (1, 1))
    assert fault_of_a_follower(home, repository) is None and row("logs")[0] == "ok"


def test_a_conversation_whose_log_is_nowhere_is_named(row, hooked, repository, install):
    install("claude", "3.0.0")
    hooked().shell("make")
    with repository.db.transaction():
        repository.db.run("UPDATE agents SET called = called - 60")
    mark, text = row("logs")
    assert mark == "-" and "No log of Claude Code 3.0.0 was found for session" in text
    Claude().prompt("Go")
    assert row("logs")[0] == "ok"


def test_an_import_of_unknown_records_does_not_call_them_empty(home, capsys):
    assert main(["import", str(put_in_place("codex", lambda text: text.replace('"response_item"', '"item"')))]) == 1
    assert "Codex 0.177.3 has written records that this think-tui does not know" in capsys.readouterr().err
