"""Writing a snapshot's files into the user's work tree, without destroying what no snapshot holds."""

import os
import shutil
import stat
import time
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from think_tui.snapshots.git import as_input
from think_tui.snapshots.left_out import is_storable
from think_tui.snapshots.places import SnapshotPlace
from think_tui.snapshots.private_modes import keep_private, with_folders
from think_tui.snapshots.trees import Trees, temporary_index


def mode_of(file: Path) -> int | None:
    return stat.S_IMODE(file.stat().st_mode) if file.is_file() else None


def as_on_disk(place: SnapshotPlace, tree: str, paths: Collection[str]) -> tuple[str, list[str]]:
    """Return a tree with those files as they now are, and the ones among them that no snapshot can hold.

    It is no whole snapshot, since an earlier `.gitignore` would let into it what the present one keeps out.
    """
    root, present, unstorable = os.path.realpath(place.worktree), list[str](), list[str]()
    for path in paths:
        file = os.path.join(root, path)
        is_past_a_link = os.path.realpath(os.path.dirname(file)) != os.path.dirname(file)
        if not is_past_a_link and (os.path.islink(file) or os.path.isfile(file)):
            (present if is_storable(file, os.lstat(file)) else unstorable).append(path)
    with temporary_index(place, tree, place.worktree) as git:
        git.drop_from_index(paths)
        git.run("update-index", "--add", "--replace", "-z", "--stdin", feed=as_input(present))
        return git.line("write-tree"), unstorable


def new_rescue_name() -> str:
    return f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}"


def rescue_folder(place: SnapshotPlace, name: str) -> Path:
    # Outside the snapshots, so that no pruning takes what may be the person's only copy.
    return Path(place.folder).parent.with_name("rescued") / name


def rescue(place: SnapshotPlace, folder: Path, paths: Collection[str]) -> None:
    """Copy files that are about to be overwritten. A later version of one gets a number after its name."""
    for path in paths:
        if (file := Path(place.worktree, path)).is_file() or file.is_symlink():
            names = (folder / f"{path}{f'.{at}' if at else ''}" for at in count())
            copy = next(each for each in names if not os.path.lexists(each))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, copy, follow_symlinks=False)


def differing(place: SnapshotPlace, old: str, new: str) -> dict[str, tuple[bool, bool]]:
    """The files that differ between two trees, each with whether it is in the one and in the other."""
    changes = Trees(place).compare(old, new, with_renames=False)
    return {each.path: (bool(each.old), bool(each.new)) for each in changes}


def put_files(
    place: SnapshotPlace, now: str, target: str, modes: dict[str, int | None], exact_modes: bool = False
) -> None:
    """Make the files named in `modes` as `target` has them. `now` is the tree on disk. Whatever it lacks is spared."""
    wanted = {path: sides for path, sides in differing(place, now, target).items() if path in modes}
    for path in (path for path, (is_there, stays) in wanted.items() if is_there and not stays):
        Path(place.worktree, path).unlink(missing_ok=True)
    written = [path for path, (is_there, stays) in wanted.items() if stays and (is_there or _make_room(place, path))]
    new_folders = [each for each in with_folders(written) - {*written} if not Path(place.worktree, each).exists()]
    with temporary_index(place, target, place.worktree) as git:
        git.run("checkout-index", "--force", "-z", "--stdin", feed=as_input(written))
    keep_private(place, place.worktree, [*new_folders, *(each for each in written if modes[each] is None)])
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
