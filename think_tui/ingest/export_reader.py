"""Turning a JSON export back into events. Nothing in the file is trusted."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError

from think_tui.arguments.lenient import read_arguments
from think_tui.errors import NothingToImport, Refusal
from think_tui.export.json import FORMAT, LISTS, UNEXPORTED, camel
from think_tui.ingest import story_reader
from think_tui.methods import METHODS
from think_tui.session.activity import ToolCall
from think_tui.session.codec import given_fields
from think_tui.session.events import Event
from think_tui.session.marks import MarkKind, RowKind
from think_tui.session.records import IDLE_SECONDS, INFERRED_IDS, Audit, DeadEnd, Note, Remark, Thought
from think_tui.text.display import shorten
from think_tui.text.json import Json, to_json
from think_tui.text.limits import LARGEST_NUMBER, bounded

T = TypeVar("T")
_SESSION_ID = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)
_LATEST_TIME = 2**35


@dataclass
class ExportedHead:
    id: str
    title: str = ""
    status: Literal["open", "finished", "idle", "closed"] = "open"
    client: str = "import"
    directory: str | None = None
    conversation: str | None = None
    created: float | None = None
    updated: float | None = None


@dataclass
class ExportedMark:
    kind: MarkKind
    id: int
    row: RowKind = "thought"
    at: float | None = None


@dataclass
class Exported:
    head: ExportedHead
    thoughts: dict[int, Thought]
    remarks: list[Remark]
    # The events that make each thought and remark, and those about the session as a whole.
    events: dict[Thought | Remark, list[Event]] = field(default_factory=dict)
    closing_events: list[Event] = field(default_factory=list)
    inferred: list[DeadEnd] = field(default_factory=list)
    marks: list[ExportedMark] = field(default_factory=list)

    @property
    def has_usable_id(self) -> bool:
        return _SESSION_ID.fullmatch(self.head.id) is not None

    def events_in_order(self) -> Iterator[Event]:
        """Yield the events of every row. Each remark follows the thought that was newest when it was made."""
        items: list[Thought | Remark] = [*self.thoughts.values(), *self.remarks]
        items.sort(key=lambda each: (each.id, 0) if isinstance(each, Thought) else (each.after, each.id))
        for item in items:
            yield from self.events[item]


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _read(kind: type[T], raw: Any, where: str, **defaults: Any) -> T:
    if not isinstance(raw, dict):
        raise Refusal(f"{where} must be an object")
    known = {each.name: camel(each.name) for each in given_fields(kind) if each.name not in UNEXPORTED}
    # A dead end covers as many thoughts as its branch has, so its list of ids is not held to the limit.
    given = {
        name: raw[key] if name == "thoughts" else bounded(raw[key], f"{where}.{key}")
        for name, key in known.items()
        if raw.get(key) is not None
    }
    try:
        record: T = _adapter(kind).validate_python(defaults | given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise Refusal(f"{where}.{camel(str(fault['loc'][0]))}: {fault['msg']}") from None
    for name in known:
        value = getattr(record, name)
        most = _LATEST_TIME if isinstance(value, float) else 2 * LARGEST_NUMBER
        if isinstance(value, int | float) and not 0 <= value <= most:
            raise Refusal(f"{where}.{known[name]} is out of range")
    return record


def _list(document: Json, key: str) -> list[Any]:
    if not isinstance(found := document.get(key, []), list):
        raise Refusal(f"{key} must be a list")
    return found


def read_export(document: Any, now: float) -> Exported:
    if not isinstance(document, dict) or "format" not in document:
        raise NothingToImport('not a JSON export: it has no "format"')
    if document.get("format") != FORMAT:
        raise Refusal(
            f"format {shorten(to_json(document['format']), 20)} is not one that this version reads (it reads {FORMAT})"
        )
    head = _read(ExportedHead, document.get("session"), "session")
    if head.updated is None:
        head.updated = now - (IDLE_SECONDS + 1 if head.status == "idle" else 0)
    exported = Exported(head, _read_thoughts(_list(document, "thoughts")), [])
    # Each record's entry in the file, and where that is.
    entries: dict[Thought | Remark, tuple[Json, str]] = {
        thought: (document["thoughts"][at], f"thoughts[{at}]") for at, thought in enumerate(exported.thoughts.values())
    }
    newest = max(exported.thoughts, default=0)
    for key, kind in LISTS.items():
        for at, raw in enumerate(_list(document, key)):
            remark = _read(kind, with_its_time(raw) if kind is ToolCall else raw, f"{key}[{at}]", id=0)
            if isinstance(remark, DeadEnd) and remark.evidence is not None:
                exported.inferred.append(remark)
                continue
            _check_references(remark, exported.thoughts, f"{key}[{at}]")
            if remark.id >= INFERRED_IDS:
                raise Refusal(f"{key}[{at}].id is out of range")
            entries[remark] = (raw, f"{key}[{at}]")
            if isinstance(remark, Note):
                remark.imported = True
            remark.after = remark.after if remark.id else newest
            exported.remarks.append(remark)
    exported.marks = _read_marks(_list(document, "marks"), exported)
    _add_bare_flags(exported, document["thoughts"] if exported.thoughts else [], newest)
    ids = [each.id for each in exported.remarks if each.id]
    if len(set(ids)) < len(ids):
        raise Refusal("two notes or other remarks have the same id")
    for fresh, remark in enumerate([each for each in exported.remarks if not each.id], max(ids, default=0) + 1):
        remark.id = fresh
    for record in (*exported.thoughts.values(), *exported.remarks):
        exported.events[record] = story_reader.events_of(record, *entries.get(record, ({}, "")))
    exported.closing_events = story_reader.events_of_session(document["session"], exported.events_in_order())
    return exported


def with_its_time(action: Any) -> Any:
    """An action with its time as `at`. Where it has `time`, `at` is its point, which follows from its place."""
    has_a_point = isinstance(action, dict) and isinstance(action.get("at"), str)
    return action | {"at": action.get("time")} if has_a_point else action


def _read_thoughts(entries: list[Any]) -> dict[int, Thought]:
    thoughts: dict[int, Thought] = {}
    last = 0
    for at, raw in enumerate(entries):
        where = f"thoughts[{at}]"
        thought = _read(Thought, raw, where)
        if thought.id <= last:
            raise Refusal(f"{where}.id must be above {last}: thoughts stand in the order of their ids")
        for name in ("parent", "revises"):
            if (target := getattr(thought, name)) is not None and target not in thoughts:
                raise Refusal(f"{where}.{name} is {target}, which is no earlier thought")
        if thought.confidence is not None and not 1 <= thought.confidence <= 10:
            raise Refusal(f"{where}.confidence must be from 1 to 10")
        if thought.kind == "card":
            if thought.tool not in METHODS:
                raise Refusal(f"{where}.tool must be one of {', '.join(METHODS)}")
            try:
                thought.card = read_arguments(METHODS[thought.tool], thought.card or {}, []).stored()
            except Refusal as error:
                raise Refusal(f"{where}.card: {error}") from None
        thoughts[last := thought.id] = thought
    return thoughts


def _read_marks(entries: list[Any], exported: Exported) -> list[ExportedMark]:
    remarks = {each.id for each in (*exported.remarks, *exported.inferred) if each.id}
    calls = {each.id for each in exported.remarks if each.id and isinstance(each, ToolCall)}
    branched = {each.id for each in exported.thoughts.values() if each.branch is not None}
    ids = {"thought": set(exported.thoughts), "branch": branched, "remark": remarks, "struggle": calls, "reads": calls}
    marks = [_read(ExportedMark, raw, f"marks[{at}]") for at, raw in enumerate(entries)]
    for at, mark in enumerate(marks):
        if mark.id not in ids[mark.row]:
            raise Refusal(f"marks[{at}] refers to {mark.row} {mark.id}, which is not in the file")
    return marks


def _check_references(remark: Remark, thoughts: dict[int, Thought], where: str) -> None:
    covered = remark.thoughts if isinstance(remark, DeadEnd) else remark.path if isinstance(remark, Audit) else ()
    if isinstance(remark, DeadEnd) and not covered and remark.source != "veto":
        raise Refusal(f"{where}.thoughts is empty")
    for target in (*covered, *filter(None, (remark.on, remark.after))):
        if target not in thoughts:
            raise Refusal(f"{where} refers to thought {target}, which is not in the file")
        remark.after = max(remark.after, target)


def _add_bare_flags(exported: Exported, entries: list[Json], newest: int) -> None:
    """Make the dead ends and the audit of a file that only flags its thoughts as `deadEnd` or `winning`."""
    covered = {
        each
        for remark in (*exported.remarks, *exported.inferred)
        if isinstance(remark, DeadEnd)
        for each in remark.thoughts
    }
    flagged = {
        name: [key for key, raw in zip(exported.thoughts, entries, strict=True) if raw.get(name) is True]
        for name in ("deadEnd", "winning")
    }
    for key in flagged["deadEnd"]:
        if key not in covered:
            ideas = [exported.thoughts[key].text[:1000]]
            exported.remarks.append(
                DeadEnd(id=0, on=key, after=newest, thoughts=[key], reason="No reason given", ideas=ideas)
            )
    if (path := flagged["winning"]) and not any(isinstance(each, Audit) for each in exported.remarks):
        summary = exported.thoughts[path[-1]].text
        exported.remarks.append(Audit(id=0, on=path[-1], after=newest, path=path, summary=summary, passed=True))
