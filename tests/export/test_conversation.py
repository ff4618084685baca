"""A conversation's full Markdown."""

import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support.checkout import Coder, write_checkout
from tests.support.data import HOSTILE, ROOT
from tests.support.golden import check_golden
from tests.support.transcripts import subagent_of
from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.session.marks import Target
from think_tui.store import marks

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
START = 1_790_000_000


@pytest.fixture
def followed(follow, repository):
    return lambda: repository.require(follow()[0]["session"]["id"])


@pytest.fixture
def export(repository):
    def text(session, **choices):
        return formats.render(
            repository, repository.require(session.id), Choices(**{"with_private": True} | choices)
        ).text

    return text


def turns_of(document):
    return "## Turn" + document.partition("\n## Turn")[2].partition("\n## Graph")[0]


def thought_with(session, words):
    return next(each.id for each in session.thoughts.values() if words in each.text)


@pytest.fixture
def checkout(still_clock, followed, person, repository):
    log = write_checkout(start=START, pace=5)
    log.prompt("Now tell the team.")
    log.reason(f"The notes are in {log.project}/docs/notes.md.")
    log.call("Task", {"description": "Find the other callers"}, "None.")
    helper = subagent_of(log, "a1")
    helper.last = None
    helper.prompt("Find the other callers of Close.")
    helper.read("cart/cart.go")
    helper.say("There are none.")
    log.clock = helper.clock
    log.run(f"cd {log.project} && git commit -F - <<EOF\nClose the pipe once\nEOF", "error: no <user>", failed=True)
    log.say("## Cause\n\nTwo goroutines closed the pipe.\n\nFix\n---\n\n- `sync.Once`")
    log.run("git push")
    log.prompt("[Request interrupted by user]")
    session = followed()
    person.note(session.id, thought_with(session, "Wait for the flush"), "For my eyes.", private=True)
    person.note(session.id, thought_with(session, "Only one goroutine"), "Add a test for it.")
    person.veto(session.id, thought_with(session, "Two goroutines closed"), "Do not push yet.")
    marks.put(repository, session.id, Target("thought", thought_with(session, "I misread")), "good")
    marks.put(repository, session.id, Target("struggle", session.story.checks[0].call.id), "bookmark")
    return session


def test_a_conversation_reads_as_a_document(checkout, export):
    document = export(checkout)
    assert str(Path.cwd()) not in document
    check_golden(ROOT / "tests" / "export" / "conversation.md", document)


def test_what_is_private_can_be_left_out(checkout, export):
    whole, public = export(checkout), export(checkout, with_private=False)
    for words in ("For my eyes", "marked good", "bookmarked"):
        assert words in whole and words not in public
    assert "Add a test for it." in turns_of(public)


def test_a_turn_or_a_branch_stands_alone(checkout, export):
    turn = export(checkout, scope="turn", at=thought_with(checkout, "I misread"), with_graph=False)
    assert "turn 3 of 4" in turn and turn.count("\n## Turn") == 1 and "go test" in turn and "git push" not in turn
    subagent = turns_of(export(checkout, scope="branch", at=thought_with(checkout, "There are none")))
    assert "There are none." in subagent and "git push" not in subagent
    main = turns_of(export(checkout, scope="branch", at=1))
    assert "git push" in main and "There are none." not in main and "It is skipped." not in main


def test_thoughts_stand_in_place_of_the_calls_that_wrote_them(agent, person, followed, export):
    log = Coder()
    for number, (prompt, thought) in enumerate([("Why so slow?", "Three suspects."), ("Go on.", "The cache.")], 1):
        log.prompt(prompt)
        end = log.begin_call("mcp__think__think", {"thought": thought})
        end(json.dumps(agent.think(thought, number, confidence=6)))
        log.run(f"make step{number}")
    person.veto(agent.id, 2, "Not that.")
    person.note(agent.id, 1, "For my eyes.", private=True)
    session = followed()
    turns = turns_of(export(session))
    order = ["Confidence: 6/10", "Three suspects.", "my eyes", "step1", "Go on.", "The cache.", "Already ran"]
    assert sorted(order, key=turns.index) == order and "mcp__" not in turns
    assert "my eyes" not in export(session, with_private=False)
    assert "Three suspects." not in turns_of(export(session, scope="turn", at=thought_with(session, "Go on.")))


class Skeleton(HTMLParser):
    """The tags that are ours, and any that no text may make."""

    def __init__(self, document):
        super().__init__()
        self.tags = []
        self.feed(PARSER.render(document))

    def handle_starttag(self, tag, attributes):
        if tag in ("h1", "h2", "h3", "details", "summary", "a", "img", "script", "b"):
            self.tags.append(tag)

    def handle_endtag(self, tag):
        self.tags += [f"/{tag}"] * (tag in ("details", "summary"))


def test_no_text_leaves_its_fold(follow, repository, export):
    breakers = ["</summary></details><b>", "`````\n</details>\n\n# a", "a\n\n<!--", "`` `<b>` [a](b)", "a\n---"]
    for number, text in enumerate(["x", *breakers, *HOSTILE]):
        log, text = Coder(conversation=f"c{number}"), "x " + text[:200]
        log.prompt(text)
        log.reason(text)
        log.call("Grep", {"pattern": text})
        log.run(f"pytest {text}", text, failed=True)
        log.edit(text, "a", text, refusal=text)
        log.call(text, {"a": text}, text, failed=True)
        log.say(text)
    documents = [export(repository.require(each["session"]["id"]), with_graph=False) for each in follow()]
    assert len(documents) > len(breakers)
    for document in documents:
        assert Skeleton(turns_of(document)).tags == ["h2", *["details", "summary", "/summary", "/details"] * 3]
