import pytest

from think_tui.checks.commands import read_command


@pytest.mark.parametrize(
    "command",
    [
        "pytest tests/a.py",
        "pytest -v tests/a.py 2>&1 | tail -20",
        "cd app && CI=1 timeout 60 uv run --extra test python -m pytest -q tests/a.py",
        "env A='b c' .venv/bin/pytest 'tests/a.py' > out.txt; cat out.txt",
        "mise exec -- pytest \\\n  tests/a.py # again",
        "bash -lc 'pytest tests/a.py | head'",
        "(cd app && pytest tests/a.py) || true",
        "cat > a.py <<'END'\ngo test it's\nEND\npytest tests/a.py",
    ],
)
def test_a_key_stays_the_same_however_the_check_is_run(command):
    read = read_command(command)
    assert (read.kind, read.key, read.is_check, read.runs_tests) == ("command", "pytest tests/a.py", True, True)


@pytest.mark.parametrize(
    "command",
    [
        "go test ./...",
        "npx vitest run",
        "pnpm --filter web test",
        "npm run test:unit",
        "yarn workspace web jest",
        "fnm exec --using=24 -- corepack pnpm exec mocha",
        "node --import tsx --test",
        "bun test",
        "python3 -m unittest",
        "docker compose exec -T web pytest",
        "cargo +nightly nextest run",
        "./mvnw -q clean verify",
        "./gradlew :app:test",
        "make lint test",
        "just test",
        "mise run test:ci",
        "dotnet test",
        "ctest",
        "bundle exec rspec",
        "vendor/bin/phpunit",
    ],
)
def test_test_runners(command):
    assert read_command(command).is_check
    assert read_command(command).runs_tests


@pytest.mark.parametrize(
    "command",
    [
        "go vet ./...",
        "golangci-lint run",
        "pnpm tsc --noEmit",
        "bunx biome check .",
        "bun run typecheck",
        "ruff format --check",
        "cargo test --no-run",
        "mvn package -DskipTests",
        "./gradlew compileJava",
        "make -j 4",
        "cmake --build out",
        "php -l a.php",
    ],
)
def test_checks_that_run_no_tests(command):
    assert read_command(command).is_check
    assert not read_command(command).runs_tests


@pytest.mark.parametrize(
    "command",
    [
        "echo 'a && pytest'",
        "git commit -m 'go test; make'",
        'git commit -m "$(cat <<\'EOF\'\nSay "hi\npytest passes (mostly\nEOF\n)"',
        "python - <<EOF\npytest\nEOF",
        "pip install pytest",
        "npm install test",
        "make clean",
        "ruff format .",
        "pytest --version",
        "command -v pytest",
        "test -f a",
        "cat a > b",
        "cat a | tee b",
        "sed -i s/a/b/ a",
        "sed -n -i 1p a",
        "find . -delete",
        "find . | xargs rm",
        "ls && rm a",
        "ls $(rm a)",
        "",
    ],
)
def test_what_neither_checks_nor_merely_looks(command):
    read = read_command(command)
    assert (read.kind, read.is_check, read.paths) == ("command", False, ())


@pytest.mark.parametrize(
    ("command", "kind", "paths", "pattern"),
    [
        ("cd src && cat a.py 'b c.py' 2>/dev/null", "read", ("a.py", "b c.py"), None),
        ("sed -n '1,9p' a.py; echo ---; head -n 5 b.py", "read", ("a.py", "b.py"), None),
        ("nl -ba a.py | sed -n 1,9p", "read", ("a.py",), None),
        ("git -C x diff main..HEAD -- src", "read", ("src",), None),
        ("git show HEAD:a.py", "read", ("a.py",), None),
        ("git log -n 5 origin/main", "read", (), None),
        ('rg -n -g "*.py" -A 3 "a|pytest" src tests | head', "search", ("src", "tests"), "a|pytest"),
        ("grep -r -e a -e b .", "search", (".",), "a|b"),
        ("cat a.log | grep -i slow", "search", ("a.log",), "slow"),
        ("rg --files src", "search", ("src",), None),
        ("find src -name '*.go' | sort", "search", ("src",), "*.go"),
    ],
)
def test_a_look_names_its_paths_and_pattern(command, kind, paths, pattern):
    assert read_command(command)[:3] == (kind, paths, pattern)


@pytest.mark.parametrize("program", ["pytest", "python repro.py"])
@pytest.mark.parametrize(
    ("shape", "is_masked", "is_last"),
    [
        ("cd a; X 2>&1\n", False, True),
        ("X | tail", True, True),
        ("X || true", True, False),
        ("X; echo $?", True, False),
        ("X\nls", True, False),
        ("X &", True, True),
        ("X && git log | head", False, False),
        ("X && echo yes || echo no", True, False),
        ("set -o pipefail; X | tail", False, True),
        ("set -euo pipefail\nX | tail\nls", False, False),
        ("bash -o pipefail -c 'X | tail'", False, True),
        ("(X; ) | tail", True, True),
        ("set -o pipefail; X | tail; ls", True, False),
    ],
)
def test_whether_the_exit_code_is_the_check_s_own(program, shape, is_masked, is_last):
    read = read_command(shape.replace("X", program))
    assert (read.key, read.is_masked, read.is_last) == (program, is_masked, is_last)


def test_a_key_holds_every_check_and_what_it_runs_on():
    assert read_command("gofmt -w . && go vet ./a && go test -v ./b").key == "go vet ./a && go test ./b"
    assert read_command("npm run test -- --verbose").key == read_command("npm test").key
    assert read_command("python -m app.repro -v").key == "python -m app.repro"
