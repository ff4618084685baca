"""The stdio server, beside an empty one and the reference server."""

import os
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
from tests.support.prose import Prose, query_for
from think_tui.store import session_list
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository

EMPTY = [sys.executable, str(Path(__file__).with_name("empty_server.py"))]
REFERENCE = ROOT / "tests/node_modules/@modelcontextprotocol/server-sequential-thinking/dist/index.js"
QUIET = {"env": environment(DISABLE_THOUGHT_LOGGING="true"), "stderr": subprocess.DEVNULL}
BLOCK = 10
WARM_UP = 50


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


def side_by_side(stores, home, tool, calls):
    """Each server's times for the same calls. They take turns, so that noise falls on all alike."""
    with ExitStack() as stack:
        servers = {"ours": command(home, "serve"), **rivals()}
        if tool == "sequentialthinking":
            servers["empty with a sync"] = [*EMPTY, stores.folder / "synced"]
        else:
            servers.pop("reference", None)
        wires = {name: stack.enter_context(wired(words, **QUIET)).initialize() for name, words in servers.items()}
        times = {name: [] for name in wires}
        for start in range(0, len(calls), BLOCK):
            for name, wire in wires.items():
                times[name] += [timed(wire, tool, call) for call in calls[start : start + BLOCK]]
    return times


def compared(measure, times, most, warm_up=WARM_UP):
    ours, empty = times["ours"][warm_up:], times["empty"][warm_up:]
    medians = ", ".join(f"{name} {ms(median(each[warm_up:]))}" for name, each in times.items())
    spread = f"by means {fmean(ours) / fmean(empty):.2f}x; our p99 {ms(percentile(ours, 0.99))}"
    detail = f"{medians}; {spread}, first call {ms(times['ours'][0])}"
    return Figure(measure, median(ours) / median(empty), "x", most, detail)


def round_trip(stores):
    prose, home = Prose(2), stores.copy(900, 100, 10_000)
    with closing(SessionRepository(home)) as repository:
        longest = session_list.newest_first(repository.db, 1)[0].id
    short = [arguments(prose, at % 20 + 1) | {"nextThoughtNeeded": at % 20 < 19} for at in range(2050)]
    long = [arguments(prose, number) | {"session": longest} for number in range(10_001, 12_051)]
    first = [arguments(prose, number) for number in range(1, 501)]
    for size, calls, warm_up in (
        ("over the first 500", first, 0),
        ("at 10", short, WARM_UP),
        ("at 10,000", long, WARM_UP),
    ):
        times = side_by_side(stores, home, "sequentialthinking", calls)
        yield compared(f"Round trip {size} thoughts", times, 1.25, warm_up)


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
            calls.append({"query": query_for(thought, chance), "scope": "all"})
        home = stores.copy(*shape)
        # A model searches only its own project, which here has nine sessions in ten.
        with closing(Database(home)) as db:
            db.run("UPDATE sessions SET directory = ? WHERE rowid % 10", (os.getcwd(),))
        times = side_by_side(stores, home, "recall_thought", calls)
        yield compared(f"Recall among {size}", times, most)


def memory(stores):
    prose, sizes, home = Prose(3), [], stores.empty()
    with ExitStack() as stack:
        servers = {"empty": EMPTY}
        others = {name: stack.enter_context(wired(words)).initialize() for name, words in servers.items()}
        ours = stack.enter_context(stdio_server(home))
        for at in range(100_000):
            call = arguments(prose, at % 50 + 1) | {"nextThoughtNeeded": at % 50 < 49}
            for wire in (ours, *others.values()):
                timed(wire, "sequentialthinking", call)
            if at % 25_000 == 24_999:
                sizes.append(memory_mb(ours.process.pid, "VmRSS"))
        theirs = {name: memory_mb(wire.process.pid, "VmRSS") for name, wire in others.items()}
    detail = f"ours {', '.join(f'{each:.1f}' for each in sizes)} MB at each quarter; "
    detail += ", ".join(f"{name} {size:.1f} MB" for name, size in theirs.items())
    yield Figure("Memory after 100,000 calls", sizes[-1] / theirs["empty"], "x", 1.3, detail)
