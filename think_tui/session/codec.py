"""The stored form of events: a kind, and the fields that differ from their defaults.

The first release may share the store with us. It passes over a kind that it does not know, but fails on a field that
it does not know. So whatever is new about a session gets a new kind.
"""

from dataclasses import fields
from typing import Any, assert_never, get_args

from think_tui.session import events as e
from think_tui.session import facts
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.marks import Marked
from think_tui.session.records import Audit, DeadEnd, Extension, Note, Nudge, Question, Remark, Thought
from think_tui.text.json import Json

_Record = Thought | Remark
_UPDATE = "update"
# The changes to remarks share one kind. These fields are stored only to tell them apart.
_TELLING_FIELDS: dict[type[e.Event], Json] = {
    e.NoteDelivered: {"state": "delivered"},
    e.NoteWithdrawn: {"state": "withdrawn"},
    e.DeadEndLifted: {"lifted": True},
}
_UPDATE_BY_STATE: dict[str, type[e.Update]] = {
    "queued": e.NoteEdited,
    "private": e.NoteEdited,
    "delivered": e.NoteDelivered,
    "withdrawn": e.NoteWithdrawn,
    "answered": e.QuestionClosed,
    "ended": e.QuestionClosed,
    "done": e.CallEnded,
    "failed": e.CallEnded,
    "refused": e.CallEnded,
    "thought": e.CallEnded,
}
_UPDATE_BY_FIELD: dict[str, type[e.Update]] = {
    "lifted": e.DeadEndLifted,
    "reason": e.DeadEndReworded,
    "text": e.NoticeReworded,
}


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
        case ToolCall():
            return "action"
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
        case facts.CallAsked():
            return "call_asked"
        case facts.CallAnswered():
            return "call_answered"
        case facts.NoticeMarked():
            return "notice_marked"
        case facts.CallStopped():
            return "call_stopped"
        case facts.PlanSet():
            return "plan"
        case facts.TokensUsed():
            return "tokens"
        case facts.Described():
            return "described"
    if isinstance(event, e.Update):
        return _UPDATE
    assert_never(event)


_KINDS: dict[type[e.Event], str] = {each: _kind_of(object.__new__(each)) for each in get_args(e.Event)}
_TYPES = {kind: each for each, kind in _KINDS.items()}
REMARK_KINDS = [_KINDS[each] for each in get_args(Remark)]


_DEFAULTS = {each: {field.name: field.default for field in fields(each)} for each in _KINDS}


def encode(event: e.Event, at: float, call: str | None = None) -> tuple[str, Json]:
    event_type, data = type(event), {}
    for name, default in _DEFAULTS[event_type].items():
        if (value := getattr(event, name)) != default and (value or default != ()):
            data[name] = value
    if isinstance(event, _Record):
        # A record keeps a time of its own only where that is not its event's, as after an import.
        data["at"] = event.at
        if event.at == at:
            del data["at"]
    if call:
        data["call"] = call
    return _KINDS[event_type], data | _TELLING_FIELDS[event_type] if event_type in _TELLING_FIELDS else data


def decode(seq: int, kind: str, at: float, data: Json) -> e.Logged:
    """Passes over unknown kinds and fields. Raises TypeError if a field that we need is missing."""
    call = data.pop("call", None)
    event_type: Any = _type_of_update(data) if kind == _UPDATE else _TYPES.get(kind)
    if event_type is None:
        return e.Logged(seq, at, None, call)
    known = _DEFAULTS[event_type]
    if "at" in known:
        data.setdefault("at", at)
    if not data.keys() <= known.keys():
        data = {name: value for name, value in data.items() if name in known}
    return e.Logged(seq, at, event_type(**data), call)


def _type_of_update(data: Json) -> type[e.Update] | None:
    if "state" in data:
        return _UPDATE_BY_STATE.get(data["state"])
    return next((each for name, each in _UPDATE_BY_FIELD.items() if name in data), None)
