"""A session as JSON, complete enough to be imported again."""

from collections.abc import Sequence
from dataclasses import MISSING, fields

from think_tui.session.projection import Session
from think_tui.session.records import (
    Audit,
    DeadEnd,
    Extension,
    Json,
    Note,
    Notice,
    Nudge,
    Question,
    Remark,
    Thought,
    ToolCall,
)
from think_tui.session.winning_path import conclusion

FORMAT = 1
LISTS: dict[str, type[Remark]] = {
    "notes": Note,
    "extensions": Extension,
    "nudges": Nudge,
    "deadEnds": DeadEnd,
    "audits": Audit,
    "questions": Question,
    "actions": ToolCall,
    "notices": Notice,
}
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
_NEVER = frozenset(("imported",))


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _record(record: Thought | Remark) -> Json:
    entries = {}
    for field in fields(record):
        value = getattr(record, field.name)
        is_said = field.default is MISSING or (value != field.default and value != [])
        if field.name in _ALWAYS or (is_said and field.name not in _NEVER):
            entries[camel(field.name)] = list(value) if isinstance(value, tuple) else value
    return entries


def _thought(session: Session, thought: Thought) -> Json:
    marks = {"deadEnd": thought.id in session.dead, "winning": thought.id in session.winning}
    return _record(thought) | marks | ({"native": True} if thought.kind == "native" else {})


def export(session: Session, now: float, with_private: bool = True) -> Json:
    document: Json = {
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
        },
        "thoughts": [_thought(session, each) for each in session.thoughts.values()],
    }
    for key, kind in LISTS.items():
        document[key] = [_record(each) for each in session.all(kind)]
    if not with_private:
        document["notes"] = [each for each in document["notes"] if each["state"] != "private"]
    return document


def export_path(session: Session, path: Sequence[Thought], now: float) -> Json:
    """Just those thoughts, each linked to the one before it, and the conclusion."""
    ids = sorted(each.id for each in path)
    parents = dict(zip(ids, [None, *ids], strict=False))
    thoughts = [
        _thought(session, each)
        | {"parent": parents[each.id], "revises": each.revises if each.revises in parents else None}
        for each in map(session.thoughts.__getitem__, ids)
    ]
    head = {key: value for key, value in export(session, now).items() if key in ("format", "session")}
    return head | {"thoughts": thoughts, "notes": [], "conclusion": conclusion(session)}
