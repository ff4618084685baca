"""Breakpoints on what a call turns out to have done. No UI runs."""

import pytest

from tests.support.live_agent import LiveAgent, python, think
from tests.support.shop import CHECK, FILES, TIDY, write_files
from think_tui.store import held_calls


def next_call(agent):
    agent.begin_call("Read", {"file_path": "shop.py"})
    return agent.last_run


def let_go(agent, run):
    think("resume", agent.session)
    assert run.advance().ran


@pytest.fixture
def watched(live):
    assert think("break", "add", "--on", "check_broke").code == 0
    return live


def test_a_check_that_breaks_holds_the_next_call_once_with_the_changes_since_it_passed(watched, repository):
    watched.run("touch earlier.py")
    watched.run(CHECK)
    watched.run(TIDY)
    watched.shell("echo MINE = 1 > mine.py")
    assert next_call(watched).ran
    watched.run(f"{CHECK} 2>&1 | tail -20")
    run = next_call(watched)
    (held,) = held_calls.undecided(repository.db)
    assert (
        not run.is_done
        and held.trip.startswith("test_total")
        and "passed at 1.2. Since then 2 files changed" in held.trip
    )
    assert "+RATE = 0.3" in held.trip and "+MINE = 1" in held.trip and "earlier.py" not in held.trip
    assert "test_total" in think("status").out
    let_go(watched, run)
    watched.run(CHECK)
    assert next_call(watched).ran
    for each in ("git checkout shop.py", CHECK, TIDY, CHECK):
        watched.run(each)
    assert not next_call(watched).is_done
    watched.last_run.advance(cut=True)


def test_a_check_that_never_passed_or_another_one_holds_nothing(watched):
    watched.run(f"{CHECK} test_shop.Shop.test_total")
    watched.run("echo 'import missing' > test_new.py")
    watched.run(CHECK)
    assert next_call(watched).ran


def test_a_break_from_before_the_last_prompt_holds_nothing(watched):
    for each in (CHECK, TIDY, CHECK):
        watched.run(each)
    watched.say()
    watched.prompt("Mend it.")
    assert next_call(watched).ran


def test_outside_git_it_shows_what_the_log_does_and_can_refuse():
    write_files(".", FILES)
    (agent := LiveAgent()).prompt("Go")
    think("break", "add", "--on", "check_broke", "--deny", "Mend it first.")
    agent.run(CHECK)
    agent.put("shop.py", "def total(net): ...\n")
    agent.run(CHECK)
    refusal = next_call(agent).refusal
    assert "Mend it first." in refusal and "By the log, since then 1 file changed" in refusal


def test_a_path_breakpoint_holds_the_call_after_an_edit_that_no_command_spelled_out(live, repository):
    think("break", "add", "--path", "shop.py")
    live.run("touch other.py")
    live.shell("echo '# mine' >> shop.py")
    assert next_call(live).ran
    live.run(TIDY)
    run = next_call(live)
    (held,) = held_calls.undecided(repository.db)
    assert held.trip.startswith("The last call changed shop.py.\n+++ shop.py\n") and "+RATE = 0.3" in held.trip
    let_go(live, run)
    assert next_call(live).ran


def test_an_edit_that_was_held_and_allowed_does_not_trip_it_again(live):
    think("break", "add", "--path", "*.py")
    begun = live.begin_command(command := "sed -i s/0.2/0.3/ shop.py")
    let_go(live, live.last_run)
    live.shell(command)
    live.end_call(begun)
    assert next_call(live).ran


def test_a_refusing_path_breakpoint_tells_the_model_what_it_changed_and_sees_secret_files(live):
    think("break", "add", "--path", ".env", "--deny", "Leave the keys.")
    live.run("printf 'echo A=1 \\076 .e\"\"nv' | sh")
    refusal = next_call(live).refusal
    assert "Leave the keys." in refusal and "The last call changed .env." in refusal
    assert next_call(live).ran


def test_the_other_conditions_of_a_path_breakpoint_still_count(live):
    think("break", "add", "--path", "shop.py", "--command", "make")
    live.run(TIDY)
    assert next_call(live).ran


@pytest.mark.parametrize(("change", "is_held"), [(TIDY, True), ("./nothing || true", False)])
def test_a_script_of_the_projects_own_counts_as_a_check_once_a_change_breaks_it(watched, change, is_held):
    script = python("import os, shop; assert shop.RATE == 0.2 and not os.path.exists('../elsewhere')")
    watched.run(f"PYTHONDONTWRITEBYTECODE=1 {script}")
    watched.run(change)
    watched.shell("touch ../elsewhere")
    watched.run(f"PYTHONDONTWRITEBYTECODE=1 {script}")
    assert next_call(watched).ran != is_held
    watched.last_run.advance(cut=True)
