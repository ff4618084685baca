"""A conversation as a document: its summary, then its turns in reading order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from think_tui.export import markdown, steps, summary
from think_tui.export.cards import DocumentCards
from think_tui.export.material import Material
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.captions import caption
from think_tui.session.links import thoughts_by_call
from think_tui.session.marks import MARK_GLYPHS
from think_tui.session.projection import Session
from think_tui.session.receipts import stopped_calls, stops_told_by_calls
from think_tui.session.records import DeadEnd, Note, Remark, Thought
from think_tui.session.turns import Turn
from think_tui.text.display import counted, first_sentence
from think_tui.text.markdown import block, folded, inline, labelled, quoted
from think_tui.text.paths import relative_text

_MARKERS = {"interruption": "■", "compaction": "┄", "rewind": "↶"}
_MARKED = {"bookmark": "bookmarked", "good": "marked good", "bad": "marked bad"}
_MARKED_ROWS = {"branch": "branch ", "struggle": "struggle "}
_LONGEST_OPEN_PROMPT = 2000


def document(material: Material) -> str:
    story = material.session.story
    numbers = {turn: number for number, turn in enumerate(story.turns, 1)}
    size = counted(len(story.turns), "turn")
    if material.choices.scope == "turn":
        size = f"turn {numbers[story.turn_of(material.choices.at)]} of {len(numbers)}"
    parts = [*markdown.opening(material, size), *summary.sections(material)]
    writer = _TurnWriter(material)
    for turn in material.turns:
        parts += writer.turn(turn, numbers[turn])
    return "\n\n".join(parts + markdown.graph(material)) + "\n"


def _in_lists(parts: Iterable[str]) -> list[str]:
    """The blocks, with list items that follow one another joined into one list."""
    runs = groupby(parts, lambda part: part.startswith(steps.BULLET))
    return [part for is_item, run in runs for part in (["\n".join(run)] if is_item else run)]


class _TurnWriter:
    def __init__(self, material: Material) -> None:
        self._material = material
        self._session = session = material.session
        self._in_scope = set(material.thoughts)
        self._stopped = stopped_calls(session)
        self._told_by_calls = stops_told_by_calls(session)
        self._written = thoughts_by_call(session, material.linked)
        told_in: dict[Session, list[Thought]] = defaultdict(list, {session: list(material.thoughts)})
        for call, thoughts in self._written.items():
            if not call.anchor or session.thoughts.get(call.anchor) in self._in_scope:
                told_in[material.linked[call.link or ""]] += thoughts
        self._cards_of = {owner: DocumentCards(owner, told_in[owner]) for owner in (session, *material.linked.values())}
        self._marks: dict[tuple[str, bool, int], list[str]] = defaultdict(list)
        for owner in (session, *material.linked.values()) if material.choices.with_private else ():
            for (row, key), kind, _ in owner.marks.values():
                told = f"{MARK_GLYPHS[kind]} {_MARKED_ROWS.get(row, '')}{_MARKED[kind]}"
                self._marks[owner.id, row in ("thought", "branch"), key].append(told)

    def turn(self, turn: Turn, number: int) -> list[str]:
        own: list[Thought] = []
        agents: dict[str, list[Thought]] = defaultdict(list)
        for thought in filter(self._in_scope.__contains__, turn.thoughts):
            (agents[thought.agent] if thought.agent else own).append(thought)
        placed = {each.id for each in own}
        forks: dict[int | None, list[str]] = defaultdict(list)
        for thoughts in agents.values():
            forks[thoughts[0].parent if thoughts[0].parent in placed else None] += self._subagent(thoughts)
        is_start = number == 1 and (own or not agents)
        parts = list(self._remarks(self._session, 0)) if is_start else []
        for thought in own:
            parts += [*self._thought(thought, turn.is_rewound), *forks.get(thought.id, ())]
        parts = _in_lists(parts + forks[None])
        title = f": {inline(first_sentence(self._relative(turn.prompt.text), 60))}" if turn.prompt else ""
        if turn.is_rewound:
            return [f"## Turn {number} (rewound){title}", folded(["↶ You took this turn back"], parts)]
        return [f"## Turn {number}{title}", *parts]

    def _subagent(self, thoughts: Sequence[Thought]) -> list[str]:
        parts = _in_lists(part for each in thoughts for part in self._thought(each))
        if self._material.choices.scope == "branch":
            return parts
        task = first_sentence(self._relative(thoughts[0].text))
        return [folded([f"→ Subagent · {counted(len(thoughts), 'step')} · {task}"], parts)]

    def _relative(self, text: str) -> str:
        return relative_text(text, self._session.directory)

    def _marks_on(self, owner: Session, row: Thought | Remark) -> list[str]:
        return self._marks.get((owner.id, isinstance(row, Thought), row.id), [])

    def _thought(self, thought: Thought, is_rewound: bool = False) -> Iterator[str]:
        session = self._session
        if thought.kind in ("thought", "card"):
            yield from self._thinking(session, thought)
            return
        tags = ["corrects itself"] * (thought.id in session.story.corrections)
        tags += ["dead end"] * (thought.id in session.dead and not is_rewound)
        tags += self._marks_on(session, thought)
        text, name = self._relative(thought.text), caption(thought)
        if thought.kind == "prompt" and len(text) > _LONGEST_OPEN_PROMPT:
            yield folded([" · ".join([name, *tags, counted(len(text), "character")])], [block(text)])
        else:
            told = labelled(f"**{name}**" + (f" ({', '.join(tags)})" if tags else ""), text)
            yield quoted([told]) if thought.kind == "native" else told
        yield from self._remarks(session, thought.id)

    def _thinking(self, owner: Session, thought: Thought) -> Iterator[str]:
        """A thought that was sent to a thinking tool, with all that it declared."""
        tags = [f"branch {inline(thought.branch)}"] if thought.branch and not thought.agent else []
        tags += self._marks_on(owner, thought)
        label = f"**{inline(caption(thought))}**" + (f" ({', '.join(tags)})" if tags else "")
        yield quoted([label, *markdown.thought_body(owner, thought, self._cards_of[owner])])
        for each in (*self._cards_of[owner].absent_versions(thought), thought):
            yield from self._remarks(owner, each.id)

    def _remarks(self, owner: Session, thought_id: int) -> Iterator[str]:
        for found in steps.in_runs(owner, thought_id):
            if isinstance(found, list):
                yield steps.lookups(owner, found, [tag for each in found for tag in self._marks_on(owner, each.call)])
            else:
                yield from self._remark(owner, found)

    def _remark(self, owner: Session, remark: Remark) -> Iterator[str]:
        tags = self._marks_on(owner, remark)
        marked = "".join(f" · {each}" for each in tags)
        if isinstance(remark, ToolCall):
            yield from self._call(owner, remark, tags)
        elif isinstance(remark, Note):
            if remark.state != "private" or self._material.choices.with_private:
                label, *rest = markdown.note(owner, remark, self._session)
                yield quoted([f"✎ {label}{marked}", *rest])
        elif stop := owner.story.stops.get(remark.id):
            # A refusal in a thinking session is left out, as the conversation's own call tells of it.
            if owner is self._session and remark.id not in self._told_by_calls:
                yield steps.stop_line(owner, stop, tags=tags)
        elif isinstance(remark, Notice):
            label = _MARKERS.get(remark.marker or "", "**Notice:**")
            yield f"{label} {inline(self._relative(remark.text))}{marked}"
        elif tags or not _is_told_already(remark):
            label, *rest = markdown.described(owner, remark)
            yield quoted([label + marked, *rest])

    def _call(self, owner: Session, call: ToolCall, tags: Sequence[str]) -> Iterator[str]:
        step = owner.story.steps[call.id]
        if step.struggle and step.struggle.checks[0] is step and len(step.struggle.checks) > 1:
            yield steps.struggle_line(owner, step.struggle)
        thoughts = self._written.get(call, ())
        if tags or not thoughts:
            yield steps.told(owner, step, self._stopped.get(call.id), tags)
        for thought in thoughts:
            linked = self._material.linked[call.link or ""]
            if thought is next(iter(linked.thoughts.values())):
                yield from self._remarks(linked, 0)
            yield from self._thinking(linked, thought)


def _is_told_already(remark: Remark) -> bool:
    """Whether the remark is a dead end that only repeats a veto, a call or a notice."""
    return isinstance(remark, DeadEnd) and (remark.note is not None or remark.evidence is not None)
