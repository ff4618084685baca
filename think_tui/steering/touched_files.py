"""The files on disk that a shell command may change, for a `--path` breakpoint."""

import glob
import os
from collections.abc import Iterator
from typing import NamedTuple

from think_tui.checks.file_changes import file_changes


class Touched(NamedTuple):
    """An absolute path. `is_whole_folder` says that whatever lies under it may change too."""

    path: str
    is_whole_folder: bool = False


def touched_by(command: str, directory: str) -> Iterator[Touched]:
    """Each path as it is written, and then what its glob finds."""
    for change in file_changes(command.replace("\0", "")):
        target = _absolute(change.path, directory)
        for path in _found(target):
            yield Touched(path, change.kind == "delete" or change.is_among)
        for source in _found(_absolute(change.source, directory)) if change.source else ():
            if change.kind == "move":
                yield Touched(source, is_whole_folder=True)
            if os.path.isdir(target):
                yield Touched(os.path.join(target, os.path.basename(source)))


def files_under(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        yield from (os.path.join(parent, name) for name in (*folders, *files))


def _absolute(path: str, directory: str) -> str:
    return os.path.normpath(os.path.join(directory, os.path.expanduser(path)))


def _found(path: str) -> Iterator[str]:
    yield path
    if glob.has_magic(path):
        yield from glob.iglob(path, recursive=True, include_hidden="**" in path)
