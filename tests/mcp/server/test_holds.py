"""Held calls over real transports: whatever ends one, neither thought nor note is lost."""

from contextlib import closing

import anyio
import mcp_types as types
import pytest
from mcp import Client

from tests.support.agent import texts
from tests.support.clients import call, in_memory, over_stdio, served, until
from tests.support.http import Connection
from tests.support.processes import stdio_server, wait_for
from think_tui.config.settings import Settings
from think_tui.store import holds, note_queue
from think_tui.store.presence import Presence

pytestmark = pytest.mark.anyio


def notes_in(reply):
    return [each["text"] for each in reply.get("human", ())]


async def test_a_cancelled_call_keeps_its_thought_and_the_note(home, repository, person, era):
    async with over_stdio(home, era) as client:
        session = (await call(client, "think", thought="One."))["session"]
        person.pause(session)
        async with anyio.create_task_group() as group:
            group.start_soon(client.call_tool, "think", {"thought": "Two."})
            await until(lambda: holds.waits(repository.db))
            person.note(session, 2, "Wait.")
            group.cancel_scope.cancel()
        await until(lambda: not holds.waits(repository.db))
        person.resume(session)
        assert notes_in(await call(client, "think", thought="Three.")) == ["Wait."]
    assert texts(repository) == [["One.", "Two.", "Three."]]


@pytest.mark.parametrize("version", ["2025-06-18", "2026-07-28"])
def test_a_dropped_connection_keeps_its_thought_and_the_note(home, repository, person, version):
    with served(home) as url:
        connection = Connection(url, version)
        session = connection.call("think", thought="One.")["session"]
        person.pause(session)
        with closing(connection.begin("think", thought="Two.")):
            wait_for(lambda: holds.waits(repository.db))
            person.note(session, 2, "Wait.")
        wait_for(lambda: not holds.waits(repository.db))
        person.resume(session)
        assert notes_in(connection.call("think", thought="Three.")) == ["Wait."]
    assert texts(repository) == [["One.", "Two.", "Three."]]


def test_a_client_that_hangs_up_on_stdio_leaves_the_note_queued(home, repository, person):
    with stdio_server(home) as wire:
        session = wire.call("think", thought="One.")["structuredContent"]["session"]
        person.pause(session)
        wire.send("tools/call", {"name": "think", "arguments": {"thought": "Two."}})
        wait_for(lambda: holds.waits(repository.db))
        person.note(session, 2, "Wait.")
        wire.process.stdin.close()
        assert wire.process.wait(30) == 0
    assert texts(repository) == [["One.", "Two."]]
    assert note_queue.counts(repository.db) == {session: 1}


async def test_a_hold_sends_progress_and_times_out_into_ask_human(home, repository, person, era):
    beats = []

    async def hear(done, total, message):
        beats.append(message)

    async with in_memory(home, era, settings=Settings(hold_seconds=0.3)) as client:
        session = (await call(client, "think", thought="One."))["session"]
        person.pause(session)
        held = (await client.call_tool("think", {"thought": "Two."}, progress_callback=hear)).structured_content
        still = await call(client, "ask_human")

    assert held["paused"] is True and "ask_human" in held["warnings"][0]
    assert "Waiting" in beats[0]
    assert (still["status"], still["paused"]) == ("waiting", True)
    assert texts(repository) == [["One.", "Two."]]


async def test_holding_one_agent_does_not_hold_another(home, repository, person, era):
    with served(home) as url:
        async with Client(f"{url}&agent=a", mode=era) as held, Client(f"{url}&agent=b", mode=era) as free:
            session = (await call(held, "think", thought="One."))["session"]
            person.pause(session)
            async with anyio.create_task_group() as group:
                group.start_soon(held.call_tool, "think", {"thought": "Two."})
                await until(lambda: holds.waits(repository.db))
                assert (await call(free, "think", thought="Mine."))["session"] != session
                assert [each.session for each in holds.waits(repository.db)] == [session]
                person.resume(session)
    assert texts(repository) == [["One.", "Two."], ["Mine."]]


def answering(asked, action="accept"):
    async def answer(context, params):
        asked.append((params.message, params.requested_schema["properties"]["answer"].get("enum")))
        return types.ElicitResult(action=action, content={"answer": "Tonight"} if action == "accept" else None)

    return answer


async def test_with_no_ui_a_question_goes_through_the_client(home, era):
    asked = []
    async with over_stdio(home, era, elicitation_callback=answering(asked)) as client:
        reply = await call(client, "ask_human", question="When?", options=["Now", "Tonight"])
    assert asked == [("When?", ["Now", "Tonight"])]
    assert (reply["status"], reply["answer"]) == ("answered", "Tonight")


async def test_a_declined_question_is_no_answer(home, era):
    async with in_memory(home, era, elicitation_callback=answering([], "decline")) as client:
        assert (await call(client, "ask_human", question="When?"))["status"] == "nobody_watching"


async def test_an_open_ui_gets_the_question_and_not_the_client(home, era):
    asked = []
    async with in_memory(
        home, era, settings=Settings(hold_seconds=0.1), elicitation_callback=answering(asked)
    ) as client:
        with closing(Presence(home, "ui")):
            assert (await call(client, "ask_human", question="When?"))["status"] == "waiting"
    assert asked == []
