"""The stdio server, beside an empty one and the reference server."""

import json
import random
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import fmean, median

from tests.benchmarks.figure import Figure, ms, percentile
from tests.benchmarks.stores import arguments
from tests.support.data import ROOT
from tests.support.processes import command, environment, memory_mb, stdio_server, wired
from tests.support.prose import COMMON, Prose, with_typo
from think_tui.store import session_list
from think_tui.store.repository import SessionRepository

EMPTY = [sys.executable, str(Path(__file__).with_name("empty_server.py"))]
REFERENCE = ROOT / "tests/node_modules/@modelcontextprotocol/server-sequential-thinking/dist/index.js"
QUIET = {"env": environment(DISABLE_THOUGHT_LOGGING="true"), "stderr": subprocess.DEVNULL}
BLOCK = 50


def rivals():
    return {"empty": EMPTY} | (
        {"reference": ["node", REFERENCE]} if shutil.which("node") and REFERENCE.exists() else {}
    )


def timed(wire, tool, call):
    started = time.perf_counter()
    result = wire.call(tool, **call)
    elapsed = time.perf_counter() - started
    assert not result.get("isError"), result
    return elapsed


def side_by_side(home, tool, calls):
    """Each server's times for the same calls. They take turns, so that noise falls on all alike."""
    with ExitStack() as stack:
        servers = {"ours": command(home, "serve"), **rivals()}
        if tool != "sequentialthinking":
            servers.pop("reference", None)
        wires = {name: stack.enter_context(wired(words, **QUIET)).initialize() for name, words in servers.items()}
        times = {name: [] for name in wires}
        for start in range(0, len(calls), BLOCK):
            for name, wire in wires.items():
                times[name] += [timed(wire, tool, call) for call in calls[start : start + BLOCK]]
    return times


def compared(measure, times, most):
    ours, empty = times["ours"][BLOCK:], times["empty"][BLOCK:]
    medians = ", ".join(f"{name} {ms(median(each[BLOCK:]))}" for name, each in times.items())
    spread = f"by means {fmean(ours) / fmean(empty):.2f}x; our p99 {ms(percentile(ours, 0.99))}"
    detail = f"{medians}; {spread}, first call {ms(times['ours'][0])}"
    return Figure(measure, median(ours) / median(empty), "x", most, detail)


def round_trip(stores):
    prose, home = Prose(2), stores.copy(900, 100, 10_000)
    with closing(SessionRepository(home)) as library:
        longest = session_list.newest_first(library.db, 1)[0].id
    short = [arguments(prose, at % 20 + 1) | {"nextThoughtNeeded": at % 20 < 19} for at in range(2050)]
    long = [arguments(prose, number) | {"session": longest} for number in range(10_001, 12_051)]
    for size, calls in (("10", short), ("10,000", long)):
        yield compared(f"Round trip at {size} thoughts", side_by_side(home, "sequentialthinking", calls), 1.25)


def start(stores):
    home, call = stores.copy(900, 100, 10_000), arguments(Prose(), 1)
    servers = {"ours": command(home, "serve"), **rivals()}
    times = {name: [] for name in servers}
    for _ in range(11):
        for name, words in servers.items():
            started = time.perf_counter()
            with wired(words, **QUIET) as wire:
                timed(wire.initialize(), "sequentialthinking", call)
                times[name].append(time.perf_counter() - started)
    detail = ", ".join(f"{name} {ms(median(each))}" for name, each in times.items())
    yield Figure("Start to first reply", median(times["ours"]) / median(times["empty"]), "x", 1.2, detail)


def recall(stores):
    for size, shape, most in (("10,000", (100, 100), 5), ("100,000", (900, 100, 10_000), 20)):
        stored, chance, calls = Prose(1), random.Random(0), []
        for number in range(1, 551):
            thought = arguments(stored, (number - 1) % 100 + 1)["thought"]
            words = chance.sample(sorted(set(thought.lower().replace(".", "").split()) - set(COMMON)), 3)
            calls.append({"query": " ".join([with_typo(words[0], chance), *words[1:]]), "scope": "all"})
        yield compared(f"Recall among {size}", side_by_side(stores.copy(*shape), "recall_thought", calls), most)


def memory(stores):
    prose, sizes = Prose(3), []
    with stdio_server(stores.empty()) as ours, wired(EMPTY) as empty:
        empty.initialize()
        for at in range(100_000):
            call = arguments(prose, at % 50 + 1) | {"nextThoughtNeeded": at % 50 < 49}
            timed(ours, "sequentialthinking", call)
            timed(empty, "sequentialthinking", call)
            if at % 25_000 == 24_999:
                sizes.append(memory_mb(ours.process.pid, "VmRSS"))
        least = memory_mb(empty.process.pid, "VmRSS")
    detail = f"ours {', '.join(f'{each:.1f}' for each in sizes)} MB at each quarter; empty {least:.1f} MB"
    yield Figure("Memory after 100,000 calls", sizes[-1] / least, "x", 1.3, detail)


def hook(stores):
    home = stores.copy(900, 100, 10_000)
    subprocess.run(command(home, "note", "A queued note makes the hook look further."), capture_output=True, check=True)
    event = json.dumps({"hook_event_name": "PreToolUse", "session_id": "c", "tool_name": "Read"}).encode()
    script = shutil.which("think-tui", path=Path(sys.executable).parent)
    programs = {"ours": [script, "hook", "--home", home], "bare Python": [sys.executable, "-c", "pass"]}
    times = {name: [] for name in programs}
    for name in [*programs] * 40:
        started = time.perf_counter()
        subprocess.run(programs[name], input=event, check=True)
        times[name].append(time.perf_counter() - started)
    detail = ", ".join(f"{name} {ms(median(each))}" for name, each in times.items())
    yield Figure("Hook", median(times["ours"]) / median(times["bare Python"]), "x", 5, detail)
