"""The commands that read what is new in the logs before they answer."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tests.support import opencode
from tests.support.processes import command, run, spawned
from tests.support.transcripts import Claude, Codex, Gemini, subagent_of
from think_tui.cli import main, status
from think_tui.ingest.transcript import Transcript

DAY = 86400


@pytest.fixture
def cli(capsys):
    def printed(*words):
        assert main(list(words)) == 0
        return capsys.readouterr()

    return printed


@pytest.fixture
def steps(cli):
    """Each session's count of steps, by its title."""
    return lambda *flags: {
        each["title"]: each["thoughts"] for each in json.loads(cli("sessions", "--json", *flags).out)
    }


def begun(title="Fix the tax.", client=Claude, age=0, **options):
    (log := client(**options)).prompt(title)
    log.reason("It may be the rounding.")
    os.utime(log.path, (time.time() - age,) * 2)
    return log


@pytest.mark.parametrize("client", [Claude, Codex, Gemini])
@pytest.mark.parametrize("words", ["sessions", "status", "search tax", "export"])
def test_each_shows_this_projects_log_with_no_ui(cli, tmp_path, client, words):
    begun(client=client)
    begun("Another tax.", client, conversation="c2", project=tmp_path)
    shown = cli(*words.split()).out
    assert "Fix the tax." in shown and "Another" not in shown
    cli(*words.split(), "--all-projects")
    assert "Another tax." in cli("sessions").out


def test_the_config_says_whose_logs_are_read(cli, steps, home, tmp_path):
    begun()
    begun("Elsewhere.", project=tmp_path, conversation="c2")
    home.mkdir()
    (config := home / "config.toml").write_text("follow = false\nall_projects = true")
    assert steps() == steps("--all-projects") == {}
    config.write_text("follow =")
    assert cli("sessions", "--json").err.startswith("think-tui: No log was read.")
    config.write_text("follow = false")
    assert "  1 step  Fix the tax." in cli("--follow", "sessions").out
    config.write_text("all_projects = true")
    assert steps() == {"Fix the tax.": 1, "Elsewhere.": 1}


def test_only_a_log_that_has_changed_is_opened_again(steps, monkeypatch, tmp_path):
    log = begun()
    begun("Elsewhere.", Codex, project=tmp_path, conversation="c2")
    steps()
    opened, recognise = [], Transcript.recognise
    monkeypatch.setattr(Transcript, "recognise", lambda path, readers: opened.append(path) or recognise(path, readers))
    assert steps() == {"Fix the tax.": 1} and opened == []
    log.reason("Or the rate.")
    copied = begun("Copied in.", conversation="c3", age=400 * DAY)
    assert steps() == {"Fix the tax.": 2, "Copied in.": 1} and opened == [log.path, copied.path]


@pytest.mark.parametrize("loss", ["no store", "an earlier store", "no cache", "[1]", "{", '[[], "x", 0, 3]'])
def test_what_was_read_is_never_taken_on_trust(steps, home, tmp_path, loss):
    log = begun()
    steps()
    shutil.copy(home / "think.db", tmp_path / "backup")
    log.reason("Or the rate.")
    steps()
    if loss == "no store":
        (home / "think.db").unlink()
    elif loss == "an earlier store":
        shutil.copy(tmp_path / "backup", home / "think.db")
    elif loss == "no cache":
        shutil.rmtree(home / "cache")
    else:
        next((home / "cache").iterdir()).write_text(loss)
    assert steps() == {"Fix the tax.": 2}


def test_status_reads_the_last_day_and_leaves_the_rest_to_other_commands(cli, steps, repository):
    begun("Last year.", conversation="old", age=365 * DAY)
    subagent_of(begun("Two days ago.", age=2 * DAY), "helper").reason("Still at it.")
    assert "Two days ago." in cli("status").out
    assert repository.db.value("SELECT count(*) FROM sessions") == 1
    assert steps() == {"Last year.": 1, "Two days ago.": 2}


def test_a_clients_database_is_read_too(cli, steps, user_home):
    path = user_home / ".local" / "share" / "opencode" / "opencode.db"
    with closing(opencode.Database(path)) as database:
        (talk := opencode.Conversation(database)).prompt("Fix the tax.")
        talk.say("Looking.")
        cli("status")
        assert steps() == {"Fix the tax.": 1}
        talk.say("Done.")
        assert steps() == {"Fix the tax.": 2}


def test_the_line_leaves_a_long_reading_to_later_runs(cli, home, monkeypatch):
    begun()
    with monkeypatch.context() as patch:
        patch.setattr(status, "_LINE_READING_SECONDS", -1)
        assert cli("status", "--line").out == "(reading logs)\n"
    cli("status")
    assert run(home, "status", "--line").stdout == "1 working\n"


def test_a_locked_store_costs_one_line_and_loses_nothing(cli, steps, home):
    log = begun()
    steps()
    log.reason("Or the rate.")
    with closing(sqlite3.connect(home / "think.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        for words in (["sessions"], ["status", "--line"]):
            out, err = cli(*words)
            assert out.strip() and err.count("\n") == 1 and "held by another program" in err
    assert steps() == {"Fix the tax.": 2}


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_unreadable_logs_cost_one_line_and_are_tried_again(cli):
    folder = begun().path.parent
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "gone.jsonl").symlink_to("nowhere")
    for name in ("a", "b"):
        # Not even root can read the start of this.
        (folder / f"{name}.jsonl").symlink_to("/proc/self/mem")
    for _ in range(2):
        out, err = cli("sessions")
        assert "Fix the tax." in out and err.count("\n") == 1 and err.endswith("Nor 1 other log.\n")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_long_reading_shows_progress_and_ctrl_c_loses_nothing(steps, home):
    for number in range(20):
        log = begun(f"Task {number}.", conversation=f"c{number}")
        for idea in range(299):
            log.reason(f"Idea {idea}.")
    # A shell's background job hands down an ignored SIGINT.
    at_once = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    at_once += "from think_tui.cli import catch_up, main; catch_up._QUIET_SECONDS = 0; raise SystemExit(main())"
    words = [sys.executable, "-c", at_once, *command(home, "sessions")[3:]]
    screen, terminal = os.openpty()
    with spawned(words, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        assert b"Reading log 1 of 20" in os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    os.close(screen)
    assert list(steps().values()) == [300] * 20
