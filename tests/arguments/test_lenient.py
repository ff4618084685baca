"""A thought is never lost to its formatting."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.agent import SETS, exports, fresh_agent
from tests.support.strategies import json_values, mutated
from think_tui.arguments.schema import input_schema
from think_tui.errors import Refusal
from think_tui.export import formats
from think_tui.export.choices import Choices

TOOLS = {name: tool for name, tool in SETS["all"].items() if name != "search"}


@pytest.mark.parametrize(
    ("sent", "read"),
    [(8, 8), (0.8, 8), (80, 8), ("80%", 8), ("HIGH", 8), ("8/10", 8), ("medium", 5), ("low", 2), (1, 1), (100, 10)],
)
def test_confidence_is_read_on_any_scale(agent, sent, read):
    assert "warnings" not in agent.think("One.", confidence=sent)
    assert agent.session.latest.confidence == read


@pytest.mark.parametrize("sent", ["sure-ish", -3, 4000, [8], {"value": 8}])
def test_an_unreadable_value_is_set_aside_with_a_warning(agent, sent):
    assert "confidence" in agent.think("One.", confidence=sent)["warnings"][0]
    assert agent.session.latest.confidence is None
    assert list(agent.session.latest.custom.values()) == [sent]


def test_keys_lists_and_stages_are_read_however_they_are_spelt(agent):
    agent.call(
        "process_thought",
        THOUGHT="One.",
        ThoughtNumber="1",
        stage="problem_definition",
        tags="db, cache",
        axiomsUsed='["Measure first"]',
        ticket=41,
    )
    thought = agent.export["thoughts"][0]
    assert (thought["stage"], thought["tags"]) == ("Problem Definition", ["db", "cache"])
    assert (thought["axioms"], thought["custom"]) == (["Measure first"], {"ticket": 41})


def test_more_than_five_sub_steps_are_kept_with_a_warning(agent):
    assert "subSteps has 6" in agent.think("One.", subSteps=list("abcdef"))["warnings"][0]
    assert agent.session.latest.sub_steps == list("abcdef")


def test_a_refusal_names_the_field_shows_a_valid_call_and_stores_nothing(agent, repository):
    with pytest.raises(Refusal, match="thought is required") as refusal:
        agent.think(" \n", 1)
    assert exports(repository) == []
    assert agent.call("sequentialthinking", **json.loads(str(refusal.value).partition("A valid call: ")[2]))


@pytest.mark.parametrize(
    ("tool", "fault", "message"),
    [
        ("debate", {"confidence": 8}, "confidence must be a number from 0 to 1"),
        ("debate", {"argumentType": "rant"}, "argumentType must be one of thesis, antithesis"),
        ("decide", {"criteria": [{"weight": 2}]}, r"criteria\[0\].weight must be a number from 0 to 1"),
        ("map", {"iteration": -1}, "iteration must be a whole number from 0"),
    ],
)
def test_a_method_refuses_a_value_outside_its_range_by_name(agent, tool, fault, message):
    with pytest.raises(Refusal, match=message):
        agent.call(tool, **TOOLS[tool].example | fault)


FIELDS = st.sampled_from(sorted(set(input_schema(TOOLS["process_thought"].arguments)["properties"]) - {"thought"}))


@given(
    st.sampled_from(["sequentialthinking", "think", "trace", "process_thought"]), st.dictionaries(FIELDS, json_values)
)
def test_no_optional_value_loses_the_thought(tool, optional):
    with fresh_agent() as agent:
        agent.call(tool, thought=" The thought.\n", **optional)
        assert [each["text"] for each in agent.export["thoughts"]] == [" The thought.\n"]


def filled(schema):
    """Any value that fits a published schema."""
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if schema["type"] == "object":
        fields = {name: filled(each) for name, each in schema.get("properties", {}).items() if name != "session"}
        return st.fixed_dictionaries({name: fields.pop(name) for name in schema.get("required", ())}, optional=fields)
    if schema["type"] == "array":
        return st.lists(filled(schema["items"]), max_size=3)
    scalars = {"string": "abc", "integer": (0, 1, 2), "number": (0, 0.5, 1), "boolean": (True, False)}
    return st.sampled_from(scalars[schema["type"]])


@pytest.mark.parametrize("name", TOOLS)
@settings(max_examples=settings.default.max_examples // 4)
@given(data=st.data())
def test_any_call_is_answered_or_refused_and_still_exports(name, data):
    valid = filled(input_schema(TOOLS[name].arguments))
    with fresh_agent() as agent:
        agent.think("One.")
        agent.call(name, **data.draw(valid))
        try:
            agent.call(name, **data.draw(valid | mutated(valid).filter(lambda each: isinstance(each, dict))))
        except Refusal as refusal:
            assert "Nothing was stored" in str(refusal)
        for export in exports(agent.dispatcher.repository):
            repository = agent.dispatcher.repository
            assert formats.render(repository, repository.require(export["session"]["id"]), Choices()).text


def test_tags_in_python_quotes_lose_them(agent):
    agent.call("process_thought", thought="One.", tags="['db', 'latency']")
    assert agent.export["thoughts"][0]["tags"] == ["db", "latency"]
