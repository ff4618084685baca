"""What `--command` and `--path` mean, on commands as agents write them."""

import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.data import CASES, read_jsonl
from tests.support.hooks import HookRun
from think_tui.checks import file_changes as reader
from think_tui.checks.file_changes import ShellChange, file_changes
from think_tui.steering.matching import PendingCall, first_hit, occurs
from think_tui.store.breakpoints import Breakpoint

BREAKPOINTS = read_jsonl(CASES / "breakpoints.jsonl")


def is_hit(command, /, **conditions):
    here = str(Path.cwd().resolve())
    call = PendingCall("Bash", command, (), str, bool, here)
    return first_hit([Breakpoint(project=here, **conditions)], call) is not None


@pytest.fixture
def files():
    for name in ("migrations/001.sql", "db/migrations/001.rb", "src/a.py", "src/a.pyc"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


@pytest.mark.parametrize("condition", sorted({tuple(each["break"]) for each in BREAKPOINTS}), ids=" ".join)
def test_the_cases(condition, files):
    flag, pattern = condition
    cases = [each for each in BREAKPOINTS if tuple(each["break"]) == condition]
    assert [each for each in cases if is_hit(each["command"], **{flag[2:]: pattern}) != each["hit"]] == []


@pytest.mark.parametrize("program", [*reader._DELETERS, *reader._COPIERS, *reader._WRITERS, *reader._OUTPUT_FLAGS])
def test_the_quick_look_passes_over_no_program_that_the_reader_knows(program):
    """The hook keeps its own list of their names, so that most commands need no reader."""
    flag = next(iter(reader._OUTPUT_FLAGS.get(program, ())), None)
    assert is_hit(f"{program} {flag}=kept" if flag else f"{program} a kept", path="kept")


def test_a_whole_command_matches_itself():
    """The UI offers a breakpoint made from a row's command."""
    commands = [each["command"] for each in BREAKPOINTS if not each["command"].startswith("#")]
    assert [each for each in commands if not occurs(each, each)] == []


@given(st.lists(st.sampled_from(["sh -c {}", "echo {} | sh", "eval {}", "ssh host {}", "bash <<< {}"]), max_size=9))
def test_a_command_is_found_under_any_number_of_shells(carriers):
    command = "rm -fr build"
    for carrier in carriers:
        command = carrier.format(shlex.quote(command))
    assert occurs("rm -r", command)


PIECES = [
    "rm",
    "-r",
    "git",
    "echo",
    "grep",
    "sed -i",
    "cd",
    "find",
    "xargs",
    "-exec",
    "mv",
    "for a in",
    "a=",
    "$a",
    "a",
]
MARKS = [*" \n'\"`\\|&;()<>{},#*\0", "$(", "<<E\n", "\nE\n", "<<<", "--"]
TEXT = st.lists(st.sampled_from([*(f"{each} " for each in PIECES), *MARKS]), max_size=30).map("".join)


@given(TEXT, TEXT)
def test_no_text_breaks_the_readers_or_hides_the_command_before_it(text, pattern):
    assert is_hit(f"rm -fr a; {text}", command="rm -r") and is_hit(f"rm kept; {text}", path="kept")
    assert {is_hit(text, command=pattern or "a"), is_hit(text, path="kept")} <= {True, False}


def test_the_changes_of_a_command_come_in_order_with_their_kinds():
    command = "cd src && mv a.py b.py && (cd .. && rm -r old) && cp b.py c.py lib/ && git restore docs > /tmp/log"
    assert list(file_changes(command)) == [
        ShellChange("move", "src/b.py", "src/a.py"),
        ShellChange("delete", "old", how="recursive"),
        ShellChange("write", "src/lib/b.py", "src/b.py"),
        ShellChange("write", "src/lib/c.py", "src/c.py"),
        ShellChange("write", "/tmp/log"),
        ShellChange("write", "src/docs", is_among=True, how="restore"),
    ]


@pytest.mark.parametrize(
    ("client", "event", "tool", "argument"),
    [("gemini", "BeforeTool", "run_shell_command", "dir_path"), ("opencode", "before", "bash", "workdir")],
)
def test_a_path_is_taken_from_the_folder_that_the_call_names(break_on, home, client, event, tool, argument):
    break_on(path="db/migrations", deny="Generated.")

    def said(folder):
        call = {"tool_name": tool, "tool_input": {"command": "rm 001.sql", argument: folder}}
        sent = {"hook_event_name": event, "session_id": "c1", "cwd": str(Path.cwd()), **call}
        return str(HookRun(home, sent, client).advance().output)

    assert "Generated." in said("db/migrations") and said("db") == "None"
