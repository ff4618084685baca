"""Showing earlier snapshots in the user's own work tree for a while, and putting their files back whatever happens."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Collection
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from think_tui.config.home import write_atomically
from think_tui.errors import SnapshotError
from think_tui.snapshots.capture import Budget
from think_tui.snapshots.git import Git, as_input
from think_tui.snapshots.journal import Journal, Snapshot, lock
from think_tui.snapshots.left_out import is_storable
from think_tui.snapshots.places import LOAN, RECALL, SnapshotPlace
from think_tui.snapshots.recording import start_job, take
from think_tui.snapshots.trees import Trees

_PATIENCE_SECONDS = 60


class BorrowedTree:
    """The user's work tree, on loan. Hold the lock `loan` around it. It never touches the files in `untouched`.

    What is needed to give it back is on disk before any file changes. A second process does so if this one is killed.
    A file that anyone else changes meanwhile is put back too, and their version is kept in the folder `rescued`.
    """

    def __init__(self, home: Path, place: SnapshotPlace, untouched: Collection[str]) -> None:
        self._place, self._untouched = place, set(untouched)
        name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}"
        self.rescued = _rescue_folder(place, name)
        Path(place.file(RECALL)).unlink(missing_ok=True)
        with lock(place.file("lock"), _PATIENCE_SECONDS), closing(Journal(place)) as journal:
            origin = journal.add(Snapshot(tree=take(journal, None, Budget(float("inf")))[0].tree))
            self._loan: dict[str, Any] = {"id": name, "origin": origin.tree, "row": origin.id}
            self._loan |= {"modes": {}, "made": [], "shown": [origin.tree]}
            _write_loan(place, self._loan)
        if sys.platform != "win32":
            # Until it is given back, the snapshot is the only copy of the person's work.
            os.sync()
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
        for path, (was_stored, _) in _differing(place, loan["origin"], tree).items():
            file = Path(place.worktree, path)
            if path in loan["modes"] or path in self._untouched:
                continue
            if not was_stored and (file.is_symlink() or file.is_file()):
                self._untouched.add(path)
                continue
            loan["modes"][path] = _mode_of(file) if was_stored else None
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
        if process and sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process, signal.SIGKILL)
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
        loan["modes"].setdefault(path, _mode_of(Path(place.worktree, path)))


def _mode_of(file: Path) -> int | None:
    return stat.S_IMODE(file.stat().st_mode) if file.is_file() else None


def _as_on_disk(place: SnapshotPlace, loan: dict[str, Any], is_late: bool = False) -> str:
    """Return the origin's tree, with the loan's files as they now are.

    It is no whole snapshot, since an earlier `.gitignore` would let into it what the present one keeps out.
    """
    root, present = os.path.realpath(place.worktree), []
    for path in loan["modes"]:
        file = os.path.join(root, path)
        is_past_a_link = os.path.realpath(os.path.dirname(file)) != os.path.dirname(file)
        if is_past_a_link or not (os.path.islink(file) or os.path.isfile(file)):
            continue
        if is_storable(file, os.lstat(file)):
            present.append(path)
        elif not is_late:
            _rescue(place, loan, {path})
            os.unlink(file)
    with TemporaryDirectory() as folder:
        git = Git.private(place.folder, place.worktree, os.path.join(folder, "index"))
        git.run("read-tree", loan["origin"])
        git.drop_from_index(loan["modes"])
        git.run("update-index", "--add", "--replace", "-z", "--stdin", feed=as_input(present))
        return git.line("write-tree")


def _edited(place: SnapshotPlace, loan: dict[str, Any], now: str) -> set[str]:
    """The files that are neither as they were nor as the loan has made them."""
    return set.intersection(*(set(_differing(place, now, each)) for each in {loan["origin"], *loan["shown"]}))


def _rescue_folder(place: SnapshotPlace, loan: str) -> Path:
    # Outside the snapshots, so that no pruning takes what may be the person's only copy.
    return Path(place.folder).parent.with_name("rescued") / loan


def _rescue(place: SnapshotPlace, loan: dict[str, Any], paths: set[str]) -> None:
    """Copy files that are about to be overwritten. A later version of one gets a number after its name."""
    for path in paths:
        if (file := Path(place.worktree, path)).is_file():
            names = (_rescue_folder(place, loan["id"]) / f"{path}{f'.{at}' if at else ''}" for at in count())
            copy = next(each for each in names if not each.exists())
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, copy)


def _write_loan(place: SnapshotPlace, loan: dict[str, Any]) -> None:
    write_atomically(Path(place.file(LOAN)), json.dumps(loan).encode())


def _read_loan(place: SnapshotPlace) -> dict[str, Any] | None:
    with suppress(FileNotFoundError):
        return dict(json.loads(Path(place.file(LOAN)).read_bytes()))
    return None


def _differing(place: SnapshotPlace, old: str, new: str) -> dict[str, tuple[bool, bool]]:
    """The files that differ between two trees, each with whether it is in the one and in the other."""
    found: dict[str, tuple[bool, bool]] = {}
    for change in Trees(place).compare(old, new):
        found |= {change.source: (True, False)} if change.source else {}
        found[change.path] = bool(change.old and not change.source), bool(change.new)
    return found


def put_files(
    place: SnapshotPlace, now: str, target: str, modes: dict[str, int | None], exact_modes: bool = False
) -> None:
    """Make the files named in `modes` as `target` has them. `now` is the tree on disk. Whatever it lacks is spared."""
    wanted = {path: sides for path, sides in _differing(place, now, target).items() if path in modes}
    for path in (path for path, (is_there, stays) in wanted.items() if is_there and not stays):
        Path(place.worktree, path).unlink(missing_ok=True)
    written = [path for path, (is_there, stays) in wanted.items() if stays and (is_there or _make_room(place, path))]
    with TemporaryDirectory() as folder:
        git = Git.private(place.folder, place.worktree, os.path.join(folder, "index"))
        git.run("read-tree", target)
        git.run("checkout-index", "--force", "-z", "--stdin", feed=as_input(written))
    for path in written:
        # Git would make a private file readable by all.
        if (mode := modes[path]) is not None and not (file := Path(place.worktree, path)).is_symlink():
            file.chmod(mode if exact_modes else mode & ~0o111 | file.stat().st_mode & 0o111 & (mode >> 2))


def _make_room(place: SnapshotPlace, path: str) -> bool:
    """Whether a new file can go there without destroying anything. Empty folders in its place are removed."""
    file = Path(place.worktree, path)
    parents = [Path(place.worktree, each) for each in Path(path).parents[:-1]]
    if any(each.is_symlink() or each.is_file() for each in parents):
        return False
    for folder, _, _ in os.walk(file, topdown=False) if not file.is_symlink() else ():
        with suppress(OSError):
            os.rmdir(folder)
    return not os.path.lexists(file)
