"""What a UI knows of the whole store: every session's listing, holds, queued notes and who is connected."""

import time
from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, field

from think_tui.agents import reach
from think_tui.agents.activity import Activity
from think_tui.agents.status import AgentMonitor, AgentStatus
from think_tui.session.projection import Session
from think_tui.session.records import Note
from think_tui.store import conversation_links, events, holds, nearest, note_queue
from think_tui.store.repository import SessionRepository
from think_tui.store.session_list import Listing

_FIRST_SESSIONS = 50
_LIVENESS_SECONDS = 1.0
_COUNT_SECONDS = 5
# What happened longer ago than this rings no bell.
_ALERT_SECONDS = 60


@dataclass
class StoreChange:
    """The sessions that have new events, those of them that are new, and what should ring the bell."""

    sessions: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    alerts: list[tuple[Listing, str]] = field(default_factory=list)


class StoreOverview:
    """The store as the UI last read it. It starts with the newest sessions, so that the first paint comes soon."""

    def __init__(self, repository: SessionRepository, all_projects: bool = False) -> None:
        self.all_projects = all_projects
        self._db = repository.db
        self.listings: dict[str, Listing] = {}
        self.holds: dict[str, holds.Hold] = {}
        self.waits: dict[str, holds.Wait] = {}
        self.queued: dict[str, int] = {}
        self.here = nearest.WorkingDirectory(self._db)
        self._on_screen: str | None = None
        self._ordered: list[Listing] | None = None
        self._stamp: tuple[int, int, int] | None = None
        self._held_since: dict[str, float] = {}
        self._in_dialogs: set[str] = set()
        self._counted: tuple[frozenset[str], tuple[int, int]] = (frozenset(), (0, 0))
        self._head = 0
        self._checked = self._counted_at = 0.0
        self.reload(_FIRST_SESSIONS)

    def reload(self, most: int = -1) -> None:
        """Read the `most` newest sessions afresh, or all."""
        self._head = self._head if self.listings and most < 0 else events.head(self._db)
        self._generation = self._db.generation
        self.agents = AgentMonitor(self._db, most)
        self.listings = self.agents.listings
        self._take_dialogs(StoreChange())
        self._ordered = None

    def listed_as(self, session: str) -> str:
        return self.host_of(session) or session

    def host_of(self, session: str) -> str | None:
        """The other session that stands for this one in the list, if any."""
        return self.agents.index.host_of(session)

    def queued_for(self, shown: Collection[str], now: float) -> int:
        """How many notes wait in those sessions, and in any other whose agent is at work."""
        found = ((self.listings[each], count) for each, count in self.queued.items() if each in self.listings)
        return sum(count for each, count in found if each.id in shown or self.agents.activity_of(each, now).is_running)

    @property
    def ordered(self) -> list[Listing]:
        """One for each agent, newest first by when each began, so that rows keep their places while agents write."""
        if self._ordered is None:
            index = self.agents.index
            kept = (
                each for each in self.listings.values() if each.id == self._on_screen or not index.ended_empty(each)
            )
            own = (each for each in kept if not index.host_of(each.id))
            self._ordered = sorted(own, key=lambda each: each.created, reverse=True)
        return self._ordered

    def place_of(self, session: str) -> int | None:
        """The index in `ordered` of the session's entry."""
        session = self.listed_as(session)
        listing = self.listings.get(session)
        if listing is None:
            return None
        start = bisect_left(self.ordered, -listing.created, key=lambda each: -each.created)
        return next((at for at in range(start, len(self.ordered)) if self.ordered[at].id == session), None)

    def keep_listed(self, session: str | None) -> None:
        """Keep the session on screen in the list, even if its agent ends with nothing to show."""
        if any(each in self.listings and self.listings[each].is_empty for each in (session, self._on_screen) if each):
            self._ordered = None
        self._on_screen = session

    @property
    def latest(self) -> Listing | None:
        """The entry of the session that a command would choose."""
        if (session := nearest.latest(self._db, self.here)) is None:
            return max(self.ordered, key=lambda each: each.updated, default=None)
        for each in conversation_links.of_one_agent(self._db, session) - self.listings.keys():
            self._take(each, StoreChange())
        return self.listings.get(self.listed_as(session))

    def poll(self) -> StoreChange | None:
        """What changed since the last poll, or None. When nothing did, this costs one pragma."""
        have_processes_changed = False
        if time.monotonic() - self._checked >= _LIVENESS_SECONDS:
            self._checked = time.monotonic()
            self._db.check_in_place()
            have_processes_changed = self.agents.check_processes()
        stamp = (self._db.version(), self._db.appends, self._db.generation)
        if stamp == self._stamp and not have_processes_changed:
            return None
        self._stamp = stamp
        change = StoreChange()
        if self._generation != self._db.generation:
            change.sessions, self.listings = list(self.listings), {}
            self.reload()
        head = events.head(self._db)
        for session in events.sessions_between(self._db, self._head, head):
            self._take(session, change)
        self._head = head
        if self.agents.refresh(time.time()):
            self._ordered = None
        self.queued = note_queue.counts(self._db)
        self._take_holds(change)
        self._take_dialogs(change)
        return change

    def _take(self, session: str, change: StoreChange) -> None:
        before = self.listings.get(session)
        listing = self.agents.reread(session)
        if not (before or listing):
            return
        self._ordered = None
        change.sessions.append(session)
        if before is None:
            change.new.append(session)
        if listing and time.time() - listing.updated < _ALERT_SECONDS:
            if listing.asking and not (before and before.asking):
                change.alerts.append((listing, "asks you a question"))
            if listing.looping and not (before and before.looping):
                change.alerts.append((listing, "is going in circles"))

    def _take_holds(self, change: StoreChange) -> None:
        shown_in = self.agents.index.shown_in
        self.holds = {hold.session: hold for hold in self.agents.holds}
        for hold in self.agents.holds:
            # A thinking session may have been paused before its conversation's log was read.
            entry = self.listed_as(hold.session)
            own = self.holds.setdefault(entry, hold)
            if hold.paused_by and not own.paused_by:
                self.holds[entry] = hold
        before = self.waits
        self.waits = {shown_in(each.session): each for each in self.agents.waits}
        # A model whose held call timed out calls again to wait on, and that is still the same hold.
        self._held_since = {key: since for key, since in self._held_since.items() if self._is_stopped(key)}
        for session in self.waits.keys() - before.keys() - self._held_since.keys():
            self._held_since[session] = self.waits[session].since
            listing = self.listings.get(session)
            if listing and not listing.asking:
                change.alerts.append((listing, "is held"))

    def _take_dialogs(self, change: StoreChange) -> None:
        """Ring for each agent that has begun to wait in a dialog of its own client."""
        now = time.time()
        waiting = [(listing, activity) for listing, activity in self.needing(now) if _is_in_dialog(listing, activity)]
        for listing, activity in waiting:
            if listing.id not in self._in_dialogs and now - activity.since < _ALERT_SECONDS:
                change.alerts.append((listing, "waits for you in its client"))
        self._in_dialogs = {listing.id for listing, _ in waiting}

    def is_in_scope(self, directory: str | None) -> bool:
        return self.all_projects or self.here.distance(directory) <= nearest.Distance.PROJECT

    def _is_stopped(self, session: str) -> bool:
        hold = self.holds.get(session)
        return session in self.waits or (hold is not None and hold.paused_by is not None)

    def held_since(self, activity: Activity) -> float:
        """When a held agent was first held, even if its call has timed out and been repeated since."""
        return self._held_since.get(activity.needed_in or "", activity.since)

    def needing(self, now: float) -> list[tuple[Listing, Activity]]:
        """The sessions that need the person. A dialog in another project's client is left to that project's UI."""
        return [
            (listing, activity)
            for listing, activity in self.agents.needing_person(now)
            if not _is_in_dialog(listing, activity) or self.is_in_scope(listing.directory)
        ]

    def survey(self, all_projects: bool) -> list[AgentStatus]:
        """The board's agents."""
        return self.agents.survey(time.time(), None if all_projects else self.here)

    def count_agents(self, sessions: frozenset[str]) -> tuple[int, int]:
        """How many of the board's agents own those sessions, and how many have not ended.

        Every paint of the status line asks, so the answer is kept for a few seconds.
        """
        if sessions != self._counted[0] or time.monotonic() - self._counted_at > _COUNT_SECONDS:
            found = self.survey(self.all_projects)
            owners = [each for each in found if not sessions.isdisjoint(each.sessions)]
            running = sum(each.state != "ended" or each in owners for each in found)
            self._counted, self._counted_at = (sessions, (len(owners), running)), time.monotonic()
        return self._counted[1]

    def clients(self) -> list[str]:
        """The name of each client that is connected to a server."""
        running = self.agents.processes
        connected = {(each.process, each.client) for each in self.listings.values() if each.process in running}
        return sorted(client for _, client in connected)

    def obstacle(self, session: Session, note: Note | None = None) -> str | None:
        """Why a queued note would not reach the model, or not reach it whole."""
        if note and note.imported:
            return "imported, never sent"
        if reason := reach.why_unreachable(self._db, self.agents, session):
            return reason
        return reach.why_cut_short(self.agents, session, note.text) if note else None


def _is_in_dialog(listing: Listing, activity: Activity) -> bool:
    """Whether the agent waits in a dialog of its client, and not in our `ask_human`."""
    return activity.state == "waiting" and not listing.asking
