"""A followed conversation in the tree."""

import asyncio
import json
import re
import time
from pathlib import Path

import pytest

from tests.support.checkout import FAILURE, SUCCESS, Coder, checkout, write_checkout
from tests.support.clients import until
from tests.support.data import HOSTILE, OUTSIDE, needs_outside_data
from tests.support.files import bring_in
from tests.support.golden import check_golden
from tests.support.processes import run
from tests.support.screen import NARROW, WIDE, watching
from think_tui.config.settings import Settings, UiSettings
from think_tui.session.links import match_by_time
from think_tui.session.records import DeadEnd, Note
from think_tui.session.turns import Struggle
from think_tui.store import last_seen
from think_tui.ui.keys import COMMANDS
from think_tui.ui.state.conversation_outline import ConversationOutline

pytestmark = pytest.mark.anyio
TALL = (60, 45)


def tree(screen):
    return "\n".join("".join(part.text for part in line) for line in screen.app.main.thoughts._painted)


def cursor(screen):
    return next(line for line in tree(screen).split("\n") if line.startswith("❯"))


@pytest.mark.usefixtures("still_clock")
@pytest.mark.parametrize(("size", "theme"), [(TALL, "dark"), (NARROW, "dark"), (WIDE, "light")])
async def test_the_first_screen_tells_the_story(home, size, theme):
    bring_in(home, write_checkout(project=Path("/shop"), start=1_789_999_000, pace=5).path)
    async with watching(home, size, Settings(ui=UiSettings(theme=theme))) as screen:
        assert "Review first" in screen.text and "● live" not in screen.text
        await screen.press("S")
        for words in ("Fix it, and without", "fixed on try 2", "claude · shop@fix-cart", "closing_once.go"):
            assert words in screen.text
        assert "x veto" in screen.text and "/ find" in screen.text and "clients" not in screen.text
        check_golden(Path(__file__).with_name("snapshots") / f"conversation-{size[0]}-{theme}.txt", screen.snapshot())


def test_an_outline_that_grew_equals_one_made_at_the_end(follow, repository):
    grown = None
    for _ in checkout(Coder()):
        session = repository.require(follow()[0]["session"]["id"])
        grown = grown or ConversationOutline(session)
        grown.catch_up()
        made = ConversationOutline(session)
        assert [row.key for row in grown.beyond((), 1)] == [row.key for row in made.beyond((), 1)]
        assert [grown.index_of(row.key) for row in grown.rows] == list(range(len(grown.rows)))
        last = session.story.turns[-1]
        assert vars(grown.facts(last)) == vars(made.facts(last))


def test_struggles_that_overlap_each_get_a_branch(follow, repository):
    log = Coder()
    log.prompt("Make it green.")
    log.run("go test ./cart", FAILURE, failed=True)
    log.run("go vet ./...", "cart/pty.go:3:1: unreachable code", failed=True)
    log.edit("cart/pty.go", "a()", "b()")
    log.run("go test ./cart", SUCCESS)
    log.edit("cart/pty.go", "c()", "d()")
    log.run("go vet ./...")
    rows = ConversationOutline(repository.require(follow()[0]["session"]["id"])).rows
    assert [("branch" if isinstance(row.item, Struggle) else row.depth) for row in rows[-8:]] == [
        *("branch", 1, 1, 1, 1),
        *("branch", 1, 1),
    ]


async def test_folding(home, follow):
    write_checkout()
    follow()
    async with watching(home, (80, 70)) as screen:
        assert "is flaky" not in tree(screen) and "pipe.go" not in tree(screen)
        assert tree(screen).count("The reader may close") == 1
        await screen.press("z")
        assert "is flaky" in tree(screen) and "cart/pipe.go" in tree(screen)
        assert tree(screen).count("The reader may close") == 2
        await screen.press("z")
        assert len(screen.app.view.outline.rows) == 3
        await screen.press("l", "]", "j", "h")
        assert "├─▸" in cursor(screen) and "go test" not in tree(screen)
        await screen.press("space", "w")
        assert "closing_once.go" in tree(screen) and "refused" not in tree(screen) and "Skip" not in tree(screen)


async def test_jumping_by_turn_and_by_event_and_lifting_a_dead_end(home, follow):
    write_checkout()
    follow()
    async with watching(home, (80, 60)) as screen:
        await screen.press("K", "K")
        assert "Skip that test." in cursor(screen) and "rewound" in cursor(screen)
        for keys, words in (("J>", "go test"), (">", "undone"), (">", "try 1"), ("<<", "failed")):
            await screen.press(*keys)
            assert words in cursor(screen)
        for _ in range(5):
            if "refused:" not in cursor(screen):
                await screen.press(">")
        await screen.press("u")
        assert "Lifted" in screen.text and "≈ A short sleep" in tree(screen)
        assert "refusal" not in [each.source for each in screen.app.session.all(DeadEnd)]


async def test_a_new_turn_neither_folds_nor_moves_what_is_being_read(home, follow):
    log = write_checkout()
    follow()
    async with watching(home) as screen:
        await screen.press(*"k" * 12)
        before = tree(screen)
        log.prompt("Now the docs.")
        log.say("Done.")
        follow()
        await screen.settle()
        assert tree(screen) == before and "2 new" in screen.text
        await screen.press("G")
        assert "Done." in cursor(screen) and "new" not in screen.text


async def test_what_is_new_outlasts_a_restart(home, follow, repository):
    log = write_checkout()
    follow()
    async with watching(home) as screen:
        assert "▎" not in screen.text
    log.say("One more thing.")
    log.prompt("Now the docs.")
    log.say("Done.")
    follow()
    async with watching(home) as screen:
        assert "3 new" in screen.text and "▎" in screen.text and "1 new" in tree(screen)
        await screen.press(">")
        assert "One more thing." in cursor(screen)
    async with watching(home) as screen:
        assert "▎" not in screen.text
        session = screen.app.session.id
        await screen.press("D", "y")
    assert last_seen.find(repository.db, session) is None


async def test_a_pause_of_a_thinking_session_shows_on_its_conversation_and_ends_there(home, follow, agent, person):
    (log := Coder()).prompt("Why is it slow?")
    end = log.begin_call("mcp__think__think", {"thought": "Three suspects."})
    end(json.dumps(agent.think("Three suspects.", 1)))
    person.pause(agent.id)
    follow()
    async with watching(home, TALL) as screen:
        assert screen.app.session.conversation and "PAUSED" in screen.text
        await screen.press("p")
    assert person.pause_of(agent.id) is None


async def test_thinking_calls_show_in_place_and_take_notes(home, agent, follow):
    log = Coder()
    log.prompt("Why is checkout slow?")

    def think(text, number, **more):
        end = log.begin_call("mcp__think__think", {"thought": text})
        end(json.dumps(agent.think(text, number, **more)))

    think("Three suspects.", 1, confidence=6)
    log.run("git log")
    follow()
    async with watching(home, TALL) as screen:
        end = log.begin_call("mcp__think__think", {"thought": "The cache."})
        follow()
        reply = agent.think("The cache.", 2, branchFromThought=1, branchId="cache")
        await screen.settle()
        assert "The cache." in cursor(screen)
        end(json.dumps(reply))
        follow()
        await screen.settle()
        places = [tree(screen).index(words) for words in ("Three suspects.", "▰▰▰▱▱", "git log", "├─▾ cache")]
        assert places == sorted(places) and "mcp__" not in tree(screen)
        assert [each.id for each in screen.app.overview.ordered] == [screen.app.session.id] != [agent.id]
        await screen.press("enter")
        assert "The cache." in screen.text
        await screen.press("escape", "x", *"Not that", "enter")
        assert "Not that" in tree(screen) and not screen.app.session.all(Note)
        await screen.press("g", "P", ".", ".")
        assert "The cache." not in tree(screen)
        await screen.press("escape", "/", *"three suspects", "enter")
        assert screen.app.session.id == agent.id
    assert [(each["kind"], each["on"]) for each in agent.think("The pool.", 3)["human"]] == [("veto", 2)]


@pytest.mark.parametrize(
    ("calls", "thoughts", "matched"),
    [
        ([10, 20, 30], [11, 21, 31], [0, 1, 2]),
        ([10, 20, 30], [9, 19, 29], [0, 1, 2]),
        ([90, 90, 90], [1, 2, 3], [0, 1, 2]),
        ([10, 20, 30], [11, 11, 31], [0, 0, 2]),
    ],
)
def test_thoughts_find_their_calls_however_the_client_stamps_them(calls, thoughts, matched):
    assert list(match_by_time(calls, thoughts)) == matched


async def test_following_is_off_until_a_key_and_a_warning_is_not_cut(home):
    log = Coder()
    log.prompt("Fix the café test.")
    async with watching(home, TALL) as screen:
        assert screen.app.view.session is None
        await screen.press("f")
        await until(lambda: "Fix the café test." in screen.text)
        log.begin_call("Bash", {"command": "rm -r migrations"})
        await until(lambda: "running" in screen.text)
        await screen.press("n", *"Good", "enter")
        assert "not reachable: run think-tui setup claude --hooks" in " ".join(screen.text.split())


async def test_a_silent_or_exited_agent_is_not_working_and_its_note_stays_its_own(home, agent, person):
    log = write_checkout(start=time.time() - 86400, pace=1)
    log.begin_call("Bash", {"command": "make"})
    bring_in(home, log.path)
    agent.think("One.")
    agent.close()
    async with watching(home, WIDE) as screen:
        await screen.press("s")
        assert "ended · 1 step" in screen.text and "working" not in screen.text
        await screen.press("escape")
        await screen.press("}", "n", *"Hello?", "enter")
        assert "no result" in tree(screen) and "1 note queued" in screen.text
        await screen.press("{")
        assert "queued" not in screen.text


async def test_a_held_call_says_so_on_its_row(home, follow):
    write_checkout().begin_call("Bash", {"command": "rm -r migrations"})
    follow()
    event = json.dumps({"hook_event_name": "PreToolUse", "session_id": "c1", "tool_name": "Bash"})
    async with watching(home) as screen:
        await screen.press("p")
        hook = asyncio.create_task(asyncio.to_thread(run, home, "hook", "--client", "claude", input=event))
        await until(lambda: "‖ rm -r migrations" in screen.text)
        assert "held" in cursor(screen)
        await screen.press("p")
        await hook


async def test_a_conversation_that_loads_in_slices_opens_with_earlier_turns_folded(home, follow):
    log = Coder()
    for number in range(60):
        log.prompt(f"Task {number}.")
        for name in "abc":
            log.read(f"{name}.go")
    follow()
    async with watching(home) as screen:
        assert len(screen.app.view.outline.rows) == 61 and "read a.go, b.go, c.go" in cursor(screen)


@pytest.mark.parametrize("text", HOSTILE[:6])
async def test_no_text_of_a_conversation_commands_the_terminal(home, follow, text):
    log = Coder()
    log.prompt(text)
    log.read(text)
    log.edit(text, "a", "b", refusal=text)
    log.run(f"go test {text}", f"--- FAIL: {text}", failed=True)
    follow()
    async with watching(home, TALL) as screen:
        await screen.press("z")
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\u2066]", screen.text)


async def test_playback_reaches_every_step(home, follow):
    write_checkout()
    follow()
    async with watching(home, TALL) as screen:
        await screen.press("P")
        assert "Fix it" not in tree(screen)
        await screen.press(*"." * screen.app.view.playback.length)
        assert "Only one goroutine" in cursor(screen)
        await screen.press(*"," * 12)
        assert "fixed on" not in tree(screen)


@pytest.mark.parametrize("size", [(30, 8), WIDE])
async def test_no_key_crashes_and_all_is_ascii_on_request(home, follow, size):
    log = write_checkout()
    log.run(HOSTILE[0].encode("ascii", "ignore").decode())
    follow()
    async with watching(home, size, Settings(ui=UiSettings(glyphs="ascii", color=False))) as screen:
        for action in COMMANDS.values():
            if action.id not in ("quit", "editor"):
                await screen.press(action.keys[0])
                assert {each for each in screen.text if not each.isascii()} <= {"\ufffd"}
                if screen.app.screen is not screen.app.main:
                    await screen.press("escape")
        assert screen.app.is_running


@needs_outside_data
async def test_every_row_of_a_real_conversation_fits(home):
    bring_in(home, OUTSIDE / "long-logs" / "claude-736f9b3f.jsonl")
    async with watching(home, TALL) as screen:
        await screen.press("z")
        outline = screen.app.view.outline
        painter = screen.app.main._row_painter(outline, 58)
        lines = [line for row in outline.rows for line in painter.paint(row, 2)]
        assert {sum(part.cell_length for part in line) for line in lines} == {58}
