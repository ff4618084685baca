"""A conversation in the detail pane, the reader and the list of changes."""

from itertools import count
from pathlib import Path

import pytest

from tests.support.data import HOSTILE
from tests.support.golden import check_golden
from tests.support.screen import NARROW, WIDE, watching
from think_tui.cli.demo_conversation import conversation, play_conversation
from think_tui.config.settings import Settings, UiSettings
from think_tui.session.activity import ToolCall
from think_tui.session.records import DeadEnd
from think_tui.ui.render.details import title_of
from think_tui.ui.state.items import Lookups

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("still_clock")]

TALL = (60, 45)
FAILS = {"run": "pytest", "exit": 1, "output": "FAILED tests/test_a.py::test_a - boom\n1 failed in 0.1s"}
PASSES = {"run": "pytest", "output": "1 passed in 0.1s"}


def play(home, *steps):
    play_conversation(home, Settings(), 0, list(steps) or conversation(), count(1_789_999_000, 2))


def edit(diff, path="a.py", **more):
    return {"edit": path, "line": 7, "diff": diff, **more}


def told(screen, item, width=100, **options):
    session = screen.app.session
    lines = screen.app.ui.details(session, item, width, **options)
    assert all(sum(each.cell_length for each in line) <= width for line in lines)
    return "\n".join([title_of(session, item), *("".join(each.text for each in line).rstrip() for line in lines)])


def steps_of(screen, kind):
    return [each for each in screen.app.session.story.steps.values() if each.kind == kind]


async def test_each_row_of_the_demo_is_told(home):
    play(home)
    async with watching(home) as screen:
        session = screen.app.session
        first, refused, *_ = steps_of(screen, "edit")
        hidden, again, fixed, _ = session.story.checks
        turn = session.story.turns[-1]
        expected = [
            (first.call, ["Edit · cart.py", "18 -     return round(", "19 +     return to_cents(", "halves to even"]),
            (refused.call, ["Refused edit", "You refused it: No slack", "u lifts it", "+     assert abs("]),
            (hidden.call, ["Check failed", "$ pytest tests/test_totals.py | tail", "A pipe hid", "Decimal('1.26')"]),
            (again.call, ["try 1", "exit 1 · 2.0s", "Still failing"]),
            (fixed.call, ["Check passed · try 2"]),
            (turn.struggles[0], ["Fixed on try 2", "Try 1", "same failure", "Try 2", "shop/invoice.py"]),
            (turn.prompt, ["✓ Tests pass  pytest", "2 files", "mypy shop"]),
            (session.all(DeadEnd)[0], ["No slack", "u lifts it", "assert abs("]),
            (Lookups(steps_of(screen, "read")), ["Read shop/cart.py", "Read shop/invoice.py"]),
            (session.thoughts[first.call.anchor], ["2 calls", "± shop/cart.py", "try 1"]),
        ]
        for item, phrases in expected:
            text = told(screen, item)
            assert [each for each in phrases if each not in text] == [], text
            assert "Branch" not in text
        assert "A pipe hid" not in told(screen, again.call)


async def test_a_read_shows_what_it_gave_while_the_log_exists(home):
    play(home)
    async with watching(home) as screen:
        assert "class Line:" in told(screen, steps_of(screen, "read")[0].call)
        (home / "conversation.jsonl").unlink()
        assert "is not stored" in told(screen, steps_of(screen, "read")[1].call)


async def test_an_undone_edit_and_its_undo_name_each_other(home):
    there, back = edit("-limit = retries(3)\n+limit = retries(9)"), edit("-limit = retries(9)\n+limit = retries(3)")
    play(home, {"prompt": "Go."}, {"think": "Raise it."}, there, {"think": "No use."}, back)
    async with watching(home) as screen:
        undone, undo = steps_of(screen, "edit")
        assert "Undone later, at 3: No use." in told(screen, undone.call)
        assert "Undoes the edit, at 2: Raise it." in told(screen, undo.call)
        await screen.press("d")
        assert "Each edit" in screen.text and "✗ undone" in screen.text
        assert "↻ undo" in screen.text


async def test_the_pane_stops_early_and_the_reader_and_the_changes_go_on(home):
    play(home, {"prompt": "Go."}, edit("".join(f"+n{at} = 1\n" for at in range(150))))
    async with watching(home) as screen:
        call = screen.app.session.all(ToolCall)[0]
        assert "70 more lines; enter shows them" in told(screen, call)
        assert "n149" in told(screen, call, is_whole=True)
        await screen.press("d", *"j" * 30)
        assert "156 + n149" in screen.text
        assert "1 › Go." in screen.text


@pytest.mark.parametrize("size", [TALL, NARROW, WIDE])
@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("", "Python rounds"),
        ("j", "I misread"),
        ("l", "One cent"),
        ("]]", "One cent"),
        ("l[", "I misread"),
        ("G", "I misread"),
    ],
)
async def test_one_key_goes_from_a_hunk_to_its_thought(home, size, keys, words):
    play(home)
    async with watching(home, size) as screen:
        await screen.press("d", "space", "g", *keys, "enter")
        assert screen.app.screen is screen.app.main
        assert screen.app.view.thought.text.startswith(words)


async def test_changes_open_at_the_edit_under_the_cursor(home):
    play(home)
    async with watching(home) as screen:
        screen.app.view.go_to(steps_of(screen, "edit")[1].call)
        await screen.press("d")
        assert "You said: No slack" in screen.text
        await screen.press("l")
        assert "def vat_on" in screen.text


async def test_an_edit_that_arrives_is_listed_and_the_cursor_stays(home):
    steps = [{"prompt": "Go."}, edit("+a = 1"), edit("+b = 1")]
    play(home, *steps)
    async with watching(home) as screen:
        await screen.press("d", "space", "j")
        (home / "conversation.jsonl").unlink()
        play(home, *steps, edit("+c = 1"), edit("+d = 1", "other.py"))
        await screen.settle()
        assert "hunk 2 of 3" in screen.text
        assert "other.py" in screen.text


async def test_changes_open_again_at_the_hunk_that_led_to_the_thought(home):
    play(home)
    async with watching(home) as screen:
        await screen.press("d", "space", "G", "enter", "d")
        assert "def vat_on" in screen.text


async def test_no_changes_is_said(home):
    play(home, {"prompt": "Hello."})
    async with watching(home) as screen:
        await screen.press("d")
        assert "The log shows no change." in screen.text


async def test_hostile_text_stays_text(home):
    steps = []
    for text in (*HOSTILE, "结账🐢" * 60):
        diff = "".join(f"+{line}\n" for line in text.split("\n"))
        steps += [{"prompt": f"Do {text}"}, {"think": text}, {"read": text, "output": text}, edit(diff, f"{text}.py")]
        steps += [
            FAILS | {"run": f"pytest {text}", "output": f"FAILED {text}"},
            edit(diff, refused=text),
            {"say": text},
        ]
    play(home, *steps)
    async with watching(home, TALL) as screen:
        session = screen.app.session
        struggles = [each for turn in session.story.turns for each in turn.struggles]
        items = [*session.thoughts.values(), *session.remarks.values(), *struggles, Lookups(steps_of(screen, "read"))]
        seen = [told(screen, item, width, is_whole=True).partition("\n")[2] for item in items for width in (30, 100)]
        for key in [*"j" * 12, *["ctrl+d"] * 6, "d", *"l" * 11, "space", *"l" * 11]:
            await screen.press(key)
            seen.append(screen.text)
            assert {strip.cell_length for strip in screen.strips} == {60}
        assert "+ list[int] [/api/x] [@click=app.quit]x[/] [bold" in "".join(seen)
        assert not set("".join(seen)) & set("\x1b\x07\x9b\x00\x08\u202e\u2066")


@pytest.mark.parametrize(
    ("name", "keys", "size", "ui"),
    [
        ("changes", "dj", TALL, UiSettings()),
        ("changes", "dl", NARROW, UiSettings(color=False)),
        ("changes", "dj", WIDE, UiSettings(theme="light")),
        ("changes-each", ["d", "space"], NARROW, UiSettings()),
    ],
)
async def test_snapshots(home, name, keys, size, ui):
    play(home)
    async with watching(home, size, Settings(ui=ui)) as screen:
        await screen.press(*keys)
        look = ui.theme if ui.color else "plain"
        check_golden(Path(__file__).with_name("snapshots") / f"{name}-{size[0]}-{look}.txt", screen.snapshot())
