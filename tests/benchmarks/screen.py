"""The real UI at 132x36, with its HTTP server running."""

import random
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from statistics import median

from tests.benchmarks.figure import Figure, ms, percentile
from tests.benchmarks.stores import arguments
from tests.benchmarks.terminal import on_terminal
from tests.support.agent import Agent
from tests.support.http import Connection
from tests.support.processes import command, run, stdio_server
from tests.support.prose import Prose
from think_tui.store import session_list


@contextmanager
def open_ui(home):
    with on_terminal(command(home, "--port", 0)) as terminal:
        terminal.wait_for("Sessions")
        terminal.settle()
        yield terminal


def append(terminal, home, times):
    """The seconds from each commit to its row, and the UI's processor time for each."""
    prose, chance, waits, costs = Prose(4), random.Random(0), [], []
    with closing(Agent(home)) as agent:
        session = session_list.newest_first(agent.dispatcher.repository.db, 1)[0].id
        for at in range(times):
            before = terminal.cpu_seconds
            agent.think(f"Mark{at}x {prose.thought()}", session=session)
            committed = time.perf_counter()
            waits.append(terminal.wait_for(f"Mark{at}x") - committed)
            terminal.drain(chance.uniform(0.12, 0.17))
            costs.append(terminal.cpu_seconds - before)
    return waits, costs


def move(terminal, times):
    waits = []
    for _ in range(times):
        waits.append(terminal.answer_time("k", "❯"))
        terminal.drain(0.12)
    return waits


def rows(stores):
    appends, moves = {}, {}
    for size in (1000, 100_000):
        with open_ui(home := stores.copy(0, 0, size)) as terminal:
            waits, costs = append(terminal, home, 300)
            appends[size], moves[size] = median(costs), median(move(terminal, 100))
        yield Figure(
            f"Commit to screen at {size:,} rows, p99",
            percentile(waits, 0.99) * 1000,
            " ms",
            60,
            f"median {ms(median(waits))}",
        )
    for name, times in (("Append", appends), ("Cursor move", moves)):
        detail = f"{ms(times[100_000])} against {ms(times[1000])}"
        yield Figure(f"{name} at 100,000 rows against 1,000", times[100_000] / times[1000], "x", 1.5, detail)


def paint(stores):
    home = stores.copy(900, 100, 10_000)
    apps = {
        "ours": (command(home, "--port", 0), "∙"),
        "empty": ([sys.executable, Path(__file__).with_name("empty_app.py")], "following"),
    }
    times = {name: [] for name in apps}
    for name in [*apps] * 21:
        started = time.perf_counter()
        with on_terminal(apps[name][0]) as terminal:
            times[name].append(terminal.wait_for(apps[name][1]) - started)
    detail = ", ".join(f"{name} {ms(median(each))}" for name, each in times.items())
    yield Figure("First paint", median(times["ours"]) / median(times["empty"]), "x", 1.5, detail)


def idle(stores):
    with open_ui(stores.copy(900, 100, 10_000)) as terminal:
        before = terminal.cpu_seconds
        terminal.drain(20)
        yield Figure("Idle UI", (terminal.cpu_seconds - before) / 20 * 100, "% of a core", 0.5, "over 20 s")


def list_of_sessions(stores):
    with open_ui(stores.copy(5000, 2)) as terminal:
        waits = []
        for _ in range(15):
            waits.append(terminal.answer_time("s", "project:NAME"))
            terminal.drain(0.2)
            waits.append(terminal.answer_time("e", "found"))
            terminal.answer_time("\x1b", "Sessions")
            terminal.drain(0.3)
    detail = f"a letter in its filter {ms(median(waits[1::2]))}"
    yield Figure("Opening the list of 5,000 sessions", median(waits[::2]) * 1000, " ms", None, detail)


def export_dialog(stores):
    with open_ui(stores.copy(0, 0, 10_000)) as terminal:
        started, opening = time.perf_counter(), terminal.answer_time("e", "Preparing")
        waits = []
        for key, text in [("\x1b[B", "change"), ("\x1b[A", "choices")] * 3:
            waits.append(terminal.answer_time(key, text))
        ready = terminal.wait_for("masked") - started
    detail = f"slowest key meanwhile {ms(max(waits))}; the preview after {ready:.1f} s"
    yield Figure("Opening the export dialog at 10,000 rows", opening * 1000, " ms", None, detail)


def busy(stores):
    def write(call, seed):
        prose = Prose(seed)
        for number in count(1):
            if stopping.is_set():
                return
            assert not call("sequentialthinking", **arguments(prose, number)).get("isError")
            written.append(number)

    for transport in ("stdio", "HTTP"):
        home, stopping, written = stores.copy(0, 0, 1000), threading.Event(), []
        with open_ui(home) as terminal, ExitStack() as stack:
            move(terminal, 1)
            url = run(home, "url").stdout.strip()
            agents = [
                stack.enter_context(stdio_server(home, stderr=subprocess.DEVNULL))
                if transport == "stdio"
                else Connection(f"{url}&agent={at}")
                for at in range(10)
            ]
            threads = [threading.Thread(target=write, args=(each.call, at)) for at, each in enumerate(agents)]
            for thread in threads:
                thread.start()
            terminal.drain(2)
            started, before, waits = time.monotonic(), len(written), []
            for key, text in [("w", "not audited"), ("w", "steps ")] * 40:
                waits.append(terminal.answer_time(key, text))
                terminal.drain(0.1)
            rate = (len(written) - before) / (time.monotonic() - started)
            stopping.set()
            for thread in threads:
                thread.join()
        detail = f"p99 {ms(percentile(waits, 0.99))}; {rate:,.0f} thoughts a second"
        yield Figure(f"Key to screen under ten agents on {transport}", median(waits) * 1000, " ms", None, detail)
