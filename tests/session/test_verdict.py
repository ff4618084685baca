"""The one verdict, from a log to the JSON export."""

import pytest

from tests.support.agent import exports
from tests.support.exports import render
from tests.support.files import bring_in
from tests.support.work import failing
from think_tui.cli import main
from think_tui.session.projection import Session
from think_tui.store import session_list
from think_tui.store.repository import SessionRepository

PASSED = "=== 4 passed in 0.10s ==="
FAILS = ("pytest", failing("test_a"), 1)
PASSES = ("pytest", PASSED, 0)
EDIT = ("sed -i s/a/b/ cart.py", "", 0)
GO_FAILS = "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop/cart\t0.1s"
GO_PASSES = "ok  \tshop/cart\t0.1s"
HOOKS = " 9 pass\n 0 fail\nRan 9 tests across 2 files. [8ms]\n[main abc1234] Cart"


@pytest.mark.parametrize(
    ("commands", "state", "is_stale"),
    [
        ([], "none", False),
        ([FAILS, ("python -m pytest -q 2>&1 | tail -3", PASSED, 0)], "passing", False),
        ([FAILS, ("ruff check .", "All checks passed!", 0)], "failing", False),
        ([FAILS, ("pytest tests/test_tax.py", PASSED, 0)], "failing", False),
        ([FAILS, ("pytest tests/test_cart.py::test_a", PASSED, 0)], "passing", False),
        ([("pytest", failing("test_a", "test_b"), 1), ("pytest -k test_a", PASSED, 0)], "failing", False),
        ([FAILS, ("npm test", "Tests:       3 passed, 3 total", 0)], "failing", False),
        ([("cd api && go test ./cart", GO_FAILS, 1), ("go test ./...", GO_PASSES, 0)], "passing", False),
        ([("bun run test", " 1 fail", 1), ("git commit -m Cart", HOOKS, 0)], "failing", False),
        ([("pytest tests/test_cart.py", failing("test_a"), 1), ("rm tests/test_cart.py", "", 0)], "none", False),
        ([PASSES, EDIT, ("mypy .", "Success: no issues found in 1 source file", 0)], "passing", True),
        ([PASSES, ("echo x >> README.md", "", 0), ("echo x > /tmp/probe.py", "", 0)], "passing", False),
        ([("sed -i s/a/b/ cart.py && pytest", PASSED, 0)], "passing", False),
        ([("pytest && sed -i s/a/b/ cart.py", PASSED, 0)], "passing", True),
        ([EDIT, PASSES, ("git stash", "", 0), FAILS, ("git stash pop", "", 0)], "passing", False),
        ([("pytest | grep WARNING", "", 1)], "unknown", False),
        ([("go test ./... | head -2", f"{GO_PASSES}\nok  \tshop/tax\t0.1s", 0)], "unknown", False),
        ([("pytest > out.txt 2>&1; echo rc=$?", "rc=1", 0)], "failing", False),
        ([("./bin/everything | tail", failing("test_a"), 0)], "failing", False),
        ([PASSES, *[("gh pr checks 7", "build\tpending", 8)] * 3], "passing", False),
    ],
)
def test_what_stands(work, exported, commands, state, is_stale):
    for command in commands:
        work.run(*command)
    document = exported()
    assert (document["verdict"]["state"], document["verdict"]["stale"], document["nudges"]) == (state, is_stale, [])


def test_the_worst_leads_and_names_its_call(work, exported):
    work.run(*FAILS)
    work.run("ruff check . && mypy .", "All checks passed!\nSuccess: no issues found in 1 source file")
    document = exported()
    first, second = (each["id"] for each in document["actions"])
    assert [tuple(each.values()) for each in document["verdict"]["checks"]] == [
        ("test", "pytest", "failed", first),
        ("type", "mypy .", "passed", second),
        ("lint", "ruff check .", "passed", second),
    ]


def test_the_start_of_a_long_output_is_no_pass(work, exported):
    preview = f"<persisted-output>\nOutput too large (90KB).\n\nPreview (first 2KB):\n{GO_PASSES}\n</persisted-output>"
    work.detailed("Bash", {"command": "go test ./... | cat"}, preview)
    assert exported()["verdict"]["state"] == "unknown"
    work.detailed("Bash", {"command": "go test ./... | cat"}, preview, hiddenRunFailure="tests")
    assert exported()["verdict"]["state"] == "failing"


def test_a_command_in_the_background_has_a_result_once_the_log_tells_one(work, exported):
    work.in_background("pytest")
    assert exported()["verdict"]["state"] == "unknown"
    work.notify(0)
    assert exported()["verdict"]["state"] == "passing"
    numbered = "\n".join(f"{at}\t{line}" for at, line in enumerate(failing("test_a").split("\n"), 1))
    work.call("Read", {"file_path": "/tmp/tasks/b1.output"}, numbered)
    assert exported()["verdict"]["state"] == "failing", "the output outweighs a false zero"


def test_a_late_failure_from_the_background_does_not_outrank_a_later_run(work, exported):
    work.in_background("pytest")
    work.run(*EDIT)
    work.run(*PASSES)
    work.notify(1)
    document = exported()
    assert (document["actions"][0]["check"], document["verdict"]["state"]) == ("failed", "passing")


@pytest.mark.parametrize(("output", "state"), [(failing("test_a"), "failing"), (PASSED, "passing"), ("", "unknown")])
def test_a_servers_shell_is_a_shell_whose_exit_code_is_not_known(work, exported, output, state):
    work.call("mcp__box__run_command", {"command": "pytest"}, output)
    assert exported()["verdict"]["state"] == state


def test_a_struggle_is_flaky_only_if_nothing_came_between(work, exported, repository):
    for command in (FAILS, PASSES, FAILS, ("pip install -U shop", "", 0), ("pytest -q", PASSED, 0)):
        work.run(*command)
    (turn,) = repository.require(exported()["session"]["id"]).story.turns
    assert [each.outcome for each in turn.struggles] == ["passed when run again", "passed later"]


def eventful(work):
    work.edit("cart.py", "a = 1", "a = 2")
    work.run("cd api && go test ./... | head -1", GO_PASSES)
    work.detailed("Bash", {"command": "pytest | tail"}, "...", hiddenRunFailure="tests")
    work.run("./generate && git add -A && git commit -m Cart", "[main abc1234] Cart\n create mode 100644 made.py")


@pytest.mark.parametrize("form", ["json", "atif"])
def test_an_export_gives_the_same_answer_when_it_is_imported(work, exported, repository, tmp_path, form):
    eventful(work)
    before = exported()
    (path := tmp_path / "export.json").write_text(render(repository.require(before["session"]["id"]), form))
    bring_in(tmp_path / "other", path)
    (after,) = exports(other := SessionRepository(tmp_path / "other"))
    other.close()

    def answer(document):
        checks = [(each["command"], each["state"]) for each in document["verdict"]["checks"]]
        return checks, document["changes"], [each["hash"] for each in document["commits"]]

    assert answer(after) == answer(before)
    assert answer(before)[0] == [("pytest", "failed"), ("go test ./...", "unknown")] and len(before["changes"]) == 2


def test_the_listing_keeps_the_answer_of_a_conversation_that_is_too_long_to_hold(
    work, exported, repository, monkeypatch
):
    sheds = []
    monkeypatch.setattr("think_tui.session.projection._KEPT_WHEN_SHEDDING", 5)
    monkeypatch.setattr(Session, "shed", lambda self, shed=Session.shed: (shed(self), sheds.append(len(self.remarks))))
    work.run(*FAILS)
    for value in range(400):
        work.edit("cart.py", f"price = {value}", f"price = {value + 1}")
    session = exported()["session"]["id"]
    answer = session_list.answer_of(repository.db, session)
    assert max(sheds) < 400 and (answer.label, answer.files, answer.lines) == ("tests fail", 1, [1, 1])


def test_a_struggle_whose_file_is_removed_is_not_drawn_as_failing(work, exported, capsys):
    work.run("pytest test_old.py", "FAILED test_old.py::test_a - assert 0\n=== 1 failed in 0.1s ===", 1)
    work.run("rm test_old.py")
    assert main(["export", exported()["session"]["id"], "--format", "mermaid"]) == 0
    assert "<br>#63; its file was removed" in capsys.readouterr().out
