"""Each file in `outputs/` is a real run on a tiny project: the command, its exit code, and what it printed."""

from pathlib import Path

import pytest

from tests.support.checks import failing_tests, verdict_on
from think_tui.checks.commands import read_command
from think_tui.checks.output import excerpt, failing_files, headline

OUTPUTS = Path(__file__).parent / "outputs"
RUNS = sorted(path.stem for path in OUTPUTS.glob("*.txt"))
# These print their summary before the details, so ten lines do not reach it.
CUT_OFF = {"node-failed", "mocha-failed"}
# The test that fails, the file that is named, and a piece of the headline.
FAILURES = {
    "bash": (None, "run.sh", "syntax error"),
    "bats": ("adds numbers", "calc.bats", "adds numbers"),
    "bats-pretty": ("adds numbers", "calc.bats", "adds numbers"),
    "biome": (None, "calc.js", "noDebugger"),
    "cargo-build": (None, "src/lib.rs", "mismatched types"),
    "cargo-check": (None, "src/lib.rs", "mismatched types"),
    "cargo-clippy": (None, "src/lib.rs", "unneeded `return`"),
    "cargo-test": ("test_add", "src/lib.rs", "test_add"),
    "cargo-test-quiet": ("test_add", "src/lib.rs", "test_add"),
    "dotnet-build": (None, "/project/Calc.cs", "CS0029"),
    "dotnet-test": ("Adds", "/project/CalcTests.cs", "Adds"),
    "go-test": ("TestAdd", "cart_test.go", "TestAdd"),
    "gradle-compile": (None, "/project/src/main/java/Calc.java", "incompatible types"),
    "gradle-test": ("testAdd", "CalcTest.java", "testAdd"),
    "eslint": (None, "/project/calc.js", "no-debugger"),
    "flake8": (None, "typed.py", "F401"),
    "gcc": (None, "calc.c", "undeclared"),
    "javac": (None, "src/main/java/Calc.java", "incompatible types"),
    "jest": ("adds numbers", "calc.test.js", "adds numbers"),
    "make": (None, "calc.c", "undeclared"),
    "maven-compile": (None, "/project/src/main/java/Calc.java", "incompatible types"),
    "maven-test": ("testAdd", "CalcTest.java", "testAdd"),
    "mocha": ("adds numbers", "calc.test.js", "adds numbers"),
    "mypy": (None, "typed.py", "Incompatible types"),
    "node": ("adds numbers", "/project/n.test.js", "adds numbers"),
    "npm": ("adds numbers", "/project/n.test.js", "adds numbers"),
    "pyright": (None, "/project/typed.py", "not assignable"),
    "pytest": ("test_add", "test_calc.py", "test_add - AssertionError"),
    "pytest-collect": (None, "broken_test.py", "No module named"),
    "pytest-quiet": ("test_add", "test_calc.py", "test_add - AssertionError"),
    "ruff": (None, "typed.py", "F401"),
    "shellcheck": (None, "run.sh", "SC2086"),
    "shellcheck-gcc": (None, "run.sh", "SC2086"),
    "tsc": (None, "calc.ts", "TS2322"),
    "unittest": ("test_add", "/project/test_calc.py", "test_add"),
    "vitest": ("adds numbers", "calc.test.js", "adds numbers"),
}


def load(run):
    command, status, output = (OUTPUTS / f"{run}.txt").read_text(encoding="utf-8").split("\n", 2)
    return command.removeprefix("$ "), int(status.removeprefix("exit ")), output


@pytest.mark.parametrize("run", RUNS)
def test_the_verdict_is_the_same_behind_a_pipe(run):
    command, exit_code, output = load(run)
    verdict = run.rpartition("-")[2]
    piped = read_command(f"{command} 2>&1 | tail")
    assert piped.is_check
    assert verdict_on(read_command(command), exit_code, output) == verdict
    assert verdict_on(piped, 0, "\n".join(output.splitlines()[-20:])) == verdict
    assert verdict_on(piped, 0, excerpt(output)) == verdict
    assert verdict_on(piped, 0, "\n".join(output.splitlines()[-10:])) == ("unknown" if run in CUT_OFF else verdict)


@pytest.mark.parametrize("tool", FAILURES)
def test_a_failure_names_its_test_and_file(tool):
    test, file, piece = FAILURES[tool]
    output = load(f"{tool}-failed")[2]
    for text in (output, excerpt(output)):
        assert failing_tests(text) == ((test,) if test else ())
        assert file in failing_files(text)
        assert piece in headline(text)


@pytest.mark.parametrize("tool", FAILURES)
def test_a_pass_names_nothing_and_keeps_little(tool):
    output = load(f"{tool}-passed")[2]
    assert failing_tests(output) == failing_files(output) == ()
    assert len(excerpt(output).splitlines()) <= 10
