"""`rewind`, on a real repository with the real hook."""

import os
import pty
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.hooks import HookedConversation
from tests.support.live_agent import LiveAgent, files_in, think
from tests.support.processes import environment
from tests.support.shop import CHECK, SHOP, TIDY, git, write_files
from think_tui.errors import ThinkError
from think_tui.session.points import read_point
from think_tui.snapshots.history import History
from think_tui.steering.waking import _notes_to_wake_for
from think_tui.store import agents, holds
from think_tui.travel.rewind import Rewind

SEEDS = range(int(os.environ.get("EXAMPLES", 300)) // 50)


def exactly(folder):
    """All that is in a folder but `.git`: each file, link and folder, with its mode."""
    paths = (each for each in Path(folder).rglob("*") if ".git" not in each.relative_to(folder).parts)
    return files_in(folder), {str(each): each.lstat().st_mode for each in paths}


def rewind(*words):
    ran = think("rewind", *words, "--yes")
    assert ran.code == 0, ran.err
    return ran.out


@pytest.fixture
def broken(live):
    live.run("echo 1 > a.py", "Add the coupons.")
    live.run(CHECK)
    live.run(f"{TIDY}; rm a.py; mkdir new; echo 1 > new/b.py", "Tidy the rate while I am here.")
    live.run(CHECK)
    return live


def prepared(repository, agent, point, patience=0):
    session = repository.require(agent.session)
    made = Rewind.to(repository, "cli", History.required(agent.home, session), read_point(session, point))
    made.prepare(patience)
    return made


def test_it_puts_the_files_back_and_its_undo_brings_back_the_persons_edits_too(broken, shop):
    broken.say()
    write_files(shop, {"mine.py": "MINE = 1\n", "shop.py": (shop / "shop.py").read_text() + "# mine\n"})
    before, theirs = exactly(shop), files_in(shop / ".git", ())
    said = rewind("3")
    assert (shop / "shop.py").read_text() == SHOP and (shop / "a.py").exists() and not (shop / "new").exists()
    flagged = [line.split()[1] for line in said.splitlines() if "! has edits" in line]
    assert flagged == ["mine.py", "shop.py"] and "bring back a.py  +1\n" in said and "paused" not in said
    export = broken.export()
    assert broken.changes() == {"a.py": ("added", 1, 0)} and export["verdict"]["state"] == "passing"
    assert [each["number"] for each in export["thoughts"] if each["deadEnd"]] == [3, 4]
    assert "The files were put back as they stood at 3" in think("export", "--winning").out
    assert think("why", "a.py:1", "--json").json["at"] == "2.1"
    rewind("--undo")
    assert exactly(shop) == before and files_in(shop / ".git", ()) == theirs
    export = broken.export()
    assert export["verdict"]["state"] == "failing" and not export["deadEnds"] and not export["notes"]
    assert "no rewind to undo" in think("rewind", "--undo", "--yes").err


def test_without_a_terminal_it_only_previews_and_pauses_nobody(broken, shop, repository):
    before, ran = exactly(shop), think("rewind", "3")
    assert ran.code == 1 and "--yes" in ran.err and "shop.py" in ran.out
    assert exactly(shop) == before and holds.are_none(repository.db)


@pytest.mark.parametrize("answer", ["y", "n"])
def test_in_a_terminal_it_asks(broken, shop, repository, answer):
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    ran = subprocess.run([sys.executable, "-m", "think_tui", "rewind", "3"], stdin=theirs, capture_output=True)
    os.close(ours), os.close(theirs)
    assert b"[y/N]" in ran.stdout and ran.returncode == (answer == "n")
    assert (shop / "a.py").exists() == (not holds.are_none(repository.db)) == (answer == "y")


def test_a_working_agent_is_paused_and_its_stale_call_is_refused_with_the_news(broken, shop):
    assert "is paused" in rewind("3")
    begun = broken.begin_command("touch stale")
    told = broken.last_run.refusal
    assert "put files back" in told and "Changed: shop.py. Deleted: new/b.py. Brought back: a.py." in told
    assert '"Tidy the rate while I am here."' in told and "veto" not in told
    broken.end_call(begun, told, 0, with_hook=False)
    broken.hook("PostToolBatch")
    broken.begin_command("touch next")
    assert not broken.last_run.is_done
    think("resume")
    assert broken.last_run.advance().ran
    assert [each["stopped"]["cause"] for each in broken.export()["notices"] if "stopped" in each] == ["rewind"]


def test_an_idle_agent_is_not_woken_and_hears_of_it_with_its_next_prompt(broken, repository):
    broken.say()
    rewind("3")
    assert _notes_to_wake_for(repository.db, agents.find(repository.db, "c1")) == []
    broken.prompt("Try again.")
    assert "put files back" in broken.last_run.told
    broken.run("echo 2 > c.py", "Another way.")
    assert set(broken.changes()) == {"a.py", "c.py"} and broken.export()["verdict"]["stale"]


def test_it_never_runs_under_a_call_of_any_agent_in_the_tree(broken, shop, repository):
    other = LiveAgent("c2")
    other.prompt("Something else.")
    begun = other.begin_command("make build")
    with pytest.raises(ThinkError, match="is running `make build`"):
        prepared(repository, broken, "3")
    assert holds.are_none(repository.db)
    other.end_call(begun)
    assert rewind("3", "--session", broken.session).count("is paused") == 2
    other.begin_command("make test")
    assert "put files back" in other.last_run.refusal


def test_an_agent_that_cannot_be_paused_stops_it(broken):
    other = LiveAgent("c2")
    other.is_hooked = False
    other.prompt("Something else.")
    other.reason("Let me see.")
    assert "without our hooks" in think("rewind", "3", "--yes", "--session", broken.session).err


def test_a_call_that_begins_during_the_preview_stops_it(broken, shop, repository):
    broken.say()
    made, before = prepared(repository, broken, "3"), exactly(shop)
    HookedConversation(broken.home, "c2").shell("make")
    with pytest.raises(ThinkError, match="is running"):
        made.apply()
    assert exactly(shop) == before and holds.are_none(repository.db)


@pytest.mark.parametrize("name", ["shop.py", "unrelated.py", "a.py"])
def test_a_change_after_the_preview_stops_it(broken, shop, repository, name):
    made = prepared(repository, broken, "3")
    write_files(shop, {name: "TYPED = 1\n"})
    before = exactly(shop)
    with pytest.raises(ThinkError, match=f"{name} changed after the preview"):
        made.apply()
    assert exactly(shop) == before and holds.are_none(repository.db)


def test_it_spares_what_is_ignored_or_unsaved_then_or_now(live, shop):
    write_files(shop, {"old.log": "1", "was.txt": "1", "big": "1", "key": "1", "room/a": "1", ".env": "A=1"})
    (shop / "key").chmod(0o600)
    live.run("touch first", "Begin.")
    steps = "echo was.txt > .gitignore; echo 2 > was.txt; echo 2 > old.log; head -c 3000000 /dev/zero > big"
    live.run(f"{steps}; echo 2 > key; echo A=2 > .env; rm -r room; head -c 3000000 /dev/zero > room", "Go on.")
    live.run("git commit -qam More")
    live.say()
    before, said = files_in(shop), rewind("3")
    assert {name for name, each in files_in(shop).items() if each != before[name]} == {".gitignore", "key"}
    assert files_in(shop).keys() == before.keys() and (shop / "key").stat().st_mode & 0o777 == 0o600
    assert all(each in said for each in ("old.log", "was.txt", "big", ".env", "HEAD has moved"))
    assert git(shop, "log", "--format=%s") == "More\nStart\n"
    rewind("--undo")
    assert files_in(shop) == before


def test_an_undo_keeps_later_work_and_rescues_what_it_must_replace(broken, shop, home):
    broken.say()
    rewind("3")
    broken.prompt("Again.")
    broken.run(CHECK, "It passes now.")
    broken.say()
    write_files(shop, {"later.py": "1", "shop.py": "TYPED = 1\n"})
    said = rewind("--undo")
    assert "shop.py  +5 −1  ! changed since the rewind" in said and (shop / "later.py").exists()
    assert [each.read_text() for each in home.glob("rescued/*/shop.py")] == ["TYPED = 1\n"]
    assert broken.export()["verdict"]["state"] == "failing"
    broken.prompt("And now?")
    assert "The rewind is undone" in broken.last_run.told


def test_going_forward_again_lets_the_steps_up_to_there_stand(broken):
    broken.say()
    rewind("start")
    assert broken.changes() == {}
    rewind("3")
    assert set(broken.changes()) == {"a.py"}
    rewind("--undo")
    assert broken.changes() == {}


def test_a_point_in_a_batch_moves_to_before_it(live, shop):
    live.reason("Both at once.")
    first, second = live.begin_command("touch one"), live.begin_command("touch two")
    live.shell("touch one two")
    live.end_call(first), live.end_call(second)
    assert "moves to before it: 2.1" in rewind("2.2") and not (shop / "one").exists()


def test_a_gap_and_a_conversation_without_snapshots_get_an_error(live):
    live.run("touch one", "First.")
    live.is_hooked = False
    live.run("touch two", "Second.")
    live.run("touch three", "Third.")
    live.say()
    assert "no snapshot at 4" in think("rewind", "4", "--yes").err
    other = LiveAgent("c2")
    other.is_hooked = False
    other.prompt("Unhooked.")
    assert "has no snapshots" in think("rewind", "start", "--yes", "--session", other.session).err


def test_a_rewound_conversation_survives_export_and_import(broken, tmp_path):
    rewind("3")
    think("export", "-o", file := tmp_path / "out.json")
    assert think("--home", tmp_path / "other", "import", file).code == 0
    again = think("--home", tmp_path / "other", "export", broken.session, "--format", "json").json
    assert all(again[key] == broken.export()[key] for key in ("actions", "deadEnds", "changes", "verdict", "notices"))


def test_deleting_the_session_removes_what_its_rewinds_saved(broken, shop, home):
    write_files(shop, {"mine.py": "MINE = 1\n"})
    rewind("3")
    think("delete", broken.session, "--yes")
    assert not list(home.glob("snapshots/*/objects"))


def test_diff_and_bisect_go_by_what_stands_after_a_rewind(broken):
    broken.say()
    rewind("3")
    assert "shop.py" not in think("diff").out
    broken.prompt("Again.")
    for number in range(4):
        broken.run(f"touch {number}.py", "One more.")
    broken.run("sed -i s/0.2/0.4/ shop.py", "Raise it.")
    assert think("bisect", "--json", "--", CHECK).json["subject"] == "sed -i s/0.2/0.4/ shop.py"


def test_the_persons_edits_outlast_the_session_and_an_undo_that_is_blocked(broken, shop, home):
    broken.say()
    write_files(shop, {"data.csv": "mine"})
    rewind("3")
    write_files(shop, {"new/b.py/inner": "in the way"})
    assert "could not write" in rewind("--undo") and (shop / "new/b.py/inner").exists()
    assert [each.read_text() for each in home.glob("rescued/*/new/b.py")] == ["1\n"]
    rewind("3")
    think("delete", broken.session, "--yes")
    assert {each.read_text() for each in home.glob("rescued/*/data.csv")} == {"mine"}


def test_another_conversation_loses_the_changes_that_were_put_back_and_is_told(broken):
    broken.say()
    other = LiveAgent("c2")
    other.prompt("Something else.")
    other.run("touch z.py", "Add it.")
    other.say()
    rewind("3", "--session", broken.session)
    other.prompt("More.")
    assert other.changes() == {} and "z.py" in other.last_run.told
    rewind("--undo")
    assert set(other.changes()) == {"z.py"}


def test_with_no_file_to_put_back_nothing_happens(broken, repository):
    before = broken.export()
    assert "No file differs" in rewind("3.2") and broken.export() == before and holds.are_none(repository.db)


def _scramble(chance, root):
    names = ["a", "b", "d/a", "d/e/f", "a/x", "sp ace", "é\n", "-n", ":x", "d"]
    for name in chance.sample(names, 4):
        path, act = root / name, chance.randrange(7)
        for each in (*reversed(Path(name).parents[:-1]), Path(name)):
            if (root / each).is_symlink() or ((root / each).is_file() and each != Path(name)):
                (root / each).unlink()
        subprocess.run(["rm", "-rf", "--", path], check=True)
        path.parent.mkdir(chance.choice([0o755, 0o700]), parents=True, exist_ok=True)
        if act == 0:
            path.symlink_to(chance.choice(["shop.py", "..", "nowhere"]))
        elif act == 1:
            path.mkdir()
        elif act > 2:
            path.write_bytes(chance.choice([b"", b"a\r\nb", b"\0\xff", b"%d\n" % chance.randrange(99)]))
            path.chmod(chance.choice([0o644, 0o755, 0o600, 0o700]))


@pytest.mark.parametrize("seed", SEEDS)
def test_rewinds_and_their_undos_are_exact(live, shop, seed):
    chance, states = random.Random(seed), []
    for _ in range(6):
        live.reason("Next.")
        states.append(files_in(shop))
        begun = live.begin_command("./scramble")
        _scramble(chance, shop)
        live.end_call(begun)
    live.say()
    earlier = []
    for at in chance.sample(range(6), 3):
        _scramble(chance, shop)
        now = exactly(shop)
        rewind(at + 2)
        assert files_in(shop) == states[at]
        rewind("--undo")
        assert exactly(shop) == now
    for at in chance.sample(range(6), 3):
        earlier.append(exactly(shop))
        rewind(at + 2)
    for state in reversed(earlier):
        rewind("--undo")
        assert exactly(shop) == state


# It dies just before its Nth start of git, change of a file or opening of a database.
_DYING = """
import os, sys
from think_tui.cli import main, rewind
from think_tui.travel.rewind import Rewind
left, apply = [int(sys.argv[1])], Rewind.apply
def count(event, _):
    if event in ("subprocess.Popen", "os.remove", "os.rmdir", "os.chmod", "os.mkdir", "sqlite3.connect"):
        left[0] -= 1
        if left[0] < 0:
            os.kill(os.getpid(), 9)
Rewind.apply = lambda self: (sys.addaudithook(count), apply(self))
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.parametrize("killed", ["3", "--undo"])
def test_a_kill_at_any_stage_loses_nothing(broken, shop, killed):
    broken.say()
    write_files(shop, {"mine.py": "MINE = 1\n"})
    (shop / "mine.py").chmod(0o600)
    before, halfway = exactly(shop), set()
    for stage in range(200):
        if killed == "--undo":
            rewind("3")
        words = [sys.executable, "-c", _DYING, str(stage), "rewind", killed, "--yes"]
        code = subprocess.run(words, capture_output=True, env=environment()).returncode
        halfway.add(repr(exactly(shop)))
        undone = think("rewind", "--undo", "--yes")
        assert exactly(shop) == before and (undone.code == 0 or "no rewind to undo" in undone.err), stage
        if code != -9:
            break
    assert code == 0 and len(halfway) > 3


def test_what_was_private_comes_back_private(live, shop, home):
    live.run("(umask 077; echo 1 > diary; mkdir vault); echo 1 > vault/a; mkdir docs; echo 1 > docs/a", "Begin.")
    before = exactly(shop)
    live.run("rm -r diary vault docs", "Clear up.")
    live.say()
    rewind("3")
    assert exactly(shop) == before and (shop / "diary").stat().st_mode & 0o777 == 0o600
    assert b"diary" not in next(home.glob("snapshots/*/private")).read_bytes()


def test_what_a_chmod_alone_made_private_comes_back_private(live, shop):
    live.run("echo 1 > diary; mkdir -p vault/deep; echo 1 > vault/deep/a", "Begin.")
    live.run("chmod 600 diary; chmod 700 vault", "Close them.")
    before = exactly(shop)
    live.run("rm -r diary vault", "Clear up.")
    live.say()
    rewind("4")
    assert exactly(shop) == before and (shop / "vault").stat().st_mode & 0o777 == 0o700
