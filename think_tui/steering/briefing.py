"""What an agent is handed when it starts or has forgotten: the lessons, and its conversation's vetoes."""

from contextlib import closing

from think_tui.clients.hooks import HookEvent
from think_tui.steering.listener import Listener
from think_tui.store import lessons, pending
from think_tui.store.database import Database


def briefing_for(db: Database, listener: Listener, event: HookEvent) -> str | None:
    """None if none is due. It may be due and empty."""
    is_briefed = False if event.has_forgotten else lessons.is_briefed(db, listener.session, listener.agent)
    if is_briefed:
        return None
    kept = lessons.fitting(lessons.of_project(db, listener.projects[0])) if listener.projects else []
    is_first = is_briefed is None and listener.agent is None
    if is_first and event.moment != "start":
        # A lesson is for later agents. This one had it as a note, or it was not meant for it.
        kept = [each for each in kept if each.created < listener.began]
    if is_first and not kept:
        return None
    vetoes = [] if is_first else _vetoes(db, listener.family)
    sections = (
        ("The user keeps these lessons for this project in think-tui:", [each.text for each in kept]),
        ("Earlier in this conversation the user vetoed these, in think-tui:", vetoes),
    )
    return "\n".join("\n- ".join([heading, *items]) for heading, items in sections if items)


def _vetoes(db: Database, sessions: list[str]) -> list[str]:
    """Newest first, in as much room again as the lessons have."""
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
            if note.kind == "veto" and note.state == "delivered"
        ]
    room, lines = lessons.MOST_BYTES, []
    for _, veto in sorted(found, key=lambda each: -each[0]):
        line = (f'"{veto["quote"]}": ' if "quote" in veto else "") + shorten(veto["text"], 450)
        if (room := room - len(line.encode())) < 0:
            break
        lines.append(line)
    return lines
