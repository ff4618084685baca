"""The summary view of a thinking session."""

from collections.abc import Sequence
from itertools import groupby

from think_tui.session.blocks import Cell, Meter, Toned, items, prose, table
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Note, Nudge
from think_tui.session.summary import summarise
from think_tui.session.winning_path import conclusion, standing
from think_tui.text.display import counted
from think_tui.ui.render.blocks import draw_blocks
from think_tui.ui.render.lines import duration, sparkline
from think_tui.ui.render.page import TextPage

_MOST_ROWS = 100


def draw_summary(page: TextPage, session: Session, stages: Sequence[str]) -> None:
    summary = summarise(session, stages)
    counts = [
        counted(session.steps, "thought"),
        counted(len(summary["branches"]), "branch", "branches"),
        counted(summary["revisions"], "revision"),
        counted(len(session.all(DeadEnd)), "dead end"),
        counted(len(session.all(Nudge)), "nudge"),
        counted(len(session.all(Note)), "note"),
    ]
    page.text(f"{', '.join(counts)}, in {duration(session.updated - session.created)}.")
    page.text(" · ".join(filter(None, (session.id, session.client, session.directory))), page.styles.muted)
    if session.confidences:
        page.heading("Confidence")
        course = session.confidences
        page.text(f"{course[0]} {sparkline(course, page.width - 6)} {course[-1]}", page.styles.accent)
    runs = [
        (stage, [each["number"] for each in run])
        for stage, run in groupby(summary["timeline"], lambda each: each["stage"])
    ]
    timeline: list[list[Cell]] = [
        [f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else str(numbers[0]), stage or "no stage"]
        for stage, numbers in runs
    ]
    branches = [
        Toned(
            f"{name}: {standing(session, branch)}, {counted(len(branch.thoughts), 'step')}",
            "bad" if branch.thoughts[-1] in session.dead else "plain",
        )
        for name, branch in session.branches.items()
        if name is not None
    ]
    blocks = [
        prose("Conclusion", conclusion(session)),
        table("Stages", ["", ""], _bars(dict.fromkeys(stages, 0) | summary["stages"]) if summary["stages"] else []),
        table("Timeline", ["Thoughts", "Stage"], timeline[:_MOST_ROWS] if summary["stages"] else []),
        table("Tags", ["", ""], _bars({each["tag"]: each["count"] for each in summary["topTags"]})),
        items("Branches", branches[:_MOST_ROWS]),
    ]
    draw_blocks(page, filter(None, blocks))


def _bars(counts: dict[str, int]) -> list[list[Cell]]:
    most = max(counts.values(), default=1)
    return [[name, Meter(count / most, str(count))] for name, count in list(counts.items())[:_MOST_ROWS]]
