"""Taking a snapshot, or recording that it was missed."""

import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from think_tui.config.home import make_folder, write_atomically
from think_tui.errors import SnapshotError
from think_tui.snapshots.capture import Budget, Capture, TooLarge
from think_tui.snapshots.git import OutOfTime
from think_tui.snapshots.journal import LONGEST_WAIT_SECONDS, UNFINISHED, Journal, Locked, Snapshot, lock
from think_tui.snapshots.places import RECALL, SnapshotPlace

# What a hook stores while its agent waits. Anything larger goes to the background.
_FIRST = (2500, 20e6)
_LATER = (10_000, 64e6)
_WAIT_FOR_BACKGROUND_SECONDS = 0.3
_REST_SECONDS = 60
# Upkeep is due after so many changed snapshots, a day, or when this share of the cap has been written.
_UPKEEP_CHANGES, _UPKEEP_SECONDS, _UPKEEP_SHARE = 200, 86_400, 0.05


def record(home: Path, place: SnapshotPlace, wanted: Snapshot, cap: float, needs_the_tree: bool) -> Snapshot:
    """Take a snapshot while an agent waits. Whatever goes wrong, it returns, with a gap.

    If the agent `needs_the_tree`, a bisect that has borrowed it is stopped first.
    """
    try:
        make_place(place)
        if needs_the_tree and place.is_on_loan:
            _recall(place)
        with closing(Journal(place)) as journal:
            if os.path.exists(missed := place.file("missed")):
                journal.add(Snapshot(moment="boundary", gap="it could not be written down"))
                with suppress(FileNotFoundError):
                    os.unlink(missed)
            return _record(home, journal, journal.add(wanted._replace(gap=UNFINISHED)), cap)
    except Exception as fault:
        # An empty file still fits on most full disks.
        with suppress(OSError):
            Path(place.file("missed")).touch()
        return wanted._replace(gap=str(fault))


def _recall(place: SnapshotPlace) -> None:
    with suppress(Locked), lock(place.file("loan"), 0):
        # Nobody is there to give it back.
        return
    Path(place.file(RECALL)).touch()
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while place.is_on_loan and time.monotonic() < deadline:
        time.sleep(0.02)


def make_place(place: SnapshotPlace) -> None:
    if not os.path.exists(note := place.file("worktree")):
        make_folder(Path(place.folder).parent)
        make_folder(Path(place.folder))
        write_atomically(Path(note), os.fsencode(place.worktree))


def _record(home: Path, journal: Journal, begun: Snapshot, cap: float) -> Snapshot:
    place, memory = journal.place, journal.memory
    deadline, rest = time.monotonic() + LONGEST_WAIT_SECONDS, memory.get("rest")
    try:
        if rest and 0 <= time.time() - rest[0] < _REST_SECONDS:
            raise SnapshotError(rest[1])
        is_catching_up = os.path.exists(place.file("catching-up"))
        with lock(place.file("lock"), _WAIT_FOR_BACKGROUND_SECONDS if is_catching_up else LONGEST_WAIT_SECONDS):
            files, size = _LATER if "tree" in memory else _FIRST
            taken, memory = take(journal, begun, Budget(cap, files, size, deadline))
    except (SnapshotError, OSError) as fault:
        if isinstance(fault, OutOfTime):
            start_in_background(home, place, "catch-up")
        with journal.transaction():
            return journal.add(begun._replace(gap=str(fault)))
    if _is_upkeep_due(memory, cap):
        start_in_background(home, place, "upkeep")
    return taken


def take(journal: Journal, begun: Snapshot | None, budget: Budget) -> tuple[Snapshot, dict[str, Any]]:
    """Capture the work tree, and return the snapshot and the store's memory. Hold the store's lock.

    With no `begun`, it only fills the index, and keeps its notes for the next snapshot.
    """
    if journal.place.is_on_loan:
        raise SnapshotError(
            "an in-place bisect had the files. If none is running, any `think-tui bisect` puts them back"
        )
    try:
        capture, memory, tree = _capture(journal, budget)
    except TooLarge as fault:
        journal.remember(journal.memory | {"rest": [time.time(), str(fault)]})
        raise
    # It looks at every file, and matters only before one may be deleted.
    if begun and begun.moment != "after":
        capture.note_modes()
    owed = memory.pop("owed", {})
    found: dict[str, list[Any]] = {"shifted": capture.shifted, "unstored": capture.unstored, "moves": capture.moves}
    notes = {name: [*owed.get(name, ()), *values] for name, values in found.items()}
    memory.pop("rest", None)
    memory.setdefault("kept_up", time.time())
    taken = (begun or Snapshot())._replace(tree=tree, gap="").with_notes(**notes)
    with journal.transaction():
        journal.remember(memory if begun else memory | {"owed": notes})
        return journal.add(taken) if begun else taken, memory


def _capture(journal: Journal, budget: Budget) -> tuple[Capture, dict[str, Any], str]:
    def attempt(memory: dict[str, Any]) -> tuple[Capture, dict[str, Any], str]:
        capture = Capture(journal.place, memory, budget)
        return capture, memory, capture.run()

    try:
        return attempt(journal.memory)
    except (OutOfTime, TooLarge):
        raise
    except SnapshotError as fault:
        # A file may have vanished under git. A damaged index is built anew from the work tree.
        if "index file" in str(fault) or "signature" in str(fault):
            Path(journal.place.file("index")).unlink(missing_ok=True)
            journal.remember({})
        return attempt(journal.memory)


def _is_upkeep_due(memory: dict[str, Any], cap: float) -> bool:
    has_grown = memory["changes"] >= _UPKEEP_CHANGES or memory["written"] > cap * _UPKEEP_SHARE
    return bool(has_grown or time.time() - memory["kept_up"] > _UPKEEP_SECONDS)


def start_in_background(home: Path, place: SnapshotPlace, job: str) -> None:
    """Start a job of `background.py` in a process that outlives the hook, unless one is running."""
    with suppress(Locked, OSError):
        with lock(place.file("background"), 0):
            pass
        start_job(home, place, job)


def start_job(
    home: Path, place: SnapshotPlace, *words: str, stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    # -P keeps the project's own files from being imported in place of ours.
    command = [sys.executable, "-P", "-m", "think_tui.snapshots.background", str(home), place.worktree, *words]
    silent = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=stdin, stdout=silent, stderr=silent, cwd=home, start_new_session=True)
