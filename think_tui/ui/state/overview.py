"""What a UI knows of the whole store: every session's listing, holds, queued notes and who is connected."""

import time
from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, field

from think_tui.clients.registry import client_logged_as
from think_tui.session.projection import Session
from think_tui.session.records import Note
from think_tui.steering.status import DAY, SILENT_SECONDS, Activity, by_hook
from think_tui.store import conversation_links, events, holds, nearest, note_queue, presence, session_list
from think_tui.store.repository import SessionRepository
from think_tui.store.session_list import Listing
from think_tui.ui.state.roster import Roster

_FIRST_SESSIONS = 50
_LIVENESS_SECONDS = 1.0


@dataclass
class Change:
    sessions: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    alerts: list[tuple[Listing, str]] = field(default_factory=list)


class StoreOverview:
    """It starts with the newest few sessions, so that the first paint does not wait for thousands."""

    def __init__(self, repository: SessionRepository, all_projects: bool = False) -> None:
        self.all_projects = all_projects
        self._repository = repository
        self._db = repository.db
        self.listings: dict[str, Listing] = {}
        self.holds: dict[str, holds.Hold] = {}
        self.waits: dict[str, holds.Wait] = {}
        self.dialogs: dict[str, Activity] = {}
        self.queued: dict[str, int] = {}
        self.processes = self._alive()
        self.here = nearest.Here(self._db)
        self._on_screen: str | None = None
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
        self.roster = Roster(self._db, self.listings)
        self._take_dialogs(Change())
        self._ordered = None

    def listed_as(self, session: str) -> str:
        return self.host_of(session) or session

    def host_of(self, session: str) -> str | None:
        """The session that stands for this one in the list.

        That is the conversation which shows it in its own tree, or for a bare conversation its thinking session.
        """
        return self.roster.host_of(session)

    def status(self, listing: Listing, now: float) -> str:
        """Its stored status, unless its agent waits, has exited or has fallen silent."""
        status = listing.status(now)
        if listing.id in self.waits:
            return "open" if listing.is_bare else status
        agent = self.roster.agent_of(listing)
        if (known := by_hook(agent, listing.updated, now)) and self.roster.is_current(listing):
            is_over = not listing.conversation and status in ("finished", "closed")
            if not is_over or known.waits_for in ("permission", "answer"):
                return "open" if known.state == "working" else known.state
        if status != "open":
            return status
        if listing.conversation:
            return "idle" if now - listing.updated > SILENT_SECONDS else status
        return status if listing.process in self.processes else "ended"

    def has_exited(self, listing: Listing, now: float) -> bool:
        """Whether its agent is known to have gone. After a clear it goes on, in another conversation."""
        if (agent := self.roster.listener_of(listing)) and by_hook(agent, listing.updated, now):
            return agent.state == "ended"
        return not listing.conversation and listing.process not in self.processes

    def queued_for(self, shown: Collection[str], now: float) -> int:
        """The notes that wait in those sessions, and in any other whose agent is at work."""
        found = ((self.listings[each], count) for each, count in self.queued.items() if each in self.listings)
        return sum(count for each, count in found if each.id in shown or self.status(each, now) in ("open", "waiting"))

    @property
    def ordered(self) -> list[Listing]:
        """One for each agent, newest first by when each began, so that rows keep their places while agents write."""
        if self._ordered is None:
            kept = (e for e in self.listings.values() if e.id == self._on_screen or not self.roster.is_spent(e))
            own = (each for each in kept if not self.host_of(each.id))
            self._ordered = sorted(own, key=lambda each: each.created, reverse=True)
        return self._ordered

    def place_of(self, session: str) -> int | None:
        session = self.listed_as(session)
        listing = self.listings.get(session)
        if listing is None:
            return None
        start = bisect_left(self.ordered, -listing.created, key=lambda each: -each.created)
        return next((at for at in range(start, len(self.ordered)) if self.ordered[at].id == session), None)

    def keep_listed(self, session: str | None) -> None:
        """The session on screen stays in the list, even if its agent ends with nothing to show."""
        if any(each in self.listings and self.listings[each].is_empty for each in (session, self._on_screen) if each):
            self._ordered = None
        self._on_screen = session

    @property
    def latest(self) -> Listing | None:
        """The entry of the session that a command would choose."""
        if (session := nearest.latest(self._db, self.here)) is None:
            return max(self.ordered, key=lambda each: each.updated, default=None)
        for each in conversation_links.of_one_agent(self._db, session) - self.listings.keys():
            self._take(each, Change())
        return self.listings.get(self.listed_as(session))

    def poll(self) -> Change | None:
        """What changed since the last poll, or None. When nothing did, this costs one pragma."""
        is_due = time.monotonic() - self._checked >= _LIVENESS_SECONDS
        if is_due:
            self._checked = time.monotonic()
            self._db.check_in_place()
        stamp = (self._db.version(), self._db.appends, self._db.generation)
        processes = self._alive() if is_due else self.processes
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
        if self.roster.take_hooks(time.time()):
            self._ordered = None
        self._take_holds(change)
        self._take_dialogs(change)
        return change

    def _alive(self) -> set[str]:
        return set(presence.alive(self._db.home, "server") + presence.alive(self._db.home, "hook"))

    def _take(self, session: str, change: Change) -> None:
        before, now = self.listings.get(session), session_list.find(self._db, session)
        if now:
            self.listings[session] = now
            self.roster.take(now)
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
        for hold in list(self.holds.values()):
            own = self.holds.setdefault(entry := self._entry_of(hold.session), hold)
            self.holds[entry] = hold if hold.paused_by and not own.paused_by else own
        before = self.waits
        waiting = (each for each in holds.waits(self._db) if presence.is_alive(self._db.home, each.process))
        self.waits = {self._entry_of(each.session): each for each in waiting}
        self._held_since = {key: since for key, since in self._held_since.items() if self._is_stopped(key)}
        for session in self.waits.keys() - before.keys() - self._held_since.keys():
            self._held_since[session] = self.waits[session].since
            if (listing := self.listings.get(session)) and not listing.asking:
                change.alerts.append((listing, "is held"))

    def _take_dialogs(self, change: Change) -> None:
        """Another project's permissions and questions are left to its own window."""
        found = ((self.listings.get(self._entry_of(key)), each) for key, each in self.roster.dialogs.items())
        before = self.dialogs
        self.dialogs = {listing.id: each for listing, each in found if listing and self.is_in_scope(listing.directory)}
        for session in self.dialogs.keys() - before.keys():
            if time.time() - self.dialogs[session].since < 60:
                change.alerts.append((self.listings[session], "waits for you in its client"))

    def is_in_scope(self, directory: str | None) -> bool:
        return self.all_projects or self.here.distance(directory) <= nearest.Distance.PROJECT

    def _entry_of(self, session: str) -> str:
        """What holds a bare conversation shows on its thinking session."""
        listing = self.listings.get(session)
        return (self.host_of(session) if listing and listing.is_bare else None) or session

    def _is_stopped(self, session: str) -> bool:
        """A model whose held call timed out calls again to wait on, and that is still the same hold."""
        hold = self.holds.get(session)
        return session in self.waits or (hold is not None and hold.paused_by is not None)

    def held_since(self, wait: holds.Wait) -> float:
        return self._held_since.get(wait.session, wait.since)

    def needing(self, now: float) -> list[tuple[Listing, str]]:
        """The sessions that want the person, each with why."""
        sessions = sorted(self._restless | self.waits.keys() | self.dialogs.keys())
        found = (self.listings[each] for each in sessions if each in self.listings)
        return [(each, why) for each in found if (why := self.attention(each, now))]

    def attention(self, listing: Listing, now: float) -> str | None:
        """Why a session wants the person, if it does."""
        if listing.asking:
            return "question"
        if listing.id in self.waits:
            return "held"
        if (dialog := self.dialogs.get(listing.id)) and now - dialog.since < DAY:
            return "waiting"
        return "loop" if listing.looping and listing.status(now) == "open" else None

    def agent_attention(self, listing: Listing, now: float) -> str | None:
        """Why its agent wants the person, there or in a session that it shows."""
        if (own := self.attention(listing, now)) or not listing.conversation:
            return own
        return next((why for each, why in self.needing(now) if self.host_of(each.id) == listing.id), None)

    def clients(self) -> list[str]:
        by_process = {(each.process, each.client) for each in self.listings.values() if each.process in self.processes}
        return sorted(client for _, client in by_process)

    def obstacle(self, session: Session, note: Note | None = None) -> str | None:
        """Why a queued note has no road to the model, or will not arrive whole."""
        if note and note.imported:
            return "imported, never sent"
        return self._missing_road(session) or (self.overflow(session, note.text) if note else None)

    def overflow(self, session: Session, text: str) -> str | None:
        """That a hook would carry this text, and its client would not show it all."""
        listing = self.listings.get(session.id)
        agent = self.roster.agent_of(listing) if listing else None
        own = self.listings.get(agent.session) if agent else listing
        client = client_logged_as(own.client) if own and own.conversation else None
        if client and client.hooks and len(text.encode(errors="replace")) > client.hooks.most_told:
            return f"too long: {client.title} shows the model only {client.hooks.most_told:,} bytes from a hook"
        return None

    def _missing_road(self, session: Session) -> str | None:
        listing = self.listings.get(session.id)
        agent = self.roster.listener_of(listing) if listing else None
        if agent and listing and by_hook(agent, listing.updated, time.time()):
            if agent.state != "ended":
                return None
            if session.conversation:
                return "not reachable: it has ended"
        if not session.conversation:
            return None if listing and listing.process in self.processes else "its agent has gone"
        if agent is None and conversation_links.hook_marker(self._db.home, session.client).exists():
            return None
        links = conversation_links.of_conversation(self._db, session.conversation)
        if any((each := self.listings.get(link.session)) and each.process in self.processes for link in links):
            return None
        client = client_logged_as(session.client)
        if client and client.hooks:
            return f"not reachable: run think-tui setup {client.name} --hooks"
        return f"not reachable: {client.title if client else 'it'} hears you only when it calls a think tool"
