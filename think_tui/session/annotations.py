"""What the person added to a session, notes and marks alike, each with the row that it is on."""

from typing import NamedTuple

from think_tui.session.activity import ToolCall
from think_tui.session.captions import caption, describe
from think_tui.session.marks import Mark, Target
from think_tui.session.projection import Session
from think_tui.session.records import Note, Remark, Thought
from think_tui.text.display import shorten

_EXCERPT = 200


class Annotation(NamedTuple):
    """A note or a mark, the `row` that it is on, and the `thought` that is or holds that row.

    `label` names the row, as in "Edit under 9", and `excerpt` is its opening. A note on no thought has neither.
    """

    what: Note | Mark
    row: Thought | Remark | None
    thought: Thought | None
    label: str = ""
    excerpt: str = ""


def annotations(session: Session, with_private: bool = True) -> list[Annotation]:
    """Return the notes and marks in the order of their thoughts. Marks count as private."""
    found = [_of_note(session, each) for each in session.all(Note) if with_private or each.state != "private"]
    found += [_of_mark(session, *each) for each in standing_marks(session)] if with_private else []
    return sorted(found, key=lambda each: (each.thought.id if each.thought else 0, (each.row or each.what).at))


def standing_marks(session: Session) -> list[tuple[Mark, Thought | Remark]]:
    """Return each mark with its row, oldest first. One whose row is gone, such as a withdrawn note, is left out."""
    return [(each, row) for each in session.marks.values() if (row := record_of(session, each.target))]


def record_of(session: Session, target: Target) -> Thought | Remark | None:
    if target.row in ("thought", "branch"):
        return session.thoughts.get(target.id)
    remark = session.remarks.get(target.id)
    return None if remark is None or remark.is_gone else remark


def _of_note(session: Session, note: Note) -> Annotation:
    if thought := session.thoughts.get(note.on or 0):
        return Annotation(note, thought, thought, caption(thought), shorten(thought.text, _EXCERPT))
    return Annotation(note, None, session.thoughts.get(note.after))


def _of_mark(session: Session, mark: Mark, row: Thought | Remark) -> Annotation:
    if isinstance(row, Thought):
        label = f"Branch {shorten(row.branch or '', 40)}" if mark.target.row == "branch" else caption(row)
        return Annotation(mark, row, row, label, shorten(row.text, _EXCERPT))
    thought, told = session.thoughts.get(row.anchor), describe(row)
    label, text = f"Your {row.kind}" if isinstance(row, Note) else told.label, told.text
    if isinstance(row, ToolCall) and (step := session.story.steps.get(row.id)):
        text = step.subject or text
        if mark.target.row == "struggle" and step.struggle:
            label, text = "Struggle", step.struggle.name
        elif mark.target.row == "reads":
            label = "Reads"
    return Annotation(
        mark, row, thought, label + (f" under {thought.number}" if thought else ""), shorten(text, _EXCERPT)
    )
