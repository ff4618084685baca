import time

import pytest

from tests.support.hooks import HookRun
from think_tui.store import agents


@pytest.fixture
def send(home, repository):
    """Gives the agent as that event leaves it."""

    def send(name, command=None, client="claude", **more):
        call = {"tool_name": "Bash", "tool_input": {"command": command}} if command else {}
        assert HookRun(home, {"hook_event_name": name, "session_id": "c1", **call, **more}, client).advance().is_done
        return agents.find(repository.db, "c1")

    return send


def batch(command):
    return [{"tool_name": "Bash", "tool_input": {"command": command}}]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_request_for_permission_outlasts_a_parallel_call(send, client):
    send("PreToolUse", "make clean", client)
    send("PreToolUse", "ls", client)
    asked = send("PermissionRequest", "make clean", client)
    agent = send("PostToolUse", "ls", client)
    assert (agent.state, agent.doing, agent.since) == ("permission", "make clean", asked.since)
    assert send("PostToolUse", "make clean", client).state == "working"


def test_a_subagents_request_outlasts_the_work_of_another(send):
    send("PermissionRequest", "make clean", agent_id="a1")
    send("PreToolUse", "ls", agent_id="a2")
    send("PostToolUse", "ls", agent_id="a2")
    agent = send("PostToolBatch", agent_id="a2", tool_calls=batch("ls"))
    assert (agent.state, agent.doing) == ("permission", "make clean")
    assert send("PostToolBatch", agent_id="a1", tool_calls=batch("make clean")).state == "working"


@pytest.mark.parametrize(("client", "name"), [("claude", "PostToolBatch"), ("codex", "PreToolUse")])
def test_an_agent_that_goes_on_after_a_denial_is_working(send, client, name):
    send("PermissionRequest", "make clean", client)
    assert send(name, "ls", client).state == "working"


def test_gemini_shows_the_call_that_waits_and_not_the_last(send):
    send("BeforeTool", "ls", "gemini")
    details = {"type": "exec", "command": "make clean"}
    agent = send("Notification", None, "gemini", notification_type="ToolPermission", details=details)
    assert (agent.state, agent.doing) == ("permission", "make clean")


def test_a_tools_first_argument_is_not_shown_if_it_is_a_password(send):
    doing = send("PreToolUse", tool_name="mcp__db__connect", tool_input={"password": "sword" + "fish"}).doing
    assert doing == "mcp__db__connect [secret]"


def test_what_an_agent_is_doing_is_masked_as_all_else_is(send):
    assert send("PreToolUse", "redis-cli -a " + "hunter" + "2x9 ping").doing == "redis-cli -a [secret] ping"


@pytest.mark.parametrize("name", ["PostToolUse", "PostToolBatch"])
def test_only_the_end_of_a_slow_call_is_written(send, repository, monkeypatch, name):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    send("PreToolUse", "ls")
    version = repository.db.version()
    now += 0.5
    send(name, "ls")
    assert repository.db.version() == version
    now += 5
    assert send(name, "ls").updated == now
