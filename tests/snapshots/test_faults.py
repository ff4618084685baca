"""A snapshot that is missed fails no call, and nothing is guessed across it."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.live_agent import LiveAgent, python, think
from tests.support.processes import command, environment, spawned, wait_for
from tests.support.shop import TIDY
from think_tui.snapshots import timeline
from think_tui.snapshots.journal import UNFINISHED, lock


def hook_input(agent, name, call):
    return json.dumps(
        {"session_id": agent.conversation, "cwd": str(agent.project), "hook_event_name": name, **call}
    ).encode()


def hook_words(agent):
    return command(agent.home, "hook", "--client", "claude")


def test_many_hooks_at_once_all_succeed_past_a_stale_index_lock(live):
    Path(live.place.file("index.lock")).touch()
    hooks = []
    for number in range(6):
        (live.project / f"file{number}").touch()
        hooks.append(subprocess.Popen(hook_words(live), stdin=subprocess.PIPE, env=environment()))
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": str(number)}
        hooks[-1].stdin.write(hook_input(live, "PreToolUse", call))
    for hook in hooks:
        hook.stdin.close()
    assert [each.wait() for each in hooks] == [0] * 6
    assert [each.gap for each in live.snapshots] == [""] * 7


@pytest.mark.parametrize("during", ["update-index", "write-tree"])
def test_a_kill_during_a_snapshot_leaves_a_gap_and_the_next_is_right(live, tmp_path, monkeypatch, during):
    real = subprocess.getoutput("command -v git")
    (slow := tmp_path / "bin" / "git").parent.mkdir()
    hang = f'touch "$GIT_DIR/index.lock" {tmp_path}/in; sleep 60'
    slow.write_text(f'#!/bin/sh\ncase "$*" in *{during}*) {hang};; esac\nexec {real} "$@"\n')
    slow.chmod(0o755)
    begun = live.begin_command(TIDY)
    live.shell(TIDY)
    options = {"stdin": subprocess.PIPE, "start_new_session": True}
    with spawned(hook_words(live), env=environment(PATH=f"{slow.parent}:{os.environ['PATH']}"), **options) as hook:
        hook.stdin.write(hook_input(live, "PostToolUse", begun[1]))
        hook.stdin.close()
        wait_for((tmp_path / "in").exists)
        os.killpg(hook.pid, signal.SIGKILL)
    live.end_call(begun, with_hook=False)
    monkeypatch.setattr(timeline, "LONGEST_WAIT_SECONDS", 0)
    live.run("touch later.py")
    assert [each.gap for each in live.snapshots] == ["", "", UNFINISHED, "", ""]
    assert "+RATE = 0.3" in think("diff").out and "where a snapshot was missed: shop.py" in think("diff").err
    assert "snapshot" not in live.action(TIDY) and live.action("touch later.py")["files"][0]["path"] == "later.py"
    assert "not known: a snapshot was missed" in think("why", "shop.py:1").err
    found = think("bisect", "--json", "--", "grep", "-q", "0.2", "shop.py").json
    assert found["at"] is None and found["others"] == ["a change made where a snapshot was missed"]


@pytest.mark.parametrize("room", [0, 40_000])
def test_a_full_disk_fails_no_call_and_is_recorded_as_a_gap(live, room):
    script = python("import os; open('noise.txt', 'w').write(os.urandom(90_000).hex())")
    begun = live.begin_command(script)
    live.shell(script)

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    sent = hook_input(live, "PostToolUse", begun[1])
    ran = subprocess.run(hook_words(live), input=sent, env=environment(), capture_output=True, preexec_fn=fill_the_disk)
    assert ran.returncode == 0 and b"deny" not in ran.stdout
    live.end_call(begun, with_hook=False)
    live.run(TIDY)
    assert [bool(each.gap) for each in live.snapshots] == [False, False, True, False, False]
    assert "a snapshot was missed" in think("why", "noise.txt:1").err
    assert think("why", "shop.py:1", "--json").json["subject"] == TIDY


def test_a_held_lock_costs_a_short_wait_and_a_gap(live):
    Path(live.place.file("catching-up")).touch()
    with lock(live.place.file("lock"), 0):
        live.run(TIDY)
    assert live.last_run.ran and all("under way" in each.gap for each in live.snapshots[1:])
    live.run("touch a")
    diff = think("diff", "1.1")
    assert diff.code == 1 and "no snapshot at 1.1" in diff.err and "nearest with one: 1.2" in diff.err


def test_a_damaged_index_is_built_anew(live):
    Path(live.place.file("index")).write_bytes(b"rubbish" * 20)
    live.run(TIDY)
    assert live.changes() == {"shop.py": ("modified", 1, 1)}


def test_a_damaged_list_stops_neither_the_agent_nor_the_reading_of_its_log(live):
    Path(live.place.file("journal.db")).write_bytes(b"rubbish" * 1000)
    live.put("a.py", "A = 1\n")
    assert live.last_run.ran and live.changes() == {"a.py": ("added", 1, 0)}
    assert "is damaged" in think("diff").err and "is damaged" in think("snapshots").out
    assert think("delete", live.session, "--yes").code == 0 and not os.path.exists(live.place.folder)


def test_a_call_that_no_hook_saw_is_not_taken_for_the_persons_edit(live):
    live.is_hooked = False
    live.run(TIDY)
    live.put("told.py", "TOLD = 1\n")
    live.is_hooked = True
    live.run("touch a")
    assert "not known" in think("why", "shop.py:1").err
    assert think("why", "told.py:1", "--json").json["source"] == "log"
    assert set(live.changes()) == {"told.py", "a"}


def test_hooks_that_were_installed_halfway_give_no_patch_from_the_start(shop):
    agent = LiveAgent()
    agent.is_hooked = False
    agent.prompt("Go")
    agent.run(TIDY)
    agent.is_hooked = True
    agent.run("touch a")
    assert think("diff").code == 1 and "nearest with one: 1.2" in think("diff").err
    assert "a/a b/a" in think("diff", "1.2").out
