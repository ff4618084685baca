"""Jumping by turn and by event."""

from think_tui.errors import ThinkError
from think_tui.session import receipts
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.marks import Target
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Extension, Note, Nudge, Question, Thought
from think_tui.session.turns import Step, Struggle
from think_tui.ui.context import Context
from think_tui.ui.state.items import dead_end_of
from think_tui.ui.state.marks import MarkedRows
from think_tui.ui.state.outline import Row


def _to_turn(ui: Context, direction: int) -> None:
    view = ui.navigation
    rows = view.outline.rows if view.outline else []
    for at in range(view.index + direction, len(rows) if direction > 0 else -1, direction):
        if isinstance(item := rows[at].item, Thought) and item.kind == "prompt":
            view.move_to(at)
            return
    ui.flash(f"No turn {'below' if direction > 0 else 'above'}.")


def next_turn(ui: Context) -> None:
    _to_turn(ui, 1)


def previous_turn(ui: Context) -> None:
    _to_turn(ui, -1)


def _is_a_real_failure(step: Step) -> bool:
    """Whether a check or a command failed. A read, a search or an edit that missed is a slip, which the agent mends."""
    return step.check == "failed" or (step.has_failed and step.kind == "command" and not step.waits)


def _is_event(session: Session, row: Row) -> bool:
    item = row.item
    if isinstance(item, ToolCall):
        step = session.story.steps[item.id]
        if item.id in receipts.stopped_calls(session):
            return True
        return _is_a_real_failure(step) or item.state == "refused" or dead_end_of(session, step) is not None
    if isinstance(item, Notice):
        return item.id in (row.session or session).story.stops
    if isinstance(item, DeadEnd):
        return not item.is_gone and item.note is None
    if isinstance(item, Note | Nudge | Question):
        return not item.is_gone
    return isinstance(item, Extension) and item.is_open_critique


def _to_event(ui: Context, direction: int) -> None:
    view, session = ui.navigation, ui.session
    if view.outline is None or view.row is None:
        return
    outline, here, first_new = view.outline, view.row.key, view.unseen_rows.first if view.unseen_rows else None
    # A conversation opens at its end, so the first unseen row is above the cursor.
    above = outline.beyond(here, -1) if first_new and direction > 0 else ()
    if (found := next((row for row in above if row.key == first_new), None)) is None:
        rows, marked = outline.beyond(here, direction), MarkedRows(outline).on
        found = next(
            (row for row in rows if row.key == first_new or row.item in marked or _is_event(session, row)), None
        )
    if found:
        view.go_to(found.item)
    else:
        ui.flash(f"Nothing more to look at {'below' if direction > 0 else 'above'}.")


def next_event(ui: Context) -> None:
    _to_event(ui, 1)


def previous_event(ui: Context) -> None:
    _to_event(ui, -1)


def earlier_error(ui: Context) -> None:
    """Go to where the error under the cursor came up before."""
    session, item = ui.owner, ui.navigation.row and ui.navigation.row.item
    steps = item.checks if isinstance(item, Struggle) else []
    steps = [session.story.steps[item.id]] if isinstance(item, ToolCall) else steps
    if not any(each.has_failed for each in steps):
        raise ThinkError("This row has no error.")
    if (found := next(filter(None, (ui.earlier_errors.of(session, each) for each in steps)), None)) is None:
        raise ThinkError("No earlier conversation of this project is known to have had this error.")
    ui.navigation.open_row(found.session, Target("remark", found.call))


def what_followed(ui: Context) -> None:
    """Go to what the agent did after a delivered note.

    That is the note under the cursor, else the last delivered one on this thought, else the session's last.
    """
    session, view = ui.owner, ui.navigation
    here = [view.row.item] if view.row and isinstance(view.row.item, Note) else []
    near = [*session.all(Note), *(session.on(view.thought.id, Note) if view.thought else ())]
    notes = here or [each for each in near if each.state == "delivered"]
    if not notes or notes[-1].state != "delivered":
        raise ThinkError("That note has not reached the model." if notes else "No note has reached the model yet.")
    found = receipts.what_followed(session, notes[-1], 8)
    if session is not ui.session:
        found = sorted([*found, *receipts.what_followed(session, notes[-1], 8, ui.session)], key=lambda each: each.at)
    if target := next((each for each in found if view.outline and view.outline.row_of(each)), None):
        view.go_to(target)
    else:
        ui.flash("Nothing has followed that note yet.")
