import json
import random
import re
from itertools import count
from typing import Literal, get_args, get_origin

import pytest

from tests.support.exports import render
from tests.support.growing import grow
from think_tui.arguments.lenient import ArgumentObject
from think_tui.methods import METHODS

BOTH = pytest.mark.parametrize("winning", [False, True])
QUEUE = {"decisionStatement": "Which queue?", "criteria": [{"name": "cost"}]}
REFERENCES = ("id", "source", "target", "contains", "responds_to", "supports", "contradicts", "refinement_of")


def decide_twice(agent, between=lambda: None):
    def scores(**given):
        return [{"optionId": name, "criterionId": "cost", "score": score} for name, score in given.items()]

    first = [{"name": "SQS"}, {"name": "Outbox"}, {"name": "Cron", "description": "Polls the table."}]
    agent.call(
        "decide", **QUEUE, options=first, scores=scores(SQS=5, Outbox=3, Cron=1), stage="evaluation",
        rationale="It is already paid for by the team.",
    )  # fmt: skip
    between()
    agent.call(
        "decide", **QUEUE, options=first[:2], scores=scores(Outbox=8), stage="decision", recommendation="Outbox",
        rationale="It commits with the order.",
    )  # fmt: skip


@BOTH
def test_a_card_appears_once_as_it_ended_with_what_changed(agent, winning):
    decide_twice(agent)
    document = render(agent.session, "markdown", winning)
    assert document.count("**Ranking**") == document.count("It commits with the order.") == 1
    assert "#1 Outbox" in document
    assert (
        "**Changes since card 1**\n\n"
        "- Card 2: added recommendation\n"
        "- Card 2: options Cron dropped: Cron; Polls the table.\n"
        "- Card 2: stage evaluation → decision\n"
        "- Card 2: rationale was: It is already paid for by the team.\n"
        "- Card 2: score Outbox/cost 3 → 8\n\n"
        "**In the lead**\n\n- From card 1: SQS\n- From card 2: Outbox\n"
    ) in document


@pytest.mark.parametrize("choices", [{}, {"winning": True}, {"scope": "branch", "at": 2}])
def test_a_note_on_an_earlier_version_still_shows(agent, person, choices):
    decide_twice(agent)
    person.note(agent.id, 1, "Cron is out of the question.", False)
    document = render(agent.session, "markdown", **choices)
    assert "Cron is out of the question." in document
    assert document.count("**Ranking**") == 1


def test_a_remark_stays_under_its_earlier_version(agent):
    decide_twice(agent)
    agent.extend(1, "critique", "The scores are guesses.")
    earlier = render(agent.session, "markdown").split("### Card ")[1]
    assert "Shown as it ended, at card 2." in earlier
    assert "The scores are guesses." in earlier


def test_an_audited_path_has_the_card_as_it_ended_unless_that_was_vetoed(agent, person):
    decide_twice(agent, lambda: agent.audit([1]))
    assert agent.session.winning == {1}
    assert "#1 Outbox" in render(agent.session, "markdown", True)
    person.veto(agent.id, 2, "No.")
    assert "#1 Outbox" not in render(agent.session, "markdown", True)


def test_resent_contributions_appear_once(agent):
    said = [{"personaId": "dba", "content": f"Point {at} stands."} for at in range(3)]
    for at in range(1, 4):
        agent.call("council", topic="Index?", personas=[{"id": "dba"}], contributions=said[:at])
    document = render(agent.session, "markdown")
    assert [document.count(each["content"]) for each in said] == [1, 1, 1]
    assert "- Card 2: added contribution (dba)\n- Card 3: added contribution (dba)" in document


@BOTH
def test_a_debate_is_listed_once_and_each_argument_has_its_standing(agent, winning):
    document = render(grow(agent, "debate", 3), "markdown", winning)
    assert document.count("The debate as it stands") == 1
    assert "**Standing**\n\n- ✗ arg-2: rebuttal, attacks arg-1, defeated" in document


def test_an_inquiry_ends_with_each_hypothesis_and_its_experiments(agent):
    document = render(grow(agent, "one inquiry", 3), "markdown", with_graph=False)
    expected = [(what, str(at)) for at in (1, 2, 3) for what in ("hypothesis", "experiment")]
    assert re.findall(r"The (\w+) numbered (\d)", document.partition("### Card 1")[2]) == expected


def test_replaced_code_stays_code(agent):
    for code in ("```\nif a:\n    b()\n```", "c()"):
        agent.call("pattern", patternName="security", context="Login", codeExample=code)
    assert "**Before card 2: code example**\n\n```\nif a:\n    b()\n```" in render(agent.session, "markdown")


def test_what_a_diagram_has_no_room_for_follows_it_in_words(agent):
    long = "A label that goes on for longer than any node has room for"
    nodes = [{"id": f"n{at}", "label": f"Node {at}" if at else long} for at in range(30)]
    edges = [{"source": f"n{a}", "target": f"n{b}"} for a in range(30) for b in range(20)]
    agent.call("map", operation="create", diagramId="d", elements=nodes)
    for start in range(0, 600, 100):
        agent.call("map", operation="update", diagramId="d", elements=edges[start : start + 100])
    document = render(agent.session, "markdown", with_graph=False)
    drawn, rest = document.partition("**Cycles**")[0].split("**Not drawn in full**")
    assert (drawn.count(" --> "), rest.count(" → ")) == (500, 100)
    assert f"- {long}\n" in rest


def draw_value(chance, name, annotation, words):
    """Any value of that type. Ids come from a few, so that calls meet, and each other text is a new word."""
    options = [each for each in get_args(annotation) if each is not type(None)]
    if get_origin(annotation) is Literal:
        return chance.choice(options)
    if get_origin(annotation) is list:
        return [draw_value(chance, name, options[0], words) for _ in range(chance.randint(0, 2))]
    if get_origin(annotation) is dict:
        return {"note": next(words)}
    if options:
        return draw_value(chance, name, options[0], words)
    if issubclass(annotation, ArgumentObject):
        return {
            field.alias: draw_value(chance, key, field.annotation, words)
            for key, field in annotation.model_fields.items()
            if key != "session" and (field.is_required() or chance.random() < 0.6)
        }
    if annotation is str:
        is_reference = name in (*REFERENCES, "alternative_to") or name.endswith(("_id", "_ids"))
        return chance.choice("ab") if is_reference else next(words)
    return annotation(chance.randint(0, 1))


@pytest.mark.parametrize("tool", ["council", "decide", "reflect", "hypothesis", "debate", "map", "debug", "pattern"])
@pytest.mark.parametrize("seed", range(8))
def test_no_word_of_any_version_is_lost(agent, tool, seed):
    chance, words = random.Random(seed), (f"w{at}w" for at in count())
    same = {"debug": {"issue": "i", "approachName": "backtracking"}, "pattern": {"context": "c"}}.get(tool, {})
    calls = [draw_value(chance, "", METHODS[tool], words) | same for _ in range(4)]
    for call in calls:
        agent.call(tool, **call)
    document = render(agent.session, "markdown", with_graph=False)
    assert set(re.findall(r"w\d+w", json.dumps(calls))) - set(re.findall(r"w\d+w", document)) == set()
