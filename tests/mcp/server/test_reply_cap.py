import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mcp import Client

from tests.support.clients import call, in_memory, served
from think_tui.config.settings import Settings
from think_tui.errors import ThinkError
from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.export.parts import PartCache, SplitDocument
from think_tui.text.fitting import fitted, size_of
from think_tui.text.limits import CAPPED, REPLY_BYTES

pytestmark = pytest.mark.anyio
TOKEN = "ghp_" + "aB3dE6gH9jK2" * 3
CODE = "```python\n" + 'print("語")\n' * 9000 + "```"


def ends_outside_code(text):
    return MarkdownIt().parse(f"{text}\nThe end")[-2].content.endswith("The end")


async def all_parts(client, **arguments):
    replies = [await call(client, "export_session", **arguments)]
    assert "call again with part 2" in replies[0]["warnings"][0]
    for part in range(2, replies[0]["parts"] + 1):
        replies.append(await call(client, "export_session", part=part, **arguments))
    assert all(each["truncated"] and size_of(each) <= REPLY_BYTES for each in replies)
    return [each["content"] for each in replies]


async def test_a_long_export_comes_in_well_formed_parts(home, agents):
    agent = agents(directory=str(Path.cwd()))
    agent.chain("Start.", CODE, "y" * 200_000, *(f"Thought {at}. " + "word " * 200 for at in range(100)))
    async with in_memory(home) as client:
        parts = await all_parts(client, session=agent.id)
        assert all(map(ends_outside_code, parts))
        assert sum(each.count('print("語")\n') for each in parts) >= 8997
        assert sum(each.count("y") for each in parts) >= 200_000 and "Thought 99. word" in "".join(parts)
        documents = [json.loads(each) for each in await all_parts(client, session=agent.id, format="json")]
        assert all(each.keys() == agent.export.keys() for each in documents)
        thoughts = [thought for each in documents for thought in each["thoughts"]]
        assert [each["id"] for each in thoughts if each.get("cut")] == [2, 3]
        assert thoughts[3:] == agent.export["thoughts"][3:]
        beyond = await client.call_tool("export_session", {"session": agent.id, "part": 99})
        assert beyond.structured_content["part"] == len(parts) and "no part 99" in beyond.content[0].text

        uri, pages = f"think://sessions/{agent.id}", []
        while uri:
            pages.append((await client.read_resource(uri)).contents[0].text)
            uri = pages[-1].partition("The next is ")[2].strip()
        assert len(pages) == len(parts) and all(map(str.startswith, pages, parts))


@pytest.fixture
def long_session(agents):
    """The author of a session of several parts, with a secret in each."""
    agent = agents(directory=str(Path.cwd()))
    agent.chain(*(f"Thought {at} uses {TOKEN}. " + "word " * 200 for at in range(150)))
    return agent


@pytest.fixture
def renders(monkeypatch):
    """The id of each session that is rendered."""
    rendered, render = [], formats.render
    monkeypatch.setattr(formats, "render", lambda *given: rendered.append(given[1].id) or render(*given))
    return rendered


async def page(client, session, number):
    return (await client.read_resource(f"think://sessions/{session}?part={number}")).contents[0].text


@pytest.mark.parametrize("transport", ["memory", "http"])
async def test_the_parts_join_to_one_masked_rendering_while_the_session_grows(
    home, long_session, renders, era, transport
):
    whole = formats.render(long_session.dispatcher.repository, long_session.session, Choices()).text
    renders.clear()
    with served(home, Settings(isolate_projects=False)) as url:
        async with in_memory(home, era) if transport == "memory" else Client(url, mode=era) as client:
            pages = [await page(client, long_session.id, 1)]
            while "The next is" in pages[-1]:
                long_session.think(f"Written during part {len(pages)}.")
                pages.append(await page(client, long_session.id, len(pages) + 1))
            assert len(pages) > 2 and renders == [long_session.id]
            assert "".join(each.rpartition(f"\n_{CAPPED}")[0] for each in pages) == whole
            assert TOKEN not in whole and "[secret]" in pages[1]


async def test_going_back_renders_again_only_if_the_session_has_changed(home, long_session, renders):
    async with in_memory(home) as client:
        first = await page(client, long_session.id, 1)
        await page(client, long_session.id, 2)
        assert await page(client, long_session.id, 1) == first and len(renders) == 1
        long_session.dispatcher.repository.rename(long_session.id, "Renamed")
        assert (await page(client, long_session.id, 1)).startswith("# Renamed")


def test_a_masked_read_gets_no_part_of_an_unmasked_one(long_session):
    cache, repository = PartCache(), long_session.dispatcher.repository
    assert TOKEN in cache.part(repository, "one", long_session.id, Choices(redact=False), 1).text
    assert TOKEN not in cache.part(repository, "one", long_session.id, Choices(), 2).text


def test_no_part_is_served_after_the_session_is_deleted(long_session):
    cache, repository = PartCache(), long_session.dispatcher.repository
    cache.part(repository, "one", long_session.id, Choices(), 1)
    repository.delete(long_session.id)
    with pytest.raises(ThinkError, match="does not exist"):
        cache.part(repository, "one", long_session.id, Choices(), 2)


def test_a_fold_that_is_cut_is_closed_and_opened_again():
    text = f"<details>\n<summary>Diff</summary>\n\n{CODE}\n\n</details>\n\nAfter\n"
    document = SplitDocument(text, "markdown")
    for number in range(1, document.part(1).total + 1):
        part = document.part(number).text
        assert part.count("<details>") == part.count("</details>") == 1 and part.count("```") == 2


async def test_any_other_reply_is_cut_and_keeps_its_keys_and_the_persons_note(home, person):
    async with in_memory(home) as client:
        session = (await call(client, "think", thought="Start"))["session"]
        options = [{"name": f"{at} " + "long " * 60} for at in range(400)]
        person.note(session, None, note := "Listen. " * 500)
        for at in range(3):
            arguments = {"topic": "t" * 100_000, "personas": [{"id": f"{at} {each}"} | each for each in options]}
            reply = await call(client, "council", sessionId="c", stage="ideation", **arguments)
            assert reply.pop("human", None) == ([{"kind": "note", "text": note}] if at == 0 else None)
            assert size_of(reply) <= REPLY_BYTES and reply["truncated"] and "in data were cut" in reply["warnings"][-1]
            assert reply.keys() >= {"success", "tool", "data", "metadata", "session"}


TEXTS = st.builds(str.__mul__, st.text(max_size=3), st.integers(0, 2000))
LISTS = st.builds(list.__mul__, st.lists(TEXTS | st.integers(), max_size=3), st.integers(0, 50))


@given(st.dictionaries(st.sampled_from("abcd"), TEXTS | LISTS))
def test_fitting_keeps_keys_and_changes_nothing_that_fits(value):
    cut = fitted(value, 2000)
    assert size_of(cut) <= 2000 and cut.keys() == value.keys()
    assert (cut is value) == (size_of(value) <= 2000)
