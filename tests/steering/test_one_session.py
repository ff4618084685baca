"""A conversation has one session, which the person can see and steer, whatever imports do meanwhile."""

import json
from contextlib import closing

import pytest

from tests.support.agent import exports
from tests.support.files import bring_in, import_file
from tests.support.transcripts import Claude
from think_tui.clients.registry import log_readers
from think_tui.config.settings import Settings
from think_tui.ingest import restore, staging
from think_tui.ingest.importer import TranscriptImport
from think_tui.ingest.transcript import Transcript
from think_tui.store import agents, session_list
from think_tui.store.repository import SessionRepository

THOUGHTS = [f"Step {each}." for each in range(6)]


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setattr("think_tui.ingest.importer._IMPORT_BATCH_RECORDS", 2)
    log = Claude()
    for each in THOUGHTS:
        log.reason(each)
    return log


def kill_an_import(home, log):
    """It stops after its first batch, and clears nothing away."""

    def die(done):
        raise KeyboardInterrupt

    with closing(SessionRepository(home, lean=True)) as own, pytest.raises(KeyboardInterrupt):
        own.sweep_failed_imports = lambda also: None
        TranscriptImport(own, Settings(), Transcript.recognise(log.path, log_readers()), "import-gone").run(die)


def the_session(repository):
    (export,) = exports(repository)
    assert [each["text"] for each in export["thoughts"]] == THOUGHTS and not session_list.hidden(repository.db)
    return export["session"]["id"]


def assert_can_be_steered(claude, person, session):
    person.pause(session)
    call = claude.shell("rm -r migrations")
    assert [each.text for each in person.held(session)] == ["rm -r migrations"]
    person.deny(session, "Keep them.")
    assert "Keep them." in call.advance().refusal
    person.resume(session)
    person.veto(session, 1, "Not this way.")
    assert "Not this way." in claude.shell("ls").refusal


@pytest.mark.parametrize("order", ["hook follow", "follow hook", "hook import", "import hook"])
def test_after_a_killed_import(claude, follow, home, log, person, repository, order):
    kill_an_import(home, log)
    doings = {"hook": lambda: claude.shell("ls"), "follow": follow, "import": lambda: bring_in(home, log.path)}
    for each in order.split():
        doings[each]()
    assert_can_be_steered(claude, person, the_session(repository))


@pytest.mark.parametrize("other", ["hook", "follow", "import"])
def test_during_an_import(claude, follow, home, log, person, repository, other):
    doings = {"hook": lambda: claude.shell("ls"), "follow": follow, "import": lambda: bring_in(home, log.path)}
    report = import_file(home, Settings(), log.path, lambda done: doings[other]())
    assert report.sessions == [the_session(repository)]
    assert_can_be_steered(claude, person, the_session(repository))


def test_an_agent_that_is_stored_as_bound_to_a_hidden_session_is_bound_anew(claude, home, log, person, repository):
    kill_an_import(home, log)
    ((hidden, _),) = session_list.hidden(repository.db)
    with repository.writing():
        agents.put(repository.db, agents.Agent("c1", hidden))
    claude.shell("ls")
    assert_can_be_steered(claude, person, repository.resolve(None))


def test_a_deleted_conversation_that_runs_on_and_is_imported_again(claude, home, log, person, repository):
    repository.delete(*bring_in(home, log.path).sessions)
    claude.shell("ls")
    bring_in(home, log.path)
    assert_can_be_steered(claude, person, the_session(repository))


@pytest.fixture
def export_file(log, tmp_path):
    bring_in(tmp_path / "other", log.path)
    with closing(SessionRepository(tmp_path / "other")) as other:
        (path := tmp_path / "export.json").write_text(json.dumps(*exports(other)))
    return path


def test_steering_an_imported_export_reaches_its_agent(claude, export_file, home, person):
    claude.shell("ls")
    assert_can_be_steered(claude, person, *bring_in(home, export_file).sessions)


def test_two_imports_of_one_export_at_once(export_file, home, monkeypatch, repository):
    def with_another_meanwhile(events):
        monkeypatch.setattr(restore, "in_batches", staging.in_batches)
        yield from staging.in_batches(events)
        bring_in(home, export_file)

    monkeypatch.setattr(restore, "in_batches", with_another_meanwhile)
    assert bring_in(home, export_file).sessions == [the_session(repository)]
