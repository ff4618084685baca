"""Keeping private files and folders private. Git stores no such mode, and would write them readable by all."""

import os
import re
import stat
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from think_tui.snapshots.places import SnapshotPlace

_FILE = "private"
# A path's hash and its mode. A name would outlast the `delete` of the snapshots that hold it.
_LINE = r"([0-9a-f]{8}) ([0-7]{4})\n"
# Some file systems keep times only to the nearest two seconds.
_CLOCK_SLACK_NS = 2_000_000_000


def with_folders(paths: Iterable[str]) -> set[str]:
    """Those paths, and every folder above them in their work tree."""
    found = set[str]()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found


def note_private(place: SnapshotPlace, paths: Sequence[str], since_ns: int = 0, deadline: float | None = None) -> None:
    """Note the modes of those files, and of their folders, that others may not read. Hold the store's lock.

    It passes over any whose status has not changed since that time, and stops at the `deadline`, a monotonic time.
    """
    root, lines = os.path.join(place.worktree, ""), []
    for path in (*paths, *with_folders({each.rpartition("/")[0] for each in paths})):
        if deadline is not None and time.monotonic() > deadline:
            break
        try:
            status = os.lstat(root + path)
        except OSError:
            continue
        if not status.st_mode & stat.S_IROTH and status.st_ctime_ns >= since_ns - _CLOCK_SLACK_NS:
            lines.append(f"{_hash(path)} {stat.S_IMODE(status.st_mode):04o}\n")
    if lines:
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
