"""Reading what our own export keeps under `extra.think_tui`. It is trusted no more than the rest of the file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args

from think_tui.clients.entries import About, Marker, Plan, Result, Rewind
from think_tui.clients.records import digest, moment, nested, objects, string, text_of, whole_number
from think_tui.clients.tools import Edit
from think_tui.errors import Refusal
from think_tui.ingest.atif.documents import results_of, text_in
from think_tui.ingest.atif.entries import (
    AnyEntry,
    CountedCall,
    DeadEndEntry,
    MarkEntry,
    NoteEntry,
    NoticeEntry,
    ThoughtEntry,
)
from think_tui.ingest.fitting import DIFF_CHARS, safe, thought_text
from think_tui.ingest.story_reader import git_report
from think_tui.ingest.writer import NO_REASONING
from think_tui.session.activity import CallKind, PlanItem
from think_tui.session.facts import CallStopped, StopCause
from think_tui.session.marks import MARK_KINDS, RowKind
from think_tui.session.records import Thought
from think_tui.text.diff_notes import CUT_HERE
from think_tui.text.json import Json
from think_tui.text.limits import LARGEST_NUMBER, LIST_ITEMS, bounded
from think_tui.text.secrets import masked

NOTES = ("note", "veto", "answer")
THOUGHTS = ("thought", "card")
# Remarks stand where they were made, so a later export may have more of them among the same thoughts.
REMARKS = (*NOTES, "stop", "marker", "notice", "subagent", "empty", "extension", "audit", "question", "dead_end")


def ours(holder: Any) -> Json:
    found = nested(holder, "extra", "think_tui")
    return found if isinstance(found, dict) else {}


def about(trajectory: Json) -> Iterator[AnyEntry]:
    extra = ours(trajectory)
    yield About(title=string(extra.get("title")), git_branch=string(extra.get("git_branch")))
    if plan := objects(extra.get("plan")):
        states = ("pending", "active", "done")
        yield Plan(
            key="plan", items=[PlanItem(text_of(each.get("text")), _one(each.get("state"), states)) for each in plan]
        )


def call(raw: Json, key: str, result: Json | None) -> Iterator[AnyEntry]:
    extra = ours(raw)
    at, call_id = _time(extra.get("at")), string(extra.get("call_id")) or string(raw.get("tool_call_id")) or key
    kind: CallKind = "command" if extra.get("shell") else _one(extra.get("kind"), ("other", *get_args(CallKind)))
    edits = [Edit(text_of(each.get("path")), text_of(each.get("hunks"))) for each in objects(extra.get("diffs"))]
    asked = CountedCall(key=key, at=at, tool=raw["function_name"], call_id=call_id, kind=kind, edits=edits)
    # The arguments were not kept, so only a command can be known for a repeat of another.
    asked.subject, asked.arguments = text_of(extra.get("subject")), {key: None}
    asked.record, asked.model = string(extra.get("record")), string(extra.get("model"))
    asked.directory = string(extra.get("directory"))
    if any(f"\n{CUT_HERE}" in each.hunks for each in edits):
        files = [
            (safe(text_of(each.get("path")), 1000), _count(each.get("added")), _count(each.get("removed")))
            for each in objects(extra.get("files"))
        ]
        diffs = [(safe(path, 1000), safe(hunks, 2 * DIFF_CHARS)) for path, hunks in edits]
        asked.diffs, asked.files = diffs[:LIST_ITEMS], files[:LIST_ITEMS]
    yield asked
    output, state = text_in(nested(result, "content")), extra.get("state")
    if isinstance(extra.get("stopped"), dict):
        yield _stop(extra["stopped"], f"{key}/stop", output, call_id)
    if state in ("done", "failed", "refused"):
        code, seconds = extra.get("exit_code"), extra.get("seconds")
        yield Result(
            key=key,
            at=at,
            output=output,
            failed=state == "failed",
            exit_code=whole_number(code),
            refusal=text_of(extra.get("refusal")) if state == "refused" else None,
            is_backgrounded=extra.get("backgrounded") is True,
            is_cut=extra.get("output_cut") is True,
            hidden_failure=string(extra.get("hidden_failure")),
            git=git_report(extra.get("git")),
            seconds=seconds if type(seconds) in (int, float) else None,
        )
    yield from _mark(extra.get("mark"), key, "remark")


class ExportedSteps:
    """Reads the steps of a trajectory that we exported, which refer to earlier steps by number."""

    def __init__(self, agent: str | None) -> None:
        self._agent = agent
        self._keys: dict[str, str] = {}
        self._dead_ends: dict[str, tuple[Json, list[str]]] = {}
        self._vetoes: dict[str, str] = {}

    def thought(self, step: Json, key: str) -> Iterator[AnyEntry]:
        """Yield the entries that a prompt's, a message's or a thought's step has beyond its plain text."""
        extra = ours(step)
        if extra.get("kind") in THOUGHTS:
            parent, revises = self._key(extra.get("parent_step")), self._key(extra.get("revises_step"))
            yield ThoughtEntry(key=key, thought=_thought(step), parent=parent, revises=revises)
        self._keys[str(step.get("step_id"))] = key
        # Dead ends of other sources follow from the calls and the rewinds, and are inferred anew.
        if nested(extra, "dead_end", "source") in ("model", "audit", "veto", "hypothesis"):
            self._dead_ends.setdefault(digest(extra["dead_end"]), (extra["dead_end"], []))[1].append(key)
        yield from _mark(extra.get("mark"), key, "thought")
        yield from _mark(extra.get("branch_mark"), key, "branch")

    def remark(self, step: Json, key: str) -> Iterator[AnyEntry]:
        extra, message = ours(step), text_in(step.get("message"))
        kind = extra["kind"]
        if kind in NOTES:
            key, text = f"note/{self._agent or ''}/{extra.get('id', key)}"[:200], string(extra.get("text")) or message
            state = _one(extra.get("state"), ("queued", "delivered", "private"))
            on, delivered_at = self._key(extra.get("on_step")), _time(extra.get("delivered_at"))
            yield NoteEntry(key=key, kind=kind, state=state, text=text, on=on, delivered_at=delivered_at)
            self._vetoes |= {text: key} if kind == "veto" else {}
        elif kind == "stop" and isinstance(extra.get("stopped"), dict):
            yield _stop(extra["stopped"], key, message, None)
        elif extra.get("marker") == "rewind":
            yield Rewind(key=key, first=self._key(extra.get("first_step")))
        elif extra.get("marker") in ("interruption", "compaction"):
            yield Marker(key=key, kind=extra["marker"])
        elif kind not in ("subagent", "empty", "dead_end") and not message.startswith(NO_REASONING[:-1]):
            yield NoticeEntry(key=key, text=message)
        yield from _mark(extra.get("mark"), key, "remark")

    def dead_ends(self) -> Iterator[AnyEntry]:
        for dead_end, keys in self._dead_ends.values():
            reason, source = text_of(dead_end.get("reason")), dead_end["source"]
            veto = self._vetoes.get(reason) if source == "veto" else None
            yield DeadEndEntry(key=f"{keys[0]}/dead", thoughts=keys, source=source, reason=reason, veto=veto)

    def _key(self, number: Any) -> str | None:
        return None if number is None else self._keys.get(str(number))


def results_by_call(step: Json) -> dict[str | None, Json]:
    return {string(each.get("source_call_id")): each for each in results_of(step)}


def _thought(step: Json) -> Thought:
    extra = ours(step)
    thought = Thought(id=0, number=_count(extra.get("number")), text=thought_text(text_in(step.get("message"))))
    thought.confidence = level if 1 <= (level := _count(extra.get("confidence"))) <= 10 else None
    thought.repeats, thought.final = _count(extra.get("repeats")) or 1, extra.get("final") is True
    for name in ("branch", "stage", "label", "goal"):
        setattr(thought, name, safe(text_of(extra.get(name)), 2000) or None)
    for name in ("tags", "sub_steps", "alternatives", "axioms", "assumptions"):
        if isinstance(items := extra.get(name), list):
            setattr(thought, name, [safe(each, 2000) for each in items[:LIST_ITEMS] if isinstance(each, str)])
    with suppress(Refusal):
        if isinstance(extra.get("custom"), dict):
            thought.custom = masked(bounded(extra["custom"], "custom"))
        if extra["kind"] == "card":
            _fill_card(thought, next(iter(objects(step.get("tool_calls"))), {}))
    return thought


def _fill_card(thought: Thought, raw: Json) -> None:
    """Make the thought a card. If this version does not know the tool, it stays a thought with the card's text."""
    from think_tui.arguments.lenient import read_arguments
    from think_tui.methods import METHODS

    if (method := METHODS.get(raw.get("function_name", ""))) and isinstance(raw.get("arguments"), dict):
        card = read_arguments(method, masked(bounded(raw["arguments"], "card")), [])
        thought.kind, thought.tool, thought.card = "card", raw["function_name"], card.stored()


def _stop(stopped: Json, key: str, text: str, call_id: str | None) -> NoticeEntry:
    tool, subject, reason = (safe(text_of(stopped.get(name)), 2000) for name in ("tool", "subject", "reason"))
    cause = _one(stopped.get("cause"), ("person", *get_args(StopCause)))
    stop = CallStopped(0, cause, tool, call_id and safe(call_id, 300), subject, reason)
    return NoticeEntry(key=key, text=text, stop=stop, veto=f"note//{_count(stopped.get('note'))}")


def _mark(kind: Any, key: str, row: RowKind) -> Iterator[MarkEntry]:
    if kind in MARK_KINDS:
        yield MarkEntry(key=key, row=row, kind=kind)


def _one(value: Any, choices: tuple[str, ...]) -> Any:
    return value if value in choices else choices[0]


def _count(value: Any) -> int:
    count = whole_number(value) or 0
    return count if 0 <= count <= LARGEST_NUMBER else 0


def _time(value: Any) -> float | None:
    return moment({"timestamp": value})
