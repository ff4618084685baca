"""What a model is given from sessions that it did not start."""

import json

import pytest
from mcp import Client, MCPError
from mcp_types import ResourceTemplateReference

from tests.support.clients import call, in_memory, over_stdio, served
from tests.support.hooked import worktrees
from tests.text.test_secrets import PASSWORD, TOKENS
from think_tui.config.settings import Settings

pytestmark = pytest.mark.anyio
TOKEN = TOKENS[3]
IDEA = "Raise the connection pool size on the checkout database so that requests stop queueing"


def leaks(value):
    text = json.dumps(value)
    return PASSWORD[:5] in text or any(TOKEN[at : at + 8] in text for at in range(4, len(TOKEN) - 8))


async def read(client, uri):
    return (await client.read_resource(uri)).contents[0].text


async def write_secrets(client):
    async def think(text, **more):
        return (await call(client, "sequentialthinking", thought=text, **more))["session"]

    session = await think(f"{'Deploy ' * 14}with {TOKEN} today", tags=[TOKEN], stage=f"DB_PASSWORD={PASSWORD}")
    await think(f"{'Other words. ' * 20}{TOKEN} zebra{' more' * 40}")
    await think(IDEA, branchFromThought=1, branchId=TOKEN, deadEnd=f"{'x ' * 110}{TOKEN} was refused")
    named = [{"id": TOKEN, "name": TOKEN}]
    await call(client, "decide", decisionStatement="Which?", decisionId="d", stage="evaluation", options=named)
    await call(client, "council", topic="Keys", sessionId="c", personas=named, stage="ideation")
    return session


async def everything_read(client, session):
    return [
        await call(client, "export_session", session=session),
        await call(client, "export_session", session=session, format="json"),
        await call(client, "generate_summary", session=session),
        await call(client, "recall_thought", query="zebra", scope="all"),
        await call(client, "recall_thought", query="connection pool", session=session),
        await read(client, f"think://sessions/{session}"),
        await read(client, "think://sessions"),
    ]


async def test_a_model_gets_its_own_session_as_written_and_anothers_masked(home, era):
    async with in_memory(home, era) as author, over_stdio(home, era) as other:
        session = await write_secrets(author)
        assert all(map(leaks, await everything_read(author, session)))
        replies = await everything_read(other, session)
        assert [each for each in replies if leaks(each) or "[secret]" not in json.dumps(each)] == []
        assert replies[1]["masked"] and json.loads(replies[1]["content"])["session"]["id"] == session


async def test_writing_to_a_session_does_not_make_it_ones_own(home, person):
    async with in_memory(home) as author, in_memory(home) as other:
        session = await write_secrets(author)
        await call(author, "sequentialthinking", thought=f"DB_PASSWORD={PASSWORD}")
        person.note(session, 6, "Not that one")
        replies = [
            await call(other, "sequentialthinking", session=session, thought=IDEA),
            await call(other, "council", topic="Keys", sessionId="c", personas=[{"id": "b"}], stage="critique"),
            await call(
                other, "decide", decisionStatement="Which?", decisionId="d", stage="evaluation", options=[{"name": "b"}]
            ),
            await call(other, "consolidate_and_verify", winningPath=[1, 3], summary="So", verdict="ready"),
            *await everything_read(other, session),
        ]
        assert replies[0]["human"][0]["text"] == "Not that one" and replies[0]["branches"] == ["[secret]"]
        assert [each for each in replies if leaks(each)] == []


async def test_a_nudge_about_another_sessions_dead_end_is_masked(home):
    async with in_memory(home) as author, in_memory(home) as other:
        await write_secrets(author)
        (nudge,) = (await call(other, "think", thought=IDEA))["coach"]
        assert "[secret]" in nudge["text"] and not leaks(nudge)
        assert not leaks(await call(other, "export_session", format="json"))


def test_a_note_is_masked_for_an_agent_that_it_was_not_meant_for(agents, person):
    (author := agents()).think("One")
    for reader, is_masked in (
        (agents(), False),
        (agents(directory="/elsewhere", settings=Settings(isolate_projects=False)), True),
    ):
        person.note(author.id, 1, f"Use {TOKEN}")
        (note,) = reader.think(f"From {reader.caller.directory}", session=author.id)["human"]
        assert leaks(note) != is_masked


async def seen_by(client):
    matches = (await call(client, "recall_thought", query="zebra", scope="all", limit=9))["matches"]
    found = {each["session"] for each in matches}
    reference = ResourceTemplateReference(type="ref/resource", uri="think://sessions/{id}")
    assert set((await client.complete(reference, {"name": "id", "value": ""})).completion.values) == found
    assert (await read(client, "think://sessions")).count("\n- ") == len(found)
    return found


async def test_by_default_an_agent_stays_in_its_project_and_its_worktrees(home, agents, tmp_path, monkeypatch):
    main, added = worktrees(tmp_path)[:2]
    near, far, unknown = (
        agents(directory=each).think("A zebra crossed")["session"] for each in (str(added), "/elsewhere", None)
    )
    monkeypatch.chdir(main)
    (home / "config.toml").write_text("isolate_projects = false\n")
    async with over_stdio(home) as client:
        assert await seen_by(client) == {near, far, unknown}
    (home / "config.toml").unlink()
    async with over_stdio(home) as client:
        assert await seen_by(client) == {near}
        assert "zebra" in (await call(client, "export_session", session=near))["content"]
        with pytest.raises(MCPError, match="not found"):
            await read(client, f"think://sessions/{far}")
        for tool, arguments in [
            ("export_session", {}),
            ("recall_thought", {"query": "zebra"}),
            ("think", {"thought": "Let me in"}),
        ]:
            reply = await call(client, tool, session=far, **arguments)
            assert reply["session"] != far and "isolate_projects" in reply["warnings"][0]
            assert "crossed" not in json.dumps(reply)


async def test_an_isolated_caller_of_unknown_project_reaches_only_what_it_started(home, agents, era):
    for directory in ("/elsewhere", None):
        agents(directory=directory).think("A zebra crossed")
    with served(home) as url:
        async with Client(url, mode=era) as client:
            assert await seen_by(client) == set()
            own = (await call(client, "think", thought="My zebra"))["session"]
            assert (await call(client, "think", thought="Again", session=own))["session"] == own
            assert await seen_by(client) == {own}


async def test_a_named_http_agent_finds_its_own_session_after_a_restart(home):
    with served(home) as url:
        async with Client(f"{url}&agent=a") as client:
            own = (await call(client, "think", thought="My zebra"))["session"]
    with served(home) as url:
        async with Client(f"{url}&agent=a") as client, Client(f"{url}&agent=b") as other:
            assert (await seen_by(client), await seen_by(other)) == ({own}, set())


def test_recall_keeps_to_a_project_of_many_sessions(agents):
    own, far = agents(), agents(directory="/elsewhere")
    near = {own.think(f"A zebra, {'x' * at}", 1, session=f"new {at}")["session"] for at in range(40)}
    far.think("A zebra, far off")
    matches = own.call("recall_thought", query="zebra", scope="all", limit=50)["matches"]
    assert {each["session"] for each in matches} == near and len(near) == 40
