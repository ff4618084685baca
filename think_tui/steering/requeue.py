"""Taking back the delivery of notes whose reply the client did not take."""

from collections.abc import Sequence

from think_tui.session.events import NoteEdited
from think_tui.session.records import Note
from think_tui.store import note_queue
from think_tui.store.note_queue import QueuedNote
from think_tui.store.repository import SessionRepository


def requeue(repository: SessionRepository, notes: Sequence[QueuedNote]) -> None:
    with repository.writing():
        for queued in notes:
            if (session := repository.get(queued.session)) is None:
                continue
            if isinstance(note := session.remarks.get(queued.note), Note) and note.state == "delivered":
                repository.record(session, NoteEdited(note.id, note.text, "queued"))
                note_queue.put(repository.db, queued)
