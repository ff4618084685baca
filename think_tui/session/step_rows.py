"""The rows of the `steps` table: each thought, call, error, note and dead end of a projection as one flat record.

Four more kinds hold no words, and are there to be counted across conversations:

- `tokens`: a `Spend`. `under` is its spender's row, and `number` the size of its request.
- `turn`: `number` is its seconds.
- `struggle`: it lasts from its own row to the row `number`. `subject` is its name.
- `remedy`: `link` is its key, `signature` that of the error, `remark` the call that failed, and `subject` its texts.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from think_tui.session.activity import Notice, ToolCall
from think_tui.session.events import Event
from think_tui.session.facts import Diffs
from think_tui.session.projection import Session
from think_tui.session.receipts import stops_told_by_calls
from think_tui.session.records import DeadEnd, Extension, Note, Remark, Thought
from think_tui.session.spending import Spender
from think_tui.session.turns import LONGEST_PAUSE_SECONDS, Step, Turn
from think_tui.text.display import relative
from think_tui.text.json import strings_in
from think_tui.text.words import LONGEST_WORD, words

# Raise this when a change here, or to how steps are judged, alters any row. Every session's rows are then rebuilt.
RULES_VERSION = 5
# A row's id is its record's seq times this, plus its slot.
SLOTS = 4
_MAIN, _SECOND, _REFUSAL, _INFERRED = range(SLOTS)
# A call that was refused has changed nothing, so these two can share a slot.
_DIFF = _REFUSAL
# Only an edit is a dead end's evidence. A struggle starts at a command that failed, and a remedy is one that did not.
_STRUGGLE = _REMEDY = _TURN = _INFERRED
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
            is_inherited = self._session.is_inherited(record)
            rows |= dict.fromkeys(made) if self._has_its_parent and is_inherited else made
            if isinstance(record, Thought | ToolCall):
                spent = self._of_spends(record)
                rows |= dict.fromkeys(spent) if is_inherited else spent
        return rows

    def rows_of_story(self, records: Iterable[Thought | Remark]) -> Rows:
        """Return the rows that sum up the turns of those records, and those of the tokens that belong to no record."""
        story, rows = self._session.story, self._of_spends(None)
        turns: dict[Turn, bool] = {}
        for record in records if self._session.conversation else ():
            if isinstance(record, Thought):
                turns.setdefault(story.turn_of(record.id), False)
            elif isinstance(record, ToolCall) and (step := story.steps.get(record.id)):
                turns[step.turn] = turns.get(step.turn, False) or step.kind == "command"
        for turn, has_new_command in turns.items():
            made = self._of_turn(turn) | (self._of_struggles(turn) if has_new_command else {})
            rows |= dict.fromkeys(made) if turn.is_inherited else made
        return rows

    def _of_spends(self, spender: Spender | None) -> Rows:
        session = self._session
        under, agent = (spender.seq * SLOTS, session.agent_of(spender)) if spender else (0, "")
        rows: Rows = {}
        for spend in session.story.spending.on([spender]):
            counts: dict[str, Any] = dict(zip(_TOKEN_COLUMNS, spend.tokens, strict=True))
            place = (spend.seq * SLOTS, session.id, "tokens", spend.at, 0, under)
            rows[place[0]] = StepRow(*place, number=spend.context, agent=agent, model=spend.model, **counts)
        return rows

    def _of_turn(self, turn: Turn) -> Rows:
        # What was shed would look like a pause.
        if turn.is_cut and (turn.prompt is None or self._session.updated - turn.prompt.at > LONGEST_PAUSE_SECONDS):
            self.has_gaps = True
        elif first := turn.prompt or next(iter(turn.thoughts), None):
            own = (each for each in reversed(turn.thoughts) if each.model and not each.agent)
            model = next((each.model for each in own), None) or ""
            place = (first.seq * SLOTS + _TURN, self._session.id, "turn", first.at, first.id, first.seq * SLOTS)
            return {place[0]: StepRow(*place, number=round(turn.seconds), model=model)}
        return {}

    def _of_struggles(self, turn: Turn) -> Rows:
        if turn.has_cut_struggle:
            self.has_gaps = True
            return {}
        failed = (each for each in turn.steps if each.kind == "command" and each.verdict == "failed")
        rows: Rows = dict.fromkeys(each.call.seq * SLOTS + _STRUGGLE for each in failed)
        # Of those that one command starts, the longest is written last.
        for struggle in sorted(turn.struggles, key=lambda each: each.checks[-1].call.seq):
            if len(struggle.checks) > 1:
                first, last = struggle.checks[0].call, struggle.checks[-1].call
                columns = {"number": last.seq * SLOTS, "subject": struggle.name, "outcome": "fixed" * struggle.is_fixed}
                rows[first.seq * SLOTS + _STRUGGLE] = self._of_remark(first, _STRUGGLE, "struggle", **columns)
        return rows

    def _of_remedy(self, step: Step) -> StepRow | None:
        # Imported on first use, here and for an error, as it would slow the start of the UI and the server.
        from think_tui.session.remedies import error_signature, remedy_by

        if (remedy := remedy_by(self._session, step)) is None:
            return None
        return self._of_remark(
            step.call,
            _REMEDY,
            "remedy",
            remark=remedy.failure.call.id,
            link=remedy.key,
            signature=error_signature(self._session, remedy.failure),
            subject=json.dumps([remedy.failed, remedy.error, remedy.worked, remedy.first]),
        )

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
        )
        if step.has_failed:
            from think_tui.session.remedies import error_signature

            output = self._session.evidence(step).output or call.result or "It failed with no output."
            signature = error_signature(self._session, step)
            rows[first + _SECOND] = self._with_text(call, _SECOND, "error", output, signature=signature)
        if step.is_shell and step.kind != "edit" and step.verdict != "failed":
            rows[first + _REMEDY] = self._of_remedy(step)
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


def error_row_of(call: ToolCall) -> int:
    """Return the id that the row of a call's error has, if it has one."""
    return call.seq * SLOTS + _SECOND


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
