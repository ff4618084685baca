"""Forks and rewinds from the keyboard, and in the tree."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.forks import forked, stand_in
from tests.support.live_agent import LiveAgent, think
from tests.support.processes import wait_for
from tests.support.screen import WIDE, watching
from tests.support.shop import CHECK, SHOP, TIDY
from think_tui.store import holds
from think_tui.ui import external

pytestmark = pytest.mark.anyio


@pytest.fixture
def broken(live, monkeypatch):
    stand_in(monkeypatch, "claude")
    live.run(CHECK, "First the tests.")
    live.run(TIDY, "Tidy the rate while I am here.")
    live.run(CHECK, "And again.")
    think("sessions")
    return live


async def go_to(screen, text):
    await screen.press("g")
    while text not in next(line for line in screen.text.splitlines() if "❯" in line):
        before = screen.app.view.cursor
        await screen.press("j")
        assert screen.app.view.cursor != before, screen.text


async def test_a_rewind_shows_its_preview_then_a_dead_branch_and_can_be_undone(broken, home, shop, repository):
    async with watching(home) as screen:
        await go_to(screen, "Tidy the rate")
        await screen.press("ctrl+r")
        assert "Rewind to 3" in screen.text and "change     shop.py  +1 −1" in screen.text
        assert not holds.are_none(repository.db)
        await screen.press("escape")
        wait_for(lambda: holds.are_none(repository.db))
        assert (shop / "shop.py").read_text() != SHOP
        await screen.press("ctrl+r")
        await screen.press("y")
        assert (shop / "shop.py").read_text() == SHOP and "The agent is paused" in screen.text
        await screen.press("escape")
        assert "├─▾ rewound to 3" in screen.text and "You rewound to 3: 1 file put back." in screen.text
        await go_to(screen, "rewound to 3")
        await screen.press("h")
        assert "Tidy the rate" not in screen.text.partition("You rewound")[0]
        for key in ("V", "y", "escape"):
            await screen.press(key)
        assert (shop / "shop.py").read_text() != SHOP and "▸ rewound to" not in screen.text


async def test_the_fork_dialog_offers_a_vetos_reason_and_copies_the_command(broken, home, shop):
    think("veto", "3", "Leave the [b]rate alone")
    async with watching(home) as screen:
        await go_to(screen, "Tidy the rate")
        await screen.press("F")
        assert "Fork at 3" in screen.text and "1 Leave the [b]rate alone" in screen.text
        assert "with the files as they stood" in screen.text
        await screen.press("enter")
        assert "Its command is copied" in screen.text
        assert screen.app.clipboard.startswith(f"cd {shop}-fork-1 && claude 'Leave the [b]rate alone' --resume ")


async def test_the_fork_dialog_promises_no_files_that_no_snapshot_holds(shop, home):
    agent = LiveAgent()
    agent.is_hooked = False
    agent.prompt("Go.")
    agent.run(TIDY, "Tidy the rate while I am here.")
    think("sessions")
    async with watching(home) as screen:
        await go_to(screen, "Tidy the rate")
        await screen.press("F")
        assert "Makes a new worktree with today's files" in screen.text
        await screen.press("tab")
        assert "Stays in this folder with today's files" in screen.text


async def test_a_fork_in_place_offers_a_bisects_finding_and_asks_first(broken, home, shop):
    think("bisect", "--", CHECK)
    async with watching(home) as screen:
        await go_to(screen, "Tidy the rate")
        await screen.press("F", "tab")
        assert "Fork at 3, in place" in screen.text and "broke test_total" in screen.app.screen._options.current
        await screen.press("enter")
        assert "change     shop.py" in screen.text and (shop / "shop.py").read_text() != SHOP
        await screen.press("y")
        assert (shop / "shop.py").read_text() == SHOP and screen.app.clipboard.startswith(f"cd {shop} && claude")


async def test_a_fork_hangs_from_its_point_and_the_two_attempts_compare(broken, home):
    fork = forked("3")
    fork.prompt("Leave the rate alone")
    async with watching(home, WIDE) as screen:
        screen.app.view.open(broken.session)
        await go_to(screen, "First the tests")
        fork.run("echo KINDS = 3 > coupons.py", "Only the coupons.")
        fork.run(CHECK)
        think("sessions")
        await go_to(screen, "fork: “Leave the rate alone”")
        lines = screen.text.splitlines()
        at = next(at for at, each in enumerate(lines) if "├─▸ fork" in each)
        assert "✓ tests pass" in lines[at] and "Tidy the rate" in lines[at + 1]
        await screen.press("m", "y", "x", "n", "escape", "c")
        for each in ("The original, from 3", "A fork at 3", "✗ tests fail", "✓ tests pass", "KINDS = 3", "RATE = 0.3"):
            assert each in screen.text
        await screen.press("escape", "enter")
        assert screen.app.view.session.id == fork.session
        assert "inherited" in screen.text and "├─◂ forked from" in screen.text
        await screen.press("S")
        assert "Attempts ✗ tests fail" in screen.text


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_under_tmux_the_client_gets_a_pane_and_its_words_as_they_are(monkeypatch, tmp_path):
    stand_in(monkeypatch, "claude")
    tmux, words = ["tmux", "-S", str(tmp_path / "tmux")], ["a; #(touch x) $(touch x);", "x" * 50_000]
    subprocess.run([*tmux, "-f", "/dev/null", "new", "-d", "sleep 60"], check=True)
    try:
        monkeypatch.setenv("TMUX", f"{tmux[2]},0,0")
        monkeypatch.delenv("TMUX_PANE", raising=False)
        (folder := tmp_path / "#{a};").mkdir()
        assert external.open_pane(["claude", *words], str(folder))
        started = Path.home() / "started.json"
        wait_for(lambda: started.exists() and started.read_text().endswith("}"))
        assert json.loads(started.read_text()) == {"words": words, "in": str(folder)}
    finally:
        subprocess.run([*tmux, "kill-server"], check=False)
