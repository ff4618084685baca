"""Held and stopped calls on screen, through the real hook."""

import asyncio
import json
import time
from contextlib import closing
from pathlib import Path
from threading import Event, Thread

import pytest

from tests.support.checkout import FAILURE, SUCCESS, Coder
from tests.support.data import HOSTILE
from tests.support.exports import render
from tests.support.files import bring_in
from tests.support.processes import PATIENCE, wait_for
from tests.support.screen import NARROW, WIDE, watching
from think_tui.cli.demo_conversation import play_conversation
from think_tui.cli.demo_gate import DemoGate
from think_tui.clients.registry import client_named
from think_tui.coach.dead_ends import line_from
from think_tui.config.settings import Settings
from think_tui.export.json import export
from think_tui.session.facts import DID_NOT_RUN
from think_tui.session.records import Note
from think_tui.steering.hook import ClientConnection, handle
from think_tui.store import breakpoints, held_calls, places
from think_tui.store.breakpoints import Breakpoint
from think_tui.store.repository import SessionRepository

pytestmark = pytest.mark.anyio
RM = {"command": "rm -r migrations"}


class Hook:
    def __init__(self, home, event, cut):
        self._said = []
        sent = {"session_id": "c1", "cwd": str(Path.cwd()), "hook_event_name": "PreToolUse"} | event
        line = ClientConnection(self._said.append, time.time(), PATIENCE, cut.is_set)
        self.thread = Thread(target=handle, args=(home, client_named("claude"), sent, line))
        self.thread.start()

    @property
    def said(self):
        self.thread.join(PATIENCE)
        assert not self.thread.is_alive()
        return "".join(self._said)


@pytest.fixture
def hook(home, repository):
    """Starts a hook, and returns once it has ended or its call is held."""
    cut, started = Event(), []

    def start(arguments=None, tool="Bash", **event):
        before = len(held_calls.undecided(repository.db))
        call = {"tool_name": tool, "tool_input": arguments} if arguments else {}
        started.append(new := Hook(home, call | event, cut))
        wait_for(lambda: not new.thread.is_alive() or len(held_calls.undecided(repository.db)) > before)
        return new

    yield start
    cut.set()
    for each in started:
        each.thread.join()


@pytest.fixture
def break_on(repository):
    project = places.of(repository.db, Path.cwd()).project
    return lambda **condition: breakpoints.add(repository.db, Breakpoint(project=project, **condition))


@pytest.fixture
def log():
    log = Coder()
    log.prompt("Tidy the schema.")
    log.reason("The old migrations are in the way too.")
    return log


def rows(screen):
    return ["".join(part.text for part in line) for line in screen.app.main.thoughts._painted]


def rows_with(screen, words):
    return [each for each in rows(screen) if words in each]


def log_refusal(log, hook):
    reason = json.loads(hook.said)["hookSpecificOutput"]["permissionDecisionReason"]
    call = json.loads(log.path.read_text().splitlines()[-1])["message"]["content"][0]["id"]
    log.message("user", [{"type": "tool_result", "tool_use_id": call, "content": reason, "is_error": True}])


@pytest.mark.parametrize("size", [(60, 45), NARROW, WIDE, (60, 14)])
@pytest.mark.parametrize("is_logged_first", [True, False])
async def test_a_held_call_is_refused_and_keeps_one_row(home, log, follow, hook, break_on, size, is_logged_first):
    break_on(command="rm -r")
    if is_logged_first:
        log.begin_call("Bash", RM)
    follow()
    async with watching(home, size) as screen:
        held = hook(RM)
        await screen.settle()
        (row,) = rows_with(screen, "rm -r migrations")
        assert row.startswith("❯") and "‖" in row and "s, breakpoint" in row
        for words in ("Held: shell command", "$ rm -r migrations", "x refuse with a reason", "p let all go", "HELD"):
            assert words in screen.text
        assert "Because: The old migrations" in screen.text or size == (60, 14)
        await screen.press("x", *"Keep", "enter")
        assert DID_NOT_RUN in held.said and "Keep" in held.said
        if not is_logged_first:
            await screen.settle()
            assert len(rows_with(screen, 'refused: "Keep"')) == 1
            log.begin_call("Bash", RM)
        for has_result in (False, True):
            follow()
            await screen.settle()
            (row,) = rows_with(screen, "rm -r migrations")
            assert "⊘" in row and 'refused: "Keep"' in row and "Held" not in screen.text
            if not has_result:
                log_refusal(log, held)


async def test_one_call_goes_then_all_in_a_bare_conversation(home, hook, break_on):
    break_on(command="rm")
    first, second, third = (hook({"command": f"rm {name}"}) for name in ("one", "two", HOSTILE))
    async with watching(home, (80, 30)) as screen:
        assert "known by its hook" in screen.text and "follows it" in screen.text
        assert "2 more calls wait" in screen.text and len(rows_with(screen, "‖")) == 3
        await screen.press(".")
        assert first.said == "" and second.thread.is_alive()
        await screen.settle()
        assert "$ rm two" in screen.text
        await screen.press("p")
        assert second.said == third.said == ""
        await screen.settle()
        assert "PAUSED" not in screen.text


async def test_a_reason_for_a_call_that_has_gone_is_kept_and_hits_no_other(home, hook, break_on):
    break_on(command="rm")
    first, second = hook({"command": "rm one"}), hook({"command": "rm two"})
    async with watching(home) as screen:
        await screen.press("x", *"Not")
        screen.app.ui.steering.step(screen.app.session.id)
        assert first.said == ""
        await screen.press(*" that", "enter")
        assert "no longer held" in screen.text and "Not that" in screen.text
        await screen.press("enter")
        assert [each.text for each in screen.app.session.all(Note)] == ["About `rm one`: Not that"]
        assert second.thread.is_alive()


async def test_a_long_diff_scrolls_to_its_end_above_the_keys(home, hook, break_on):
    break_on(tool="Write")
    content = "".join(f"line_{each} = 1\n" for each in range(300)) + "x" * 5000 + " the_end\n"
    hook({"file_path": str(Path.cwd() / "a.py"), "content": content}, "Write")
    async with watching(home) as screen:
        assert (
            "Held: edit" in screen.text
            and "± a.py" in screen.text
            and "line_0" in screen.text
            and "scrolls" in screen.text
        )
        await screen.press("tab", "G")
        assert "the_end" in screen.text and "x refuse with a reason" in screen.text


async def test_a_veto_on_the_thought_stops_its_held_call_and_exports(home, log, follow, hook, break_on, tmp_path):
    break_on(command="rm -r")
    log.begin_call("Bash", RM)
    follow()
    async with watching(home) as screen:
        held = hook(RM)
        await screen.settle()
        await screen.press("k", "x")
        assert "It stops the held call: rm -r" in screen.text and "Too late" not in screen.text
        await screen.press(*"Keep", "enter")
        log_refusal(log, held)
        follow()
        await screen.settle()
        assert rows_with(screen, 'vetoed: "Keep"') and rows_with(screen, "stopped: rm -r migrations")
        assert "delivered" not in screen.text and "already" not in screen.text
        session = screen.app.session
        first, markdown = export(session, 0), render(session, "markdown")
    assert markdown.count("**stopped**") == 1 and "- Stopped: rm -r migrations" in markdown
    assert first["notices"][0]["stopped"]["cause"] == "veto"
    (tmp_path / "out.json").write_text(json.dumps(first))
    bring_in(tmp_path / "other", tmp_path / "out.json")
    with closing(SessionRepository(tmp_path / "other")) as other:
        again = export(other.require(session.id), 0)
    assert (again["notices"], again["actions"]) == (first["notices"], first["actions"])


async def test_a_late_veto_says_what_ran_and_its_receipt_what_followed(home, log, follow, hook):
    log.run("rm -r migrations")
    follow()
    async with watching(home) as screen:
        await screen.press("x")
        assert "Too late" in screen.text and "Strikes out 2," in screen.text
        await screen.press(*"Keep", "enter")
        assert "About `rm -r migrations`: Keep" in hook(RM, hook_event_name="PostToolUse").said
        log.reason("I will restore them.")
        log.run("git checkout migrations")
        follow()
        await screen.settle()
        assert rows_with(screen, "stopped nothing")
        assert "delivered" not in screen.text
        await screen.press("<")
        assert rows_with(screen, "lready ran")
        session = screen.app.session
        lines = screen.app.ui.details(session, session.all(Note)[0], 80)
        before, after = "\n".join("".join(each.text for each in line) for line in lines).split("Next")
        assert "git checkout" not in before and "restore them" in after and "git checkout" in after
        await screen.press("t")
        assert screen.at == 3


async def test_think_aloud_is_sent_once_and_has_a_receipt(home, agent):
    agent.think("One.")
    async with watching(home) as screen:
        await screen.press("W", "W", "t")
        assert "No note has reached" in screen.text
        (note,) = agent.think("Two.", 2)["human"]
        assert "alternatives" in note["text"] and "confident" in note["text"]
        agent.think("Three.", 3)
        agent.think("Four.", 4)
        await screen.settle()
        await screen.press("t")
        assert screen.app.view.thought.text == "Three."


async def test_review_shows_the_last_message_and_a_note_keeps_the_turn_going(home, log, follow, hook):
    log.say("The schema is tidy.")
    follow()
    hook({"command": "ls"})
    async with watching(home) as screen:
        await screen.press("v")
        assert "about to end its turn" in screen.text
        ending = hook(hook_event_name="Stop", last_assistant_message="The schema is tidy.")
        await screen.settle()
        assert screen.text.count("The schema is tidy.") == 2 and "A note keeps the turn going" in screen.text
        await screen.press("n", *"And docs", "enter")
        assert "And docs" in ending.said


async def test_a_veto_ends_with_its_struggle_or_turn(home, log, follow, repository):
    log.run("go test ./cart", FAILURE, failed=True)
    log.reason("Flush first.")
    log.edit("a.go", "a", "b")
    log.reason("Now check.")
    log.run("go test ./cart", SUCCESS)
    log.say("Done.")
    log.prompt("Thanks.")
    log.say("Welcome.")
    session = repository.require(follow()[0]["session"]["id"])
    reaches = [line_from(session, each) for each in session.thoughts.values()]
    assert reaches == [[2, 3, 4, 5], [2, 3, 4, 5], [3, 4], [4], [5], [7], [7]]
    async with watching(home) as screen:
        await screen.press("g", "x")
        assert "Strikes out 2 to 5, to the end of this turn" in screen.text
        await screen.press("escape", "l", "]", "x")
        assert "Strikes out 3 to 4, to the end of the struggle" in screen.text
        await screen.press(*"No", "enter")
        assert set(screen.app.session.dead) == {3, 4}


@pytest.mark.parametrize(
    ("keys", "causes", "state"),
    [((), ["breakpoint"], "refused"), (("x", "N", "enter"), ["person"], "refused"), ((".",), [], "done")],
)
async def test_the_demo_tells_who_decided(home, repository, keys, causes, state):
    gate = DemoGate(home, PATIENCE if keys else 0.2)
    async with watching(home) as screen:
        playing = asyncio.create_task(asyncio.to_thread(play_conversation, home, Settings(), 0, gate=gate))
        while keys and "Held: shell command" not in screen.text:
            assert not playing.done()
            await screen.settle()
        assert not keys or "Because: Stored orders" in screen.text
        await screen.press(*keys)
        await playing
        await screen.settle()
        story = screen.app.session.story
        assert [each.cause for each in story.stops.values()] == causes
        assert [each.call.state for each in story.steps.values() if "rm -r" in each.subject] == [state]
        assert len(rows_with(screen, "rm -r migrations")) == 1


async def test_a_long_thought_shows_its_end_and_all_of_it_can_be_read(home, log, follow, hook, break_on):
    break_on(command="rm")
    log.reason("At first. " + "And so on. " * 40 + "So they must go.")
    follow()
    hook(RM)
    async with watching(home, (60, 45)) as screen:
        foot = screen.text.partition("Because: …")[2]
        assert "must go." in foot and "At first." in screen.text.partition("Because, in full")[2]
