"""Going back: forking or rewinding from a row, and comparing the attempts."""

from rich.segment import Segment

from think_tui.errors import SnapshotError, ThinkError
from think_tui.session.activity import ToolCall
from think_tui.session.attempts import point_of_fork, related_to, side_by_side
from think_tui.session.captions import culprit_in_a_sentence
from think_tui.session.points import END, START, Point, before_call, order_of, read_point
from think_tui.session.projection import Session
from think_tui.session.records import Branch, DeadEnd, Note, Remark, Thought
from think_tui.session.turns import Struggle
from think_tui.store import forks, session_list
from think_tui.store.session_list import Listing
from think_tui.text.display import one_line
from think_tui.ui.context import Context
from think_tui.ui.render.lines import StyledLine, spread
from think_tui.ui.render.page import TextPage
from think_tui.ui.state.items import ForkLink, Lookups, steps_in

_MOST_OFFERS = 4


def fork(ui: Context) -> None:
    from think_tui.snapshots.history import History
    from think_tui.travel.fork_point import where_it_was_made
    from think_tui.ui.screens.going_back import ForkDialog

    session, name = _conversation(ui), _point_at_cursor(ui)
    point = read_point(session, name)
    history = History.of(ui.repository.home, where_it_was_made(ui.repository, session, point)[0])
    ui.show(ForkDialog(session.id, name, _offers(session, point), has_snapshots=history is not None))


def rewind(ui: Context) -> None:
    from think_tui.ui.screens.going_back import GoingBack

    ui.show(GoingBack(_conversation(ui).id, _point_at_cursor(ui)))


def undo_rewind(ui: Context) -> None:
    from think_tui.ui.screens.going_back import GoingBack

    ui.show(GoingBack(_conversation(ui).id, None))


def _conversation(ui: Context) -> Session:
    if not ui.session.conversation:
        raise ThinkError("Only a followed conversation has files and a history to go back in.")
    return ui.repository.require(ui.session.id)


def _point_at_cursor(ui: Context) -> str:
    """The name of the point just before the cursor's row. For a remark, that is before its thought."""
    session, row = ui.session, ui.navigation.row
    item = ui.main.answer.target if ui.navigation.shows_answer else row and (row.call or row.item)
    if isinstance(item, Lookups | Struggle):
        item = steps_in(item)[0].call
    if isinstance(item, ForkLink):
        own = (each.prompt for each in session.story.turns if each.prompt and not each.is_inherited)
        item = next(own, None) if item.is_parent else item
    if isinstance(item, ForkLink):
        return item.listing.parent_point or END.name
    if isinstance(item, ToolCall) and item is session.remarks.get(item.id):
        return before_call(session, session.story.steps[item.id]).name
    if isinstance(item, DeadEnd) and (rewound := session.story.rewinds.get(item.evidence or 0)):
        return point_of_fork(session, rewound.point).name
    if isinstance(item, Branch | DeadEnd) and item.thoughts:
        item = session.thoughts.get(item.thoughts[0])
    elif isinstance(item, Remark) and (item := session.thoughts.get(item.anchor)) is None:
        return START.name
    is_own = isinstance(item, Thought) and item is session.thoughts.get(item.id)
    return str(item.number) if is_own and isinstance(item, Thought) else END.name


def _offers(session: Session, point: Point) -> list[str]:
    """The reasons of the vetoes and the findings of the bisects about what follows a point, the nearest first."""
    found = [
        (order_of(session, step), f"{culprit_in_a_sentence(step)} Do it another way.")
        for step in session.story.steps.values()
        if step.bisected
    ]
    for veto in (each for each in session.all(Note) if each.kind == "veto" and not each.rewind):
        if thought := session.thoughts.get(veto.anchor):
            # A veto of a call hangs on that call's thought.
            found.append(((thought.at, thought.id, point.order[2] if thought.id == point.order[1] else 0), veto.text))
    return list(dict.fromkeys(text for order, text in sorted(found) if order >= point.order))[:_MOST_OFFERS]


def compare_attempts(ui: Context) -> bool:
    """Set the conversation beside a fork, or beside its parent. Returns False if it has neither."""
    from think_tui.ui.screens.picker import Picker

    db, row = ui.repository.db, ui.navigation.row
    item = ui.main.answer.target if ui.navigation.shows_answer else row and row.item
    related = related_to(ui.session, lambda parent: forks.sessions_of(db, parent))
    others = (
        [item.listing]
        if isinstance(item, ForkLink)
        else [*filter(None, (session_list.find(db, each) for each in related))]
    )

    def find(query: str) -> list[Listing]:
        return [each for each in others if query.casefold() in each.title.casefold()]

    def draw(listing: Listing, width: int) -> list[StyledLine]:
        verdict = Segment(f"{listing.answer.marked_label} ", ui.styles.tone(listing.answer.tone))
        return [spread([Segment(one_line(listing.title), ui.styles.text)], [verdict], width)]

    if len(others) > 1:
        ui.show(
            Picker("Compare this attempt with", "Filter", find, draw, lambda each: _compare(ui, each), verb="compare")
        )
    elif others:
        _compare(ui, others[0])
    return bool(others)


def _compare(ui: Context, listing: Listing) -> None:
    from think_tui.ingest.seen_changes import read_snapshots
    from think_tui.snapshots.trees import TreeChange
    from think_tui.travel.results import between_results
    from think_tui.ui.render.forks import draw_comparison
    from think_tui.ui.screens.full_text import FullText

    own, other = (read_snapshots(ui.repository, each) for each in (ui.session.id, listing.id))
    # The original stands on the left, from whichever side the person has come.
    first, second = (other, own) if own.fork and own.fork.session == other.id else (own, other)
    attempts = side_by_side(first, second)
    try:
        between: list[TreeChange] | str = between_results(ui.repository.home, *attempts)
    except SnapshotError as error:
        between = str(error)

    def draw(width: int) -> list[StyledLine]:
        draw_comparison(page := TextPage(ui.styles, width), attempts, between)
        return page.lines

    ui.show(FullText(("Two attempts", draw)))
