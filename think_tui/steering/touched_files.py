"""The files on disk that a shell command may change, for a `--path` breakpoint."""

import glob
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from think_tui.checks.file_changes import file_changes
from think_tui.config.project import place_of


class TouchedPath(NamedTuple):
    """An absolute path. `is_whole_folder` says that whatever lies under it may change too."""

    path: str
    is_whole_folder: bool = False


def touched_by(command: str, directory: str) -> Iterator[TouchedPath]:
    """The paths that a command may change: each as it is written, and then what its glob finds."""
    for change in file_changes(command.replace("\0", "")):
        targets = _absolute(change.path, directory)
        for path in (each for target in targets for each in _found(target)):
            yield TouchedPath(path, change.kind == "delete" or change.is_among)
        sources = _absolute(change.source, directory) if change.source else ()
        for source in (each for written in sources for each in _found(written)):
            if change.kind == "move":
                yield TouchedPath(source, is_whole_folder=True)
            name = os.path.basename(source)
            for target in targets:
                is_into = os.path.isdir(target) and os.path.basename(target) != name
                yield TouchedPath(os.path.join(target, name) if is_into else target, os.path.isdir(source))


def files_under(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        yield from (os.path.join(parent, name) for name in (*folders, *files))


def _absolute(path: str, directory: str) -> list[str]:
    """The absolute paths that a path in a command may stand for.

    A first folder that only the shell knows, such as `$ROOT`, may well be this directory or the worktree.
    """
    paths = [os.path.join(directory, os.path.expanduser(path))]
    if unknown := re.match(r"[^/]*[$`][^/]*/(.+)", path):
        paths += (os.path.join(each, unknown[1]) for each in {directory, place_of(directory).worktree})
    return list(map(os.path.normpath, paths))


def _found(path: str) -> Iterator[str]:
    yield path
    if glob.has_magic(path):
        yield from glob.iglob(path, recursive=True, include_hidden="**" in path)
