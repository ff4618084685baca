"""What a snapshot holds, whatever the repository is like."""

import os
import shutil
import stat
import time
from pathlib import Path

import pytest

from tests.support.live_agent import LiveAgent, files_in, python, think
from tests.support.processes import wait_for
from tests.support.shop import TIDY, git, make_repository, write_files
from think_tui.checks.plain_reads import only_reads
from think_tui.snapshots import recording
from think_tui.snapshots.git import Git
from think_tui.snapshots.left_out import LARGEST_FILE, holds_secrets


def stored(agent, at=-1):
    """The files of a snapshot, with their bytes."""
    ours, tree = Git.private(agent.place.folder), agent.snapshots[at].tree
    return {
        each: ours.run("cat-file", "blob", f"{tree}:{each}")
        for each in ours.paths("ls-tree", "-r", "--name-only", tree)
    }


def test_snapshots_enclose_each_call_that_may_write_and_mark_the_turn(live):
    live.call("Read", {"file_path": "shop.py"})
    live.run("cat shop.py | grep RATE")
    live.run(TIDY)
    live.say()
    assert [each.moment for each in live.snapshots] == ["boundary", "before", "after", "boundary"]
    assert b"0.2" in stored(live, 1)["shop.py"] and b"0.3" in stored(live, 2)["shop.py"]
    assert stat.S_IMODE(os.stat(live.place.folder).st_mode) == 0o700


@pytest.mark.parametrize(
    "command",
    [
        "cat a",
        "rg -n 'a|b' src | head -5",
        "cd x && git log -3; ls",
        "sed -n '1,20p' a 2>/dev/null",
        "find . -name '*.py'",
    ],
)
def test_a_plain_read_is_known(command):
    assert only_reads(command)


@pytest.mark.parametrize(
    "command",
    [
        *("cat a > b", "cat a | tee b", "ls $(rm a)", 'echo "`rm a`"', "sed -n -i 1p a", "sed -n 'w b' a", "ls & rm a"),
        *(
            "find . -delete",
            "find . '-exec' rm {} +",
            "git checkout a",
            "git diff --output=b",
            "sort -uo a a",
            "ls\nrm a",
        ),
        *(
            "ls || rm a",
            "cat 'a",
            "A=1 ./cat",
            "ls # it's\nrm a # 'x",
            "cat <(rm a)",
            'echo "\\"" ; rm a ; echo "\\""',
            "git -c alias.diff=x diff",
        ),
    ],
)
def test_what_may_write_is_no_plain_read(command):
    assert not only_reads(command)


def test_the_users_repository_is_the_same_before_and_after(shop):
    (shop / "shop.py").write_text("stashed")
    git(shop, "stash", "-q")
    write_files(shop, {"staged.py": "1", ".git/hooks/post-index-change": "#!/bin/sh\ntouch .git/hook-ran\n"})
    git(shop, "add", "staged.py")
    (shop / ".git/hooks/post-index-change").chmod(0o755)
    os.utime(shop / "tidy.py", (1, 1))

    def state():
        return {
            each: (each.is_file() and each.read_bytes(), each.stat().st_mtime_ns) for each in (shop / ".git").rglob("*")
        }

    before, agent = state(), LiveAgent()
    agent.prompt("Go")
    agent.run(TIDY)
    agent.say()
    for words in (["diff"], ["why", "shop.py:1"], ["snapshots", "--prune"], ["doctor"]):
        think(*words)
    for flags in ([], ["--in-place"]):
        assert think("bisect", *flags, "--", "grep", "-q", "0.2", "shop.py").code == 0
    assert state() == before


def test_old_snapshots_outlast_the_users_gc_and_even_their_repository(live, shop):
    live.run(f"{TIDY} && git commit -qam Tidy --amend && git reflog expire --expire=now --all && git gc -q --prune=now")
    shutil.rmtree(shop / ".git" / "objects")
    assert "-RATE = 0.2\n+RATE = 0.3" in think("diff").out


def test_edits_of_the_same_size_within_one_second_are_each_seen(live):
    for digit in range(8):
        live.run(f"echo {digit} > same.txt")
        assert stored(live)["same.txt"] == f"{digit}\n".encode()


def test_line_ends_filters_and_the_users_config_change_no_byte(shop, user_home, monkeypatch):
    files = {"crlf.txt": b"a\r\nb\r\n", "id.c": b"$Id: x $\n", "big.bin": b"secret", "wide.u": "é".encode("utf-16")}
    attributes = "*.txt text eol=lf\n*.c ident\n*.bin filter=lfs\n*.u working-tree-encoding=UTF-16\n"
    write_files(shop, files | {".gitattributes": attributes})
    (user_home / ".gitconfig").write_text('[core]\nautocrlf = true\n[filter "lfs"]\nclean = echo pointer\n')
    monkeypatch.setenv("GIT_INDEX_FILE", str(shop / ".git" / "index"))
    monkeypatch.setenv("GIT_DIR", str(shop / ".git"))
    (agent := LiveAgent()).prompt("Go")
    assert {name: stored(agent)[name] for name in files} == files


def test_every_kind_of_ignore_rule_counts_but_not_for_tracked_files(shop, user_home):
    (user_home / ".gitconfig").write_text("[core]\nexcludesFile = ~/ignored\n")
    write_files(user_home, {"ignored": "*.mine"})
    write_files(shop, {".git/info/exclude": "local/\n", "a.mine": "1", "local/b": "1", "c.log": "1", "kept.log": "1"})
    write_files(shop, {"node_modules/x/index.js": "1", "__pycache__/a.pyc": "1"})
    git(shop, "add", "-f", "kept.log")
    (agent := LiveAgent()).prompt("Go")
    assert set(stored(agent)) == {".gitignore", "kept.log", "shop.py", "test_shop.py", "tidy.py"}
    agent.run("echo 2 > kept.log; echo 2 > c.log; echo 2 > late.log; git add -f late.log")
    assert agent.changes() == {"kept.log": ("modified", 1, 1), "late.log": ("added", 1, 0)}


def test_a_file_that_becomes_ignored_or_ceases_to_be_is_neither_deleted_nor_new(live, shop):
    write_files(shop, {"private.yaml": "1\n", "old.log": "1\n"})
    live.run("true; touch .gitignore")
    time.sleep(0.02)
    live.run("touch .gitignore")
    live.run("echo private.yaml > .gitignore")
    assert "private.yaml" not in stored(live) and "old.log" in stored(live)
    assert set(live.changes()) == {".gitignore"}
    patch = think("diff", live.action("echo private.yaml > .gitignore")["at"])
    assert patch.out.count("diff --git") == 1 and "so left out: old.log, private.yaml" in patch.err


def test_a_moved_folder_with_its_own_ignore_file_is_a_move(live, shop):
    live.shell("mkdir a && echo x > a/.gitignore && echo one > a/one.py")
    live.run("touch shop.py")
    time.sleep(0.02)
    live.run("touch shop.py")
    live.run("mv a b && git config a.b c && echo more >> .git/info/exclude")
    assert live.changes() == {"b/.gitignore": ("renamed", 0, 0), "b/one.py": ("renamed", 0, 0)}


@pytest.mark.parametrize(
    "name",
    [
        *(".env", "a/.env.local", ".env~", "#.env#", "prod.env.bak", "server.key.bak", "server.pem.old", ".npmrc.bak"),
        *(
            "credentials.json.bak",
            ".dev.vars",
            "secrets.yaml",
            "terraform.tfstate.backup",
            "prod.tfvars.json",
            "id_rsa",
        ),
        *(
            "client_secret_1.json",
            "service-account.json",
            ".envrc",
            "TLS.KEY",
            "credentials",
            "a.p12",
            "a.jks",
            ".pgpass",
        ),
    ],
)
def test_a_secret_file_is_known_by_its_name(name):
    assert holds_secrets(name)


@pytest.mark.parametrize(
    "name", [".env.example", "id_rsa.pub", "secrets.py", "env.py", "api.key.ts", "credentials.go", "next-env.d.ts"]
)
def test_code_and_examples_are_no_secret_files(name):
    assert not holds_secrets(name)


def test_secret_and_large_files_are_named_as_changed_but_never_stored(live, shop):
    word = "hunter" + "2-of-the-shop"
    live.run("echo small > grows.dat")
    script = (
        f"open('.env','w').write('A={word}'); open('tls.key','w').write('{word}'); open('.env.example','w').write('A=')"
    )
    live.run(python(f"{script}; open('grows.dat','w').write('x' * {LARGEST_FILE + 1})"))
    assert not {".env", "tls.key", "grows.dat"} & set(stored(live)) and ".env.example" in stored(live)
    assert live.changes()[".env"] == ("added", None, 0) and live.changes()["grows.dat"][0] == "added"
    assert word.encode() not in Git.private(live.place.folder).run("cat-file", "--batch-all-objects", "--batch")
    diff = think("diff", "1.2")
    assert "grows.dat" not in diff.out and "left out: .env, grows.dat" in diff.err


def test_submodules_and_nested_repositories_are_stored_but_not_inner_worktrees(shop, tmp_path):
    library = make_repository(tmp_path / "library", {"lib.py": "A = 1\n", ".gitignore": "*.o\n"})
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "vendor/lib")
    make_repository(shop / "nested", {"inner.py": "B = 1\n"})
    git(shop, "init", "-q", "empty")
    write_files(shop, {"nested/.git/info/exclude": "hidden\n"})
    git(shop, "worktree", "add", "-q", ".trees/other")
    (agent := LiveAgent()).prompt("Go")
    agent.run("echo A = 2 > vendor/lib/lib.py; touch vendor/lib/x.o nested/new.py nested/hidden; rm nested/inner.py")
    agent.project = shop / "nested"
    agent.run("touch ../from_inside.py")
    agent.project = shop
    assert {path: each[0] for path, each in agent.changes().items()} == {
        "vendor/lib/lib.py": "modified",
        "nested/new.py": "added",
        "nested/inner.py": "deleted",
        "from_inside.py": "added",
    }
    assert not any(each.startswith(".trees") for each in stored(agent))


def test_an_agent_in_a_subfolder_has_the_whole_tree_stored(shop):
    (shop / "docs").mkdir()
    (agent := LiveAgent(project=shop / "docs")).prompt("Go")
    agent.run(f"cd .. && {TIDY}")
    assert agent.changes() == {"shop.py": ("modified", 1, 1)}


def test_a_project_that_is_reached_through_a_link(shop, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(shop)
    (agent := LiveAgent(project=tmp_path / "link")).prompt("Go")
    agent.run(TIDY)
    agent.put("new.py", "A = 1\n")
    think("import", agent.path)
    assert agent.changes() == {"shop.py": ("modified", 1, 1), "new.py": ("added", 1, 0)}


def test_our_own_home_inside_the_project_is_left_out(shop):
    (agent := LiveAgent(home=shop / "[ours]")).prompt("Go")
    agent.run("touch a")
    assert set(stored(agent)) == set(files_in(shop, (".git", "[ours]")))


def test_odd_files_do_not_stop_a_snapshot(live, shop):
    live.run("mkdir d && echo 1 > d/f && echo 1 > becomes")
    live.run(
        "mkfifo pipe; mv d e; ln -s e d; echo 2 > e/f; "
        "rm becomes; mkdir becomes; echo 1 > becomes/x; echo 1 > ':(top)*'"
    )
    assert {"d", "e/f", "becomes/x", ":(top)*"} <= set(stored(live)) and not {"d/f", "pipe"} & set(stored(live))


@pytest.mark.parametrize(
    "cause", ["no git work tree", "your whole home folder", "switches them off", "git is not installed"]
)
def test_where_there_are_none_all_else_works_and_doctor_says_why(user_home, home, cause, monkeypatch):
    if cause != "no git work tree":
        make_repository(user_home if "home" in cause else Path.cwd())
    agent = LiveAgent()
    if "off" in cause:
        (home / "config.toml").write_bytes("[snapshots]\r\nenabled = false\r\n".encode("utf-16"))
    if "installed" in cause:
        monkeypatch.setenv("PATH", str(user_home))
    agent.prompt("Go")
    agent.put("a.py", "A = 1\n")
    assert agent.last_run.ran and not any(each.tree for each in agent.snapshots)
    assert list(agent.changes().values()) == [("added", 1, 0)]
    (line,) = [each for each in think("doctor").out.splitlines() if " snapshots " in each[:20]]
    assert line.startswith("-") and cause in line
    diff = think("diff")
    assert "+A = 1" in diff.out and "only what its log shows" in diff.err
    assert "setup CLIENT --hooks" in think("bisect", "--", "true").err


def test_a_large_first_snapshot_goes_to_the_background_and_leaves_a_gap(shop, monkeypatch):
    monkeypatch.setattr(recording, "_FIRST", (2, 1e9))
    (agent := LiveAgent()).prompt("Go")
    assert [(each.tree, each.gap) for each in agent.snapshots] == [("", "it would have taken too long")]
    wait_for(lambda: os.path.exists(agent.place.file("index")) and not os.path.exists(agent.place.file("catching-up")))
    agent.run(TIDY)
    assert "+RATE = 0.3" in think("diff").out
