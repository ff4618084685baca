"""Which queued notes and lessons a reply carries."""

import time
from collections.abc import Sequence

from think_tui.clients.registry import client_logged_as
from think_tui.mcp.calls.callers import Caller, hooked_agent
from think_tui.session.events import NoteEdited
from think_tui.session.projection import Session
from think_tui.session.records import Note
from think_tui.steering.commands import message_for
from think_tui.store import conversation_links, lessons, note_queue, places, session_list, unheard_vetoes
from think_tui.store.database import Database
from think_tui.store.note_queue import QueuedNote
from think_tui.store.repository import SessionRepository
from think_tui.text.json import Json


def conversation_of(db: Database, caller: Caller, session: Session) -> tuple[str | None, str | None]:
    """The followed conversation that this call is known to come from, and the agent within it."""
    if (link := conversation_links.find(db, session.id)) and link.certain:
        return conversation_links.session_of(db, link.conversation), link.agent
    if caller.conversation and caller.conversation == caller.thread:
        return conversation_links.session_of(db, caller.conversation), None
    return None, None


def notes_for(db: Database, caller: Caller, session: Session) -> list[QueuedNote]:
    """The session's own notes, those of sessions that the caller has left, and those of its conversation."""
    if caller.import_source or note_queue.is_empty(db):
        return []
    queued_notes = note_queue.waiting_in(db, session.id)
    if not caller.by_name_only:
        others = (each for each in note_queue.waiting_for(db, caller.key) if each.session != session.id)
        queued_notes += [each for each in others if _has_left(db, caller, each.session)]
    conversation, agent = conversation_of(db, caller, session)
    if conversation:
        queued_notes += [
            each for each in note_queue.waiting_in(db, conversation) if each.agent == agent and each not in queued_notes
        ]
    return [] if queued_notes and _hook_carries_notes(db, caller) else queued_notes


def _hook_carries_notes(db: Database, caller: Caller) -> bool:
    """Whether the hook after the call should carry the notes, as this client may hide our reply from the model."""
    agent = hooked_agent(db, caller) if caller.thread else None
    listing = session_list.find(db, agent.session) if agent else None
    client = client_logged_as(listing.client) if listing else None
    return bool(client and client.hooks and not client.hooks.shows_our_replies)


def lessons_due(db: Database, caller: Caller) -> list[Json]:
    """The project's lessons, for a caller's first reply, unless its hook has handed them over. Writes nothing."""
    if caller.is_briefed or caller.isolated or caller.directory is None:
        return []
    kept = lessons.fitting(lessons.of_project(db, places.of(db, caller.directory).project))
    if not kept or ((agent := hooked_agent(db, caller)) and lessons.is_briefed(db, agent.session, None)):
        caller.is_briefed = True
        return []
    return [{"kind": "lesson", "text": each.text} for each in kept]


def deliver_lessons(db: Database, caller: Caller) -> list[Json]:
    if due := lessons_due(db, caller):
        caller.is_briefed = True
        if agent := hooked_agent(db, caller):
            lessons.set_briefed(db, agent.session, None)
    return due


def take_back_lessons(db: Database, caller: Caller) -> None:
    caller.is_briefed = False
    if agent := hooked_agent(db, caller):
        lessons.set_forgotten(db, agent.session, None, time.time())


def deliver(
    db: Database, caller: Caller, session: Session, queued_notes: list[QueuedNote], is_repeat: bool
) -> list[Json]:
    """Mark the notes delivered and return what goes under `human`. A repeated call gets its last notes again."""
    messages = []
    if is_repeat:
        sent = (session.remarks[each] for each in session.last_sent)
        messages = [message_for(session, note) for note in sent if isinstance(note, Note)]
    else:
        caller.notes_from_other_sessions = []
    for queued in queued_notes:
        if queued.message["kind"] == "veto" and (agent := hooked_agent(db, caller)):
            link = conversation_links.find(db, session.id)
            unheard_vetoes.put(db, agent.session, link.agent if link else None, None, queued.session, queued.note)
        if queued.session == session.id:
            note_queue.deliver(db, queued, session.latest.number if session.latest else None)
            messages.append(queued.message)
        else:
            note_queue.deliver(db, queued)
            caller.notes_from_other_sessions.append(queued)
    return messages + [each.message | {"session": each.session} for each in caller.notes_from_other_sessions]


def requeue(repository: SessionRepository, notes: Sequence[QueuedNote]) -> None:
    """Queue delivered notes again, as the client did not take the reply that carried them."""
    with repository.writing():
        for queued in notes:
            if (session := repository.get(queued.session)) is None:
                continue
            if isinstance(note := session.remarks.get(queued.note), Note) and note.state == "delivered":
                repository.record(session, NoteEdited(note.id, note.text, "queued"))
                note_queue.put(repository.db, queued)


def _has_left(db: Database, caller: Caller, session_id: str) -> bool:
    listing = session_list.find(db, session_id)
    return listing is not None and (listing.status(time.time()) != "open" or listing.updated <= caller.last_started)
