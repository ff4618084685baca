import json
import os
import subprocess
import sys

import pytest

from tests.support.agent import texts
from tests.support.data import HOSTILE
from tests.support.demo import play_demo
from tests.support.processes import environment, run
from tests.support.transcripts import Claude
from think_tui import __version__
from think_tui.cli import main


@pytest.fixture
def cli(capsys):
    def printed(*words):
        status = main(list(words))
        output = capsys.readouterr()
        assert status == 0, output.err
        return output.out

    return printed


def test_sessions_and_search_print_json_and_safe_text(agent, cli):
    older = agent.think("The pool is full. " + HOSTILE[1], 1, goal=HOSTILE[1] + HOSTILE[2])["session"]
    agent.chain("One.", "Two.")
    listed = json.loads(cli("sessions", "--json"))
    assert [(each["id"], each["status"], each["thoughts"]) for each in listed] == [
        (agent.id, "open", 2),
        (older, "open", 1),
    ]
    assert [each["session"] for each in json.loads(cli("search", "ful pool", "--json"))] == [older]
    for text in (cli("sessions"), cli("search", "pool")):
        assert older in text and text.replace("\n", "").isprintable()


def test_export_takes_a_prefix_a_format_and_a_file(agent, cli, tmp_path):
    play_demo(agent)
    assert cli("export").startswith("# Why do some customers")
    assert cli("export", agent.id[:3], "--format", "mermaid").startswith("flowchart TD")
    assert "provider" not in cli("export", "latest", "--winning").partition("### Ruled out")[0]
    assert cli("export", "-o", str(tmp_path / "out.json")) == ""
    assert json.loads((tmp_path / "out.json").read_text(encoding="utf-8")) == agent.export


def test_steering(agent, cli):
    agent.chain("One.", "Two.")
    cli("note", "First.", "--on", "1")
    cli("note", "Mine.", "--private")
    cli("veto", "2", "No.", "--session", agent.id)
    cli("pause")
    held = agent.start("think", thought="Three.")
    cli("step")
    assert [(each["kind"], each["on"]) for each in held.poll()["human"]] == [("note", 1), ("veto", 2)]
    cli("resume")
    agent.call("ask_human", question="Now?")
    cli("answer", "Yes")
    cli("review")
    assert agent.think("Four.")["human"][0]["text"] == "Yes"
    assert agent.start("sequentialthinking", thought="Done.", nextThoughtNeeded=False).poll() is None


def test_delete_needs_a_yes(agent, home, repository):
    agent.think("One.")
    assert "--yes" in run(home, "delete", agent.id, input="y\n").stderr and texts(repository)
    assert run(home, "delete", agent.id, "--yes").returncode == 0 and not texts(repository)


def test_the_token_lasts_until_it_is_rotated(cli):
    first = cli("url", "--port", "7000")
    assert first.startswith("http://127.0.0.1:7000/mcp?token=")
    assert first == cli("url", "--port", "7000") != cli("url", "--port", "7000", "--rotate")


def test_the_home_folder_comes_from_the_flag_then_the_environment(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("THINK_TUI_HOME", str(tmp_path / "variable"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg"))
    cli("--home", str(tmp_path / "flag"), "sessions")
    assert [path.parent.name for path in tmp_path.rglob("think.db")] == ["flag"]
    cli("sessions")
    assert sorted(path.parent.name for path in tmp_path.rglob("think.db")) == ["flag", "variable"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["export", "zzzzzzz"], "No session matches"),
        (["export", "-o", "missing/out.md"], "Cannot write"),
        (["note", " "], "blank"),
        (["note", "Hm.", "--on", "9"], "thoughts run from 1 to 1"),
        (["answer", "Yes"], "no question"),
        (["import", "missing.json"], "Cannot read"),
        (["replay", os.curdir], "not a regular file"),
    ],
)
def test_an_error_is_one_line_and_exit_1(agent, capsys, words, cause):
    agent.think("One.")
    assert main(words) == 1
    output = capsys.readouterr()
    assert output.out == "" and output.err.count("\n") == 1 and cause in output.err


@pytest.mark.parametrize("words", [["--tools", "all,none"], ["serve", "--port", "99999"], ["veto", "x", "No."], ["x"]])
def test_a_usage_error_exits_2(words):
    with pytest.raises(SystemExit, match="2"):
        main(words)


def test_version(home):
    assert run(home, "--version").stdout == f"think-tui {__version__}\n"


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from think_tui.cli import main; main(['hook'])", {"mcp", "textual", "pydantic", "argparse", "rapidfuzz"}),
        ("from think_tui.cli import main; main(['sessions'])", {"mcp", "textual", "pydantic"}),
        ("from think_tui.cli import main; main(['serve'])", {"textual", "genai_prices", "numpy"}),
        ("from think_tui import SequentialThinkingServer as S; S().process_thought('One.')", {"mcp", "textual"}),
        ("import think_tui.cli.watch, think_tui.ui.app, think_tui.mcp.server.background", {"mcp", "pydantic"}),
    ],
)
def test_each_way_in_imports_only_what_it_needs(agent, tmp_path, code, unwanted):
    event = json.dumps({"hook_event_name": "PreToolUse", "session_id": "c"})
    listing = f"import sys; open({str(tmp_path / 'modules')!r}, 'w').write(' '.join(sys.modules))"
    subprocess.run([sys.executable, "-c", f"{code}; {listing}"], input=event, text=True, env=environment(), check=True)
    assert not unwanted & set((tmp_path / "modules").read_text().split())


def test_an_agent_that_also_calls_us_is_listed_once(agent, cli, follow):
    log = Claude()
    log.prompt("Fix the test.")
    log.call("mcp__think__think", {"thought": "Ours."}, json.dumps(agent.think("Ours.")))
    conversation = follow()[0]["session"]["id"]
    assert [line.split()[0] for line in cli("sessions").splitlines()] == [conversation]
    listed = {each["id"]: each["partOf"] for each in json.loads(cli("sessions", "--json"))}
    assert listed == {conversation: None, agent.id: conversation}
