"""Each call's row, the net changes and the verdict follow the snapshots."""

import json

import pytest

from tests.support.live_agent import LiveAgent, python, think
from tests.support.shop import CHECK, SHOP, TIDY, git
from tests.support.work import REFUSED


def paths(action):
    return [each["path"] for each in action.get("files", ())]


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_scripts_change_is_on_its_row_and_makes_the_tests_stale(shop, has_ids):
    (agent := LiveAgent(has_ids=has_ids)).prompt("Go")
    agent.run(CHECK)
    agent.run("echo 1 >> n.md")
    agent.run("echo 1 >> n.md")
    assert not agent.export()["verdict"]["stale"]
    agent.run(TIDY)
    export = agent.export()
    assert [paths(each) for each in export["actions"]] == [[], ["n.md"], ["n.md"], ["shop.py"]]
    assert [each["at"] for each in export["actions"]] == ["1.1", "1.2", "1.3", "1.4"]
    assert "-RATE = 0.2\n+RATE = 0.3" in export["actions"][3]["diffs"][0]["hunks"]
    assert export["verdict"]["stale"] and agent.changes() == {"n.md": ("added", 2, 0), "shop.py": ("modified", 1, 1)}
    assert think("sessions", "--json").json[0]["verdict"]["stale"] and "shop.py" in think("export", "--winning").out


def test_a_command_with_a_secret_is_matched_without_an_id_and_its_diff_is_masked(shop):
    token = "ghp_" + "a1B2" * 9
    (agent := LiveAgent(has_ids=False)).prompt("Go")
    agent.run(f"echo 'token = \"{token}\"' > settings.py")
    assert agent.changes() == {"settings.py": ("added", 1, 0)} and "snapshot" in agent.export()["actions"][0]
    assert token not in think("export", "--format", "json", "--no-redact").out + think("why", "settings.py:1").out
    assert token.encode() not in b"".join(each.read_bytes() for each in agent.home.rglob("*.db*"))


def test_the_persons_edits_are_left_out_even_in_the_same_file(live, shop):
    live.run(TIDY)
    live.shell("echo MINE = 1 > mine.py; printf '\\n\\n\\n\\n\\nMINE = 2\\n' >> shop.py")
    live.run("sed -i s/0.3/0.4/ shop.py")
    assert live.changes() == {"shop.py": ("modified", 1, 1)}
    assert "Changed outside any call: mine.py, shop.py" in think("diff").err


def test_an_edit_tool_is_not_blamed_for_what_the_person_changed_meanwhile(live, shop):
    begun = live.begin_call("Write", {"file_path": str(shop / "a.py"), "content": "A=1\n"})
    live.shell("printf 'A = 1\\nB = 2\\n' > a.py; touch mine.py")
    live.end_call(begun)
    assert live.changes() == {"a.py": ("added", 2, 0)}


def test_a_refused_call_with_no_closing_hook_takes_no_later_change(live):
    live.end_call(live.begin_command("make"), REFUSED + "No.", with_hook=False)
    log = live.path.read_text()
    live.path.write_text(log.replace('"is_error": false', '"is_error": true'))
    live.shell("touch mine.py")
    live.run(TIDY)
    live.say()
    assert live.changes() == {"shop.py": ("modified", 1, 1)}
    assert think("why", "shop.py:1", "--json").json["at"] == "1.2"


def test_what_the_log_claims_and_did_not_happen_is_dropped(live):
    live.run(CHECK)
    live.run("sed -i s/nothing/else/ shop.py; echo x > out.log")
    live.put("shop.py", SHOP)
    assert live.changes() == {} and not live.export()["verdict"]["stale"]


def test_the_logs_account_stands_for_files_that_snapshots_leave_out(live):
    live.put("notes.log", "one\n")
    assert live.changes() == {"notes.log": ("added", 1, 0)}


def test_a_command_that_fails_keeps_what_it_changed(live):
    live.run(f"{TIDY}; exit 3")
    assert live.changes() == {"shop.py": ("modified", 1, 1)}


@pytest.mark.parametrize(
    ("command", "is_stale"),
    [(f"{python('open(chr(97), chr(119))')} && {CHECK}", False), (f"{CHECK} && {TIDY}", True)],
)
def test_a_change_in_a_checks_own_command_is_stale_only_if_it_comes_after(live, command, is_stale):
    live.run(command)
    assert live.changes() and live.export()["verdict"]["stale"] == is_stale


def test_a_change_that_is_taken_back_is_none_and_leaves_the_tests_fresh(live):
    live.run(CHECK)
    live.run(TIDY)
    live.run("git stash -q")
    assert live.changes() == {} and not live.export()["verdict"]["stale"]
    live.run("git stash pop -q")
    assert live.changes() == {"shop.py": ("modified", 1, 1)}


def test_a_checkout_is_no_edit_but_a_commit_hides_none(live, shop):
    live.shell("git switch -qc other && echo T = 1 > theirs.py && git add . && git commit -qm T && git switch -q main")
    live.run("git switch -q other && echo M = 1 > mine.py")
    live.run(f"{TIDY} && git commit -qam Tidy")
    assert set(live.changes()) == {"mine.py", "shop.py"}
    assert live.export()["actions"][0]["snapshot"]["checkedOut"] == 1
    assert "git brought it in" in think("why", "theirs.py:1").err
    live.run("git reset -q --hard HEAD~")
    assert set(live.changes()) == {"mine.py"}


def test_renames_deletions_modes_and_binary_files(live):
    live.run(
        python("import os; os.rename('shop.py', 'store.py'); os.remove('tidy.py'); os.chmod('test_shop.py', 0o755)")
    )
    live.run(python("open('store.py', 'a').write('X = 1\\n'); open('logo.png', 'wb').write(bytes(9))"))
    assert live.changes() == {
        "store.py": ("renamed", 1, 0),
        "tidy.py": ("deleted", 0, 4),
        "test_shop.py": ("modified", 0, 0),
        "logo.png": ("added", None, 0),
    }


def test_calls_that_overlap_share_the_doubt(live):
    first, second = live.begin_command("./one"), live.begin_command("./two")
    live.shell(TIDY)
    live.end_call(first)
    live.shell("touch only_second.py")
    live.end_call(second)
    one, two = live.export()["actions"]
    files = {each["path"].rpartition("/")[2]: each for action in (one, two) for each in action["snapshot"]["files"]}
    assert len(files["shop.py"]["rivals"]) == 1 and "rivals" not in files["only_second.py"]
    assert live.changes()["shop.py"] == ("modified", 1, 1)
    found = think("why", "shop.py:1", "--json").json
    assert found["at"] is None and {each["at"] for each in found["candidates"]} == {"1.1", "1.2"}


def test_a_write_from_the_background_is_not_pinned_on_a_later_call(live):
    live.run("sleep 0 &")
    begun = live.begin_command("./other")
    live.shell(TIDY)
    live.end_call(begun)
    live.say()
    live.shell("touch mine.py")
    live.prompt("More.")
    assert {each["at"] for each in think("why", "shop.py:1", "--json").json["candidates"]} == {"1.1", "1.2"}
    assert set(live.changes()) == {"shop.py"}


def test_two_agents_in_one_tree_each_get_their_own_changes(live, shop):
    (other := LiveAgent("c2")).prompt("Write the docs.")
    live.run(TIDY)
    other.run("echo 1 > theirs.py")
    long_build = live.begin_command("make")
    other.put("edited.py", "E = 1\n")
    other.run("echo 1 > either.py")
    live.end_call(long_build)

    def certainty(agent):
        return {each["path"]: each.get("certain", True) for each in agent.export()["changes"]}

    assert certainty(live) == {"shop.py": True, "either.py": False}
    assert certainty(other) == {"theirs.py": True, "edited.py": True, "either.py": False}
    assert think("why", "edited.py:1", "--json").json["session"] == other.session
    assert len({each["session"] for each in think("why", "either.py:1", "--json").json["candidates"]}) == 2


def test_an_agent_that_moves_to_another_worktree(live, shop, tmp_path):
    git(shop, "worktree", "add", "-q", str(tmp_path / "side"))
    live.put("here.py", "H = 1\n")
    live.project = tmp_path / "side"
    live.run(f"{TIDY} && git commit -qam Tidy")
    live.project = shop
    assert set(live.changes()) == {"here.py", "shop.py"}
    live.shell("git merge -q side")
    assert think("why", "shop.py:1", "--json").json["at"] == "1.2"


def test_a_result_that_is_read_before_its_closing_snapshot_gets_it_later(live):
    live.run(CHECK)
    begun = live.begin_command(TIDY)
    live.shell(TIDY)
    live.end_call(begun, with_hook=False)
    assert live.changes() == {}
    live.hook("PostToolUse", **begun[1])
    live.say()
    assert live.changes() == {"shop.py": ("modified", 1, 1)} and think("sessions", "--json").json[0]["verdict"]["stale"]


def test_thousands_of_changes_survive_export_and_import(live, tmp_path):
    live.run(python("[open(f'f{n}.py', 'w').write(f'N = {n}\\n') for n in range(1200)]"))
    export = live.export()
    assert len(export["changes"]) == 1200 and {each["added"] for each in export["changes"]} == {1}
    (tmp_path / "e.json").write_text(json.dumps(export))
    assert think("import", tmp_path / "e.json", "--home", tmp_path / "other").code == 0
    (tmp_path / "other" / "config.toml").write_text("follow = false")
    assert think("export", live.session, "--format", "json", "--home", tmp_path / "other").json == export


def test_search_finds_a_name_that_only_a_diff_holds(live):
    live.run(python("open('shop.py', 'a').write('def prorate_refund(order):\\n    return order\\n')"))
    (hit,) = think("search", "prorate_refund", "--json").json
    assert hit["kind"] == "diff" and "def prorate_refund(order):" in hit["snippet"]


@pytest.fixture
def colleague(live):
    live.shell("git switch -qc other && echo T = 1 > theirs.py && echo '# T' >> test_shop.py && git add .")
    live.shell("git commit -qm T && git switch -q main && echo M > main.md && git add . && git commit -qm M")


@pytest.mark.parametrize(
    "command",
    [
        f"{TIDY} && git commit -qam Tidy && git rebase -q other",
        f"git switch -qc side && {TIDY} && git commit -qam Tidy && git switch -q main && git merge -q side",
        f"git switch -q other && {TIDY}",
    ],
)
def test_an_edit_stays_the_agents_though_its_call_also_moves_head(live, colleague, command):
    live.run(command)
    assert set(live.changes()) == {"shop.py"} and think("why", "shop.py:1", "--json").json["at"] == "1.1"


@pytest.mark.parametrize("command", ["git merge -q --squash other", "git merge -q --no-commit other"])
def test_a_merge_that_leaves_head_alone_is_no_edit(live, colleague, command):
    live.run(command)
    assert live.changes() == {} and "git brought it in" in think("why", "theirs.py:1").err


def test_the_persons_stash_and_a_restored_line_are_not_the_agents_writing(shop):
    (agent := LiveAgent()).shell("echo MINE = 1 >> test_shop.py && git stash -q")
    agent.prompt("Go")
    for each in ("git stash pop -q", TIDY, "git checkout -q shop.py"):
        agent.run(each)
    assert agent.changes() == {} and think("why", "test_shop.py:9").code == think("why", "shop.py:1").code == 1
