"""Importing a JSON export."""

import hashlib
import time

from think_tui.export import json as json_export
from think_tui.ingest.export_reader import Exported, read_export, with_its_time
from think_tui.ingest.staging import in_batches, stage
from think_tui.session.events import DeadEndLifted, Event, Opened, Renamed, StateSet
from think_tui.session.marks import Marked
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd
from think_tui.store import forks, session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.display import shorten
from think_tui.text.json import Json, to_json


def restore(repository: SessionRepository, document: Json, process: str) -> tuple[str, bool]:
    """Store an export, and return its session's id and whether that is new.

    An export that differs from the stored session of its id becomes a copy.
    """
    exported, db = read_export(document, time.time()), repository.db
    head, content = exported.head, _content(document)
    stored = repository.get(head.id) if session_list.find(db, head.id) else None
    if stored and _facts(_content(json_export.export(stored, time.time()))) == _facts(content):
        return stored.id, False
    session, source = Session(head.id), f"export:{hashlib.sha256(to_json(content).encode()).hexdigest()}"

    def write(events: list[Event]) -> None:
        for event in events:
            if isinstance(event, Opened):
                if not exported.has_usable_id or session_list.is_taken(db, head.id):
                    session.id = session_list.unused_id(db)
                repository.open(session, event, head.created or head.updated, source=source, hidden_by=process)
            else:
                repository.record(session, event)

    events = [Opened(head.client, head.directory, head.conversation), *exported.events_in_order()]
    staged = stage(
        repository,
        process,
        in_batches(events),
        write,
        finish=lambda: _finish(repository, session, exported),
        find_twins=lambda: [each.id for each in session_list.from_source(db, source)],
    )
    return (staged.twins[0], False) if staged.twins else (session.id, True)


def _finish(repository: SessionRepository, session: Session, exported: Exported) -> None:
    """Record what follows the rows. Call inside a transaction."""
    head = exported.head
    for event in exported.closing_events:
        repository.record(session, event)
    standing = {each.id for each in exported.inferred}
    for lifted in [each for each in session.all(DeadEnd) if each.evidence and each.id not in standing]:
        repository.record(session, DeadEndLifted(lifted.id))
    for mark in exported.marks:
        repository.record(session, Marked(mark.row, mark.id, mark.kind), mark.at)
    if head.title and head.title != session.title:
        repository.record(session, Renamed(shorten(head.title, 200)))
    repository.record(session, StateSet("open" if head.status == "idle" else head.status, head.updated))
    # A fork that was imported first has had rows of its own for what it inherited.
    for fork in forks.sessions_of(repository.db, session.id):
        session_list.note_gaps(repository.db, fork)


def _content(document: Json) -> Json:
    """Return the export without what must not count as a difference: an idle status, and an empty `marks`."""
    head = document["session"] | ({"status": "open"} if document["session"].get("status") == "idle" else {})
    content = {key: value for key, value in document.items() if key != "marks" or value}
    return content | {"session": head}


def _facts(content: Json) -> Json:
    """Return the content without what rules work out from it, since another version's may judge otherwise."""
    # An export from before store 7 has no `requests`, which only divide up the `tokens`.
    return _without(content, "verdict", "changes", "commits") | {
        "session": _without(content["session"], "cost", "costLeavesOut", "requests"),
        "thoughts": [_without(each, "requests") for each in content.get("thoughts") or ()],
        "actions": [
            _without(with_its_time(each), "check", "try", "time", "requests") for each in content.get("actions") or ()
        ],
    }


def _without(entry: Json, *keys: str) -> Json:
    return {key: value for key, value in entry.items() if key not in keys}
