"""Sessions, read from the log and written to it. A few stay in memory, and read only the events that are new."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from think_tui.errors import DamagedSession, ThinkError
from think_tui.session.anchored import Anchored
from think_tui.session.events import Event, Logged, Opened, Renamed
from think_tui.session.facts import CallStarted
from think_tui.session.projection import Session
from think_tui.session.records import Remark, StoredRemark, Thought
from think_tui.session.row_maker import RowMaker
from think_tui.store import conversation_links, events, forks, nearest, places, presence, session_list, steps
from think_tui.store.database import Database, LockSharing
from think_tui.text.display import listed, shorten

R = TypeVar("R", bound=Thought | StoredRemark | CallStarted)
_MOST_SESSIONS = 48
_MOST_WITH_ENDED_ONES = 12
_MOST_THOUGHTS = 8000
_IN_USE_SECONDS = 60
_PAGE = 2000
# A call within this many remarks of a refusal by the gate may turn out to be the refused one.
_NEAR_A_STOP = 200


@dataclass
class _Cached:
    session: Session
    stamp: tuple[int, int] | None = None
    used: float = 0.0


@dataclass
class _Written:
    """What a transaction has done to a session. `seq_before` is its last event before then."""

    session: Session
    seq_before: int
    owner: session_list.Owner | None = None
    touched: dict[Thought | Remark, None] = field(default_factory=dict)
    has_gaps: bool = False


class SessionRepository:
    """Reads and writes sessions. A `lean` one keeps only the end of each: enough to append to, but not to show."""

    def __init__(self, home: Path, lean: bool = False) -> None:
        self.db = Database(home)
        self.home = home
        self.lock_sharing = LockSharing()
        self._lean = lean
        self._cache: dict[str, _Cached] = {}
        self._generation = self.db.generation
        self._own_appends = 0
        self._version_while_writing: int | None = None
        self._dirty: dict[str, _Written] = {}

    def close(self) -> None:
        self.db.close()

    def get(self, session_id: str) -> Session | None:
        """The session as it stands now, or None if there is none."""
        cached = self._cached(session_id)
        while not self._read_page(cached, _PAGE):
            pass
        if cached.session.seq and not cached.session.deleted:
            return cached.session
        del self._cache[session_id]
        return None

    def release(self, session_id: str) -> None:
        """Drop a session from memory. It is read again if it is asked for."""
        self._cache.pop(session_id, None)

    def get_some(self, session_id: str, most_events: int) -> tuple[Session, bool]:
        """Read up to `most_events` more events. Returns the session, and whether it is fully read."""
        cached = self._cached(session_id)
        return cached.session, self._read_page(cached, most_events)

    def get_opening(self, session_id: str) -> Session | None:
        """Return the session with at least its first event read, which gives its client and directory."""
        session = self.get_some(session_id, 1)[0]
        return session if session.seq and not session_list.is_deleted(self.db, session_id) else self.get(session_id)

    def require(self, session_id: str) -> Session:
        if session := self.get(session_id):
            return session
        raise ThinkError(f"Session {shorten(session_id, 40)} does not exist.")

    def resolve(self, name: str | None) -> str:
        """The id that a person means by an id, a unique prefix or `latest`, or by naming none."""
        if name is None and (near := nearest.latest(self.db, nearest.WorkingDirectory(self.db))):
            return near
        if name in (None, "latest"):
            if latest := session_list.last_written_by_an_agent(self.db) or session_list.newest_first(self.db, 1):
                return latest[0].id
            raise ThinkError("There are no sessions yet.")
        matches = [each.id for each in session_list.starting_with(self.db, name)] if name else []
        if name in matches or len(matches) == 1:
            return name if name in matches else matches[0]
        if matches:
            raise ThinkError(f"{name} fits more than one session: {listed(matches)}.")
        raise ThinkError(f"No session matches {shorten(name, 40)!r}. `think-tui sessions` lists them.")

    def resolve_conversation(self, name: str | None) -> str:
        """As `resolve`, but a thinking session stands for the conversation that wrote it."""
        found = self.resolve(name)
        link = conversation_links.find(self.db, found)
        found = (link and conversation_links.session_of(self.db, link.conversation)) or found
        if not ((listing := session_list.find(self.db, found)) and listing.conversation):
            raise ThinkError(
                f"Session {found} is no agent's conversation, so it has changed no files. Name one with --session."
            )
        return found

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction. If it fails, the projections that it touched are read again from the log."""
        if self._version_while_writing is not None:
            yield
            return
        try:
            with self.db.transaction():
                self._version_while_writing = self.db.version()
                yield
                for written in self._dirty.values():
                    self._derive(written)
        except BaseException:
            for session_id in self._dirty:
                self._cache.pop(session_id, None)
            raise
        finally:
            self._version_while_writing = None
            self._dirty.clear()

    def open(
        self,
        session: Session,
        opened: Opened,
        at: float | None = None,
        thread: str | None = None,
        source: str | None = None,
        hidden_by: str | None = None,
    ) -> None:
        """Store a new session."""
        session_list.insert(self.db, session.id, opened, thread, source, hidden_by)
        session.read_event = partial(events.find, self.db)
        self._cached(session.id).session = session
        self.record(session, opened, at)

    def record(self, session: Session, event: Event, at: float | None = None, call: str | None = None) -> int:
        """Append an event, apply it and return its seq. Call inside `writing`, with a session that was read there."""
        cached = self._cached(session.id)
        cached.session = session
        while not self._read_page(cached, _PAGE):
            pass
        written = self._written(session)
        at = time.time() if at is None else at
        seq = events.append(self.db, session.id, event, at, call)
        self._own_appends += 1
        session.story.has_gaps = False
        session.apply(Logged(seq, at, event, call))
        written.has_gaps |= session.story.has_gaps
        for record in session.touched:
            written.touched[record] = None
        return seq

    def claim(self, session: Session, owner: session_list.Owner) -> None:
        """Have the session listed as that caller's when the transaction ends."""
        self._written(session).owner = owner

    def add(self, session: Session, record: R, at: float | None = None, call: str | None = None) -> R:
        """Add a thought or a remark, giving it its time and, if it is a remark, its id."""
        record.at = time.time() if at is None else at
        if isinstance(record, Anchored):
            record.id, record.after = session.last_remark + 1, session.last_id
        self.record(session, record, record.at, call)
        return record

    def rename(self, session_id: str, title: str) -> None:
        if not title.strip():
            raise ThinkError("A title cannot be blank.")
        with self.writing():
            self.record(self.require(session_id), Renamed(shorten(title, 200)))

    def delete(self, session_id: str) -> bool:
        """Delete a session. Returns False if another program's read still keeps its text in the write-ahead log."""
        from think_tui.store import deletion, orphans

        if fork_ids := forks.sessions_of(self.db, session_id):
            with self.writing():
                own = None
                # A damaged session can be deleted too.
                with suppress(DamagedSession):
                    own = deleted.fork if (deleted := self.get(session_id)) else None
                for session, link in orphans.relink(self.db, own, list(filter(None, map(self.get, fork_ids)))):
                    self.record(session, link)
        self._cache.pop(session_id, None)
        return deletion.erase(self.db, session_id)

    def sweep_failed_imports(self, also: str | None = None) -> None:
        """Remove the hidden sessions of imports whose process has ended, and those of the process `also`."""
        for session_id, process in session_list.hidden(self.db):
            if process == also or not presence.is_alive(self.home, process):
                from think_tui.store import deletion

                self.release(session_id)
                deletion.discard_import(self.db, session_id)

    def seq_before(self, session: Session) -> int:
        """The session's last event before this transaction."""
        return self._dirty[session.id].seq_before if session.id in self._dirty else session.seq

    def derive_now(self, session: Session) -> None:
        """Bring a session's listing and rows up to date before the transaction ends, for a query that needs them."""
        if written := self._dirty.get(session.id):
            self._derive(written)
            written.seq_before, written.touched, written.has_gaps = session.seq, {}, False

    def row_maker(self, session: Session) -> RowMaker:
        # Finding the worktree looks at the disk, and only calls have paths.
        directory = session.directory if session.story.steps else None
        # A fork that was imported from an export may name a parent that stayed behind.
        parent = session.fork.session if session.fork else None
        has_parent = parent is not None and session_list.exists(self.db, parent)
        return RowMaker(session, places.of(self.db, directory).worktree if directory else None, has_parent)

    def _written(self, session: Session) -> _Written:
        if session.id not in self._dirty:
            self._dirty[session.id] = _Written(session, session.seq)
        written = self._dirty[session.id]
        written.session = session
        return written

    def _derive(self, written: _Written) -> None:
        """Update a session's listing and its rows of `steps` from its projection."""
        session = written.session
        session_list.refresh(self.db, session, written.owner)
        maker = self.row_maker(session)
        rows = maker.rows_of(written.touched) | maker.rows_of_story(written.touched)
        steps.put(self.db, rows, newer_than=written.seq_before)
        last_stop = next(reversed(session.story.stops), None)
        is_near_a_stop = last_stop is not None and session.last_remark - last_stop < _NEAR_A_STOP
        if written.has_gaps or maker.has_gaps or (is_near_a_stop and session.conversation and written.touched):
            session_list.note_gaps(self.db, session.id)
        if self._lean:
            session.shed()

    def _cached(self, session_id: str) -> _Cached:
        if self._generation != self.db.generation:
            self._generation = self.db.generation
            self._cache.clear()
        cached = self._cache.pop(session_id, None)
        if cached is None:
            self._make_room()
            cached = _Cached(Session(session_id, partial(events.find, self.db)))
        cached.used = time.monotonic()
        self._cache[session_id] = cached
        return cached

    def _make_room(self) -> None:
        """Drop the least recently used sessions. One in use is not dropped for size, as it would be read again."""
        thoughts = sum(len(each.session.thoughts) for each in self._cache.values())
        for session_id, cached in list(self._cache.items())[:-1]:
            in_use = cached.session.state == "open" and time.monotonic() - cached.used < _IN_USE_SECONDS
            most = _MOST_SESSIONS if cached.session.state == "open" else _MOST_WITH_ENDED_ONES
            if len(self._cache) >= most or (thoughts > _MOST_THOUGHTS and not in_use):
                thoughts -= len(cached.session.thoughts)
                del self._cache[session_id]

    def _read_page(self, cached: _Cached, most: int) -> bool:
        version = self.db.version() if self._version_while_writing is None else self._version_while_writing
        # The data version misses this connection's own commits, so those made without us are counted too.
        stamp = (version, self.db.appends - self._own_appends)
        if stamp == cached.stamp:
            return True
        session = cached.session
        try:
            page = events.read(self.db, session.id, session.seq, most)
            for logged in page:
                session.apply(logged)
        except (ValueError, TypeError, KeyError) as error:
            del self._cache[session.id]
            raise self.db.damaged(session.id) from error
        if self._lean and session.id not in self._dirty:
            session.shed()
        cached.stamp = stamp if len(page) < most else None
        return cached.stamp is not None
