"""Importing a JSON export."""

import hashlib
import time
from dataclasses import asdict
from itertools import islice

from think_tui.export import json as json_export
from think_tui.importing.export_reader import Exported, read_export
from think_tui.session.projection import Session
from think_tui.session.records import Json, Remark, Thought
from think_tui.store import session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.display import shorten, to_json

BATCH = 200


def restore(library: SessionRepository, document: Json, process: str) -> tuple[str, bool]:
    """Returns the session's id and whether it is new. An export that differs from the stored session becomes a copy."""
    exported = read_export(document, time.time())
    head = exported.head
    source = f"export:{_digest(document)}"
    stored = library.get(head.id) if session_list.find(library.db, head.id) else None
    if stored and _digest(json_export.export(stored, time.time())) == _digest(document):
        return stored.id, False
    if earlier := session_list.from_source(library.db, source):
        return earlier[0].id, False
    with library.writing():
        keeps_id = exported.has_usable_id and not session_list.is_taken(library.db, head.id)
        session = Session(head.id if keeps_id else session_list.unused_id(library.db))
        about = {"client": head.client, "directory": head.directory, "conversation": head.conversation}
        library.open(session, about, head.created or head.updated, source=source, hidden_by=process)
    items = exported.in_order()
    while batch := list(islice(items, BATCH)):
        with library.writing():
            for item in batch:
                library.record(session, "thought" if isinstance(item, Thought) else item.event, _fields(item))
        yield_to_writers()
    _finish(library, session, exported)
    return session.id, True


def yield_to_writers() -> None:
    """Leave the lock free for long enough that an agent which waits for it gets its turn."""
    time.sleep(0.01)


def _finish(library: SessionRepository, session: Session, exported: Exported) -> None:
    head = exported.head
    with library.writing():
        if head.title and head.title != session.title:
            library.record(session, "rename", {"title": shorten(head.title, 200)})
        library.record(
            session, "state", {"state": "open" if head.status == "idle" else head.status, "updated": head.updated}
        )
        library.mark(session, hidden_by=None)


def _fields(item: Thought | Remark) -> Json:
    blank = item.__dataclass_fields__
    return {name: value for name, value in asdict(item).items() if name == "at" or value != blank[name].default}


def _digest(document: Json) -> str:
    """Open and idle count as one, since a session turns idle by the clock alone."""
    head = document["session"] | ({"status": "open"} if document["session"].get("status") == "idle" else {})
    return hashlib.sha256(to_json(document | {"session": head}).encode()).hexdigest()
