"""A session as a document."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from think_tui.export.mermaid import flowchart, session_chart
from think_tui.session.blocks import Block, Cell, Graph, Items, Meter, Prose, Toned
from think_tui.session.captions import caption, facts, remark_label, side_lists
from think_tui.session.projection import Session
from think_tui.session.records import Audit, DeadEnd, Note, Remark, Thought, ToolCall
from think_tui.session.winning_path import conclusion, standing, was_overturned, winning_path
from think_tui.text.display import counted, first_sentence
from think_tui.text.markdown import block, cell, fenced, inline, item

_TONE_MARKS = {"good": "✓ ", "bad": "✗ ", "doubt": "? ", "plain": ""}


def document(session: Session, now: float, with_graph: bool = True, with_private: bool = True) -> str:
    day = datetime.fromtimestamp(session.created or now, UTC).strftime("%Y-%m-%d %H:%M UTC")
    about = [
        f"Session `{session.id}`",
        session.status(now),
        counted(session.steps, "thought"),
        inline(session.client),
        day,
    ]
    parts = [f"# {inline(session.title)}", " · ".join(filter(None, about))]
    parts += _section("Goal", [block(session.goal)] if session.goal else [])
    parts += _section("Conclusion", [block(text)] if (text := conclusion(session)) else [])
    if session.verdict:
        parts += _section("Winning path", ["\n".join(map(_mention, winning_path(session)))])
    parts += _remarks(session.on(0, Remark))
    for name, branch in session.branches.items():
        heading = "Thoughts"
        if name is not None:
            start = f"from {session.thoughts[branch.fork].number}, " if branch.fork else ""
            heading = f"Branch: {inline(name)} ({start}{standing(session, branch)})"
        parts += _section(heading, passages(session, (session.thoughts[each] for each in branch.thoughts)))
    parts += _section("Dead ends", _lines(_dead_end(session, each) for each in session.all(DeadEnd)))
    notes = [each for each in session.all(Note) if with_private or each.state != "private"]
    parts += _section("Notes", [part for note in notes for part in _note(session, note)])
    if with_graph and session.thoughts:
        parts += _section("Graph", [fenced(session_chart(session), "mermaid")])
    return "\n\n".join(parts) + "\n"


def winning_document(session: Session) -> str:
    """Just the path and its conclusion, to paste into a pull request."""
    path, outcome = winning_path(session), conclusion(session)
    parts = [f"## {inline(session.title)}"]
    if not session.verdict:
        why = "A dead end overturned the audit" if was_overturned(session) else "No audit has passed"
        parts.append(f"_{why}. This is the line that leads to the latest thought._")
    for thought in path if session.verdict or not outcome else path[:-1]:
        parts += [f"**{inline(caption(thought))}**", *_body(session, thought)]
    if outcome:
        parts += ["### Conclusion", block(outcome)]
    return "\n\n".join(parts) + "\n"


def passages(session: Session, thoughts: Iterable[Thought]) -> list[str]:
    parts = []
    for thought in thoughts:
        parts.append(f"### {inline(caption(thought))}")
        if known := facts(session, thought):
            parts.append(" · ".join(f"{name}: {inline(value)}" for name, value in known))
        parts += _body(session, thought)
        for label, entries in side_lists(thought):
            parts += _block(Items(label, entries))
        parts += _remarks(session.on(thought.id, Remark))
    return parts


def _section(heading: str, parts: Sequence[str]) -> list[str]:
    return [f"## {heading}", *parts] if parts else []


def _lines(lines: Iterable[str]) -> list[str]:
    return [text] if (text := "\n".join(lines)) else []


def _mention(thought: Thought) -> str:
    return f"- **{thought.number}** {inline(first_sentence(thought.text, 200))}"


def _body(session: Session, thought: Thought) -> list[str]:
    if thought.kind != "card":
        return [block(thought.text)]
    from think_tui.methods import card_of

    return [part for shape in card_of(session, thought).shown for part in _block(shape)]


def _remarks(remarks: Sequence[Remark]) -> list[str]:
    parts = _lines(
        f"- {item(each.tool)}: {inline(each.text)}"
        + (f" (session {inline(each.link)})" if each.link else "")
        + (f" **failed** {inline(each.result)}" if each.state == "failed" else "")
        for each in remarks
        if isinstance(each, ToolCall)
    )
    for remark in remarks:
        if not isinstance(remark, Note | DeadEnd | ToolCall):
            label, text = remark_label(remark)
            parts += [f"**{inline(label)}**", block(text)]
        if isinstance(remark, Audit):
            findings = [Toned(each, "bad") for each in remark.blockers] + [Toned(w, "doubt") for w in remark.warnings]
            parts += _lines(f"- {item(_text(each))}" for each in findings)
    return parts


def _dead_end(session: Session, dead_end: DeadEnd) -> str:
    first = session.thoughts[dead_end.thoughts[0]]
    return f"{_mention(first)} **{remark_label(dead_end)[0]}:** {inline(dead_end.reason)}"


def _note(session: Session, note: Note) -> list[str]:
    where = f" on {session.thoughts[note.on].number}" if note.on else ""
    return [f"**{note.kind.capitalize()}{where}** ({note.state})", block(note.text)]


def _text(value: Cell) -> str:
    if isinstance(value, Meter):
        return f"{'█' * round(value.share * 10)} {value.text}".strip()
    return _TONE_MARKS[value.tone] + value.text if isinstance(value, Toned) else value


def _block(shape: Block) -> Iterator[str]:
    yield f"**{inline(shape.label)}**"
    if isinstance(shape, Prose):
        yield block(shape.text)
    elif isinstance(shape, Items):
        marks = (f"{at}." if shape.numbered else "-" for at in range(1, len(shape.items) + 1))
        yield "\n".join(f"{mark} {item(_text(entry))}" for mark, entry in zip(marks, shape.items, strict=True))
    elif isinstance(shape, Graph):
        yield fenced(flowchart(shape), "mermaid")
    else:
        header, *rows = (
            "| " + " | ".join(cell(_text(each)) for each in row) + " |" for row in (shape.header, *shape.rows)
        )
        yield "\n".join([header, "|" + " --- |" * len(shape.header), *rows])
