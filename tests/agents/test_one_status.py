"""`status`, `sessions`, the status line, the session picker and the board tell one state of an agent."""

import io
import json
import time
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import pytest

from tests.support.checkout import Coder
from tests.support.hooked import Hooked
from tests.support.screen import WIDE, watching
from think_tui.agents.status import AgentMonitor
from think_tui.cli import main
from think_tui.store import session_list
from think_tui.ui.state import overview

pytestmark = pytest.mark.anyio


def printed(*words):
    with redirect_stdout(io.StringIO()) as output:
        assert main(list(words)) == 0
    return output.getvalue()


class Scene:
    """Each public method leaves one agent in the state that it names."""

    def __init__(self, repository, agents, follow, stack):
        self._repository, self._agents, self._follow, self._stack = repository, agents, follow, stack

    def _log(self, ago=20):
        log = Coder(time.time() - ago, 1, conversation="c1")
        log.prompt("Fix the cart.")
        log.reason("The total is off by one.")
        return log

    def _hooked(self, **said):
        self._log()
        self._follow()
        return Hooked(self._repository, Path.cwd(), **said)

    def _thinker(self):
        agent = self._agents(directory=str(Path.cwd()))
        agent.think("Choose a cart.", 1)
        return agent

    def log_is_written(self):
        self._log()

    def log_is_silent(self):
        self._log(ago=600)

    def log_ends_in_a_message(self):
        self._log().say("It is fixed.")

    def log_ends_in_an_interruption(self):
        self._log().prompt("[Request interrupted by user]")

    def log_ends_in_a_dialog(self):
        self._log().begin_call("AskUserQuestion", {"questions": [{"question": "Which cart?"}]})

    def hook_says_prompt(self):
        self._hooked(state="prompt")

    def hook_says_permission(self):
        self._hooked(state="permission", doing="git push")

    def hook_says_ended(self):
        self._hooked(state="ended")

    def hook_holds_a_call(self):
        self._stack.enter_context(self._hooked().holding("rm -r build"))

    def hook_of_an_unread_log_says_prompt(self):
        hooked = Hooked(self._repository, Path.cwd(), state="prompt")
        hooked.link(self._thinker().id)

    def tools_are_called(self):
        self._thinker()

    def tools_loop(self):
        agent = self._thinker()
        for number in range(2, 8):
            agent.think("The cart must be the cause of the slow checkout page.", number)

    def tools_ask(self):
        self._stack.callback(self._thinker().start("ask_human", question="Which cart?").end)

    def chain_is_finished(self):
        self._thinker().think("The new cart.", 2, nextThoughtNeeded=False)

    def server_has_exited(self):
        self._thinker().dispatcher.process.close()

    def http_client_has_left(self):
        agent = self._thinker()
        return lambda: session_list.clear_process(self._repository.db, agent.caller.key)


@pytest.mark.parametrize(
    ("scene", "state", "phrase", "label"),
    [
        (Scene.log_is_written, "working", "working", "working"),
        (Scene.log_is_silent, "idle", "idle", "idle"),
        (Scene.log_ends_in_a_message, "waiting", "waiting for a prompt?", "your turn?"),
        (Scene.log_ends_in_an_interruption, "waiting", "waiting for a prompt?", "your turn?"),
        (Scene.log_ends_in_a_dialog, "waiting", "waiting for an answer?", "question?"),
        (Scene.hook_says_prompt, "waiting", "waiting for a prompt", "your turn"),
        (Scene.hook_says_permission, "waiting", "waiting for permission", "permission"),
        (Scene.hook_says_ended, "ended", "ended", "ended"),
        (Scene.hook_holds_a_call, "held", "held", "held"),
        (Scene.hook_of_an_unread_log_says_prompt, "waiting", "waiting for a prompt", "your turn"),
        (Scene.tools_are_called, "working", "working", "working"),
        (Scene.tools_loop, "working", "working in a loop", "in a loop"),
        (Scene.tools_ask, "waiting", "waiting for an answer", "question"),
        (Scene.chain_is_finished, "idle", "idle", "idle"),
        (Scene.server_has_exited, "ended", "ended", "ended"),
        (Scene.http_client_has_left, "ended", "ended", "ended"),
    ],
)
async def test_the_commands_and_the_ui_say_the_same(
    home, repository, agents, follow, monkeypatch, scene, state, phrase, label
):
    monkeypatch.setattr(overview, "_LIVENESS_SECONDS", 0)
    # The UI is open first, so it learns of the state change by change, while each command reads it afresh.
    async with watching(home, WIDE) as screen:
        with ExitStack() as stack:
            later = scene(Scene(repository, agents, follow, stack))
            follow()
            await screen.settle()
            if later:
                later()
                await screen.settle()
            assert [each["state"] for each in json.loads(printed("status", "--json"))] == [state]
            assert printed("status").startswith(f"{phrase} ")
            assert printed("sessions").split("  ")[2].removeprefix("finished, ") == phrase
            assert f" {phrase} " in screen.text.split("\n")[-2].lower()
            await screen.press("s")
            assert f" {phrase} · " in screen.text
            await screen.press("escape", "A")
            assert f" {label} " in next(line for line in screen.text.split("\n") if "❯" in line)


def test_a_session_that_its_agent_has_left_keeps_its_own_state(repository, agent):
    agent.think("The first task.", 1)
    earlier = agent.id
    agent.call("reset_session")
    agent.think("The second task.", 1)
    monitor, now = AgentMonitor(repository.db), time.time()
    states = {each.id: monitor.activity_of(each, now).state for each in monitor.listings.values()}
    assert states == {earlier: "idle", agent.id: "working"}
    assert [each.sessions for each in monitor.survey(now)] == [[agent.id, earlier]]
