"""One thought, call or remark as a row of the page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from think_tui.costs import parts
from think_tui.costs.cost import Cost
from think_tui.export import steps
from think_tui.export.cards import DocumentCards
from think_tui.export.material import Material
from think_tui.export.page import blocks, code
from think_tui.export.page.markup import Html, badges, fold, join, tag
from think_tui.export.page.prose import prose, verbatim
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.blocks import Items, items
from think_tui.session.captions import describe, facts, side_lists, stop_sentence
from think_tui.session.links import thoughts_by_call
from think_tui.session.marks import MARK_GLYPHS
from think_tui.session.projection import Session
from think_tui.session.receipts import stopped_calls, stops_told_by_calls
from think_tui.session.records import DeadEnd, Note, Remark, Thought
from think_tui.text.display import first_sentence
from think_tui.text.markdown import Code
from think_tui.text.paths import relative_command, relative_text

_LONGEST_OPEN_TEXT = 900
_VOICES = {"native": "thinks", "said": "says", "prompt": "asked"}
_TOLD_BY_ITS_LOOK = ("Confidence", "Dead end", "Path")


class PageRow(NamedTuple):
    """A row's markup, and the call that it shows if it shows just one."""

    html: Html
    call: ToolCall | None = None


class RowWriter:
    """Writes the rows of a session, and of the thinking sessions that its calls wrote to."""

    def __init__(self, material: Material, thoughts: Sequence[Thought]) -> None:
        self._material = material
        self._session = session = material.session
        self._written = thoughts_by_call(session, material.linked)
        self._stopped, self._told_by_calls = stopped_calls(session), stops_told_by_calls(session)
        self._cards = {each: DocumentCards(each, each.thoughts.values()) for each in material.linked.values()}
        self._cards[session] = DocumentCards(session, thoughts)
        self._marks: dict[tuple[Session, bool, int], list[str]] = {}
        for owner in self._cards if material.choices.with_private else ():
            for (row, key), kind, _ in owner.marks.values():
                place = (owner, row in ("thought", "branch"), key)
                self._marks.setdefault(place, []).append(f"{MARK_GLYPHS[kind]} {kind}")

    def anchor(self, owner: Session, record: Thought | Remark) -> str:
        """Return the id of a record's row, such as `step-12`."""
        if isinstance(record, Thought):
            is_first = owner.by_number[record.number][0] == record.id
            name = f"step-{record.number}" + f"-{record.id}" * (not is_first)
        else:
            name = f"{'call' if isinstance(record, ToolCall) else 'remark'}-{record.id}"
        return name if owner is self._session else f"{owner.id}-{name}"

    def cost_of(self, owner: Session, dead_end: DeadEnd) -> Cost:
        return parts.of_dead_end(owner, dead_end, None if owner is self._session else self._session)

    def thought(self, owner: Session, thought: Thought) -> Iterator[PageRow]:
        """Yield a thought's row, and then the rows of all that hangs on it."""
        anchor, is_dead = self.anchor(owner, thought), thought.id in owner.dead
        look = f"div.row.{thought.kind}" + ".dead" * is_dead + ".winning" * (thought.id in owner.winning)
        about = tag("div.about", self._about(owner, thought))
        lists = (blocks.drawn(Items(*each), owner.directory) for each in side_lists(thought))
        number = tag("a.number", str(thought.number), href=f"#{anchor}")
        yield PageRow(tag(look, number, tag("div", about, self._body(owner, thought), lists), id=anchor))
        for each in (*self._cards[owner].absent_versions(thought), thought):
            yield from self.remarks(owner, each.id)

    def remarks(self, owner: Session, thought_id: int) -> Iterator[PageRow]:
        for found in steps.in_runs(owner, thought_id):
            if isinstance(found, list):
                marks = (self._marks_on(owner, each.call) for each in found)
                yield PageRow(self._row(owner, found[0].call, "muted", join(steps.lookup_pieces(owner, found), marks)))
            else:
                yield from self._remark(owner, found)

    def _marks_on(self, owner: Session, record: Thought | Remark) -> Html:
        return badges(*self._marks.get((owner, isinstance(record, Thought), record.id), ()), tone="human")

    def _about(self, owner: Session, thought: Thought) -> Iterator[Html]:
        yield tag("span.voice", _VOICES.get(thought.kind) or (thought.kind == "card" and thought.tool) or "thought")
        if thought.confidence:
            yield tag("span.confidence", blocks.meter(thought.confidence / 10), f" confidence {thought.confidence}/10")
        if owner is not self._session and thought.branch:
            yield badges(f"branch {thought.branch}")
        yield badges(*(f"{name}: {value}" for name, value in facts(owner, thought) if name not in _TOLD_BY_ITS_LOOK))
        yield badges("winning path" * (thought.id in owner.winning), tone="good")
        yield badges("corrects itself" * (thought.id in owner.story.corrections), tone="doubt")
        yield badges("dead end" * (thought.id in owner.dead), tone="bad")
        yield self._marks_on(owner, thought)

    def _body(self, owner: Session, thought: Thought) -> Html:
        cards, text = self._cards[owner], relative_text(thought.text, owner.directory)
        if thought.kind == "card":
            if last := cards.later_place(thought):
                link = tag("a", f"card {last.number}", href=f"#{self.anchor(owner, last)}")
                return tag("p.muted", "Shown as it ended, at ", link, ".")
            return join(tag("p", text), (blocks.drawn(each, owner.directory) for each in cards.blocks(thought)))
        whole = verbatim(text) if thought.kind == "prompt" else prose(text)
        is_long = len(text) > _LONGEST_OPEN_TEXT and thought.kind in ("native", "prompt")
        return fold("long", [tag("span", first_sentence(text, 200))], [whole]) if is_long else whole

    def _row(self, owner: Session, remark: Remark, look: str, inside: Html) -> Html:
        anchor = self.anchor(owner, remark)
        link = tag("a.number", "#", href=f"#{anchor}")
        return tag(f"div.row.remark.{look}", link, tag("div", inside), id=anchor)

    def _remark(self, owner: Session, remark: Remark) -> Iterator[PageRow]:
        if isinstance(remark, ToolCall):
            yield from self._call(owner, remark)
        elif stop := owner.story.stops.get(remark.id):
            # A refusal in a thinking session is left out, as the conversation's own call tells of it.
            if owner is self._session and remark.id not in self._told_by_calls:
                name = Code(relative_command(stop.subject or stop.tool, owner.directory))
                yield PageRow(self._row(owner, remark, "human", join("⊘ ", name, f" {stop_sentence(stop)}")))
        elif isinstance(remark, Notice):
            told = join(relative_text(remark.text, owner.directory), self._marks_on(owner, remark))
            yield PageRow(self._row(owner, remark, "muted", told))
        elif not self._is_left_out(remark):
            yield PageRow(self._aside(owner, remark))

    def _is_left_out(self, remark: Remark) -> bool:
        """Whether it is a private note that was not asked for, or a dead end that its veto tells of."""
        choices = self._material.choices
        if isinstance(remark, Note):
            return remark.state == "private" and (choices.winning or not choices.with_private)
        return isinstance(remark, DeadEnd) and remark.note is not None

    def _aside(self, owner: Session, remark: Remark) -> Html:
        told = describe(remark)
        ends = owner.vetoed_by(remark) if isinstance(remark, Note) else [remark] if isinstance(remark, DeadEnd) else []
        state = remark.state if isinstance(remark, Note) else ""
        about = join(badges(state, *(self.cost_of(owner, each).brief for each in ends)), self._marks_on(owner, remark))
        text = (verbatim if told.is_verbatim else prose)(relative_text(told.text, owner.directory))
        findings = (blocks.drawn(each, owner.directory) for each in filter(None, [items("Findings", told.findings)]))
        label = tag("div.about", tag("strong", f"{told.glyph} {told.label}"), about)
        return self._row(owner, remark, "", tag(f"aside.{told.mood}", label, text, findings))

    def _call(self, owner: Session, call: ToolCall) -> Iterator[PageRow]:
        step, thoughts = owner.story.steps[call.id], self._written.get(call, ())
        if (marks := self._marks_on(owner, call)) or not thoughts:
            account = steps.account_of(owner, step, self._stopped.get(call.id))
            inside = [code.code_block(account.command, "sh" * step.is_shell)] * bool(account.command)
            for path, hunks in account.diffs:
                inside += [*[tag("p", Code(path))] * (len(step.files) > 1), code.diff(path, hunks)]
            inside += [code.code_block(account.output)] * bool(account.output)
            line = join(account.pieces, marks)
            is_bad = step.has_failed or call.state == "refused"
            look = "bad" if is_bad else "good" if step.check == "passed" else "edit" * step.has_changed_files
            yield PageRow(self._row(owner, call, look, fold("call", [line], inside) if inside else line), call)
        for thought in thoughts:
            linked = self._material.linked[call.link or ""]
            if thought is next(iter(linked.thoughts.values())):
                yield from self.remarks(linked, 0)
            yield from self.thought(linked, thought)
