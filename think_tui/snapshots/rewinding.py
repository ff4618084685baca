"""Putting a work tree's files back as a snapshot has them, in a way that can be undone, even after a kill."""

import json
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from think_tui import system
from think_tui.errors import SnapshotError
from think_tui.snapshots import restoring
from think_tui.snapshots.capture import Budget
from think_tui.snapshots.git import as_input
from think_tui.snapshots.journal import REWINDS, Journal, Snapshot, lock, snapshots_in
from think_tui.snapshots.places import SnapshotPlace
from think_tui.snapshots.private_modes import with_folders
from think_tui.snapshots.recording import take
from think_tui.snapshots.trees import TreeChange, Trees, shifted_in, temporary_index
from think_tui.text.display import listed

_PATIENCE_SECONDS = 60


class PartlyRestored(SnapshotError):
    """A restore has stopped halfway."""


class RestorePlan(NamedTuple):
    """The `changes` that turn the files, which stand as in `now`, into those of `target`. It leaves `spared` alone.

    An undo's target is the snapshot before its rewind, and `edited` are the files that have changed since that.
    In a rewind's, they are those with edits that are not the agent's.
    """

    now: Snapshot
    target: Snapshot
    changes: Sequence[TreeChange]
    spared: Sequence[str]
    has_head_moved: bool = False
    is_undo: bool = False
    edited: Sequence[str] = ()


class Restorer:
    """Rewinds one work tree for a conversation. What an undo needs is on disk before any file changes."""

    def __init__(self, place: SnapshotPlace, conversation: str) -> None:
        self.place = place
        self._trees = Trees(place)
        self._wanted = Snapshot(conversation=REWINDS + conversation, moment="boundary")

    def plan(self, target: Snapshot) -> RestorePlan:
        with self._journal() as journal:
            now = self._take(journal)
            span = [each for each in journal.since(target.at) if each.id >= target.id]
        if not span or span[0].tree != target.tree:
            raise SnapshotError("That snapshot has just been pruned.")
        changes = self._changes(now.tree, target.tree)
        spared = shifted_in(span) | {path for each in span[1:] for path, _ in each.note("unstored")}
        spared |= self._ignored_in(target.tree, [each.path for each in changes if not each.new])
        has_head_moved = any(each.note("moves") for each in span[1:])
        return self._sparing(RestorePlan(now, target, changes, (), has_head_moved), spared)

    def plan_undo(self, before: Snapshot) -> RestorePlan:
        """Plan to bring back the files that a rewind changed. Work on any other file since then stays."""
        written: dict[str, str] = before.note("undo")["written"]
        with self._journal() as journal:
            now = self._take(journal)
            on_disk, unstorable = restoring.as_on_disk(self.place, before.tree, written)
        plan = RestorePlan(now, before, self._changes(on_disk, before.tree), (), is_undo=True)
        plan = self._sparing(plan, unstorable)
        return plan._replace(
            edited=[each.path for each in plan.changes if each.old not in ("", written.get(each.path))]
        )

    def restore(self, plan: RestorePlan, check: Callable[[], None]) -> tuple[Snapshot, Path | None]:
        """Carry out a plan. Returns the snapshot from just before, and any folder with rescued files.

        That holds the `edited` files, and those that an undo could not write.

        `check` may still raise, at a moment from which no hooked call can begin.
        """
        place, paths = self.place, [each.path for each in plan.changes]
        with self._journal() as journal:
            check()
            now = self._take(journal)
            on_disk = restoring.as_on_disk(place, plan.target.tree, paths)[0] if plan.is_undo else now.tree
            self._stop_if_changed(plan, now, on_disk)
            rescued = self._rescue(plan)
            record = plan.target.note("undo") if plan.is_undo else self._record_of(plan) | {"rescued": rescued.name}
            now = _rewritten(journal, now.with_notes(restores=True, undo=None if plan.is_undo else record))
            # From here on, the snapshot is the only copy of the person's work.
            system.sync_disks()
            try:
                self._write(plan, on_disk, record)
            except (SnapshotError, OSError) as fault:
                remedy = "Nothing is lost: mend that, and run `think-tui rewind --undo`."
                raise PartlyRestored(f"Only some files were put back: {fault}. {remedy}") from None
            if plan.is_undo:
                notes = {name: each for name, each in json.loads(plan.target.notes).items() if name != "undo"}
                _rewritten(journal, plan.target._replace(notes=json.dumps(notes)))
                if not plan.spared:
                    # What that rewind rescued is back in its place.
                    shutil.rmtree(restoring.rescue_folder(place, record["rescued"]), ignore_errors=True)
            with suppress(SnapshotError):
                self._take(journal)
        return now, rescued if rescued.exists() else None

    def _rescue(self, plan: RestorePlan) -> Path:
        """Copy out what would else be in a snapshot alone, which pruning or a `delete` takes away."""
        folder = restoring.rescue_folder(self.place, restoring.new_rescue_name())
        restoring.rescue(self.place, folder, plan.edited)
        if plan.is_undo and plan.spared:
            with temporary_index(self.place, plan.target.tree, self.place.worktree) as git:
                unwritten = as_input(set(plan.spared) & set(git.paths("ls-files")))
                git.run("checkout-index", f"--prefix={folder}/", "-z", "--stdin", feed=unwritten)
        return folder

    @contextmanager
    def _journal(self) -> Iterator[Journal]:
        if not os.path.isdir(self.place.worktree):
            raise SnapshotError(f"{self.place.worktree} is gone.")
        with lock(self.place.file("lock"), _PATIENCE_SECONDS), closing(Journal(self.place)) as journal:
            yield journal

    def _take(self, journal: Journal) -> Snapshot:
        return take(journal, self._wanted, Budget(float("inf")))[0]

    def _changes(self, now: str, target: str) -> list[TreeChange]:
        return self._trees.compare(now, target, with_renames=False)

    def _sparing(self, plan: RestorePlan, spared: Collection[str]) -> RestorePlan:
        """The plan less those files, and less any that could be written only over something that is not saved."""
        changes = [each for each in plan.changes if each.path not in spared]
        blocked = self._blocked_among(changes)
        return plan._replace(
            changes=[each for each in changes if each.path not in blocked],
            spared=sorted(blocked | {each for each in spared if os.path.lexists(Path(self.place.worktree, each))}),
        )

    def _blocked_among(self, changes: Sequence[TreeChange]) -> set[str]:
        """The new files whose place is taken by something that these changes do not remove."""
        removed = {each.path for each in changes if not each.new}
        return {each.path for each in changes if not each.old and self._is_blocked(each.path, removed)}

    def _is_blocked(self, path: str, removed: set[str]) -> bool:
        root = Path(self.place.worktree)
        for each in map(str, (*reversed(PurePosixPath(path).parents[:-1]), path)):
            if (root / each).is_symlink() or ((root / each).exists() and not (root / each).is_dir()):
                return each not in removed
        inside = (each for each in (root / path).rglob("*") if each.is_symlink() or not each.is_dir())
        return any(each.relative_to(root).as_posix() not in removed for each in inside)

    def _ignored_in(self, tree: str, paths: list[str]) -> set[str]:
        """The files that a snapshot's own rules ignore. It cannot tell whether they were there."""
        if not paths:
            return set()
        with TemporaryDirectory() as folder, temporary_index(self.place, tree, folder) as git:
            rules = [each for each in git.paths("ls-files") if f"/{each}".endswith("/.gitignore")]
            git.run("checkout-index", "-z", "--stdin", feed=as_input(rules))
            asked = as_input(f"./{each}" for each in paths)
            words = ("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
            return {each.removeprefix("./") for each in git.line(*words, feed=asked, codes=(0, 1)).split("\0") if each}

    def _stop_if_changed(self, plan: RestorePlan, now: Snapshot, on_disk: str) -> None:
        changed = {each.path for each in self._changes(plan.now.tree, now.tree)}
        if plan.is_undo:
            # A file that it restores may be ignored by now, and so in neither snapshot.
            changed |= {each.path for each in {*self._changes(on_disk, plan.target.tree)} ^ {*plan.changes}}
        changed |= self._blocked_among(plan.changes)
        if changed:
            raise SnapshotError(f"{listed(sorted(changed))} changed after the preview, so nothing was put back.")

    def _record_of(self, plan: RestorePlan) -> dict[str, Any]:
        """What an undo needs beside the snapshot: what each file is to become, and the modes that git does not keep."""
        root, paths = Path(self.place.worktree), [each.path for each in plan.changes]
        folders = with_folders(paths)
        for path in (each for each in paths if _mode_of_folder(root / each) is not None):
            folders |= {each.relative_to(root).as_posix() for each in (root / path).rglob("*")}
        return {
            "written": {each.path: each.new for each in plan.changes},
            "modes": {path: restoring.mode_of(root / path) for path in paths},
            "folders": {each: _mode_of_folder(root / each) for each in folders},
        }

    def _write(self, plan: RestorePlan, on_disk: str, record: dict[str, Any]) -> None:
        root = Path(self.place.worktree)
        modes = {path: mode for path, mode in record["modes"].items() if path not in plan.spared}
        folders: dict[str, int | None] = record["folders"]
        restoring.put_files(self.place, on_disk, plan.target.tree, modes)
        for path, mode in modes.items() if plan.is_undo else ():
            # An undo that was killed may have written a file, and not yet its mode.
            if mode is not None and (root / path).is_file() and not _is_past_a_link(root, path):
                (root / path).chmod(mode)
        for name in sorted(folders, reverse=True):
            # Like git, a rewind removes the folders that it has emptied. Its undo removes those that it made.
            if (folders[name] is None) == plan.is_undo and not _is_past_a_link(root, name):
                with suppress(OSError):
                    # A shell that stands in the folder would be left in none.
                    if not (root / name).samefile("."):
                        os.rmdir(root / name)
        for name in sorted(folders) if plan.is_undo else ():
            if (mode := folders[name]) is not None and not _is_past_a_link(root, name):
                with suppress(OSError):
                    (root / name).mkdir(exist_ok=True)
                    (root / name).chmod(mode)


def undoable_in(place: SnapshotPlace) -> list[Snapshot]:
    """The snapshot from just before each rewind that has not been undone, the last one last."""
    return [each for each in snapshots_in(place) if each.conversation.startswith(REWINDS) and each.note("undo")]


def _rewritten(journal: Journal, snapshot: Snapshot) -> Snapshot:
    journal.run("UPDATE snapshots SET notes = ? WHERE id = ?", (snapshot.notes, snapshot.id))
    return snapshot


def _mode_of_folder(path: Path) -> int | None:
    return stat.S_IMODE(path.stat().st_mode) if path.is_dir() and not path.is_symlink() else None


def _is_past_a_link(root: Path, name: str) -> bool:
    return os.path.realpath(root / name) != str(root / name)
