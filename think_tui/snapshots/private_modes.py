"""Keeping private files and folders private. Git stores no such mode, and would write them readable by all."""

import os
import re
import stat
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from think_tui.snapshots.places import SnapshotPlace

_FILE = "private"
# A path's hash and its mode. A name would outlast the `delete` of the snapshots that hold it.
_LINE = r"([0-9a-f]{8}) ([0-7]{4})\n"


def with_folders(paths: Iterable[str]) -> set[str]:
    """Those paths, and every folder above them in their work tree."""
    found = set[str]()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found


def note_private(place: SnapshotPlace, paths: Iterable[str]) -> None:
    """Note the modes of those files, and of their folders, that others may not read. Hold the store's lock."""
    modes = ((path, _mode_at(place.worktree, path)) for path in with_folders(paths))
    if lines := [f"{_hash(path)} {mode:04o}\n" for path, mode in modes if mode and not mode & stat.S_IROTH]:
        with open(place.file(_FILE), "a") as file:
            file.writelines(lines)


def keep_private(place: SnapshotPlace, root: str, paths: Iterable[str], like: str | None = None) -> None:
    """Close those paths under `root` to others, if they are so under `like`, or else were when they were stored."""
    noted = dict[str, int]()
    with suppress(FileNotFoundError):
        noted = {key: int(mode, 8) for key, mode in re.findall(_LINE, Path(place.file(_FILE)).read_text("latin-1"))}
    for path in paths:
        mode = (like and _mode_at(like, path)) or noted.get(_hash(path))
        if mode and not mode & stat.S_IROTH and (written := _mode_at(root, path)):
            os.chmod(os.path.join(root, path), written & (mode | stat.S_IRWXU))


def _mode_at(root: str, path: str) -> int | None:
    """A file's or folder's mode. A link has none of its own."""
    with suppress(OSError):
        if not stat.S_ISLNK(mode := os.lstat(os.path.join(root, path)).st_mode):
            return stat.S_IMODE(mode)
    return None


def _hash(path: str) -> str:
    return f"{zlib.crc32(os.fsencode(path)):08x}"
