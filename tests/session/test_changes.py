"""The one list of net changes, from a log to the JSON export."""

import difflib
import random
import subprocess
from pathlib import Path

import pytest

from tests.support.agent import exports
from tests.support.files import bring_in
from tests.support.hooked import git
from tests.support.work import Work
from think_tui.session.net_diff import NetDiff
from think_tui.session.review_order import review_order


def statuses(document):
    return {each["path"]: each["status"] for each in document["changes"]}


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["sed -i s/a/b/ cart.py", "cat > new.py <<'E'\nx = 1\nE"], {"cart.py": "modified", "new.py": "added"}),
        (["cd web && rm old.js", "git mv a.py b.py"], {"web/old.js": "deleted", "b.py": "renamed"}),
        (["rm -rf legacy node_modules /tmp/x"], {"legacy/": "deleted"}),
        (["go get example.com/pty@v1 2>&1 | tail"], {"go.mod": "modified", "go.sum": "modified"}),
        (["cd web && npm install -D vitest"], {"web/package.json": "modified"}),
        (["uv add httpx", "cargo remove rand"], {"pyproject.toml": "modified", "Cargo.toml": "modified"}),
        (["npm install 2>&1", "npm i -g tsx", "pnpm --filter web add zod", "cd /tmp/x && uv add httpx"], {}),
        (["echo x > probe.py", "rm probe.py"], {}),
        (["mv a.py b.py", "mv b.py a.py"], {}),
        (["sed -i s/a/b/ cart.py tax.py", "git restore tax.py"], {"cart.py": "modified"}),
        (["sed -i s/a/b/ cart.py", "git stash"], {}),
        (["sed -i s/a/b/ cart.py", "git stash", "git stash pop"], {"cart.py": "modified"}),
        (["sed -i s/a/b/ cart.py", "git commit -am Cart", "git reset --hard"], {"cart.py": "modified"}),
    ],
)
def test_commands_that_plainly_change_files(work, exported, commands, expected):
    for command in commands:
        work.run(command)
    assert statuses(exported()) == expected


def test_a_command_that_failed_is_not_known_to_have_changed_anything(work, exported):
    work.run("cd nowhere && rm cart.py", "cd: nowhere: No such file or directory", 1)
    assert statuses(exported()) == {}


def test_the_persons_own_changes_are_not_the_agents(work, exported):
    work.run("git status --short", " M theirs.py")
    work.run("./generate")
    work.run("git status --short", " M theirs.py\n M made.py")
    work.run("git add made.py && git commit -m Generate", "[main abc1234] Generate\n 1 file changed")
    document = exported()
    assert statuses(document) == {"made.py": "modified"}
    assert [(each["hash"], each["subject"]) for each in document["commits"]] == [("abc1234", "Generate")]


def test_the_clients_diff_of_a_command_counts_but_not_that_of_a_pull(work, exported):
    def diff(name, *lines, **more):
        hunk = {"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": lines}
        return {"filePath": f"/srv/shop/{name}", "hunks": [hunk], **more}

    files = [diff("a.py", "-x", "+y"), diff("new.py", "+z", created=True), diff("old.py", "-w", deleted=True)]
    work.detailed("Bash", {"command": "./codemod"}, bashEditDiff={"files": files, "changedFiles": ["/srv/shop/b.py"]})
    work.detailed("Bash", {"command": "git pull"}, bashEditDiff={"files": [diff("theirs.py", "-x", "+y")]})
    assert sorted(tuple(each.values()) for each in exported()["changes"]) == [
        ("a.py", "modified", 1, 1),
        ("b.py", "modified", None, None),
        ("new.py", "added", 1, 0),
        ("old.py", "deleted", 0, 1),
    ]


@pytest.mark.parametrize("has_own_log", [False, True])
def test_a_subagents_inline_calls_count_unless_it_has_a_log(work, exported, has_own_log):
    arguments = {"file_path": "/srv/shop/tax.py", "old_string": "a", "new_string": "b"}
    blocks = {
        "assistant": {"type": "tool_use", "id": "t", "name": "Edit", "input": arguments},
        "user": {"type": "tool_result", "tool_use_id": "t", "content": "Updated."},
    }
    for role, block in blocks.items():
        inner = {"type": role, "uuid": role, "message": {"content": [block]}}
        data = {"type": "agent_progress", "agentId": "scout", "message": inner}
        work.write({"type": "progress", "sessionId": "c1", "uuid": next(work.ids), "data": data})
    if has_own_log:
        (folder := work.path.with_suffix("") / "subagents").mkdir(parents=True)
        (folder / "agent-scout.jsonl").touch()
    assert statuses(exported()) == ({} if has_own_log else {"tax.py": "modified"})


def test_paths_are_from_the_worktree_that_holds_them(home, repository, tmp_path):
    (project := tmp_path / "shop").joinpath("web").mkdir(parents=True)
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "First")
    git(project, "worktree", "add", str(tmp_path / "side"))
    (log := Work(project=project / "web")).prompt("Go.")
    log.edit("app.js", "a", "b")
    log.run(f"sed -i s/a/b/ ../top.py {tmp_path}/side/tax.py {tmp_path}/elsewhere.py")
    bring_in(home, log.path)
    assert list(statuses(exports(repository)[0])) == ["web/app.js", "top.py", "tax.py"]


def test_each_file_to_review_says_why_it_comes_first(work, exported, repository):
    work.edit("README.md", "a", "b\n" * 50)
    work.edit("large.py", "a", "b\n" * 9)
    work.edit("small.py", "a", "b")
    work.tests("test_total")
    work.edit("tests/test_cart.py", "== 1", "== 2")
    work.run("sed -i s/a/b/ blind.py seen.py && rm tests/test_tax.py")
    work.run("cat seen.py")
    work.tests()
    work.edit("late.py", "a", "b")
    session = repository.require(exported()["session"]["id"])
    assert [(change.path, reason) for change, reason in review_order(session, session.story.work)] == [
        ("tests/test_tax.py", "a test file, deleted"),
        ("tests/test_cart.py", "edited after it failed"),
        ("blind.py", "changed by a command, never read again"),
        ("late.py", "changed after the tests"),
        *((path, "") for path in ("large.py", "small.py", "seen.py", "README.md")),
    ]


def changed(chance, lines, fresh):
    start = chance.randrange(len(lines) + 1)
    return [*lines[:start], *(next(fresh) for _ in range(chance.randrange(4))), *lines[start + chance.randrange(4) :]]


def hunks(before, after):
    return "\n".join(list(difflib.unified_diff(before, after, lineterm=""))[2:])


@pytest.mark.parametrize("seed", range(40))
def test_composed_edits_have_the_counts_of_one_diff_from_first_to_last(seed):
    chance, fresh = random.Random(seed), (f"line number {at}" for at in range(10_000))
    versions, diff = [[next(fresh) for _ in range(40)]], NetDiff()
    for call in range(chance.randint(1, 12)):
        is_undo = len(versions) > 1 and chance.random() < 0.25
        versions.append(versions[-2] if is_undo else changed(chance, versions[-1], fresh))
        diff.take(hunks(*versions[-2:]), call)
    first, last = set(versions[0]), set(versions[-1])
    assert diff.counts == (len(last - first), len(first - last))


@pytest.mark.parametrize("seed", range(40))
def test_the_files_are_those_that_git_sees_after_the_same_commands(home, repository, tmp_path, seed):
    chance, fresh = random.Random(seed), iter(range(100))
    (project := tmp_path / "shop").mkdir()
    for name in "abcdef":
        (project / f"{name}.py").write_text(f"{name}\n")
    git(project, "init")
    git(project, "add", ".")
    git(project, "commit", "-m", "First")
    (log := Work(project=Path(project))).prompt("Go.")
    for _ in range(10):
        name, new = chance.choice(sorted(each.name for each in project.glob("*.py"))), f"n{next(fresh)}.py"
        forms = [f"sed -i 's/$/x/' {name}", f"echo y >> {name}", f"echo z > {new}", f"mv {name} {new}", f"rm {name}"]
        forms += [f"git mv {name} {new}", f"git rm -f {name}"]
        command = chance.choice([*forms[: 7 if len(list(project.glob("*.py"))) > 1 else 4], "git restore ."])
        done = subprocess.run(command, shell=True, cwd=project, capture_output=True, text=True, check=False)
        log.run(command, done.stdout + done.stderr, done.returncode)
    bring_in(home, log.path)
    listed = {name for each in exports(repository)[0]["changes"] for name in (each["path"], each.get("from")) if name}
    git(project, "add", "--all")
    words = ["git", "diff", "--cached", "--name-only", "--no-renames"]
    assert listed == set(subprocess.check_output(words, cwd=project, text=True).split())
