import pytest

from tests.support.agent import rules
from tests.support.data import CASES, read_jsonl
from tests.support.prose import MadeUpProse

IDEA = "Maybe the deploy flushed the Redis cache, so every request misses."
AGAIN = "What if Redis was flushed and the cache misses pile up?"


def nudged(agent, case, later):
    agent.call("reset_session")
    agent.think(case["goal"], 1, goal=case["goal"])
    agent.think(case["thought"], 2, deadEnd=case["reason"])
    return "dead_end" in rules(agent.think(case[later], 3))


@pytest.mark.parametrize(
    ("name", "least_caught", "most_dismissals"),
    [("dead-ends.jsonl", 10, 1), ("more-dead-ends.jsonl", 30, 1), ("brief-bonus-dead-ends.jsonl", 30, 5)],
)
def test_rewordings_are_caught_and_other_thoughts_are_not(agent, name, least_caught, most_dismissals):
    cases = read_jsonl(CASES / name)
    found = {
        later: [case[later] for case in cases if nudged(agent, case, later)]
        for later in ("again", "different", "dismissal")
    }
    print(len(cases), {later: len(each) for later, each in found.items()})
    assert len(found["again"]) >= least_caught
    assert found["different"] == []
    assert len(found["dismissal"]) <= most_dismissals


def test_the_published_limit_of_comparing_words(agent):
    cases = read_jsonl(CASES / "hard-dead-ends.jsonl")
    found = {later: sum(nudged(agent, case, later) for case in cases) for later in ("again", "different", "dismissal")}
    print(len(cases), found)
    assert (len(cases), found) == (20, {"again": 0, "different": 18, "dismissal": 0})


@pytest.mark.parametrize("source", ["audit", "veto", "hypothesis"])
def test_every_kind_of_dead_end_is_remembered_with_its_reason(agent, person, source):
    reason = "The hit rate is flat."
    agent.think("Checkout is slow.", 1)
    if source == "hypothesis":
        agent.call(source, stage="analysis", analysis=reason, hypothesis={"statement": IDEA, "status": "refuted"})
    else:
        agent.think(IDEA, 2)
        agent.audit([1, 2], "needs_more_work", reason) if source == "audit" else person.veto(agent.id, 2, reason)
    nudge = agent.think(AGAIN, 9)["coach"][0]
    assert nudge["rule"] == "dead_end" and "The hit rate is flat" in nudge["text"]
    assert [each["deadEnd"] for each in agent.export["thoughts"]] == [False, True, False]


def test_a_dead_end_counts_when_the_model_starts_over(agent):
    agent.think("Checkout is slow.", 1)
    first = agent.think(IDEA, 2, deadEnd="The hit rate is flat.")
    again = agent.think(AGAIN, 1)
    assert again["session"] != first["session"] and rules(again) == ["dead_end"]


def test_a_withdrawn_veto_is_forgotten(agent, person):
    agent.chain("Checkout is slow.", IDEA)
    person.withdraw(agent.id, person.veto(agent.id, 2, "No.").note)
    assert agent.think(AGAIN, 3).keys().isdisjoint({"coach", "human"})


def test_the_last_fifty_dead_ends_are_remembered(agent):
    prose = MadeUpProse()
    ideas = [prose.thought() for _ in range(60)]
    agent.think("Find the cause.")
    for idea in ideas:
        agent.think(idea, deadEnd="It made no difference.")
        agent.think(prose.thought())
    assert ["dead_end" in rules(agent.think(idea)) for idea in ideas] == [False] * 10 + [True] * 50


@pytest.mark.parametrize("result", ["EXPLAIN still shows a scan.", "The hit rate is 97%, so that was not it."])
def test_a_dead_end_on_the_result_remembers_the_idea_before_it(agent, result):
    agent.chain("Checkout is slow.", IDEA)
    agent.think(result, 3, deadEnd="No change.")
    assert rules(agent.think(AGAIN, 4)) == ["dead_end"]


@pytest.mark.parametrize(("need", "nudges"), [("I need to", ["dead_end"]), ("there is no need to", [])])
def test_revisiting_an_idea_that_was_ruled_out(agent, need, nudges):
    agent.think("Checkout is slow.", 1)
    agent.think(IDEA, 2, deadEnd="The hit rate is flat.")
    assert rules(agent.think(f"We ruled out the flushed Redis cache and {need} revisit why requests miss.")) == nudges
