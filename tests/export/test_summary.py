"""The winning export of a conversation, through a real log and a real store."""

import json
import time
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support.data import ROOT
from tests.support.files import bring_in
from tests.support.golden import check_golden
from tests.support.transcripts import subagent_of
from tests.support.work import REFUSED, Work
from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.session.endings import is_only_assent
from think_tui.session.events import Opened
from think_tui.session.marks import Target
from think_tui.session.projection import Session
from think_tui.store import marks

PARSER = MarkdownIt("commonmark").enable("table")


@pytest.fixture
def work():
    return Work(project=Path("/srv/shop"))


@pytest.fixture
def read(work, home, repository):
    def read():
        bring_in(home, work.path)
        return repository.require(repository.db.value("SELECT id FROM sessions WHERE source IS NOT NULL"))

    return read


@pytest.fixture
def told(read, repository):
    return lambda **choices: (
        formats.render(repository, read(), Choices(winning=True, **{"with_private": True} | choices)).text
    )


def section(text, heading):
    return text.partition(f"\n### {heading}")[2].partition("\n### ")[0].partition("\n</details>")[0]


def top(text):
    return text.partition("\n<details>")[0]


def thought(session, start):
    return next(each.id for each in session.thoughts.values() if each.text.startswith(start))


def think(work, agent, text, number, **more):
    work.message("assistant", [{"type": "tool_use", "id": text, "name": "mcp__think__think", "input": {}}])
    reply = json.dumps(agent.think(text, number, **more))
    work.message("user", [{"type": "tool_result", "tool_use_id": text, "content": reply}])


def test_a_conversation_reads_as_a_pull_request(still_clock, work, read, told, person, repository):
    work.prompt("The cart's total is a cent off. Fix it, in /srv/shop/cart.py.")
    work.tests("test_total")
    work.say("The float may be rounded too early. I'll round it last.")
    work.edit("cart.py", "total = round(a) + b", "total = round(a + b)")
    work.tests("test_total")
    work.say("That was not it, so it comes out again.")
    work.edit("cart.py", "total = round(a + b)", "total = round(a) + b")
    work.say("I could loosen the test.")
    work.edit("tests/test_cart.py", "== 10", "== approx(10)", refusal="Keep the test exact.")
    work.say("Prices should be whole cents.")
    work.edit("money.py", "price: float", "price: int\ncurrency: str")
    work.tests()
    work.say("# Fixed\n\nPrices are **whole cents** now:\n\n```python\nprice: int\n```\n\n- No float is left.")
    before = work.parent
    work.prompt("Port it to Rust.")
    work.edit("cart.rs", "fn a()", "fn b()")
    work.parent = before
    work.prompt("Is the invoice affected?")
    work.say("No, it reads the same field.")
    work.prompt("Document it, and lint.")
    work.run("ruff check /srv/shop/money.py", "money.py:3:1: F401 unused import\nFound 1 error.", 1)
    work.edit("README.md", "in euros", "in cents")
    work.say("The README says so now.")
    work.prompt("ok, commit")
    work.run("git commit -am cents")
    work.say("Committed.")
    session = read()
    person.note(session.id, thought(session, "Prices should"), "Check the refunds too.", private=True)
    person.veto(session.id, thought(session, "No, it reads"), "The invoice has its own copy.")
    marks.put(repository, session.id, Target("thought", thought(session, "# Fixed")), "good")
    check_golden(ROOT / "tests" / "export" / "conversation-winning.md", told())


def test_it_opens_with_what_fails_and_what_is_unchecked(work, told):
    work.prompt("Fix it.")
    work.edit("cart.py", "a = 1", "a = 2")
    work.say("Done.")
    assert "- ⚠ **No check was run**" in top(told())
    work.run("mypy .", "Success: no issues found in 1 source file")
    assert "- ✓ Types pass (`mypy .`)\n- ⚠ **No tests were run**" in top(told())
    work.tests("test_total", command="pytest | tail")
    work.run("mypy .", "Success: no issues found in 1 source file")
    assert "- ✗ **Tests fail: test_total** (`pytest`)\n- ✓ Types pass" in top(told())
    work.tests(command="python -m pytest -q")
    assert "fail" not in told()
    work.run("sed -i s/a/b/ cart.py")
    assert "**Code changed after the tests ran: cart.py**" in top(told())
    work.run("pytest", "bash: pytest: command not found", 127)
    assert "passed, before changes to 1 file" in told() and "gave no clear result" in told()


def test_the_top_of_a_long_conversation_stays_short(work, told):
    words = "Several plain words that make a long sentence about the cart and its totals. " * 20
    for turn in range(12):
        work.prompt(f"Task {turn}. {words}")
        work.say(words)
        work.edit(f"refused{turn}.py", "a = 1", "a = 2", refusal=words)
        work.edit(f"module{turn}.py", "a = 1", "a = 2")
        work.tests()
        work.run(f"git commit -am 'Part {turn}'", f"[main abc{turn:04}] Part {turn}\n 1 file changed")
        work.say(words)
    assert 100 < len(top(told()).split()) <= 220


def test_a_pasted_plan_is_told_by_its_heading_and_a_refusal_by_the_next_prompt(work, told):
    work.prompt("Implement the following plan:\n\n# Plan: Round once\n\n## Context\n\nTotals are a cent off.\n\n1. Do.")
    work.edit("cart.py", "a = 1", "a = 2", refusal="")
    work.prompt("Leave the cart alone.")
    assert "**Asked:** Round once. Totals are a cent off.\n" in top(told())
    assert "Refused: Edit of `cart.py`. The user then said: “Leave the cart alone.”" in top(told())


def test_a_failed_try_that_was_kept_is_not_dropped(work, told):
    work.prompt("Fix it.")
    for value in range(3):
        work.tests("test_total")
        work.edit("cart.py", f"a = {value}", f"a = {value + 1}")
    work.tests()
    assert "ropped" not in told()


def test_only_edits_that_were_kept_are_changes(work, read, told, person):
    work.prompt("Fix it.")
    work.edit("undone.py", "a = 1", "a = 2")
    work.edit("redone.py", "a = 1", "a = 2")
    work.edit("refused.py", "a = 1", "a = 2", refusal="")
    work.prompt("Think again.")
    work.edit("undone.py", "a = 2", "a = 1")
    assert "Undone: Edit of `undone.py`. The user then said: “Think again.”" in top(told(scope="turn", at=1))
    work.edit("redone.py", "a = 2", "a = 1")
    work.edit("redone.py", "a = 1", "a = 2")
    work.call("Write", {"file_path": "/home/someone/notes.md", "content": "x\n"}, "Created.")
    assert "**1 file, +1 −1.**\n\n- `redone.py` +1 −1\n\n" in top(told()) and "notes.md" not in told()
    assert "`refused.py`. The user then said" in section(told(), "Tried") and "`undone.py`" in told()
    session = read()
    person.lift(
        session.id, next(each.id for each in session.remarks.values() if "undone.py" in getattr(each, "reason", ""))
    )
    assert "undone.py" not in told()


def test_an_unfinished_turn_is_not_passed_off_as_an_outcome(work, told):
    work.prompt("Why is it slow?")
    work.say("It scans the table.")
    work.prompt("Add an index.")
    assert "no closing message" in top(told()) and "last words, in turn 1:" in told()
    work.say("I'll look at the schema.")
    work.run("make migrate")
    work.prompt("[Request interrupted by user]")
    text = told()
    assert "The last turn was interrupted" in top(text)
    assert "It scans the table." in text and "in turn 2, before 1 more call:\n\n> I'll look" in text


@pytest.mark.parametrize("prompt", ["continue", "Yes, please do!", "ok, let’s commit this", "继续", "👍"])
def test_a_prompt_that_only_agrees_is_not_the_request(work, told, prompt):
    for text in (prompt, "Fix the cart.", "Now the invoice.", prompt):
        work.prompt(text)
        work.say("Done.")
    asked = section(told(), "Asked")
    assert prompt not in asked and "> Fix the cart." in asked and "> Now the invoice." in asked and "2 prompts" in asked


@pytest.mark.parametrize("prompt", ["no", "do not commit", "try Redis", "修复购物车", "2"])
def test_a_short_prompt_may_still_ask_for_something(prompt):
    assert not is_only_assent(prompt)


def test_long_last_words_are_cut_between_blocks(work, told):
    work.prompt("Explain.")
    work.say("".join(f"## Part {n}\n\nSee:\n\n```sh\n# one\n\n{'two ' * 30}\nend {n}\n```\n\n" for n in range(99)))
    outcome = section(told(), "Outcome")
    tokens = PARSER.parse(outcome)
    code = [each.content for each in tokens if each.type == "fence"]
    assert len(code) > 10 and all(each.endswith(f"end {n}\n") for n, each in enumerate(code))
    assert [each.tag for each in tokens if each.type == "heading_open"] == ["h4"] * len(code)
    assert outcome.strip().endswith(f"_… {(99 - len(code)) * 7} more lines_")


def test_linked_thinking_brings_its_dead_ends_and_notes_to_their_turn(work, agent, read, told, person, repository):
    work.seconds = iter(time.time, None)
    work.prompt("Why is it slow?")
    think(work, agent, "Perhaps the cache.", 1, deadEnd="It is warm.")
    work.prompt("Look further.")
    think(work, agent, "It scans the table.", 2)
    think(work, agent, "Drop the table.", 3)
    person.veto(agent.id, 3, "It has customers in it.")
    person.note(agent.id, 2, "For my eyes.", private=True)
    marks.put(repository, agent.id, Target("thought", 2), "bookmark")
    whole, first, public = told(), told(scope="turn", at=1), told(with_private=False)
    assert "**Dead end** (turn 1): “Perhaps the cache.” Why: It is warm." in whole
    assert section(whole, "Tried").count("It has customers") == top(public).count("It has customers") == 1
    assert "**Private note** (turn 2) on “It scans the table.”: For my eyes." in whole and "Private mark" in whole
    assert "It is warm." in first and "customers" not in first and "my eyes" not in first
    assert "my eyes" not in public and "mark" not in public


def test_a_veto_of_a_prompt_and_a_refused_command_are_told(work, read, told, person):
    work.prompt("Clean up.")
    work.call("Bash", {"command": "rm -r /srv/shop/data"}, REFUSED + "That is the only copy.", failed=True)
    person.veto(read().id, 1, "Leave it all.")
    dropped = section(told(), "Tried")
    assert (
        "`rm -r data`. Why: That is the only copy." in dropped and "not been delivered. Why: Leave it all." in dropped
    )


def test_a_turn_or_a_branch_tells_only_of_itself(work, home, read, told):
    work.prompt("Fix the cart.")
    work.edit("cart.py", "a = 1", "a = 2")
    work.say("Fixed.")
    before = work.parent
    work.prompt("Port it.")
    work.edit("cart.rs", "a = 1", "a = 2")
    work.parent = before
    work.prompt("Fix the invoice.")
    work.tests("test_invoice")
    helper = subagent_of(work, "scout")
    helper.prompt("Mend the tax.")
    helper.edit("tax.py", "a = 1", "a = 2")
    helper.say("Mended.")
    read()
    bring_in(home, helper.path)
    session = read()
    first = told(scope="turn", at=1)
    assert "turn 1 of 3" in first and "cart.py" in first and "invoice" not in first and "cart.rs" not in first
    rewound = told(scope="branch", at=thought(session, "Port it"))
    assert "was rewound" in top(rewound) and "cart.rs" in rewound and "cart.py" not in rewound
    scout = told(scope="branch", at=thought(session, "Mended"))
    assert "> Mend the tax." in scout and "> Mended." in scout and "tax.py" in scout and "pytest" not in scout
    assert "tax.py" not in told(scope="branch", at=1)
    files = top(told()).partition("**Dropped")[0]
    assert "tax.py" in files and "cart.rs" not in files and "Mended" not in told()


def test_talk_alone_has_no_empty_sections(work, told):
    work.say("Hello.")
    assert told().count("\n### ") == 1 and section(told(), "Outcome") == "\n\nThe model's last words:\n\n> Hello.\n"


def test_a_conversation_known_only_by_its_hook_says_so(repository, person):
    with repository.writing():
        repository.open(session := Session("hooked"), Opened("claude-code", "/srv/shop", "c1"))
    person.note(session.id, None, "Mind the tax.")
    text = formats.render(repository, repository.require(session.id), Choices(winning=True, with_private=True)).text
    assert "has been read from its log" in text and "**Undelivered note**: Mind the tax." in text
