"""Reading what is new in the logs before a command answers. Nothing that goes wrong here fails the command."""

import math
import os
import sys
import time
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from think_tui.config.loading import load_settings
from think_tui.config.settings import Settings
from think_tui.errors import StoreError, ThinkError
from think_tui.ingest.new_logs import NewLogs
from think_tui.store import step_rebuild
from think_tui.store.database import yield_to_writers
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, one_line

_LOCK_SECONDS = 1.0
_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.2
_WORK_SECONDS = 0.05
_SECONDS_BETWEEN_LINES = 2


class _Progress:
    """One line on a terminal, which shows once a reading has taken a while."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._began = time.monotonic()
        self._due = self._began + _QUIET_SECONDS if sys.stderr.isatty() else math.inf
        self._width = 0

    def show(self, finished: int) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + _REDRAW_SECONDS
            line = f"Reading log {finished + 1:,} of {self._total:,} ({now - self._began:.0f} s). ctrl+c loses nothing."
            self._width = len(line)
            print(line, end="\r", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=sys.stderr, flush=True)


def catch_up(args: Namespace, since: float = 0.0, seconds: float = math.inf) -> bool:
    """Read what is new in the logs written after `since`. Returns False if `seconds` of work did not suffice.

    It raises only if the store cannot be opened, which the command could not do either.
    """
    try:
        settings = load_settings(args.home)
    except ThinkError as error:
        _warn(f"No log was read. {error}")
        return True
    if not (settings.follow or args.follow):
        return True
    settings = replace(settings, all_projects=settings.all_projects or args.all_projects)
    with closing(SessionRepository(args.home, lean=True)) as repository:
        try:
            with repository.db.waiting_at_most(min(_LOCK_SECONDS, seconds)):
                return _read(repository, settings, since, seconds)
        except StoreError as error:
            _warn(f"What is new in the logs may be missing. {error}")
            return True


def rebuild_steps(repository: SessionRepository) -> None:
    """Rebuild the rows of `steps` that are due. If the store cannot be written, warn that some may be missing."""
    rested = time.monotonic()
    speaks_at = rested + _SECONDS_BETWEEN_LINES
    try:
        for _ in step_rebuild.rebuild(repository, step_rebuild.sessions_due(repository.db)):
            if time.monotonic() - rested > _WORK_SECONDS:
                yield_to_writers()
                rested = time.monotonic()
            if rested > speaks_at and sys.stderr.isatty():
                speaks_at = rested + _SECONDS_BETWEEN_LINES
                due = len(step_rebuild.sessions_due(repository.db))
                print(f"Indexing: {counted(due, 'session')} to go.", file=sys.stderr)
    except StoreError as error:
        repository.db.check_format()
        print(f"Some results may be missing. {one_line(str(error))}", file=sys.stderr)


def _read(repository: SessionRepository, settings: Settings, since: float, seconds: float) -> bool:
    logs = NewLogs(repository, settings, _working_directory(), since)
    is_whole, deadline = True, None
    with closing(_Progress(len(logs))) as progress, closing(logs.read()) as reading:
        for finished in reading:
            # Processor time, so that a busy machine reads as much as an idle one.
            deadline = deadline or time.process_time() + seconds
            if time.process_time() > deadline:
                is_whole = False
                break
            progress.show(finished)
    if faults := list(dict.fromkeys(logs.faults)):
        first, *others = faults
        _warn(f"{first} Nor {counted(len(others), 'other log')}." if others else first)
    return is_whole


def _working_directory() -> Path:
    try:
        return Path.cwd()
    except OSError:
        # The shell still knows the name of a worktree that was removed under it.
        return Path(os.path.abspath(os.path.join(os.sep, os.environ.get("PWD", ""))))


def _warn(message: str) -> None:
    print(f"think-tui: {one_line(message)}", file=sys.stderr)
