"""What each method works out. The examples are small enough to check on paper."""

from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx

from think_tui.mcp.tools import cards
from think_tui.methods import arguments_of
from think_tui.methods.debate import grounded
from think_tui.methods.decide import rank, tipping_point
from think_tui.methods.diagram import cycles

DECISION = {
    "decisionStatement": "Which queue?",
    "options": [{"id": "sqs", "name": "SQS"}, {"name": "Outbox"}],
    "criteria": [{"id": "safe", "weight": 0.6}, {"name": "Cost", "weight": 0.2}],
    "scores": [
        {"optionId": option, "criterionId": criterion, "score": score}
        for option, criterion, score in [
            ("sqs", "safe", 6),
            ("sqs", "Cost", 9),
            ("Outbox", "safe", 8),
            ("Outbox", "Cost", 5),
        ]
    ],
}
edges = st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdef")), max_size=10)


def test_decide_ranks_by_normalised_weights_and_finds_the_tipping_point(agent):
    reply = agent.call("decide", **DECISION, recommendation="Go with SQS.", decisionId="q", nextStageNeeded=False)
    data = reply["data"]
    # The weights become 3/4 and 1/4. Outbox leads by 0.6 * 2 - 0.2 * 4 = 0.4, which 0.1 more on Cost wipes out.
    assert data["ranking"] == [{"optionId": "Outbox", "score": 7.25}, {"optionId": "sqs", "score": 6.75}]
    assert data["sensitivity"] == {
        "criterionId": "Cost",
        "weight": 0.2,
        "change": approx(0.1),
        "newWeight": approx(0.3),
        "newWinner": "sqs",
    }
    assert (data["decisionId"], data["nextStageNeeded"]) == ("q", False)
    assert reply["warnings"] == ["The recommendation is sqs, but Outbox is the top option."]


def test_decide_gives_expected_values_and_warns_of_loose_ends(agent):
    outcomes = [("sqs", 0.9, 100), ("sqs", 0.1, -400), ("Outbox", 0.5, 100)]
    reply = agent.call(
        "decide",
        **DECISION | {"scores": [{"optionId": each, "criterionId": "safe", "score": 5} for each in ("sqs", "Outbox")]},
        possibleOutcomes=[dict(zip(("optionId", "probability", "value"), each, strict=True)) for each in outcomes],
    )
    assert reply["data"]["expectedValues"] == {"sqs": 50, "Outbox": 50}
    assert reply["warnings"] == [
        "Missing scores count as 0: sqs/Cost, Outbox/Cost.",
        "The probabilities of Outbox sum to 0.5, not 1.",
        "sqs, Outbox tie for first place.",
    ]


def test_calls_with_one_id_are_versions_of_one_card(agent):
    agent.call("decide", **DECISION | {"scores": DECISION["scores"][:2]}, decisionId="q")
    reply = agent.call("decide", **DECISION | {"scores": DECISION["scores"][2:]}, decisionId="q")
    assert [each["score"] for each in reply["data"]["ranking"]] == [7.25, 6.75]
    assert [each["revises"] for each in agent.export["thoughts"]] == [None, 1]


@given(
    st.fixed_dictionaries({name: st.integers(1, 10).map(lambda each: each / 10) for name in "xyz"}),
    st.fixed_dictionaries({each: st.fixed_dictionaries(dict.fromkeys("xyz", st.integers(0, 10))) for each in "abc"}),
)
def test_the_winner_changes_just_past_the_tipping_point_and_at_no_smaller_change(weights, scores):
    def winner(criterion, change):
        return rank(weights | {criterion: min(1, max(1e-6, weights[criterion] + change))}, scores)[0][0]

    first, second, _ = rank(weights, scores)
    assume(first[1] != second[1])
    point = tipping_point(weights, scores)
    safe = abs(point.change) * 0.999 if point else 0.999
    assert {winner(each, sign * min(safe, room)) for each in weights for sign, room in limits(weights[each])} == {
        first[0]
    }
    if point:
        after = dict(rank(weights | {point.criterion: weights[point.criterion] + point.change * 1.001}, scores))
        assert after[point.winner] == max(after.values()) > after[first[0]]


def limits(weight):
    return [(-1, weight * 0.999), (1, (1 - weight) * 0.999)]


def test_a_debate_is_settled_across_calls(agent):
    def argue(name, kind, **links):
        return agent.call("debate", claim=f"Claim {name}", argumentId=name, argumentType=kind, **links)

    early = argue("b", "objection", respondsTo="a")
    assert "Unknown argument a" in early["warnings"][0]
    assert argue("a", "thesis")["data"]["standing"] == {"a": "defeated", "b": "accepted"}
    assert argue("c", "rebuttal", respondsTo="b")["data"]["standing"]["a"] == "accepted"
    assert argue("s", "synthesis", respondsTo="c")["data"]["standing"]["c"] == "accepted"
    standing = argue("b", "objection", contradicts=["c"])["data"]["standing"]
    assert standing == {"a": "undecided", "b": "undecided", "c": "undecided", "s": "accepted"}


@given(edges)
def test_standing_is_the_least_fixed_point_of_defence(attacks):
    accepted, defeated = set(), set()
    for _ in range(7):
        accepted = {each for each in "abcdef" if all(one in defeated for one, other in attacks if other == each)}
        defeated = {other for one, other in attacks if one in accepted}
    standing = grounded("abcdef", attacks)
    assert {each for each in standing if standing[each] == "accepted"} == accepted
    assert {each for each in standing if standing[each] == "defeated"} == defeated
    assert not any(standing[one] == standing[other] == "accepted" for one, other in attacks)


def test_a_hypothesis_supported_against_its_experiment_is_questioned(agent):
    agent.call("hypothesis", stage="hypothesis", hypothesis={"hypothesisId": "h", "statement": "No index is used."})
    agent.call("hypothesis", stage="experiment", experiment={"hypothesisId": "h", "outcomeMatched": False})
    reply = agent.call("hypothesis", stage="conclusion", hypothesis={"hypothesisId": "h", "status": "supported"})
    assert reply["data"]["hypotheses"] == [{"hypothesisId": "h", "status": "supported"}]
    assert "did not match" in reply["warnings"][0]


def test_a_council_counts_each_contribution_once(agent):
    council = {"topic": "Index", "personas": [{"id": "dba"}, {"id": "sre"}], "sessionId": "c"}
    said = [{"personaId": "dba", "content": text} for text in ("Build it.", "Concurrently.")]
    agent.call("council", **council, contributions=said[:1])
    data = agent.call("council", **council, contributions=said, disagreements=[{"topic": "When"}])["data"]
    assert (data["contributions"], data["silent"], data["openDisagreements"]) == (
        {"dba": 2, "sre": 0},
        ["sre"],
        ["When"],
    )


def test_reflect_flags_confidence_that_the_evidence_does_not_carry(agent):
    claims = [{"claim": "It is DNS.", "status": "speculation", "confidenceScore": 0.9}]
    steps = [{"step": "Guess.", "logicalValidity": 0.8, "inferenceStrength": 0.4}]
    data = agent.call("reflect", task="Why?", claims=claims, reasoningSteps=steps, overallConfidence=0.6)["data"]
    assert (data["confidentSpeculation"], data["overconfident"]) == (["It is DNS."], True)
    assert "warnings" not in agent.call("reflect", task="Other", reasoningSteps=steps, overallConfidence=0.4)


def test_a_map_shows_the_diagram_as_it_now_stands(agent):
    def change(operation, *elements):
        return agent.call("map", operation=operation, diagramId="d", elements=list(elements))["data"]

    links = [{"id": one + other, "source": one, "target": other} for one, other in ("ab", "ba", "bz")]
    data = change("create", {"id": "a"}, {"id": "b"}, {"id": "c"}, *links)
    assert data["counts"] == {"nodes": 3, "edges": 3, "containers": 0, "annotations": 0}
    assert (data["danglingEdges"], data["unconnectedNodes"], sorted(*data["cycles"])) == (["bz"], ["c"], ["a", "b"])
    assert change("update", {"id": "z"})["danglingEdges"] == []
    assert change("delete", {"id": "ba"})["cycles"] == []


@given(edges)
def test_cycles_are_real_and_one_is_found_if_any_exists(links):
    reach = set(links)
    for _ in range(3):
        reach |= {(a, d) for a, b in reach for c, d in reach if b == c}
    found = cycles(links)
    assert bool(found) == any(one == other for one, other in reach)
    assert all(step in links for loop in found for step in zip(loop, [*loop[1:], loop[0]], strict=True))


def test_a_worksheet_gives_its_steps_once_and_says_what_is_empty(agent):
    first = agent.call("debug", approachName="Binary Search", issue="Slow.")["data"]
    second = agent.call("debug", approachName="binary_search", issue="Slow.", findings="Commit 17.")["data"]
    assert first["steps"] and "steps" not in second
    assert (first["missing"], second["missing"]) == (["steps", "findings", "resolution"], ["steps", "resolution"])


def test_storing_a_card_parses_each_earlier_one_once_and_sees_another_server_s(agents, monkeypatch):
    one, other, parsed = agents(), agents(), []
    monkeypatch.setattr(cards, "arguments_of", lambda thoughts: parsed.extend(thoughts) or arguments_of(thoughts))
    for number in range(20):
        one.call("debate", claim=f"Claim {number}.", argumentType="thesis")
    assert len(parsed) == 19
    other.call("debate", session=one.id, claim="No.", argumentType="objection", respondsTo="arg-1")
    standing = one.call("debate", claim="More.", argumentType="thesis")["data"]["standing"]
    assert len(standing) == 22 and standing["arg-1"] == "defeated"
