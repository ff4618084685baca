"""The tools of the agents that write ATIF."""

import json

import pytest

from tests.support.trajectories import bring_in, calls, lines, save, says, trajectory, user
from think_tui.session.activity import Notice

FAILS = "FAILED tests/test_a.py::test_sum - assert 1 == 2\n=== 1 failed, 2 passed in 0.1s ==="
PASSES = "=== 3 passed in 0.1s ==="
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-one\n+two\n*** End Patch"
CHANGE = {"file_path": "a.py", "old_string": "one", "new_string": "two"}
EDITOR = {"command": "str_replace", "path": "a.py", "old_str": "one", "new_str": "two"}
# The agent's shell and its argument, how it frames an output and a code, and its edit.
AGENTS = {
    "openhands": (
        "execute_bash",
        "command",
        "{}\n[The command completed with exit code {}.]".format,
        "str_replace_editor",
        EDITOR,
    ),
    "openhands-sdk": ("terminal", "command", lambda text, code: text, "file_editor", EDITOR),
    "mini-swe-agent": (
        "bash",
        "command",
        lambda text, code: json.dumps({"returncode": code, "output": text}),
        "edit",
        CHANGE,
    ),
    "swe-agent": (
        "swe_agent_action",
        "raw_action",
        lambda text, code: text,
        "swe_agent_action",
        {"raw_action": "str_replace_editor str_replace a.py --old_str 'one' --new_str 'two'"},
    ),
    "claude-code": (
        "Bash",
        "command",
        lambda text, code: f"Exit code 1\n{text}\n\n[error] tool reported failure" if code else text,
        "Edit",
        CHANGE,
    ),
    "codex": (
        "exec_command",
        "cmd",
        "Process exited with code {1}\nOutput:\n{0}".format,
        "apply_patch",
        {"input": PATCH},
    ),
    "gemini-cli": ("run_shell_command", "command", "Output: {}\nExit Code: {}".format, "replace", CHANGE),
    "opencode": (
        "bash",
        "command",
        lambda text, code: text,
        "edit",
        {"filePath": "a.py", "oldString": "one", "newString": "two"},
    ),
}


@pytest.fixture
def load(home, repository, tmp_path):
    def load(*steps, name="some-agent"):
        return repository.require(
            bring_in(home, save(tmp_path / "run.json", trajectory(*steps, name=name))).sessions[0]
        )

    return load


def typing(screen, *keys):
    typed = [
        {"tool_call_id": each, "function_name": "bash_command", "arguments": {"keystrokes": each}} for each in keys
    ]
    return says("", tool_calls=typed, observation={"results": [{"content": f"New Terminal Output:\n{screen}"}]})


@pytest.mark.parametrize("name", AGENTS)
def test_a_struggle_is_seen_in_each_agents_terms(load, name):
    shell, argument, framed, editor, change = AGENTS[name]
    failing, passing = (calls(shell, {argument: "pytest"}, framed(*each)) for each in ((FAILS, 1), (PASSES, 0)))
    session = load(user("Fix it."), failing, calls(editor, change, "Done."), passing, name=name)
    first, edit, last = session.story.steps.values()
    assert (first.check, last.check, first.failing) == ("failed", "passed", ("test_sum",))
    assert [(path, hunks.strip()) for path, hunks in session.evidence(edit).diffs] == [("a.py", "@@\n-one\n+two")]
    assert [each.outcome for each in session.story.turns[0].struggles] == ["fixed on try 1"]


def test_no_success_is_claimed_that_the_file_does_not_tell(load):
    steps = (
        calls("Bash", {"command": "pytest"}, "collecting"),
        calls("shell", {"command": "mypy ."}, ""),
        calls("a", {}),
    )
    session = load(*steps)
    assert [(each.call.state, each.check, each.exit_code) for each in session.story.steps.values()] == [
        ("done", "unknown", None),
        ("done", "unknown", None),
        ("running", None, None),
    ]


def test_a_failed_edit_changes_no_file(load):
    steps = (
        calls("str_replace_editor", EDITOR, "ERROR:\nNo match."),
        calls("edit", CHANGE, "?", extra={"is_error": True}),
    )
    session = load(*steps, calls("str_replace_editor", {"command": "view", "path": "a.py"}, "one"))
    assert [(each.kind, each.call.state) for each in session.story.steps.values()][1:] == [
        ("edit", "failed"),
        ("read", "done"),
    ]
    assert session.changes() == []


def test_a_terminals_screen_is_shared_among_its_commands(load):
    session = load(
        user('Send "keystrokes".\nTask Description:\nFix it.\n\nCurrent terminal state:\nroot@box:/app#'),
        typing(f"root@box:/app# pytest\n{FAILS}\nroot@box:/app# make\nroot@box:/app#", "pytest\n", "make\n"),
        typing("^C", "C-c"),
        typing("root@box:/app# pytest\ncollecting", "pytest\n"),
        typing(f"{PASSES}\nroot@box:/app#", ""),
        name="terminus-2",
    )
    assert session.title == "Fix it."
    assert [(each.subject, each.check, each.call.state) for each in session.story.steps.values()] == [
        ("pytest", "failed", "done"),
        ("make", "unknown", "done"),
        ("C-c", None, "done"),
        ("pytest", "passed", "done"),
    ]


@pytest.mark.parametrize(
    ("name", "message", "output", "words"),
    [
        ("terminus-2", '{"plan": "Test.", "commands": [{"keystrokes": "pytest\\n"}]}', FAILS, "Plan: Test."),
        (
            "mini-swe-agent",
            "Test.\n```bash\npytest\n```",
            f"<returncode>1</returncode>\n<output>\n{FAILS}</output>",
            "Test.",
        ),
    ],
)
def test_commands_that_are_written_in_the_message(load, name, message, output, words):
    session = load(says(message, observation={"results": [{"content": output}]}), name=name)
    assert lines(session) == [(None, "said", words)]
    assert [(each.subject, each.check) for each in session.story.steps.values()] == [("pytest", "failed")]


def test_openhands_thinks_repeats_a_call_and_finishes(load):
    session = load(
        calls("think", {"thought": "Hm."}, "Logged."),
        calls("execute_bash", {"command": "pytest"}),
        calls("execute_bash", {"command": "pytest"}, FAILS),
        calls("finish", {"message": "I gave up."}),
    )
    assert lines(session) == [(None, "thought", "Hm."), (None, "said", "I gave up.")]
    assert [each.check for each in session.story.checks] == ["failed"]


def test_claudes_sidechain_is_a_subagent(load):
    aside = says("Seen.", extra={"is_sidechain": True, "agent_id": "a1"})
    session = load(user("<system-reminder>Hush.</system-reminder>Go."), aside, name="claude-code")
    assert lines(session) == [(None, "prompt", "Go."), ("a1", "said", "Seen.")]


def test_claudes_silent_command_and_interruption(load):
    steps = calls("Bash", {"command": "go vet ./..."}), says("Clean."), user("[Request interrupted by user]")
    session = load(user("Go."), *steps, name="claude-code")
    assert [each.check for each in session.story.checks] == ["passed"]
    assert (len(session.story.turns), [each.marker for each in session.all(Notice) if each.marker]) == (
        1,
        ["interruption"],
    )
