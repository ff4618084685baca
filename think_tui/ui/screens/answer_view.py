"""What the main screen draws of an answer: the whole, a file's net diff, and its start beside the tree."""

from rich.segment import Segment

from think_tui.session.changes import Change
from think_tui.session.projection import Session
from think_tui.text.display import counted
from think_tui.ui.context import Context
from think_tui.ui.render.lines import StyledLine
from think_tui.ui.render.page import TextPage
from think_tui.ui.state.conversation_outline import ConversationOutline
from think_tui.ui.state.marks import sessions_in
from think_tui.ui.widgets.answer import Drawn

_WIDEST = 110
_FEWEST_FILES, _MOST_FILES = 4, 12
_LEAST_ROOM_FOR_STANDING = 8
_MOST_DIFF_LINES = 200


def whole(ui: Context, width: int, height: int) -> Drawn:
    from think_tui.ui.render.answer import AnswerPage

    outline = ui.navigation.outline
    if outline is None or not ui.navigation.shows_answer:
        return [], []
    if ui.is_half_read:
        told = f"Reading the log… {counted(outline.session.steps, 'step')} so far."
        return [[Segment(told, ui.styles.muted)]], []
    page = TextPage(ui.styles, min(width, _WIDEST))
    answer = AnswerPage(page, outline.session, ui.costs, sessions_in(outline)[1:])
    forks = outline.forks.links.values() if isinstance(outline, ConversationOutline) else ()
    answer.draw(max(_FEWEST_FILES, min(_MOST_FILES, height // 4)), forks)
    return page.lines, answer.stops


def standing(ui: Context, width: int, most_lines: int) -> list[StyledLine]:
    """The verdict and the first files, for the room that a wide screen's detail pane has left."""
    from think_tui.ui.render.answer import AnswerPage

    session, view = ui.navigation.session, ui.navigation
    if not (session and session.story.steps) or view.shows_answer or ui.is_half_read:
        return []
    if most_lines < _LEAST_ROOM_FOR_STANDING:
        return []
    page = TextPage(ui.styles, width)
    page.heading("How it stands")
    AnswerPage(page, session, ui.costs).draw_standing(min(_MOST_FILES, most_lines // 4))
    return page.lines if len(page.lines) <= most_lines else []


def draw_net_diff(ui: Context, session: Session, change: Change, page: TextPage) -> None:
    from think_tui.ui.render.changes import net_pieces_of, piece_lines

    for at, piece in enumerate(net_pieces_of(session, change)):
        piece = piece._replace(hunk=piece.hunk[:_MOST_DIFF_LINES])
        page.lines += piece_lines(session, piece, ui.styles, page.width, not at)
        if len(page.lines) >= _MOST_DIFF_LINES:
            page.text(f"{ui.keymap.label('open')} shows the rest", ui.styles.muted)
            break
