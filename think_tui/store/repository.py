"""Sessions, read from the log and written to it. A few stay in memory, and read only the events that are new."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from think_tui.errors import StoreError, ThinkError
from think_tui.session.projection import Session
from think_tui.session.records import Event, Json, Remark, Thought
from think_tui.store import deletion, presence, search_index, session_list
from think_tui.store import events as log
from think_tui.store.database import Database
from think_tui.text.display import listed, shorten

R = TypeVar("R", bound=Remark)
_MOST_SESSIONS = 48
_MOST_WITH_ENDED_ONES = 12
_MOST_THOUGHTS = 8000
_IN_USE_SECONDS = 60
_PAGE = 2000


@dataclass
class _Cached:
    session: Session
    stamp: tuple[int, int] | None = None
    used: float = 0.0


class SessionRepository:
    """A `lean` library keeps only the end of each session: enough to append to it, but not to show it."""

    def __init__(self, home: Path, lean: bool = False) -> None:
        self.db = Database(home)
        self.home = home
        self._lean = lean
        self._cache: dict[str, _Cached] = {}
        self._generation = self.db.generation
        self._own_appends = 0
        self._version_while_writing: int | None = None
        self._dirty: dict[str, tuple[Session, Json]] = {}
        self._index_due = 0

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

    def get_some(self, session_id: str, most_events: int) -> tuple[Session, bool]:
        """The session with up to that many more events read, and whether that was all of them."""
        cached = self._cached(session_id)
        return cached.session, self._read_page(cached, most_events)

    def require(self, session_id: str) -> Session:
        if session := self.get(session_id):
            return session
        raise ThinkError(f"Session {shorten(session_id, 40)} does not exist.")

    def resolve(self, name: str | None) -> str:
        """The id that a person means by an id, a unique prefix or `latest`."""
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
                self._write_listings()
        except BaseException:
            for session_id in self._dirty:
                self._cache.pop(session_id, None)
            raise
        finally:
            self._version_while_writing = None
            self._dirty.clear()

    def open(self, session: Session, about: Json, at: float | None = None, **columns: Any) -> None:
        """Store a new session. `about` is its client, directory and conversation."""
        session_list.insert(self.db, session.id, **about, **columns)
        self._cached(session.id).session = session
        self.record(session, "opened", about, at)

    def record(self, session: Session, kind: str, data: Json, at: float | None = None) -> int:
        """Append an event and apply it. Only inside `writing`, with a session that was got there."""
        cached = self._cached(session.id)
        cached.session = session
        while not self._read_page(cached, _PAGE):
            pass
        self.mark(session)
        at = time.time() if at is None else at
        seq = log.append(self.db, session.id, kind, data, at)
        self._own_appends += 1
        session.apply(Event(seq, kind, at, data))
        return seq

    def mark(self, session: Session, **columns: Any) -> None:
        """Have the session's listing, with these further columns, written when the transaction ends."""
        self._dirty.setdefault(session.id, (session, {}))[1].update(columns)

    def add_thought(self, session: Session, fields: Json, at: float | None = None) -> Thought:
        self.record(session, "thought", _without_empty(fields), at)
        return session.thoughts[fields["id"]]

    def add(self, session: Session, remark_type: type[R], /, at: float | None = None, **fields: Any) -> R:
        remark_id = session.last_remark + 1
        self.record(session, remark_type.event, {"id": remark_id, "after": session.last_id, **fields}, at)
        remark = session.remarks[remark_id]
        assert isinstance(remark, remark_type)
        return remark

    def update(self, session: Session, remark: Remark, **fields: Any) -> None:
        self.record(session, "update", {"id": remark.id, **fields})

    def rename(self, session_id: str, title: str) -> None:
        if not title.strip():
            raise ThinkError("A title cannot be blank.")
        with self.writing():
            self.record(self.require(session_id), "rename", {"title": shorten(title, 200)})

    def delete(self, session_id: str) -> bool:
        """Returns False if another program's read keeps the text in the write-ahead log for now."""
        self._cache.pop(session_id, None)
        return deletion.erase(self.db, session_id)

    def sweep_failed_imports(self, also: str | None = None) -> None:
        """Remove what imports left hidden when their process ended, or when `also` gave up."""
        for session_id, process in session_list.hidden(self.db):
            if process == also or not presence.is_alive(self.home, process):
                session_list.update(self.db, session_id, source=None)
                self.delete(session_id)

    def _write_listings(self) -> None:
        for session, columns in self._dirty.values():
            session_list.update(
                self.db,
                session.id,
                title=session.title,
                state=session.state,
                created=session.created,
                updated=session.updated,
                thoughts=session.steps,
                asking=session.question is not None,
                looping=session.looping,
                **columns,
            )
            if self._lean:
                session.shed()
        newest = max((session.seq for session, _ in self._dirty.values()), default=0)
        if newest and newest >= self._index_due:
            self._index_due = newest + search_index.BATCH // 4
            if search_index.is_behind(self.db, search_index.BATCH):
                search_index.advance(self.db)

    def _cached(self, session_id: str) -> _Cached:
        if self._generation != self.db.generation:
            self._generation, self._index_due = self.db.generation, 0
            self._cache.clear()
        cached = self._cache.pop(session_id, None)
        if cached is None:
            self._make_room()
            cached = _Cached(Session(session_id))
        cached.used = time.monotonic()
        self._cache[session_id] = cached
        return cached

    def _make_room(self) -> None:
        """Drop the least recently used. Size alone never drops an open one in use, which would be read back at once."""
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
            events = log.read(self.db, session.id, session.seq, most)
            for event in events:
                session.apply(Event._make(event))
        except (ValueError, TypeError, KeyError) as error:
            del self._cache[session.id]
            raise StoreError(f"Session {session.id} is damaged in {self.db.path}, and was left as it is.") from error
        if self._lean:
            session.shed()
        cached.stamp = stamp if len(events) < most else None
        return cached.stamp is not None


def _without_empty(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value or name in ("text", "number")}
