"""The known log files, their conversations, and which have more to read. The follower decides when to look."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from heapq import nlargest
from pathlib import Path

from think_tui.clients.reader import DatabaseReader, LogReader
from think_tui.config.settings import Settings
from think_tui.errors import Refusal
from think_tui.ingest import misses, read_only
from think_tui.ingest.backlog import Backlog
from think_tui.ingest.databases import ForeignDatabase, LogDatabase
from think_tui.ingest.discovery import FoundLog
from think_tui.ingest.half_read import HalfRead
from think_tui.ingest.scope import Scope
from think_tui.ingest.transcript import Transcript
from think_tui.store import conversation_links, session_list
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository

# A file's name may have only the start of its conversation's id.
_SHORT_ID = 8
_UUID_LENGTH = 36
# A database is listed whole twice after each change, since the first listing may come before the write's commit.
_WHOLE_LISTINGS_A_CHANGE = 2


@dataclass(eq=False)
class _Log:
    """One conversation's or subagent's transcript. `directory` is the one that the log itself gives."""

    file: "_LogFile"
    transcript: Transcript
    directory: str | None
    active: float
    stamp: Hashable = None


@dataclass(eq=False)
class _LogFile:
    path: Path
    reader: LogReader
    stamp: Hashable = None
    modified: float = 0.0
    database: LogDatabase | None = None
    logs: dict[Transcript, _Log] = field(default_factory=dict, repr=False)
    # Of a database: whether its next listing is of every conversation, and how many more such are to come.
    lists_all: bool = True
    listings_owed: int = 0

    @property
    def is_database(self) -> bool:
        return isinstance(self.reader, DatabaseReader)


class Catalogue:
    """The logs that were added, and the work left on them.

    It passes over a database's conversations that ended before `since`. If it is not given every log, `logs_named`
    finds those whose names hold a text, so that a subagent's parent is still read first.
    """

    def __init__(
        self, scope: Scope, since: float = 0.0, logs_named: Callable[[str], Iterable[FoundLog]] = lambda text: ()
    ) -> None:
        self.changes = 0
        self.half_read = HalfRead()
        self._scope = scope
        self._since = since
        self._logs_named = logs_named
        self._files: dict[Path, _LogFile] = {}
        self._databases: set[_LogFile] = set()
        self._unopened: dict[_LogFile, str] = {}
        self._set_aside: set[_Log] = set()
        self._watched: set[_LogFile] = set()
        self._parents: defaultdict[str, list[_Log]] = defaultdict(list)
        self._children: defaultdict[str, list[_Log]] = defaultdict(list)
        self._backlog: Backlog[_LogFile | _Log] = Backlog()

    @property
    def has_work(self) -> bool:
        return len(self._backlog) > 0

    def latest(self, most: int) -> list[Path]:
        """The paths of the `most` last written logs that may be in scope, and of every database."""
        files = nlargest(most, self._watched - self._databases, key=lambda each: each.modified)
        return [file.path for file in (*files, *self._databases)]

    def add(self, path: Path, reader: LogReader) -> None:
        """Add a file that was found in the folder of that reader's client. No other reader is tried on it."""
        if path not in self._files:
            file = self._files[path] = _LogFile(path, reader)
            self._watched.add(file)
            if file.is_database:
                self._databases.add(file)
            self._look_at(file)

    def look_at(self, path: Path) -> None:
        """Check whether a file has changed or gone, unless it is out of scope or a database that failed."""
        if (file := self._files.get(path)) in self._watched and file and file.stamp is not None:
            self._look_at(file)

    def look_at_all(self) -> None:
        for file in list(self._watched):
            self._look_at(file)

    def list_whole(self) -> None:
        """Queue a full listing of each changed database. A change by itself lists only the latest conversations."""
        for file in self._databases:
            if file.stamp is not None and file.listings_owed:
                file.listings_owed, file.lists_all = file.listings_owed - 1, True
                self._backlog.add(file, file.modified)

    def list_again(self, written_since: float) -> None:
        """Queue the databases written since then: a commit shows later than its write, and changes no stamp."""
        for file in self._databases:
            if file.stamp is not None and file.modified > written_since:
                self._backlog.add(file, file.modified)

    def _look_at(self, file: _LogFile) -> None:
        path = file.path
        try:
            status = path.stat()
            stamp: Hashable = read_only.stamp(path) if file.is_database else (status.st_size, status.st_mtime_ns)
        except OSError:
            self._forget(file)
            return
        if file.stamp == stamp:
            return
        self.changes += 1
        file.listings_owed = _WHOLE_LISTINGS_A_CHANGE
        # A database's own time lags behind its write-ahead log.
        file.stamp, file.modified = stamp, time.time() if file.is_database else min(status.st_mtime, time.time())
        if file.is_database or not file.logs:
            self._unopened[file] = path.name
            # Until it is opened, only its path tells: a log is named for its conversation, or lies in a folder that is.
            self.half_read.add(file, (path.stem[-_UUID_LENGTH:], *path.parts[-3:-1]))
            self._backlog.add(file, file.modified)
        else:
            for log in file.logs.values():
                log.active = file.modified
                self._queue(log)

    def reconsider(self) -> None:
        """Queue the logs that were set aside as another project's, after the scope has changed."""
        for log in sorted(self._set_aside, key=lambda each: each.active):
            self._queue(log)

    def work(self, repository: SessionRepository, settings: Settings) -> bool | None:
        """Open the next file or read the next batch. Returns whether a batch was read, or None with nothing to do.

        A file that raises `Refusal` is not tried again until it changes. A database is, as it may only be locked.
        """
        if (job := self._backlog.next(time.time())) is None:
            return None
        if isinstance(job, _Log) and job.transcript.origin.has_parent:
            # A subagent is read after its parent, so that it has a thought to fork from.
            job = next((each for each in self._parents_of(job) if each in self._backlog), job)
        try:
            if isinstance(job, _LogFile):
                self._open(job)
                return False
            return self._read(repository, settings, job)
        except (OSError, Refusal) as error:
            self._finish(job)
            file = job if isinstance(job, _LogFile) else job.file
            if isinstance(error, FileNotFoundError) and not file.path.exists():
                self._forget(file)
                return False
            if file.is_database and not isinstance(error, misses.UnknownShape):
                file.stamp = job.stamp = None
            cause = error.strerror if isinstance(error, OSError) else error
            raise Refusal(f"Cannot read {file.path}: {cause}.") from error

    def _queue(self, log: _Log) -> None:
        self._set_aside.discard(log)
        self._watched.add(log.file)
        self._backlog.add(log, log.active)

    def _finish(self, job: _LogFile | _Log) -> None:
        self._backlog.discard(job)
        self.half_read.discard(job)

    def _open(self, file: _LogFile) -> None:
        self._unopened.pop(file, None)
        if file.is_database:
            self._list(file)
        elif transcript := Transcript.recognise(file.path, [file.reader]):
            self._enter(file, transcript, file.modified)
        elif self._is_recent(file):
            misses.check_is_only_blank(file.path, file.reader)
        self._finish(file)

    def _is_recent(self, file: _LogFile) -> bool:
        return time.time() - file.modified < misses.RECENT_SECONDS

    def _list(self, file: _LogFile) -> None:
        is_listed_whole = file.lists_all
        try:
            file.database = file.database or LogDatabase.recognise(file.path, [file.reader])
        except ForeignDatabase:
            assert isinstance(file.reader, DatabaseReader)
            # The client creates the file before its tables.
            if read_only.read(file.path, lambda query: any(query("SELECT 1 FROM sqlite_master", ()))):
                raise LogDatabase.unknown_shape(file.path, file.reader, "tables") from None
        stamps = dict(file.database.transcripts(latest_only=not file.lists_all) if file.database else ())
        for gone in file.logs.keys() - stamps.keys() if file.lists_all else ():
            self._drop(file.logs.pop(gone))
        file.lists_all = not stamps
        recent = {each.origin.conversation for each in stamps if each.active >= self._since}
        for transcript, stamp in stamps.items():
            if transcript.origin.conversation not in recent:
                continue
            active = min(transcript.active, file.modified)
            if (log := file.logs.get(transcript)) is None:
                self._enter(file, transcript, active).stamp = stamp
            elif log.stamp != stamp:
                log.active, log.stamp = active if log.stamp is None else file.modified, stamp
                self._queue(log)
        if file.database and is_listed_whole:
            file.database.check_is_all_known()

    def _enter(self, file: _LogFile, transcript: Transcript, active: float) -> _Log:
        origin = transcript.origin
        log = file.logs[transcript] = _Log(file, transcript, origin.directory, active)
        self._family(log).append(log)
        self.half_read.add(log, [origin.conversation])
        self._queue(log)
        if not origin.has_parent:
            for child in self._set_aside.intersection(self._children.get(origin.conversation, ())):
                self._queue(child)
        return log

    def _family(self, log: _Log) -> list[_Log]:
        origin = log.transcript.origin
        return (self._children if origin.has_parent else self._parents)[origin.conversation]

    def _parents_of(self, log: _Log) -> list[_Log]:
        """The logs of a subagent's parent. If none is open, files are looked for by the conversation's id."""
        conversation = log.transcript.origin.conversation
        parents = self._parents[conversation]
        for name in () if parents else (conversation, conversation[:_SHORT_ID]):
            for path, reader in self._logs_named(name):
                self.add(path, reader)
            for file in [file for file, called in self._unopened.items() if name in called]:
                # A file that fails stays in the backlog, and its fault is reported in its turn.
                with suppress(OSError, Refusal):
                    self._open(file)
                if parents:
                    return parents
        return parents

    def _read(self, repository: SessionRepository, settings: Settings, log: _Log) -> bool:
        transcript, db = log.transcript, repository.db
        began = self._directories(db, log)
        ours = [each for each in began if self._scope.holds(db, each)]
        later = [] if ours else self._directories_after_renaming(log, began)
        ours = ours or (began if any(self._scope.holds(db, each) for each in later) else [])
        if ours and not transcript.origin.is_internal:
            transcript.origin = transcript.origin._replace(directory=ours[0])
            on_backlog = partial(self.half_read.add, log, [transcript.origin.conversation])
            if transcript.catch_up(repository, settings, on_backlog):
                return True
            if self._is_recent(log.file) and not log.file.is_database and transcript.has_given_nothing(db):
                misses.check_is_only_blank(log.file.path, log.file.reader)
        else:
            self._set_aside.add(log)
            if not (log.file.is_database or later):
                self._watched.discard(log.file)
        self._finish(log)
        return False

    def _directories(self, db: Database, log: _Log) -> list[str | None]:
        """The directories where the log's conversation began. A subagent's own counts only with no known parent."""
        origin, sources = log.transcript.origin, [log]
        if origin.has_parent:
            if parents := self._parents[origin.conversation]:
                sources = parents
            elif (session := conversation_links.session_of(db, origin.conversation)) and (
                (listing := session_list.find(db, session)) and listing.directory
            ):
                return [listing.directory]
        return [
            self._scope.directory_of(each.transcript.origin._replace(directory=each.directory), each.active)
            for each in sources
        ]

    def _directories_after_renaming(self, log: _Log, began: list[str | None]) -> list[str]:
        """Where the conversation was last written, if the directory in which it began is gone."""
        if any(each is None or os.path.isdir(each) for each in began):
            return []
        origin = log.transcript.origin
        sources = self._parents[origin.conversation] if origin.has_parent else [log]
        return [found for each in sources if (found := each.file.reader.last_directory(each.file.path))]

    def _forget(self, file: _LogFile) -> None:
        del self._files[file.path]
        self._unopened.pop(file, None)
        self._watched.discard(file)
        self._databases.discard(file)
        self._finish(file)
        for log in file.logs.values():
            self._drop(log)

    def _drop(self, log: _Log) -> None:
        self._family(log).remove(log)
        self._set_aside.discard(log)
        self._finish(log)
