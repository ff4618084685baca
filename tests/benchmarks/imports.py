"""Importing a folder of logs, against only parsing their lines."""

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
    own: float


def folder(stores):
    logs, kind = sorted((OUTSIDE / "long-logs").glob("*-*.json*")), "real"
    if not logs:
        logs, kind = _made_up(stores.folder / "made-up"), "made-up"
    size = sum(each.stat().st_size for each in logs)
    copies = round(_FOLDER_BYTES / size)
    many, once = _copied(logs, stores.folder / "many", copies), _copied(logs, stores.folder / "once", 1)
    tiny = Claude()
    tiny.path = stores.folder / "tiny" / "tiny.jsonl"
    tiny.prompt("Go.")

    ours, bare = _by_turns(stores, 3, many)[0]
    name = f"Import of {size * copies / 1e6:.0f} MB, {copies} copies of {len(logs)} {kind} logs"
    yield from _ratios(name, ours, bare, 7)
    busier = max(ours.own, ours.processor - ours.own)
    detail = f"writer {ms(ours.own)}, reader {ms(ours.processor - ours.own)}"
    yield Figure("Processor time of that import's busier process", busier / bare.processor, "x", None, detail)
    yield Figure("Peak memory of that import's processes, added up", ours.memory, " MB", 100)

    whole, start = _by_turns(stores, 5, once, tiny.path.parent)
    ours, bare = (Cost(*(a - b for a, b in zip(*pair, strict=True))) for pair in zip(whole, start, strict=True))
    yield from _ratios(f"Import of those {len(logs)} once, less start-up", ours, bare, None)


def _ratios(name, ours, bare, most_wall):
    for clock, most in (("wall", most_wall), ("processor", None)):
        one, other = getattr(ours, clock), getattr(bare, clock)
        yield Figure(f"{name}, {clock} time", one / other, "x", most, f"ours {ms(one)}, `json.loads` {ms(other)}")


def _by_turns(stores, rounds, *folders):
    """For each folder, the median cost of importing it and of parsing it."""
    costs = [([], []) for _ in folders]
    for _ in range(rounds):
        for logs, (ours, bare) in zip(folders, costs, strict=True):
            ours.append(_cost(command(stores.empty(), "import", logs)))
            bare.append(_cost([sys.executable, "-c", _BARE, logs]))
    return [[Cost(*map(median, zip(*side, strict=True))) for side in sides] for sides in costs]


def _cost(words):
    started, peaks, own = time.perf_counter(), {}, 0
    process = subprocess.Popen(words, env=environment(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    # Sampled, since the peak that wait4 reports starts from that of this process.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(OSError, TypeError):
            thread = Path(f"/proc/{process.pid}/task/{process.pid}")
            own = int((thread / "schedstat").read_text().split()[0]) / 1e9
            peaks |= {pid: memory_mb(pid) for pid in (process.pid, *(thread / "children").read_text().split())}
        time.sleep(0.005)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    assert process.returncode == 0
    return Cost(time.perf_counter() - started, ended[2].ru_utime + ended[2].ru_stime, sum(peaks.values()), own)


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
