"""Which sessions belong to one agent, and what its hooks last reported."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from think_tui.store import agents, conversation_links
from think_tui.store.agents import Agent
from think_tui.store.conversation_links import Link
from think_tui.store.database import Database
from think_tui.store.session_list import Listing

# An agent is known by its conversation, else by the caller of our tools, else by its only session.
AgentKey = tuple[Literal["conversation", "caller", "session"], str]

# A hook notes the time before it has the lock, so reports are not committed in the order of their times.
_LATE_SECONDS = 60


class AgentIndex:
    """The agent of each of `listings`. The owner keeps that mapping current, and calls `take` for each change."""

    def __init__(self, db: Database, listings: Mapping[str, Listing]) -> None:
        self._db = db
        self._listings = listings
        self._conversation_sessions: dict[str, str] = {}
        self._caller_sessions: dict[str, set[str]] = defaultdict(set)
        self._linked_sessions: dict[str, set[str]] = defaultdict(set)
        self._links: dict[str, Link] = {}
        self._reports: dict[str, Agent] = {}
        self._successors: dict[str, str] = {}
        self._last_report = 0.0
        self._caller_conversations: dict[str, str | None] = {}
        for listing in listings.values():
            self._add_listing(listing)
        self._add_links(conversation_links.every(db))
        for report in agents.active_since(db, -1):
            self._add_report(report)

    def take(self, listing: Listing) -> None:
        """Take in a listing that is new or has changed."""
        self._add_listing(listing)
        if listing.conversation:
            self._add_links(conversation_links.of_conversation(self._db, listing.conversation))
        elif link := conversation_links.find(self._db, listing.id):
            self._add_links([link])

    def take_hooks(self, now: float) -> tuple[set[str], bool]:
        """Read the reports and links that hooks wrote, for which there is no event.

        Returns the conversations with a new report, and whether the list of agents may have changed.
        """
        reported, has_changed = set(), False
        for report in agents.active_since(self._db, min(self._last_report, now) - _LATE_SECONDS):
            before = self._reports.get(report.conversation)
            self._add_report(report)
            has_changed |= self._add_links(conversation_links.of_conversation(self._db, report.conversation))
            has_changed |= _has_ended(before) != _has_ended(report)
            if report != before:
                reported.add(report.conversation)
        return reported, has_changed

    def key_of(self, listing: Listing) -> AgentKey:
        if listing.conversation:
            # An imported export of a conversation is a copy beside the session that follows it.
            is_copy = self._conversation_sessions.get(listing.conversation) != listing.id
            return ("session", listing.id) if is_copy else ("conversation", listing.conversation)
        if link := self._links.get(listing.id):
            return ("conversation", link.conversation)
        if listing.caller is None:
            return ("session", listing.id)
        conversation = self._conversation_of_caller(listing.caller)
        return ("conversation", conversation) if conversation else ("caller", listing.caller)

    def sessions_of(self, key: AgentKey) -> list[Listing]:
        """Every session of that agent, the last written first."""
        kind, name = key
        if kind == "conversation":
            linked = self._find(self._linked_sessions.get(name, ()))
            callers = {each.caller for each in linked if each.caller}
            ids = {self._conversation_sessions.get(name, ""), *(each.id for each in linked)}
            ids = ids.union(*(self._caller_sessions[each] for each in callers))
        else:
            ids = self._caller_sessions[name] if kind == "caller" else {name}
        own = (each for each in self._find(ids) if self.key_of(each) == key)
        return sorted(own, key=lambda each: (each.updated, each.created, each.id), reverse=True)

    def sessions_of_caller(self, caller: str) -> list[Listing]:
        return self._find(self._caller_sessions.get(caller, ()))

    def session_of(self, conversation: str) -> Listing | None:
        """The session that shows that conversation's own log."""
        return self._listings.get(self._conversation_sessions.get(conversation, ""))

    def conversation_of(self, listing: Listing) -> str | None:
        link = self._links.get(listing.id)
        return listing.conversation or (link.conversation if link else None)

    def report_on(self, conversation: str | None) -> Agent | None:
        """What that conversation's hooks last reported."""
        return self._reports.get(conversation or "")

    def latest_report(self, listing: Listing) -> Agent | None:
        """The hooks' report on the session's agent, from the conversation that it went on to after any clears."""
        conversation = self.conversation_of(listing) or ""
        seen = set()
        while conversation in self._successors and conversation not in seen:
            seen.add(conversation)
            conversation = self._successors[conversation]
        return self._reports.get(conversation)

    def was_replaced(self, key: AgentKey) -> bool:
        """Whether the agent cleared this conversation, and has begun another."""
        kind, name = key
        return kind == "conversation" and name in self._successors

    def host_of(self, session: str) -> str | None:
        """The other session that stands for this one in lists, if any.

        That is the conversation which shows it in its own tree, or for a bare conversation its thinking session.
        """
        own = self._listings.get(session)
        if own is None:
            return None
        if own.conversation:
            thinking = self._main_thinking_session(own.conversation) if own.is_bare else None
            return thinking.id if thinking else None
        link = self._links.get(session)
        host = self.session_of(link.conversation) if link else None
        if host is None or host.is_bare:
            return None
        return host.id if own.created <= host.updated + conversation_links.LINK_LAG_SECONDS else None

    def shown_in(self, session: str) -> str:
        """The session that shows this one's holds and waits: itself, or a bare conversation's thinking session."""
        listing = self._listings.get(session)
        host = self.host_of(session) if listing and listing.is_bare else None
        return host or session

    def is_current(self, listing: Listing) -> bool:
        """Whether the session is a conversation, or the thinking session that its main agent wrote to last."""
        return bool(listing.conversation) or self._main_thinking_session(self.conversation_of(listing) or "") == listing

    def is_of_a_subagent(self, listing: Listing) -> bool:
        return listing.id in self._links and self._links[listing.id].agent is not None

    def ended_empty(self, listing: Listing) -> bool:
        """Whether the session is a conversation whose agent ended with nothing to show."""
        return listing.is_empty and _has_ended(self.report_on(listing.conversation))

    def are_of_one_agent(self, earlier: Listing, later: Listing) -> bool:
        """Whether the agent of the earlier session went on to write the later one, even after a clear."""
        conversation = self.conversation_of(earlier)
        if conversation and conversation == self.conversation_of(later):
            return True
        report = self.latest_report(earlier)
        if report and report == self.latest_report(later):
            return True
        own = self._main_thinking_session(earlier.conversation) if earlier.conversation else earlier
        return own is not None and own.caller is not None and own.caller == later.caller

    def _find(self, sessions: Iterable[str]) -> list[Listing]:
        return [self._listings[each] for each in sessions if each in self._listings]

    def _main_thinking_session(self, conversation: str) -> Listing | None:
        linked = self._find(self._linked_sessions.get(conversation, ()))
        own = (each for each in linked if not self.is_of_a_subagent(each))
        return max(own, key=lambda each: each.updated, default=None)

    def _conversation_of_caller(self, caller: str) -> str | None:
        """The conversation of the caller's last linked session, which its unlinked sessions join."""
        if caller not in self._caller_conversations:
            linked = self._find(self._caller_sessions[caller] & self._links.keys())
            last = max(linked, key=lambda each: each.updated, default=None)
            self._caller_conversations[caller] = self._links[last.id].conversation if last else None
        return self._caller_conversations[caller]

    def _add_listing(self, listing: Listing) -> None:
        if listing.caller:
            self._caller_sessions[listing.caller].add(listing.id)
            self._caller_conversations.pop(listing.caller, None)
        if listing.conversation:
            known = self._conversation_sessions.setdefault(listing.conversation, listing.id)
            if known != listing.id:
                followed = conversation_links.session_of(self._db, listing.conversation)
                self._conversation_sessions[listing.conversation] = followed or listing.id

    def _add_report(self, report: Agent) -> None:
        self._reports[report.conversation] = report
        self._last_report = max(self._last_report, report.updated)
        if report.predecessor:
            self._successors[report.predecessor] = report.conversation

    def _add_links(self, links: Iterable[Link]) -> bool:
        """Take in the certain ones of those links. Returns whether any was new."""
        fresh = [each for each in links if each.certain and self._links.get(each.session) != each]
        for link in fresh:
            if before := self._links.get(link.session):
                self._linked_sessions[before.conversation].discard(link.session)
            self._links[link.session] = link
            self._linked_sessions[link.conversation].add(link.session)
        if fresh:
            self._caller_conversations.clear()
        return bool(fresh)


def _has_ended(report: Agent | None) -> bool:
    return report is not None and report.has_ended
