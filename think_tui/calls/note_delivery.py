"""Which queued notes a reply carries."""

import time

from think_tui.calls.callers import Caller
from think_tui.session.projection import Session
from think_tui.session.records import Json, Note
from think_tui.steering.commands import message_for
from think_tui.store import conversation_links, note_queue, session_list
from think_tui.store.database import Database
from think_tui.store.note_queue import QueuedNote


def conversation_of(db: Database, caller: Caller, session: Session) -> tuple[str | None, str | None]:
    """The followed conversation that this call is known to come from, and the agent within it."""
    if (link := conversation_links.find(db, session.id)) and link.certain:
        return conversation_links.session_of(db, link.conversation), link.agent
    if caller.conversation and caller.conversation == caller.thread:
        return conversation_links.session_of(db, caller.conversation), None
    return None, None


def letters_for(db: Database, caller: Caller, session: Session) -> list[QueuedNote]:
    """The session's own notes, those of sessions that the caller has left, and those of its conversation."""
    if caller.import_source or note_queue.is_empty(db):
        return []
    letters = note_queue.waiting_in(db, session.id)
    if not caller.by_name_only:
        others = (each for each in note_queue.waiting_for(db, caller.key) if each.session != session.id)
        letters += [each for each in others if _has_left(db, caller, each.session)]
    conversation, agent = conversation_of(db, caller, session)
    if conversation:
        letters += [
            each for each in note_queue.waiting_in(db, conversation) if each.agent == agent and each not in letters
        ]
    return letters


def deliver(db: Database, caller: Caller, session: Session, letters: list[QueuedNote], is_repeat: bool) -> list[Json]:
    """Mark the letters delivered and return what goes under `human`. A retry may have missed the last reply."""
    messages = []
    if is_repeat:
        sent = (session.remarks[each] for each in session.last_sent)
        messages = [message_for(session, note) for note in sent if isinstance(note, Note)]
    else:
        caller.notes_from_other_sessions = []
    for letter in letters:
        if letter.session == session.id:
            note_queue.deliver(db, letter, session.latest.number if session.latest else None)
            messages.append(letter.message)
        else:
            note_queue.deliver(db, letter)
            caller.notes_from_other_sessions.append(letter)
    return messages + [each.message | {"session": each.session} for each in caller.notes_from_other_sessions]


def _has_left(db: Database, caller: Caller, session_id: str) -> bool:
    listing = session_list.find(db, session_id)
    return listing is not None and (listing.status(time.time()) != "open" or listing.updated <= caller.last_started)
