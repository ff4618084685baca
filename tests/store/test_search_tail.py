"""Recall finds the same whether or not the index has reached an event."""

import sqlite3
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from tests.support.agent import fresh_agent
from think_tui.steering.commands import Steering
from think_tui.store import search, search_index

WORDS = ["pool", "planner", "planned", "replica", "c++", "índice", "连接池", "the"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
steps = st.tuples(st.sampled_from(["think", "think", "think", "fail", "lift", "extend", "delete", "index"]), texts)


@given(st.lists(steps, max_size=14), texts, st.sampled_from(["current", "all"]), st.sampled_from(list(search.KINDS)))
def test_the_tail_answers_as_the_index_will(story, query, scope, kind):
    with fresh_agent() as agent:
        repository = agent.dispatcher.repository

        def recalled():
            return agent.call("recall_thought", query=query + " replca", scope=scope, searchIn=kind, threshold=0.7)

        agent.think("In the beginning.")
        for step, text in story:
            if step in ("think", "fail"):
                agent.think(text, alternatives=[text[::-1], "pool"], deadEnd="No." if step == "fail" else None)
            elif step == "lift" and agent.session.dead:
                Steering(repository, "cli").lift(agent.id, next(iter(agent.session.dead.values())).id)
            elif step == "extend":
                agent.extend(1, "critique", text)
            elif step == "delete":
                repository.delete(agent.id)
                agent.think(text)
            elif step == "index":
                search_index.advance(repository.db, 2)
            before = recalled()
            if step == story[-1][0]:
                search_index.advance(repository.db)
                assert recalled() == before


def test_a_backlog_is_searched_while_the_store_is_locked_and_indexed_once_it_is_free(agent, home, monkeypatch):
    monkeypatch.setattr(search, "_BACKLOG", 3)
    agent.chain("The pool is exhausted.", "Raise its size.", "Ship it.")
    db = agent.dispatcher.repository.db
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        matches = agent.call("recall_thought", query="pool exhausted")["matches"]
    assert len(matches) == 1 and search_index.is_behind(db)
    assert agent.call("recall_thought", query="pool exhausted")["matches"] == matches
    assert not search_index.is_behind(db)
