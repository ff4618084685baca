"""Moving the cursor, folding, and playback."""

from think_tui.session.records import Branch, Thought
from think_tui.session.turns import Struggle
from think_tui.ui.context import Context
from think_tui.ui.screens.base import FAR, distance
from think_tui.ui.state.items import ForkLink, Item


def _move(ui: Context, action: str) -> None:
    main, view = ui.main, ui.navigation
    if view.session is None:
        main.welcome.move(distance(action, main.welcome.size.height))
    elif main.active is main.detail:
        main.detail.move(distance(action, main.detail.size.height))
    elif main.active is main.sessions:
        step_through_sessions(ui, distance(action, main.sessions.page))
    elif view.shows_answer and action != "latest":
        view.keeps_answer = True
        main.answer.move(distance(action, main.answer.size.height // 2))
    elif view.playback and action in ("first", "latest"):
        view.play(distance(action, 0))
    elif action == "latest":
        view.follow()
    else:
        view.move_to(view.index + distance(action, len(set(main.thoughts.shown))))


def step_through_sessions(ui: Context, by: int) -> None:
    listings, place = ui.overview.ordered, ui.overview.place_of(ui.session.id) or 0
    if (target := max(0, min(place + by, len(listings) - 1))) != place:
        ui.navigation.open(listings[target].id)


def down(ui: Context) -> None:
    _move(ui, "down")


def up(ui: Context) -> None:
    _move(ui, "up")


def page_down(ui: Context) -> None:
    _move(ui, "page_down")


def page_up(ui: Context) -> None:
    _move(ui, "page_up")


def first(ui: Context) -> None:
    _move(ui, "first")


def latest(ui: Context) -> None:
    _move(ui, "latest")


def _foldables(ui: Context) -> list[Item]:
    outline, row = ui.navigation.outline, ui.navigation.row
    return outline.foldables(row) if outline and row else []


def _set_fold(ui: Context, item: Item | None, folded: bool) -> None:
    if item and ui.navigation.outline:
        ui.navigation.go_to(item)
        ui.navigation.outline.fold(item, folded)


def fold(ui: Context) -> None:
    if outline := ui.navigation.outline:
        _set_fold(ui, next((each for each in _foldables(ui) if not outline.is_folded(each)), None), True)


def unfold(ui: Context) -> None:
    if outline := ui.navigation.outline:
        _set_fold(ui, next((each for each in _foldables(ui) if outline.is_folded(each)), None), False)


def toggle(ui: Context) -> None:
    if (outline := ui.navigation.outline) and (found := _foldables(ui)):
        _set_fold(ui, found[0], not outline.is_folded(found[0]))


def fold_all(ui: Context) -> None:
    if ui.navigation.outline:
        ui.navigation.outline.fold_all()


def _to_branch(ui: Context, direction: int) -> None:
    rows = ui.navigation.outline.rows if ui.navigation.outline else []
    places = range(ui.navigation.index + direction, len(rows) if direction > 0 else -1, direction)
    if (found := next((at for at in places if isinstance(rows[at].item, Branch | Struggle | ForkLink)), None)) is None:
        ui.flash(f"No branch {'below' if direction > 0 else 'above'}.")
    else:
        ui.navigation.move_to(found)


def next_branch(ui: Context) -> None:
    _to_branch(ui, 1)


def previous_branch(ui: Context) -> None:
    _to_branch(ui, -1)


def revision(ui: Context) -> None:
    """Go to the thought that this one revises, or from an original to its newest revision."""
    session, thought = ui.owner, ui.navigation.thought
    target = thought.revises if thought else None
    if isinstance(thought, Thought) and target is None and (target := session.revised_by.get(thought.id)):
        while target in session.revised_by:
            target = session.revised_by[target]
    if target:
        ui.navigation.go_to(session.thoughts[target])
    else:
        ui.flash("This thought has no revision, and revises none.")


def winning(ui: Context) -> None:
    if ui.navigation.outline:
        ui.navigation.outline.show_winning_only(not ui.navigation.is_winning_only)


def next_pane(ui: Context) -> None:
    panes = ui.main.panes
    ui.main.activate(panes[(panes.index(ui.main.active) + 1) % len(panes)])


def back(ui: Context) -> None:
    if ui.main.active is not ui.main.thoughts:
        ui.main.activate(ui.main.thoughts)
    elif ui.navigation.shows_answer:
        ui.navigation.shows_answer = False
    elif ui.navigation.is_winning_only:
        winning(ui)
    elif ui.navigation.playback:
        playback(ui)


def playback(ui: Context) -> None:
    if ui.navigation.playback:
        ui.navigation.open(ui.session.id)
    else:
        ui.navigation.play_from_cursor()


def step_back(ui: Context) -> None:
    """Go one event back in playback, starting a playback at the end if none is running."""
    if ui.navigation.playback is None:
        ui.navigation.play(FAR)
    if ui.navigation.playback:
        ui.navigation.play(ui.navigation.playback.position - 1)
