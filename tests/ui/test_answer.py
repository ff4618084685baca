"""A conversation that is not running opens on its answer."""

import time
from pathlib import Path

import pytest

from tests.support.files import bring_in
from tests.support.golden import check_golden
from tests.support.screen import NARROW, WIDE, watching
from tests.support.work import Work
from think_tui.cli import main
from think_tui.session.activity import ToolCall
from think_tui.ui.watcher import Changed

pytestmark = pytest.mark.anyio
TALL = (60, 45)


@pytest.fixture
def work(home):
    (log := Work(project=Path("/srv/shop"))).prompt("Add percent discounts to the shop.")
    log.tests("test_total")
    log.say("Each line could be rounded.")
    log.edit("tax.py", "rate = 20", "rate = round(20)", refusal="Round once.")
    log.say("The test expects the old total.")
    log.edit("tests/test_cart.py", "assert total == 10", "assert total == 8")
    log.edit("tests/test_cart.py", "assert total == 8", "assert total == 9")
    log.run("sed -i s/price/net/ shop.py")
    log.call("Grep", {"pattern": "nothing"}, "No such folder.", failed=True)
    log.run("pytest", "FAILED tests/test_shop.py::test_net - assert 1 == 2\n=== 1 failed in 0.1s ===", 1)
    log.run("ruff check .", "All checks passed!")
    log.run("git commit -am Discounts", "[main abc1234] Discounts\n 2 files changed")
    log.call("Read", {"file_path": "/srv/shop/gone.py"}, "File does not exist.", failed=True)
    log.say("Discounts are in.")
    bring_in(home, log.path)
    return log


@pytest.mark.usefixtures("work", "still_clock")
@pytest.mark.parametrize(("size", "keys"), [(TALL, "jj"), (NARROW, ""), (WIDE, "jjj"), (WIDE, "S")])
async def test_how_it_looks(home, size, keys):
    async with watching(home, size) as screen:
        if not screen.app.view.shows_answer:
            await screen.press("S")
        await screen.press(*keys)
        name = f"answer-{size[0]}{'-tree' * (keys == 'S')}.txt"
        seen = screen.snapshot().replace(screen.app.view.session.id, "sess01")
        check_golden(Path(__file__).with_name("snapshots") / name, seen)


@pytest.mark.usefixtures("work")
async def test_a_key_goes_from_a_line_to_its_place_and_another_comes_back(home):
    async with watching(home) as screen:
        assert "❯ ✗ Tests fail: test_net  pytest" in screen.text and "● live" not in screen.text
        assert "then others failed" in screen.text, "test_total has passed since"
        await screen.press("enter")
        call = screen.app.view.row.item
        assert isinstance(call, ToolCall) and call.text == "pytest" and "S answer" in screen.text
        assert "n note" not in screen.text, "no agent is there to steer"
        await screen.press("S", "j", "j", "enter")
        assert "Net diff: 2 files" in screen.text and "The test expects the old total." in screen.text
        assert "== 10" in screen.text and "== 9" in screen.text and "== 8" not in screen.text
        await screen.press("space")
        assert "== 8" in screen.text
        await screen.press("space", "l")
        assert "$ sed -i s/price/net/ shop.py" in screen.text


@pytest.mark.usefixtures("work")
async def test_a_key_of_the_tree_brings_the_tree_and_a_jump_passes_over_slips(home):
    async with watching(home) as screen:
        await screen.press("z")
        assert "Review first" not in screen.text
        await screen.press("z", "G", "<")
        assert screen.app.view.row.item.text == "pytest"


@pytest.mark.usefixtures("work")
async def test_the_same_verdict_is_everywhere(home, capsys):
    async with watching(home, WIDE) as screen:
        await screen.press("S")
        border, row = (next(each for each in screen.text.split("\n") if word in each) for word in (" steps · ✗", "1 ›"))
        assert "✗ tests fail" in border and "1 struggle ✗" in row
        await screen.press("s")
        assert "✗ tests fail · idle" in screen.text
    for words in (["sessions"], ["export", "latest", "--winning"], ["export", "latest", "--format", "mermaid"]):
        assert main(words) == 0 and "tests fail" in capsys.readouterr().out.lower()


@pytest.mark.parametrize(("keys", "stays"), [("", False), ("j", True)])
async def test_the_tree_returns_when_the_agent_goes_on_unless_the_answer_is_being_read(home, work, keys, stays):
    async with watching(home) as screen:
        await screen.press(*keys)
        work.seconds = iter(time.time, None)
        work.prompt("Mend it.")
        bring_in(home, work.path)
        await screen.settle()
        assert ("Review first" in screen.text) == stays


@pytest.mark.usefixtures("work")
async def test_a_log_that_is_half_read_has_no_verdict(home, monkeypatch):
    async with watching(home, follow=True) as screen:
        # The screen must first learn that its own loading has ended, or the patch would look like no change.
        screen.app.main.changed(Changed.CLOCK)
        assert not screen.app.ui.is_half_read
        with monkeypatch.context() as patch:
            patch.setattr(screen.app.ui.follower, "is_reading", lambda conversation: True)
            # A real reading writes to the store, which draws the screen again.
            screen.app.main.update()
            await screen.press("j")
            assert "Reading the log…" in screen.text and "fail" not in screen.text
        screen.app.main.changed(Changed.CLOCK)
        await screen.press("k")
        assert "Tests fail" in screen.text
