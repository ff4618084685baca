"""Reading what is new in the logs, once, for a command that runs without a follower."""

import os
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from think_tui.clients.reader import DatabaseReader, LogReader
from think_tui.clients.registry import readers_with_logs
from think_tui.config.settings import Settings
from think_tui.errors import Refusal
from think_tui.ingest import read_only
from think_tui.ingest.discovery import FoundLog, files_of
from think_tui.ingest.scope import Scope
from think_tui.ingest.seen_logs import SeenLogs
from think_tui.store.repository import SessionRepository

# A database's commit shows later than its write, and changes no stamp.
_COMMIT_SECONDS = 1.0


class _ChangedFile(NamedTuple):
    modified: float
    path: str
    stamp: str
    reader: LogReader


class NewLogs:
    """The logs of a project that have changed since a command last read them, leaving out those older than `since`.

    `faults` has a sentence for each that could not be read.
    """

    def __init__(self, repository: SessionRepository, settings: Settings, project: Path, since: float = 0.0) -> None:
        self.faults: list[str] = []
        self._repository = repository
        self._settings = settings
        self._since = since
        self._scope = Scope(project, settings.all_projects)
        self._scope.refresh(repository.db)
        self._seen = SeenLogs(repository.db, self._scope)
        self._files = {reader: files_of(reader, self._scope.roots) for reader in readers_with_logs()}
        changed = (each for reader in self._files for each in self._changed_files(reader))
        self._changed = sorted(changed, key=lambda each: each.modified, reverse=True)

    def __len__(self) -> int:
        return len(self._changed)

    def read(self) -> Generator[int, None, None]:
        """Read them, the last written first. Before each batch, yield how many are finished.

        Close the iterator to stop early. All that was read stays read.
        """
        if not self._changed:
            return
        try:
            for finished, file in enumerate(self._changed):
                for _ in self._read_file(file):
                    yield finished
        finally:
            present = {entry.path for entries in self._files.values() for entry in entries}
            self._seen.stamps = {path: stamp for path, stamp in self._seen.stamps.items() if path in present}
            self._seen.save()

    def _changed_files(self, reader: LogReader) -> Iterator[_ChangedFile]:
        is_database, seen = isinstance(reader, DatabaseReader), self._seen.stamps
        for entry in self._files[reader]:
            try:
                status = entry.stat()
                if is_database:
                    modified, stamp = self._state_of_database(Path(entry.path))
                elif status.st_mtime >= self._since:
                    modified, stamp = status.st_mtime, f"{status.st_size} {status.st_mtime_ns}"
                else:
                    continue
            except OSError:
                continue
            # Opening a pipe would wait for its writer.
            if modified >= self._since and seen.get(entry.path) != stamp and S_ISREG(status.st_mode):
                yield _ChangedFile(modified, entry.path, stamp, reader)

    def _state_of_database(self, path: Path) -> tuple[float, str]:
        """The time of the database's last write, and its stamp."""
        stamp = read_only.stamp(path)
        modified = max((each[2] / 1e9 for each in stamp if each), default=0.0)
        is_settled = time.time() - modified > _COMMIT_SECONDS
        # A reading of its recent conversations must not pass for one of them all.
        return modified, f"{stamp} {'recent' if self._since else 'all'} {is_settled or time.time()}"

    def _read_file(self, file: _ChangedFile) -> Iterator[None]:
        # Imported late, as the writer takes longer to load than a look that finds nothing.
        from think_tui.ingest.catalogue import Catalogue

        catalogue, faults_before = Catalogue(self._scope, self._since, self._logs_named), len(self.faults)
        if file.reader.is_log(path := Path(file.path)):
            catalogue.add(path, file.reader)
        while catalogue.has_work:
            yield
            try:
                with self._repository.lock_sharing.turn():
                    catalogue.work(self._repository, self._settings)
            except Refusal as error:
                self.faults.append(str(error))
        if len(self.faults) == faults_before:
            self._seen.stamps[file.path] = file.stamp

    def _logs_named(self, text: str) -> Iterator[FoundLog]:
        for reader, entries in self._files.items():
            for entry in entries:
                if text in entry.name and os.path.isfile(entry) and reader.is_log(Path(entry)):
                    yield Path(entry), reader
