"""The full-screen views."""

from collections.abc import Callable
from dataclasses import replace

from rich.segment import Segment

from think_tui.errors import ThinkError
from think_tui.session.activity import ToolCall
from think_tui.session.changes import Change
from think_tui.session.records import Branch
from think_tui.session.turns import Struggle
from think_tui.text.display import counted, one_line
from think_tui.ui.actions.forking import compare_attempts
from think_tui.ui.context import Context
from think_tui.ui.render.lines import StyledLine, spread
from think_tui.ui.render.page import TextPage
from think_tui.ui.state.items import ForkLink

_WIDEST_TEXT = 110


def open(ui: Context) -> None:
    from think_tui.ui.render.details import title_of
    from think_tui.ui.screens.full_text import FullText

    if ui.main.active is ui.main.sessions:
        ui.main.activate(ui.main.thoughts)
    elif ui.navigation.shows_answer:
        if isinstance(target := ui.main.answer.target, Change):
            changes(ui)
        elif target:
            # A struggle may have no row of its own.
            ui.navigation.go_to(target.checks[0].call if isinstance(target, Struggle) else target)
    elif row := ui.navigation.row:
        session, item = ui.owner, row.item
        if isinstance(item, ForkLink):
            ui.navigation.open(item.listing.id)
        elif not (isinstance(item, ToolCall) and item.link):
            ui.navigation.move_to(ui.navigation.index)
            ui.show(
                FullText(
                    (
                        title_of(session, item),
                        lambda width: ui.details(session, item, min(width, _WIDEST_TEXT), is_whole=True),
                    )
                )
            )
        elif item.link in ui.overview.listings:
            ui.navigation.open(item.link)
        else:
            raise ThinkError("That session is not in this store.")


def summary(ui: Context) -> None:
    from think_tui.ui.render.summary import draw_summary
    from think_tui.ui.screens.full_text import FullText

    session, view = ui.session, ui.navigation

    def draw(width: int) -> list[StyledLine]:
        page = TextPage(ui.styles, min(width, _WIDEST_TEXT))
        draw_summary(page, session, ui.settings.stages)
        return page.lines

    if session.conversation:
        view.shows_answer, view.keeps_answer = not view.shows_answer, True
        ui.main.activate(ui.main.thoughts)
    else:
        ui.show(FullText((f"Summary: {session.title}", draw)))


def changes(ui: Context) -> None:
    from think_tui.session.outcome import file_histories
    from think_tui.ui.screens.changes import Changes

    session, row, thought = ui.session, ui.navigation.row, ui.navigation.thought
    if not (session.changes() or file_histories(session)):
        ui.flash("The log shows no change." if session.conversation else "Only a followed conversation records edits.")
        return
    if ui.navigation.shows_answer:
        target = ui.main.answer.target
        ui.show(Changes(session, [], target.path if isinstance(target, Change) else None))
        return
    calls = session.on(thought.id, ToolCall) if thought and ui.owner is session else []
    own = session.story.steps.get(row.item.id) if row and isinstance(row.item, ToolCall) else None
    if own and (own.files or own.has_changed_files):
        calls = [own.call]
    steps = (session.story.steps.get(call.id) for call in calls)
    ui.show(Changes(session, [step for step in steps if step and (step.files or step.has_changed_files)]))


def compare(ui: Context) -> None:
    from think_tui.ui.render.details import title_of
    from think_tui.ui.screens.full_text import FullText
    from think_tui.ui.screens.picker import Picker

    session, thought = ui.owner, ui.navigation.thought
    is_on_a_branch = not ui.navigation.shows_answer and thought is not None and thought.branch is not None
    if session.conversation and not is_on_a_branch and compare_attempts(ui):
        return
    ui.navigation.shows_answer = False
    own = session.branches[thought.branch if thought else None]
    others = [each for each in session.branches.values() if each is not own and each.thoughts]
    others.sort(key=lambda each: (each.name is None, each.fork != own.fork))

    def side(branch: Branch, other: Branch) -> tuple[str, Callable[[int], list[StyledLine]]]:
        """The title and drawing of one side of a comparison, from where the two branches part."""
        if other.fork in branch.thoughts:
            at = branch.thoughts.index(other.fork)
            branch = replace(branch, thoughts=branch.thoughts[at + 1 :] or branch.thoughts[at:])
        return title_of(session, branch), lambda width: ui.details(session, branch, width, whole_branch=True)

    def show(other: Branch) -> None:
        ui.show(FullText(side(own, other), side(other, own)))

    def find(query: str) -> list[Branch]:
        return [each for each in others if query.casefold() in title_of(session, each).casefold()]

    def draw(branch: Branch, width: int) -> list[StyledLine]:
        steps = Segment(counted(len(branch.thoughts), "step") + " ", ui.styles.muted)
        return [spread([Segment(one_line(title_of(session, branch)), ui.styles.text)], [steps], width)]

    if not others:
        ui.flash("This session has no other branch to compare with.")
    elif len(others) == 1:
        show(others[0])
    else:
        ui.show(Picker(f"Compare {title_of(session, own)} with", "Filter branches", find, draw, show, verb="compare"))
