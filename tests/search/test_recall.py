import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.agent import fresh_agent
from tests.support.data import HOSTILE, needs_outside_data
from tests.support.prose import recorded_sentences, with_typo


def found(agent, query, **options):
    return [each["thoughtNumber"] for each in agent.call("recall_thought", query=query, **options)["matches"]]


@pytest.mark.parametrize(
    ("query", "number"),
    [
        ("dead-end", 1),
        ('a"b', 2),
        ("C++", 3),
        ("缓存", 4),
        ("存", 4),
        ("pool conection", 5),
        ("NEAR OR NOT", 6),
        ("cafe", 7),
        ("пул соеденений", 8),
    ],
)
def test_odd_queries_find_their_thought(agent, query, number):
    agent.chain(
        "That was a dead end.",
        'The string a"b breaks it.',
        "Rewrite it in C++.",
        "可能是缓存失效了。",
        "The connection pool, written in C, is full.",
        "Near or not?",
        "Le café est fermé.",
        "Пул соединений переполнен.",
    )
    assert found(agent, query)[0] == number


def test_scope_kind_limit_and_threshold(agent):
    earlier = agent.think("The replica lags.", 1, deadEnd="It does not.")["session"]
    agent.think("Checkout reads a replica.", 1, alternatives=["Read the primary"])
    agent.think("The replica is in Ohio.", 2)
    agent.extend(2, "critique", "Latency to Ohio is unknown.")

    assert sorted(found(agent, "replica")) == [1, 2]
    assert len(found(agent, "replica", scope="all", limit=2)) == 2
    assert found(agent, "primary", searchIn="alternatives") == [1]
    assert found(agent, "primary", searchIn="thoughts") == []
    assert found(agent, "latency", searchIn="extensions") == [2]
    assert (found(agent, "replcia ohio", threshold=0), found(agent, "replica ohio", threshold=0)) == ([], [2])
    assert agent.call("recall_thought", query="lags", scope="all")["matches"] == [
        {
            "session": earlier,
            "thoughtNumber": 1,
            "kind": "thought",
            "snippet": "The replica lags.",
            "score": 1.0,
            "deadEnd": True,
            "reason": "It does not.",
        }
    ]


def test_a_card_is_found_by_its_parts(agent):
    agent.call("decide", decisionStatement="Which queue?", options=[{"name": "Outbox"}])
    assert agent.call("recall_thought", query="outbox")["matches"][0]["kind"] == "card"


@given(st.lists(st.sampled_from([*HOSTILE, *'"*^:()+-§#', " AND ", "NEAR(", "words:"]) | st.text(), max_size=5))
def test_no_query_breaks_the_search(parts):
    with fresh_agent() as agent:
        agent.think(text := " ".join(["pool", *parts]))
        assert found(agent, text) == [1]


@needs_outside_data
def test_three_words_with_a_typo_find_their_thought_among_5000(agent):
    chance = random.Random(1)
    thoughts = [" ".join(chance.sample(recorded_sentences(), 4)) for _ in range(5000)]
    with agent.dispatcher.repository.writing():
        agent.chain(*thoughts)

    vocabularies = [set(re.findall(r"[a-z0-9]+", each.lower())) for each in thoughts]
    hits = []
    while len(hits) < 300:
        query = chance.sample(sorted(word for word in chance.choice(vocabularies) if len(word) > 3), 3)
        matching = {number for number, own in enumerate(vocabularies, 1) if own.issuperset(query)}
        if len(matching) <= 3:
            at = chance.randrange(3)
            query[at] = with_typo(query[at], chance)
            hits.append(not matching.isdisjoint(found(agent, " ".join(query))))
    print(f"{sum(hits)} of {len(hits)}")
    assert sum(hits) >= 0.95 * len(hits)
