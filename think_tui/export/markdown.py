"""A thinking session as a document, and the parts that a conversation's document shares with it."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from think_tui.export import cards
from think_tui.export.cards import DocumentCards
from think_tui.export.material import Material
from think_tui.export.mermaid import session_chart
from think_tui.session.activity import ToolCall
from think_tui.session.annotations import Annotation, annotations
from think_tui.session.blocks import Items
from think_tui.session.captions import caption, describe, facts, side_lists, stop_sentence
from think_tui.session.marks import MARK_GLYPHS, Mark
from think_tui.session.projection import Session
from think_tui.session.receipts import effect_of, stopped_calls
from think_tui.session.records import DeadEnd, Note, Remark, Thought
from think_tui.session.winning_path import conclusion, resembled_by, standing, was_overturned, winning_path
from think_tui.text.display import counted, first_sentence, shorten
from think_tui.text.markdown import block, fenced, inline, item
from think_tui.text.paths import relative_command, relative_text


def document(material: Material) -> str:
    session, choices = material.session, material.choices
    all_cards, scope = DocumentCards(session, material.thoughts), {each.id for each in material.thoughts}
    is_whole = len(scope) == len(session.thoughts)
    size = counted(session.steps, "thought")
    parts = opening(material, size if is_whole else f"{len(scope):,} of {size}")
    parts += _section("Goal", [_text(session, session.goal)] if session.goal else [])
    if is_whole:
        parts += _section("Conclusion", [_text(session, text)] if (text := conclusion(session)) else [])
        path = winning_path(session) if session.verdict else []
        parts += _section("Winning path", _lines(_mention(session, each) for each in path))
        parts += _remarks(session, session.remarks_on(0))
    for name, branch in session.branches.items():
        heading = "Thoughts"
        if name is not None:
            start = f"from {session.thoughts[branch.fork].number}, " if branch.fork else ""
            heading = f"Branch: {inline(name)} ({start}{standing(session, branch)})"
        thoughts = (session.thoughts[each] for each in branch.thoughts if each in scope)
        parts += _section(heading, thought_sections(session, thoughts, all_cards))
    dead_ends = (each for each in session.all(DeadEnd) if is_whole or not scope.isdisjoint(each.thoughts))
    parts += _section("Dead ends", _lines(_dead_end(session, each) for each in dead_ends))
    scope |= {version.id for each in material.thoughts for version in all_cards.absent_versions(each)}
    found = annotations(session, choices.with_private)
    parts += _annotations(session, [each for each in found if is_whole or (each.thought and each.thought.id in scope)])
    return "\n\n".join(parts + graph(material)) + "\n"


def winning_document(material: Material) -> str:
    """The winning path and its conclusion, to paste into a pull request. It never has a private note."""
    session, scope = material.session, set(material.thoughts)
    whole_path = winning_path(session)
    path = [each for each in whole_path if each in scope]
    outcome = conclusion(session) if path[-1:] == whole_path[-1:] else None
    parts = [f"## {_line(session, session.title)}"]
    if not session.verdict:
        why = "A dead end overturned the audit" if was_overturned(session) else "No audit has passed"
        parts.append(f"_{why}. This is the line that leads to the latest thought._")
    if len(path) < len(whole_path):
        parts.append(f"_This branch has {len(path):,} of the path's {counted(len(whole_path), 'thought')}._")
    dead_ends = [each for each in session.all(DeadEnd) if each.thoughts] if len(scope) == len(session.thoughts) else []
    returns = {each: found for each in path[:-1] if (found := resembled_by(session, each)) and found in dead_ends}
    path = [each for each in path if each not in returns]
    all_cards = DocumentCards(session, path)
    for thought in path if session.verdict or not outcome else path[:-1]:
        if not all_cards.later_place(thought):
            parts += [f"**{inline(caption(thought))}**", *_body(session, thought, all_cards)]
    if dead_ends:
        parts += ["### Ruled out", "\n".join(_ruled_out(session, each, returns) for each in dead_ends)]
    if outcome:
        parts += ["### Conclusion", _text(session, outcome)]
    on_path = {*path, *(version for each in path for version in all_cards.absent_versions(each))}
    shown = (
        each
        for each in annotations(session, material.choices.with_private)
        if (each.row is None or each.thought in on_path) and not _tells_a_private_note(each)
    )
    parts += _annotations(session, list(shown), "###")
    return "\n\n".join(parts) + "\n"


def _ruled_out(session: Session, dead_end: DeadEnd, returns: dict[Thought, DeadEnd]) -> str:
    """A dead end's idea and reason, with the thoughts that resemble it and are therefore left out of the path."""
    first = session.thoughts.get(dead_end.thoughts[0])
    idea = dead_end.ideas[0] if dead_end.ideas else first.text if first else ""
    line = f"- “{_line(session, first_sentence(idea, 200))}” {describe(dead_end).label}"
    line += f": {_line(session, shorten(dead_end.reason, 300))}" if dead_end.reason else "."
    later = (each for each, found in returns.items() if found is dead_end)
    return "\n".join([line, *(f"  {_mention(session, each)} _(resembles it; left out above)_" for each in later)])


def opening(material: Material, size: str) -> list[str]:
    session, choices = material.session, material.choices
    about = [f"Session `{session.id}`", session.status(material.now), size]
    if choices.scope == "branch":
        name = session.thoughts[choices.at].branch
        about.append(f"only the branch {inline(name)}" if name else "only the main line")
    day = datetime.fromtimestamp(session.created or material.now, UTC).strftime("%Y-%m-%d %H:%M UTC")
    title = _line(session, session.title)
    return [f"# {title}", " · ".join(filter(None, [*about, inline(session.client), day]))]


def graph(material: Material) -> list[str]:
    is_wanted = material.choices.with_graph and material.session.thoughts
    return ["## Graph", fenced(session_chart(material), "mermaid")] if is_wanted else []


def thought_sections(
    session: Session, thoughts: Iterable[Thought], all_cards: DocumentCards | None = None
) -> list[str]:
    """Each thought's heading, text and remarks. `all_cards` has the document's cards, if these are only a part."""
    parts, thoughts = [], list(thoughts)
    all_cards = all_cards or DocumentCards(session, thoughts)
    for thought in thoughts:
        parts += [f"### {inline(caption(thought))}", *thought_body(session, thought, all_cards)]
        for each in (*all_cards.absent_versions(thought), thought):
            parts += _remarks(session, session.remarks_on(each.id))
    return parts


def thought_body(session: Session, thought: Thought, all_cards: DocumentCards) -> list[str]:
    """What a thought says and declares, without its caption or the remarks on it."""
    known = dict(facts(session, thought))
    if (dead_end := session.dead.get(thought.id)) and dead_end.thoughts[0] != thought.id and dead_end.reason:
        # The reason is shortened here, as one dead end may cover a thousand thoughts.
        known["Dead end"] = shorten(dead_end.reason, 200)
    parts = [" · ".join(f"{name}: {_line(session, value)}" for name, value in known.items())] if known else []
    parts += _body(session, thought, all_cards)
    for label, entries in side_lists(thought):
        parts += cards.drawn(Items(label, entries), session.directory)
    return parts


def described(session: Session, remark: Remark) -> list[str]:
    """A remark's Markdown blocks, its label first."""
    told = describe(remark)
    findings = _lines(f"- {item(cards.text_of(each))}" for each in told.findings)
    return [f"**{inline(told.label)}**", _text(session, told.text), *findings]


def note(session: Session, written: Note, host: Session | None = None) -> list[str]:
    """A note's Markdown blocks, its label first. `host` is the conversation that has a thinking session's calls."""
    where = f" on {session.thoughts[written.on].number}" if written.on else ""
    stopped, ran = effect_of(session, written, host)
    calls = [("Stopped", each.subject or each.tool) for each in stopped]
    calls += [("Already ran", each.subject or each.call.tool) for each in ran]
    told = (f"- {fate}: {inline(relative_command(call, (host or session).directory))}" for fate, call in calls)
    return [f"**{written.kind.capitalize()}{where}** ({written.state})", _text(session, written.text), *_lines(told)]


def _text(session: Session, text: str) -> str:
    return block(relative_text(text, session.directory))


def _line(session: Session, text: str) -> str:
    return inline(relative_text(text, session.directory))


def _section(heading: str, parts: Sequence[str], level: str = "##") -> list[str]:
    return [f"{level} {heading}", *parts] if parts else []


def _annotations(session: Session, found: Sequence[Annotation], level: str = "##") -> list[str]:
    notes = [part for each in found if isinstance(each.what, Note) for part in note(session, each.what)]
    marks = _lines(
        f"- {MARK_GLYPHS[mark.kind]} **{mark.kind.capitalize()}**, {inline(each.label)}: {_line(session, each.excerpt)}"
        for each in found
        if isinstance(mark := each.what, Mark)
    )
    return _section("Notes", notes, level) + _section("Marks", marks, level)


def _tells_a_private_note(annotation: Annotation) -> bool:
    return any(isinstance(each, Note) and each.state == "private" for each in (annotation.what, annotation.row))


def _lines(lines: Iterable[str]) -> list[str]:
    return [text] if (text := "\n".join(lines)) else []


def _mention(session: Session, thought: Thought) -> str:
    return f"- **{thought.number}** {inline(first_sentence(relative_text(thought.text, session.directory), 200))}"


def _body(session: Session, thought: Thought, all_cards: DocumentCards) -> list[str]:
    return all_cards.body(thought) if thought.kind == "card" else [_text(session, thought.text)]


def _ending(session: Session, call: ToolCall) -> str:
    if stop := stopped_calls(session).get(call.id):
        return f" **stopped** {inline(stop_sentence(stop))}"
    if call.state == "refused":
        return f" **refused** {inline(call.result)}"
    return f" **failed** {inline(call.result)}" if session.story.steps[call.id].has_failed else ""


def _remarks(session: Session, remarks: Sequence[Remark]) -> list[str]:
    parts = _lines(
        f"- {item(each.tool)}: {inline(each.text)}"
        + (f" (session {inline(each.link)})" if each.link else "")
        + _ending(session, each)
        for each in remarks
        if isinstance(each, ToolCall)
    )
    for remark in remarks:
        if stop := session.story.stops.get(remark.id):
            if stop not in stopped_calls(session).values():
                parts.append(f"- {item(stop.subject or stop.tool)} **stopped** {inline(stop_sentence(stop))}")
        elif not isinstance(remark, Note | DeadEnd | ToolCall):
            parts += described(session, remark)
    return parts


def _dead_end(session: Session, dead_end: DeadEnd) -> str:
    start = _mention(session, session.thoughts[dead_end.thoughts[0]]) if dead_end.thoughts else "-"
    return f"{start} **{describe(dead_end).label}:** {_line(session, dead_end.reason)}"
