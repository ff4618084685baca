"""The stored form of events: a kind, and the fields that differ from their defaults."""

from dataclasses import Field, fields
from typing import Any, assert_never, get_args

from think_tui.session import events as e
from think_tui.session import facts
from think_tui.session.activity import Notice
from think_tui.session.anchored import DERIVED, Anchored
from think_tui.session.marks import Marked
from think_tui.session.records import Audit, DeadEnd, Extension, Note, Nudge, Question, Thought
from think_tui.text.json import Json


def _kind_of(event: e.Event) -> str:
    match event:
        case Thought():
            return "thought"
        case Note():
            return "note"
        case Extension():
            return "extension"
        case Nudge():
            return "nudge"
        case DeadEnd():
            return "dead_end"
        case Audit():
            return "audit"
        case Question():
            return "question"
        case facts.CallStarted():
            return "call_started"
        case facts.CallEnded():
            return "call_ended"
        case Notice():
            return "notice"
        case e.Opened():
            return "opened"
        case e.Repeated():
            return "repeat"
        case e.Rewritten():
            return "rewrite"
        case e.StateSet():
            return "state"
        case e.Renamed():
            return "rename"
        case e.Deleted():
            return "deleted"
        case e.Revealed():
            return "revealed"
        case e.HoldChanged():
            return "hold"
        case e.Retracted():
            return "retracted"
        case Marked():
            return "mark"
        case e.NoteEdited():
            return "note_edited"
        case e.NoteDelivered():
            return "note_delivered"
        case e.NoteWithdrawn():
            return "note_withdrawn"
        case e.DeadEndReworded():
            return "dead_end_reworded"
        case e.DeadEndLifted():
            return "dead_end_lifted"
        case e.QuestionClosed():
            return "question_closed"
        case e.NoticeReworded():
            return "notice_reworded"
        case facts.Forked():
            return "forked"
        case facts.CallStopped():
            return "call_stopped"
        case facts.FilesSeen():
            return "files_seen"
        case facts.Bisected():
            return "bisected"
        case facts.Rewound():
            return "rewound"
        case facts.PlanSet():
            return "plan"
        case facts.TokensUsed():
            return "tokens"
        case facts.Described():
            return "described"
    assert_never(event)


def given_fields(record_type: Any) -> list[Field[Any]]:
    """Return a dataclass's fields, less those that the projection fills in."""
    return [each for each in fields(record_type) if each.metadata != DERIVED]


KINDS: dict[type[e.Event], str] = {each: _kind_of(object.__new__(each)) for each in get_args(e.Event)}
# The events that take the next remark id.
REMARK_KINDS = [kind for each, kind in KINDS.items() if issubclass(each, Anchored)]
_TYPES: dict[str, Any] = {kind: each for each, kind in KINDS.items()}
_DEFAULTS = {each: {field.name: field.default for field in given_fields(each)} for each in KINDS}


def encode(event: e.Event, at: float, call: str | None = None) -> tuple[str, Json]:
    """Return an event's kind and fields. `call` is the fingerprint of the thinking call that made it."""
    event_type, data = type(event), {}
    for name, default in _DEFAULTS[event_type].items():
        value = getattr(event, name)
        # An empty list counts as the empty tuple that is its default.
        if value != default and (value or default != ()):
            data[name] = value
    if isinstance(event, Thought | Anchored):
        # A record keeps a time of its own only where that is not its event's, as after an import.
        data["at"] = event.at
        if event.at == at:
            del data["at"]
    if call:
        data["call"] = call
    return KINDS[event_type], data


def decode(seq: int, kind: str, at: float, data: Json) -> e.Logged:
    """Return the event that `encode` took apart. Raises KeyError or TypeError if the kind or the fields are wrong."""
    call = data.pop("call", None)
    event_type = _TYPES[kind]
    if "at" in _DEFAULTS[event_type]:
        data.setdefault("at", at)
    return e.Logged(seq, at, event_type(**data), call)
