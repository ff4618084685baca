"""Setting Copilot CLI up, and steering it through what its hooks are really sent."""

import json
import subprocess
import time
from pathlib import Path

import pytest

from tests.setup.test_hooks import examine, is_sound, project  # noqa: F401
from tests.support.copilot import CopilotLog
from tests.support.hooks import HookRun
from think_tui.cli import main
from think_tui.clients.registry import client_named
from think_tui.store import agents

pytestmark = pytest.mark.usefixtures("project")


class Copilot:
    def __init__(self, home):
        home.mkdir(exist_ok=True)
        self.home, self.log = home, CopilotLog(Path.cwd())

    def start(self, event, **more):
        sent = {"hook_event_name": event, "sessionId": "c1", "cwd": str(Path.cwd()), "timestamp": self.log.now * 1000}
        return HookRun(self.home, sent | more, "copilot").advance()

    def send(self, event, **more):
        run = self.start(event, **more)
        assert run.is_done
        return run.output or {}

    def issue(self, *calls, **more):
        """The reason for which each call of one response is refused."""
        self.log.respond(*calls, **more)
        self.log.event("hook.start")
        said = (self.send("preToolUse", toolName=tool, toolArgs=given) for tool, given in calls)
        return [each.get("permissionDecisionReason") for each in said]


def shell(command):
    return "bash", {"command": command}


@pytest.fixture
def copilot(home):
    agent = Copilot(home)
    agent.send("sessionStart", source="new")
    agent.send("userPromptSubmitted", prompt="Go.")
    return agent


def test_setup_follows_its_home_variable_and_leaves_nothing(tmp_path, monkeypatch, examine):  # noqa: F811
    monkeypatch.setenv("COPILOT_HOME", str(folder := tmp_path / "its home"))
    main(["setup", "copilot", "--hooks", "--instructions"])
    entry = json.loads((folder / "mcp-config.json").read_text())["mcpServers"]["think"]
    assert (entry["type"], entry["tools"]) == ("local", ["*"]) and (folder / "copilot-instructions.md").exists()
    assert is_sound(examine("copilot hooks"))
    (folder / "settings.json").write_text('{"disableAllHooks": true, "disabledMcpServers": ["think"]}')
    assert "disableAllHooks" in examine("copilot hooks")[1] and "mcp enable think" in examine("copilot")[1]
    main(["setup", "copilot", "--remove"])
    assert [each.name for each in folder.iterdir()] == ["settings.json"]


def test_the_installed_line_runs_our_hook_and_never_fails(repository):
    main(["setup", "copilot", "--hooks"])
    hooks = json.loads(client_named("copilot").hooks.settings.read_text())["hooks"]
    line = hooks["userPromptSubmitted"][0]["bash"]
    for each in (line, f"/moved{line}"):
        subprocess.run(each, shell=True, input=b'{"sessionId": "c9"}', check=True, capture_output=True)
    assert agents.find(repository.db, "c9").state == "working"


def test_a_veto_refuses_the_calls_of_one_response(copilot, follow):
    copilot.log.respond(reasoning="Remove them.")
    follow()
    main(["veto", "1", "Keep them"])
    first, second = copilot.issue(shell("rm a"), shell("rm b"))
    assert "Keep them" in first and second
    assert copilot.issue(shell("rm a")) == [None]


def test_breakpoints_meet_thoughts_patches_and_other_servers_tools(copilot):
    for condition in (["--thought", "quick hack"], ["--path", "*.lock"], ["--tool", "think-tank-plan"]):
        main(["break", "add", *condition, "--deny", "No"])
    assert copilot.issue(shell("ls"), reasoning="A quick hack will do.")[0]
    assert copilot.issue(shell("ls"), reasoning="Properly, then.") == [None]
    assert copilot.issue(("think-think", {"thought": "A quick hack"}))[0] is None and copilot.issue(shell("ls"))[0]
    assert copilot.issue(("apply_patch", "*** Begin Patch\n*** Add File: uv.lock\n+x\n*** End Patch\n"))[0]
    assert copilot.issue(("think-tank-plan", {}))[0]


def test_a_held_edit_shows_its_diff():
    hooks = client_named("copilot").hooks
    call = hooks.call("edit", {"path": "a.py", "old_str": "x", "new_str": "y"}, None)
    assert (call.edits, hooks.diff(call)) == (["a.py"], "+++ a.py\n@@\n-x\n+y")


def test_a_note_waits_until_after_the_call_even_a_failed_one(copilot):
    main(["note", "Mind the tax"])
    assert copilot.send("preToolUse", toolName="view", toolArgs={}) == {}
    assert "Mind the tax" in copilot.send("postToolUseFailure", toolName="view", toolArgs={})["additionalContext"]


def test_a_ninth_note_in_a_row_waits_for_the_next_prompt(copilot):
    for number in range(8):
        main(["note", f"Note {number}"])
        said = copilot.send("agentStop")
        assert said["decision"] == "block" and copilot.send("userPromptSubmitted", prompt=said["reason"]) == {}
    main(["note", "The ninth"])
    assert copilot.send("agentStop") == {}
    assert "The ninth" in copilot.send("userPromptSubmitted", prompt="More.")["additionalContext"]


def test_lessons_go_with_the_first_prompt_and_again_after_a_compaction(home):
    main(["lesson", "add", "Use uv"])
    copilot = Copilot(home)
    assert copilot.send("sessionStart", source="new") == {}
    assert "Use uv" in copilot.send("userPromptSubmitted")["additionalContext"]
    assert copilot.send("userPromptSubmitted") == copilot.send("preCompact") == {}
    assert "Use uv" in copilot.send("userPromptSubmitted")["additionalContext"]


def test_its_states(copilot, repository):
    def after(event, **more):
        copilot.send(event, **more)
        return agents.find(repository.db, "c1").state

    assert after("notification", notification_type="shell_completed") == "working"
    assert after("notification", notification_type="permission_prompt") == "permission"
    assert after("preToolUse", toolName="ask_user", toolArgs={}) == "question"
    assert after("notification", notification_type="elicitation_dialog") == "question"
    assert after("postToolUse", toolName="ask_user", toolArgs={}) == "working"
    assert after("agentStop", sessionId="a1", agentId="a1", parentAgentId="c1") == "working"
    assert [after("agentStop"), after("sessionEnd")] == ["prompt", "ended"]


def test_it_still_waits_for_a_permission_after_a_parallel_call_ends(copilot, repository):
    copilot.issue(shell("rm a"), shell("ls"))
    copilot.send("notification", notification_type="permission_prompt", message="Run command: rm a")
    for event, state in (("permission.requested", "permission"), ("permission.completed", "working")):
        copilot.log.event(event, requestId="r1")
        copilot.log.event("hook.start")
        copilot.send("postToolUse", toolName="bash", toolArgs={})
        agent = agents.find(repository.db, "c1")
        assert (agent.state, agent.doing) == (state, "rm a")


def test_a_subagents_subagent_belongs_to_the_conversation(copilot):
    copilot.log.respond(agent="a1")
    for agent, parent in (("a1", "c1"), ("a2", "a1")):
        sent = {"hook_event_name": "preToolUse", "sessionId": agent, "agentId": agent, "parentAgentId": parent}
        event = client_named("copilot").hooks.read(sent)
        assert (event.conversation, event.agent) == ("c1", agent)


def test_claude_codes_hook_does_nothing_when_copilot_runs_it(monkeypatch):
    sent, hooks = {"hook_event_name": "SessionStart", "session_id": "c1"}, client_named("claude").hooks
    monkeypatch.setenv("COPILOT_PROJECT_DIR", "/work")
    assert hooks.read(sent) and hooks.read(sent | {"timestamp": time.ctime()}) is None


def test_a_veto_stops_a_call_that_was_let_go_and_waited_for_its_sibling(copilot, follow, person, repository):
    def starting(command):
        return copilot.send("permissionRequest", toolName="bash", toolInput={"command": command})

    assert copilot.issue(shell("rm a"), shell("rm b"), reasoning="Both can go.") == [None, None]
    session = follow()[0]["session"]["id"]
    person.pause(session)
    assert starting("ls") == {}
    person.veto(session, 1, "Keep them.")
    person.resume(session)
    first, second = starting("rm a"), starting("rm b")
    assert (first["behavior"], second["behavior"]) == ("deny", "deny") and "Keep them." in first["message"]
    assert [each.subject for each in repository.require(session).story.stops.values()] == ["rm a", "rm b"]
    assert copilot.issue(shell("ls")) == [None] and starting("ls") == {}


def test_a_thought_breakpoint_reads_all_of_a_response_and_only_its_own_agents(copilot):
    main(["break", "add", "--thought", "quick hack", "--deny", "No"])

    def refusal():
        copilot.log.event("hook.start")
        return copilot.send("preToolUse", toolName="bash", toolArgs={"command": "ls"}).get("permissionDecision")

    requests = [{"toolCallId": "t0", "name": "bash", "arguments": {"command": "ls"}}]
    copilot.log.event("assistant.reasoning", content="A quick hack.")
    copilot.log.event("assistant.message", apiCallId="r1", reasoningText="A quick hack.", content="Look.")
    copilot.log.event("assistant.message", apiCallId="r1", toolRequests=requests)
    assert refusal() == "deny"
    copilot.log.event("assistant.message", apiCallId="r2", toolRequests=requests)
    copilot.log.respond(agent="a1", reasoning="A quick hack.")
    assert refusal() is None


def test_arguments_that_come_as_json_in_a_string_are_read():
    sent = {"hook_event_name": "preToolUse", "sessionId": "s", "toolName": "bash", "toolArgs": '{"command": "rm a"}'}
    assert client_named("copilot").hooks.read(sent).call.command == "rm a"
