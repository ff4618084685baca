"""A store that a later version has changed, or that is damaged."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.exports import render
from think_tui.errors import StoreError
from think_tui.store import events


def execute(home, sql, *values):
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as connection:
        connection.execute(sql, values)


def append(home, session, kind, data):
    execute(home, "INSERT INTO events (session, kind, at, fields) VALUES (?, ?, 1, ?)", session, kind, data)


@pytest.mark.parametrize(
    "write", [lambda agent, _: agent.think("Two.", 2), lambda agent, person: person.pause(agent.id)]
)
def test_a_running_process_asks_for_a_restart_and_writes_nothing_to_a_later_format(agent, person, home, write):
    agent.think("One.", 1)
    execute(home, "PRAGMA user_version = 99")
    head = events.head(db := agent.dispatcher.repository.db)
    with pytest.raises(StoreError, match="restart think-tui"):
        write(agent, person)
    assert events.head(db) == head


@pytest.mark.parametrize("data", ['{"id": 2', "", "7", '{"name": "a"}', '{"title": "a"},{"title": "b"}'])
def test_one_damaged_event_among_good_ones_is_reported(agent, home, repository, data):
    agent.think("One.", 1)
    append(home, agent.id, "rename", data)
    append(home, agent.id, "rename", '{"title": "Good"}')
    with pytest.raises(StoreError, match=f"Session {agent.id} is damaged"):
        repository.get(agent.id)


def test_a_card_that_todays_arguments_refuse_is_still_readable(agent, home):
    agent.call("debate", claim="Build the index now.", argumentType="thesis")
    execute(home, "UPDATE events SET fields = replace(fields, '\"thesis\"', '\"hunch\"')")
    fresh = type(agent)(home)
    with closing(fresh):
        fresh.call("debate", claim="Wait for the night.", argumentType="antithesis", session=agent.id)
        document = render(fresh.session, "markdown")
    assert "hunch" in document and "Wait for the night." in document
