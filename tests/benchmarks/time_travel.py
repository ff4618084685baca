"""What snapshots cost the agent and the disk, and how quickly they answer."""

import json
import os
import random
import shutil
import subprocess
import time
from statistics import median
from unittest.mock import patch

from tests.benchmarks.figure import Figure, ms
from tests.benchmarks.hook import Installed, spent_on
from tests.support.live_agent import LiveAgent
from tests.support.processes import environment, run, wait_for
from tests.support.shop import git, make_repository
from tests.support.usual_calls import UsualCalls
from think_tui.snapshots import places, upkeep
from think_tui.snapshots.journal import snapshots_in

ROUNDS = 21
_WORDS = "cart total order price line item tax rate sum net gross user value result self return".split()  # noqa: SIM905


def _line(chance):
    return f"    {'_'.join(chance.sample(_WORDS, 2))} = {chance.choice(_WORDS)}({chance.randrange(10**6)})\n"


def _name(number):
    return f"package{number // 1000}/module{number // 40 % 25}/file{number % 40}.py"


def _project(folder, count):
    """A repository of that many files, each of 100 lines and about 3 kB, in folders of 40."""
    chance = random.Random(count)
    lines = [_line(chance) for _ in range(5000)]
    make_repository(folder, {_name(at): "".join(chance.sample(lines, 100)) for at in range(count)})
    # Git reads a file in full at every look until it is a second older than the index.
    time.sleep(1.1)
    git(folder, "status")
    return folder


def _fresh_user(stores, name):
    shutil.rmtree(user := stores.folder / name, ignore_errors=True)
    (user / ".think-tui").mkdir(parents=True)
    return user.resolve()


def _edit(file, chance):
    lines = file.read_text().splitlines(keepends=True)
    lines.insert(chance.randrange(10, len(lines)), _line(chance))
    file.write_text("".join(lines))


def _is_settled(place):
    return not subprocess.run(["pgrep", "-f", f"snapshots.background.*{place.worktree}"], capture_output=True).stdout


def snapshot_cost(stores):
    installed, chance = Installed(stores.folder / "installed"), random.Random(1)
    for count in (1000, 50_000):
        user = _fresh_user(stores, "snapshot-cost")
        project, home = _project(user / "shop", count), user / ".think-tui"
        (user / "plain").mkdir()
        words, place = [installed.script, "hook", "--client", "claude"], places.place_for(home, str(project))
        inside, outside = UsualCalls("claude", user, project), UsualCalls("codex", user, user / "plain")
        began = time.perf_counter()
        spent_on(words, inside.event("start")[1], user)
        waited = time.perf_counter() - began
        wait_for(lambda place=place: _is_settled(place))
        detail = f"all is stored after {ms(time.perf_counter() - began)}, in {upkeep.usage_of(place).size / 1e6:.1f} MB"
        yield Figure(f"The agent's wait for the first snapshot of {count:,} files", waited, " s", 1, detail)
        times = {name: [] for name in ("status", "before", "after", "hook before", "hook after", "read", "plain read")}
        for _ in range(ROUNDS):
            times["status"].append(spent_on(["git", "-C", project, "status", "--short", "-uall"], b"", user)[0])
            for calls, prefix in ((inside, ""), (outside, "hook ")):
                (_, before), (_, after) = calls.shell("make")
                times[f"{prefix}before"].append(spent_on(words, before, user)[0])
                _edit(project / _name(0), chance) if calls is inside else None
                times[f"{prefix}after"].append(spent_on(words, after, user)[0])
            for calls, name in ((inside, "read"), (outside, "plain read")):
                times[name].append(sum(spent_on(words, sent, user)[0] for _, sent in calls.shell("rg -n total | head")))
        assert all(each.tree for each in snapshots_in(place)[1:])
        spent = {name: median(each) for name, each in times.items()}
        for side, what in (("before", "with no change"), ("after", "with one file changed")):
            extra = spent[side] - spent[f"hook {side}"]
            detail = f"{ms(extra)} beyond the hook's {ms(spent[f'hook {side}'])}; `git status` {ms(spent['status'])}"
            yield Figure(
                f"A snapshot of {count:,} files {what}, to `git status`", extra / spent["status"], "x", 3, detail
            )
        yield Figure("A read's hooks, to those outside git", spent["read"] / spent["plain read"], "x", 1.03)
        shutil.rmtree(user)


def _work(agent, project, steps, chance):
    """Each step edits one file. One in ten is the same file, whose history is so the longest."""
    agent.prompt("Keep going.")
    for step in range(steps):
        agent.reason(f"Step {step}.")
        begun = agent.begin_command("./edit")
        _edit(project / _name(0 if step % 10 == 0 else chance.randrange(1000)), chance)
        agent.end_call(begun)
    agent.say()


def _timed(home, project, *words):
    def once():
        began = time.perf_counter()
        ran = run(home, *words, cwd=project)
        assert ran.stdout, ran.stderr
        return time.perf_counter() - began

    return median(once() for _ in range(5))


def _watched_read(agent):
    def once():
        agent.is_hooked = False
        _, call = agent.begin_call("Read", {"file_path": "a.py"})
        sent = {"session_id": agent.conversation, "cwd": str(agent.project), "transcript_path": str(agent.path)}
        began = time.perf_counter()
        run(agent.home, "hook", "--client", "claude", input=json.dumps(sent | call | {"hook_event_name": "PreToolUse"}))
        return time.perf_counter() - began

    return median(once() for _ in range(5))


def snapshot_history(stores):
    user, chance = _fresh_user(stores, "snapshot-history"), random.Random(2)
    project, home = _project(user / "shop", 1000), user / ".think-tui"
    with patch.dict(os.environ, environment(HOME=str(user))):
        for number in range(5):
            agent = LiveAgent(f"c{number}", project)
            if not number:
                agent.prompt("Begin.")
                agent.run(f"sed -i '1i FIRST = 1' {_name(0)}")
            _work(agent, project, 500, chance)
            if not number:
                size, gaps = (usage := upkeep.usage_of(agent.place)).size / 1e6, usage.gaps
                yield Figure("Disk for 500 steps on 1,000 files", size, " MB", 15, f"{gaps} gaps")
        wait_for(lambda: _is_settled(agent.place))
        usage, oldest = upkeep.usage_of(agent.place), f"{_name(0)}:1"
        assert json.loads(run(home, "why", oldest, "--json", cwd=project).stdout)["at"] == "1.1"
        among = f"among {usage.snapshots:,} snapshots"
        detail = f"{usage.size / 1e6:.1f} MB, {usage.gaps} gaps"
        yield Figure(f"`why` for the oldest line, {among}", _timed(home, project, "why", oldest), " s", 0.5, detail)
        yield Figure(f"`diff` of 500 steps, {among}", _timed(home, project, "diff"), " s", 0.5)
        run(home, "break", "add", "--on", "check_broke", cwd=project)
        yield Figure("The hook with a watchpoint, after 500 steps", _watched_read(agent), " s", None)
    shutil.rmtree(user)


def going_back(stores):
    """Whole commands, after a conversation of that many steps. Each step has changed one of 1,000 files."""
    for steps in (50, 500):
        user, chance = _fresh_user(stores, "going-back"), random.Random(3)
        project, home = _project(user / "shop", 1000), user / ".think-tui"
        (user / "claude").symlink_to(shutil.which("true"))
        with patch.dict(os.environ, environment(HOME=str(user), PATH=f"{user}{os.pathsep}{os.environ['PATH']}")):
            _work(agent := LiveAgent("c1", project), project, steps, chance)
            wait_for(lambda agent=agent: _is_settled(agent.place))
            session = json.loads(run(home, "sessions", "--json", cwd=project).stdout)[0]["id"]
            middle = str(steps // 2)
            commands = {
                "A rewind": (("rewind", middle, "--yes"), 0.5),
                "Its undo": (("rewind", "--undo", "--yes"), 0.5),
                "A fork, ready to start,": (("fork", middle, "Again.", "--print"), 1),
            }
            times = {name: [] for name in commands}
            for _ in range(5):
                for name, (words, _) in commands.items():
                    began = time.perf_counter()
                    ran = run(home, *words, "--session", session, cwd=project)
                    times[name].append(time.perf_counter() - began)
                    assert ran.returncode == 0 and "Put back 0" not in ran.stdout, ran.stderr
        for name, (_, most) in commands.items():
            yield Figure(f"{name} on 1,000 files, by half of {steps} steps", median(times[name]), " s", most)
        shutil.rmtree(user)
