"""Moving, folding and jumping."""

from typing import TYPE_CHECKING

from think_tui.session.records import Branch, Thought, ToolCall
from think_tui.ui.screens.base import FAR, distance
from think_tui.ui.state.outline import Foldable

if TYPE_CHECKING:
    from think_tui.ui.app import ThinkApp


def _move(ui: "ThinkApp", action: str) -> None:
    main, view = ui.main, ui.view
    if view.session is None:
        main.welcome.move(distance(action, main.welcome.size.height))
    elif main.active is main.detail:
        main.detail.move(distance(action, main.detail.size.height))
    elif main.active is main.sessions:
        step_through_sessions(ui, distance(action, main.sessions.page))
    elif view.playback and action in ("first", "latest"):
        view.play(distance(action, 0))
    elif action == "latest":
        view.follow()
    else:
        view.move_to(view.index + distance(action, len(set(main.thoughts.shown))))


def step_through_sessions(ui: "ThinkApp", by: int) -> None:
    listings, place = ui.feed.ordered, ui.feed.place_of(ui.session.id) or 0
    if (target := max(0, min(place + by, len(listings) - 1))) != place:
        ui.view.open(listings[target].id)


def down(ui: "ThinkApp") -> None:
    _move(ui, "down")


def up(ui: "ThinkApp") -> None:
    _move(ui, "up")


def page_down(ui: "ThinkApp") -> None:
    _move(ui, "page_down")


def page_up(ui: "ThinkApp") -> None:
    _move(ui, "page_up")


def first(ui: "ThinkApp") -> None:
    _move(ui, "first")


def latest(ui: "ThinkApp") -> None:
    _move(ui, "latest")


def _foldables(ui: "ThinkApp") -> list[Foldable]:
    """What can be folded at the cursor, from the inside out."""
    row, thought = ui.view.row, ui.view.thought
    if row is None:
        return []
    own: list[Foldable] = [row.item] if isinstance(row.item, Branch) else []
    if thought and not own and ui.session.on(thought.id, ToolCall):
        own = [thought]
    return [*own, *reversed(row.within)]


def _set_fold(ui: "ThinkApp", item: Foldable | None, folded: bool) -> None:
    if item and ui.view.outline:
        ui.view.go_to(item)
        ui.view.outline.fold(item, folded)


def fold(ui: "ThinkApp") -> None:
    if outline := ui.view.outline:
        _set_fold(ui, next((each for each in _foldables(ui) if not outline.is_folded(each)), None), True)


def unfold(ui: "ThinkApp") -> None:
    if outline := ui.view.outline:
        _set_fold(ui, next((each for each in _foldables(ui) if outline.is_folded(each)), None), False)


def toggle(ui: "ThinkApp") -> None:
    if (outline := ui.view.outline) and (found := _foldables(ui)):
        _set_fold(ui, found[0], not outline.is_folded(found[0]))


def fold_all(ui: "ThinkApp") -> None:
    if ui.view.outline:
        ui.view.outline.fold_all()


def _to_branch(ui: "ThinkApp", direction: int) -> None:
    rows = ui.view.outline.rows if ui.view.outline else []
    places = range(ui.view.index + direction, len(rows) if direction > 0 else -1, direction)
    if (found := next((at for at in places if isinstance(rows[at].item, Branch)), None)) is None:
        ui.main.flash(f"No branch {'below' if direction > 0 else 'above'}.")
    else:
        ui.view.move_to(found)


def next_branch(ui: "ThinkApp") -> None:
    _to_branch(ui, 1)


def previous_branch(ui: "ThinkApp") -> None:
    _to_branch(ui, -1)


def revision(ui: "ThinkApp") -> None:
    """Back along a chain of revisions, and from the original to the newest."""
    session, thought = ui.session, ui.view.thought
    target = thought.revises if thought else None
    if isinstance(thought, Thought) and target is None and (target := session.revised_by.get(thought.id)):
        while target in session.revised_by:
            target = session.revised_by[target]
    if target:
        ui.view.go_to(session.thoughts[target])
    else:
        ui.main.flash("This thought has no revision, and revises none.")


def winning(ui: "ThinkApp") -> None:
    if ui.view.outline:
        ui.view.outline.show_winning_only(not ui.view.is_winning_only)


def next_pane(ui: "ThinkApp") -> None:
    panes = ui.main.panes
    ui.main.activate(panes[(panes.index(ui.main.active) + 1) % len(panes)])


def back(ui: "ThinkApp") -> None:
    if ui.main.active is not ui.main.thoughts:
        ui.main.activate(ui.main.thoughts)
    elif ui.view.is_winning_only:
        winning(ui)
    elif ui.view.playback:
        playback(ui)


def playback(ui: "ThinkApp") -> None:
    if ui.view.playback:
        ui.view.open(ui.session.id)
    else:
        ui.view.play(1)


def step_back(ui: "ThinkApp") -> None:
    """Outside playback, it starts one from the end."""
    if ui.view.playback is None:
        ui.view.play(FAR)
    if ui.view.playback:
        ui.view.play(ui.view.playback.position - 1)
