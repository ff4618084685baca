"""However long a conversation is, and whatever it says, its summary fits and still tells what matters most."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.exports import render
from tests.support.strategies import hostile_text
from think_tui.export.budget import counted_phrase, literal, path_literal, phrase, quotation
from think_tui.session import events as e
from think_tui.session.facts import CallEnded, CallStarted
from think_tui.session.marks import Marked
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Note, Notice, Thought

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HEADINGS = ["Asked", "Outcome", "Files changed", "Checks that stand", "Tried and dropped", "Notes and marks"]
costly = st.sampled_from(
    ["索引", "👩‍👩‍👧", "<", "\\", "`", "` ", "&a;", "\x00", "\ud800", "#\n", "a\n", "```\n", "word "]
)
texts = st.builds(lambda text, times: "x" + text * times, costly | hostile_text, st.sampled_from([1, 30, 1500]))


def conversation(turns, text):
    """Each turn has one of everything, and every other turn's check fails."""
    log = []
    session = Session("s1", lambda seq: log[seq - 1])

    def add(event):
        log.append(event)
        session.apply(e.Logged(len(log), float(len(log)), event, None))

    def remark(record, **fields):
        add(made := record(id=session.last_remark + 1, after=session.last_id, at=len(log), **fields))
        return made.id

    def say(kind):
        add(Thought(id=session.last_id + 1, number=session.last_id + 1, parent=session.last_id, kind=kind, text=text))

    def call(kind, subject, state="done", files=(), **answer):
        diffs = [(path, "@@\n-a\n+b") for path, _, _ in files]
        asked = {"tool": kind, "call_id": str(len(log)), "kind": kind, "subject": subject, "text": ""}
        key = remark(CallStarted, **asked, files=files, diffs=diffs)
        add(CallEnded(key, state, **answer))

    add(e.Opened(text, "/srv/shop", "c1"))
    add(e.Renamed(text))
    for turn in range(turns):
        say("prompt")
        path, fails = f"{text[:300].replace(chr(92), '')}-{turn}.py", turn % 2 == 0
        call("edit", path, files=[(path, 10**6 + (turn == 0), turn)])
        call("edit", path, "refused", [(path, 1, 1)], refusal=text)
        call("command", f"pytest t{turn} {text[:300]}", "failed" if fails else "done", exit_code=int(fails))
        call(
            "command", f"pytest u{turn}", "failed" if fails else "done", exit_code=int(fails), output=text[:300] * fails
        )
        say("said")
        remark(DeadEnd, thoughts=[session.last_id], reason=text)
        remark(Note, on=session.last_id, text=f"N{turn} {text}", state="private")
        remark(Note, on=session.last_id, text=text, kind="veto")
        add(Marked("thought", session.last_id, "bad"))
    say("prompt")
    say("said")
    remark(Notice, text="Interrupted.", marker="interruption")
    return session


def assert_is_only_text(markdown):
    unfolded = re.sub(r"<details>\n<summary>[\w ,]+</summary>(.*)\n</details>", r"\1", markdown, flags=re.DOTALL)
    tokens = PARSER.parse(unfolded + "\n\nend")
    inner = [child for token in tokens for child in token.children or ()]
    assert not {each.type for each in tokens + inner} & {"html_block", "html_inline", "image", "link_open"}
    assert (tokens[-2].content, tokens[-2].level) == ("end", 1)
    return [tokens[at + 1].content for at, each in enumerate(tokens) if each.type == "heading_open" and not each.level]


def listed_and_left(text, heading):
    lines = text.partition(f"\n### {heading}\n")[2].partition("\n### ")[0].split("\n")
    entries = [each for each in lines if each.startswith("- ")]
    if not entries[-1].startswith("- _… "):
        return len(entries), 0
    return len(entries) - 1, sum(int(each.replace(",", "")) for each in re.findall(r"([\d,]+) more", entries[-1]))


@settings(max_examples=settings().max_examples // 2)
@given(st.sampled_from([1, 3, 8, 40]), texts)
@example(2000, "索引👩‍👩‍👧<`" * 60)
def test_any_summary_fits_and_every_section_has_its_say(turns, text):
    document = render(conversation(turns, text), "markdown", winning=True)
    assert len(document.encode()) <= 9_800
    # A few files all stand above the fold.
    on_top = ["Files changed"] * (turns <= 5) + ["Checks that stand"] * (turns == 1)
    assert [each for each in assert_is_only_text(document)[1:] if each not in on_top] == [
        each for each in HEADINGS if each not in on_top
    ]
    assert "✗ **Tests fail" in document.partition("\n### ")[0] and f"N{turns - 1} " in document
    for heading, each_turn in (("Files changed", 1), ("Tried and dropped", 3), ("Notes and marks", 2))[turns <= 5 :]:
        listed, left = listed_and_left(document, heading)
        assert listed and listed + left == turns * each_turn
    assert turns == 1 or "that stand\n\n- ✗ " in document


def test_failing_checks_and_notes_outlast_passes_and_marks():
    document = render(conversation(12, "A long sentence. " * 50), "markdown", winning=True)
    assert document.count("**failed**") == 12 and "of which none failed" in document
    assert document.count("**Private note**") >= 8 and "Private mark" not in document and "12 more marks" in document


@pytest.mark.parametrize("write", [phrase, counted_phrase, literal, path_literal, lambda *given: quotation(*given, 3)])
@given(texts, st.integers(60, 900))
def test_cut_text_keeps_to_its_room_and_its_place(write, text, room):
    written = write(text, room)
    assert len(written.encode()) <= room
    assert assert_is_only_text(written if written.startswith(">") else f"- a {written}") == []
