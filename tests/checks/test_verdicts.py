import pytest

from tests.support.checks import failing_tests, verdict_on
from think_tui.checks.commands import read_command
from think_tui.checks.output import excerpt, failing_files, headline


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "verdict"),
    [
        ("go test", 1, "--- FAIL: TestA\npanic: listen tcp: bind: operation not permitted", "unknown"),
        ("vitest", 1, "Error: listen EPERM: operation not permitted 127.0.0.1", "unknown"),
        ("go test | tail", 0, "zsh:1: command not found: go", "unknown"),
        ("pytest a.py", 4, "ERROR: file or directory not found: a.py", "unknown"),
        ("mvn test", 1, "[INFO] BUILD FAILURE\n[ERROR] Plugin a could not be resolved: Unknown host a.test", "unknown"),
        ("go test", 1, "sh: 1: a: not found\n--- FAIL: TestA", "failed"),
        ("go test", 0, "FAIL is only logged", "passed"),
        ("bun test | tail", 0, "error: item 3\nbatch done, 2 failed\n 9 pass\n 0 fail", "passed"),
        ("go test | tail", 0, "ok  \ta\t0.1s\nFAIL\tb\t0.1s", "failed"),
        ("mise run lint | tail", 0, "[lint:go] 2 issues:", "failed"),
        ("go test", None, "--- FAIL: TestA", "failed"),
        ("go test", None, "PASS", "unknown"),
        ("pytest", 139, "", "failed"),
        ("pytest && git push", 1, "3 passed in 1s\nrejected", "unknown"),
        ("pytest | grep x", 1, "", "unknown"),
        ("pytest | grep x | head", 0, "", "unknown"),
        ("tsc | head", 0, "\n", "passed"),
        ("npm run lint | grep a.js || echo No issues", 0, "No issues", "unknown"),
        ("python repro.py", 1, "ValueError: no", "failed"),
        ("python repro.py", 0, "", "passed"),
        ("python repro.py | tail", 0, 'Traceback (most recent call last):\n  File "a.py", line 1', "unknown"),
        ("python repro.py | tail", 0, "", "unknown"),
        ("cat old.log | tail", 0, "--- FAIL: TestA", "unknown"),
        ("rg absent", 1, "", "unknown"),
        ("cat absent.py", 1, "cat: absent.py: No such file or directory", "unknown"),
    ],
)
def test_the_first_verdict_that_fits_wins(command, exit_code, output, verdict):
    assert verdict_on(read_command(command), exit_code, output) == verdict


# Written to each tool's format, and not recorded from a run.
@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("--- FAIL: TestAdd (0.00s)\n    --- FAIL: TestAdd/small (0.00s)", "TestAdd"),
        ("(fail) calc > adds numbers [0.12ms]", "adds numbers"),
        ("        FAIL [   0.004s] calc tests::test_add", "test_add"),
        ("CalcTest > testAdd() FAILED", "testAdd"),
        ("[  FAILED  ] Calc.Adds (0 ms)", "Adds"),
        ("  Failed Demo.CalcTests.Adds [3 ms]", "Adds"),
        ("rspec ./spec/calc_spec.rb:4 # Calc adds", "Calc adds"),
        ("CalcTest#test_add [calc_test.rb:5]:", "test_add"),
        ("1) Tests\\CalcTest::testAdd", "testAdd"),
    ],
)
def test_other_runners_name_their_tests(output, name):
    assert failing_tests(output) == (name,)
    assert verdict_on(read_command("make test | tail"), 0, output) == "failed"


def test_a_failure_is_kept_from_the_middle_of_a_long_run():
    passes = "".join(f"=== RUN   TestOk{n}\n--- PASS: TestOk{n} (0.00s)\n" for n in range(2000))
    failure = "    add_test.go:9: got 1, want 3\n\x1b[31m--- FAIL: TestAdd (0.00s)\x1b[0m\n"
    part = excerpt(f"{passes}{failure}{passes}FAIL\tcalc\t0.1s\n")
    assert "…\n    add_test.go:9: got 1, want 3\n--- FAIL: TestAdd (0.00s)\n…" in part
    assert part.endswith("FAIL\tcalc\t0.1s")
    assert failing_files(part) == ("add_test.go",)


def test_a_script_s_headline_is_its_exception():
    output = 'Traceback (most recent call last):\n  File "/usr/lib/python3.11/a.py", line 1\n  File "b.py", line 2\n'
    assert headline(f"{output}KeyError: 'a'\nbye") == "KeyError: 'a'"
    assert failing_files(output) == ("b.py",)
