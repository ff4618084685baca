"""What each agent is doing, and which of them need the person."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from think_tui.clients.registry import client_logged_as
from think_tui.config.project import branch_of
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.records import Thought
from think_tui.session.status import is_stale
from think_tui.store import agents, conversation_links, held_calls, holds, places, presence, session_list, tails
from think_tui.store.agents import Agent
from think_tui.store.database import Database
from think_tui.store.nearest import Distance, Here
from think_tui.store.session_list import Listing
from think_tui.text.display import first_sentence, shorten

State = Literal["working", "waiting", "held", "idle", "ended"]
Awaited = Literal["permission", "answer", "prompt"]
# The most urgent first.
Standing = Literal["held", "permission", "answer", "loop", "prompt", "working", "idle", "ended"]

# An agent that is killed or interrupted tells nobody.
SILENT_SECONDS = 5 * 60
DAY = 24 * 60 * 60
_DOING_CHARS = 200


class Activity(NamedTuple):
    """A state that `is_inferred` is our reading of a log or of a silence."""

    state: State
    since: float
    doing: str = ""
    waits_for: Awaited | None = None
    is_inferred: bool = False


class AgentStatus(NamedTuple):
    """`session` is the agent's entry in the lists, and `sessions` are all of its recent ones."""

    session: str
    sessions: Sequence[str]
    client: str
    title: str
    directory: str | None
    worktree: str | None
    git_branch: str | None
    is_paused: bool
    is_looping: bool
    state: State
    since: float
    doing: str
    waits_for: Awaited | None
    is_inferred: bool

    @property
    def standing(self) -> Standing:
        if self.state == "waiting":
            return self.waits_for or "prompt"
        return "loop" if self.is_looping and self.state == "working" else self.state

    @property
    def urgency(self) -> int:
        """Lowest for those that need the person most."""
        return get_args(Standing).index(self.standing)

    @property
    def needs_person(self) -> bool:
        """One that has ended its turn does not: it has done what it was asked."""
        return self.standing in ("held", "permission", "answer", "loop")

    @property
    def place(self) -> str:
        return os.path.basename(self.worktree or "")


def how_many_need(needing: int, agents: int) -> str:
    if agents == 1:
        return "1 agent needs you"
    return f"{needing} of {agents} agents {'needs' if needing == 1 else 'need'} you"


def head_count(found: Iterable[AgentStatus]) -> dict[State, int]:
    states = Counter(each.state for each in found)
    return {state: states[state] for state in ("held", "waiting", "working", "idle", "ended") if states[state]}


def by_hook(agent: Agent | None, written: float, now: float) -> Activity | None:
    """What its hooks say of it, unless it has gone on writing without them."""
    if agent is None or written > agent.updated + conversation_links.LINK_LAG_SECONDS:
        return None
    last = max(agent.updated, written)
    match agent.state:
        case "ended" | "cleared":
            return Activity("ended", agent.since)
        case "permission":
            return Activity("waiting", agent.since, agent.doing, "permission")
        case "question":
            return Activity("waiting", agent.since, agent.doing, "answer")
        case "prompt" if not is_stale(last, now):
            return Activity("waiting", agent.since, agent.doing, "prompt")
        case "working" if now - last <= SILENT_SECONDS:
            return Activity("working", agent.since, agent.doing)
    return Activity("idle", last, agent.doing, is_inferred=True)


def by_hook_and_log(
    db: Database, conversation: Listing | None, agent: Agent | None, written: float, now: float
) -> Activity | None:
    """The log shows what no hook has: a question where there are no hooks, and an interruption, which runs none."""
    hooked = by_hook(agent, written, now)
    if conversation is None or (hooked and hooked.state == "ended"):
        return hooked
    client = client_logged_as(conversation.client)
    stop = tails.stop(db, conversation.id, client.hooks.dialog_tools if client and client.hooks else ())
    if isinstance(stop, ToolCall) and (hooked is None or hooked.waits_for == "answer"):
        # The hook knows only the tool, and the log has the question.
        asked = hooked or Activity("waiting", stop.at, waits_for="answer", is_inferred=True)
        return asked._replace(doing=stop.text or asked.doing or stop.tool)
    if isinstance(stop, Notice) and not (agent and agent.updated >= stop.at):
        if is_stale(stop.at, now):
            return Activity("idle", stop.at, stop.text, is_inferred=True)
        return Activity("waiting", stop.at, stop.text, "prompt", is_inferred=True)
    return hooked


def of_agents(
    db: Database, now: float, here: Here | None = None, within: Distance = Distance.PROJECT
) -> list[AgentStatus]:
    """The agents of the last day that are `within` that distance of `here`, or all. The most urgent come first."""
    survey = _Survey(db, now)
    found = [
        survey.status_of(conversation, own)
        for conversation, own in survey.agents()
        if here is None or any(here.distance(each.directory) <= within for each in own)
    ]
    return sorted(found, key=lambda each: (each.urgency, -each.since))


class _Survey:
    def __init__(self, db: Database, now: float) -> None:
        self._db = db
        self._now = now
        self._waits = [each for each in holds.waits(db) if presence.is_alive(db.home, each.process)]
        self._held = held_calls.undecided(db)
        self._paused = {each.session for each in holds.every(db) if each.paused_by}
        self._links = {each.session: each for each in conversation_links.every(db) if each.certain}
        self._hosts = conversation_links.hosts(db)

    def agents(self) -> list[tuple[str | None, list[Listing]]]:
        """Each agent's conversation, where that is known, and its sessions, last written first."""
        listings = session_list.active_since(self._db, self._now - DAY, [each.session for each in self._waits])
        linked = [(each.caller, self._links[each.id].conversation) for each in listings if each.id in self._links]
        of_caller = dict(reversed(linked))
        groups: dict[tuple[str | None, str | None], list[Listing]] = defaultdict(list)
        for each in listings:
            link = self._links.get(each.id)
            conversation = each.conversation or (link.conversation if link else of_caller.get(each.caller))
            groups[conversation, None if conversation else each.caller].append(each)
        replaced = {each.predecessor for each in agents.active_since(self._db, self._now - DAY) if each.predecessor}
        return [(conversation, own) for (conversation, _), own in groups.items() if conversation not in replaced]

    def status_of(self, conversation: str | None, own: list[Listing]) -> AgentStatus:
        ids = [each.id for each in own]
        listed = [each for each in own if each.id not in self._hosts] or own
        entry = min(listed, key=lambda each: (not self._needs_person(each), self._is_of_a_subagent(each)))
        agent = agents.find(self._db, conversation) if conversation else None
        shown = next((each for each in own if each.conversation), None)
        activity = (
            self._stopped(own)
            or by_hook_and_log(self._db, shown, agent, own[0].updated, self._now)
            or self._by_rows(own)
        )
        doing = activity.doing or _worded(tails.last_row(self._db, next((e for e in own if not e.is_bare), entry).id))
        directory = next((each.directory for each in (entry, *own) if each.directory), None)
        worktree = places.of(self._db, directory).worktree if directory else None
        logged = (tails.git_branch(self._db, each.id) for each in own if each.conversation)
        branch = (worktree and branch_of(worktree)) or next(logged, None)
        return AgentStatus(
            entry.id,
            ids,
            (shown or entry).client,
            entry.title,
            directory,
            worktree,
            branch,
            not self._paused.isdisjoint(ids),
            any(each.looping and each.status(self._now) == "open" for each in own),
            *activity._replace(doing=shorten(doing, _DOING_CHARS)),
        )

    def _needs_person(self, listing: Listing) -> bool:
        return any(each.session == listing.id for each in self._waits)

    def _is_of_a_subagent(self, listing: Listing) -> bool:
        return listing.id in self._links and self._links[listing.id].agent is not None

    def _stopped(self, own: list[Listing]) -> Activity | None:
        ids = {each.id for each in own}
        for listing in own:
            is_asking = listing.asking and presence.is_alive(self._db.home, listing.process)
            if is_asking and (question := tails.last_question(self._db, listing.id)):
                return Activity("waiting", question.at, question.text, "answer")
        if call := next((each for each in self._held if each.session in ids), None):
            return Activity("held", call.since, call.subject or call.tool)
        return None

    def _by_rows(self, own: list[Listing]) -> Activity:
        last = own[0]
        is_logged = any(each.conversation for each in own)
        if not is_logged and not any(presence.is_alive(self._db.home, each) for each in {e.process for e in own}):
            return Activity("ended", last.updated)
        row = tails.last_row(self._db, last.id) if last.conversation else None
        has_spoken = isinstance(row, Thought) and row.kind == "said" and row.agent is None
        if has_spoken and not is_stale(last.updated, self._now):
            return Activity("waiting", last.updated, waits_for="prompt", is_inferred=True)
        is_going = (is_logged or last.state == "open") and self._now - last.updated <= SILENT_SECONDS
        return Activity("working" if is_going else "idle", last.updated, is_inferred=True)


def _worded(row: Thought | ToolCall | None) -> str:
    if isinstance(row, ToolCall):
        return f"{row.tool} {row.text}"
    return first_sentence(row.text, _DOING_CHARS) if row else ""
