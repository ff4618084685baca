"""`think-tui bisect`."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.live_agent import LiveAgent, files_in, think
from tests.support.processes import command, environment, spawned, wait_for
from tests.support.shop import CHECK, TIDY, make_repository, write_files
from think_tui.snapshots.git import Git
from think_tui.travel.culprits import command_to_offer

GREP = ("grep", "-q", "0.2", "shop.py")


def bisect(*words):
    """The search in a process of its own, since it takes over the signals."""
    return subprocess.run(
        command(Path.home() / ".think-tui", "bisect")[:-2] + list(map(str, words)),
        env=environment(),
        capture_output=True,
        text=True,
    )


def found(*words):
    ran = bisect("--json", *words)
    assert ran.stdout, ran.stderr
    return json.loads(ran.stdout)


@pytest.fixture
def broken(live):
    """The fourth of six calls breaks the check."""
    for number in range(1, 7):
        live.run(TIDY if number == 4 else f"echo {number} > n{number}.py")
    live.say()
    return live


def test_it_finds_the_call_in_few_runs_marks_it_and_touches_nothing(live, shop, tmp_path, monkeypatch):
    for number in range(1, 33):
        live.run(TIDY if number == 21 else f"echo {number} > n{number}.py")
    monkeypatch.setenv("TMPDIR", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    before = {each: each.stat().st_mtime_ns for each in shop.rglob("*")}
    ran = bisect("--json", "--", sys.executable, "-m", "unittest")
    result = json.loads(ran.stdout)
    assert (result["at"], result["subject"], result["files"], result["runs"]) == ("1.21", TIDY, ["shop.py"], 7)
    assert "Run 1 of about 7, the good end" in ran.stderr and ran.returncode == 0
    assert live.action(TIDY)["bisected"]["broke"].startswith("test_total")
    assert {each: each.stat().st_mtime_ns for each in shop.rglob("*")} == before and not os.listdir(scratch)


def test_a_line_for_the_shell_runs_in_the_copy_though_it_names_the_project(broken, shop):
    assert found("--", f"cd {shop} && {CHECK} 2>&1 | tail -1")["at"] == "1.4"


def test_it_runs_in_the_same_subfolder(broken, shop, monkeypatch):
    (agent := LiveAgent("c2")).shell("mkdir sub && echo ok > sub/state")
    agent.prompt("Go")
    agent.run("touch a")
    agent.run("echo no > sub/state")
    monkeypatch.chdir(shop / "sub")
    assert found("--", "grep", "ok", "state")["at"] == "1.2"


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["--", "true"], "passes at the bad end"),
        (["--", "false"], "fails at the good end"),
        (["--", "no-such-program"], "No such file"),
        (["--good", "1.5", "--", *GREP], "fails at the good end, 1.5"),
        (["--good", "1.5", "--bad", "1.2", "--", *GREP], "must come before"),
        (["--good", "end", "--", *GREP], "No file that snapshots hold differs"),
        (["--timeout", "0.2", "--", "sleep", "30"], "ran out of time at the good end"),
        (["--", "test -e n6.py && exit 1; test -e n1.py && exit 200; true"], "stops the search"),
        ([], "Give the command after --"),
    ],
)
def test_no_step_is_named_unless_the_good_end_passes_and_the_bad_end_fails(broken, words, told):
    ran = bisect(*words)
    assert (ran.returncode, ran.stdout) == (1, "") and told in ran.stderr
    assert not any("bisected" in each for each in broken.export()["actions"])


def test_points_that_cannot_be_tested_widen_the_answer(broken):
    result = found("--", "test -e n3.py && grep -q 0.2 shop.py && exit 125; grep -q 0.2 shop.py")
    assert result["at"] is None and [each["at"] for each in result["candidates"]] == ["1.3", "1.4"]


def test_a_hang_is_found_like_a_failure(broken):
    assert found("--timeout", "1", "--", "grep -q 0.2 shop.py || sleep 60")["at"] == "1.4"


def test_the_persons_own_edit_is_not_blamed_on_a_call(live):
    live.run("touch a")
    live.shell(TIDY)
    live.run("touch b")
    ran = bisect("--", *GREP)
    assert ran.returncode == 1 and "after a change outside any call" in ran.stdout


def test_what_one_run_leaves_does_not_reach_the_next(broken):
    assert (
        found("--", "test ! -e left && touch left && grep -q 0.2 shop.py && echo 0.2 >> tidy.py && echo x > shop.py")[
            "at"
        ]
        == "1.4"
    )


def test_ignored_files_are_there_and_writing_to_them_changes_only_the_copy(broken, shop):
    write_files(
        shop, {".git/info/exclude": "data/\ndist/\n.env\n", "data/rates": "1", "dist/old.js": "1", ".env": "A=1"}
    )
    broken.run("touch z")
    assert (
        found("--", "test -e .env -a -e data/rates -a ! -e dist && echo 2 > data/rates && grep -q 0.2 shop.py")["at"]
        == "1.4"
    )
    assert (shop / "data/rates").read_text() == "1"
    assert "lacks .git and dist" in bisect("--", "test", "-e", "dist").stderr


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_an_npm_project_with_node_modules_and_a_workspace():
    manifest = {"name": "shop", "workspaces": ["packages/*"], "scripts": {"test": "checker && node test.js"}}
    root = make_repository(Path.cwd(), {
        "package.json": json.dumps(manifest),
        "packages/rates/package.json": '{"name": "@shop/rates", "version": "1.0.0"}',
        "packages/rates/index.js": "exports.rate = 0.2\n",
        "test.js": "require('assert').equal(require('double')(require('@shop/rates').rate), 0.4)\n",
        ".gitignore": "node_modules\n",
    })  # fmt: skip
    subprocess.run(["npm", "install", "--offline", "--no-audit", "--no-package-lock"], check=True, capture_output=True)
    tool = "#!/usr/bin/env node\nrequire('fs').mkdirSync('node_modules/.cache/x', {recursive: true})\n"
    write_files(root / "node_modules", {"double/index.js": "module.exports = (x) => 2 * x", "double/cli.js": tool})
    (root / "node_modules/double/cli.js").chmod(0o755)
    (root / "node_modules/.bin").mkdir(exist_ok=True)
    (root / "node_modules/.bin/checker").symlink_to("../double/cli.js")
    (agent := LiveAgent()).prompt("Go")
    for each in ("touch a", "sed -i s/0.2/0.3/ packages/rates/index.js", "touch b"):
        agent.run(each)
    before = files_in(root)
    assert found("--", "npm", "test")["at"] == "1.2" and files_in(root) == before


FINDER = """import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, %r) if name == "shop" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("place", [".venv", "../outside"])
@pytest.mark.parametrize("how", ["path", "finder"])
def test_a_python_project_with_an_editable_install(place, how):
    files = {"src/shop/__init__.py": "", "src/shop/rates.py": "RATE = 0.2\n"}
    root = make_repository(Path.cwd(), files | {"tests/check.py": "from shop.rates import RATE\nassert RATE == 0.2\n"})
    venv.create(root / place, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": root / place}))
    by_finder = {"shop.pth": "import shop_finder\n", "shop_finder.py": FINDER % str(root / "src/shop/__init__.py")}
    write_files(packages, by_finder if how == "finder" else {"shop.pth": f"{root}/src\n"})
    (agent := LiveAgent()).prompt("Go")
    for each in ("touch a", "sed -i s/0.2/0.3/ src/shop/rates.py", "touch b", "touch c"):
        agent.run(each)
    program = f"{place}/bin/python" if place == ".venv" else (root / place).resolve() / "bin/python"
    assert "AssertionError" in agent.shell(f"{program} tests/check.py").stdout
    assert found("--", program, "tests/check.py")["at"] == "1.2"


def with_the_persons_work(shop):
    write_files(shop, {"mine/draft.py": "unsaved", ".env": "A=1", "run.log": "kept"})
    (shop / "shop.py").chmod(0o600)
    return files_in(shop)


def test_in_place_runs_in_the_users_tree_and_gives_all_of_it_back(broken, shop):
    before = with_the_persons_work(shop)
    assert found("--in-place", "--", "test -d .git -a -e run.log && grep -q 0.2 shop.py")["at"] == "1.4"
    assert files_in(shop) == before and (shop / "shop.py").stat().st_mode & 0o777 == 0o600
    assert think("why", "shop.py:1", "--json").json["at"] == "1.4"


def test_in_place_spares_an_ignored_file_that_stands_where_a_snapshot_has_one(live, shop):
    for each in ("echo old > made.txt", TIDY, "rm made.txt; echo made.txt >> .gitignore", "echo precious > made.txt"):
        live.run(each)
    live.say()
    before = files_in(shop)
    assert found("--in-place", "--", *GREP)["at"] == "1.2" and files_in(shop) == before
    assert b"precious\n" not in Git.private(live.place.folder).run("cat-file", "--batch-all-objects", "--batch")


def test_in_place_never_runs_under_a_working_agent(broken):
    broken.prompt("More.")
    assert "An agent is at work" in bisect("--in-place", "--", *GREP).stderr


@pytest.mark.parametrize("flags", [[], ["--in-place"]])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_however_it_is_ended_the_files_are_as_they_were(broken, shop, tmp_path, flags, number):
    before, started = with_the_persons_work(shop), tmp_path / "started"
    (scratch := tmp_path / "scratch").mkdir()
    words = [*command(broken.home, "bisect", *flags), "--", f"echo $$ > {started}; exec sleep 20"]
    with spawned(words, env=environment(TMPDIR=str(scratch)), stderr=subprocess.PIPE) as process:
        sleeper = int(wait_for(lambda: started.exists() and started.read_text()))
        assert (files_in(shop) != before) == bool(flags)
        process.send_signal(number)
        code = process.wait()
    if number == signal.SIGKILL:
        if not flags:
            os.kill(sleeper, signal.SIGKILL)
        wait_for(lambda: not broken.place.is_on_loan)
    else:
        assert code == 130 and not os.listdir(scratch) and not Path(f"/proc/{sleeper}").exists()
    assert files_in(shop) == before


@pytest.mark.parametrize(
    ("logged", "offered"),
    [
        (f"{CHECK} 2>&1 | tail -5", CHECK),
        (f"export A=1 && {TIDY} && cd . && B='x y' {CHECK}; git status", f"export A=1 && cd . && B='x y' {CHECK}"),
    ],
)
def test_only_the_failing_check_of_a_logged_command_is_offered(live, repository, logged, offered):
    live.shell(TIDY)
    live.run(logged)
    (step,) = repository.require(live.session).story.steps.values()
    assert shlex.split(command_to_offer(step)) == shlex.split(offered)


@pytest.mark.parametrize("leaving", ["echo local.cfg >> .gitignore", "head -c 3000000 /dev/zero >> local.cfg"])
def test_a_needed_file_that_leaves_the_snapshots_is_still_in_the_copy(live, shop, leaving):
    for each in ("echo 1 > local.cfg; echo K=real > .env", leaving, "touch a", TIDY):
        live.run(each)
    assert found("--good", "1.2", "--", "echo K= > .env; test -e local.cfg && grep -q 0.2 shop.py")["at"] == "1.4"
    assert (shop / ".env").read_text() == "K=real\n"


def test_in_place_puts_back_what_the_command_changed_and_keeps_that_version(broken, shop):
    write_files(shop, {"tidy.py": "uncommitted"})
    before = files_in(shop)
    ran = bisect(
        "--in-place", "--", "grep -q 0.2 shop.py; r=$?; echo mine >> shop.py; cp shop.py test_shop.py; exit $r"
    )
    assert "after 1.4" in ran.stdout and files_in(shop) == before
    rescued = Path(ran.stderr.rpartition("Those versions are in ")[2].strip())
    assert (rescued / "shop.py").read_text().endswith("mine\n") and (rescued / "test_shop.py.1").exists()
    assert all(each.conversation for each in broken.snapshots)


def test_during_an_in_place_search_nothing_is_pruned_or_stored_and_an_agent_gets_the_tree_back(broken, shop, tmp_path):
    before, started = with_the_persons_work(shop), tmp_path / "started"
    words = [*command(broken.home, "bisect", "--in-place"), "--", f"touch {started}; exec sleep 20"]
    with spawned(words, stderr=subprocess.PIPE) as process:
        wait_for(started.exists)
        (broken.home / "config.toml").write_text("[snapshots]\nmax_mb = 1")
        Path(broken.place.file("ballast")).write_bytes(os.urandom(2_000_000))
        assert "has not given the files back" in think("snapshots", "--prune").err
        (broken.home / "config.toml").unlink()
        broken.hook("SessionEnd")
        assert "in-place bisect" in broken.snapshots[-1].gap and files_in(shop) != before
        broken.prompt("More.")
        assert b"An agent has begun to work" in process.stderr.read() and files_in(shop) == before


def test_in_place_spares_a_file_that_grew_large_in_a_deleted_conversation(live, shop):
    for each in ("echo 1 > data.csv", TIDY):
        live.run(each)
    live.say()
    (other := LiveAgent("c2")).prompt("Go")
    other.run("head -c 3000000 /dev/zero >> data.csv")
    other.say()
    think("delete", other.session, "--yes")
    before = files_in(shop)
    assert found("--in-place", "--session", live.session, "--", *GREP)["at"] == "1.2" and files_in(shop) == before
