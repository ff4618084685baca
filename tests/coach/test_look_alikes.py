"""What only looks like an undo, a loop or a false claim."""

from pathlib import Path

import pytest

from tests.support.agent import exports
from tests.support.files import bring_in
from tests.support.work import Work

PLAIN = "total = a + b"


@pytest.fixture
def work():
    log = Work(project=Path("/srv/shop"))
    log.prompt("Fix the cart.")
    return log


def read(work, home, repository):
    bring_in(home, work.path)
    return exports(repository)[0]


@pytest.mark.parametrize(
    ("reason", "edited", "between", "is_undo"),
    [
        ("Round it.", "total = round(a + b)", "pytest", True),
        ("Look.", f'{PLAIN}\nprint(\n    "total (raw)",\n    total,\n)', "pytest", False),
        ("Look.", f"{PLAIN}\nif total > 9:\n    print(total)", "pytest", False),
        ("Look.", f"{PLAIN}\nprint(total)\ntotal = 0", "pytest", True),
        ("I'll break it temporarily.", "total = 0", "pytest", False),
        ("Let me verify that the new test fails without it.", "total = 0", "pytest", False),
        ("Keep that for later.", "total = a", "git add cart.py", False),
    ],
)
def test_an_edit_that_is_taken_out_again(work, home, repository, reason, edited, between, is_undo):
    work.say(reason)
    work.edit("cart.py", PLAIN, edited)
    work.run(between)
    work.say("Back it goes.")
    work.edit("cart.py", edited, PLAIN)
    assert bool(read(work, home, repository)["deadEnds"]) == is_undo


def test_the_inverse_at_another_place_is_no_undo(work, home, repository):
    work.edit("cart.py", "def a():\n    old\nend_a", "def a():\n    new\nend_a")
    work.edit("cart.py", "def b():\n    new\nend_b", "def b():\n    old\nend_b")
    assert read(work, home, repository)["deadEnds"] == []


@pytest.mark.parametrize(
    ("between", "outputs", "rules"),
    [
        ("cat cart.py", "aaa", ["loop"]),
        ("cat cart.py", "abc", []),
        ("sed -i s/a/b/ cart.py", "aaa", []),
        ("pip install shop", "aaa", []),
        ("sleep 30", "aaa", []),
    ],
)
def test_a_loop_is_the_same_failure_with_nothing_done_between(work, home, repository, between, outputs, rules):
    for output in outputs:
        work.run("./deploy", f"error: {output}", 1)
        work.run(between)
    assert [each["rule"] for each in read(work, home, repository)["nudges"] if each["rule"] == "loop"] == rules


@pytest.mark.parametrize(("failed", "rules"), [("pytest", ["false_success"]), ("ruff format --check .", [])])
def test_only_failing_tests_make_a_claim_of_passing_tests_false(work, home, repository, failed, rules):
    work.tests()
    work.run(failed, "", 1)
    work.say("All tests pass.")
    assert [each["rule"] for each in read(work, home, repository)["nudges"]] == rules
