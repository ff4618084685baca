import json
import os
import sys
import threading
import zlib

import pytest

from tests.support.processes import command, run, spawned, wait_for
from think_tui.steering.waking import WAKING_WORDS
from think_tui.store import agents, note_queue

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for a client is a shell script")


def event(name):
    return json.dumps({"hook_event_name": name, "session_id": "c1"})


@pytest.fixture
def hook(home, repository):
    def send(client, name):
        return run(home, "hook", "--client", client, "--patience", "60", input=event(name)).stdout

    return send


@pytest.fixture
def wakings(tmp_path, monkeypatch):
    """The arguments of each call of a stand-in for `codex`."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "codex").write_text(f"#!/bin/sh\necho \"$@\" >> '{folder}/calls'\n")
    (folder / "codex").chmod(0o700)
    (folder / "calls").touch()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    before = set(threading.enumerate())

    def read():
        for thread in set(threading.enumerate()) - before:
            thread.join()
        return (folder / "calls").read_text().splitlines()

    return read


def test_an_idle_codex_is_woken_once_and_its_prompt_carries_the_notes(hook, wakings, person, repository):
    hook("codex", "Stop")
    session = agents.find(repository.db, "c1").session
    person.note(session, None, "First.")
    person.note(session, None, "Second.")
    assert wakings() == [f"queue --thread=c1 --message={WAKING_WORDS}"]
    assert note_queue.counts(repository.db) == {session: 2}
    told = hook("codex", "UserPromptSubmit")
    assert "First." in told and "Second." in told


@pytest.mark.parametrize(("last", "private"), [("UserPromptSubmit", False), ("SessionEnd", False), ("Stop", True)])
def test_nothing_else_wakes_codex(hook, wakings, person, repository, last, private):
    hook("codex", last)
    person.note(agents.find(repository.db, "c1").session, None, "A note.", private)
    assert wakings() == []


@pytest.fixture
def attended(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))


WAKER = ("hook", "--client", "claude", "--patience", "600", "--wake")


@pytest.mark.parametrize(("then", "code"), [("note", 2), ("UserPromptSubmit", 0), ("SessionEnd", 0), ("another", 0)])
def test_the_waking_hook_waits_for_a_note(home, hook, attended, person, repository, then, code):
    hook("claude", "Stop")
    marker = home / f"waking-{os.getpid()}-{zlib.crc32(b'c1'):x}"
    with spawned(command(home, *WAKER), stdin=-1, stdout=-1, stderr=-1, text=True) as waker:
        waker.stdin.write(event("Stop"))
        waker.stdin.close()
        wait_for(lambda: marker.exists() and marker.read_text())
        if then == "note":
            person.note(agents.find(repository.db, "c1").session, None, "A note.")
        elif then == "another":
            marker.write_text("0")
        else:
            hook("claude", then)
        assert waker.wait(60) == code
        assert waker.stderr.read().strip() == (WAKING_WORDS if code else "")
    assert marker.exists() == (then == "another")


def test_a_headless_claude_is_not_kept_waiting(home, hook, attended, person, repository, monkeypatch):
    hook("claude", "Stop")
    person.note(agents.find(repository.db, "c1").session, None, "A note.")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    assert run(home, *WAKER, input=event("Stop")).returncode == 0
