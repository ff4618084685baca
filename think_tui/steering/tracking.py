"""Recording what a hook event says of its agent: its session, its state, and the sessions that it writes."""

import re
import time
from contextlib import suppress

from think_tui.clients.hooks import ClientCall, HookDialect, HookEvent
from think_tui.errors import StoreBusy
from think_tui.store import agents, conversation_links, lessons, unheard_vetoes
from think_tui.store.agents import Agent, AgentState
from think_tui.store.database import Database

_DOING_CHARS = 200
_CLEAR_SECONDS = 30
# For so long after an update, an event that changes nothing else is not stored just for its time.
_FRESH_SECONDS = 1
_SESSION_IN_REPLY = r"""session\\*['"]: ?\\*['"](\w{6})\\*['"]"""


def track(db: Database, client: str, hooks: HookDialect, event: HookEvent) -> Agent:
    """Store what the event says of its agent. Returns the agent as it stood before.

    If the store is locked, the update is dropped, so that the agent does not wait.
    """
    tracked = agents.find(db, event.conversation)
    ends_batches = "calls_done" in hooks.moments.values()
    if tracked and (tracked.ends_batches or not ends_batches) and _changes_nothing(db, tracked, event):
        return tracked
    with suppress(StoreBusy), db.transaction():
        before = agents.find(db, event.conversation) or _register_agent(db, client, hooks, event)
        after = _state_after(before, event)._replace(ends_batches=ends_batches)
        if hooks.asks_beside_calls and _leaves_request_open(before, event):
            after = after._replace(state=before.state, doing=before.doing, since=before.since)
        agents.put(db, after)
        if before.is_asking or after.is_asking:
            from think_tui.store import client_processes

            client_processes.remember(db.home, after.session, hooks.client_process() if after.is_asking else None)
        if event.moment in ("calls_done", "prompt"):
            unheard_vetoes.set_answered(db, before.session, event.agent)
        if event.has_forgotten:
            lessons.set_forgotten(db, before.session, event.agent, time.time())
        if event.moment == "after_call" and event.call and event.call.is_ours:
            _link_session(db, event, event.call)
        return before._replace(ends_batches=ends_batches)
    session = conversation_links.session_of(db, event.conversation) or ""
    return tracked or Agent(event.conversation, session, since=time.time())


def _changes_nothing(db: Database, tracked: Agent, event: HookEvent) -> bool:
    """Whether the event leaves a working agent's fresh row as it is, as the end of a quick call does.

    Such an event is not stored, which spares the lock and a sync.
    """
    if tracked.state != "working" or event.has_forgotten or not 0 <= time.time() - tracked.updated < _FRESH_SECONDS:
        return False
    if event.moment == "calls_done":
        veto = unheard_vetoes.find(db, tracked.session, event.agent)
        return bool(tracked.ends_batches) and (veto is None or bool(veto.is_answered))
    return event.moment == "after_call" and not (event.call and event.call.is_ours)


def _leaves_request_open(agent: Agent, event: HookEvent) -> bool:
    """Whether the agent waits for a permission, and the event is about another of its calls.

    No event says that a permission was denied.
    """
    if agent.state != "permission":
        return False
    if event.moment == "calls_done":
        # The end of the main agent's batch always ends the wait, in case the call was changed as it was allowed.
        return event.agent is not None and agent.doing not in map(subject_of, event.batch)
    is_beside = event.moment == "after_call" or (event.moment == "before_call" and agent.ends_batches)
    return bool(is_beside and event.call and subject_of(event.call) != agent.doing)


def set_state(db: Database, conversation: str, state: AgentState, continued: int = 0) -> None:
    if tracked := agents.find(db, conversation):
        agents.put(db, tracked._replace(state=state, since=time.time(), continued=continued))


def set_doing(db: Database, conversation: str, doing: str) -> None:
    if tracked := agents.find(db, conversation):
        agents.put(db, tracked._replace(doing=doing))


def subject_of(call: ClientCall) -> str:
    """One line that says what the call does, with any secret masked."""
    from think_tui.text.secrets import first_text, mask

    first = first_text({name: each for name, each in call.arguments.items() if isinstance(each, str)})
    detail = " ".join(call.edits) or ("" if call.is_ours else first)
    words = (call.command or f"{call.tool} {detail}")[: 10 * _DOING_CHARS].split()
    line = mask(" ".join(words).encode(errors="replace").decode())[0]
    return line if len(line) <= _DOING_CHARS else line[: _DOING_CHARS - 1] + "…"


def _state_after(before: Agent, event: HookEvent) -> Agent:
    """The agent's row after the event."""
    now, call, state = time.time(), event.call, before.state
    agent = before._replace(updated=now)
    match event.moment:
        case "start":
            state = state if event.agent or event.has_forgotten else "prompt"
        case "prompt":
            state, agent = "working", agent._replace(doing="", prompted=now, continued=0)
        case "before_call" if call:
            state = "question" if call.asks_user else "working"
            agent = agent._replace(doing=subject_of(call))
            agent = agent._replace(calling_us=now) if call.is_ours else agent._replace(called=now)
        case "asks":
            state = "question" if state == "question" or (call and call.asks_user) else "permission"
            agent = agent._replace(doing=subject_of(call)) if call else agent
        case "after_call" | "calls_done":
            state = "working"
        case "turn_end" if event.agent is None:
            state, agent = "prompt", agent._replace(doing="")
        case "end":
            state, agent = "cleared" if event.is_cleared else "ended", agent._replace(doing="")
    return agent if state == before.state else agent._replace(state=state, since=now)


def _register_agent(db: Database, client: str, hooks: HookDialect, event: HookEvent) -> Agent:
    """The row of an agent that is seen for the first time. It opens a session for the conversation if need be."""
    from think_tui.session.events import Opened
    from think_tui.store import events, forks, holds, session_list

    if copy := hooks.copy_behind(event):
        forks.take_over(db, event.conversation, copy)
    now, source = time.time(), conversation_links.source_of(event.conversation)
    session = session_list.claim_conversation(db, event.conversation)
    if session is None:
        session, opened = session_list.unused_id(db), Opened(client, event.directory, event.conversation)
        # A conversation that the person deleted can be steered, but its log is not read in again.
        session_list.insert(db, session, opened, None, None if session_list.was_deleted(db, source) else source, None)
        db.run("UPDATE sessions SET created = ?1, updated = ?1 WHERE id = ?2", (now, session))
        events.append(db, session, opened, now)
    cleared = _predecessor(db, client, event) if event.is_cleared and event.moment == "start" else None
    if cleared:
        agents.put(db, cleared._replace(state="ended"))
        for each in conversation_links.of_one_agent(db, cleared.session):
            holds.share(db, each, session)
    return Agent(event.conversation, session, since=now, predecessor=cleared.conversation if cleared else None)


def _predecessor(db: Database, client: str, event: HookEvent) -> Agent | None:
    """The agent whose conversation was cleared to start this one.

    That is the one which has just said so or, failing that, the only one in this directory that has not ended.
    """
    sql = """SELECT agents.* FROM agents JOIN sessions ON id = session
        WHERE client = ? AND agents.state != 'ended' AND (directory IS ? OR agents.state = 'cleared')
        ORDER BY directory IS ?2, agents.updated"""
    here = [Agent._make(row) for row in db.run(sql, (client, event.directory))]
    cleared = [each for each in here if each.state == "cleared" and time.time() - each.updated < _CLEAR_SECONDS]
    here = [each for each in here if each.state != "cleared"]
    return cleared[-1] if cleared else here[0] if len(here) == 1 else None


def _link_session(db: Database, event: HookEvent, call: ClientCall) -> None:
    """Link the session named in the reply of one of our tools to the agent that called it.

    A call that names a session and adds no thought is passed over, as it may only be reading another agent's.
    """
    if "session" in call.arguments and "thought" not in call.arguments:
        return
    for session in re.findall(_SESSION_IN_REPLY, str(event.result))[-1:]:
        if db.value("SELECT 1 FROM sessions WHERE id = ? AND conversation IS NULL AND NOT deleted", (session,)):
            conversation_links.put(db, conversation_links.Link(session, event.conversation, event.agent, True))
