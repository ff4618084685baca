"""The person's notes and marks in a summary. Vetoes stand with what was dropped."""

from collections.abc import Sequence
from typing import NamedTuple

from think_tui.export.budget import FlexibleBlock, counted_phrase, listing, phrase
from think_tui.export.coverage import Coverage, TurnPosition
from think_tui.session.annotations import Annotation, annotations
from think_tui.session.marks import MARK_GLYPHS, Mark
from think_tui.session.projection import Session
from think_tui.session.records import Note, Question, Thought
from think_tui.text.display import counted

_NOTE_LABELS = {"private": "Private {}", "queued": "Undelivered {}"}


class _NoteLine(NamedTuple):
    place: TurnPosition
    annotation: Annotation
    session: Session


def parts(coverage: Coverage) -> list[str | FlexibleBlock]:
    found = [
        _NoteLine(place, each, session)
        for session, places in coverage.sources
        for each in annotations(session, coverage.with_private)
        if (place := places.get(each.thought.id if each.thought else 0)) and not _is_told_elsewhere(each.what)
    ]
    found.sort(key=lambda each: each.place)

    def rank(entry: _NoteLine) -> tuple[float, ...]:
        what = entry.annotation.what
        return isinstance(what, Mark), what.kind != "bad", -what.at

    def write(room: int) -> str:
        return listing(found, lambda each, width: _line(coverage, each, width), _more, room, rank)

    notes = sum(isinstance(each.annotation.what, Note) for each in found)
    return [FlexibleBlock(write, 3 + min(notes, 16), 8000)] if found else []


def _more(rest: Sequence[_NoteLine]) -> str:
    marks = sum(isinstance(each.annotation.what, Mark) for each in rest)
    counts = {"more note": len(rest) - marks, "more mark": marks}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _line(coverage: Coverage, entry: _NoteLine, width: int) -> str:
    (what, row, _, label, excerpt), where = entry.annotation, coverage.at(entry.place.turn)
    excerpt = row.text if isinstance(row, Thought) else excerpt
    if isinstance(what, Mark):
        # A thought's number means nothing to someone who has only the summary.
        name = "" if isinstance(row, Thought) and what.target.row == "thought" else label.partition(" under ")[0]
        on = " ".join(filter(None, [phrase(name, 60), excerpt and coverage.opening(excerpt, min(width, 160))]))
        return f"{MARK_GLYPHS[what.kind]} **Private mark, {what.kind}**{where}: {on}"
    subject = _subject(entry.session, what, excerpt)
    on = (
        f" {'to' if what.kind == 'answer' else 'on'} {coverage.opening(subject, min(width // 2, 100))}"
        if subject
        else ""
    )
    name = _NOTE_LABELS.get(what.state, "{}").format(what.kind).capitalize()
    return f"**{name}**{where}{on}: {counted_phrase(what.text, width * 3 // 2)}"


def _subject(session: Session, note: Note, excerpt: str) -> str:
    question = session.remarks.get(note.question or 0)
    return question.text if isinstance(question, Question) else excerpt


def _is_told_elsewhere(what: Note | Mark) -> bool:
    """Whether it is a veto or the news of a rewind, which stand among what was dropped."""
    return isinstance(what, Note) and (what.kind == "veto" or what.rewind is not None)
