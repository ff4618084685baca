import sqlite3
from contextlib import closing
from pathlib import Path

import anyio
import pytest

from tests.support.golden import check_golden
from tests.support.screen import watching
from tests.support.searched import work_on_the_cart

pytestmark = pytest.mark.anyio


async def until(screen, words):
    with anyio.fail_after(20):
        while words not in screen.text:
            await anyio.sleep(0.02)


async def look_for(screen, typed):
    await screen.press("/")
    await until(screen, "kind:edit")
    await screen.press(*typed)


@pytest.mark.parametrize("size", [(60, 45), (80, 24)])
async def test_snapshot(home, still_clock, follow, person, size):
    work_on_the_cart()
    (export,) = follow()
    person.note(export["session"]["id"], 2, "Who else closes pty.go's terminal?", private=True)
    async with watching(home, size) as screen:
        await look_for(screen, "pty.go")
        check_golden(Path(__file__).with_name("snapshots") / f"search-{size[0]}-dark.txt", screen.snapshot())


@pytest.mark.parametrize(
    ("typed", "moves", "tool", "state"),
    [
        ("pty.go", 0, "Edit", "refused"),
        ("pty.go", 1, "Edit", "done"),
        ("pty.go", 2, "Read", "done"),
        ("descriptor", 0, "Bash", "failed"),
        ("sleeps kind:dead-end", 0, "Edit", "refused"),
    ],
)
async def test_enter_goes_to_the_very_row(home, follow, agent, typed, moves, tool, state):
    work_on_the_cart()
    follow()
    agent.think("Another task.")
    async with watching(home) as screen:
        await look_for(screen, typed)
        await screen.press(*["down"] * moves, "enter")
        call = screen.app.ui.navigation.row.item
        assert (call.tool, call.state) == (tool, state) and "pty_test" not in call.text


async def test_every_hit_can_be_reached_and_a_bad_filter_is_named(home, agent):
    with agent.dispatcher.repository.writing():
        agent.chain(*(f"The pool is full, part {at}." for at in range(197)))
    async with watching(home) as screen:
        await look_for(screen, "pool")
        assert "1 of 197 hits" in screen.text
        await screen.press(*" page:3")
        assert "41 of 197 hits" in screen.text
        await screen.press(*" kind:x")
        assert "'x' is not a kind" in screen.text and "part" not in screen.text.split("kind:x")[1].split("'x'")[0]
        await screen.press("backspace", "ctrl+end")
        assert "197 of 197 hits" in screen.text and "not a kind" not in screen.text
        await screen.press("enter")
        assert screen.at == 1


async def test_it_says_when_hits_may_be_missing_and_stays_live(home, agent, person, repository):
    agent.think("One.")
    person.note(agent.id, 1, "A walrus.", private=True)
    async with watching(home) as screen:
        with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as other:
            other.execute("UPDATE sessions SET rules = 0")
            other.execute("BEGIN IMMEDIATE")
            await screen.press("/", *"walrus")
            assert "Hits may be missing: the store is busy" in screen.text and "1 hit so far" in screen.text
        await until(screen, "kind:")
        person.note(agent.id, 1, "A second walrus.", private=True)
        await until(screen, "2 of 2 hits")
        repository.delete(agent.id)
        await until(screen, "0 hits")
