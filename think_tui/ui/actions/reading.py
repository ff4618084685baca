"""The full-screen views."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from rich.segment import Segment

from think_tui.errors import ThinkError
from think_tui.session.records import Branch, ToolCall
from think_tui.text.display import counted, one_line
from think_tui.ui.render.details import title_of
from think_tui.ui.render.lines import Line, spread
from think_tui.ui.render.page import Page
from think_tui.ui.render.summary import draw_summary
from think_tui.ui.screens.full_text import FullText
from think_tui.ui.screens.picker import Picker

if TYPE_CHECKING:
    from think_tui.ui.app import ThinkApp

_WIDEST_TEXT = 110


def open(ui: "ThinkApp") -> None:
    if ui.main.active is ui.main.sessions:
        ui.main.activate(ui.main.thoughts)
    elif row := ui.view.row:
        session, item = ui.session, row.item
        if not (isinstance(item, ToolCall) and item.link):
            ui.view.move_to(ui.view.index)
            ui.show(
                FullText((title_of(session, item), lambda width: ui.details(session, item, min(width, _WIDEST_TEXT))))
            )
        elif item.link in ui.feed.listings:
            ui.view.open(item.link)
        else:
            raise ThinkError("That session is not in this store.")


def summary(ui: "ThinkApp") -> None:
    session = ui.session

    def draw(width: int) -> list[Line]:
        page = Page(ui.look, min(width, _WIDEST_TEXT))
        draw_summary(page, session, ui.settings.stages)
        return page.lines

    ui.show(FullText((f"Summary: {session.title}", draw)))


def compare(ui: "ThinkApp") -> None:
    session, thought = ui.session, ui.view.thought
    own = session.branches[thought.branch if thought else None]
    others = [each for each in session.branches.values() if each is not own and each.thoughts]
    others.sort(key=lambda each: (each.name is None, each.fork != own.fork))

    def side(branch: Branch, other: Branch) -> tuple[str, Callable[[int], list[Line]]]:
        """From where the two part, or from the fork itself if nothing follows it."""
        if other.fork in branch.thoughts:
            at = branch.thoughts.index(other.fork)
            branch = replace(branch, thoughts=branch.thoughts[at + 1 :] or branch.thoughts[at:])
        return title_of(session, branch), lambda width: ui.details(session, branch, width, whole_branch=True)

    def show(other: Branch) -> None:
        ui.show(FullText(side(own, other), side(other, own)))

    def find(query: str) -> list[Branch]:
        return [each for each in others if query.casefold() in title_of(session, each).casefold()]

    def draw(branch: Branch, width: int) -> list[Line]:
        steps = Segment(counted(len(branch.thoughts), "step") + " ", ui.look.muted)
        return [spread([Segment(one_line(title_of(session, branch)), ui.look.text)], [steps], width)]

    if not others:
        ui.main.flash("This session has no other branch to compare with.")
    elif len(others) == 1:
        show(others[0])
    else:
        ui.show(Picker(f"Compare {title_of(session, own)} with", "Filter branches", find, draw, show, verb="compare"))
