"""Which sessions belong to one agent, and what its hooks last said of it."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

from think_tui.steering.status import DAY, Activity, by_hook_and_log
from think_tui.store import agents, conversation_links
from think_tui.store.agents import Agent
from think_tui.store.conversation_links import Link
from think_tui.store.database import Database
from think_tui.store.session_list import Listing

# A hook takes its time before it has the lock, so rows are not committed in the order of their times.
_LATE_SECONDS = 60


class Roster:
    """It reads `listings`, which its owner keeps current.

    `dialogs` are the conversations whose clients wait for a permission or an answer, by session.
    """

    def __init__(self, db: Database, listings: Mapping[str, Listing]) -> None:
        self._db = db
        self._listings = listings
        self._sessions = {each.conversation: each.id for each in listings.values() if each.conversation}
        self._links: dict[str, Link] = {}
        self._linked_to: dict[str, set[str]] = defaultdict(set)
        self._add(conversation_links.every(db))
        self._agents = {each.conversation: each for each in agents.active_since(db, -1)}
        self._heirs = {each.predecessor: key for key, each in self._agents.items() if each.predecessor}
        self._heard = max((each.updated for each in self._agents.values()), default=0.0)
        self.dialogs: dict[str, Activity] = {}
        for conversation in self._sessions:
            self._look_for_dialog(conversation)

    def take(self, listing: Listing) -> None:
        if listing.conversation:
            self._sessions[listing.conversation] = listing.id
            self._add(conversation_links.of_conversation(self._db, listing.conversation))
        elif link := conversation_links.find(self._db, listing.id):
            self._add([link])
        if conversation := self.conversation_of(listing):
            self._look_for_dialog(conversation)

    def take_hooks(self, now: float) -> bool:
        """Hooks change agents and links with no event. Returns whether the list of agents may have changed."""
        has_changed = False
        for agent in agents.active_since(self._db, min(self._heard, now) - _LATE_SECONDS):
            before, self._agents[agent.conversation] = self._agents.get(agent.conversation), agent
            self._heirs |= {agent.predecessor: agent.conversation} if agent.predecessor else {}
            self._heard = max(self._heard, agent.updated)
            has_changed |= self._add(conversation_links.of_conversation(self._db, agent.conversation))
            has_changed |= _has_ended(before) != _has_ended(agent)
            if agent != before:
                self._look_for_dialog(agent.conversation)
        return has_changed

    def conversation_of(self, listing: Listing) -> str | None:
        link = self._links.get(listing.id)
        return listing.conversation or (link.conversation if link else None)

    def agent_of(self, listing: Listing) -> Agent | None:
        return self._agents.get(self.conversation_of(listing) or "")

    def listener_of(self, listing: Listing) -> Agent | None:
        """Its agent, in the conversation that it has gone on to after any clears."""
        conversation, seen = self.conversation_of(listing) or "", set()
        while conversation in self._heirs and conversation not in seen:
            seen.add(conversation)
            conversation = self._heirs[conversation]
        return self._agents.get(conversation)

    def host_of(self, session: str) -> str | None:
        if (own := self._listings.get(session)) is None:
            return None
        if own.conversation:
            thinking = self._thinking_of(own.conversation) if own.is_bare else None
            return thinking.id if thinking else None
        link = self._links.get(session)
        host = self._listings.get(self._sessions.get(link.conversation, "")) if link else None
        is_shown = host and not host.is_bare and own.created <= host.updated + conversation_links.LINK_LAG_SECONDS
        return host.id if host and is_shown else None

    def is_current(self, listing: Listing) -> bool:
        """Whether it is its conversation, or the thinking session that the main agent wrote to last."""
        return bool(listing.conversation) or self._thinking_of(self.conversation_of(listing) or "") == listing

    def is_spent(self, listing: Listing) -> bool:
        return listing.is_empty and _has_ended(self.agent_of(listing))

    def are_of_one_agent(self, earlier: Listing, later: Listing) -> bool:
        conversation, agent = self.conversation_of(earlier), self.listener_of(earlier)
        if (conversation and conversation == self.conversation_of(later)) or (
            agent and agent == self.listener_of(later)
        ):
            return True
        own = self._thinking_of(earlier.conversation) if earlier.conversation else earlier
        return own is not None and own.caller is not None and own.caller == later.caller

    def _look_for_dialog(self, conversation: str) -> None:
        session, agent, now = self._sessions.get(conversation, ""), self._agents.get(conversation), time.time()
        self.dialogs.pop(session, None)
        if (listing := self._listings.get(session)) is None or conversation in self._heirs:
            return
        written = max(listing.updated, (self._thinking_of(conversation) or listing).updated)
        if now - max(written, agent.updated if agent else 0) < DAY:
            activity = by_hook_and_log(self._db, listing, agent, written, now)
            if activity and activity.waits_for in ("permission", "answer"):
                self.dialogs[session] = activity

    def _thinking_of(self, conversation: str) -> Listing | None:
        links = (self._links[each] for each in self._linked_to.get(conversation, ()))
        own = (self._listings.get(each.session) for each in links if each.agent is None)
        return max(filter(None, own), key=lambda each: each.updated, default=None)

    def _add(self, links: Iterable[Link]) -> bool:
        fresh = [each for each in links if each.certain and self._links.get(each.session) != each]
        for link in fresh:
            if before := self._links.get(link.session):
                self._linked_to[before.conversation].discard(link.session)
            self._links[link.session] = link
            self._linked_to[link.conversation].add(link.session)
        return bool(fresh)


def _has_ended(agent: Agent | None) -> bool:
    return agent is not None and agent.has_ended
