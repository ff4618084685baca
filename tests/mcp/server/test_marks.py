"""No mark reaches a model, or changes anything that it sees."""

import anyio
import pytest

from tests.support.clients import call, in_memory, until
from think_tui.session.marks import MARK_KINDS, Target
from think_tui.store import marks, session_list

pytestmark = pytest.mark.anyio


async def everything(client, session):
    found = [await call(client, "export_session", format=each) for each in ("markdown", "json")]
    found += [await call(client, "generate_summary")]
    found += [await call(client, "recall_thought", query=each) for each in ("pool", *MARK_KINDS)]
    for uri in ("think://sessions", f"think://sessions/{session}"):
        found.append((await client.read_resource(uri)).contents[0].text)
    for prompt in (await client.list_prompts()).prompts:
        found.append(await client.get_prompt(prompt.name, {each.name: session for each in prompt.arguments}))
    return found


async def test_a_client_reads_the_same_with_marks_as_without(home, repository, person, era):
    async with in_memory(home, era) as client:
        for number, text in enumerate(("The pool may be full.", "The pool is small."), 1):
            session = (await call(client, "think", thought=text, thoughtNumber=number))["session"]
        note = person.note(session, 1, "Measure the pool.")
        await call(client, "think", thought="It has ten slots.", thoughtNumber=3)
        before, listing = await everything(client, session), session_list.find(repository.db, session)
        targets = (Target("thought", 1), Target("thought", 2), Target("remark", note.id))
        for target, kind in zip(targets, MARK_KINDS, strict=True):
            marks.put(repository, session, target, kind)
        assert session_list.find(repository.db, session) == listing
        assert await everything(client, session) == before
        reply = await call(client, "think", thought="Raise it to forty.", thoughtNumber=4)
    assert "human" not in reply and not any(kind in str(reply) for kind in MARK_KINDS)
    assert len(repository.require(session).marks) == 3


@pytest.mark.filterwarnings("ignore:.*subscribe")
async def test_a_mark_fires_no_subscription(home, agents, repository):
    marked, written, heard = agents(), agents(), []
    uris = [f"think://sessions/{each.think('One.')['session']}" for each in (marked, written)]

    async def hear(message):
        heard.append(str(message.params.uri))

    async with in_memory(home, "legacy", message_handler=hear) as client:
        for uri in uris:
            await client.subscribe_resource(uri)
        marks.put(repository, marked.id, Target("thought", 1), "bad")
        written.think("Two.")
        await until(lambda: heard)
        await anyio.sleep(0.05)
    assert heard == uris[1:]
