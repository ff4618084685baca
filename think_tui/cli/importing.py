"""`think-tui import`."""

import os
import sys
import time
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from think_tui import collector
from think_tui.config.loading import load_settings
from think_tui.errors import NothingToImport, StoreError, ThinkError
from think_tui.ingest.importer import Importer, Report
from think_tui.ingest.survey import Candidate, survey
from think_tui.text.display import counted, listed, one_line

_MOST_REMARKS = 20
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_LEAST_BYTES_SHOWN = 1_000_000


class ProgressLine:
    """Shows the progress of a long import. On a terminal it rewrites one line; elsewhere it adds one now and then."""

    def __init__(self, files: list[Candidate]) -> None:
        self._sizes = [each.size for each in files]
        self._finished = 0
        self._interval = 0.2 if sys.stderr.isatty() else 2.0
        self._next = time.monotonic() + 0.5
        self._showing = 0

    def __call__(self, done: int) -> None:
        """Show the progress, if it is due. `done` is how many bytes of the present file have been read."""
        if time.monotonic() >= self._next and sum(self._sizes) >= _LEAST_BYTES_SHOWN:
            self._next = time.monotonic() + self._interval
            sizes, at = self._sizes, self._finished
            done, size = sum(sizes[:at]) + min(done, sizes[at]), max(sum(sizes), 1)
            line = f"Importing: {done / size:.0%} of {size / 1e6:,.0f} MB"
            line += f", file {at + 1:,} of {len(sizes):,}" * (len(sizes) > 1)
            self._showing = len(line) * sys.stderr.isatty()
            print(line, end="\r" if self._showing else "\n", file=sys.stderr, flush=True)

    def finish_file(self) -> None:
        self._finished += 1

    def clear(self) -> None:
        if self._showing:
            print(" " * self._showing, end="\r", file=sys.stderr)
            self._showing = 0


class ImportSummary:
    """Collects the results of an import. A fault is printed at once, and the rest at the end."""

    def __init__(self, progress: ProgressLine, passed_over: int) -> None:
        self.passed_over = passed_over
        self.faults = 0
        self.is_new: dict[str, bool] = {}
        self._progress = progress
        self._remarks: list[str] = []

    def add(self, report: Report, label: str) -> None:
        for session in (*report.sessions, *report.unchanged):
            self.is_new.setdefault(session, False)
        if report.is_new:
            self.is_new |= dict.fromkeys(report.sessions, True)
        self._remarks += [label + each for each in report.remarks]
        if report.fault:
            self.fail(report.fault)

    def fail(self, message: str) -> None:
        self.faults += 1
        self._progress.clear()
        _warn(message)

    def show(self) -> None:
        self._progress.clear()
        for remark in self._remarks[:_MOST_REMARKS]:
            _warn(remark)
        if len(self._remarks) > _MOST_REMARKS:
            _warn(f"and {len(self._remarks) - _MOST_REMARKS} more like these")
        new = [session for session, is_new in self.is_new.items() if is_new]
        if sessions := new or list(self.is_new):
            verb = "Imported" if new else "Nothing new: the store already holds"
            print(f"{verb} {counted(len(sessions), 'session')}: {listed(sessions, 20)}")
        if others := len(self.is_new) - len(sessions):
            print(f"The store already held {counted(others, 'other')}.")
        if self.passed_over:
            print(f"Passed over {counted(self.passed_over, 'file')} with nothing to import.")


def run(args: Namespace) -> int:
    settings, paths = load_settings(args.home), list(map(Path, args.files))
    is_one_file = len(paths) == 1 and not os.path.isdir(paths[0])
    found = survey(paths)
    collector.resume(_OBJECTS_BETWEEN_COLLECTIONS)
    progress = ProgressLine(found.files)
    summary = ImportSummary(progress, found.passed_over)
    for fault in found.faults:
        summary.fail(fault)
    try:
        with closing(Importer(args.home, settings)) as importer:
            for file in found.files:
                progress(0)
                try:
                    report = importer.bring_in(file.path, progress, file.transcript)
                    summary.add(report, "" if is_one_file else f"{file.path}: ")
                except StoreError:
                    raise
                except ThinkError as error:
                    if isinstance(error, NothingToImport) and not file.is_named:
                        summary.passed_over += 1
                    else:
                        summary.fail(str(error))
                progress.finish_file()
    finally:
        summary.show()
    if summary.faults and not is_one_file:
        _warn(f"{counted(summary.faults, 'file')} could not be imported.")
    elif not (summary.faults or summary.is_new):
        raise ThinkError(f"Found no export, recording or transcript in {', '.join(args.files)}.")
    return 1 if summary.faults else 0


def _warn(message: str) -> None:
    print(f"think-tui: {one_line(message)}", file=sys.stderr)
