"""A note whose reply the client never took is queued again, and arrives once."""

import json
import sqlite3
from contextlib import closing, contextmanager

import anyio
import pytest
from mcp import Client, MCPError

from tests.support.agent import texts
from tests.support.clients import call, over_stdio, served, until
from tests.support.http import Connection, post
from tests.support.processes import command, stdio_server, wait_for, wired
from think_tui.mcp.server import cancellations
from think_tui.mcp.tools.dispatcher import Exchange
from think_tui.store import note_queue

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def a_slow_machine_is_not_late(monkeypatch):
    monkeypatch.setattr(cancellations, "CROSSING_SECONDS", 600)


def notes_in(reply):
    return [each["text"] for each in reply.get("human", ())]


def cancellation(request_id):
    return json.dumps(
        {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request_id}}
    ).encode()


def wait_until_stored_and_queued(repository, thoughts=2):
    wait_for(lambda: len(texts(repository)[0]) == thoughts and note_queue.counts(repository.db))


@contextmanager
def locked(home):
    """Keeps the server inside a call, past the point at which it could be interrupted."""
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize("after_the_reply", [False, True])
@pytest.mark.parametrize("following", ["Three.", "Two."])
def test_a_call_cancelled_on_stdio(home, repository, person, after_the_reply, following):
    with stdio_server(home) as wire:
        session = wire.call("think", thought="One.")["structuredContent"]["session"]
        note = person.note(session, 1, "Wait.")
        params = {"name": "think", "arguments": {"thought": "Two."}}
        request = json.dumps({"jsonrpc": "2.0", "id": "gone", "method": "tools/call", "params": params}).encode()
        if after_the_reply:
            wire.write(request)
            assert notes_in(wire.read()["result"]["structuredContent"]) == ["Wait."]
            wire.write(cancellation("gone") + b"\n" + cancellation("gone"))
        else:
            wire.write(request + b"\n" + cancellation("gone"))
        wait_until_stored_and_queued(repository)
        assert repository.get(session).remarks[note.id].state == "queued"
        replies = [wire.call("think", thought=each)["structuredContent"] for each in (following, "Last.")]
    assert [notes_in(each) for each in replies] == [["Wait."], []]


def test_a_client_that_stops_reading_leaves_the_note_queued(home, repository, person):
    with stdio_server(home) as wire:
        person.note(wire.call("think", thought="One.")["structuredContent"]["session"], 1, "Wait.")
        wire.process.stdout.close()
        wire.send("tools/call", {"name": "think", "arguments": {"thought": "Two."}})
        wait_until_stored_and_queued(repository)


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_client_that_times_out(home, repository, person, era, transport):
    with served(home) as url:
        async with over_stdio(home, era) if transport == "stdio" else Client(url, mode=era) as client:
            person.note((await call(client, "think", thought="One."))["session"], 1, "Wait.")
            with locked(home):
                with pytest.raises(MCPError, match="timed out"):
                    await client.call_tool("think", {"thought": "Two."}, read_timeout_seconds=1)
                await anyio.sleep(0.1)
            await until(lambda: len(texts(repository)[0]) == 2 and note_queue.counts(repository.db))
            replies = [await call(client, "think", thought=each) for each in ("Three.", "Four.")]
    assert [notes_in(each) for each in replies] == [["Wait."], []]


@pytest.mark.parametrize("version", ["2025-06-18", "2026-07-28"])
def test_a_connection_dropped_at_once(home, repository, person, version, monkeypatch):
    with served(home) as url:
        connection = Connection(url, version)
        person.note(connection.call("think", thought="One.")["session"], 1, "Wait.")
        begun, begin = [], Exchange.begin
        monkeypatch.setattr(Exchange, "begin", lambda exchange: begun.append(exchange) or begin(exchange))
        with locked(home), closing(connection.begin("think", thought="Two.")):
            wait_for(lambda: begun)
        wait_until_stored_and_queued(repository)
        assert [notes_in(connection.call("think", thought=each)) for each in ("Three.", "Four.")] == [["Wait."], []]


@pytest.fixture
def over_http(home, person):
    """A connection with a note waiting, all of whose requests have the id 1, and a way to cancel that id."""
    with served(home) as url:
        connection = Connection(url, "2025-06-18")
        person.note(connection.call("think", thought="One.")["session"], 1, "Wait.")
        yield connection, lambda by=connection: post(url, cancellation(1), by.headers)


def test_a_cancellation_that_overtakes_its_request(over_http):
    connection, cancel = over_http
    cancel()
    assert "Wait." not in json.dumps(connection.reply("think", thought="Two."))
    assert notes_in(connection.call("think", thought="Three.")) == ["Wait."]


def test_a_client_that_cancels_every_finished_call_is_not_told_for_ever(over_http):
    connection, cancel = over_http
    heard = []
    for number in range(5):
        heard += notes_in(connection.call("think", thought=f"Step {number}."))
        cancel()
    assert heard == ["Wait."] * 3


def test_a_cancellation_by_another_takes_nothing_back(over_http, repository):
    connection, cancel = over_http
    assert notes_in(connection.call("think", thought="Two.")) == ["Wait."]
    cancel(Connection(connection.url, "2025-06-18"))
    cancel(Connection(connection.url, "2026-07-28"))
    assert note_queue.counts(repository.db) == {}


def test_a_cancellation_long_after_takes_nothing_back(over_http, repository, monkeypatch):
    connection, cancel = over_http
    monkeypatch.setattr(cancellations, "CROSSING_SECONDS", 0)
    assert notes_in(connection.call("think", thought="Two.")) == ["Wait."]
    cancel()
    assert note_queue.counts(repository.db) == {}


def test_a_client_known_to_cancel_finished_calls_is_told_once(home, person):
    with wired(command(home, "serve")) as wire:
        session = wire.initialize("opencode").call("think", thought="One.")["structuredContent"]["session"]
        person.note(session, 1, "Wait.")
        assert notes_in(wire.call("think", thought="Two.")["structuredContent"]) == ["Wait."]
        wire.write(cancellation(wire.sent))
        assert notes_in(wire.call("think", thought="Three.")["structuredContent"]) == []
