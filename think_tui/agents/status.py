"""The one status of each agent, which a command reads once and a UI keeps current."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from think_tui.agents.activity import DAY, SILENT_SECONDS, Activity, from_hooks, from_hooks_and_log
from think_tui.agents.grouping import AgentIndex, AgentKey
from think_tui.clients.registry import client_logged_as
from think_tui.config.project import branch_of
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.records import Question, Thought, is_stale
from think_tui.store import client_processes, held_calls, holds, places, presence, session_list, tails
from think_tui.store.agents import Agent, sessions_to_cover
from think_tui.store.database import Database
from think_tui.store.nearest import Distance, WorkingDirectory
from think_tui.store.session_list import Listing
from think_tui.text.display import first_sentence, shorten

_DOING_CHARS = 200
# With no write, a state changes only after minutes of silence, so it may be told this much later.
_KEPT_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class AgentStatus(Activity):
    """An agent's state, and who and where it is. `session` is its entry in lists, and one of its recent `sessions`."""

    session: str
    sessions: Sequence[str]
    client: str
    title: str
    directory: str | None
    worktree: str | None
    git_branch: str | None
    is_paused: bool

    @property
    def place(self) -> str:
        return os.path.basename(self.worktree or "")


class _AgentSessions(NamedTuple):
    """An agent's sessions of the last day, last written first, the one that lists show for it, and its state."""

    recent: list[Listing]
    entry: Listing
    activity: Activity


class _SessionEnd:
    """What the last events of a session say. Each fact is read once, when it is first asked for."""

    def __init__(self, db: Database, listing: Listing) -> None:
        self._db = db
        self._listing = listing

    @cached_property
    def last_row(self) -> Thought | ToolCall | None:
        return tails.last_row(self._db, self._listing.id)

    @cached_property
    def question(self) -> Question | None:
        return tails.last_question(self._db, self._listing.id)

    @cached_property
    def git_branch(self) -> str | None:
        return tails.git_branch(self._db, self._listing.id)

    @cached_property
    def worktrees(self) -> list[str]:
        return tails.worktrees(self._db, self._listing.id)

    @cached_property
    def stop(self) -> ToolCall | Notice | None:
        """The client's open dialog, or the interruption, that the log ends in."""
        client = client_logged_as(self._listing.client)
        return tails.dialog_or_interruption(
            self._db, self._listing.id, client.hooks.dialog_tools if client and client.hooks else ()
        )


class AgentMonitor:
    """The state of every session's agent, as the store stood when it was last read.

    It begins with the `most` newest sessions, or all. To stay current, call `reread` for each session that has new
    events, then `refresh`, and now and then `check_processes`.
    """

    def __init__(self, db: Database, most: int = -1) -> None:
        self._db = db
        self.listings = {each.id: each for each in session_list.newest_first(db, most)}
        self.index = AgentIndex(db, self.listings)
        self.processes = self._live_processes()
        self._ends: dict[str, _SessionEnd] = {}
        self._agents: dict[AgentKey, _AgentSessions] = {}
        self._agents_at = 0.0
        # One session of each caller whose server runs.
        self._connected = {each.caller: each.id for each in self.listings.values() if self._is_connected(each)}
        self._read_holds()
        now = time.time()
        self._may_need_person = {
            each.id
            for each in self.listings.values()
            if each.asking or each.looping or (each.conversation and self._is_recent(each, now))
        }

    def reread(self, session: str) -> Listing | None:
        """Read a session's listing again, and return it. None if the session is deleted or hidden."""
        self._ends.pop(session, None)
        self._agents.clear()
        listing = session_list.find(self._db, session)
        if listing is None:
            self.listings.pop(session, None)
            return None
        self.listings[session] = listing
        self.index.take(listing)
        self._may_need_person.add(session)
        if listing.process and listing.process not in self.processes:
            self.check_processes()
        if self._is_connected(listing):
            self._connected[listing.caller] = session
        return listing

    def refresh(self, now: float) -> bool:
        """Read what changes with no event: hooks' reports, holds and disconnections. Returns whether lists change."""
        self._agents.clear()
        reported, has_changed = self.index.take_hooks(now)
        self._may_need_person |= {each.id for each in map(self.index.session_of, reported) if each}
        self._read_holds()
        return self._take_disconnections() or has_changed

    def check_processes(self) -> bool:
        """Look which servers and hooks run. Returns whether one has started or exited."""
        before, self.processes = self.processes, self._live_processes()
        if before != self.processes:
            self._agents.clear()
        return before != self.processes

    def activity_of(self, listing: Listing, now: float) -> Activity:
        """The state of the session's agent, or of the session alone if the agent has moved on to another."""
        listing = self.listings.get(listing.id, listing)
        agent = self._agent(self.index.key_of(listing), now)
        if agent and (agent.entry.id == listing.id or self.index.is_current(listing)):
            return agent.activity
        return self._activity([listing], None, now)

    def is_paused(self, listing: Listing, now: float) -> bool:
        """Whether a pause is in force on the session, or on any session of the agent that it is the entry of."""
        agent = self._agent(self.index.key_of(listing), now) if self._paused else None
        own = agent.recent if agent and agent.entry.id == listing.id else [listing]
        return any(each.id in self._paused for each in own)

    def needing_person(self, now: float) -> list[tuple[Listing, Activity]]:
        """The sessions in which an agent needs the person, each with that agent's state, in the order of their ids."""
        candidates = self._may_need_person | {each.session for each in self._held}
        found, self._may_need_person = {}, set()
        for session in candidates & self.listings.keys():
            listing = self.listings[session]
            agent = self._agent(self.index.key_of(listing), now)
            for activity in (self.activity_of(listing, now), agent and agent.activity):
                if activity and activity.needs_person and activity.needed_in:
                    found[activity.needed_in] = activity
                    self._may_need_person.add(session)
            if listing.asking or listing.looping:
                self._may_need_person.add(session)
        return [(self.listings[each], found[each]) for each in sorted(found.keys() & self.listings.keys())]

    def has_exited(self, listing: Listing, now: float) -> bool:
        """Whether the session's agent is known to have gone. After a clear it goes on, in another conversation."""
        report = self.index.latest_report(listing)
        if report and from_hooks(report, listing.updated, now):
            return report.state == "ended"
        return not listing.conversation and listing.process not in self.processes

    def survey(
        self, now: float, here: WorkingDirectory | None = None, within: Distance = Distance.PROJECT
    ) -> list[AgentStatus]:
        """The agents of the last day that are `within` that distance of `here`, or all. The most urgent come first."""
        active = session_list.active_since(self._db, now - DAY, [each.session for each in self.waits])
        known = (self.listings[each.id] for each in active if each.id in self.listings)
        near = (each for each in known if here is None or here.distance(each.directory) <= within)
        keys = dict.fromkeys(map(self.index.key_of, near))
        agents = (self._agent(key, now) for key in keys if not self.index.was_replaced(key))
        return sorted(map(self._status, filter(None, agents)), key=lambda each: (each.urgency, -each.since))

    def _live_processes(self) -> set[str]:
        return {*presence.alive(self._db.home, "server"), *presence.alive(self._db.home, "hook")}

    def _is_connected(self, listing: Listing) -> bool:
        return listing.process in self.processes

    def _read_holds(self) -> None:
        self.holds = holds.every(self._db)
        self.waits = [each for each in holds.waits(self._db) if presence.is_alive(self._db.home, each.process)]
        self._held = held_calls.undecided(self._db) if self.waits else []
        self._paused = {each.session for each in self.holds if each.paused_by}
        self._waiting = {each.session for each in self.waits}

    def _take_disconnections(self) -> bool:
        """Read again the sessions of each HTTP client that has left a server which runs on. Returns whether one had."""
        has_changed = False
        for caller, session in list(self._connected.items()):
            listing = session_list.find(self._db, session)
            if listing and self._is_connected(listing):
                continue
            del self._connected[caller]
            if listing and listing.process is None:
                has_changed = True
                for each in self.index.sessions_of_caller(caller or ""):
                    self.listings[each.id] = each._replace(process=None)
        return has_changed

    def _end_of(self, listing: Listing) -> _SessionEnd:
        if listing.id not in self._ends:
            self._ends[listing.id] = _SessionEnd(self._db, listing)
        return self._ends[listing.id]

    def _agent(self, key: AgentKey, now: float) -> _AgentSessions | None:
        """That agent's sessions and state. None if its sessions have all been deleted."""
        if abs(now - self._agents_at) > _KEPT_SECONDS:
            self._agents, self._agents_at = {}, now
        if key not in self._agents:
            sessions = self.index.sessions_of(key)
            if not sessions:
                return None
            kind, name = key
            report = self.index.report_on(name) if kind == "conversation" else None
            recent = [each for each in sessions if self._is_recent(each, now)] or sessions[:1]
            self._agents[key] = _AgentSessions(recent, self._entry(recent), self._activity(recent, report, now))
        return self._agents[key]

    def _is_recent(self, listing: Listing, now: float) -> bool:
        """Whether the session was written, or its hook ran, in the last day, or a call waits in it."""
        report = self.index.report_on(listing.conversation)
        last = max(listing.updated, report.updated if report else 0)
        return now - last < DAY or listing.id in self._waiting

    def _entry(self, sessions: list[Listing]) -> Listing:
        """The session that stands for an agent: one where a call waits, else the main agent's last."""
        listed = [each for each in sessions if not self.index.host_of(each.id)] or sessions
        return min(listed, key=lambda each: (each.id not in self._waiting, self.index.is_of_a_subagent(each)))

    def _activity(self, sessions: list[Listing], report: Agent | None, now: float) -> Activity:
        """The state of an agent with those sessions: stopped by us, else as its client tells, else by its last row."""
        activity = self._stopped_by_us(sessions) or self._told_by_client(sessions, report, now)
        activity = activity or self._by_last_write(sessions, now)
        looping = next((each.id for each in sessions if each.looping and each.status(now) == "open"), None)
        return replace(activity, is_looping=True, needed_in=activity.needed_in or looping) if looping else activity

    def _stopped_by_us(self, sessions: list[Listing]) -> Activity | None:
        """The state of an agent that waits in `ask_human`, or whose call is held."""
        for listing in sessions:
            is_asking = listing.asking and (self._is_connected(listing) or listing.id in self._waiting)
            question = self._end_of(listing).question if is_asking else None
            if question:
                return Activity("waiting", question.at, question.text, "answer", needed_in=listing.id)
        for call in self._held:
            if any(each.id == call.session for each in sessions):
                shown_in = self.index.shown_in(call.session)
                doing = call.trip.partition("\n")[0] or call.subject or call.tool
                return Activity("held", call.since, doing, needed_in=shown_in)
        return None

    def _told_by_client(self, sessions: list[Listing], report: Agent | None, now: float) -> Activity | None:
        logged = next((each for each in sessions if each.conversation), None)
        log_end = self._end_of(logged).stop if logged and self._is_recent(logged, now) else None
        client_runs = None
        if report and report.is_asking:
            client_runs = client_processes.is_running(self._db.home, report.session)
        activity = from_hooks_and_log(report, log_end, sessions[0].updated, now, client_runs)
        if activity and activity.needs_person:
            return replace(activity, needed_in=self.index.shown_in((logged or sessions[0]).id))
        return activity

    def _by_last_write(self, sessions: list[Listing], now: float) -> Activity:
        last = sessions[0]
        is_logged = any(each.conversation for each in sessions)
        if not (is_logged or any(map(self._is_connected, sessions))):
            return Activity("ended", last.updated)
        row = self._end_of(last).last_row if last.conversation and not is_stale(last.updated, now) else None
        if isinstance(row, Thought) and row.kind == "said" and row.agent is None:
            return Activity("waiting", last.updated, waits_for="prompt", is_inferred=True)
        is_going = (is_logged or last.state == "open") and now - last.updated <= SILENT_SECONDS
        return Activity("working" if is_going else "idle", last.updated, is_inferred=True)

    def _status(self, agent: _AgentSessions) -> AgentStatus:
        sessions, entry, activity = agent
        logged = next((each for each in sessions if each.conversation), None)
        written = next((each for each in sessions if not each.is_bare), entry)
        doing = activity.doing or _row_in_words(self._end_of(written).last_row)
        directory = next((each.directory for each in (entry, *sessions) if each.directory), None)
        worktree = places.of(self._db, directory).worktree if directory else None
        branch = branch_of(worktree) if worktree else None
        if logged and (end := self._end_of(logged)).git_branch not in (None, branch):
            # The log's branch is out of date, unless the agent has moved to a worktree that is on it.
            has_moved = end.git_branch in map(branch_of, end.worktrees)
            branch = end.git_branch if has_moved or not branch else branch
        return AgentStatus(
            **vars(replace(activity, doing=shorten(doing, _DOING_CHARS))),
            session=entry.id,
            sessions=[each.id for each in sessions],
            client=(logged or entry).client,
            title=entry.title,
            directory=directory,
            worktree=worktree,
            git_branch=branch,
            is_paused=any(each.id in self._paused for each in sessions),
        )


def of_agents(
    db: Database, now: float, here: WorkingDirectory | None = None, within: Distance = Distance.PROJECT
) -> list[AgentStatus]:
    """`AgentMonitor.survey`, for a command that asks once."""
    return AgentMonitor(db, sessions_to_cover(db, now - DAY)).survey(now, here, within)


def _row_in_words(row: Thought | ToolCall | None) -> str:
    if isinstance(row, ToolCall):
        return f"{row.tool} {row.text}"
    return first_sentence(row.text, _DOING_CHARS) if row else ""
