"""The `steps` table: what a writer leaves in it is what the whole session gives."""

import json
from contextlib import closing

import pytest
from hypothesis import given

from tests.support.agent import act_out, fresh_agent
from tests.support.data import CASES, OUTSIDE
from tests.support.everything import every_event, store
from tests.support.files import bring_in
from tests.support.processes import run
from tests.support.strategies import stories
from tests.support.work import Work
from think_tui.session import projection
from think_tui.store import session_list, step_rebuild, steps
from think_tui.store.repository import SessionRepository

LOGS = [*sorted((CASES / "logs").glob("*.jsonl")), *sorted((OUTSIDE / "long-logs").glob("*-*.json*"))[::3]]


def rows(db):
    db.run("INSERT INTO step_words (step_words) VALUES ('integrity-check')")
    return steps.fetch(db, [each for (each,) in db.run("SELECT id FROM steps")])


def rebuilt(repository, sessions):
    list(step_rebuild.rebuild(repository, sessions))
    assert not step_rebuild.sessions_due(repository.db)
    return rows(repository.db)


def from_nothing(repository):
    sessions = [each.id for each in session_list.newest_first(repository.db)]
    with repository.writing():
        for session in sessions:
            steps.forget(repository.db, session)
    assert not rows(repository.db)
    with closing(SessionRepository(repository.home)) as fresh:
        return rebuilt(fresh, sessions)


@given(stories)
def test_a_thinking_session_needs_no_rebuild(story):
    with fresh_agent() as agent:
        act_out(agent, story)
        repository = agent.dispatcher.repository
        assert not step_rebuild.sessions_due(repository.db)
        assert rows(repository.db) == from_nothing(repository)


@pytest.mark.parametrize("kept", [200, 2])
@pytest.mark.parametrize("path", LOGS, ids=lambda path: path.stem)
def test_a_writer_that_sheds_rows_says_where_it_left_gaps(home, repository, monkeypatch, path, kept):
    monkeypatch.setattr(projection, "_KEPT_WHEN_SHEDDING", kept)
    monkeypatch.setattr("think_tui.ingest.importer._IMPORT_BATCH_RECORDS", 7)
    bring_in(home, path)
    assert rebuilt(repository, step_rebuild.sessions_due(repository.db)) == from_nothing(repository)


def test_an_edit_undone_long_after_is_a_dead_end(home, repository, monkeypatch):
    monkeypatch.setattr(projection, "_KEPT_WHEN_SHEDDING", 2)
    monkeypatch.setattr("think_tui.ingest.importer._IMPORT_BATCH_RECORDS", 7)
    log = Work()
    log.prompt("Go.")
    log.edit("cart.py", "a - b", "a * b")
    for number in range(40):
        log.run(f"echo {number}")
    log.edit("cart.py", "a * b", "a - b")
    bring_in(home, log.path)
    found = json.loads(run(home, "search", "--json", "cart.py").stdout)
    assert {(each["kind"], each["outcome"]) for each in found} >= {("edit", "undone"), ("dead-end", "undo")}


def test_a_call_has_a_row_with_its_ids_and_verdict_and_one_for_its_tokens(repository):
    store(repository, "whole", every_event())
    edit, check, error = (each for each in rows(repository.db) if each.kind in ("edit", "command", "error"))
    assert (edit.call_id, edit.record, edit.model, edit.paths) == ("t1", "r3", "model-a", "/cart.py\n")
    (spent,) = (each for each in rows(repository.db) if each.kind == "tokens" and each.under == edit.id)
    assert (spent.input_tokens, spent.cache_write_tokens, spent.hour_cache_write_tokens) == (900, 300, 100)
    assert (check.subject, check.verdict, check.signature) == ("pytest", "failed", "d2")
    # Written out, since it must be the same in every process.
    assert error.signature == "aaa3c9d6c026d350"
    assert repository.db.run("SELECT parent, parent_point FROM sessions") == [("parent", "4.2")]


def test_rows_of_other_rules_are_rebuilt_before_a_search(home, repository, agent):
    agent.think("A walrus.")
    repository.db.run("UPDATE steps SET outcome = 'stale', number = 7")
    repository.db.run("UPDATE sessions SET rules = rules + 1")
    assert agent.call("recall_thought", query="walrus")["matches"][0]["thoughtNumber"] == 1
    assert rows(repository.db) == from_nothing(repository)
