"""What `status` says of the work, and its one line."""

import json
import shutil
import subprocess

import pytest

from tests.support.four_agents import FourAgents
from tests.support.hooked import Hooked, git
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
    assert status().startswith("waiting for an answer? 4m, needs you  Move invoices to the new queue  ✓✓  ")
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
