"""What the border of the tree says: whose session this is, and how it stands."""

import ntpath

from rich.cells import cell_len
from rich.segment import Segment

from think_tui.clients.registry import client_logged_as
from think_tui.costs.cost import Cost
from think_tui.session.blocks import TONE_GLYPHS
from think_tui.session.projection import Session
from think_tui.text.display import counted, one_line, rounded
from think_tui.ui.render.lines import StyledLine, fitted
from think_tui.ui.render.styles import Styles


def client_and_place(session: Session, room: int) -> str:
    """The client and the place of a session, such as `CLIENT · shop@fix-cart`, or as much of that as fits."""
    client = client_logged_as(session.client)
    name, project = client.name if client else session.client, ntpath.basename(session.directory or "")
    place = f"{project}@{branch}" if (branch := session.story.git_branch) else project
    choices = (one_line(" · ".join(filter(None, each))) for each in ((name, place), (name, project), (name,)))
    return next((each for each in choices if cell_len(each) <= room), "")


def progress_line(session: Session, cost: Cost, is_half_read: bool, styles: Styles, room: int) -> StyledLine:
    """A conversation's steps, verdict, plan, tokens and cost, as far as they fit."""
    story = session.story
    if is_half_read:
        checks = [Segment("reading…", styles.muted)]
    else:
        verdict = story.work.verdict
        checks = [Segment(f"{TONE_GLYPHS[verdict.tone]} {verdict.label}", styles.tone(verdict.tone))]
        checks *= bool(verdict.label)
    plan = f"plan {sum(each.state == 'done' for each in story.plan)} of {len(story.plan)}"
    tokens = story.tokens.input + story.tokens.output if story.tokens else 0
    parts: list[tuple[int, StyledLine]] = [
        (1, [Segment(counted(session.own_steps, "step"))] * bool(session.own_steps)),
        (4, checks),
        (3, [Segment(plan)] * bool(story.plan)),
        (0 if cost.brief else 2, [Segment(f"{rounded(tokens)} tokens")] * bool(tokens)),
        (2, [Segment(cost.brief)] * bool(cost.brief)),
    ]
    return fitted(parts, room, Segment(" · "))
