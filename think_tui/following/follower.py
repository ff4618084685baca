"""Finding a project's conversations on disk, and keeping up with them. It only ever reads them."""

import hashlib
import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from think_tui.clients.registry import READERS
from think_tui.config.settings import Settings
from think_tui.errors import StoreError
from think_tui.following.log_file import Transcript
from think_tui.store.repository import SessionRepository

_ROUND_SECONDS = 0.1
_SEARCH_SECONDS = 0.5
_COLD_SECONDS = 2.0
_HOT_FOR_SECONDS = 600
_DEEPEST = 4


@dataclass
class _File:
    transcript: Transcript | None = None
    read_as: tuple[int, int] | None = None
    modified: float = 0.0
    checked: float = 0.0


class Follower:
    def __init__(self, home: Path, settings: Settings, project: Path) -> None:
        self.fault: str | None = None
        self._home = home
        self._settings = settings
        self._project = project.resolve()
        self._files: dict[Path, _File] = {}
        self._foreign: set[Path] = set()
        self._listings: dict[Path, tuple[int, list[Path]]] = {}
        self._searched = 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="follower", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(2)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                with closing(SessionRepository(self._home, lean=True)) as library:
                    while not self._stopping.wait(0.01 if self.read_round(library) else _ROUND_SECONDS):
                        self.fault = None
            except StoreError as error:
                self.fault = str(error)
                self._stopping.wait(_COLD_SECONDS)

    def read_round(self, library: SessionRepository, thorough: bool = False) -> bool:
        """Read one batch, of the newest conversation that has any. Returns whether there may be more."""
        now = time.time()
        if thorough or now - self._searched >= _SEARCH_SECONDS:
            self._searched = now
            self._search()
        behind = []
        for path, file in list(self._files.items()):
            is_hot = now - file.modified < _HOT_FOR_SECONDS or file.read_as is None
            if thorough or is_hot or now - file.checked >= _COLD_SECONDS:
                try:
                    status = path.stat()
                except OSError:
                    del self._files[path]
                    continue
                file.checked, file.modified = now, status.st_mtime
                if file.read_as != (status.st_size, status.st_mtime_ns):
                    file.read_as = None
                    behind.append((path, file, (status.st_size, status.st_mtime_ns)))
        # A subagent's file lies deeper than its parent's, and is read after it so that it has somewhere to fork from.
        for path, file, state in sorted(behind, key=lambda each: (len(each[0].parts), -each[1].modified)):
            try:
                if self._read(library, path, file):
                    return True
            except OSError as error:
                self.fault = f"Cannot read {path}: {error.strerror}."
            file.read_as = state
        return False

    def _read(self, library: SessionRepository, path: Path, file: _File) -> bool:
        if file.transcript is None:
            found = Transcript.recognise(path)
            if found and not self._is_ours(found):
                self._foreign.add(path)
                del self._files[path]
                return False
            file.transcript = found
        if transcript := file.transcript:
            transcript.origin = transcript.origin._replace(directory=str(self._project))
            return transcript.catch_up(library, self._settings)
        return False

    def _is_ours(self, transcript: Transcript) -> bool:
        origin = transcript.origin
        if origin.directory is None:
            return origin.directory_hash == hashlib.sha256(os.fsencode(self._project)).hexdigest()
        # A subagent may work in another directory than the conversation that it belongs to.
        return transcript.path.parent.name == "subagents" or _same_place(origin.directory, self._project)

    def _search(self) -> None:
        for reader in READERS:
            for folder in reader.folders(Path.home(), os.environ, self._project):
                for path in self._walk(folder, _DEEPEST):
                    if path not in self._foreign:
                        self._files.setdefault(path, _File())

    def _walk(self, folder: Path, depth: int) -> Iterator[Path]:
        """The files of folders that changed since the last walk. A folder that did not is not listed again."""
        try:
            stamp = folder.stat().st_mtime_ns
            known = self._listings.get(folder)
            # A file made in the same tick as the last listing leaves the folder's time as it was.
            if known is None or known[0] != stamp or time.time_ns() - stamp < 3e9:
                children = list(folder.iterdir())
                files = [
                    each
                    for each in children
                    if each.suffix in (".jsonl", ".json") and not each.name.endswith(".meta.json")
                ]
                known = self._listings[folder] = (stamp, [each for each in children if each.is_dir()])
                yield from files
        except OSError:
            return
        for child in known[1] if depth else ():
            if child.name != "tool-results":
                yield from self._walk(child, depth - 1)


def _same_place(directory: str, project: Path) -> bool:
    try:
        return Path(directory).resolve() == project
    except (OSError, ValueError):
        return False
