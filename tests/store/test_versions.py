"""A store that a later version has changed, or that is damaged."""

import json
import sqlite3
from contextlib import closing
from typing import get_args

import pytest

from tests.support.agent import texts
from tests.support.exports import render
from think_tui.errors import StoreError
from think_tui.session import codec
from think_tui.session.events import Event, Update


def execute(home, sql, *values):
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as connection:
        connection.execute(sql, values)


def append(home, session, kind, data):
    execute(home, "INSERT INTO events (session, kind, at, data) VALUES (?, ?, 1, ?)", session, kind, data)


def test_what_a_later_version_adds_is_passed_over(agent, home, repository):
    agent.think("One.", 1)
    append(home, agent.id, "thought", json.dumps({"id": 2, "number": 2, "text": "Two.", "mood": "calm"}))
    append(home, agent.id, "sketch", "{}")
    append(home, agent.id, "update", json.dumps({"id": 1, "colour": "red"}))
    execute(home, "INSERT INTO migrations VALUES ('sketches')")
    agent.think("Three.", 3)
    assert texts(repository) == [["One.", "Two.", "Three."]]
    assert agent.call("recall_thought", query="two")["matches"]


@pytest.mark.parametrize(
    "change",
    [
        lambda home, session: execute(home, "PRAGMA user_version = 99"),
        lambda home, session: execute(home, "ALTER TABLE mailbox RENAME TO queue"),
        lambda home, session: append(home, session, "thought", '{"words": "Two."}'),
    ],
)
def test_a_running_process_that_cannot_serve_the_store_asks_for_a_restart(agent, home, change):
    agent.think("One.", 1)
    change(home, agent.id)
    with pytest.raises(StoreError, match="restart think-tui"):
        agent.think("Two.", 2)


@pytest.mark.parametrize("data", ['{"id": 2', "", "7", '{"title": "a"},{"title": "b"}'])
def test_one_damaged_event_among_good_ones_is_reported(agent, home, repository, data):
    agent.think("One.", 1)
    append(home, agent.id, "rename", data)
    append(home, agent.id, "rename", '{"title": "Good"}')
    with pytest.raises(StoreError, match=f"Session {agent.id} is damaged"):
        repository.get(agent.id)


def test_a_card_that_todays_arguments_refuse_is_still_readable(agent, home):
    agent.call("debate", claim="Build the index now.", argumentType="thesis")
    execute(home, "UPDATE events SET data = replace(data, '\"thesis\"', '\"hunch\"')")
    fresh = type(agent)(home)
    with closing(fresh):
        fresh.call("debate", claim="Wait for the night.", argumentType="antithesis", session=agent.id)
        document = render(fresh.session, "markdown")
    assert "hunch" in document and "Wait for the night." in document


def test_no_two_events_share_a_stored_kind_but_updates():
    kinds = [codec._KINDS[each] for each in get_args(Event) if each not in get_args(Update)]
    assert len(set(kinds)) == len(kinds)
