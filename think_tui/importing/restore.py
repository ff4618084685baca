"""Importing a JSON export."""

import hashlib
import time
from itertools import islice

from think_tui.export import json as json_export
from think_tui.importing.export_reader import Exported, read_export
from think_tui.session.events import DeadEndLifted, Opened, Renamed, StateSet
from think_tui.session.marks import Marked
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Thought
from think_tui.store import session_list
from think_tui.store.database import yield_to_writers
from think_tui.store.repository import SessionRepository
from think_tui.text.display import shorten
from think_tui.text.json import Json, to_json

BATCH = 200


def restore(repository: SessionRepository, document: Json, process: str) -> tuple[str, bool]:
    """Returns the session's id and whether it is new. An export that differs from the stored session becomes a copy."""
    exported = read_export(document, time.time())
    head = exported.head
    source = f"export:{_digest(document)}"
    stored = repository.get(head.id) if session_list.find(repository.db, head.id) else None
    if stored and _digest(json_export.export(stored, time.time())) == _digest(document):
        return stored.id, False
    if earlier := session_list.from_source(repository.db, source):
        return earlier[0].id, False
    with repository.writing():
        keeps_id = exported.has_usable_id and not session_list.is_taken(repository.db, head.id)
        session = Session(head.id if keeps_id else session_list.unused_id(repository.db))
        opened = Opened(head.client, head.directory, head.conversation)
        repository.open(session, opened, head.created or head.updated, source=source, hidden_by=process)
    items = exported.in_order()
    while batch := list(islice(items, BATCH)):
        with repository.writing():
            for item in batch:
                repository.record(session, item)
                for fact in () if isinstance(item, Thought) else exported.facts.get(item.id, ()):
                    repository.record(session, fact)
        yield_to_writers()
    with repository.writing():
        # The same file may have been imported beside us, and then ours is swept away.
        if earlier := session_list.from_source(repository.db, source):
            return earlier[0].id, False
        _finish(repository, session, exported)
    return session.id, True


def _finish(repository: SessionRepository, session: Session, exported: Exported) -> None:
    """Record what follows the rows, and reveal the session. Call inside a transaction."""
    head = exported.head
    for fact in exported.facts[0]:
        repository.record(session, fact)
    standing = {each.id for each in exported.inferred}
    for lifted in [each for each in session.all(DeadEnd) if each.evidence and each.id not in standing]:
        repository.record(session, DeadEndLifted(lifted.id))
    for mark in exported.marks:
        repository.record(session, Marked(mark.row, mark.id, mark.kind), mark.at)
    if head.title and head.title != session.title:
        repository.record(session, Renamed(shorten(head.title, 200)))
    repository.record(session, StateSet("open" if head.status == "idle" else head.status, head.updated))
    session_list.reveal(repository.db, session.id)


def _digest(document: Json) -> str:
    """Return a hash of an export's content. It leaves out what changes by the clock alone, and an empty `marks`."""
    head = document["session"] | ({"status": "open"} if document["session"].get("status") == "idle" else {})
    content = {key: value for key, value in document.items() if key != "marks" or value}
    return hashlib.sha256(to_json(content | {"session": head}).encode()).hexdigest()
