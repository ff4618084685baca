"""What a UI knows of the whole store: every session's listing, holds, queued notes and who is connected."""

import time
from bisect import bisect_left
from dataclasses import dataclass, field

from think_tui.session.projection import Session
from think_tui.session.records import Note
from think_tui.store import conversation_links, events, holds, note_queue, presence, session_list
from think_tui.store.repository import SessionRepository
from think_tui.store.session_list import Listing

_FIRST_SESSIONS = 50
_LIVENESS_SECONDS = 1.0


@dataclass
class Change:
    sessions: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    alerts: list[tuple[Listing, str]] = field(default_factory=list)


class StoreOverview:
    """It starts with the newest few sessions, so that the first paint does not wait for thousands."""

    def __init__(self, library: SessionRepository) -> None:
        self._library = library
        self._db = library.db
        self.listings: dict[str, Listing] = {}
        self.holds: dict[str, holds.Hold] = {}
        self.waits: dict[str, holds.Wait] = {}
        self.queued: dict[str, int] = {}
        self.processes: set[str] = set()
        self._ordered: list[Listing] | None = None
        self._stamp: tuple[int, int, int] | None = None
        self._held_since: dict[str, float] = {}
        self._head = 0
        self._checked = 0.0
        self.reload(_FIRST_SESSIONS)

    def reload(self, most: int = -1) -> None:
        self._head = self._head if self.listings and most < 0 else events.head(self._db)
        self._generation = self._db.generation
        self.listings = {each.id: each for each in session_list.newest_first(self._db, most)}
        self._restless = {each.id for each in self.listings.values() if each.asking or each.looping}
        self._ordered = None

    @property
    def ordered(self) -> list[Listing]:
        """Newest first by when each began, so that rows keep their places while agents write."""
        if self._ordered is None:
            self._ordered = sorted(self.listings.values(), key=lambda each: each.created, reverse=True)
        return self._ordered

    def place_of(self, session: str) -> int | None:
        listing = self.listings.get(session)
        if listing is None:
            return None
        start = bisect_left(self.ordered, -listing.created, key=lambda each: -each.created)
        return next(at for at in range(start, len(self.ordered)) if self.ordered[at].id == session)

    @property
    def latest(self) -> Listing | None:
        return max(self.listings.values(), key=lambda each: each.updated, default=None)

    def poll(self) -> Change | None:
        """What changed since the last poll, or None. When nothing did, this costs one pragma."""
        is_due = time.monotonic() - self._checked >= _LIVENESS_SECONDS
        if is_due:
            self._checked = time.monotonic()
            self._db.check_in_place()
        stamp = (self._db.version(), self._db.appends, self._db.generation)
        processes = (
            set(presence.alive(self._db.home, "server") + presence.alive(self._db.home, "hook"))
            if is_due
            else self.processes
        )
        if stamp == self._stamp and processes == self.processes:
            return None
        self._stamp, self.processes = stamp, processes
        change = Change()
        if self._generation != self._db.generation:
            change.sessions, self.listings = list(self.listings), {}
            self.reload()
        head = events.head(self._db)
        for session in events.sessions_between(self._db, self._head, head):
            self._take(session, change)
        self._head = head
        self._take_holds(change)
        return change

    def _take(self, session: str, change: Change) -> None:
        before, now = self.listings.get(session), session_list.find(self._db, session)
        if now:
            self.listings[session] = now
            change.new += [] if before else [session]
            if now.process and now.process not in self.processes and presence.is_alive(self._db.home, now.process):
                self.processes = self.processes | {now.process}
            is_live = time.time() - now.updated < 60
            if now.asking and not (before and before.asking) and is_live:
                change.alerts.append((now, "asks you a question"))
            if now.looping and not (before and before.looping) and is_live:
                change.alerts.append((now, "is going in circles"))
        elif not self.listings.pop(session, None):
            return
        self._ordered = None
        self._restless = (
            (self._restless | {session}) if now and (now.asking or now.looping) else self._restless - {session}
        )
        change.sessions.append(session)

    def _take_holds(self, change: Change) -> None:
        self.queued = note_queue.counts(self._db)
        self.holds = {hold.session: hold for hold in holds.every(self._db)}
        before = self.waits
        self.waits = {
            each.session: each for each in holds.waits(self._db) if presence.is_alive(self._db.home, each.process)
        }
        self._held_since = {key: since for key, since in self._held_since.items() if self._is_stopped(key)}
        for session in self.waits.keys() - before.keys() - self._held_since.keys():
            self._held_since[session] = self.waits[session].since
            if (listing := self.listings.get(session)) and not listing.asking:
                change.alerts.append((listing, "is held"))

    def _is_stopped(self, session: str) -> bool:
        """A model whose held call timed out calls again to wait on, and that is still the same hold."""
        hold = self.holds.get(session)
        return session in self.waits or (hold is not None and hold.paused_by is not None)

    def held_since(self, wait: holds.Wait) -> float:
        return self._held_since.get(wait.session, wait.since)

    def needing(self, now: float) -> list[tuple[Listing, str]]:
        """The sessions that want the person, each with why."""
        found = (self.listings[each] for each in sorted(self._restless | self.waits.keys()) if each in self.listings)
        return [(each, why) for each in found if (why := self.attention(each, now))]

    def attention(self, listing: Listing, now: float) -> str | None:
        """Why a session wants the person, if it does."""
        if listing.asking:
            return "question"
        if listing.id in self.waits:
            return "held"
        return "loop" if listing.looping and listing.status(now) == "open" else None

    def clients(self) -> list[str]:
        by_process = {(each.process, each.client) for each in self.listings.values() if each.process in self.processes}
        return sorted(client for _, client in by_process)

    def obstacle(self, session: Session, note: Note | None = None) -> str | None:
        """Why a queued note has no road to the model, if it has none."""
        if note and note.imported:
            return "imported, never sent"
        listing = self.listings.get(session.id)
        if session.conversation:
            if conversation_links.hook_marker(self._db.home, session.client).exists():
                return None
            linked = (
                self.listings.get(link.session)
                for link in conversation_links.of_conversation(self._db, session.conversation)
            )
            if any(each and each.process in self.processes for each in linked):
                return None
            if session.client == "codex":
                return "not reachable: Codex hears you only when it calls a think tool"
            return f"not reachable: run think-tui setup {session.client.partition('-')[0]} --hooks"
        return None if listing and listing.process in self.processes else "its agent has gone"
