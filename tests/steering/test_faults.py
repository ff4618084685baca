"""The gate when the store, the input or the hook itself is in trouble, through the real command."""

import fcntl
import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from tests.support.processes import command, environment, run, spawned, wait_for
from tests.support.transcripts import Claude
from tests.support.usual_calls import UsualCalls
from think_tui.errors import StoreError
from think_tui.store import holds, standing
from think_tui.store.database import Database

# So that a locked store is soon given up on.
PATIENCE = ("--patience", 0.5)
STEERING = {
    "breakpoint": ("break", "add", "--command", "rm -r", "--deny", "No."),
    "pause": ("pause",),
    "veto": ("veto", 1, "No."),
}


def call(conversation="c1", directory=None, name="PreToolUse", **more):
    about = {"hook_event_name": name, "session_id": conversation, "cwd": str(directory or Path.cwd())}
    return json.dumps(about | {"tool_name": "Bash", "tool_input": {"command": "rm -r a", **more}})


def answer(home, sent, client="claude", *flags, **options):
    ran = run(home, "hook", "--client", client, *PATIENCE, *flags, input=sent, **options)
    assert ran.returncode == 0 and "Traceback" not in ran.stderr
    return json.loads(ran.stdout or "{}")


def refusal(said):
    return said.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


@pytest.fixture
def steer(home):
    """No connection stays open, so that a test can do what it likes to the store."""
    (log := Claude()).reason("It is in the way.")
    run(home, "import", log.path, check=True)
    return lambda *words: run(home, *words, check=True)


@contextmanager
def trouble(home, kind):
    """Yields the options with which to run the hook."""
    with ExitStack() as stack:
        if kind in ("damaged", "emptied"):
            (home / "think.db").write_bytes(b"not a database, at all" * (kind == "damaged"))
        elif kind != "full":
            other = stack.enter_context(closing(sqlite3.connect(home / "think.db", isolation_level=None)))
            locking = "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"
            other.executescript("PRAGMA user_version = 99" if kind == "newer" else locking)
        yield {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))} if kind == "full" else {}


CAUSES = {"locked": "Close that program", "damaged": "Move it aside", "newer": "upgrade", "full": "Free some space"}


@pytest.mark.parametrize("kind", CAUSES)
@pytest.mark.parametrize("stands", STEERING)
def test_a_store_in_trouble_stops_the_steered_call_and_no_other(home, steer, tmp_path, stands, kind):
    steer(*STEERING[stands])
    with trouble(home, kind) as options:
        reason = refusal(answer(home, call(), **options))
        assert "did not run" in reason and CAUSES[kind] in reason
        stranger = answer(home, call("c2", tmp_path), **options)
        assert list(stranger) == ["systemMessage"] and CAUSES[kind] in stranger["systemMessage"]
        assert answer(home, call(name="PostToolUse"), **options) == {}


@pytest.mark.parametrize("client", ["codex", "gemini", "copilot", "opencode"])
def test_each_client_is_refused_in_its_own_words(home, steer, client):
    steer(*STEERING["breakpoint"])
    name, sent = UsualCalls(client, Path.home(), Path.cwd()).shell("rm -r a")[0]
    with trouble(home, "damaged"):
        said = json.dumps(answer(home, sent.decode(), client, "--event", name))
    assert "did not run" in said and ("deny" in said or client == "opencode")


def test_an_emptied_store_is_damaged_and_one_that_was_moved_aside_starts_afresh(home, steer):
    steer(*STEERING["breakpoint"])
    with trouble(home, "emptied"):
        assert "damaged" in refusal(answer(home, call()))
    (home / "think.db").rename(home / "aside")
    assert answer(home, call()) == {} and not standing.read(home)


@pytest.mark.parametrize(
    ("stands", "ending"),
    [("breakpoint", ("break", "remove", 1)), ("pause", ("resume",)), ("veto", ("delete", "latest", "--yes"))],
)
def test_what_has_ended_stops_nothing(home, steer, stands, ending):
    steer(*STEERING[stands])
    steer(*ending)
    with trouble(home, "damaged"):
        assert list(answer(home, call())) == ["systemMessage"]


def test_a_pause_whose_end_was_not_stored_still_stands(home, person, repository, session):
    person.pause(session)
    with pytest.raises(ZeroDivisionError), repository.writing():
        person.resume(session)
        raise ZeroDivisionError
    assert standing.concerns(standing.read(home), "c1", ["/elsewhere"])


def test_a_pause_that_cannot_be_written_beside_the_store_is_not_made(home, person, repository, session):
    (home / "standing.json").mkdir()
    with pytest.raises(StoreError, match="Cannot write"):
        person.pause(session)
    assert holds.are_none(repository.db)


def test_the_first_hook_notes_what_stands_in_a_store_that_has_no_such_file(home, steer):
    steer(*STEERING["breakpoint"])
    (home / "standing.json").unlink()
    answer(home, call(name="SessionStart"))
    with trouble(home, "damaged"):
        assert refusal(answer(home, call()))


def test_a_store_that_cannot_be_written_is_asked_itself_what_stands(home, steer):
    steer("break", "add", "--command", "rm -r")
    (home / "standing.json").unlink()
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert CAUSES["locked"] in refusal(answer(home, call("c2")))


def test_a_call_that_cannot_be_shown_as_held_is_refused_with_the_cause(home, steer):
    steer("pause")
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert CAUSES["locked"] in refusal(answer(home, call()))


@pytest.mark.parametrize("depth", [500, 2000, 100_000])
def test_deep_arguments_are_decided_like_any_other(home, steer, depth):
    sent = call(deep="§").replace('"\\u00a7"', "[" * depth + '"]"' + "]" * depth)
    assert "[[" in sent and answer(home, sent) == {}
    steer(*STEERING["breakpoint"])
    assert "Their reason: No." in refusal(answer(home, sent))


@pytest.mark.parametrize("sent", ["", "{", "[]", "[" * 5000, call(3), call()[:-9]], ids=range(6))
def test_input_that_cannot_be_read_is_refused_only_while_something_stands(home, steer, sent):
    assert list(answer(home, sent)) == ["systemMessage"]
    steer("pause")
    assert "could not read" in refusal(answer(home, sent))


def test_any_exception_refuses_a_steered_call(home, steer):
    steer(*STEERING["breakpoint"])
    broken = "import think_tui.steering.matching as it; del it.first_hit; import think_tui.__main__"
    words = [sys.executable, "-c", broken, "hook", "--client", "claude", "--home", home]
    said = json.loads(subprocess.check_output(words, input=call(), text=True, env=environment()))
    assert "ImportError" in refusal(said) and "doctor" in refusal(said)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_hook_that_is_told_to_end_refuses_its_held_call(home, person, repository, session, number):
    person.pause(session)
    words = command(home, "hook", "--client", "claude", "--patience", 600)
    with spawned(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as hook:
        hook.stdin.write(call())
        hook.stdin.close()
        wait_for(lambda: holds.waits(repository.db))
        hook.send_signal(number)
        assert number.name in refusal(json.loads(hook.stdout.read())) and hook.wait(30) == 0


@contextmanager
def suspended_opener(home):
    folder = os.open(home, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    yield
    os.close(folder)


def test_a_suspended_process_blocks_no_hook(home, steer):
    steer(*STEERING["breakpoint"])
    with suspended_opener(home):
        assert "Their reason: No." in refusal(answer(home, call()))


def test_one_that_was_creating_the_store_is_waited_for_only_so_long(home):
    home.mkdir()
    with suspended_opener(home):
        assert list(answer(home, call())) == ["systemMessage"]
        with pytest.raises(StoreError, match="held by another program"):
            Database(home, 0.01)


def test_removing_a_breakpoint_says_that_its_call_stays_held(break_on, claude, home):
    point = break_on(command="rm -r")
    held = claude.shell("rm -fr build")
    assert "`rm -fr build` stays held" in run(home, "break", "remove", point.id).stdout
    assert not held.advance().is_done
