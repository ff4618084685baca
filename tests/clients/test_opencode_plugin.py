"""opencode's dialect, and its plugin under node with the real hook."""

import json
import os
import shutil
import signal
import subprocess
import threading
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest

from tests.support.clients import call, in_memory
from tests.support.processes import command, run, spawned, wait_for
from think_tui.clients.registry import client_named
from think_tui.steering.waking import WAKING_WORDS
from think_tui.store import agents, conversation_links, held_calls, holds, note_queue

DIALECT = client_named("opencode").hooks
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n*** End Patch"


class Opencode:
    def __init__(self, process):
        self.process, self.lines, self._ids = process, [], count()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stdout:
            self.lines.append(json.loads(line))

    def start(self, name, given=None, output=None):
        """Returns a function that waits for the result."""
        number = next(self._ids)
        print(json.dumps({"id": number, "name": name, "input": given, "output": output}), file=self.process.stdin)
        self.process.stdin.flush()
        return lambda: wait_for(lambda: next((each for each in self.lines if each.get("id") == number), None))

    def event(self, kind, session="root", **about):
        return self.start("event", {"event": {"type": kind, "properties": {"sessionID": session, **about}}})

    def prompt(self, session="root", agent="plan"):
        sent = {"message": {"id": "m1", "agent": agent}, "parts": [{"id": "prt_1", "type": "text", "text": "go"}]}
        parts = self.start("chat.message", {"sessionID": session}, sent)()["output"]["parts"]
        self.event("session.status", session, status={"type": "busy"})()
        return "".join(each["text"] for each in parts[1:])

    def call(self, tool="bash", response="m2", **arguments):
        call = f"c{next(self._ids)}"
        part = {"type": "tool", "tool": tool, "callID": call, "messageID": response, "state": {"input": arguments}}
        self.event("message.part.updated", part=part)
        return self.start(
            "tool.execute.before", {"sessionID": "root", "tool": tool, "callID": call}, {"args": arguments}
        )

    def request(self, *more):
        infos = [{"id": "m1", "role": "user"}, *more]
        messages = [{"info": {"sessionID": "root", **each}, "parts": []} for each in infos]
        sent = self.start("experimental.chat.messages.transform", {}, {"messages": messages})()["output"]["messages"]
        return [part["text"] for each in sent for part in each["parts"]]

    def idle(self):
        return self.event("session.status", status={"type": "idle"})

    @property
    def prompts(self):
        return [each["body"] for each in self.lines if "prompted" in each]


@pytest.fixture
def launch(home, repository, tmp_path):
    if not (node := shutil.which("node")):
        pytest.skip("needs node")

    def start(*words, hook=None):
        plugin = tmp_path / "plugin.mjs"
        plugin.write_text(DIALECT.own_file(hook or command(home, "hook", "--client", "opencode"), 100, 120))
        host = [node, Path(__file__).with_name("opencode_host.mjs"), plugin, *words]
        process = stack.enter_context(spawned(host, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return Opencode(process)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def opencode(launch):
    (started := launch()).prompt()
    return started


@pytest.fixture
def agent(repository):
    return lambda: agents.find(repository.db, "root")


@pytest.mark.parametrize(
    ("tool", "arguments", "edits", "diff"),
    [
        ("edit", {"filePath": "a.py", "oldString": "x", "newString": "y"}, ["a.py"], "+++ a.py\n@@\n-x\n+y"),
        ("write", {"filePath": "a.py", "content": "y"}, ["a.py"], "+++ a.py\n@@\n+y"),
        ("apply_patch", {"patchText": PATCH}, ["a.py", "b.py"], "+++ a.py\n\\ Moved to: b.py\n+++ b.py\n@@\n-x\n+y"),
        ("apply_patch", {"patchText": 3}, [], ""),
        ("read", {"filePath": "a.py"}, [], ""),
    ],
)
def test_an_edit_gives_its_paths_and_its_diff(tool, arguments, edits, diff):
    sent = {"hook_event_name": "before", "session_id": "root", "tool_name": tool, "tool_input": arguments}
    call = DIALECT.read(sent).call
    assert (list(call.edits), DIALECT.diff(call)) == (edits, diff)


def test_a_held_call_shows_the_thought_before_it_and_is_refused_with_the_reason(opencode, home, repository):
    run(home, "break", "add", "--thought", "quick hack")
    opencode.event("message.part.updated", part={"id": "p", "type": "reasoning", "text": "A quick", "time": {}})
    opencode.event("message.part.delta", partID="p", delta=" hack.")
    result = opencode.call(command="rm -r migrations")
    (held,) = wait_for(lambda: held_calls.undecided(repository.db))
    assert (held.text, held.because) == ("rm -r migrations", "A quick hack.")
    run(home, "deny", "Not those, ő.")
    assert "Not those, ő." in result()["error"]
    opencode.request()
    assert "error" not in opencode.call(response="m3", command="ls")()


@pytest.mark.parametrize("how", ["interrupt", "dispose", "kill"])
def test_a_hold_ends_with_its_turn_or_its_client_and_the_call_does_not_run(opencode, home, repository, agent, how):
    run(home, "pause")
    result = opencode.call(command="ls")
    wait_for(lambda: held_calls.undecided(repository.db))
    if how == "kill":
        opencode.process.kill()
        wait_for(lambda: agent().state == "ended")
    elif how == "dispose":
        opencode.start("dispose")()
        assert "did not run" in result()["error"] and agent().state == "ended"
    else:
        opencode.event("session.error", error={"name": "MessageAbortedError"})
        opencode.idle()()
        assert "did not run" in result()["error"] and agent().state == "prompt"
    wait_for(lambda: not held_calls.undecided(repository.db))


@pytest.mark.parametrize("hook", [["/no/such/program"], ["false"], ["echo", "not JSON"]])
def test_a_broken_hook_lets_the_agent_go_on(launch, hook):
    opencode = launch(hook=hook)
    assert opencode.prompt() == "" and "error" not in opencode.call(command="ls")() and opencode.request() == []


def test_a_note_stays_in_later_requests_and_lessons_come_again_after_a_compaction(launch, home, person, agent):
    run(home, "lesson", "add", "A lesson.")
    opencode = launch()
    assert "A lesson." in opencode.prompt()
    person.note(agent().session, None, "A note.")
    (told,) = opencode.request()
    assert "A note." in told and opencode.request({"id": "m2", "role": "assistant"}) == [told]
    assert "A lesson." in opencode.request({"id": "m3", "role": "assistant", "summary": True})[-1]
    assert "A lesson." in opencode.prompt("child")


@pytest.mark.parametrize(("mode", "is_taken"), [("plan", True), ("gone", False)])
def test_a_last_note_keeps_the_mode_and_is_delivered_only_if_taken(launch, person, agent, repository, mode, is_taken):
    opencode = launch()
    opencode.prompt(agent=mode)
    person.note(agent().session, None, "A note.")
    opencode.idle()()
    assert opencode.prompts[0]["agent"] == mode and "A note." in opencode.prompts[0]["parts"][0]["text"]
    assert bool(note_queue.counts(repository.db)) != is_taken


def test_an_idle_agent_is_woken_and_its_prompt_carries_the_note(opencode, home, person, agent):
    ended = opencode.idle()
    wait_for(lambda: list(home.glob("waking-*")))
    person.note(agent().session, None, "A note.")
    ended()
    assert [each["parts"][0]["text"] for each in opencode.prompts] == [WAKING_WORDS]
    assert "A note." in opencode.prompt()


def test_a_headless_turn_is_kept_going_once_and_its_next_request_has_the_note(launch, person, agent, repository):
    opencode = launch("run")
    opencode.prompt()
    opencode.start("experimental.text.complete", {"sessionID": "root"})()
    assert opencode.prompts == []
    person.note(agent().session, None, "A note.")
    for _ in range(2):
        opencode.start("experimental.text.complete", {"sessionID": "root"})()
    opencode.idle()()
    assert [each["noReply"] for each in opencode.prompts] == [True] and note_queue.counts(repository.db)
    assert "A note." in opencode.request()[0]


@pytest.mark.parametrize("kind", ["permission", "question"])
def test_an_agent_waits_for_as_long_as_a_dialog_is_open(opencode, agent, kind):
    opencode.event(f"{kind}.asked", "child", id="d1", permission="bash")
    wait_for(lambda: agent().state == kind)
    opencode.call(command="ls")()
    wait_for(lambda: agent().state == kind)
    opencode.event(f"{kind}.replied", "child", requestID="d1")
    wait_for(lambda: agent().state == "working")


@pytest.mark.anyio
async def test_a_call_of_our_tools_is_tied_to_its_conversation(opencode, home, repository):
    async with in_memory(home) as client:
        reply = await call(client, "think", thought="One.")
    given = {"sessionID": "child", "tool": "think_think", "callID": "c", "args": {"thought": "One."}}
    opencode.start("tool.execute.after", given, {"content": [{"type": "text", "text": json.dumps(reply)}]})()
    assert conversation_links.find(repository.db, reply["session"])[1:] == ("root", "child", True)


def test_a_killed_hook_refuses_its_call(opencode, home, repository):
    run(home, "break", "add", "--command", "rm")
    result = opencode.call(command="rm -r migrations")
    (wait,) = wait_for(lambda: holds.waits(repository.db))
    os.kill(int(wait.process.split("-")[1]), signal.SIGKILL)
    assert "did not run" in result()["error"]


def test_the_person_is_warned_of_a_damaged_store(launch, tmp_path):
    (damaged := tmp_path / "damaged").mkdir()
    (damaged / "think.db").write_text("not a database, at all")
    opencode = launch(hook=command(damaged, "hook", "--client", "opencode"))
    assert "error" not in opencode.call(command="ls")()
    assert "damaged" in next(each["toast"] for each in opencode.lines if "toast" in each)
