"""The rows of the `steps` table: each thought, call, error, note and dead end of a projection as one flat record."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from think_tui.session.activity import Notice, Tokens, ToolCall
from think_tui.session.events import Event
from think_tui.session.facts import Diffs
from think_tui.session.projection import Session
from think_tui.session.receipts import stops_told_by_calls
from think_tui.session.records import DeadEnd, Extension, Note, Remark, Thought
from think_tui.session.turns import Step
from think_tui.text.display import relative
from think_tui.text.json import strings_in
from think_tui.text.words import LONGEST_WORD, words

# Raise this when a change here, or to how steps are judged, alters any row. Every session's rows are then rebuilt.
RULES_VERSION = 3
# A row's id is its record's seq times this, plus its slot.
SLOTS = 4
_MAIN, _SECOND, _REFUSAL, _INFERRED = range(SLOTS)
# A call that was refused has changed nothing, so these two can share a slot.
_DIFF = _REFUSAL
# Marks the words that stand for a row's session and kind. No word of a text can begin with it.
TAG = "§"
# A model may recall these kinds, and no others. Their rows also carry the tag `RECALLED`.
THOUGHT_KINDS = ("thought", "card", "extension", "alternative")
RECALLED = f"{TAG}recalled"
# A call from store 1 has no kind, only its tool's name and its main argument.
_KINDS_BY_NAME = {
    "command": "(?i)bash|shell|exec|command",
    "edit": "(?i)^(?:multi|notebook)?edit|^write(?:_file)?$|patch|^replace$",
    "read": "(?i)^read(?:_file|_many_files)?$",
}
_NO_TOKENS = Tokens()
_NAME = re.compile(r"\w{3,}")


class StepRow(NamedTuple):
    """One row. What does not apply, or is not known, is empty or zero."""

    id: int
    session: str
    kind: str
    at: float
    # The thought that it is or hangs on, and the id of that thought's row.
    thought: int
    under: int
    # The remark that shows it in the tree.
    remark: int = 0
    number: int = 0
    agent: str = ""
    # A call's tool, or a thought's own kind, such as `prompt`.
    maker: str = ""
    outcome: str = ""
    # Of a check: `passed`, `failed` or `unknown`.
    verdict: str = ""
    # The same for calls that ask the same thing, and for errors that say the same.
    signature: str = ""
    link: str = ""
    # The lines that an edit added and removed.
    added: int = 0
    removed: int = 0
    # Of a call: whether the person rewound it.
    is_rewound: int = 0
    # The ids of the thoughts that a dead end covers, each between commas.
    covers: str = ""
    call_id: str = ""
    record: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    hour_cache_write_tokens: int = 0
    # Each path from its worktree, after a slash and on a line of its own.
    paths: str = ""
    # Its text. That of a `THOUGHT_KINDS` row stays in its event, unless the thought was rewritten.
    subject: str = ""
    # What the search index holds of it, with its tags.
    words: str = ""


_TOKEN_COLUMNS = [name for name in StepRow._fields if name.endswith("_tokens")]
# By id. None means that there must be no such row.
Rows = dict[int, StepRow | None]


def kind_tag(kind: str) -> str:
    return TAG + kind.replace("-", "")


def session_tag(session: str) -> str:
    return TAG + session.encode().hex()


def texts_of(event: Event | None) -> list[tuple[str, str]]:
    """Return the kind and the searchable text of each row of a thought or an extension, by slot."""
    if isinstance(event, Extension):
        return [("extension", event.text)]
    if not isinstance(event, Thought):
        return []
    if event.kind == "card":
        return [("card", "\n".join(strings_in(event.card)))]
    extras = [*filter(None, [event.goal]), *event.sub_steps, *event.tags, *event.axioms, *event.assumptions]
    texts = [("thought", "\n".join([event.text, *extras]))]
    return [*texts, ("alternative", "\n".join(event.alternatives))] if event.alternatives else texts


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
            rows |= dict.fromkeys(made) if self._has_its_parent and self._session.is_inherited(record) else made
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
            tokens = thought.tokens if thought.tokens and slot == _MAIN else _NO_TOKENS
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
                **_token_columns(tokens),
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
        return self._of_remark(extension, _MAIN, "extension", number=extension.target or 0, words=indexed)

    def _of_note(self, note: Note) -> StepRow | None:
        if note.is_gone or self._session.vetoed_by(note):
            return None
        return self._with_text(note, _MAIN, "note", note.text, outcome="private" if note.state == "private" else "")

    def _of_dead_end(self, dead_end: DeadEnd) -> Rows:
        evidence = self._session.remarks.get(dead_end.evidence or 0)
        row_id = evidence.seq * SLOTS + _INFERRED if evidence else dead_end.seq * SLOTS
        self.has_gaps |= dead_end.evidence is not None and evidence is None
        rows: Rows = {row_id: None}
        if isinstance(note := self._session.remarks.get(dead_end.note or 0), Note):
            rows[note.seq * SLOTS] = self._of_note(note)
        if not dead_end.is_gone:
            shown_by = dead_end.note or (dead_end.evidence if dead_end.source in ("undo", "refusal") else None)
            outcome = "" if dead_end.source == "model" else dead_end.source
            covers = "".join(f",{each}," for each in dead_end.thoughts)
            columns = {"remark": shown_by or dead_end.id, "outcome": outcome, "covers": covers}
            rows[row_id] = self._with_text(dead_end, _MAIN, "dead-end", dead_end.reason, **columns)._replace(id=row_id)
        return rows

    def _of_stop(self, notice: Notice) -> StepRow | None:
        """Return the row of a call that the person refused, unless the call's own row tells of that."""
        stop = self._session.story.stops[notice.id]
        if stop.cause not in ("person", "breakpoint") or stop.id in stops_told_by_calls(self._session):
            return None
        return self._with_text(notice, _MAIN, "dead-end", f"{stop.subject}: {stop.reason}", outcome="refusal")

    def _of_call(self, call: ToolCall) -> Rows:
        first = call.seq * SLOTS
        rows: Rows = dict.fromkeys((first + _MAIN, first + _SECOND, first + _REFUSAL))
        step = self._session.story.steps[call.id]
        if call.is_gone:
            return rows
        kind = _kind_of(step)
        paths = self._paths(step, kind)
        rows[first] = self._with_text(
            call,
            _MAIN,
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
            **_token_columns(call.tokens or _NO_TOKENS),
        )
        if step.has_failed:
            output = self._session.evidence(step).output or call.result or "It failed with no output."
            rows[first + _SECOND] = self._with_text(call, _SECOND, "error", output, signature=step.failure)
        # A refused edit is an inferred dead end, which has a row of its own.
        if step.refusal and step.kind != "edit":
            rows[first + _REFUSAL] = self._with_text(call, _REFUSAL, "dead-end", step.refusal, outcome="refusal")
        elif step.files and step.has_changed_files and (written := _new_words(self._session.evidence(step).diffs)):
            rows[first + _DIFF] = self._with_text(call, _DIFF, "diff", written, outcome=_outcome(step))
        return rows

    def _paths(self, step: Step, kind: str) -> list[str]:
        directory, named = self._session.directory, step.paths
        if step.call_id is None and kind in ("edit", "read"):
            named = [relative(each, directory) for each in step.call.text.split(", ") if each]
        return [_from_worktree(each, directory, self._worktree) for each in named]


def is_about_its_call(row: StepRow) -> bool:
    """Return whether the row is a call's error, refusal or diff. The call's own row is then the first of its record."""
    return bool(row.remark) and row.id % SLOTS in (_SECOND, _REFUSAL)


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


def _token_columns(tokens: Tokens) -> dict[str, Any]:
    return {} if tokens is _NO_TOKENS else dict(zip(_TOKEN_COLUMNS, tokens, strict=True))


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
