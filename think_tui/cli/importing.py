"""`think-tui import`."""

import sys
import time
from argparse import Namespace
from pathlib import Path

from think_tui.config.loading import load_settings
from think_tui.importing.files import import_file
from think_tui.text.display import counted, listed, one_line

_MOST_REMARKS = 20


class ProgressLine:
    """Silent for a quick import. On a terminal it rewrites one line; elsewhere it adds one now and then."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._interval = 0.2 if sys.stderr.isatty() else 2.0
        self._next = time.monotonic() + 0.5
        self._is_showing = False

    def __call__(self, done: int) -> None:
        if time.monotonic() >= self._next:
            self._next, self._is_showing = time.monotonic() + self._interval, sys.stderr.isatty()
            size = max(done, self._path.stat().st_size, 1)
            line = f"Importing: {done / size:.0%} of {size / 1e6:,.0f} MB"
            print(line, end="\r" if self._is_showing else "\n", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_showing:
            print(" " * 40, end="\r", file=sys.stderr)


def run(args: Namespace) -> None:
    path = Path(args.file)
    progress = ProgressLine(path)
    try:
        report = import_file(args.home, load_settings(args.home), path, progress)
    finally:
        progress.clear()
    for remark in report.remarks[:_MOST_REMARKS]:
        print(f"think-tui: {one_line(remark)}", file=sys.stderr)
    if len(report.remarks) > _MOST_REMARKS:
        print(f"think-tui: and {len(report.remarks) - _MOST_REMARKS} more like these", file=sys.stderr)
    verb = "Imported" if report.is_new else "Nothing new: the store already holds"
    print(f"{verb} {counted(len(report.sessions), 'session')}: {listed(report.sessions, 20)}")
