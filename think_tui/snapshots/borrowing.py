"""Showing earlier snapshots in the user's own work tree for a while, and putting their files back whatever happens."""

import json
import os
import subprocess
import sys
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from think_tui import system
from think_tui.config.home import write_atomically
from think_tui.errors import SnapshotError
from think_tui.snapshots.capture import Budget
from think_tui.snapshots.git import Git
from think_tui.snapshots.journal import Journal, Snapshot, lock
from think_tui.snapshots.places import LOAN, RECALL, SnapshotPlace
from think_tui.snapshots.recording import start_job, take
from think_tui.snapshots.restoring import (
    as_on_disk,
    differing,
    mode_of,
    new_rescue_name,
    put_files,
    rescue,
    rescue_folder,
)

_PATIENCE_SECONDS = 60


class BorrowedTree:
    """The user's work tree, on loan. Hold the lock `loan` around it. It never touches the files in `untouched`.

    What is needed to give it back is on disk before any file changes. A second process does so if this one is killed.
    A file that anyone else changes meanwhile is put back too, and their version is kept in the folder `rescued`.
    """

    def __init__(self, home: Path, place: SnapshotPlace, untouched: Collection[str]) -> None:
        self._place, self._untouched = place, set(untouched)
        name = new_rescue_name()
        self.rescued = rescue_folder(place, name)
        Path(place.file(RECALL)).unlink(missing_ok=True)
        with lock(place.file("lock"), _PATIENCE_SECONDS), closing(Journal(place)) as journal:
            origin = journal.add(Snapshot(tree=take(journal, None, Budget(float("inf")))[0].tree))
            self._loan: dict[str, Any] = {"id": name, "origin": origin.tree, "row": origin.id}
            self._loan |= {"modes": {}, "made": [], "shown": [origin.tree]}
            _write_loan(place, self._loan)
        # Until it is given back, the snapshot is the only copy of the person's work.
        system.sync_disks()
        self._guard = start_job(home, place, "guard", name, stdin=subprocess.PIPE)

    @property
    def is_recalled(self) -> bool:
        """Whether an agent is about to work in the tree, and waits for it."""
        return os.path.exists(self._place.file(RECALL))

    def note_process(self, process: int) -> None:
        """Name the process group that runs in the tree, or 0, so that it is ended before the files go back."""
        if self._guard.stdin:
            with suppress(OSError):
                os.write(self._guard.stdin.fileno(), f"{process}\n".encode())

    def show(self, tree: str) -> None:
        place, loan = self._place, self._loan
        _take_in_changes(place, loan)
        for path, (was_stored, _) in differing(place, loan["origin"], tree).items():
            file = Path(place.worktree, path)
            if path in loan["modes"] or path in self._untouched:
                continue
            if not was_stored and (file.is_symlink() or file.is_file()):
                self._untouched.add(path)
                continue
            loan["modes"][path] = mode_of(file) if was_stored else None
            loan["made"] += [str(each) for each in file.parents if not each.is_dir() and str(each) not in loan["made"]]
        now = _as_on_disk(place, loan)
        _rescue(place, loan, _edited(place, loan, now))
        loan["shown"] = [*loan["shown"][-1:], tree]
        _write_loan(place, loan)
        put_files(place, now, tree, loan["modes"])

    def close(self) -> None:
        try:
            give_back(self._place)
        except (SnapshotError, OSError) as fault:
            self._guard.kill()
            remedy = "Mend that, and any `think-tui bisect` here puts them back first."
            raise SnapshotError(
                f"Your files are not all back: {fault}. They are safe in a snapshot. {remedy}"
            ) from None
        finally:
            self._guard.communicate()


def guard(place: SnapshotPlace, loan: str) -> None:
    """Wait until the borrower has ended, and give the work tree back if it has not."""
    *_, process = map(int, ["0", *sys.stdin.read().split()])
    if (_read_loan(place) or {}).get("id") == loan:
        if process:
            system.end_group(process)
        with lock(place.file("loan"), _PATIENCE_SECONDS):
            give_back(place)


def give_back(place: SnapshotPlace, is_late: bool = False) -> None:
    """Put back the files of a loan, if there is one. If that `is_late`, those edited since stay as they are."""
    if (loan := _read_loan(place)) is None:
        return
    if not is_late:
        _take_in_changes(place, loan)
    now = _as_on_disk(place, loan, is_late)
    edited = _edited(place, loan, now)
    _rescue(place, loan, set() if is_late else edited)
    modes = {path: mode for path, mode in loan["modes"].items() if not (is_late and path in edited)}
    put_files(place, now, loan["origin"], modes, exact_modes=True)
    for folder in sorted(loan["made"], reverse=True):
        with suppress(OSError):
            os.rmdir(folder)
    os.unlink(place.file(LOAN))
    with closing(Journal(place)) as journal:
        journal.run("DELETE FROM snapshots WHERE id = ?", (loan["row"],))


def _take_in_changes(place: SnapshotPlace, loan: dict[str, Any]) -> None:
    """Add to the loan each stored file that someone else has changed. The store's index is still the origin's."""
    for path in Git.private(place.folder, place.worktree).paths("ls-files", "-m"):
        loan["modes"].setdefault(path, mode_of(Path(place.worktree, path)))


def _as_on_disk(place: SnapshotPlace, loan: dict[str, Any], is_late: bool = False) -> str:
    """Return the origin's tree with the loan's files as they now are. One that no snapshot can hold is rescued."""
    tree, unstorable = as_on_disk(place, loan["origin"], loan["modes"])
    for path in () if is_late else unstorable:
        _rescue(place, loan, [path])
        os.unlink(os.path.join(place.worktree, path))
    return tree


def _rescue(place: SnapshotPlace, loan: dict[str, Any], paths: Collection[str]) -> None:
    rescue(place, rescue_folder(place, loan["id"]), paths)


def _edited(place: SnapshotPlace, loan: dict[str, Any], now: str) -> set[str]:
    """The files that are neither as they were nor as the loan has made them."""
    return set.intersection(*(set(differing(place, now, each)) for each in {loan["origin"], *loan["shown"]}))


def _write_loan(place: SnapshotPlace, loan: dict[str, Any]) -> None:
    write_atomically(Path(place.file(LOAN)), json.dumps(loan).encode())


def _read_loan(place: SnapshotPlace) -> dict[str, Any] | None:
    with suppress(FileNotFoundError):
        return dict(json.loads(Path(place.file(LOAN)).read_bytes()))
    return None
