"""Opening a project's stats, and its breakpoints and lessons with a new one suggested from the row at the cursor."""

import os
import re
from functools import partial

from think_tui.config.project import ProjectPlace
from think_tui.errors import ThinkError
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.captions import culprit_in_a_sentence
from think_tui.session.projection import Session
from think_tui.session.records import Branch, DeadEnd, Note, Nudge, Thought
from think_tui.session.turns import Step, Struggle
from think_tui.store import places
from think_tui.store.breakpoints import Breakpoint
from think_tui.text.display import one_line
from think_tui.ui.context import Context
from think_tui.ui.state.items import Item, Lookups, dead_end_of

_COMMAND_CHARS = 200
# A thought's first words, with their case and spacing, since a breakpoint looks for them in the raw text.
_FIRST_WORDS = re.compile(r"\w[^\s*]{0,39}(?: [^\s*]{1,40}){0,5}")


def stats(ui: Context) -> None:
    from think_tui.ui.screens.stats import StatsScreen

    ui.show(StatsScreen(_place(ui).project, ui.settings.all_projects))


def breakpoints(ui: Context) -> None:
    from think_tui.ui.screens.breakpoints import BreakpointList

    row = ui.navigation.row
    ui.show(BreakpointList(_place(ui), _breakpoint_for(ui.owner, row.item) if row else None))


def lessons(ui: Context) -> None:
    from think_tui.steering.lessons import add, remember_dead_end, remember_note, wording_of
    from think_tui.ui.screens.lessons import LessonList, SuggestedLesson

    row, offer = ui.navigation.row, None
    if row and isinstance(note := row.item, Note) and note.kind == "note":
        if note.state != "private":
            offer = SuggestedLesson("note", note.text, partial(remember_note, ui.repository, ui.owner.id, note.id))
    elif row and isinstance(row.item, ToolCall) and (step := ui.owner.story.steps[row.item.id]).bisected:
        text = culprit_in_a_sentence(step)
        offer = SuggestedLesson("finding", text, partial(add, ui.repository.db, _place(ui).project, text))
    elif row and (dead_end := _dead_end_at(ui.owner, row.item)):
        keep = partial(remember_dead_end, ui.repository, ui.owner.id, dead_end.id)
        offer = SuggestedLesson(
            "veto" if dead_end.source == "veto" else "dead end", wording_of(ui.owner, dead_end), keep
        )
    ui.show(LessonList(_place(ui).project, offer))


def remember(ui: Context, session: Session, note_id: int) -> None:
    """Keep a note as a lesson.

    A failure is only flashed: the note is written already, and a dialog left open would send it again.
    """
    from think_tui.steering.lessons import remember_note

    try:
        remember_note(ui.repository, session.id, note_id)
    except ThinkError as error:
        ui.flash(str(error))


def _place(ui: Context) -> ProjectPlace:
    session = ui.navigation.session
    return places.of(ui.repository.db, (session and session.directory) or os.getcwd())


def _breakpoint_for(session: Session, item: Item) -> Breakpoint | None:
    match item:
        case Nudge():
            return Breakpoint(rule=item.rule)
        case ToolCall():
            return _breakpoint_on(session.story.steps[item.id])
        case Lookups():
            return _breakpoint_on(item.steps[0])
        case Struggle():
            return _breakpoint_on(item.checks[0])
        case Thought() if item.kind != "prompt" and (words := _FIRST_WORDS.search(item.text[:2000])):
            return Breakpoint(thought=words[0].rstrip(".,:;"))
    return None


def _breakpoint_on(step: Step) -> Breakpoint:
    if step.kind == "edit" and step.paths:
        return Breakpoint(path=step.paths[0])
    if step.is_shell and step.subject.strip():
        return Breakpoint(command=one_line(step.subject)[:_COMMAND_CHARS])
    return Breakpoint(tool=step.call.tool)


def _dead_end_at(session: Session, item: Item) -> DeadEnd | None:
    match item:
        case DeadEnd():
            return item
        case Thought():
            return session.dead.get(item.id)
        case Branch() if item.name and item.thoughts:
            return session.dead.get(item.thoughts[-1])
        case ToolCall():
            return dead_end_of(session, session.story.steps[item.id]) or session.dead.get(item.anchor)
        case Note() | Notice():
            return next((each for each in session.all(DeadEnd) if item.id in (each.note, each.evidence)), None)
    return None
