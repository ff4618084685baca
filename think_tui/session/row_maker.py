"""Each thought, call, error, note and dead end of a projection as a row of the `steps` table."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from think_tui.session import counted_rows
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.facts import Diffs
from think_tui.session.projection import Session
from think_tui.session.receipts import stops_told_by_calls
from think_tui.session.records import DeadEnd, Extension, Note, Remark, Thought
from think_tui.session.step_rows import (
    DIFF_SLOT,
    INFERRED_SLOT,
    MAIN_SLOT,
    RECALLED,
    REFUSAL_SLOT,
    REMEDY_SLOT,
    SECOND_SLOT,
    SLOTS,
    Rows,
    StepRow,
    kind_tag,
    session_tag,
    texts_of,
)
from think_tui.session.turns import Step
from think_tui.text.display import relative
from think_tui.text.words import LONGEST_WORD, words

# A call from store 1 has no kind, only its tool's name and its main argument.
_KINDS_BY_NAME = {
    "command": "(?i)bash|shell|exec|command",
    "edit": "(?i)^(?:multi|notebook)?edit|^write(?:_file)?$|patch|^replace$",
    "read": "(?i)^read(?:_file|_many_files)?$",
}
_NAME = re.compile(r"\w{3,}")


class RowMaker:
    """Makes the rows of one session's records. Paths are given from `worktree`.

    It `has_gaps` once it has needed a record that the projection has shed.
    If the session is a fork and the store `has_its_parent`, the parent's rows stand for what it has copied.
    """

    def __init__(self, session: Session, worktree: str | None, has_its_parent: bool) -> None:
        self.has_gaps = False
        self._has_its_parent = has_its_parent
        self._session = session
        self._worktree = worktree
        self._tag = session_tag(session.id)

    def rows_of(self, records: Iterable[Thought | Remark]) -> Rows:
        rows: Rows = {}
        for record in records:
            made = self._rows_of(record)
            is_inherited = self._session.is_inherited(record)
            rows |= dict.fromkeys(made) if self._has_its_parent and is_inherited else made
            if isinstance(record, Thought | ToolCall):
                spent = counted_rows.of_spends(self._session, record)
                rows |= dict.fromkeys(spent) if is_inherited else spent
        return rows

    def rows_of_story(self, records: Iterable[Thought | Remark]) -> Rows:
        """Return the rows that sum up the turns of those records, and those of the tokens that belong to no record."""
        rows, is_whole = counted_rows.of_story(self._session, records)
        self.has_gaps |= not is_whole
        return rows

    def _rows_of(self, record: Thought | Remark) -> Rows:
        match record:
            case Thought():
                return {row.id: row for row in self._of_thought(record)}
            case ToolCall():
                return self._of_call(record)
            case Extension():
                return {record.seq * SLOTS: self._of_extension(record)}
            case Note():
                return {record.seq * SLOTS: self._of_note(record)}
            case DeadEnd():
                return self._of_dead_end(record)
            case Notice() if record.id in self._session.story.stops:
                return {record.seq * SLOTS: self._of_stop(record)}
        return {}

    def _words(self, text: str, *tags: str) -> str:
        found = [word for word in dict.fromkeys(words(text, singles=True)) if len(word) <= LONGEST_WORD]
        return " ".join([*found, self._tag, *tags])

    def _of_thought(self, thought: Thought) -> Iterator[StepRow]:
        first = thought.seq * SLOTS
        for slot, (kind, text) in enumerate(texts_of(thought)):
            yield StepRow(
                first + slot,
                self._session.id,
                kind,
                thought.at,
                thought.id,
                first,
                number=thought.number,
                agent=thought.agent or "",
                maker=thought.kind,
                record=thought.record or "",
                model=thought.model or "",
                subject=text if thought.id in self._session.rewritten else "",
                words=self._words(text, kind_tag(kind), RECALLED),
            )

    def _of_remark(self, remark: Remark, slot: int, kind: str, /, **columns: Any) -> StepRow:
        thought = self._session.thoughts.get(remark.anchor)
        self.has_gaps |= thought is None and remark.anchor != 0
        under, agent = (thought.seq * SLOTS, thought.agent or "") if thought else (0, "")
        columns.setdefault("remark", remark.id)
        row_id = remark.seq * SLOTS + slot
        return StepRow(row_id, self._session.id, kind, remark.at, remark.anchor, under, agent=agent, **columns)

    def _with_text(self, remark: Remark, slot: int, kind: str, text: str, /, **columns: Any) -> StepRow:
        # A veto is a dead end and a note at once.
        kinds = (kind, "note") if columns.get("outcome") == "veto" else (kind,)
        indexed = self._words(f"{text} {columns.get('paths', '')}", *map(kind_tag, kinds)) if text else ""
        return self._of_remark(remark, slot, kind, subject=text, words=indexed, **columns)

    def _of_extension(self, extension: Extension) -> StepRow:
        indexed = self._words(extension.text, kind_tag("extension"), RECALLED)
        return self._of_remark(extension, MAIN_SLOT, "extension", number=extension.target or 0, words=indexed)

    def _of_note(self, note: Note) -> StepRow | None:
        if note.is_gone or self._session.vetoed_by(note):
            return None
        return self._with_text(note, MAIN_SLOT, "note", note.text, outcome="private" if note.state == "private" else "")

    def _of_dead_end(self, dead_end: DeadEnd) -> Rows:
        evidence = self._session.remarks.get(dead_end.evidence or 0)
        row_id = evidence.seq * SLOTS + INFERRED_SLOT if evidence else dead_end.seq * SLOTS
        self.has_gaps |= dead_end.evidence is not None and evidence is None
        rows: Rows = {row_id: None}
        if isinstance(note := self._session.remarks.get(dead_end.note or 0), Note):
            rows[note.seq * SLOTS] = self._of_note(note)
        if not dead_end.is_gone:
            shown_by = dead_end.note or (dead_end.evidence if dead_end.source in ("undo", "refusal") else None)
            outcome = "" if dead_end.source == "model" else dead_end.source
            covers = "".join(f",{each}," for each in dead_end.thoughts)
            columns = {"remark": shown_by or dead_end.id, "outcome": outcome, "covers": covers}
            rows[row_id] = self._with_text(dead_end, MAIN_SLOT, "dead-end", dead_end.reason, **columns)._replace(
                id=row_id
            )
        return rows

    def _of_stop(self, notice: Notice) -> StepRow | None:
        """Return the row of a call that the person refused, unless the call's own row tells of that."""
        stop = self._session.story.stops[notice.id]
        if stop.cause not in ("person", "breakpoint") or stop.id in stops_told_by_calls(self._session):
            return None
        return self._with_text(notice, MAIN_SLOT, "dead-end", f"{stop.subject}: {stop.reason}", outcome="refusal")

    def _of_call(self, call: ToolCall) -> Rows:
        first = call.seq * SLOTS
        rows: Rows = dict.fromkeys((first + MAIN_SLOT, first + SECOND_SLOT, first + REFUSAL_SLOT))
        step = self._session.story.steps[call.id]
        if call.is_gone:
            return rows
        kind = _kind_of(step)
        paths = self._paths(step, kind)
        rows[first] = self._with_text(
            call,
            MAIN_SLOT,
            kind,
            _subject(step, kind, paths),
            maker=call.tool,
            outcome=_outcome(step),
            verdict=step.check or "",
            signature=call.digest,
            link=call.link or "",
            added=sum(each.added for each in step.files),
            removed=sum(each.removed for each in step.files),
            is_rewound=int(step.is_rewound),
            call_id=step.call_id or "",
            record=call.record or "",
            model=call.model or "",
            paths="".join(f"/{each}\n" for each in paths),
        )
        if step.has_failed:
            # Imported on first use, as it would slow the start of the UI and the server.
            from think_tui.session.remedies import error_signature

            output = self._session.evidence(step).output or call.result or "It failed with no output."
            signature = error_signature(self._session, step)
            rows[first + SECOND_SLOT] = self._with_text(call, SECOND_SLOT, "error", output, signature=signature)
        if step.is_shell and step.kind != "edit" and step.verdict != "failed":
            rows[first + REMEDY_SLOT] = counted_rows.of_remedy(self._session, step)
        # A refused edit is an inferred dead end, which has a row of its own.
        if step.refusal and step.kind != "edit":
            rows[first + REFUSAL_SLOT] = self._with_text(
                call, REFUSAL_SLOT, "dead-end", step.refusal, outcome="refusal"
            )
        elif step.files and step.has_changed_files and (written := _new_words(self._session.evidence(step).diffs)):
            rows[first + DIFF_SLOT] = self._with_text(call, DIFF_SLOT, "diff", written, outcome=_outcome(step))
        return rows

    def _paths(self, step: Step, kind: str) -> list[str]:
        directory, named = self._session.directory, step.paths
        if step.call_id is None and kind in ("edit", "read"):
            named = [relative(each, directory) for each in step.call.text.split(", ") if each]
        return [_from_worktree(each, directory, self._worktree) for each in named]


def _new_words(diffs: Diffs) -> str:
    """Return the added lines that bring a word which their hunks did not have before."""
    kept = []
    for _, hunks in diffs:
        lines = hunks.split("\n")
        known = set(_NAME.findall(" ".join(each for each in lines if each[:1] in ("-", " "))))
        for line in (each[1:].strip() for each in lines if each[:1] == "+"):
            if not known.issuperset(names := _NAME.findall(line)):
                known.update(names)
                kept.append(line)
    return "\n".join(kept)


def _kind_of(step: Step) -> str:
    if step.call_id is None:
        return next((kind for kind, name in _KINDS_BY_NAME.items() if re.search(name, step.call.tool)), "call")
    if step.kind == "edit":
        return "edit"
    if step.is_shell:
        return "command"
    return "read" if step.kind == "read" else "call"


def _subject(step: Step, kind: str, paths: list[str]) -> str:
    """Return what a search finds a call by. A call of ours has nothing: its thought is found in its own session."""
    subject = step.subject or step.call.text
    if step.call.link:
        return ""
    if paths and kind in ("edit", "read"):
        return ", ".join(paths)
    return f"{step.call.tool} {subject}" if subject and kind == "call" else subject


def _outcome(step: Step) -> str:
    if step.call.state == "refused":
        return "refused"
    if step.has_failed:
        return "failed"
    if step.call.state == "running":
        return "no result"
    if step.undone_by:
        return "undone"
    return "rewound" if step.is_rewound else ""


def _from_worktree(path: str, directory: str | None, worktree: str | None) -> str:
    """Return the path from the worktree. An agent that was started in a subfolder names its files from there."""
    below = relative(directory or "", worktree)
    if below != (directory or "") and below and not re.match(r"[/\\~]|\w:", path):
        path = f"{below}/{path}"
    return relative(path, worktree).replace("\\", "/")
