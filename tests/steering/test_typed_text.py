"""Text that Codex's model types into an open shell, which no hook comes before."""

import json
import time
from datetime import UTC, datetime

import pytest

from tests.support.hooks import HookRun
from tests.support.transcripts import Codex
from think_tui.cli import main
from think_tui.store import held_calls

RUNNING = "Chunk ID: 1\nWall time: 0.1 seconds\nProcess running with session ID 7\nOutput:\n"
OPENING = "const shell = await tools.exec_command({cmd: 'bash'});"
TYPING = "await tools.write_stdin({session_id: shell.session_id, chars: 'rm -fr build\\n'});"


class Typist(Codex):
    def item(self, **payload):
        now = datetime.fromtimestamp(time.time() + 0.002, UTC).isoformat()
        self.write({"timestamp": now, "type": "response_item", "payload": payload})
        time.sleep(0.003)

    def type(self, chars, output=RUNNING):
        key, arguments = next(self.ids), json.dumps({"session_id": 7, "chars": chars})
        self.item(type="function_call", call_id=key, name="write_stdin", arguments=arguments)
        self.item(type="function_call_output", call_id=key, output=output)

    def script(self, source, state="Script completed"):
        self.item(type="custom_tool_call", call_id="s", name="exec", input=source)
        if state:
            self.item(
                type="custom_tool_call_output",
                call_id="s",
                output=[{"text": f"{state}\nWall time 1 seconds\nOutput:\n"}],
            )


@pytest.fixture
def log():
    main(["break", "add", "--command", "rm -r"])
    typist = Typist()
    typist.prompt("Tidy up")
    return typist


@pytest.fixture
def next_call(log, home, repository):
    """Runs the hook before a harmless command. Returns why that is held, or None if it is not."""

    def run(command="ls"):
        sent = {"hook_event_name": "PreToolUse", "session_id": "c1", "cwd": str(log.project), "tool_name": "Bash"}
        hook = HookRun(home, sent | {"transcript_path": str(log.path), "tool_input": {"command": command}}, "codex")
        hook.advance()
        held = [each.trip for each in held_calls.undecided(repository.db)]
        if held:
            main(["resume"])
        assert hook.advance().ran
        return held[0] if held else None

    return run


def test_it_shows_as_a_command_with_no_exit_code_and_a_poll_does_not(log, follow):
    for chars in ("", "\x03", "\n", "pytest -q\n"):
        log.type(chars, f"{RUNNING}collecting")
    (action,) = follow()[0]["actions"]
    assert (action["kind"], action["subject"], action["state"]) == ("command", "pytest -q", "done")
    assert "exitCode" not in action and action.get("check") != "passed"


def test_the_next_call_is_held_once(log, next_call):
    log.type("echo 'rm -r'\n")
    log.type("rm -r gone\n", "write_stdin failed: Unknown process id 7")
    assert next_call() is None
    log.type("rm -fr build\n")
    assert next_call().startswith("`rm -fr build` already ran")
    assert next_call() is None


def test_what_was_typed_before_the_breakpoint_was_set_does_not_trip_it(log, next_call):
    log.type("git push\n")
    main(["break", "add", "--command", "git push"])
    assert next_call() is None


def test_what_a_script_types_is_shown_and_holds_the_next_call(log, next_call, follow):
    log.script(OPENING + TYPING)
    assert "rm -fr build" in [each["subject"] for each in follow()[0]["actions"]]
    assert "already ran" in next_call()


def test_a_script_that_still_runs_has_typed_only_what_comes_before_the_pending_call(log, next_call):
    log.script(f"{OPENING}{TYPING} await tools.exec_command({{cmd: 'make'}});", state=None)
    assert next_call("bash") is None and "already ran" in next_call("make")


def test_what_a_script_types_in_a_branch_is_not_said_to_have_run(log, next_call):
    log.script(f"{OPENING} if (shell.output) {TYPING}")
    assert "may have run" in next_call()
