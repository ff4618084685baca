"""A session as JSON, complete enough to be imported again."""

from collections.abc import Iterable, Sequence
from dataclasses import MISSING
from typing import get_args

from think_tui.export import json_story
from think_tui.session.annotations import standing_marks
from think_tui.session.codec import given_fields
from think_tui.session.marks import Mark
from think_tui.session.projection import Session
from think_tui.session.records import Note, Remark, Thought
from think_tui.session.winning_path import conclusion
from think_tui.text.json import Json

FORMAT = 1
LISTS: dict[str, type[Remark]] = {kind.exported_as: kind for kind in get_args(Remark)}
_ALWAYS = frozenset(
    (
        "parent",
        "branch",
        "revises",
        "confidence",
        "stage",
        "tags",
        "repeats",
        "kind",
        "on",
        "state",
        "resolved",
        "passed",
    )
)
# Fields that make sense only in the store that holds the session.
UNEXPORTED = frozenset(("imported", "topic", "count"))


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _record(record: Thought | Remark) -> Json:
    entries = {}
    for field in given_fields(record):
        value = getattr(record, field.name)
        is_said = field.default is MISSING or (value != field.default and value != [])
        if field.name in _ALWAYS or (is_said and field.name not in UNEXPORTED):
            entries[camel(field.name)] = list(value) if isinstance(value, tuple) else value
    return entries


def _thought(session: Session, thought: Thought) -> Json:
    flags = {"deadEnd": thought.id in session.dead, "winning": thought.id in session.winning}
    return (
        _record(thought)
        | flags
        | json_story.spending_keys(session, thought)
        | ({"native": True} if thought.kind == "native" else {})
        | ({"selfCorrection": True} if thought.id in session.story.corrections else {})
    )


def _marks(marks: Iterable[Mark]) -> Json:
    return {
        "marks": [{"kind": each.kind, "row": each.target.row, "id": each.target.id, "at": each.at} for each in marks]
    }


def _head(session: Session, now: float) -> Json:
    return {
        "format": FORMAT,
        "session": {
            "id": session.id,
            "title": session.title,
            "status": session.status(now),
            "client": session.client,
            "directory": session.directory,
            "conversation": session.conversation,
            "created": session.created,
            "updated": session.updated,
        }
        | json_story.session_keys(session),
    }


def export(session: Session, now: float, with_private: bool = True) -> Json:
    document = _head(session, now) | {"thoughts": [_thought(session, each) for each in session.thoughts.values()]}
    document |= {key: [] for key in LISTS}
    for remark in session.remarks.values():
        if not remark.is_gone:
            document[remark.exported_as].append(_record(remark) | json_story.keys_of(session, remark))
    if not with_private:
        document["notes"] = [each for each in document["notes"] if each["state"] != "private"]
    return (
        document | json_story.work_keys(session) | _marks(mark for mark, _ in standing_marks(session) if with_private)
    )


def export_path(session: Session, path: Sequence[Thought], now: float, with_private: bool = True) -> Json:
    """The export of just those thoughts, linked in a chain, with their marks and notes and the conclusion."""
    ids = sorted(each.id for each in path)
    parents = dict(zip(ids, [None, *ids], strict=False))
    thoughts = [
        _thought(session, each)
        | {"parent": parents[each.id], "revises": each.revises if each.revises in parents else None}
        for each in map(session.thoughts.__getitem__, ids)
    ]
    notes = [
        _record(each) | {"after": each.on}
        for each in session.all(Note)
        if each.on in parents and each.state != "private"
    ]
    marks = (each for each in session.marks.values() if each.target.row == "thought" and each.target.id in parents)
    body = {"thoughts": thoughts, "notes": notes} | _marks(marks if with_private else ())
    return _head(session, now) | body | {"conclusion": conclusion(session)}
