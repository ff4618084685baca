import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.clients import call, in_memory
from think_tui.export.parts import part_of
from think_tui.text.fitting import fitted, size_of
from think_tui.text.limits import REPLY_BYTES

pytestmark = pytest.mark.anyio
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


def test_a_fold_that_is_cut_is_closed_and_opened_again():
    text = f"<details>\n<summary>Diff</summary>\n\n{CODE}\n\n</details>\n\nAfter\n"
    for number in range(1, part_of(text, "markdown", 1).total + 1):
        part = part_of(text, "markdown", number).text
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
