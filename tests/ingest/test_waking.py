"""The follower's own thread, with each way of noticing a change left to work alone."""

import errno
import os
import shutil
import time
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import pytest
from watchdog.observers.api import BaseObserver

from tests.ingest.test_projects import begun, texts
from tests.support.copilot import CopilotLog
from tests.support.opencode import Conversation, Database
from tests.support.processes import wait_for
from tests.support.transcripts import Claude, Codex, Gemini, subagent_of
from think_tui.clients.registry import log_readers
from think_tui.config.settings import Settings
from think_tui.ingest import follower, read_only
from think_tui.ingest.databases import LogDatabase

every_client = pytest.mark.parametrize("client", [Claude, Codex, Gemini])


@pytest.fixture
def events_alone(monkeypatch):
    for name in ("_GLANCE_SECONDS", "_SWEEP_SECONDS", "_SLOWEST_SWEEP_SECONDS"):
        monkeypatch.setattr(follower, name, 3600)
    monkeypatch.setattr(follower, "_ALERT_SECONDS", 0)


@pytest.fixture
def no_events(monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "schedule", refuse)
    monkeypatch.setattr(follower, "_GLANCE_SECONDS", 0.05)
    for name in ("_SWEEP_SECONDS", "_SLOWEST_SWEEP_SECONDS", "_WHOLE_DATABASE_SECONDS"):
        monkeypatch.setattr(follower, name, 0.2)


@pytest.fixture
def following(home, repository):
    """Gives a function that waits until a text is stored and the follower has come to rest."""

    @contextmanager
    def start():
        running, rounds = follower.Follower(home, Settings(), Path.cwd()), [time.monotonic()]
        read_round = running.read_round
        running.read_round = lambda own: (read_round(own), rounds.append(time.monotonic()))[0]

        def shows(text):
            wait_for(lambda: text in texts(repository))
            if follower._GLANCE_SECONDS > 60:
                wait_for(lambda: time.monotonic() - rounds[-1] > 0.2)

        running.start()
        try:
            yield shows
        finally:
            running.stop()
        assert running.fault is None

    return start


@every_client
def test_a_line_a_new_conversation_and_a_subagent_each_wake_it(following, events_alone, client):
    log = begun(client, "first", age=86400)
    with following() as shows:
        shows("Step 0 of first.")
        log.reason("Resumed.")
        shows("Resumed.")
        second = begun(client, "second")
        shows("Step 0 of second.")
        helper = subagent_of(second, "helper")
        for text in ("Helping.", "Still helping."):
            helper.reason(text)
            shows(text)


def test_a_new_day_month_and_year_wake_it(following, events_alone):
    begun(Codex, "first")
    with following() as shows:
        shows("Step 0 of first.")
        for day in ("2026/01/03", "2026/02/01", "2027/01/01"):

            class Later(Codex):
                def write(self, *records, day=day):
                    self.path = self.path.parents[3] / day / self.path.name
                    super().write(*records)

            log = Later(day.replace("/", ""))
            for text in (f"Morning of {day}.", f"Evening of {day}."):
                log.reason(text)
                shows(text)


def test_a_log_wakes_it_in_the_deepest_of_folders_that_were_made_in_one_tick(following, events_alone):
    sessions = begun(Codex, "first").path.parents[3]
    day = sessions / "2027" / "01" / "01"
    day.mkdir(parents=True)
    tick = time.time_ns()
    for folder in (sessions, day.parents[1], day.parent, day):
        os.utime(folder, ns=(tick, tick))

    class NewYear(Codex):
        def write(self, *records):
            self.path = day / self.path.name
            super().write(*records)

    with following() as shows:
        shows("Step 0 of first.")
        NewYear("second").reason("A new year.")
        shows("A new year.")


def test_copilots_folder_for_each_conversation_wakes_it(following, events_alone):
    CopilotLog(Path.cwd(), "first").prompt("First.")
    with following() as shows:
        shows("First.")
        (log := CopilotLog(Path.cwd(), "second")).prompt("Second.")
        shows("Second.")
        log.respond(said="Reply.")
        shows("Reply.")


def test_a_burst_is_read_whole_and_in_order(following, events_alone, repository):
    log = begun(Claude, "burst")
    with following() as shows:
        shows("Step 0 of burst.")
        for text in (steps := [f"Line {number}." for number in range(1000)]):
            log.reason(text)
        shows(steps[-1])
    assert texts(repository)[2:] == steps


def test_a_commit_to_a_database_wakes_it(following, events_alone):
    with closing(Database()) as database:
        (conversation := Conversation(database)).prompt("Task.")
        with following() as shows:
            shows("Task.")
            conversation.say("Reply.")
            shows("Reply.")


def test_a_commit_that_shows_after_the_last_write_is_not_missed(following, monkeypatch):
    monkeypatch.setattr(follower, "_ALERT_SECONDS", 3600)
    monkeypatch.setattr(follower, "_WHOLE_DATABASE_SECONDS", 3600)
    with closing(Database()) as database:
        (conversation := Conversation(database)).prompt("Task.")
        stamp = read_only.stamp(database.path)
        monkeypatch.setattr(read_only, "stamp", lambda path: stamp)
        with following() as shows:
            shows("Task.")
            conversation.say("Reply.")
            shows("Reply.")


def test_a_databases_latest_are_listed_with_their_parents_and_the_rest_still_arrive(following, no_events):
    with closing(Database()) as database:
        database.clock = count(1_600_000_000_000)
        (old := Conversation(database, "old")).begin()
        Conversation(database, "parent").prompt("Task.")
        child = Conversation(database, "child", "parent")
        for number in range(40):
            child.say(f"Step {number}.")
        latest = LogDatabase.recognise(database.path, log_readers()).transcripts(latest_only=True)
        assert [(each.origin.conversation, each.origin.agent) for each, _ in latest] == [
            ("parent", None),
            ("parent", "child"),
        ]
        with following() as shows:
            shows("Step 39.")
            old.stream("At last.")
            shows("At last.")


@every_client
def test_with_no_events_every_line_still_arrives(following, no_events, monkeypatch, client):
    monkeypatch.setattr(follower, "_LATEST_LOGS", 1)
    with following() as shows:
        old = begun(client, "old", age=86400)
        shows("Step 0 of old.")
        new = begun(client, "new")
        shows("Step 0 of new.")
        for log, text in ((new, "More."), (old, "Resumed.")):
            log.reason(text)
            shows(text)


def test_a_folder_that_is_deleted_and_made_again_is_followed(following):
    log = begun(Codex, "first")
    with following() as shows:
        shows("Step 0 of first.")
        shutil.rmtree(log.path.parents[3])
        log = begun(Codex, "second")
        shows("Step 0 of second.")
        log.reason("More.")
        shows("More.")
