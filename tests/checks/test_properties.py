import random
import subprocess
import sys

import pytest

from tests.checks.test_real_output import RUNS, load
from tests.support.checks import failing_tests, verdict_on
from think_tui.checks.commands import read_command
from think_tui.checks.output import excerpt, failing_files, headline

MARKS = [*"'\"`\\()&|;<>#\n\r\t =\x00\x1b\ud800é…", "$(", "<<E\n", "E\n", "&&", "2>&1", "\x1b[31m", "--", "-e", "-c"]
WORDS = ["pytest", "bash -c", "env", "git", "grep", "diff", "find", "sed -n", "cat", "npm run", "A=1", "a/", "''"]
COMMANDS = [read_command(text) for text in ("pytest", "pytest | tail", "tsc | tail", "./a && ls")]


def readings(output):
    verdicts = [verdict_on(command, code, output) for command in COMMANDS for code in (0, 1, None)]
    return verdicts, failing_tests(output), failing_files(output), headline(output)


@pytest.mark.parametrize("seed", range(10))
def test_the_telling_part_says_what_the_whole_says(seed):
    chance = random.Random(seed)
    real = [line for run in RUNS for line in load(run)[2].splitlines()]
    for _ in range(12):
        makers = [
            lambda: chance.choice(real),
            lambda: "".join(chance.choices(MARKS, k=9)),
            lambda: f"--- FAIL: Test{chance.randrange(99)} {'x' * chance.randrange(400)}",
            lambda: f"a{chance.randrange(99)}.go:1:2: {'y' * chance.randrange(400)}",
            lambda: chance.choice(["PASS", "sh: 1: a: not found", "listen EPERM", "FAIL"]) + " z" * 200,
        ]
        chosen = chance.choices(chance.sample(makers, chance.randint(1, 5)), k=chance.choice([1, 5, 30, 200]))
        output = "\n".join(make() for make in chosen)
        part = excerpt(output)
        assert len(part) <= 4000
        assert "\x1b" not in part
        assert readings(part) == readings(output)


@pytest.mark.parametrize("seed", range(5))
def test_any_text_reads_as_a_command(seed):
    chance = random.Random(seed)
    for _ in range(1000):
        text = chance.choice(["", " "]).join(chance.choices(MARKS + WORDS * 2, k=chance.randrange(12)))
        read = read_command(text)
        assert read.is_check or not read.runs_tests
        assert read.kind != "command" or (read.paths, read.pattern) == ((), None)
        assert read_command(f"go vet\n{text}").is_check


@pytest.mark.parametrize("piece", ["'", '"$(cat <<E\n', "$(", "<<E\n", "env ", "a;", "\\", "\x1b[", " ", "1"])
def test_a_huge_unfinished_text_is_read(piece):
    text = piece * (50_000 // len(piece))
    assert read_command(f"go vet && {text}").key == "go vet"
    assert failing_tests(excerpt(f"{text}\n--- FAIL: TestA")) == ("TestA",)


def test_importing_reads_no_rules():
    code = "import sys, think_tui.checks.output as _; sys.exit('tomllib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
