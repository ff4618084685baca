"""`fork`, with real git and the real hook. The clients are stand-ins here; `tests/trials` runs the real ones."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.data import read_jsonl
from tests.support.forks import forked, stand_in, take_up
from tests.support.live_agent import LiveAgent, files_in, think
from tests.support.shop import CHECK, FILES, SHOP, TIDY, git, write_files
from think_tui.session.attempts import side_by_side
from think_tui.store import forks
from think_tui.travel.results import between_results

TEXT = "Leave the rate alone; $(touch injected) `touch injected` 'a' \"b\""


@pytest.fixture
def broken(live, monkeypatch):
    stand_in(monkeypatch, "claude")
    live.run("sed -i '1i # Shop' tidy.py", "Say what it is.")
    live.run(CHECK)
    live.run(TIDY, "Tidy the rate while I am here.")
    live.run(CHECK)
    live.say()
    return live


def everything(agent, repository):
    """What a fork that fails must leave as it was."""
    around = [each for each in sorted(os.listdir(agent.project.parent)) if each not in ("bin", "started.json")]
    logs = sorted(Path.home().glob(".claude/projects/**/*"))
    return around, logs, git(agent.project, "worktree", "list"), repository.db.run("SELECT * FROM forks")


def test_it_starts_the_client_in_a_new_worktree_with_the_files_and_history_of_that_point(broken, shop):
    write_files(shop, {"build.log": "1", ".env": "A=1", "node_modules/a/b.js": "1", "__pycache__/x.pyc": "1"})
    files, log, export = files_in(shop), broken.path.read_bytes(), broken.export()
    ran, folder = think("fork", "3", TEXT, "--headless", "--", "--model", "other"), Path(f"{shop}-fork-1")
    started = json.loads((Path.home() / "started.json").read_text())
    conversation = started["words"][2]
    assert started == {"words": [TEXT, "--resume", conversation, "-p", "--model", "other"], "in": str(folder)}
    assert (folder / "shop.py").read_text() == SHOP and git(folder, "status", "--short") == " M tidy.py\n"
    assert "files: .env, build.log, node_modules/." in ran.err and not list(shop.parent.rglob("injected"))
    (copy,) = Path.home().glob(f".claude/projects/*-fork-1/{conversation}.jsonl")
    assert [each["uuid"] for each in read_jsonl(copy)] == [each["uuid"] for each in read_jsonl(broken.path)[:6]]
    assert {(each["sessionId"], each["cwd"]) for each in read_jsonl(copy)} == {(conversation, str(folder))}
    assert copy.stat().st_mode & 0o777 == 0o600
    assert (files_in(shop), broken.path.read_bytes(), broken.export()) == (files, log, export)


def test_inherited_tokens_count_in_the_parent_alone(live, monkeypatch):
    def spend(agent, tokens):
        message = {
            "id": f"m{tokens}",
            "content": [{"type": "text", "text": "Done."}],
            "usage": {"input_tokens": tokens},
        }
        agent.write({"sessionId": agent.conversation, "uuid": next(agent.ids), "type": "assistant", "message": message})
        agent.hook("Stop")

    stand_in(monkeypatch, "claude")
    spend(live, 1000)
    fork = forked("end")
    fork.prompt("Again.")
    spend(fork, 7)
    assert [each.export()["session"]["tokens"]["input"] for each in (live, fork)] == [1000, 7]
    think("delete", live.session, "--yes")
    assert fork.export()["session"]["tokens"]["input"] == 1007


def test_a_fork_has_its_own_verdict_and_what_it_inherits_counts_once(broken, repository):
    fork = forked("3")
    assert fork.export()["verdict"]["state"] != "passing"
    fork.prompt("Leave the rate alone.")
    fork.run("echo 1 > coupons.py", "Only the coupons.")
    fork.run(CHECK)
    fork.say()
    export = fork.export()
    assert (export["session"]["parent"]["session"], export["session"]["parent"]["at"]) == (broken.session, "3")
    assert export["verdict"]["state"] == "passing" and broken.export()["verdict"]["state"] == "failing"
    assert fork.changes() == {"tidy.py": ("modified", 1, 0), "coupons.py": ("added", 1, 0)}
    assert [bool(each.get("inherited")) for each in export["actions"]] == [True, True, False, False]
    listed = {each["id"]: (each["title"], each["thoughts"]) for each in think("sessions", "--json").json}
    assert listed[fork.session] == ("Leave the rate alone.", 2) and len(think("status", "--json").json) == 2
    assert fork.session not in think("search", "Say what it is", "--json").out
    assert "coupons.py" in (patch := think("diff", "--session", fork.session).out) and "tidy.py" not in patch
    won = think("export", fork.session, "--winning").out
    assert "The original, from 3: “Tidy the rate while I am here.” It changed `shop.py`. Its verdict: tests fail" in won
    assert "A fork at 3: “Leave the rate alone.”" in think("export", broken.session, "--winning").out
    think("delete", broken.session, "--yes")
    assert fork.session in think("search", "Say what it is", "--json").out


def test_the_gate_keeps_a_fork_out_of_its_old_folder_and_the_projects_rules_hold(broken, shop):
    think("lesson", "add", "Round once.")
    think("break", "add", "--path", "shop.py", "--deny", "Not the rate.")
    fork = forked("3")
    fork.prompt("Again.")
    assert f"you now work in {fork.project}" in fork.last_run.told and "Round once." in fork.last_run.told

    def refusal(tool, **arguments):
        fork.begin_call(tool, arguments)
        return fork.last_run.refusal

    for command in (
        f"cd {shop} && ls",
        f"cat '{shop}'/a",
        f"touch ../{shop.name}/x",
        f"git -C={shop}",
        f"cd .. && rm -r {shop.name}",
        f"ls $PWD/../{shop.name}",
    ):
        assert f"a fork that works in {fork.project}" in refusal("Bash", command=command)
    assert refusal("Read", file_path=f"{shop}/shop.py") and refusal("Write", file_path=f"{shop}/x", content="")
    for command in (
        f"ls {fork.project}",
        f"ls {shop}.bak /mnt{shop} {shop}2",
        "ls ..",
        f"cd tests && cat ../{shop.name}/a.py",
        f"(cd ..); ls {shop.name}",
        f"cat > a.js <<E\nimport '../{shop.name}/b'\nE",
    ):
        assert refusal("Bash", command=command) is None
    assert refusal("Write", file_path=f"{fork.project}/notes.md", content=str(shop)) is None
    assert "Not the rate." in refusal("Write", file_path=f"{fork.project}/shop.py", content="")
    broken.begin_command(f"ls {shop}")
    assert broken.last_run.ran


def test_a_fork_of_a_fork_leaves_both_folders_and_an_inherited_point_is_its_parents(broken, shop):
    first = forked("3")
    first.prompt("Again.")
    first.run("touch one", "One.")
    first.run("touch two", "Two.")
    second = forked("5", "--session", first.session)
    assert (second.project / "one").exists() and not (second.project / "two").exists()
    for old in (shop, first.project):
        second.begin_command(f"ls {old}")
        assert second.last_run.refusal
    third = forked("2", "--session", first.session)
    assert third.export()["session"]["parent"]["session"] == broken.session
    assert (third.project / "tidy.py").read_text() == FILES["tidy.py"]
    assert "before this fork began" in think("rewind", "2", "--yes", "--session", first.session).err


def test_a_fork_at_the_end_stays_there_when_its_parent_goes_on(broken):
    fork = forked("end")
    assert fork.export()["session"]["parent"]["at"] == "end"
    broken.prompt("More.")
    assert fork.export()["session"]["parent"]["at"] == "5"


def test_in_place_it_rewinds_and_keeps_the_ignored_files(broken, shop):
    write_files(shop, {"build.log": "1"})
    fork = forked("3", "--in-place")
    assert fork.project == shop and (shop / "shop.py").read_text() == SHOP and (shop / "build.log").exists()
    fork.prompt("Again.")
    fork.run(f"touch {shop}/one")
    assert fork.last_run.ran and "shop.py" not in broken.changes()
    assert think("rewind", "--undo", "--yes").code == 0 and (shop / "shop.py").read_text() != SHOP


def test_the_worktree_stands_on_the_commit_of_that_time_with_its_large_and_private_files(live, shop, monkeypatch):
    stand_in(monkeypatch, "claude")
    write_files(shop, {"big.bin": b"1" * 3_000_000, "key": "1", ".git/hooks/post-checkout": "#!/bin/sh\ntouch ran"})
    (shop / "key").chmod(0o600), (shop / ".git/hooks/post-checkout").chmod(0o755)
    live.run("git add -A; git commit -qm Big", "Commit it.")
    live.run("touch late; git add -A; git commit -qm Late", "And more.")
    folder = forked("3", "--into", shop.parent / "deep" / "er").project
    assert git(folder, "log", "--format=%s") == "Big\nStart\n" and git(folder, "status", "--short") == ""
    assert (folder / "key").stat().st_mode & 0o777 == 0o600 and git(shop, "branch", "--format=%(refname)").count(
        "\n"
    ) == 1


def test_a_repository_with_no_commit_and_an_agent_in_a_subfolder(tmp_path, monkeypatch):
    stand_in(monkeypatch, "claude")
    write_files(tmp_path / "new", {"src/a.py": "1"})
    git(tmp_path / "new", "init", "-q")
    monkeypatch.chdir(tmp_path / "new" / "src")
    agent = LiveAgent()
    agent.prompt("Go.")
    agent.run("touch b.py", "One.")
    agent.run("touch c.py", "Two.")
    folder = forked("3").project
    assert folder == tmp_path / "new-fork-1" / "src" and sorted(os.listdir(folder)) == ["a.py", "b.py"]


def test_without_snapshots_the_files_are_todays_and_the_model_is_told_in_its_prompt(shop, monkeypatch):
    stand_in(monkeypatch, "claude")
    agent = LiveAgent()
    agent.is_hooked = False
    agent.prompt("Go.")
    agent.run("touch one", "One.")
    agent.run("touch two", "Two.")
    ran = think("fork", "3", "Again.", "--print")
    assert "the files are today's" in ran.err and "setup claude --hooks" in ran.err
    assert Path(f"{shop}-fork-1/two").exists() and f"you now work in {shop}-fork-1" in ran.out
    assert "Two." not in take_up(ran.out).path.read_text() and not (agent.home / "snapshots").exists()
    shutil.rmtree(shop / ".git")
    assert "--in-place goes on" in think("fork", "3", "--session", agent.session).err
    assert think("fork", "3", "--in-place", "--print", "--session", agent.session).code == 0


def test_a_point_in_a_batch_or_a_running_call_moves_to_before_it(live, monkeypatch):
    stand_in(monkeypatch, "claude")
    live.reason("Both at once.")
    first, second = live.begin_command("touch one"), live.begin_command("touch two")
    live.shell("touch one")
    live.end_call(first)
    for point in ("2.2", "end"):
        ran = think("fork", point, "--print", "--session", live.session)
        fork = take_up(ran.out)
        assert "moves to before it: 2.1" in ran.err and len(read_jsonl(fork.path)) == 1
        assert not (fork.project / "one").exists()
    live.end_call(second)


@pytest.mark.parametrize(("text", "given"), [("--version", " --version"), ("update", "update "), ("go", "go")])
def test_a_prompt_is_never_taken_for_a_flag_or_a_command(broken, text, given):
    ran = think("fork", "--print", "3", f"{text} x" if text[0] == "-" else text)
    assert shlex.split(ran.out)[4].removesuffix(" x") == given


def _missing_client(agent, monkeypatch):
    (Path.home() / "bin" / "claude").unlink()
    monkeypatch.setenv("PATH", os.path.dirname(shutil.which("git")))


def _no_chain(agent, monkeypatch):
    agent.path.write_text(agent.path.read_text().replace("parentUuid", "parentLink"))


def _damaged(agent, monkeypatch):
    agent.path.write_text(agent.path.read_text().replace("\n", "\n{torn\n", 1))


def _in_a_gap(agent, monkeypatch):
    agent.is_hooked = False
    agent.prompt("More.")
    agent.run("touch one", "One.")
    agent.run("touch two", "Two.")


@pytest.mark.parametrize(
    ("trouble", "words", "error"),
    [
        (_missing_client, ["3"], "Claude Code is not installed"),
        (_no_chain, ["3"], "a shape that we cannot fork"),
        (_damaged, ["3"], "line 2 of"),
        (lambda agent, _: agent.path.unlink(), ["3"], "is gone"),
        (lambda agent, _: agent.path.write_text(agent.path.read_text().split("\n")[0]), ["3"], "no longer holds 3"),
        (_in_a_gap, ["7"], "no snapshot at 7"),
        (None, ["3", "--into", ".."], "exists already"),
        (None, ["99"], "has no step 99"),
        (None, ["3", "--headless"], "needs TEXT"),
        (None, ["3", "x" * 100_001], "at most 100,000"),
        (None, ["3", "--into", "../made/" + "x" * 200], "would not find the fork"),
    ],
)
def test_what_cannot_be_forked_gets_its_cause_and_leaves_nothing(
    broken, repository, monkeypatch, trouble, words, error
):
    session = broken.session
    if trouble:
        trouble(broken, monkeypatch)
    before, ran = everything(broken, repository), think("fork", *words, "--session", session)
    assert ran.code == 1 and error in ran.err and everything(broken, repository) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_that_an_editor_has_saved_forks_whole_with_its_long_texts(live, monkeypatch, encoding):
    stand_in(monkeypatch, "claude")
    live.run(f"{sys.executable} -c 'print(\"é\" * 3_000_000)'", "Print a lot.")
    live.say()
    live.path.write_bytes(live.path.read_text().replace("\n", "\r\n").encode(encoding))
    assert [each["message"] for each in read_jsonl(forked("end").path)][3]["content"][0]["content"].count("é") == 3e6


@pytest.mark.parametrize("is_parent_first", [True, False])
def test_a_fork_that_the_client_made_is_linked_whichever_log_is_read_first(live, repository, tmp_path, is_parent_first):
    live.is_hooked = False
    live.run("touch one", "Only once.")
    copies = read_jsonl(live.path)
    live.run("touch two", "The original goes on.")
    fork = LiveAgent("c2")
    fork.is_hooked = False
    marked = [
        each | {"sessionId": "c2", "forkedFrom": {"sessionId": "c1", "messageUuid": each["uuid"]}} for each in copies
    ]
    fork.path.write_text("".join(json.dumps(each) + "\n" for each in marked))
    fork.ids, fork.parent = map(str, range(100)), copies[-1]["uuid"]
    fork.prompt("Another way.")
    fork.say()
    for each in (live, fork) if is_parent_first else (fork, live):
        think("import", each.path)
    parent = fork.export()["session"]["parent"]
    assert (parent["session"], parent["at"]) == (live.session, "3")
    assert forks.sessions_of(repository.db, live.session) == [fork.session]
    assert fork.session not in think("search", "Only once", "--json").out


def test_the_end_is_that_of_the_last_turn_though_it_only_read(broken, shop):
    write_files(shop, {"mine.py": "1"})
    broken.prompt("Review it.")
    broken.say("Fine.")
    write_files(shop, {"later.py": "1"})
    broken.hook("SessionEnd")
    folder = forked("end").project
    assert (folder / "mine.py").exists() and not (folder / "later.py").exists()


def test_a_commit_since_the_last_snapshot_is_not_the_forks(broken, shop):
    git(shop, "commit", "-qam", "Later")
    assert git(forked("3").project, "log", "--format=%s") == "Start\n"


def test_what_stood_rewound_at_the_point_is_so_in_the_fork(broken):
    think("rewind", "3", "--yes")
    broken.prompt("Go on.")
    broken.run("touch one", "One.")
    broken.run("touch two", "Two.")
    fork = forked("7")
    assert set(fork.changes()) == {"tidy.py", "one"}
    assert [each["number"] for each in fork.export()["thoughts"] if each["deadEnd"]] == [3, 4]


def test_undoing_the_rewind_of_a_fork_in_place_takes_back_that_forks_verdict(broken):
    fork = forked("3", "--in-place")
    fork.prompt("Again.")
    fork.run(CHECK, "It passes.")
    fork.say()
    assert fork.export()["verdict"]["state"] == "passing"
    think("rewind", "--undo", "--yes")
    assert (fork.export()["verdict"]["state"], broken.export()["verdict"]["state"]) == ("none", "failing")


def test_text_may_follow_a_flag_and_why_finds_an_inherited_line(broken, monkeypatch):
    ran = think("fork", "3", "--print", "Go on.")
    fork = take_up(ran.out)
    assert shlex.split(ran.out)[4] == "Go on."
    fork.prompt("Go on.")
    monkeypatch.chdir(fork.project)
    assert think("why", "tidy.py:1", "--json").json["at"] == "2.1"


def test_it_says_which_files_are_only_as_committed_and_keeps_a_sparse_checkout(live, shop, monkeypatch):
    stand_in(monkeypatch, "claude")
    write_files(shop, {".npmrc": "a", "far/away": "1"})
    live.run("git add -A; git commit -qm More; git sparse-checkout set near; echo b > .npmrc", "Set up.")
    live.run("touch one", "Go on.")
    ran = think("fork", "3", "--print")
    assert "no snapshot holds them: .npmrc." in ran.err and git(take_up(ran.out).project, "status", "--short") == ""


@pytest.mark.parametrize(("words", "differing"), [([], []), (["--in-place"], ["shop.py"])])
def test_the_originals_result_follows_a_rewind_unless_all_its_attempt_was_rewound(broken, repository, words, differing):
    if not words:
        broken.prompt("More.")
        broken.run("sed -i s/0.3/0.2/ shop.py", "Mend it.")
        broken.run(TIDY, "And again.")
        broken.say()
        think("rewind", "7", "--yes")
    fork = forked("3", *words)
    fork.prompt("Nothing.")
    attempts = side_by_side(*(repository.require(each.session) for each in (broken, fork)))
    assert [each.path for each in between_results(repository.home, *attempts)] == differing


def test_what_is_or_was_private_is_so_in_the_fork(live, shop, monkeypatch):
    stand_in(monkeypatch, "claude")
    live.run("(umask 077; echo 1 > diary; mkdir gone kept); echo 1 > gone/a; echo 1 > kept/a", "Begin.")
    live.run("rm -r diary gone", "Clear up.")
    shop.chmod(0o750)
    folder = forked("3").project
    modes = {each: (folder / each).stat().st_mode & 0o777 for each in (".", "diary", "gone", "kept")}
    assert modes == {".": 0o750, "diary": 0o600, "gone": 0o700, "kept": 0o700}
    assert (folder / "shop.py").stat().st_mode == (shop / "shop.py").stat().st_mode


def test_search_finds_what_an_imported_fork_inherited_from_a_parent_that_is_not_here(broken, tmp_path):
    fork = forked("3")
    fork.prompt("Leave the rate alone.")
    fork.say()
    (export := tmp_path / "fork.json").write_text(json.dumps(fork.export()))
    (parent := tmp_path / "parent.json").write_text(json.dumps(broken.export()))
    elsewhere = ("--home", tmp_path / "elsewhere")
    shutil.rmtree(Path.home() / ".claude")
    assert think(*elsewhere, "import", export).code == 0
    assert "Say what it is" in think(*elsewhere, "search", "Say what it is", "--all-projects", "--json").out
    assert think(*elsewhere, "import", parent).code == 0
    found = think(*elsewhere, "search", "Say what it is", "--all-projects", "--json").out
    assert broken.session in found and fork.session not in found
