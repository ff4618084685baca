"""What `status` says of the work, and its one line."""

import json
import shutil
import subprocess
import sys
import time

import pytest

from tests.support.four_agents import FourAgents
from tests.support.hooked import Hooked, git
from tests.support.processes import spawned
from tests.support.transcripts import Claude
from think_tui.cli import main


@pytest.fixture
def status(capsys):
    def printed(*flags):
        assert main(["status", *flags]) == 0
        return capsys.readouterr().out

    return printed


@pytest.fixture
def four(repository, monkeypatch):
    made = FourAgents(repository)
    monkeypatch.chdir(made.shop)
    return made


def test_it_gives_the_task_the_checks_and_who_needs_the_person(four, status):
    assert status("--line") == "\n"
    four.work()
    first, *others = json.loads(status("--json"))
    assert (first["title"], first["doing"]) == (
        "Move invoices to the new queue",
        "Keep the old endpoint for a release?",
    )
    assert (first["needsYou"], first["waitsFor"], first["inferred"]) == (True, "answer", True)
    assert sorted(each["checks"] for each in others) == [[], ["failed"] * 3, ["failed", "failed", "passed"]]
    assert not any(each["needsYou"] for each in others)
    assert status().startswith("waiting for an answer? 4m, needs you  Move invoices to the new queue  ✓ tests pass  ")
    assert status("--line") == "1 of 4 agents needs you: billing waiting for an answer? 4m\n"
    Hooked(four.repository, four.trees["billing"], "billing", state="ended")
    assert status("--line") == "3 working\n"


def test_only_an_open_dialog_is_a_question(four, status):
    def awaited():
        four.read("auth")
        return json.loads(status("--json"))[0]["waitsFor"]

    (log := four.log("auth")).prompt("Add passkeys.")
    log.begin_call("TodoWrite", {"todos": []})
    assert awaited() is None
    answer = log.begin_call("AskUserQuestion", {"questions": [{"question": "Which library?"}]})
    log.read("go.mod")
    assert awaited() == "answer"
    answer("The first.")
    assert awaited() is None
    log.begin_call("ExitPlanMode", {"plan": "Do it."})
    assert awaited() == "answer"
    log.prompt("[Request interrupted by user]")
    assert awaited() == "prompt"
    log.prompt("Go on.")
    assert awaited() is None


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_tmux_finds_no_format_in_the_line(four, status, tmp_path):
    git(four.shop, "worktree", "add", "-b", "odd", folder := tmp_path / "#{pid}#[bold]##H#")
    Hooked(four.repository, folder, state="permission")
    line = status("--line").strip()
    tmux = ["tmux", "-S", "socket", "-f", "/dev/null", "start-server", ";", "display-message", "-p", line]
    assert "pid" in line and "#[" not in line
    assert subprocess.run(tmux, capture_output=True, text=True, check=True).stdout.strip() == line


def asks_for_permission(conversation):
    conversation.shell("make")
    conversation.send("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})


def pass_hours(monkeypatch, hours):
    later = time.time() + hours * 3600
    monkeypatch.setattr(time, "time", lambda: later)


@pytest.mark.skipif(sys.platform == "win32", reason="no process is known there")
def test_a_client_needs_the_person_until_it_is_killed(hooked, status, monkeypatch):
    with spawned([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        monkeypatch.setenv("CLAUDE_PID", str(client.pid))
        asks_for_permission(hooked())
        pass_hours(monkeypatch, 5)
        assert "needs you" in status("--line")
    assert status("--line") == "\n" and status().startswith("ended")


def test_a_request_lapses_after_an_hour_if_its_client_is_not_known_to_run(hooked, status, monkeypatch):
    asks_for_permission(hooked())
    (log := Claude("c2")).prompt("Add passkeys.")
    asked = {"questions": [{"question": "Which library?"}]}
    log.message("assistant", [{"type": "tool_use", "id": "t", "name": "AskUserQuestion", "input": asked}])
    assert status().count("needs you") == 2
    pass_hours(monkeypatch, 1.1)
    assert status("--line") == "2 idle\n"
