"""Which session a call lands in."""

import time

import pytest

from tests.support.agent import exports, texts


@pytest.fixture
def an_hour_passes(monkeypatch):
    real = time.time
    return lambda: monkeypatch.setattr(time, "time", lambda: real() + 3600)


def test_status_runs_from_open_through_finished_and_idle_to_closed(agent, an_hour_passes):
    def status():
        return agent.export["session"]["status"]

    agent.think("**Checkout** is slow. Find out why.", 1)
    assert (agent.session.title, status()) == ("Checkout is slow.", "open")
    agent.think("It is the index.", 2, nextThoughtNeeded=False, goal="Slow checkout")
    assert (agent.session.title, status()) == ("Slow checkout", "finished")
    agent.think("One more thing.", 3)
    an_hour_passes()
    assert status() == "idle"
    agent.call("reset_session")
    assert status() == "closed"


def test_an_unnumbered_thought_leaves_an_idle_session_but_a_numbered_one_goes_on(agents, repository, an_hour_passes):
    one, other = agents(), agents()
    one.think("Cache.", 1)
    other.think("Pool.", 1)
    an_hour_passes()
    one.call("think", thought="A new task.")
    other.think("Still the pool.", 2)
    assert texts(repository) == [["Cache."], ["Pool.", "Still the pool."], ["A new task."]]


def test_a_named_session_decides(agents, repository):
    session = agents().think("Mine.", 1)["session"]
    agents().think("A guest's first thought.", 1, session=session)
    assert texts(repository) == [["Mine.", "A guest's first thought."]]


def test_an_unknown_session_starts_one_and_only_one(agent, repository):
    replies = [agent.think(text, session="made-up") for text in ("One.", "Two.")]
    assert "unknown" in replies[0]["warnings"][0]
    assert texts(repository) == [["One.", "Two."]]


def test_interleaved_chains_stay_apart_and_are_each_asked_once(agent, repository):
    steps = [("Cache", 3), ("Login", 7)]
    replies = [agent.think(f"{name} {n}.", n, totalThoughts=total) for n in (1, 2, 3) for name, total in steps]
    assert texts(repository) == [["Cache 1.", "Cache 2.", "Cache 3."], ["Login 1.", "Login 2.", "Login 3."]]
    assert sorted(each["session"] for each in replies if "warnings" in each) == sorted({r["session"] for r in replies})


@pytest.mark.parametrize(
    ("first_is_gone", "directory", "sessions"), [(True, "/shop", 1), (False, "/shop", 2), (True, "/blog", 2)]
)
def test_a_restarted_server_picks_up_only_its_own_abandoned_chain(
    agents, repository, first_is_gone, directory, sessions
):
    first = agents()
    first.chain("One.", "Two.")
    if first_is_gone:
        first.close()
    agents(directory=directory).think("Three.", 3)
    assert len(exports(repository)) == sessions


def test_reading_leaves_no_session(agent, repository):
    for tool in ("export_session", "generate_summary", "reset_session", "ask_human"):
        agent.call(tool)
    assert agent.call("recall_thought", query="anything")["matches"] == []
    assert exports(repository) == []


def test_a_call_after_the_person_deleted_its_session_starts_another(agent, repository):
    repository.delete(deleted := agent.think("One.", 1)["session"])
    assert agent.think("Two.", 2)["session"] != deleted
    assert texts(repository) == [["Two."]]


def test_a_chain_whose_session_was_deleted_does_not_run_on_in_an_older_one(agent, repository):
    agent.think("An older task.", 1)
    repository.delete(agent.think("Checkout is slow.", 1)["session"])
    agent.think("Two.", 2)
    assert texts(repository) == [["An older task."], ["Two."]]


@pytest.mark.parametrize("session", [None, "null"])
def test_a_critique_after_a_restart_finds_its_thought(agents, repository, session):
    first, second = agents(), agents()
    first.think("One.", 1)
    first.close()
    critique = {"targetThoughtNumber": 1, "extensionType": "critique", "content": "Too thin.", "session": session}
    assert "warnings" not in second.call("extend_thought", **critique)
    second.think("Two.", 2)
    assert texts(repository) == [["One.", "Two."]]


def test_a_session_of_null_means_none(agent, repository):
    agent.think("One.", 1)
    assert "warnings" not in agent.think("Two.", 2, session="null")
    assert texts(repository) == [["One.", "Two."]]
