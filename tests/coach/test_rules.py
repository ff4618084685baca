from dataclasses import replace

import pytest

from tests.support.agent import rules
from tests.support.data import RECORDINGS, needs_outside_data, read_jsonl
from think_tui.config.settings import CoachSettings, LowConfidence, Settings

FACTS = [
    "Checkout takes two seconds.",
    "The deploy changed one query.",
    "Guests have no customer id.",
    "Their lookup goes by email.",
    "That column lacks an index.",
    "A partial index would cover it.",
]
SAME = "I need to look at the connection pool settings"
CHECKLIST = [
    f"Check the handler in {name}.py: it validates its input and returns the right status code."
    for name in ("users", "orders", "billing")
]
FAILED = {"thought": "Maybe the deploy flushed the Redis cache, so requests miss.", "deadEnd": "The hit rate is flat."}
FORK = {"thought": "It could be the pool.", "branchFromThought": 1, "branchId": "pool"}
LAST = {"thought": "Add the index.", "nextThoughtNeeded": False}


def sure(*confidences):
    return [{"thought": fact, "confidence": each} for fact, each in zip(FACTS, confidences, strict=False)]


def counting(count, **more):
    return [{"thought": f"Shard {at} is fine.", "totalThoughts": 3, **more} for at in range(count)]


FIRES = [
    ("low_confidence", sure(4)),
    ("falling_confidence", sure(9, 8, 7, 6)),
    ("missing_critique", FACTS[:5]),
    ("stagnation", [FACTS[0], SAME, f"{SAME} now."]),
    ("stagnation", [FACTS[0], {"thought": FACTS[0], "revisesThought": 1}]),
    ("loop", [SAME, f"{SAME} now.", f"So, {SAME}."]),
    ("loop", counting(13)),
    ("dead_end", [FACTS[0], FAILED, "What if Redis was flushed and the cache misses pile up?"]),
    ("forgotten_branch", [FACTS[0], FORK, LAST]),
    ("unfinished", [FACTS[0], LAST | {"subSteps": ["Write the migration"]}]),
    ("unfinished", [FACTS[0], LAST | {"confidence": 3}]),
]
STAYS_QUIET = [
    ("low_confidence", sure(5)),
    ("low_confidence", [FACTS[0], FAILED | {"confidence": 1}]),
    ("falling_confidence", sure(9, 8, 8, 6)),
    ("missing_critique", [{"thought": FACTS[0], "alternatives": ["The network"]}, *FACTS[1:]]),
    ("stagnation", ["Test 1 of the pool passes.", "Test 2 of the pool passes."]),
    ("stagnation", ["The cache is cold.", {"thought": "The cache is not cold.", "revisesThought": 1}]),
    ("stagnation", ["Loop while x < n.", {"thought": "Loop while x <= n.", "revisesThought": 1}]),
    ("stagnation", ["Lock A before B.", {"thought": "Lock B before A.", "revisesThought": 1}]),
    ("stagnation", CHECKLIST),
    ("loop", CHECKLIST),
    ("loop", [SAME, f"{SAME} now."]),
    ("loop", counting(13, needsMoreThoughts=True)),
    ("dead_end", [FACTS[0], FAILED, "A flushed Redis cache is ruled out, so I will read the query plan."]),
    ("forgotten_branch", [FACTS[0], FORK | {"deadEnd": "No waits."}, LAST]),
    ("forgotten_branch", [FACTS[0], FORK, "The pool is only a symptom.", LAST]),
    ("unfinished", [{"thought": FACTS[0], "subSteps": ["Read the log"]}, LAST | {"confidence": 8}]),
]


def play(agent, steps):
    calls = [{"thought": step} if isinstance(step, str) else step for step in steps]
    return [agent.think(number=number, **call) for number, call in enumerate(calls, 1)]


@pytest.mark.parametrize(("rule", "steps"), FIRES)
def test_a_rule_fires_and_names_the_thought(agent, rule, steps):
    *before, last = play(agent, steps)
    assert rules(last) == [rule]
    assert f"thought {len(steps)}" in last["coach"][0]["text"].lower()
    assert not any(rule in rules(each) for each in before)


@pytest.mark.parametrize(("rule", "steps"), STAYS_QUIET)
def test_a_rule_stays_quiet(agent, rule, steps):
    assert not any(rule in rules(each) for each in play(agent, steps))


@pytest.mark.parametrize(("rule", "steps"), FIRES)
def test_a_rule_can_be_switched_off(agents, rule, steps):
    coach = CoachSettings()
    without = replace(coach, **{rule: replace(getattr(coach, rule), enabled=False)})
    assert rule not in rules(play(agents(settings=Settings(coach=without)), steps)[-1])


def test_a_threshold_can_be_moved(agents):
    agent = agents(settings=Settings(coach=CoachSettings(low_confidence=LowConfidence(below=8))))
    assert rules(agent.think("One.", confidence=7)) == ["low_confidence"]


def test_a_rule_rests_for_three_thoughts_but_loop_does_not(agent):
    assert ["low_confidence" in rules(each) for each in play(agent, sure(4, 4, 4, 4, 4))] == [1, 0, 0, 0, 1]
    assert [rules(agent.think(SAME, 1)) for _ in range(5)] == [[], [], ["loop"], ["loop"], ["loop"]]


def test_an_open_blocker_leaves_the_chain_unfinished(agent):
    agent.think(FACTS[0], 1)
    agent.extend(1, "critique", "Measured once only.", "blocker")
    assert rules(agent.think(number=2, **LAST)) == ["unfinished"]


def test_a_reply_holds_two_nudges_at_most(agent):
    steps = [FACTS[0], FAILED, FORK, LAST | {"thought": "So Redis was flushed: cache misses.", "confidence": 2}]
    assert rules(play(agent, steps)[-1]) == ["dead_end", "unfinished"]


@needs_outside_data
def test_the_coach_seldom_speaks_on_real_reasoning(agents):
    spoke = {}
    for path in RECORDINGS:
        agent = agents(isolated=True)
        spoke[path.name] = ["coach" in agent.call(each["tool"], **each["arguments"]) for each in read_jsonl(path)]
    print(sum(map(sum, spoke.values())), "of", sum(map(len, spoke.values())))
    assert sum(map(sum, spoke.values())) <= 0.1 * sum(map(len, spoke.values()))
    assert all(sum(replies) <= 2 for replies in spoke.values() if len(replies) < 50)
