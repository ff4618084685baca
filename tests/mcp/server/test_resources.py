import json

import anyio
import mcp_types as types
import pytest
from mcp import MCPError

from tests.support.agent import SETS
from tests.support.clients import call, in_memory, until

pytestmark = pytest.mark.anyio


async def read(client, uri):
    return (await client.read_resource(uri)).contents[0].text


async def prompt(client, name, **arguments):
    return (await client.get_prompt(name, arguments)).messages[0].content.text


@pytest.mark.parametrize(
    ("catalog", "key", "count", "tool", "field"),
    [
        ("models", "models", 6, "model", "modelName"),
        ("patterns", "patterns", 7, "pattern", "patternName"),
        ("paradigms", "paradigms", 10, "paradigm", "paradigmName"),
        ("debug-approaches", "approaches", 6, "debug", "approachName"),
    ],
)
async def test_a_catalog_has_a_full_entry_for_each_name_of_its_tool(home, era, catalog, key, count, tool, field):
    async with in_memory(home, era) as client:
        entries = json.loads(await read(client, f"think://{catalog}"))[key]
        schema = next(each.input_schema for each in (await client.list_tools()).tools if each.name == tool)
        single = json.loads(await read(client, f"think://{catalog}/{entries[-1]['name']}"))
        template = types.ResourceTemplateReference(type="ref/resource", uri=f"think://{catalog}/{{name}}")
        completed = await client.complete(template, {"name": "name", "value": single["name"][:5]})

    assert len(entries) == count
    assert [each["name"] for each in entries] == schema["properties"][field]["enum"]
    assert all(each["description"] and each["steps"] and each["pitfalls"] and each["example"] for each in entries)
    assert single == entries[-1]
    assert single["name"] in completed.completion.values


@pytest.mark.parametrize("uri", ["think://models/none", "think://sessions/none", "think://models/../../token"])
async def test_an_unknown_resource_is_an_error(home, era, uri):
    async with in_memory(home, era) as client:
        with pytest.raises(MCPError, match="not found"):
            await client.read_resource(uri)


async def test_a_session_reads_as_markdown_without_private_notes(home, person, era):
    async with in_memory(home, era) as client:
        session = (await call(client, "think", thought="The pool may be full."))["session"]
        person.note(session, 1, "For my eyes.", private=True)
        assert f"think://sessions/{session}" in await read(client, "think://sessions")
        documents = [await read(client, f"think://sessions/{session}")]
        documents += [(await call(client, "export_session", format=each))["content"] for each in ("markdown", "json")]

    assert all("The pool may be full." in each and "For my eyes" not in each for each in documents)


@pytest.mark.filterwarnings("ignore:.*subscribe")
async def test_an_older_client_hears_of_another_process_writing(home, agent):
    uri, heard = f"think://sessions/{agent.think('One.')['session']}", []

    async def hear(message):
        heard.append(message)

    async with in_memory(home, "legacy", message_handler=hear) as client:
        await client.subscribe_resource(uri)
        agent.think("Two.")
        await until(lambda: heard)
    assert [str(each.params.uri) for each in heard] == [uri]


async def test_a_newer_client_hears_of_another_process_writing(home, agent):
    uri = f"think://sessions/{agent.think('One.')['session']}"
    async with in_memory(home) as client, client.listen(resource_subscriptions=[uri]) as events:
        agent.think("Two.")
        with anyio.fail_after(30):
            assert (await anext(aiter(events))).uri == uri


@pytest.mark.parametrize("sets", ["core", "think", "stages", "methods", "all"])
async def test_prompts_name_only_tools_that_are_switched_on(home, sets):
    async with in_memory(home, sets=sets) as client:
        listed = (await client.list_prompts()).prompts
        filled = [await prompt(client, each.name, **{own.name: "x" for own in each.arguments}) for each in listed]

    assert len(listed) == 5
    named = {name for name in SETS["all"] if f"`{name}`" in "".join(filled)}
    assert named and named <= set(SETS[sets])


@pytest.mark.parametrize("options", ['["SQS", "Outbox"]', "SQS\nOutbox", "SQS, Outbox"])
async def test_options_come_as_json_lines_or_commas(home, options):
    async with in_memory(home) as client:
        assert "- SQS\n- Outbox" in await prompt(client, "design-decision", options=options)


async def test_a_missing_argument_is_named(home, era):
    async with in_memory(home, era) as client:
        with pytest.raises(MCPError, match="issue"):
            await client.get_prompt("debug-issue", {"context": "CI"})


async def test_the_users_markdown_files_become_prompts(home, era):
    (home / "prompts").mkdir(parents=True)
    (home / "prompts" / "retro.md").write_text("Look back on {{sprint}}.\r\n{{mood?}}", encoding="utf-16")
    async with in_memory(home, era) as client:
        assert await prompt(client, "retro", sprint="{{mood}}") == "Look back on {{mood}}.\n"
