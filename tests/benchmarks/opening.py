"""From the launch of a stdio server to its list of tools."""

import shutil
import sys
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.figure import Figure, ms
from tests.benchmarks.server import QUIET, rivals
from tests.support.processes import wired


def _time_to_tools(words, ends_by_itself=False):
    started = time.perf_counter()
    with wired(words, **QUIET) as wire:
        assert wire.initialize().request("tools/list", {})["result"]["tools"]
        elapsed = time.perf_counter() - started
        if ends_by_itself:
            wire.process.communicate()
    return elapsed


def start_to_tools(stores):
    if not (reference := rivals().get("reference")):
        print("Start to the list of tools needs `npm install --prefix tests`.", file=sys.stderr)
        return
    home = stores.copy(900, 100, 10_000)
    ours = [shutil.which("think-tui", path=Path(sys.executable).parent), "serve", "--home", home]
    cold, warm, theirs = [], [], []
    for _ in range(11):
        shutil.rmtree(home / "cache", ignore_errors=True)
        cold.append(_time_to_tools(ours, ends_by_itself=True))
        warm.append(_time_to_tools(ours))
        theirs.append(_time_to_tools(reference))
    detail = f"ours {ms(median(warm))}, reference {ms(median(theirs))}; ours with no cache {ms(median(cold))}"
    yield Figure("Start to the list of tools", median(warm) / median(theirs), "x", 0.3, detail)
