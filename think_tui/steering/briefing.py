"""What an agent is handed when it starts or has forgotten: the lessons, its vetoes, and where a fork now is."""

from contextlib import closing

from think_tui.clients.hooks import HookEvent
from think_tui.steering.recipient import Recipient
from think_tui.store import lessons, pending
from think_tui.store.database import Database


def briefing_for(db: Database, recipient: Recipient, event: HookEvent) -> str | None:
    """The lessons and vetoes to tell the agent, or None if it has been told.

    An empty text means that there is nothing to tell, but that the agent must be marked as told.
    """
    is_briefed = False if event.has_forgotten else lessons.is_briefed(db, recipient.session, recipient.agent)
    if is_briefed:
        return None
    kept = lessons.fitting(lessons.of_project(db, recipient.projects[0])) if recipient.projects else []
    is_first = is_briefed is None and recipient.agent is None
    if is_first and event.moment != "start" and not recipient.is_fork:
        # A lesson is for later agents. This one had it as a note, or it was not meant for it.
        kept = [each for each in kept if each.created < recipient.began]
    if is_first and not (kept or recipient.is_moved):
        return None
    vetoes = [] if is_first else _vetoes(db, recipient.family)
    sections = (
        ("The user keeps these lessons for this project in think-tui:", [each.text for each in kept]),
        ("Earlier in this conversation the user vetoed these, in think-tui:", vetoes),
    )
    lines = ["\n- ".join([heading, *items]) for heading, items in sections if items]
    if recipient.is_moved:
        from think_tui.steering.moved_forks import whereabouts_of

        lines[:0] = filter(None, [whereabouts_of(db, event.conversation)])
    return "\n".join(lines)


def _vetoes(db: Database, sessions: list[str]) -> list[str]:
    """A line for each veto delivered in those sessions, newest first, within the size that lessons are allowed."""
    if not pending.has_vetoes(db, sessions):
        return []
    from think_tui.session.records import Note
    from think_tui.steering.commands import message_for
    from think_tui.store.repository import SessionRepository
    from think_tui.text.display import shorten

    with closing(SessionRepository(db.home)) as repository:
        found = [
            (note.at, message_for(session, note))
            for session in filter(None, map(repository.get, sessions))
            for note in session.all(Note)
            if note.kind == "veto" and note.state == "delivered" and not note.rewind
        ]
    room, lines = lessons.MOST_BYTES, []
    for _, veto in sorted(found, key=lambda each: -each[0]):
        line = (f'"{veto["quote"]}": ' if "quote" in veto else "") + shorten(veto["text"], 450)
        if (room := room - len(line.encode())) < 0:
            break
        lines.append(line)
    return lines
