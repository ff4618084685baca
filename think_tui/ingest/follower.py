"""The thread that keeps up with conversations on disk, and decides when to look. It only ever reads them.

A file event makes it look at once. Events are only a hint, as few folders are watched and some systems give none. So
it also glances at the latest logs and their folders, and sweeps over all the rest.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from think_tui import collector
from think_tui.config.settings import Settings
from think_tui.errors import Refusal, StoreError
from think_tui.ingest.catalogue import Catalogue
from think_tui.ingest.discovery import LogDiscovery
from think_tui.ingest.misses import UnknownShape
from think_tui.ingest.scope import Scope
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository

_PAUSE_SECONDS = 0.01
_ROUND_SECONDS = 0.05
# For this long after a change, the latest logs are looked at every round, since a commit shows later than its write.
_ALERT_SECONDS = 0.5
_GLANCE_SECONDS = 1.0
# After this long with no change, glances slow down by this factor. File events still wake the thread at once.
_RESTING_AFTER_SECONDS = 2
_RESTING_FACTOR = 4
_SWEEP_SECONDS = 2.0
_SLOWEST_SWEEP_SECONDS = 16.0
_SWEEP_SHARE_OF_A_CORE = 0.0003
_WHOLE_DATABASE_SECONDS = 10.0
_LATEST_LOGS = 24


class _Sweep:
    """Schedules a scan of all files or folders. The more a scan costs, the longer until the next."""

    def __init__(self) -> None:
        self._due = self._cost = 0.0

    def run(self, look: Callable[[], None], at_once: bool) -> bool:
        if not at_once and time.monotonic() < self._due:
            return False
        started = time.thread_time()
        look()
        # The lower of the last two costs counts, as a scan that met many new files says little of the next.
        before, self._cost = self._cost, time.thread_time() - started
        rest = min(before, self._cost) / _SWEEP_SHARE_OF_A_CORE
        self._due = time.monotonic() + min(max(rest, _SWEEP_SECONDS), _SLOWEST_SWEEP_SECONDS)
        return True


class Follower:
    def __init__(self, home: Path, settings: Settings, project: Path) -> None:
        self.fault: str | None = None
        self.has_met_unknown_log = False
        # True until the logs that were there at the start have been found and read.
        self.is_starting = True
        self._home = home
        self._settings = settings
        self._scope = Scope(project, settings.all_projects)
        self._discovery = LogDiscovery()
        self._catalogue = Catalogue(self._scope)
        self._latest: list[Path] = []
        self._watched_folders: list[Path] = []
        self._ranked_at = 0
        self._file_sweep, self._folder_sweep = _Sweep(), _Sweep()
        self._next_glance = self._next_round = self._next_whole = self._alert_until = 0.0
        self._heard: deque[tuple[str, bool]] = deque()
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="follower", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()
        self._thread.join(2)

    def is_reading(self, conversation_id: str) -> bool:
        """Whether the store may hold only a part of what that conversation's logs do. Any thread may ask."""
        return conversation_id in self._catalogue.half_read

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                with closing(SessionRepository(self._home, lean=True)) as repository:
                    self._follow(repository)
            except StoreError as error:
                self.fault = str(error)
                self._stopping.wait(_SWEEP_SECONDS)

    def _follow(self, repository: SessionRepository) -> None:
        # Existing logs are read first, since the file watcher and its threads take a while to start.
        while not self._stopping.is_set() and self.read_round(repository):
            self._stopping.wait(_PAUSE_SECONDS)
        from think_tui.folder_watch import FolderWatch

        # The catalogue is long-lived, and a full garbage collection over it would delay a row.
        collector.collect_and_freeze()
        with closing(FolderWatch(self._hear)) as watch:
            while not self._stopping.is_set():
                started = time.monotonic()
                self._woken.clear()
                has_more = self.read_round(repository)
                if watch.watch_only(self._watched_folders):
                    # A write just before a watch began raised no event.
                    self._next_glance = 0.0
                if not has_more:
                    is_alert = started < self._alert_until
                    due = min(self._next_round, self._next_glance) if is_alert else self._next_glance
                    self._woken.wait(due - time.monotonic())
                # A burst is read in one go, and agents get their turn at the store.
                self._stopping.wait(_PAUSE_SECONDS if has_more else started + _PAUSE_SECONDS - time.monotonic())

    def _hear(self, path: str, is_new: bool) -> None:
        self._heard.append((path, is_new))
        self._woken.set()

    def read_round(self, repository: SessionRepository, thorough: bool = False) -> bool:
        """Check the files that are due, or all if `thorough`, and read one batch. Returns whether more may be left."""
        self._look(repository.db, thorough)
        until = time.monotonic() + _ROUND_SECONDS
        while time.monotonic() < until:
            try:
                if (has_read := self._catalogue.work(repository, self._settings)) is None:
                    self.is_starting = False
                    return False
                if has_read:
                    break
            except Refusal as error:
                self.fault = str(error)
                self.has_met_unknown_log |= isinstance(error.__cause__, UnknownShape)
        return True

    def _look(self, db: Database, thorough: bool) -> None:
        catalogue, now = self._catalogue, time.monotonic()
        heard = {self._heard.popleft() for _ in range(len(self._heard))}
        changes = catalogue.changes
        for name in {name for name, _ in heard}:
            catalogue.look_at(Path(name.removesuffix("-wal")))
        if is_glance := thorough or now >= self._next_glance or any(is_new for _, is_new in heard):
            is_resting = now > self._alert_until + _RESTING_AFTER_SECONDS
            self._next_glance = now + _GLANCE_SECONDS * (_RESTING_FACTOR if is_resting else 1)
            self._glance(db, thorough, has_events=bool(heard))
        if thorough or now >= self._next_whole:
            self._next_whole = now + _WHOLE_DATABASE_SECONDS
            catalogue.list_whole()
        if is_glance or now >= self._next_round:
            self._next_round = now + _ROUND_SECONDS
            for path in self._latest:
                catalogue.look_at(path)
            catalogue.list_again(written_since=time.time() - _ALERT_SECONDS)
        if catalogue.changes != changes:
            self._alert_until = now + _ALERT_SECONDS
            self._next_glance = min(self._next_glance, now + _GLANCE_SECONDS)

    def _glance(self, db: Database, thorough: bool, has_events: bool) -> None:
        if self._scope.refresh(db):
            self._catalogue.reconsider()
        self._file_sweep.run(self._catalogue.look_at_all, thorough)
        if not self._folder_sweep.run(lambda: self._search(None), thorough):
            self._search(self._watched_folders)
        changes = self._catalogue.changes + self._discovery.changes
        if has_events or changes != self._ranked_at:
            self._ranked_at = changes
            self._latest = self._catalogue.latest(_LATEST_LOGS)
            self._watched_folders = self._discovery.folders_to_watch(self._latest)

    def _search(self, among: list[Path] | None) -> None:
        for path, reader in self._discovery.search(self._scope.roots, among):
            self._catalogue.add(path, reader)
