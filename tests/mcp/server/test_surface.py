"""What a client is offered, and the shape of every reply."""

import json

import pytest

from tests.support.agent import SETS
from tests.support.clients import call, in_memory
from tests.support.data import OUTSIDE, needs_outside_data, read_jsonl

pytestmark = pytest.mark.anyio

PORTABLE_KEYWORDS = {"type", "properties", "required", "items", "enum", "description"}
REQUIRED = {
    "sequentialthinking": "thought",
    "think": "thought",
    "trace": "thought",
    "process_thought": "thought",
    "extend_thought": "targetThoughtNumber extensionType content",
    "consolidate_and_verify": "winningPath summary verdict",
    "recall_thought": "query",
    "criticize": "criticism",
    "plan": "plan",
    "search": "query",
    "model": "modelName problem",
    "pattern": "patternName context",
    "paradigm": "paradigmName problem",
    "debug": "approachName issue",
    "council": "topic personas",
    "decide": "decisionStatement options",
    "reflect": "task",
    "hypothesis": "stage",
    "debate": "claim argumentType",
    "map": "operation diagramId",
}


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def nodes(schema):
    yield schema
    for child in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
        yield from nodes(child)


async def test_every_tool_is_published_in_a_form_that_all_clients_take(home, era):
    async with in_memory(home, era) as client:
        tools = (await client.list_tools()).tools

    assert len(tools) == 25
    for tool in tools:
        assert tool.title and 0 < len(tool.description) <= 1024
        assert tool.icons[0].src.startswith("data:")
        assert tool.annotations.open_world_hint == (tool.name == "search")
        assert tool.annotations.destructive_hint is False
        assert tool.annotations.read_only_hint == (tool.name not in ("reset_session", "clear_history"))
        assert set(tool.input_schema.get("required", ())) == set(REQUIRED.get(tool.name, "").split())
        assert tool.input_schema["properties"]["session"] == {"type": "string"}
        for node in nodes(tool.input_schema):
            assert set(node) <= PORTABLE_KEYWORDS, tool.name
            assert isinstance(node["type"], str)
            assert node["type"] != "array" or "items" in node
            assert node is tool.input_schema or "required" not in node


async def test_the_core_set_and_a_usual_reply_are_small(home):
    async with in_memory(home, sets="core") as client:
        tools = (await client.list_tools()).tools
        result = await client.call_tool("sequentialthinking", {"thought": "A secret plan.", "thoughtNumber": 1})

    assert [tool.name for tool in tools] == list(SETS["core"])
    listed = [{"name": each.name, "description": each.description, "inputSchema": each.input_schema} for each in tools]
    print(len(compact(listed)), len(result.content[0].text.encode()))
    assert len(compact(listed)) <= 5000
    assert len(result.content[0].text.encode()) <= 200
    assert "secret" not in result.content[0].text


async def test_the_model_is_told_whose_words_human_holds(home, era):
    async with in_memory(home, era) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert "`human`" in client.instructions
    for name in ("sequentialthinking", "think", "trace", "process_thought"):
        assert "`human`" in tools[name].description
        assert tools[name].meta == {"anthropic/alwaysLoad": True}


@pytest.mark.parametrize("name", [name for name in SETS["all"] if name != "search"])
async def test_every_tool_takes_its_example_and_carries_a_note_once(home, repository, person, era, name):
    tool = SETS["all"][name]
    async with in_memory(home, era) as client:
        session = (await call(client, "think", thought="The pool may be full."))["session"]
        person.note(session, 1, "Look at the replica.")
        result = await client.call_tool(name, tool.example | {"session": session})
        later = await call(client, "recall_thought", query="pool", session=session)

    assert json.loads(result.content[0].text) == result.structured_content
    assert result.structured_content["session"] == session
    assert result.structured_content["human"] == [
        {"kind": "note", "on": 1, "quote": "The pool may be full.", "text": "Look at the replica."}
    ]
    assert "human" not in later


async def test_council_reports_progress_for_each_persona(home, era):
    heard = []

    async def hear(done, total, message):
        heard.append((done, total, message))

    arguments = {"topic": "Index", "personas": [{"id": "a"}, {"id": "b"}], "contributions": [{"personaId": "a"}]}
    async with in_memory(home, era) as client:
        await client.call_tool("council", arguments, progress_callback=hear)
    assert heard == [(1, 2, "a: 1 contribution"), (2, 2, "b: 0 contributions")]


@needs_outside_data
async def test_recorded_method_calls_are_accepted_or_refused_as_marked(home, era):
    cases = read_jsonl(OUTSIDE / "cases" / "method-calls.jsonl")
    async with in_memory(home, era) as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        results = [await client.call_tool(case["tool"], case["arguments"]) for case in cases]

    assert [result.is_error for result in results] == [case["refused"] for case in cases]
    for case, result in zip(cases, results, strict=True):
        if case["refused"]:
            fault = result.content[0].text
            field = schemas[case["tool"]]["properties"][fault.split()[0]]
            assert all(choice in fault for choice in field.get("enum", ()))
        else:
            assert result.structured_content["success"] is True
            assert result.structured_content["tool"] == case["tool"]
            assert set(result.structured_content["metadata"]) == {"processingTime", "version"}
