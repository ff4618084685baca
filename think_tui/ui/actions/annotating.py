"""Marking rows, and the list of notes and marks."""

from think_tui.errors import ThinkError
from think_tui.session.marks import MARK_GLYPHS, MarkKind
from think_tui.store import marks
from think_tui.ui.context import Context
from think_tui.ui.state.held import in_focus
from think_tui.ui.state.items import ForkLink
from think_tui.ui.state.marks import MarkedRows, targets_of

_NEXT: dict[MarkKind | None, MarkKind | None] = {None: "bookmark", "bookmark": "good", "good": "bad", "bad": None}


def mark(ui: Context) -> None:
    view, row = ui.navigation, ui.navigation.row
    if view.outline and (held := in_focus(view, ui.main.thoughts.held)):
        row = view.outline.row_of(held.logged) if held.logged else None
        if row is None:
            raise ThinkError("That call has no row to mark yet.")
    if view.outline is None or row is None or isinstance(row.item, ForkLink):
        raise ThinkError("There is no row to mark.")
    # The next press must find the same row, whatever the agent writes meanwhile.
    if row is view.row:
        view.move_to(view.index)
    else:
        view.go_to(row.item)
    session, before = MarkedRows(view.outline).on.get(row.item, (row.session or ui.session, None))
    kind = _NEXT[before.kind if before else None]
    marks.put(ui.repository, session.id, before.target if before else targets_of(session, row.item)[0], kind)
    if kind is None:
        ui.flash("Mark cleared.")
    else:
        again = f" {key} again: {_NEXT[kind] or 'clear'}." if (key := ui.keymap.label("mark")) else ""
        ui.flash(f"{MARK_GLYPHS[kind]} {kind.capitalize()}, never sent.{again}")


def annotations(ui: Context) -> None:
    from think_tui.ui.screens.annotations import Annotations

    ui.show(Annotations())
