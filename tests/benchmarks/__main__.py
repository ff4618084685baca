"""Measures think-tui on Linux, and prints a table. docs/performance.md has the main figures."""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import across, exports, faults, following, imports, screen, server, waking
from tests.benchmarks.growth import growth
from tests.benchmarks.hook import hook
from tests.benchmarks.large_rows import large_rows
from tests.benchmarks.long_sessions import long_conversation, long_session
from tests.benchmarks.migration import migration
from tests.benchmarks.opening import start_to_tools
from tests.benchmarks.search import search
from tests.benchmarks.status_line import status_line
from tests.benchmarks.stores import Stores
from tests.benchmarks.time_travel import going_back, snapshot_cost, snapshot_history
from tests.support.data import ROOT
from tests.support.prose import SOURCE

USUAL = (
    *(server.round_trip, server.recall, start_to_tools, hook, snapshot_cost, snapshot_history, going_back),
    *(screen.paint, waking.waking, search, status_line, exports.resource_parts),
    *(imports.folder, imports.conversations, migration, across.meaning, across.page),
)
SLOW = (
    *(server.start, server.memory, faults.kills, faults.transcript),
    *(screen.rows, screen.idle, screen.busy, screen.list_of_sessions, screen.export_dialog),
    *(
        long_session,
        long_conversation,
        large_rows,
        following.following,
        exports.export,
        growth,
        across.stats,
        across.rewordings,
    ),
)
PARTS = {part.__name__: part for part in (*USUAL, *SLOW)}

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (the first {len(USUAL)})")
parser.add_argument("--all", action="store_true", help="run the slow parts too")
parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the big stores here, for the next run")
args = parser.parse_args()
if unknown := set(args.parts) - set(PARTS):
    parser.error(f"unknown part {', '.join(unknown)}")

# As an installed package is, whatever PYTHONDONTWRITEBYTECODE says.
compileall.compile_dir(ROOT / "think_tui", quiet=1)
# Not in /tmp, which may be memory, where a sync costs nothing.
with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
    stores = Stores(args.keep or Path(scratch))
    stores.folder.mkdir(exist_ok=True)
    print(f"| Measure, on {SOURCE} | Result | At most | Detail |\n|---|---|---|---|")
    missed = 0
    for name in args.parts or list(PARTS)[: None if args.all else len(USUAL)]:
        for figure in PARTS[name](stores):
            print(figure, flush=True)
            missed += not figure.is_met
sys.exit(1 if missed else 0)
