"""Which agent the UI shows, among several worktrees and conversations that have no rows."""

from pathlib import Path

import pytest

from tests.support.hooked import Hooked, worktrees
from tests.support.screen import WIDE, watching
from tests.support.transcripts import Claude
from think_tui.ui.state import auto_switch

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def no_patience(monkeypatch):
    monkeypatch.setattr(auto_switch, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(auto_switch, "_QUIET_SECONDS_BEFORE_A_CONVERSATION", 0)


async def shown(screen):
    await screen.settle()
    return screen.app.session.id


def listed(screen):
    return [each.id for each in screen.app.overview.ordered]


async def test_it_opens_on_its_worktree_and_stays_there(home, agents, tmp_path, monkeypatch):
    shop, fix = worktrees(tmp_path)
    monkeypatch.chdir(shop)
    own, other, placeless = agents(directory=str(shop)), agents(directory=str(fix)), agents(directory=None)
    own.think("Ours.", 1)
    for number in range(60):
        other.think(f"Task {number}.", 1, nextThoughtNeeded=False)
    async with watching(home) as screen:
        assert await shown(screen) == own.id
        other.think("Theirs.", 1)
        placeless.think("Somewhere.", 1)
        assert await shown(screen) == own.id
        await screen.press("k", "G", "G")
        assert await shown(screen) == own.id
        (second := agents(directory=str(shop))).think("Ours too.", 1)
        assert await shown(screen) == second.id


async def test_a_chosen_agent_stays_live_into_its_later_sessions(home, agents):
    chosen, other = agents(), agents()
    chosen.think("Zebra task.", 1)
    other.think("Other task.", 1)
    async with watching(home) as screen:
        await screen.press("s", *"zebra", "enter")
        chosen.think("More.", 2)
        other.think("Noise.", 1)
        assert await shown(screen) == chosen.id and screen.at == 2
        chosen.think("Something else.", 1)
        other.think("More noise.", 1)
        assert await shown(screen) == chosen.id
        await screen.press("G")
        assert await shown(screen) == other.id


async def test_a_bare_conversation_and_its_thinking_session_are_one_entry(home, agents, repository, follow):
    hooked, agent = Hooked(repository, Path.cwd()), agents(directory=str(Path.cwd()))
    async with watching(home, WIDE) as screen:
        assert await shown(screen) == hooked.id and "claude-code in" in screen.text
        agent.think("Drop the table.", 1)
        await screen.settle()
        hooked.link(agent.id)
        assert await shown(screen) == agent.id and listed(screen) == [agent.id]
        with hooked.holding("rm -r migrations"):
            await screen.settle()
            assert [(each.id, why.state) for each, why in screen.app.overview.needing(0)] == [(agent.id, "held")]
        for state, word in (("permission", "permission"), ("ended", "ended · 1 step")):
            hooked.say(state=state)
            await screen.press("s")
            assert word in screen.text
            await screen.press("escape")

        Claude().prompt("Fix the cart.")
        follow()
        assert await shown(screen) == hooked.id and listed(screen) == [hooked.id]


async def test_a_tree_is_left_for_a_bare_conversation_only_when_that_is_held(home, agents, repository):
    (agent := agents(directory=str(Path.cwd()))).think("A real tree.", 1)
    async with watching(home) as screen:
        hooked = Hooked(repository, Path.cwd())
        assert await shown(screen) == agent.id and listed(screen) == [hooked.id, agent.id]
        with hooked.holding("rm -r migrations"):
            assert await shown(screen) == hooked.id
            agent.think("It grows.", 2)
            assert await shown(screen) == hooked.id
        hooked.say(state="ended")
        agent.think("And grows.", 3)
        assert await shown(screen) == agent.id and listed(screen) == [agent.id]


async def test_a_chosen_agent_is_kept_through_a_clear(home, agents, repository):
    chosen, other = agents(directory=str(Path.cwd())), agents(directory=str(Path.cwd()))
    chosen.think("Zebra task.", 1)
    (before := Hooked(repository, Path.cwd())).link(chosen.id)
    other.think("Other task.", 1)
    async with watching(home) as screen:
        await screen.press("s", *"zebra", "enter")
        before.say(state="ended")
        after = Hooked(repository, Path.cwd(), "c2", predecessor="c1")
        other.think("Noise.", 2)
        assert await shown(screen) == chosen.id
        after.say(state="ended")
        other.think("More noise.", 3)
        assert await shown(screen) == other.id


async def test_the_status_line_tells_an_ended_conversation_from_an_idle_one(home, repository, follow):
    hooked = Hooked(repository, Path.cwd())
    Claude().prompt("Fix the cart.")
    follow()
    async with watching(home, WIDE) as screen:
        assert "last wrote" in screen.text and "ended" not in screen.text
        hooked.say(state="ended")
        await screen.settle()
        assert "ended  last wrote" in screen.text
