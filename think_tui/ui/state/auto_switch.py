"""When a live view moves by itself to another session."""

import time
from collections.abc import Iterable

from think_tui.agents.activity import DAY, SILENT_SECONDS
from think_tui.session.activity import ToolCall
from think_tui.session.links import may_call_us
from think_tui.session.projection import Session
from think_tui.store.session_list import Listing
from think_tui.ui.state.overview import StoreChange, StoreOverview

# Two busy agents must not make the screen flip between them.
_QUIET_SECONDS = 10
_QUIET_SECONDS_BEFORE_A_CONVERSATION = 3


class AutoSwitch:
    """Chooses the session that a live view moves to. While `is_pinned`, it keeps to the agent on screen."""

    def __init__(self, overview: StoreOverview) -> None:
        self._overview = overview
        self.is_pinned = False
        self.new_sessions: set[str] = set()
        self.written_meanwhile: set[str] = set()

    def within_reach(self, current: str, others: Iterable[str]) -> list[Listing]:
        """Those of the other sessions that the view may go to, once it is not pinned."""
        overview, listings = self._overview, self._overview.listings
        found = (listings[each] for each in others if each in listings and each != current)
        own = listings.get(current)
        return [each for each in found if not overview.host_of(each.id) and (not own or self._may_go(own, each))]

    def next_session(self, current: Session, change: StoreChange) -> str | None:
        """The session to move to after that change, or None to stay."""
        overview, listings, now = self._overview, self._overview.listings, time.time()
        own, host = listings[current.id], overview.host_of(current.id)
        if host and (own.is_bare or overview.agents.activity_of(own, now).needed_in != own.id):
            return host
        if nearer := self._nearer(own, {overview.listed_as(each) for each in change.sessions}, now):
            return nearer.id
        if now - current.updated < _QUIET_SECONDS and any(map(may_call_us, current.last(ToolCall, 8))):
            # The agent is calling our tools, and the thinking session will show in this conversation once the call
            # ends.
            return None

        touched = {overview.listed_as(each) for each in self.written_meanwhile | set(change.sessions)} - {host}
        touched |= {each for each in overview.waits if each in listings and listings[each].is_bare}
        written = [each for each in self._wanted(own, touched, now) if self._written(each) > self._written(own)]
        self.written_meanwhile = {each.id for each in written}
        fresh = self._wanted(own, self.new_sessions, now)
        self.new_sessions -= {each.id for each in fresh}

        def may_leave_for(other: Listing) -> bool:
            patience = _QUIET_SECONDS_BEFORE_A_CONVERSATION if other.conversation else _QUIET_SECONDS
            return own.is_bare or current.state != "open" or now - current.updated > patience

        # A conversation and the session that it calls are written together. The thoughts are in the session.
        live = [
            *(each for each in fresh if may_leave_for(each) or not each.conversation),
            *filter(may_leave_for, written),
        ]
        newest = max(live, key=self._written, default=None)
        if newest is None or (newest.conversation and self._written(newest) < current.updated):
            return None
        # The session being left may already hold something newer, to come back to.
        self.written_meanwhile.add(current.id)
        return newest.id

    def _nearer(self, own: Listing, touched: set[str], now: float) -> Listing | None:
        """A recent session that is nearer to this worktree than `own`. The view goes there however busy `own` is."""
        distance = self._overview.here.distance
        found = self._wanted(own, touched | self.new_sessions, now)
        nearer = (e for e in found if distance(e.directory) < distance(own.directory) and now - e.updated < DAY)
        return min(nearer, key=lambda each: (distance(each.directory), -each.updated), default=None)

    def _wanted(self, own: Listing, others: Iterable[str], now: float) -> list[Listing]:
        overview = self._overview
        self.is_pinned &= not overview.agents.has_exited(own, now)
        # A key that was meant for a held call must not land on another agent.
        stays = self.is_pinned or overview.agents.activity_of(own, now).state == "held"
        found = self.within_reach(own.id, others)
        return [each for each in found if not stays or overview.agents.index.are_of_one_agent(own, each)]

    def _may_go(self, own: Listing, other: Listing) -> bool:
        overview = self._overview
        if (
            other.is_bare
            and other.id not in overview.waits
            and (not own.is_bare or overview.agents.index.ended_empty(other))
        ):
            return False
        if overview.here.distance(other.directory) <= overview.here.distance(own.directory):
            return True
        # An HTTP client may not say where it works, and that could be here.
        is_free = own.state == "closed" or self._has_stopped(own)
        return not other.directory and (is_free or overview.agents.index.are_of_one_agent(own, other))

    def _has_stopped(self, listing: Listing) -> bool:
        """Whether the session's agent is idle or has ended. One that has just finished its chain may begin another."""
        now = time.time()
        has_just_finished = listing.state == "finished" and now - listing.updated <= SILENT_SECONDS
        activity = self._overview.agents.activity_of(listing, now)
        return activity.state == "ended" or (activity.state == "idle" and not has_just_finished)

    def _written(self, listing: Listing) -> float:
        wait = self._overview.waits.get(listing.id) if listing.is_bare else None
        return wait.since if wait else listing.updated
