"""Which log files there are in the clients' folders, and where the next is likely to be written."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import nlargest
from pathlib import Path

from think_tui.clients.reader import LogReader
from think_tui.clients.registry import log_readers

_DEEPEST = 4
# A file made in the same tick as the last listing leaves the folder's time as it was.
_COARSEST_TICK_NS = 3e9
_LATEST_OF_A_CLIENT = 3

# A log's path, and the reader of the client in whose folder it lies.
FoundLog = tuple[Path, LogReader]


@dataclass(eq=False)
class _Folder:
    """A listed folder. `entries` maps (name, is a folder) to the path, or to None if it can hold no log."""

    path: Path
    reader: LogReader
    depth: int
    changed: int = 0
    is_settled: bool = False
    entries: dict[tuple[str, bool], Path | None] = field(default_factory=dict)
    subfolders: list[Path] = field(default_factory=list)


class LogDiscovery:
    """Lists the clients' folders, and remembers each so that it is listed again only once it has changed."""

    def __init__(self) -> None:
        # How often a folder has been listed or has gone.
        self.changes = 0
        self._readers = log_readers()
        self._folders: dict[Path, _Folder] = {}

    def search(self, roots: list[Path], among: Iterable[Path] | None = None) -> Iterator[FoundLog]:
        """Yield the logs of conversations that may have begun under `roots`, skipping unchanged folders.

        With `among`, it looks only in those folders, in the topmost, and in any that are new.
        """
        for reader in self._readers:
            for top in _tops(reader, roots):
                yield from self._walk(reader, top, 0, is_thorough=among is None)
        for path in among or ():
            if (folder := self._folders.get(path)) and folder.depth:
                yield from self._walk(folder.reader, path, folder.depth, is_thorough=False)

    def folders_to_watch(self, logs: Iterable[Path]) -> list[Path]:
        """The folders to watch: those of these logs and their subagents, each client's latest, and their parents."""
        chosen = [self._folders.get(each) for log in logs for each in (log.parent, log.with_suffix(""))]
        for reader in self._readers:
            own = [each for each in self._folders.values() if each.reader is reader]
            # Nested folders that are made together share one time, and the log is written in the deepest.
            chosen += nlargest(_LATEST_OF_A_CLIENT, own, key=lambda each: (each.changed, each.depth))
        paths: dict[Path, None] = {}
        for folder in filter(None, dict.fromkeys(chosen)):
            above = (each for each in folder.path.parents if folder.reader.folder in each.parents)
            paths |= dict.fromkeys([folder.path, *above])
        return list(paths)

    def _walk(self, reader: LogReader, path: Path, depth: int, is_thorough: bool) -> Iterator[FoundLog]:
        folder = self._folders.get(path) or _Folder(path, reader, depth)
        new: list[Path] = []
        try:
            if (changed := path.stat().st_mtime_ns) != folder.changed or not folder.is_settled:
                is_settled = time.time_ns() - changed >= _COARSEST_TICK_NS
                yield from ((each, reader) for each in _list(folder))
                folder.changed, folder.is_settled = changed, is_settled
                self._folders[path] = folder
                self.changes += 1
                new = [each for each in folder.subfolders if each not in self._folders]
        except OSError:
            self._forget(path)
            return
        for child in folder.subfolders if is_thorough else new:
            yield from self._walk(reader, child, depth + 1, is_thorough=True)

    def _forget(self, path: Path) -> None:
        if folder := self._folders.pop(path, None):
            self.changes += 1
            for child in folder.subfolders:
                self._forget(child)


def readers_for(path: Path) -> list[LogReader]:
    """Return the readers to try on a file that the person names. That of the client whose folder holds it is first."""
    return sorted(log_readers(), key=lambda each: not each.holds(path))


def files_of(reader: LogReader, roots: list[Path]) -> list[os.DirEntry[str]]:
    """List, once, the files among which `LogDiscovery.search` would find that client's logs.

    It makes no `Path` of a file, and leaves `is_log` to the caller: for thousands, those cost more than the listing.
    """
    files = []
    folders = [(top, 0) for top in _tops(reader, roots)]
    while folders:
        folder, depth = folders.pop()
        with suppress(OSError), os.scandir(folder) as listing:
            for entry in listing:
                if not entry.is_dir():
                    files.append(entry)
                elif depth < _DEEPEST and reader.may_hold_logs(path := folder / entry.name):
                    folders.append((path, depth + 1))
    return files


def _tops(reader: LogReader, roots: list[Path]) -> Iterable[Path]:
    return dict.fromkeys(each for root in roots for each in reader.folders(root))


def _list(folder: _Folder) -> list[Path]:
    """List the folder again and return its logs. Only new names are tested, as it may hold every conversation."""

    def wanted_path(name: str, is_folder: bool) -> Path | None:
        path, reader = folder.path / name, folder.reader
        is_wanted = folder.depth < _DEEPEST and reader.may_hold_logs(path) if is_folder else reader.is_log(path)
        return path if is_wanted else None

    with os.scandir(folder.path) as listing:
        names = [(each.name, each.is_dir()) for each in listing]
    known = folder.entries
    folder.entries = {each: known[each] if each in known else wanted_path(*each) for each in names}
    folder.subfolders = [path for (_, is_folder), path in folder.entries.items() if path and is_folder]
    return [path for (_, is_folder), path in folder.entries.items() if path and not is_folder]
