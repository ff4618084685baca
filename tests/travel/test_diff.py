"""`think-tui diff`."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.live_agent import LiveAgent, files_in, think
from tests.support.shop import TIDY, git
from tests.support.work import Work

NAMES = (
    "a",
    "b.py",
    "d",
    "d/a",
    "d/e/f",
    "with space",
    "é漢",
    'q"uote\\',
    "-dash",
    "new\nline",
    "*",
    os.fsdecode(b"\xff"),
)
TEXTS = (
    b"",
    b"one\ntwo\nthree\n",
    b"one\ntwo\nthree",
    b"one\r\ntwo\r\n",
    b"\0\1\2" * 50,
    b"\xff\xfe\n",
    b"-- a\n++ b\n",
)


def clear_the_way(root, path):
    for each in (*reversed(path.relative_to(root).parents[:-1]), path.relative_to(root)):
        place = root / each
        if place.is_symlink() or place.is_file():
            place.unlink()
    shutil.rmtree(path, ignore_errors=True)
    path.parent.mkdir(parents=True, exist_ok=True)


def operate(root, chance):
    path, there = root / chance.choice(NAMES), sorted(files_in(root).keys() - {".gitignore"})
    old = root / chance.choice(there) if there else None
    kind = chance.choice(["write", "write", "link", "append", "remove", "move", "mode"] if old else ["write"])
    if kind in ("write", "link"):
        clear_the_way(root, path)
        path.write_bytes(chance.choice(TEXTS)) if kind == "write" else path.symlink_to(
            chance.choice(("shop.py", "missing", "."))
        )
    elif kind == "remove":
        old.unlink()
    elif kind == "move":
        old.rename(aside := root.parent / "aside")
        clear_the_way(root, path)
        aside.rename(path)
    elif not old.is_symlink():
        old.chmod(old.stat().st_mode ^ 0o111) if kind == "mode" else old.write_bytes(
            old.read_bytes() + chance.choice(TEXTS)
        )


@pytest.mark.parametrize("seed", range(int(os.environ.get("EXAMPLES", "60")) // 10))
def test_the_patch_between_two_points_turns_one_tree_into_the_other(live, shop, tmp_path, seed):
    chance, trees = random.Random(seed), {}

    def keep(point):
        trees[point] = shutil.copytree(shop, tmp_path / point, symlinks=True, ignore=shutil.ignore_patterns(".git"))

    for number in range(1, 9):
        keep(f"1.{number}")
        begun = live.begin_command("./anything")
        for _ in range(chance.randint(0, 4)):
            operate(shop, chance)
        live.end_call(begun)
    keep("end")
    for first, last in [("1.1", "end"), *(chance.sample(sorted(trees), 2) for _ in range(6))]:
        copy = shutil.copytree(trees[first], tmp_path / "copy", symlinks=True)
        # Git holds no empty folder.
        subprocess.run(["find", copy, "-mindepth", "1", "-type", "d", "-empty", "-delete"], check=True)
        patch = think("diff", first, last)
        git(copy, "apply", "--allow-empty", feed=patch.raw)
        assert (patch.code, files_in(copy)) == (0, files_in(trees[last])), patch.err
        shutil.rmtree(copy)
    start, end = files_in(trees["1.1"]), files_in(shop)
    differing = {each for each in start.keys() | end.keys() if start.get(each) != end.get(each)}
    listed = {name for each in live.export()["changes"] for name in (each["path"], each.get("from")) if name}
    assert listed >= {each.encode(errors="surrogatepass").decode() for each in differing if each != NAMES[-1]}


def test_points_steps_paths_and_the_summary(live, shop, monkeypatch):
    live.run("mkdir src && echo 1 > src/a.py", "First the module.")
    live.run("cat shop.py")
    live.run(TIDY, "Then the rate.")
    live.say()
    live.shell("echo 1 > mine.py")
    live.prompt("And the docs.")
    live.run("echo 1 > docs.md")
    live.say()
    live.shell("echo 1 > afterwards.py")
    live.hook("SessionEnd")

    def named(*words):
        return [line.split()[0] for line in think("diff", "--stat", *words).out.splitlines() if "|" in line]

    assert named() == ["docs.md", "mine.py", "shop.py", "src/a.py"]
    assert named("2", "3") == named("start", "2.2") == named("--", "src") == named("--", "src/*.py") == ["src/a.py"]
    assert named("3", "4") == named("3.1", "4") == ["shop.py"] and named("4", "5") == ["mine.py"]
    assert named("5") == ["docs.md"] and named("end") == []
    monkeypatch.chdir(shop / "src")
    assert named("--session", "latest", "--", "a.py", "../docs.md") == ["docs.md", "src/a.py"]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["soon"], "is no point"),
        (["99"], "has no step 99"),
        (["1.9"], "step 1 has 1 call"),
        (["1.0"], "no call 1.0"),
        (["9" * 5000], "is no point"),
        (["--", "/elsewhere"], "lies outside"),
    ],
)
def test_a_wrong_point_or_path_is_named(live, words, told):
    live.run(TIDY)
    ran = think("diff", *words)
    assert (ran.code, ran.out) == (1, "") and told in ran.err


def test_without_snapshots_the_logs_diffs_make_a_patch_that_applies(shop):
    log = Work()
    log.prompt("Go")
    hunk = {"oldStart": 1, "oldLines": 4, "newStart": 1, "newLines": 4}
    hunk["lines"] = ["-RATE = 0.2", "+RATE = 0.5", " ", " ", " def total(net):"]
    log.detailed("Edit", {"file_path": f"{shop}/shop.py"}, filePath=f"{shop}/shop.py", structuredPatch=[hunk])
    log.call("Write", {"file_path": f"{shop}/new.py", "content": "A = 1\n"})
    log.run("sed -i s/a/b/ tidy.py")
    patch = think("diff")
    assert "only what its log shows" in patch.err and "lacks changes to 1 file: tidy.py" in patch.err
    git(shop, "apply", feed=patch.raw)
    assert Path("new.py").read_text() == "A = 1\n" and "0.5" in Path("shop.py").read_text()
    assert "shop.py" not in think("diff", "1.2", "--stat").out


def test_a_thinking_session_has_no_diff(agent):
    agent.think("Only words.")
    assert "no agent's conversation" in think("diff").err


def test_each_conversation_has_its_own_ends(live):
    live.run(TIDY)
    live.say()
    (later := LiveAgent("c2")).prompt("Go")
    later.run("touch a")
    assert "shop.py" not in think("diff").out and "a/a" not in think("diff", "--session", live.session).out
