"""A call that only reads takes no write lock, and holds up nobody."""

import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.support.http import Connection, message, post
from tests.support.processes import spawned, stdio_server, wait_for, wired
from think_tui.config.http_address import full_url
from think_tui.steering import lessons
from think_tui.store import holds, note_queue, places

# The real command, whose first export lasts until the test lets it end.
SLOW_EXPORT = """
import pathlib, time
from think_tui.export import formats
render, begun = formats.render, pathlib.Path("begun")
def slowly(*words):
    if not begun.exists():
        begun.touch()
        while not pathlib.Path("may-end").exists():
            time.sleep(0.01)
    return render(*words)
formats.render = slowly
import think_tui.__main__
"""


@pytest.fixture
def agent(agents):
    """One of the project that the server runs in."""
    return agents(directory=str(Path.cwd()))


@contextmanager
def locked(home):
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def slow_server(home, *flags):
    return [sys.executable, "-c", SLOW_EXPORT, "serve", "--home", str(home), *flags]


def answer(wire, tool, **arguments):
    result = wire.call(tool, **arguments)
    assert not result["isError"], result
    return result["structuredContent"]


def test_every_read_works_while_another_process_holds_the_lock(home, agent):
    agent.chain("The pool is exhausted.", "Raise its size.")
    agent.think("Blame the planner.", 3, deadEnd="The plan is the same.")
    with locked(home), stdio_server(home, "--tools", "all") as wire:
        assert "Raise its size." in answer(wire, "export_session", session=agent.id)["content"]
        assert answer(wire, "generate_summary", session=agent.id)["summary"]["totalThoughts"] == 3
        [match] = answer(wire, "recall_thought", query="blame plannr", scope="all")["matches"]
        assert (match["thoughtNumber"], match["reason"]) == (3, "The plan is the same.")
        for uri in ("think://sessions", f"think://sessions/{agent.id}"):
            assert "pool is exhausted" in wire.request("resources/read", {"uri": uri})["result"]["contents"][0]["text"]
        asked = {
            "ref": {"type": "ref/resource", "uri": "think://sessions/{id}"},
            "argument": {"name": "id", "value": ""},
        }
        assert wire.request("completion/complete", asked)["result"]["completion"]["values"] == [agent.id]


def test_a_read_leaves_news_queued_while_the_store_is_locked_and_then_brings_it(home, repository, person, user_home):
    with stdio_server(home) as wire:
        session = answer(wire, "think", thought="One.")["session"]
        person.note(session, 1, "Look at the pool.")
        with locked(home):
            reply = answer(wire, "export_session")
        assert "One." in reply["content"] and "human" not in reply and "locked" in reply["warnings"][0]
        assert [each["text"] for each in answer(wire, "recall_thought", query="one")["human"]] == ["Look at the pool."]
        assert note_queue.is_empty(repository.db)
    lessons.add(repository.db, places.of(repository.db, user_home / "project").project, "Use the replica.")
    with stdio_server(home) as wire:
        with locked(home):
            assert "human" not in answer(wire, "export_session")
        assert answer(wire, "export_session")["human"] == [{"kind": "lesson", "text": "Use the replica."}]


def test_a_pause_still_holds_a_read(agent, person, repository):
    agent.think("One.")
    person.pause(agent.id)
    held = agent.start("export_session")
    assert holds.waits(repository.db)
    person.resume(agent.id)
    assert "One." in held.poll()["content"]


def test_a_thought_is_stored_during_another_process_s_export(home, agent, user_home):
    agent.think("One.")
    with wired(slow_server(home)) as wire:
        wire.initialize().send("tools/call", {"name": "export_session", "arguments": {"session": agent.id}})
        wait_for((user_home / "project/begun").exists)
        assert agent.think("Two.")["thoughtNumber"] == 2
        (user_home / "project/may-end").touch()
        assert "One." in wire.read()["result"]["structuredContent"]["content"]


@pytest.mark.parametrize("road", ["tool", "resource"])
def test_the_shared_server_answers_others_during_an_export(home, person, user_home, road):
    words = slow_server(home, "--http", "--port", "0")
    with ThreadPoolExecutor() as pool, spawned(words, stderr=subprocess.PIPE, text=True) as server:
        url = full_url(home, int(re.search(r":(\d+)/mcp", server.stderr.readline())[1]))
        reader, other = Connection(url, "2025-11-25"), Connection(url, "2025-11-25")
        session = reader.call("think", thought="One.")["session"]
        if road == "tool":
            export = pool.submit(reader.reply, "export_session")
        else:
            export = pool.submit(
                post, url, message("resources/read", {"uri": f"think://sessions/{session}"}), reader.headers
            )
        wait_for((user_home / "project/begun").exists)
        other.call("think", thought="Another matter.")
        assert "Another matter." in other.call("export_session")["content"]
        person.note(session, 1, "Written meanwhile.")
        assert not export.done()
        (user_home / "project/may-end").touch()
        assert "One." in str(export.result())
        news = (
            export.result()["result"]["structuredContent"] if road == "tool" else reader.call("think", thought="Two.")
        )
        assert [each["text"] for each in news["human"]] == ["Written meanwhile."]


def test_reading_another_s_session_leaves_its_projection_to_the_reader(agents):
    author, stranger = agents(), agents()
    author.chain(*(f"Step {number}." for number in range(50)))
    exchange = stranger.dispatcher.accept("export_session", {"session": author.id}, stranger.caller)
    with stranger.dispatcher.readers.borrowed() as reader:
        exchange.prepare_to_read()(reader)
    assert "Step 49." in exchange.begin()["content"]
    assert stranger.dispatcher.repository.get_some(author.id, 1)[0].spoken < 10
