"""`think-tui why`."""

import random
from pathlib import Path

import pytest

from tests.support.live_agent import LiveAgent, python, think
from tests.support.shop import TIDY
from tests.support.work import Work


def point_of(place):
    return think("why", place, "--json").json["at"]


def test_it_names_the_call_the_thought_and_the_prompt_across_edits_commits_and_conversations(live):
    live.run(TIDY, "Tidy the rate while I am here.")
    live.say()
    (later := LiveAgent("c2")).prompt("Rename it.")
    later.run("git commit -qam Tidy && git mv shop.py store.py && sed -i '1i import os' store.py")
    live.shell("sed -i '1i # Mine' store.py")
    found = think("why", "store.py:3:7", "--json").json
    assert found == {
        "session": live.session,
        "at": "2.1",
        "subject": TIDY,
        "thought": "Tidy the rate while I am here.",
        "prompt": "Add coupons to the shop.",
        "action": live.action(TIDY)["id"],
        "source": "snapshots",
    }
    assert think("why", "store.py:2", "--json").json["session"] == later.session
    assert "Thought  Tidy the rate" in think("why", "store.py:3").out
    assert "did not write this line" in think("why", "store.py:3", "--session", later.session).err
    for line, told in ((1, "newer than the last snapshot"), (6, "older than the first snapshot")):
        ran = think("why", f"store.py:{line}", "--json")
        assert (ran.code, ran.out) == (1, "") and told in ran.err
    later.say()
    assert "No agent wrote this line: it came in outside any call" in think("why", "store.py:1").err


def test_a_line_keeps_its_writer_through_a_stash_and_a_visit_to_another_branch(live):
    live.run(TIDY)
    for command in (
        "git stash -q",
        "git stash pop -q",
        "git switch -qc side && git commit -qam T",
        "git switch -q main",
    ):
        live.run(command)
    live.shell("git switch -q side")
    live.run("sed -i 's/$/\\r/' shop.py")
    assert point_of("shop.py:1") == "1.1"


def test_a_line_that_a_call_puts_back_is_that_calls(live):
    live.run(TIDY)
    live.run("sed -i s/0.3/0.2/ shop.py")
    assert point_of("shop.py:1") == "1.2"


def test_an_added_copy_of_the_last_line_is_new(live):
    live.run("tail -1 shop.py >> shop.py")
    assert point_of("shop.py:6") == "1.1" and think("why", "shop.py:5").code == 1


@pytest.mark.parametrize("seed", range(3))
def test_every_line_of_a_much_edited_file_leads_to_its_call(live, seed):
    chance, lines = random.Random(seed), []
    for call in range(1, 13):
        begun = live.begin_command("./edit")
        for part in range(chance.randint(1, 3)):
            at = chance.randint(0, len(lines))
            lines[at : at + chance.randint(0, 1)] = [
                f"1.{call} {part} {each}\n" for each in range(chance.randint(0, 2))
            ]
        Path("edited.txt").write_text("".join(lines))
        live.end_call(begun)
    assert lines and [point_of(f"edited.txt:{at}") for at in range(1, len(lines) + 1)] == [
        each.split()[0] for each in lines
    ]


def test_without_snapshots_the_log_answers_and_says_so(shop):
    log = Work()
    log.prompt("Raise the rate.")
    log.reason("It is a quarter now.")
    log.edit("shop.py", "RATE = 0.2", "RATE = 0.25")
    log.edit("shop.py", "x", "def total(net):", refusal="No.")
    Path("shop.py").write_text(Path("shop.py").read_text().replace("0.2", "0.25"))
    ran = think("why", "shop.py:1", "--json")
    assert (ran.json["at"], ran.json["source"]) == ("2.1", "log") and "stored with the log" in ran.err
    assert "no log shows" in think("why", "shop.py:4").err


@pytest.mark.parametrize(
    ("place", "told"),
    [
        ("shop.py", "names no line"),
        ("shop.py:0", "names no line"),
        ("shop.py:9", "only 5 lines"),
        ("gone.py:1", "no file"),
    ],
)
def test_a_wrong_place_is_named(live, place, told):
    ran = think("why", place)
    assert ran.code == 1 and told in ran.err


def test_text_from_a_file_or_a_model_cannot_command_the_terminal(live):
    live.run(python("open('a.py', 'w').write('\\x1b]0;x\\x07\\n')"), "\x1b[2J")
    ran = think("why", "a.py:1")
    assert ran.code == 0 and "\x1b" not in ran.out
