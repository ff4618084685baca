"""What is inferred from a conversation, through a real log and a real store."""

import json

import pytest

from tests.support.agent import exports, fresh_agent
from tests.support.exports import render
from tests.support.files import bring_in, import_file
from tests.support.work import Work
from think_tui.config.settings import CoachSettings, Settings, Switch


@pytest.fixture
def work():
    log = Work()
    log.prompt("Fix the cart.")
    log.reason("The total may be rounded twice.")
    return log


def column(export, key, kind="command"):
    return [each.get(key) for each in export["actions"] if each["kind"] == kind]


def nudges(export):
    return [each["rule"] for each in export["nudges"]]


def test_a_struggle_counts_its_tries_and_tells_progress_from_failure(work, exported, repository):
    work.tests("test_total", command="pytest | tail -5")
    for step, failures in enumerate([["test_total", "test_tax"], ["test_tax"], []]):
        work.edit("cart.py", f"x = {step}", f"x = {step + 1}")
        work.tests(*failures)
    export = exported()
    assert column(export, "check") == ["failed", "failed", "failed", "passed"]
    assert column(export, "try") == [None, "failed", None, "passed"]
    assert column(export, "files", "edit")[0] == [{"path": "cart.py", "added": 1, "removed": 1}]
    ((struggle,),) = [turn.struggles for turn in repository.require(export["session"]["id"]).story.turns]
    assert (struggle.name, struggle.outcome) == ("test_total fails", "fixed on try 3")
    assert export["deadEnds"] == export["nudges"] == []


def test_no_try_without_a_real_edit_or_across_turns(work, exported):
    work.tests("test_total")
    work.edit("cart.py", "return total", "print(total)\nreturn total")
    work.tests("test_total")
    work.edit("cart.py", "a - b", "a + b")
    work.prompt("And now?")
    work.tests()
    assert column(exported(), "try") == [None, None, None]


def test_a_command_that_fails_and_runs_again_after_an_edit_is_a_check(work, exported):
    work.run("git push", "rejected", 1)
    work.run("python3 tally.py", "the sum is wrong", 1)
    work.edit("cart.py", "a - b", "a + b")
    work.run("python3 tally.py", "ok")
    export = exported()
    assert (column(export, "check"), column(export, "try")) == ([None, "failed", "passed"], [None, None, "passed"])


def test_an_undone_edit_is_a_dead_end_until_the_person_lifts_it(work, exported, person):
    work.edit("cart.py", "round(total)", "total")
    work.reason("That was not it.")
    work.edit("cart.py", "total", "round( total )")
    export = exported()
    assert column(export, "undoes", "edit") == [None, export["actions"][0]["id"]]
    assert [each["deadEnd"] for each in export["thoughts"]] == [False, True, False]
    person.lift(export["session"]["id"], export["deadEnds"][0]["id"])
    assert not any(each["deadEnd"] for each in exported()["thoughts"])


@pytest.mark.parametrize(
    "edits",
    [
        [("pass", "import os\npass"), ("import os\npass", "pass")],
        [("pass", "print(x)\npass"), ("print(x)\npass", "pass")],
        [("pass", "# why\npass"), ("# why\npass", "pass")],
        [("a = 1", "a = 2"), ("a = 2", "a = 1"), ("a = 1", "a = 2")],
        [("one()\nmoved()\ntwo()", "one()\ntwo()"), ("six()\nten()", "six()\nmoved()\nten()")],
    ],
    ids=["import", "debug print", "comment", "put back", "moved"],
)
def test_what_only_looks_like_an_undo(work, exported, edits):
    for old, new in edits:
        work.edit("cart.py", old, new)
    export = exported()
    assert not any(column(export, "undoes", "edit")) and export["deadEnds"] == []


def test_only_an_edit_refused_with_a_reason_is_a_dead_end(work, exported):
    work.edit("cart.py", "a", "b", refusal="")
    work.reason("A sleep would do.")
    work.edit("cart.py", "a", "sleep(1)", refusal="No sleep.")
    export = exported()
    assert column(export, "state", "edit") == ["refused", "refused"]
    assert [(each["thoughts"], each["reason"][-9:]) for each in export["deadEnds"]] == [([3], "No sleep.")]


def test_self_corrections(work, exported):
    for text in ("I misread the log.", "Actually, wait. Hmm.", "You're right, it is cached.", "If you're right, no."):
        work.say(text)
    assert [each.get("selfCorrection") for each in exported()["thoughts"][2:]] == [True, None, True, None]


def test_stuck_comes_once_after_two_failed_tries(work, exported):
    for step in range(4):
        work.tests("test_total")
        work.edit("cart.py", f"x = {step}", f"x = {step + 1}")
    assert nudges(exported()) == ["stuck"]


@pytest.mark.parametrize(("path", "expected"), [("cart.py", ["lint_silenced"]), ("other.py", [])])
def test_silencing_the_file_that_a_check_named(work, exported, path, expected):
    work.run("ruff check .", "cart.py:3:1: E731 Do not assign a lambda\nFound 1 error.", 1)
    work.edit(path, "f = lambda: 1", "f = lambda: 1  # noqa")
    assert nudges(exported()) == expected


@pytest.mark.parametrize(("name", "expected"), [("test_total", ["test_removed"]), ("test_other", [])])
def test_removing_the_test_that_failed(work, exported, name, expected):
    work.tests("test_total")
    work.edit("tests/test_cart.py", f"def {name}():\n    assert total() == 2\n", "")
    assert nudges(exported()) == expected


@pytest.mark.parametrize(
    ("words", "goes_on", "expected"),
    [
        ("Done. All tests pass.", False, ["false_success"]),
        ("Done. All tests pass.", True, []),
        ("The new tests pass; one still fails.", False, []),
    ],
)
def test_a_false_success_must_end_the_turn_and_admit_nothing(work, exported, words, goes_on, expected):
    work.tests("test_total", command="pytest | tail")
    work.say(words)
    if goes_on:
        work.run("ls")
    assert nudges(exported()) == expected


def test_each_rule_has_its_switch(work, home, repository):
    work.tests("test_total")
    work.say("All tests pass.")
    import_file(home, Settings(coach=CoachSettings(false_success=Switch(False))), work.path, lambda done: None)
    assert nudges(exports(repository)[0]) == []


def test_a_plan_to_carry_out_is_known_by_its_heading(home, repository):
    log = Work()
    log.prompt("Implement the following plan:\n\n# Plan: Round once\n\nSteps.")
    bring_in(home, log.path)
    assert exports(repository)[0]["session"]["title"] == "Round once"


def test_secrets_are_masked_before_anything_is_stored(work, exported, home):
    secret = "gh" + "p_" + "a1B2" * 9
    work.prompt(f"Use {secret}.")
    work.run(f"curl -H 'X: {secret}' localhost", f"denied: {secret}", 1)
    work.edit(".env", "A=1", f"A={secret}", refusal=f"Not {secret}")
    assert "[secret]" in exported()["thoughts"][-1]["text"]
    assert not any(secret.encode() in path.read_bytes() for path in home.glob("think.db*"))


def test_a_story_survives_export_and_import(work, exported, repository, person, tmp_path):
    work.tests("test_total")
    work.edit("cart.py", "a - b", "a + b")
    work.tests()
    for refusal in ("No.", "Not so either."):
        work.reason(f"Another way, before {refusal}")
        work.edit("cart.py", "x", "y", refusal)
    before = work.parent
    work.prompt("Use Redis.")
    work.say("Redis it is.")
    work.parent = before
    work.prompt("Use SQLite.")
    export = exported()
    assert [each["source"] for each in export["deadEnds"]] == ["refusal", "refusal", "rewind"]
    person.lift(export["session"]["id"], export["deadEnds"][0]["id"])
    (path := tmp_path / "story.json").write_text(render(repository.require(export["session"]["id"]), "json"))
    with fresh_agent() as other:
        bring_in(other.home, path)
        assert exports(other.dispatcher.repository) == [json.loads(path.read_text())]


def test_what_is_taken_out_to_split_a_commit_is_no_undo(work, exported):
    work.edit("cart.py", "a = 1", "a = 2")
    work.prompt("Split that into two commits.")
    work.edit("cart.py", "a = 2", "a = 1")
    assert exported()["deadEnds"] == []
