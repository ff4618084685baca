"""The full-screen views."""

from collections.abc import Callable
from dataclasses import replace

from rich.segment import Segment

from think_tui.errors import ThinkError
from think_tui.session.activity import ToolCall
from think_tui.session.records import Branch
from think_tui.text.display import counted, one_line
from think_tui.ui.context import Context
from think_tui.ui.render.lines import StyledLine, spread
from think_tui.ui.render.page import TextPage
from think_tui.ui.state.marks import sessions_in

_WIDEST_TEXT = 110


def open(ui: Context) -> None:
    from think_tui.ui.render.details import title_of
    from think_tui.ui.screens.full_text import FullText

    if ui.main.active is ui.main.sessions:
        ui.main.activate(ui.main.thoughts)
    elif row := ui.navigation.row:
        session, item = ui.owner, row.item
        if not (isinstance(item, ToolCall) and item.link):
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
    from think_tui.ui.render.summary import draw_story_summary, draw_summary
    from think_tui.ui.screens.full_text import FullText

    session = ui.session
    linked = sessions_in(ui.navigation.outline)[1:] if ui.navigation.outline else []

    def draw(width: int) -> list[StyledLine]:
        page = TextPage(ui.styles, min(width, _WIDEST_TEXT))
        if session.conversation:
            draw_story_summary(page, session, ui.keymap, linked)
        else:
            draw_summary(page, session, ui.settings.stages)
        return page.lines

    ui.show(FullText((f"Summary: {session.title}", draw)))


def changes(ui: Context) -> None:
    from think_tui.session.outcome import file_histories
    from think_tui.ui.screens.changes import Changes

    session, row, thought = ui.session, ui.navigation.row, ui.navigation.thought
    if not file_histories(session):
        ui.flash("No edit is recorded here." if session.conversation else "Only a followed conversation records edits.")
        return
    calls = session.on(thought.id, ToolCall) if thought and ui.owner is session else []
    if row and isinstance(row.item, ToolCall) and (own := session.story.steps.get(row.item.id)) and own.files:
        calls = [row.item]
    steps = (session.story.steps.get(call.id) for call in calls)
    ui.show(Changes(session, [step for step in steps if step and step.kind == "edit" and step.files]))


def compare(ui: Context) -> None:
    from think_tui.ui.render.details import title_of
    from think_tui.ui.screens.full_text import FullText
    from think_tui.ui.screens.picker import Picker

    session, thought = ui.owner, ui.navigation.thought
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
