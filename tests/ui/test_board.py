"""The board, and what the main screen says of the other agents."""

import shlex
import time
from pathlib import Path

import pytest

from tests.support.checkout import Coder
from tests.support.data import HOSTILE
from tests.support.four_agents import NAMES, FourAgents
from tests.support.golden import check_golden
from tests.support.hooked import Hooked
from tests.support.screen import WIDE, watching
from think_tui.config.settings import Settings, UiSettings
from think_tui.session.records import Note
from think_tui.store import holds
from think_tui.ui.state import auto_switch
from think_tui.ui.state import board as board_state

pytestmark = pytest.mark.anyio
SNAPSHOTS = Path(__file__).parent / "snapshots"


@pytest.fixture
def four(repository, monkeypatch):
    made = FourAgents(repository)
    monkeypatch.chdir(made.trees["docs"])
    return made


def order(screen):
    return [each.place for each in screen.app.screen.agents.entries]


def selected(screen):
    return next(line for line in screen.text.split("\n") if "❯" in line)


@pytest.mark.parametrize(
    ("size", "theme", "keys"), [((60, 45), "dark", "jj"), ((80, 24), "dark", ""), ((132, 24), "light", "j")]
)
async def test_snapshot(still_clock, home, four, size, theme, keys):
    with four.work().hooked.holding("rm -r migrations"):
        async with watching(home, size, Settings(ui=UiSettings(theme=theme))) as screen:
            await screen.press("A")
            await screen.press(*keys)
            check_golden(SNAPSHOTS / f"board-{size[0]}-{theme}.txt", screen.snapshot())


async def test_without_colour_or_unicode_it_still_tells_the_states(home, four, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    with four.work().hooked.holding("rm -r migrations"):
        async with watching(home, settings=Settings(ui=UiSettings(glyphs="ascii"))) as screen:
            await screen.press("A")
            assert screen.text.isascii()
            assert all(
                each in screen.text for each in ("> = fix-cart", "held", "question? 4m", "x tests fail", "* auth")
            )


async def test_the_cursor_keeps_its_agent_as_the_order_changes(home, four):
    four.work()
    async with watching(home) as screen:
        await screen.press("A", "G")
        assert order(screen)[0] == "billing"
        last = order(screen)[-1]
        with Hooked(four.repository, four.trees[last], last).holding("make deploy"):
            await screen.settle()
            assert order(screen)[0] == last and last in selected(screen)
            await screen.press("!")
            assert "billing" in selected(screen)
        four.billing.ago = 0
        four.billing.item(type="function_call_output", call_id="ask", output="{}")
        four.billing.reason("It stays for one release.")
        four.read("billing")
        await screen.settle()
        assert "working" in selected(screen) and "billing" in selected(screen) and "1 new" in screen.text
        await screen.press("enter")
        assert screen.app.session.id == four.id("billing") and "● live" in screen.text


async def test_failed_tries_show_only_while_the_last_check_fails(home, four):
    four.work()
    async with watching(home) as screen:
        await screen.press("A")
        assert "2 failed tries" in screen.text and "✗ tests fail" in screen.text
        four.auth.run("go test ./...", "ok  \tshop/web\t0.3s")
        four.read("auth")
        await screen.settle()
        assert "✗ tests fail" not in screen.text and "failed tries" not in screen.text


async def test_steering_reaches_the_selected_agent_alone(home, four, repository):
    hooked = four.work().hooked
    async with watching(home) as screen:
        with hooked.holding("rm -r a") as first, hooked.holding("rm -r b") as second:
            await screen.press("A", "x", *"Keep them.", "enter")
            assert (first().verdict, first().reason, second().verdict) == ("refuse", "Keep them.", None)
            await screen.press(".")
            assert second().verdict == "go"
        await screen.press("x")
        assert "No call is held" in screen.text
        await screen.press("n", *"Use a channel.", "enter", "p")
        assert "✎ 1 queued" in screen.text and "paused" in selected(screen)
        notes = {name: [each.text for each in repository.get(four.id(name)).all(Note)] for name in NAMES}
        assert notes == {name: ["Use a channel."] * (name == "fix-cart") for name in NAMES}
        assert [each.session for each in holds.every(repository.db)] == [hooked.id]
        await screen.press("?", *"pause or resume", "enter")
        assert holds.are_none(repository.db) and screen.app.session.id == four.id("docs")
        await screen.press("escape", "p")
        assert [each.session for each in holds.every(repository.db)] == [four.id("docs")]


async def test_our_own_question_is_answered_from_the_board(home, agents):
    (agent := agents(directory=str(Path.cwd()))).think("Choose a cart.", 1)
    async with watching(home) as screen:
        exchange = agent.start("ask_human", question="Which cart?")
        await screen.press("A")
        assert "asks: Which cart?" in screen.text
        await screen.press("a", *"The new one.", "enter")
        assert exchange.poll() and [each.text for each in agent.session.all(Note)] == ["The new one."]


async def test_a_permission_or_a_question_needs_the_person(home, four):
    four.work()
    async with watching(home, (60, 24)) as screen:
        assert "! 1 of 4 agents needs you" in screen.text
        four.hooked.say(state="permission", doing="git push")
        Hooked(four.repository, Path.home(), "stranger", state="permission")
        await screen.settle()
        assert "! 2 of 4 agents need you" in screen.text
        seen = {}
        for _ in range(2):
            await screen.press("!")
            seen[screen.app.session.id] = screen.text
        assert "WAITING FOR PERMISSION" in seen[four.id("fix-cart")]
        assert "WAITING FOR AN ANSWER?" in seen[four.id("billing")] and "running" not in seen[four.id("billing")]

        four.cart.pace = 0
        four.cart.prompt("[Request interrupted by user for tool use]")
        four.read("fix-cart")
        await screen.settle()
        assert [each.id for each, _ in screen.app.overview.needing(time.time())] == [four.id("billing")]


async def test_an_empty_board_and_every_project(home, repository):
    async with watching(home) as screen:
        await screen.press("A", "j", "n")
        assert "No agent of this project was active" in screen.text and "There is no agent here" in screen.text
        Hooked(repository, Path.home(), doing="make")
        await screen.press("*")
        assert "Agents of every project" in screen.text and order(screen) == ["user"]
        await screen.press("*")
        assert order(screen) == []
    async with watching(home, settings=Settings(all_projects=True)) as screen:
        await screen.press("A")
        assert order(screen) == ["user"]


async def test_the_resume_command_is_quoted(home, repository, agents):
    (folder := Path.cwd() / "it's $(here)").mkdir()
    Hooked(repository, folder, "c1", "codex")
    async with watching(home) as screen:
        await screen.press("C")
        assert shlex.split(screen.app.clipboard) == ["cd", str(folder), "&&", "codex", "resume", "c1"]
        Hooked(repository, Path.cwd(), "c2", state="permission")
        await screen.press("A", "C")
        assert screen.app.clipboard == f"cd {Path.cwd()} && claude --resume c2"
        Hooked(repository, Path.cwd(), "--dangerously-skip-permissions", state="permission")
        await screen.settle()
        await screen.press("g", "C")
        assert "not safe to paste" in screen.text and screen.app.clipboard.endswith("c2")


async def test_hostile_text_stays_text_at_any_size(home, repository, follow):
    texts = [each.encode(errors="replace").decode() for each in HOSTILE]
    for number, text in enumerate(texts):
        log = Coder(conversation=f"c{number}")
        log.prompt(f"Task {text}")
        log.begin_call("AskUserQuestion", {"questions": [{"question": text}]})
    follow()
    async with watching(home, WIDE) as screen:
        await screen.press("A")
        assert len(order(screen)) == len(texts)
        for number in range(len(texts)):
            await screen.pilot.resize_terminal(*((20, 6), (60, 20), WIDE)[number % 3])
            await screen.press("j")
            assert not set(screen.text) & set("\x1b\x07\x9b\u202e") and "❯" in screen.text


async def test_a_long_session_has_its_whole_figures_and_is_read_once(home, four, monkeypatch):
    monkeypatch.setattr(board_state, "_LAST_EVENTS", 300)
    log = four.log("auth")
    log.prompt("Rename everything.")
    for number in range(200):
        log.edit(f"web/{number}.go", "a", "b")
    four.read("auth")
    async with watching(home) as screen:
        await screen.press("A")
        while "files" not in screen.text:
            await screen.pilot.pause(0.02)
        assert "200 files" in screen.text and "web/199.go" in screen.text
        asked = []
        monkeypatch.setattr(screen.app.overview, "survey", asked.append)
        monkeypatch.setattr(screen.app.ui.progress, "read", asked.append)
        await screen.pilot.pause(1.1)
        assert not asked


async def test_a_pane_finds_its_worktrees_agent_and_stays_while_the_others_write(home, four, monkeypatch):
    logs = {name: four.log(name) for name in NAMES}

    async def write(name):
        logs[name].prompt(f"More for {name}.")
        four.read(name)
        await screen.settle()
        return screen.app.session.id

    async with watching(home) as screen:
        assert await write("auth") == four.id("auth")
        assert await write("docs") == four.id("docs")
        monkeypatch.setattr(auto_switch, "_QUIET_SECONDS", 0)
        monkeypatch.setattr(auto_switch, "_QUIET_SECONDS_BEFORE_A_CONVERSATION", 0)
        for name in NAMES[:3] * 2:
            assert await write(name) == four.id("docs")
        with Hooked(four.repository, four.trees["auth"], "auth").holding("make deploy"):
            assert await write("billing") == four.id("docs")
            assert "1 of 4 agents needs you" in screen.text


async def test_a_pane_on_another_worktrees_held_call_goes_home_once_that_is_decided(home, four):
    with Hooked(four.repository, four.trees["auth"], "auth").holding("make deploy"):
        async with watching(home) as screen:
            four.log("docs").prompt("Rewrite the guide.")
            four.read("docs")
            await screen.settle()
            assert screen.app.session.id == four.id("auth")
            holds.end_wait(four.repository.db, holds.waits(four.repository.db)[0].id)
            await screen.settle()
            assert screen.app.session.id == four.id("docs")


async def test_a_session_chosen_in_the_palette_replaces_the_board(home, four):
    four.work()
    async with watching(home) as screen:
        main = screen.app.screen
        await screen.press("A")
        other = next(each.session for each in screen.app.screen.agents.entries if each.session != screen.app.session.id)
        await screen.press("ctrl+p", *other, "enter")
        assert (screen.app.screen, screen.app.session.id) == (main, other)
