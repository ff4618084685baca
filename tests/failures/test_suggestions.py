import json
from pathlib import Path

import pytest

from tests.support.processes import run
from tests.support.recurring import GO_PASSES, NO_MODULE, stumble
from tests.support.transcripts import Codex
from tests.support.work import Work, failing
from think_tui.failures import earlier, suggestions
from think_tui.session.activity import ToolCall
from think_tui.steering.lessons import project_of
from think_tui.store import session_list

PASSES = "=== 4 passed in 0.10s ==="
NO_IMPORT = """ERROR collecting tests/test_cart.py
E   ModuleNotFoundError: No module named 'httpx'
=== short test summary info ===
ERROR tests/test_cart.py
=== 1 error in 0.10s ==="""
NO_PYTHON = "/bin/bash: line 1: python: command not found"
EDIT = None

# Each is a failure with its exit code, and the commands that follow with theirs.
MENDED = {
    "the venv": (
        [("python -m pytest", NO_IMPORT, 2), (".venv/bin/python -m pytest", PASSES)],
        ".venv/bin/python -m pytest",
    ),
    "a wrapper": ([("pytest -q", "zsh:1: command not found: pytest", 127), ("uv run pytest", PASSES)], "uv run pytest"),
    "activating": (
        [("pytest", NO_IMPORT, 2), ("source .venv/bin/activate && pytest", PASSES)],
        "source .venv/bin/activate && pytest",
    ),
    "behind a pipe": (
        [("go test ./... 2>&1 | tail -5", NO_MODULE), ("cd src && go test ./... 2>&1 | tail -9", GO_PASSES)],
        "`cd src && go test ./...`",
    ),
    "another name": ([("python gen.py", NO_PYTHON, 127), ("python3 gen.py", "")], "python3 gen.py"),
    "a wrong try first": (
        [
            ("python gen.py", NO_PYTHON, 127),
            ("python2 gen.py", "python2: command not found", 127),
            ("python3 gen.py", ""),
        ],
        "python3 gen.py",
    ),
    "looking first": (
        [
            ("pytest", "pytest: command not found", 127),
            ("which python", "/a"),
            ("git status", ""),
            ("uv run pytest", PASSES),
        ],
        "uv run pytest",
    ),
    "a flag less": (
        [("pytest --timeout=30", "pytest: error: unrecognized arguments: --timeout=30", 4), ("pytest", PASSES)],
        "Use `pytest` instead",
    ),
    "a flag more": (
        [
            ("npm install", "npm error ERESOLVE unable to resolve dependency tree", 1),
            ("npm install --legacy-peer-deps", ""),
        ],
        "--legacy-peer-deps",
    ),
    "a flag for the folder": (
        [("make test", "make: *** No rule to make target 'test'.  Stop.", 2), ("make -C backend test", PASSES)],
        "make -C backend test",
    ),
    "a step in front": (
        [("npm test", "sh: 1: jest: not found", 127), ("npm ci && npm test", PASSES)],
        "npm ci && npm test",
    ),
    "another manager": ([("npm test", "npm error Unsupported URL Type", 1), ("pnpm test", PASSES)], "pnpm test"),
    "a tool's own pip": (
        [("pip install a", "bash: pip: command not found", 127), ("uv pip install a", "")],
        "uv pip install a",
    ),
    "a subcommand": (
        [("docker-compose up -d", "bash: docker-compose: command not found", 127), ("docker compose up -d", "")],
        "docker compose up -d",
    ),
    "a script's name": (
        [("npm run build", 'npm error Missing script: "build"', 1), ("npm run build:web", "built in 1.2s")],
        "npm run build:web",
    ),
    "a file's place": (
        [("cat go.mod", "cat: go.mod: No such file or directory", 1), ("cat src/go.mod", "m")],
        "src/go.mod",
    ),
    "a step before": (
        [("mise run gen", "mise ERROR Config files are not trusted", 1), ("mise trust", ""), ("mise run gen", "")],
        "Run `mise trust` first",
    ),
    "it ran, and passed after an edit": (
        [("pytest", NO_IMPORT, 2), ("uv run pytest", failing("test_a"), 1), EDIT, ("uv run pytest", PASSES)],
        "uv run pytest",
    ),
}
NOT_MENDED = {
    "fewer tests in another way": [("pytest", NO_IMPORT, 2), ("python -m pytest tests/test_a.py", PASSES)],
    "other tests in another folder": [
        ("go test ./...", NO_MODULE, 1),
        ("cd tools && go test ./lint -run One", GO_PASSES),
    ],
    "another language's tests": [("npm test", "sh: 1: jest: not found", 127), ("pytest", PASSES)],
    "another script": [("npm run deploy", "npm error enoent: no package.json", 1), ("cd web && npm run clean", "")],
    "an assertion that quotes an error": [
        ("pytest", f">  assert said == 'Permission denied'\n{failing('test_a')}", 1),
        ("python -m pytest", PASSES),
    ],
    "throwing work away": [
        ("git pull", "error: Your local changes would be lost", 1),
        ("git reset --hard", ""),
        ("git pull", ""),
    ],
    "forcing it": [("git push origin main", "error: failed to push some refs", 1), ("git push -f origin main", "")],
    "skipping a hook": [("git commit -m a", "error: the hook refused", 1), ("git commit --no-verify -m a", "")],
    "becoming root": [("rm -r build", "rm: cannot remove 'build': Permission denied", 1), ("sudo rm -r build", "")],
    "skipping checks": [("./ship.sh", "error: the signature is wrong", 1), ("SKIP_CHECKS=1 ./ship.sh", "")],
    "trusting anyone": [("curl https://a.invalid", "curl: (60) SSL problem", 60), ("curl -k https://a.invalid", "")],
    "breaking the system": [
        ("pip install a", "error: externally-managed", 1),
        ("pip install --break-system-packages a", ""),
    ],
    "a masked secret": [
        ("./up.sh", "error: no database is named", 1),
        ("URL=pg://bob:" + "hunter22x@db/x ./up.sh", ""),
    ],
    "a test that an edit fixed": [("pytest", failing("test_a"), 1), EDIT, ("pytest", PASSES)],
    "a test that was left out": [("pytest", failing("test_a"), 1), ("pytest -k 'not test_a'", PASSES)],
    "a test in another spelling": [("pytest", failing("test_a"), 1), ("python -m pytest", PASSES)],
    "a narrower run": [("pytest", NO_IMPORT, 2), ("pytest --ignore=tests/test_cart.py", PASSES)],
    "the next command that passed": [("go test ./...", NO_MODULE, 1), ("git status", ""), ("make docs", "")],
    "another job of the program": [("go test ./...", NO_MODULE, 1), ("cd src && go version", "go1.24")],
    "another kind of check": [("pytest", "pytest: command not found", 127), ("ruff check .", "All checks passed!")],
    "installing it": [("pytest", "pytest: command not found", 127), ("pip install pytest", "")],
    "the same file": [("python gen.py", NO_PYTHON, 127), ("cat gen.py", "x"), ("rm gen.py", "")],
    "asking for help": [("tool sync", "error: the lock is held", 1), ("tool sync --help", "Usage")],
    "trying again": [("git push", "fatal: Could not resolve host", 128), ("sleep 5", ""), ("git push", "")],
    "an edit before the rewording": [("pytest", NO_IMPORT, 2), EDIT, ("python -m pytest", PASSES)],
    "a remedy that failed": [("python gen.py", NO_PYTHON, 127), ("python3 gen.py", "SyntaxError: bad", 1)],
    "a result that a pipe hides": [("python gen.py", NO_PYTHON, 127), ("python3 gen.py | tail -1", "")],
    "an error that says nothing": [("make gen", "", 1), ("cd src && make gen", "")],
}


def act(name, script):
    log = Work(name)
    log.prompt("Go.")
    for step in script:
        log.edit("cart.py", "a", "b") if step is EDIT else log.run(*step)


def offered(repository, follow):
    follow()
    return suggestions.of_project(repository.db, project_of(repository.db))


@pytest.mark.parametrize("case", MENDED)
def test_a_remedy_is_offered_once_it_has_worked_in_two_conversations(repository, follow, case):
    script, words = MENDED[case]
    act("one", script * 2)
    assert offered(repository, follow) == []
    act("two", script)
    (found,) = (each for each in offered(repository, follow) if script[0][0].split(" 2>")[0] + "`" in each.text)
    assert words in found.text.partition("). ")[2] and len(found.conversations) == 2


@pytest.mark.parametrize("case", NOT_MENDED)
def test_what_is_no_remedy_is_not_offered(repository, follow, case):
    for name in ("one", "two", "three"):
        act(name, NOT_MENDED[case])
    assert offered(repository, follow) == []


def test_the_same_error_with_two_different_remedies_is_not_offered(repository, follow):
    act("one", MENDED["the venv"][0])
    act("two", [("python -m pytest", NO_IMPORT, 2), ("uv run python -m pytest", PASSES)])
    assert offered(repository, follow) == []


def test_another_project_is_no_evidence(home, tmp_path):
    stumble("one", 1)
    other = Work("two", tmp_path)
    other.prompt("Go.")
    other.run("go test ./...", NO_MODULE, 1)
    other.run("cd src && go test ./...", GO_PASSES)
    run(home, "sessions", "--all-projects")
    assert json.loads(run(home, "lesson", "suggest", "--json").stdout) == []


def test_a_folder_given_to_the_tool_is_the_same_remedy_as_a_cd(repository, follow):
    stumble("one", 1)
    log = Codex("two")
    log.prompt("Go.")
    log.call("exec_command", {"cmd": "go test ./cart"}, NO_MODULE, failed=True)
    log.call("exec_command", {"cmd": "go test ./cart", "workdir": str(Path.cwd() / "src")}, GO_PASSES)
    (found,) = offered(repository, follow)
    assert {each.worked for each in found.evidence} == {"cd src && go test ./...", "cd src && go test ./cart"}


def suggested(home):
    return json.loads(run(home, "lesson", "suggest", "--json").stdout)


def kept(home):
    return [each["text"] for each in json.loads(run(home, "lesson", "list", "--json").stdout)]


@pytest.mark.parametrize("words", [(), ("go.mod is in src/.",)])
def test_only_the_person_makes_a_lesson_of_it(home, words):
    stumble("one", 1)
    stumble("two", 2, "./cart")
    (offer,) = suggested(home)
    assert offer["text"].startswith("`go test ./...` fails here (go: cannot find main module")
    assert [each["worked"] for each in offer["evidence"]] == ["cd src && go test ./cart", "cd src && go test ./..."]
    assert offer["id"] in run(home, "lesson", "suggest").stdout and kept(home) == []
    assert run(home, "lesson", "accept", offer["id"], *words).returncode == 0
    assert kept(home) == [*words, offer["text"]][:1] and suggested(home) == []


def test_a_dismissed_one_stays_away_and_a_wrong_id_is_named(home):
    stumble("one", 1)
    stumble("two", 2)
    assert "no suggestion zzz" in run(home, "lesson", "dismiss", "zzz").stderr
    assert run(home, "lesson", "dismiss", *(each["id"] for each in suggested(home))).returncode == 0
    stumble("three", 3)
    assert suggested(home) == kept(home) == []


def test_a_deleted_conversation_is_no_evidence(home):
    stumble("one", 1)
    stumble("two", 2)
    run(home, "delete", suggested(home)[0]["conversations"][0], "--yes")
    assert suggested(home) == []


def test_a_secret_or_an_escape_in_a_command_does_not_reach_the_terminal(home):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    for name in ("one", "two"):
        act(
            name,
            [(f"python gen.py {token} \x1b]0;x\x07", NO_PYTHON, 127), (f"python3 gen.py {token} \x1b]0;x\x07", "")],
        )
    told = run(home, "lesson", "suggest").stdout
    assert "python3 gen.py [secret]" in told and token not in told and "\x1b" not in told


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        (NO_PYTHON, "zsh:1: command not found: python", True),
        ("Error: cannot open /tmp/a1x/lock after 30s", "Error: cannot open /tmp/b7z/lock after 12s", True),
        (failing("test_a"), failing("test_a"), True),
        (failing("test_a"), failing("test_b"), False),
        (NO_PYTHON, "zsh:1: command not found: go", False),
        ("=== 1 failed, 3 passed in 0.12s ===", "=== 1 failed, 3 passed in 0.12s ===", False),
        ("", "", False),
    ],
)
def test_an_error_is_known_again_in_a_later_conversation(repository, follow, first, second, is_same):
    for hour, output in enumerate((first, second)):
        log = Work(f"c{hour}")
        log.seconds = iter(range(1_780_000_000 + 3600 * hour, 1_790_000_000))
        log.prompt("Go.")
        log.run("make all", output, 1)
    follow()
    new, old = (repository.require(each.id) for each in session_list.newest_first(repository.db))
    found = [earlier.before(repository.db, each, *each.all(ToolCall)) for each in (old, new)]
    assert [each and each.session for each in found] == [None, old.id if is_same else None]
