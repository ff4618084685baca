"""Importing logs: against only parsing their lines, and against a tenth as many."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks.figure import Figure, ms
from tests.benchmarks.following import CLIENTS, DAY, logged
from tests.benchmarks.long_sessions import own_project
from tests.benchmarks.terminal import on_terminal
from tests.support.data import OUTSIDE
from tests.support.processes import command, environment, memory_mb
from tests.support.prose import Prose
from tests.support.transcripts import Claude

_FOLDER_BYTES = 100e6
_UUID = re.compile(rb"[0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_BARE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.json*"):
    with path.open(encoding="utf-8") as file:
        for line in file if path.suffix == ".jsonl" else [file.read()]:
            json.loads(line)
"""


class Cost(NamedTuple):
    wall: float
    processor: float
    memory: float


def folder(stores):
    logs, kind = sorted((OUTSIDE / "long-logs").glob("*-*.json*")), "real"
    if not logs:
        logs, kind = _made_up(stores.folder / "made-up"), "made-up"
    size = sum(each.stat().st_size for each in logs)
    copies = round(_FOLDER_BYTES / size)
    many = _copied(logs, stores.folder / "many", copies)
    runs = [
        (cost(command(stores.empty(), "import", many)), cost([sys.executable, "-c", _BARE, many])) for _ in range(3)
    ]
    ours, bare = (Cost(*map(median, zip(*side, strict=True))) for side in zip(*runs, strict=True))
    name = f"Import of {size * copies / 1e6:.0f} MB, {copies} copies of {len(logs)} {kind} logs, processor time"
    detail = f"ours {ms(ours.processor)}, `json.loads` {ms(bare.processor)}; by the clock {ms(ours.wall)}"
    yield Figure(name, ours.processor / bare.processor, "x", 8, detail)
    yield Figure("Peak memory of that import", ours.memory, " MB", 60)


def conversations(stores):
    prose, times = Prose(9), {}
    for count in (300, 3000):
        with own_project(stores):
            for number in range(count):
                age = prose.random.uniform(DAY, 365 * DAY)
                logged(CLIENTS[number % 3], f"{number:08x}", Path.cwd(), 20, age, prose)
            home = stores.empty()
            times[count] = cost(command(home, "import", Path.home())).processor
            if count == 3000:
                first, second = _until_at_rest(home), _until_at_rest(home)
    detail = f"{ms(times[3000])} against {ms(times[300])}"
    yield Figure("Import of 3,000 conversations against 300", times[3000] / times[300], "x", 11, detail)
    yield Figure("First following UI after that import, processor time", first, " s", 3, f"the second {ms(second)}")


def _until_at_rest(home):
    with on_terminal(command(home, "--port", 0, "--follow")) as terminal:
        terminal.wait_for("Sessions")
        terminal.drain(2)
        terminal.settle()
        return terminal.cpu_seconds


def cost(words):
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen(words, env=environment(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    # Sampled, since the peak that wait4 reports starts from that of this process.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(OSError, TypeError):
            peak = memory_mb(process.pid)
        time.sleep(0.02)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    assert process.returncode == 0
    return Cost(time.perf_counter() - started, ended[2].ru_utime + ended[2].ru_stime, peak)


def _copied(logs, target, copies):
    """Each copy has ids of its own, and so is another conversation."""
    shutil.rmtree(target, ignore_errors=True)
    for copy in range(copies):
        (target / str(copy)).mkdir(parents=True)
        for log in logs:
            text = _UUID.sub(lambda found, copy=copy: b"%08x" % (int(found[0], 16) ^ copy), log.read_bytes())
            (target / str(copy) / log.name).write_bytes(text)
    os.sync()
    return target


def _made_up(target):
    shutil.rmtree(target, ignore_errors=True)
    prose = Prose(5)
    for number in range(13):
        log = Claude(f"{number:04x}0000-0000-4000-8000-000000000000")
        log.path = target / f"{number}.jsonl"
        log.prompt("Go.")
        while log.path.stat().st_size < 640e3:
            log.reason(prose.thought())
            log.call("Bash", {"command": prose.sentence()}, prose.thought() * 8)
    return sorted(target.iterdir())
