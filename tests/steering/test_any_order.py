"""Agents, hooks, notes, vetoes, pauses and cancels in any order."""

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.support.agent import Agent
from tests.support.hooks import HookedConversation
from think_tui.session.records import Note
from think_tui.steering import hook_exchange
from think_tui.steering.commands import Steering
from think_tui.store import conversation_links
from think_tui.store.repository import SessionRepository

who = st.integers(0, 1)
which = st.integers(0, 3)


class Worker:
    """A real server and real hooks, and beside them what the person may expect of that agent."""

    def __init__(self, home, name, db):
        self.name = name
        self.hooks = HookedConversation(home, name, home.parent)
        self.hooks.send("SessionStart")
        self.tools = Agent(home, conversation=name, thread=name, directory=str(home.parent))
        self.thinking = self.tools.think("In the beginning.")["session"]
        self.conversation = conversation_links.session_of(db, name)
        self.calls, self.replies, self.heard = [], [], Counter()
        self.unheard_vetoes, self.told_vetoes = set(), set()
        self.is_paused, self.leaves = False, 0

    def hear(self, text):
        notes = re.findall(r"note-\w+-\d+", text)
        self.heard.update(notes)
        self.told_vetoes |= self.unheard_vetoes & set(notes)


class Steered(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        home = Path(self.folder.name) / "home"
        self.repository = SessionRepository(home)
        self.person = Steering(self.repository, "cli")
        self.workers = [Worker(home, name, self.repository.db) for name in ("c1", "c2")]
        self.sent, self.count = [], 0

    def _text(self, worker):
        self.count += 1
        self.sent.append(f"note-{worker.name}-{self.count}")
        return self.sent[-1]

    def _passes(self, worker):
        if worker.is_paused:
            assert worker.leaves > 0, "a call went past a pause"
            worker.leaves -= 1

    def _judge(self, worker, call):
        if not call.is_done:
            worker.calls.append(call)
            return
        if call.ran:
            assert not worker.unheard_vetoes, "a call ran past a veto"
            self._passes(worker)
        worker.hear(call.told)

    def _take(self, worker, exchange, reply):
        if reply is None:
            worker.replies.append(exchange)
            return
        self._passes(worker)
        worker.hear(json.dumps(reply.get("human", [])))
        exchange.end()

    @rule(at=who, on_conversation=st.booleans())
    def note(self, at, on_conversation):
        worker = self.workers[at]
        self.person.note(worker.conversation if on_conversation else worker.thinking, None, self._text(worker))

    @rule(at=who)
    def veto(self, at):
        worker = self.workers[at]
        worker.unheard_vetoes.add(text := self._text(worker))
        self.person.veto(worker.thinking, 1, text)

    @rule(at=who, on_conversation=st.booleans())
    def pause(self, at, on_conversation):
        worker = self.workers[at]
        self.person.pause(worker.conversation if on_conversation else worker.thinking)
        worker.is_paused = True

    @rule(at=who)
    def resume(self, at):
        worker = self.workers[at]
        # What was held is let go, even if a new pause begins before it has noticed.
        worker.is_paused, worker.leaves = False, len(worker.calls) + len(worker.replies)
        self.person.resume(worker.conversation)

    @rule(at=who)
    def step(self, at):
        worker = self.workers[at]
        worker.leaves += worker.is_paused
        if not self.person.held(worker.conversation) and not worker.is_paused:
            worker.is_paused = True
        self.person.step(worker.conversation)

    @rule(at=who)
    def deny(self, at):
        if self.person.held(self.workers[at].conversation):
            self.person.deny(self.workers[at].conversation, "No.")

    @rule(at=who)
    def call_a_client_tool(self, at):
        self._judge(self.workers[at], self.workers[at].hooks.shell("make"))

    @rule(at=who, name=st.sampled_from(["PostToolUse", "PostToolUseFailure"]))
    def end_a_call(self, at, name):
        self.workers[at].hear(self.workers[at].hooks.send(name, tool_name="Bash").told)

    @rule(at=who)
    def next_response(self, at):
        worker = self.workers[at]
        if not (worker.calls or worker.replies):
            worker.hear(worker.hooks.next_response().told)
            worker.unheard_vetoes -= worker.told_vetoes

    @rule(at=who, reads_the_other=st.booleans())
    def call_our_tool(self, at, reads_the_other):
        worker, self.count = self.workers[at], self.count + 1
        tool, arguments = "think", {"thought": f"Step {self.count}.", "session": worker.thinking}
        if reads_the_other:
            tool, arguments = "generate_summary", {"session": self.workers[1 - at].thinking}
        exchange = worker.tools.dispatcher.accept(tool, arguments, worker.tools.caller)
        self._take(worker, exchange, exchange.begin())

    @rule(at=who, index=which, cancels=st.booleans())
    def a_held_call_looks_again(self, at, index, cancels):
        worker = self.workers[at]
        if worker.calls:
            call = worker.calls.pop(index % len(worker.calls)).advance(cut=cancels)
            if cancels:
                assert call.is_done and call.output is None
            else:
                self._judge(worker, call)

    @rule(at=who, index=which, cancels=st.booleans())
    def a_held_reply_looks_again(self, at, index, cancels):
        worker = self.workers[at]
        if worker.replies:
            exchange = worker.replies.pop(index % len(worker.replies))
            if cancels:
                exchange.end()
            else:
                self._take(worker, exchange, exchange.poll())

    @invariant()
    def what_is_delivered_was_heard_once_by_its_own_agent(self):
        for worker in self.workers:
            sessions = map(self.repository.require, (worker.conversation, worker.thinking))
            delivered = [note.text for each in sessions for note in each.all(Note) if note.state == "delivered"]
            assert worker.heard == Counter(delivered)

    def teardown(self):
        for worker in self.workers:
            worker.hooks.close()
            for exchange in worker.replies:
                exchange.end()
            worker.hear(worker.hooks.send("Stop").told)
            worker.tools.close()
        self.repository.close()
        self.folder.cleanup()
        assert sorted(note for worker in self.workers for note in worker.heard.elements()) == sorted(self.sent)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_each_note_arrives_once_and_no_call_runs_past_a_veto_or_a_pause(monkeypatch):
    monkeypatch.setattr(hook_exchange, "POLL_SECONDS", 0)
    run_state_machine_as_test(
        Steered, settings=settings(stateful_step_count=40, max_examples=settings().max_examples // 2)
    )
