"""The plugins of pi and opencode 2, under node with the real hook."""

import json
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.clients.test_opencode_plugin import Opencode
from tests.support.processes import command, spawned, wait_for
from think_tui.cli import main
from think_tui.clients.registry import client_named
from think_tui.steering.waking import WAKING_WORDS
from think_tui.store import agents, held_calls

BOUNDARY = {"entries": [], "outcome": "completed", "toolResults": [{}]}


class Host(Opencode):
    def said(self, kind):
        return [each[kind] for each in self.lines if kind in each]


class Pi(Host):
    def begin(self):
        self.start("session_start", {"reason": "startup"})()
        return self.start("before_agent_start", {})().get("output", {}).get("message", {}).get("content", "")

    def shell(self, command, thought=""):
        self.start(
            "message_end", {"message": {"role": "assistant", "content": [{"thinking": thought}], "timestamp": 1}}
        )
        waiting = self.start("tool_call", {"toolName": "bash", "toolCallId": "c", "input": {"command": command}})
        return lambda: waiting().get("output", {}).get("reason")

    def end_turn(self):
        output = self.start("agent_before_settle", BOUNDARY)().get("output")
        if output:
            return output["continue"] and output["entries"][0]["content"]
        return self.start("agent_settled", {})().get("output")

    def escape(self):
        self.start("escape")


class Opencode2(Host):
    def publish(self, kind, **data):
        self.start("event", {"type": f"session.{kind}", "data": {"sessionID": "root", **data}})()

    def begin(self):
        self.start("prompt", {"sessionID": "root", "prompt": {"text": "go"}})()
        self.publish("execution.started")
        return "".join(self.said("told"))

    def shell(self, command, thought=""):
        self.publish("reasoning.ended", text=thought)
        self.publish("tool.called", id="c")
        call = {"sessionID": "root", "tool": "shell", "id": "c", "messageID": "m", "input": {"command": command}}
        waiting = self.start("execute.before", call)
        return lambda: waiting().get("error")

    def end_turn(self):
        before = len(self.said("told"))
        self.start("experimental.idle", {"sessionID": "root"})()
        return "".join(self.said("told")[before:]) or self.publish("execution.succeeded")

    def escape(self):
        self.publish("execution.interrupted")


@pytest.fixture(params=["pi", "opencode"])
def client(request, home, repository, tmp_path):
    if not (node := shutil.which("node")):
        pytest.skip("needs node")
    name, plugin = request.param, tmp_path / "plugin.mjs"
    plugin.write_text(client_named(name).hooks.own_file(command(home, "hook", "--client", name), 100, 120))
    with ExitStack() as stack:
        host = [node, Path(__file__).with_name("plugin_host.mjs"), plugin]
        process = stack.enter_context(spawned(host, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        yield (Pi if name == "pi" else Opencode2)(process)


def test_a_lesson_comes_with_the_prompt(client):
    main(["lesson", "add", "Use the venv."])
    assert "Use the venv." in client.begin()


def test_a_held_call_shows_the_thought_before_it_and_is_refused_with_the_reason(client, repository):
    main(["break", "add", "--command", "rm -r"])
    client.begin()
    assert client.shell("ls")() is None
    refusal = client.shell("rm -r build", "It is stale.")
    (held,) = wait_for(lambda: held_calls.undecided(repository.db))
    assert (held.text, held.because.strip()) == ("rm -r build", "It is stale.")
    main(["deny", "Keep it."])
    assert refusal().endswith("Their reason: Keep it.")


def test_an_interrupted_call_is_released_and_does_not_run(client, repository):
    main(["break", "add", "--command", "make"])
    client.begin()
    refusal = client.shell("make")
    wait_for(lambda: held_calls.undecided(repository.db))
    client.escape()
    assert "did not run" in refusal()
    wait_for(lambda: not held_calls.undecided(repository.db))


def test_a_note_keeps_a_turn_going_and_wakes_an_idle_agent(client, person, repository):
    client.begin()
    session = agents.find(repository.db, "root").session
    person.note(session, None, "One more thing.")
    assert "One more thing." in client.end_turn()
    assert not client.end_turn() and agents.find(repository.db, "root").state == "prompt"
    person.note(session, None, "And another.")
    assert wait_for(lambda: client.said("prompted")) == [WAKING_WORDS]


def test_the_lessons_return_after_a_compaction(client):
    main(["lesson", "add", "Use the venv."])
    client.begin()
    client.start("session_compact" if isinstance(client, Pi) else "compaction", {"sessionID": "root"})()
    answer = client.start("context", {"sessionID": "root", "messages": [{"id": "summary", "role": "user"}]})()
    assert "Use the venv." in json.dumps((answer.get("output") or answer["input"])["messages"][-1])


def test_the_end_is_reported_however_the_client_dies(client, repository):
    client.begin()
    client.process.kill()
    wait_for(lambda: agents.find(repository.db, "root").state == "ended")
