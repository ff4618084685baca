"""The detail pane draws a long row only as far as it is scrolled, and shows the same as if it drew it all."""

import pytest

from tests.support.files import bring_in
from tests.support.screen import WIDE, watching
from tests.support.work import Work
from think_tui.ui.render.page import TextPage

pytestmark = pytest.mark.anyio

POINTS = [f"Point {number} says that the cart is slow, and why, at some length." for number in range(400)]
ROWS = {
    "plain": lambda agent: agent.think(" ".join(POINTS * 5)),
    "lines": lambda agent: agent.think("\n".join(POINTS)),
    "markdown": lambda agent: agent.think("\n\n".join(f"**Bold** {each}" for each in POINTS[:300])),
    "mostly unseen": lambda agent: agent.think("`a`" + "\n" * 500 + "\n\n".join(POINTS)),
    "side list": lambda agent: agent.think("Short.", subSteps=POINTS[:2], alternatives=[" ".join(POINTS)]),
    "revision": lambda agent: (agent.think(" ".join(POINTS)), agent.think("No.", isRevision=True, revisesThought=1)),
    "card": lambda agent: agent.call("model", modelName="first_principles", problem="Why?", steps=POINTS),
}


def pane_and_whole(screen):
    """The lines in the pane, and all the row's lines."""
    pane, view = screen.app.main.detail, screen.app.view
    return pane.paint(*pane.size), screen.app.ui.details(view.session, view.row.item, pane.size.width)


@pytest.mark.parametrize("kind", ROWS)
async def test_a_long_row_scrolls_to_its_end(home, agent, kind):
    ROWS[kind](agent)
    async with watching(home, WIDE) as screen:
        pane = screen.app.main.detail
        _, whole = pane_and_whole(screen)
        assert "↓ more · enter shows all" in screen.text
        assert pane.height_needed(pane.size.width) < len(whole)
        for top in range(0, min(400, len(whole) - pane.size.height), 30):
            assert pane.paint(*pane.size) == whole[top : top + pane.size.height]
            pane.move(30)
        await screen.press("tab", "G")
        assert pane.paint(*pane.size) == whole[-pane.size.height :] and "↓" not in screen.text
        await screen.press("g")
        assert f"↓ {len(whole) - pane.size.height} more" in screen.text


async def test_output_with_long_lines_scrolls_to_its_end(home):
    (log := Work()).prompt("Run it.")
    log.run("./report", "\n".join(" ".join(POINTS[at : at + 20]) for at in range(0, 400, 20)))
    bring_in(home, log.path)
    async with watching(home, WIDE) as screen:
        await screen.press("S")
        shown, whole = pane_and_whole(screen)
        assert "↓ more" in screen.text and shown == whole[: len(shown)]
        await screen.press("tab", "G")
        assert pane_and_whole(screen)[0] == whole[-len(shown) :]


async def test_a_new_row_lays_out_nothing_again_but_what_it_changed(home, agent, monkeypatch):
    agent.think(" ".join(POINTS))
    async with watching(home, WIDE) as screen:
        await screen.press("g", "tab", "G")
        added, add = [], TextPage.add
        monkeypatch.setattr(TextPage, "add", lambda page, part: (added.append(part), add(page, part)))
        agent.think("Another.")
        await screen.settle()
        assert "Another." in screen.text and not added
        agent.extend(1, "critique", "That is too long.")
        await screen.settle()
        await screen.press("G")
        assert 0 < len(added) <= 2 and "Point 0" not in str(added)
        shown, whole = pane_and_whole(screen)
        assert shown == whole[-len(shown) :] and "That is too long." in str(shown)
