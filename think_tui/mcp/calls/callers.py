"""Who is calling, and which session each call belongs to."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, TypeVar

from think_tui.arguments.thought import ThoughtArguments
from think_tui.mcp.calls.routing import choose_session
from think_tui.session.events import Opened
from think_tui.session.projection import Session
from think_tui.session.records import IDLE_SECONDS
from think_tui.store import agents, conversation_links, holds, places, presence, session_list
from think_tui.store.agents import Agent
from think_tui.store.database import Database
from think_tui.store.note_queue import QueuedNote
from think_tui.store.repository import SessionRepository
from think_tui.text.display import shorten

V = TypeVar("V")
# Whether a call adds a node to the tree, changes what is there, or only reads.
Effect = Literal["adds", "changes", "reads"]
_ANNOUNCED_SECONDS = 10
_MOST_SESSIONS = 24
_MOST_REMEMBERED = 100


@dataclass
class Caller:
    """One stdio process, HTTP session or named client, and what we remember of its calls.

    `thread` tells callers of one client apart. An `isolated` caller, such as a replay, joins no session but its own.
    """

    key: str
    client: str
    directory: str | None = None
    thread: str | None = None
    conversation: str | None = None
    by_name_only: bool = False
    isolated: bool = False
    import_source: str | None = None

    sessions: list[str] = field(default_factory=list)
    started: dict[str, None] = field(default_factory=dict)
    previous: str | None = None
    unsaved: Session | None = None
    last_started: float = 0.0
    was_told_to_repeat: bool = False
    is_briefed: bool = False
    aliases: dict[str, str] = field(default_factory=dict)
    asked_for_session: dict[str, bool] = field(default_factory=dict)
    notes_from_other_sessions: list[QueuedNote] = field(default_factory=list)

    def is_author_of(self, session_id: str) -> bool:
        """Whether this caller started the session, and so may read it unmasked. Writing to it is not enough."""
        return session_id in self.started and not self.by_name_only


def hooked_agent(db: Database, caller: Caller) -> Agent | None:
    """The caller's agent if its client runs our hook: by conversation, else by the hook that announced the call."""
    known = agents.find(db, caller.conversation) if caller.conversation else None
    if caller.thread or (known and not known.has_ended):
        return known
    if caller.directory is None or (caller.conversation and not known):
        return None
    since, worktree = time.time() - _ANNOUNCED_SECONDS, places.of(db, caller.directory).worktree
    for agent in sorted(agents.active_since(db, since), key=lambda each: -each.calling_us):
        listing = session_list.find(db, agent.session) if agent.calling_us > since else None
        if listing and listing.directory and places.of(db, listing.directory).worktree == worktree:
            return agent
    return None


class Router:
    def __init__(self, repository: SessionRepository, process: presence.Presence, isolates_projects: bool) -> None:
        self._isolates_projects = isolates_projects
        self._repository = repository
        self._db = repository.db
        self._process = process

    def route(
        self,
        caller: Caller,
        named: str | None,
        thought: ThoughtArguments | None,
        call: str,
        effect: Effect,
        warnings: list[str],
    ) -> Session:
        """The call's session. A new one is stored only by `join`, once something is written to it.

        A session that a call names only to read it may be loaded just in part.
        """
        writes = effect == "adds"
        if named:
            return self._named(caller, named.strip(), effect, warnings)
        now = time.time()
        own = self._own_sessions(caller, now)
        session = choose_session(own, thought, call, writes, now)
        if not own and thought and not caller.isolated:
            session = self._pick_up(caller, thought, call, now)
        if session and own and session is not own[0]:
            for each in (session, own[0]):
                caller.asked_for_session.setdefault(each.id, False)
        session = session or self._unsaved(caller)
        if writes and not caller.asked_for_session.get(session.id, not caller.by_name_only):
            _remember(caller.asked_for_session, session.id, True)
            warnings.append(f'Pass session "{session.id}" in each call, to keep this chain apart from others.')
        return session

    def within_reach(self, caller: Caller) -> set[str] | None:
        """The sessions that the caller may read or write, or None for all.

        A caller with no known project has just its own sessions, found again after a restart by its thread.
        """
        if not self._isolates_projects:
            return None
        if caller.directory:
            return {*caller.started, *session_list.of_project(self._db, caller.directory)}
        return {*caller.started, *(session_list.of_thread(self._db, caller.client, caller.thread))}

    def may_reach(self, caller: Caller, session_id: str) -> bool:
        return session_id in caller.started or (reach := self.within_reach(caller)) is None or session_id in reach

    def pick_up_for_reference(self, caller: Caller, number: int | None) -> None:
        """Give a caller with no session, as after a restart, the abandoned one that has that thought number."""
        if not (caller.sessions or caller.isolated):
            holding = (each for each in self._abandoned(caller, time.time()) if number in each.by_number)
            caller.sessions = [each.id for each in islice(holding, 1)]

    def join(self, caller: Caller, session: Session) -> None:
        """Make the session this caller's latest, storing it first if it is new."""
        if not session.seq:
            self._process.renew()
            hidden_by = self._process.name if caller.import_source else None
            opened = Opened(caller.client, caller.directory)
            self._repository.open(session, opened, None, caller.thread, caller.import_source, hidden_by)
            _remember(caller.started, session.id, None)
            # A pause also holds the sessions that the same agent starts later.
            holds.inherit(self._db, session.id, caller.key)
            if caller.conversation:
                conversation_links.put(
                    self._db,
                    conversation_links.Link(
                        session.id, caller.conversation, None, caller.conversation == caller.thread
                    ),
                )
            caller.unsaved, caller.last_started = None, session.created
            caller.previous = caller.sessions[0] if caller.sessions else None
        self._repository.claim(session, session_list.Owner(self._process.name, caller.key))
        if caller.sessions[:1] != [session.id]:
            caller.sessions = [session.id, *(each for each in caller.sessions if each != session.id)][:_MOST_SESSIONS]

    def own_session(self, caller: Caller, read: Session) -> Session:
        """The session whose notes and pause apply to a reading call: `read` if the caller's, else its latest.

        Callers that we cannot tell apart own none.
        """
        if not caller.by_name_only:
            is_own = read.id in caller.sessions or session_list.caller_of(self._db, read.id) == caller.key
            if not read.seq:
                return read
            if is_own and (whole := self._repository.get(read.id)):
                return whole
            if caller.sessions and (latest := self._repository.get(caller.sessions[0])):
                return latest
        return Session("")

    def leave(self, caller: Caller) -> None:
        """Release the sessions of a caller that has hung up while this process lives on."""
        session_list.clear_process(self._db, caller.key)

    def _named(self, caller: Caller, name: str, effect: Effect, warnings: list[str]) -> Session:
        if caller.unsaved and name == caller.unsaved.id:
            return self._unsaved(caller)
        is_known = name in caller.sessions or (not caller.isolated and session_list.find(self._db, name))
        is_barred = is_known and name not in caller.sessions and not self.may_reach(caller, name)
        get = self._repository.get_opening if effect == "reads" else self._repository.get
        session = get(name) if is_known and not is_barred else None
        if session and not (effect == "adds" and session.state == "closed"):
            return session
        # A model that keeps sending the same wrong id gets one new session, not one for each call.
        standing_in = self._repository.get(caller.aliases.get(name, ""))
        if standing_in is None or standing_in.state == "closed":
            standing_in = self._unsaved(caller)
        _remember(caller.aliases, name[:200], standing_in.id)
        state = "closed" if session else "kept from you by isolate_projects" if is_barred else "unknown"
        warnings.append(
            f'Session "{shorten(name, 40)}" is {state}; this call is in the new session "{standing_in.id}".'
        )
        return standing_in

    def _own_sessions(self, caller: Caller, now: float) -> list[Session]:
        """The caller's latest session and its other open ones, newest first."""
        found = list(filter(None, map(self._repository.get, reversed(caller.sessions))))[::-1]
        if found and found[0].id != caller.sessions[0]:
            # The person deleted the latest. Its chain must not run on into one that the caller had left.
            found = [each for each in found if each.id in caller.asked_for_session and not caller.by_name_only]
        own = found[:1] + [each for each in found[1:] if each.status(now) == "open"]
        caller.sessions = [each.id for each in own]
        return own

    def _pick_up(self, caller: Caller, thought: ThoughtArguments, call: str, now: float) -> Session | None:
        """The abandoned session that this thought's number continues, as after a restart of the server."""
        if not thought.thought_number:
            return None
        for session in self._abandoned(caller, now):
            continues = session.last_spoken and session.last_spoken.number + 1 == thought.thought_number
            if continues or (session.last_call == call and thought.thought_number > 1):
                return session
        return None

    def _abandoned(self, caller: Caller, now: float) -> Iterator[Session]:
        for listing in session_list.open_in(
            self._db, caller.client, caller.directory, caller.thread, now - IDLE_SECONDS
        ):
            is_free = not presence.is_alive(self._db.home, listing.process) and self.may_reach(caller, listing.id)
            if is_free and (session := self._repository.get(listing.id)):
                yield session

    def _unsaved(self, caller: Caller) -> Session:
        keeps_id = caller.unsaved and not session_list.is_taken(self._db, caller.unsaved.id)
        caller.unsaved = Session(caller.unsaved.id if caller.unsaved and keeps_id else session_list.unused_id(self._db))
        return caller.unsaved


def _remember(memory: dict[str, V], key: str, value: V) -> None:
    memory[key] = value
    while len(memory) > _MOST_REMEMBERED:
        del memory[next(iter(memory))]
