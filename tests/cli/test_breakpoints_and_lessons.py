import json
from pathlib import Path

import pytest

from tests.support.data import HOSTILE
from think_tui.cli import main
from think_tui.steering.breakpoints import rule_names
from think_tui.steering.matching import glob_matches
from think_tui.store import hook_stamps


@pytest.fixture
def cli(capsys):
    def printed(*words, status=0):
        ended = main(list(words))
        output = capsys.readouterr()
        assert ended == status, output.err
        return output

    return printed


def listed(cli, noun):
    return json.loads(cli(noun, "list", "--json").out)


def test_a_breakpoint_is_added_once_listed_and_removed(cli):
    for _ in range(2):
        cli("break", "add", "--command", "rm ", "--tool", "Bash", "--deny", "No.")
    cli("break", "add", "--path", str(Path.cwd() / "db" / "*.sql"))
    first, second = listed(cli, "break")
    assert (first["command"], first["tool"], first["deny"], first["hits"]) == ("rm ", "Bash", "No.", 0)
    assert Path(second["path"]) == Path("db/*.sql")
    assert 'command "rm" and tool "Bash" refuses: No.' in cli("break", "list").out
    cli("break", "remove", str(first["id"]))
    assert listed(cli, "break") == [second]


def test_a_file_at_the_top_stays_at_the_top(cli):
    for path in ("./Makefile", str(Path.cwd() / "Makefile")):
        cli("break", "add", "--path", path)
    (point,) = listed(cli, "break")
    assert glob_matches(point["path"], "Makefile") and not glob_matches(point["path"], "docs/Makefile")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["break", "add"], "at least one condition"),
        (["break", "add", "--deny", "No."], "at least one condition"),
        (["break", "add", "--command", " "], "command is blank"),
        (["break", "add", "--command", "rm", "--deny", ""], "reason is blank"),
        (["break", "add", "--thought", "x" * 3000], "too long"),
        (["break", "add", "--on", "rest"], "test_removed"),
        (["break", "remove", "9" * 30], "no breakpoint"),
        (["lesson", "add", " \n"], "blank"),
        (["lesson", "add", "é" * 1001], "2,002 bytes"),
        (["lesson", "remove", "1"], "no lesson"),
    ],
)
def test_bad_input_is_refused_in_a_line(cli, words, cause):
    (line,) = cli(*words, status=1).err.splitlines()
    assert cause in line
    assert listed(cli, "break") == listed(cli, "lesson") == []


def test_every_rule_that_leaves_a_nudge_can_be_named_and_no_other(cli):
    assert {"low_confidence", "dead_end", "test_removed", "false_success"} < set(rule_names())
    for name in rule_names():
        cli("break", "add", "--on", name)
    assert [each["on"] for each in listed(cli, "break")] == rule_names()
    cli("break", "add", "--on", "hidden_failure", status=1)


def test_adding_says_what_a_breakpoint_needs(cli, home):
    assert "No client has our hook" in cli("break", "add", "--command", "rm").err
    hook_stamps.note_run(home, "claude-code")
    assert cli("break", "add", "--command", "rm").err == cli("break", "add", "--thought", "skip").err == ""
    assert "a UI that follows" in cli("break", "add", "--on", "false_success").err
    assert "calls no thinking tool" in cli("break", "add", "--on", "dead_end").err
    assert "a UI that follows" not in cli("break", "add", "--on", "low_confidence").err
    (home / "config.toml").write_text("[coach.stuck]\nenabled = false\n")
    assert "stuck is switched off" in cli("break", "add", "--on", "stuck").err


@pytest.mark.parametrize("adding", [["break", "add", "--command", "rm"], ["lesson", "add", "Use make."]])
def test_a_project_has_its_subfolders_and_no_other_project(cli, user_home, monkeypatch, adding):
    noun, project = adding[0], Path.cwd()
    for folder in (project / ".git", project / "src", user_home / "other"):
        folder.mkdir()
    cli(*adding)
    monkeypatch.chdir(user_home / "other")
    assert listed(cli, noun) == []
    cli(noun, "remove", "1", status=1)
    monkeypatch.chdir(project / "src")
    assert [each["id"] for each in listed(cli, noun)] == [1]


def test_old_lessons_stop_fitting_and_come_back_when_added_again(cli):
    old, middle, new = ("abc"[at] * 900 for at in range(3))
    for text in (old, middle, f" {middle}\n"):
        assert cli("lesson", "add", text).err == ""
    assert "1 older lesson no longer fits" in cli("lesson", "add", new).err
    assert [(each["text"], each["fits"]) for each in listed(cli, "lesson")] == [
        (new, True),
        (middle, True),
        (old, False),
    ]
    assert f"(no longer fits) {old}" in cli("lesson", "list").out
    cli("lesson", "add", old)
    assert [each["text"] for each in listed(cli, "lesson")] == [old, new, middle]


def test_text_stays_text(cli):
    text = HOSTILE[1] + HOSTILE[2] + "\udc80"
    for words in (["lesson", "add", text], ["break", "add", "--command", text, "--deny", text]):
        for each in (words, [words[0], "list"], [words[0], "remove", "1"]):
            assert cli(*each).out.rstrip("\n").isprintable()
