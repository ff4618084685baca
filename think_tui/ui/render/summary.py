"""The summary view of a thinking session, and of a conversation."""

from collections.abc import Sequence
from heapq import merge
from itertools import groupby

from rich.text import Text

from think_tui.session.blocks import Cell, Meter, Toned, items, prose, table
from think_tui.session.captions import describe
from think_tui.session.outcome import Outcome, outcome_of
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Note, Nudge, Remark
from think_tui.session.summary import summarise
from think_tui.session.winning_path import conclusion, standing
from think_tui.text.display import counted, listed, shorten
from think_tui.ui.bindings import Bindings
from think_tui.ui.render import story_parts as parts
from think_tui.ui.render.blocks import draw_blocks
from think_tui.ui.render.lines import duration, sparkline
from think_tui.ui.render.page import TextPage

_MOST_ROWS = 100
_MOST_LISTED = 8
_MOST_PROMPTS = 200
_MOST_REMARKS = 30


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


def draw_story_summary(page: TextPage, session: Session, keymap: Bindings, linked: Sequence[Session] = ()) -> None:
    """Draw a conversation's summary, beginning with what was asked and how that stands.

    `linked` are the thinking sessions that the conversation shows.
    """
    outcome, styles = outcome_of(session), page.styles
    prompts, words = outcome.prompts, outcome.last_words
    ends = [*prompts[:1], *prompts[1:][-1:], *([words] if words else [])]
    parts.draw_said(page, sorted(ends, key=lambda each: each.id), 2)
    page.gap()
    parts.draw_verdict(page, outcome.verdict)
    page.text(_size(session, outcome), styles.muted)
    parts.draw_files(page, outcome.files, _MOST_LISTED, keymap.label("changes"))
    parts.draw_struggles(page, outcome.struggles, _MOST_LISTED)
    parts.draw_checks(page, outcome.checks, _MOST_LISTED)
    _remarks(page, "dead end", _among(session, outcome.dead_ends, linked, DeadEnd))
    _remarks(page, "nudge", _among(session, outcome.nudges, linked, Nudge))
    _remarks(page, "note", _among(session, outcome.notes, linked, Note))
    parts.draw_plan(page, outcome.plan)
    if words and len(words.text) > page.width * 3 // 2:
        page.heading(f"Last words, at {words.number}")
        page.prose(words.text)
    if len(prompts) > 2:
        page.heading(counted(len(prompts), "prompt"))
        parts.draw_said(page, prompts[:_MOST_PROMPTS], 2)
        parts.draw_more(page, len(prompts) - _MOST_PROMPTS)
    page.gap()
    if tokens := outcome.tokens:
        page.text(f"Tokens: {tokens.input:,} in ({tokens.cached:,} cached), {tokens.output:,} out", styles.muted)
    about = (session.id, session.client, session.directory, session.story.git_branch)
    page.text(" · ".join(filter(None, about)), styles.muted)


def _size(session: Session, outcome: Outcome) -> str:
    counts = [counted(len(outcome.prompts), "turn"), counted(session.steps, "step"), counted(outcome.calls, "call")]
    return " · ".join([*counts, parts.long_duration(outcome.seconds)])


def _among(
    session: Session, own: Sequence[Remark], linked: Sequence[Session], kind: type[Remark]
) -> list[tuple[Session, Remark]]:
    lists = ([(each, remark) for remark in each.all(kind)] for each in linked)
    return list(merge([(session, remark) for remark in own], *lists, key=lambda each: each[1].at))


def _remarks(page: TextPage, noun: str, remarks: Sequence[tuple[Session, Remark]]) -> None:
    if not remarks:
        return
    page.heading(counted(len(remarks), noun))
    rows = []
    for session, remark in remarks[-_MOST_REMARKS:]:
        told, thought = describe(remark), session.thoughts.get(remark.anchor)
        place = Text(str(thought.number) if thought else "", page.styles.muted, justify="right")
        label, text = told.label, told.text
        step = session.story.steps.get(remark.evidence or 0) if isinstance(remark, DeadEnd) else None
        if step and step.files:
            names = listed((each.path.rpartition("/")[2] for each in step.files), 3)
            label, text = (f"Refused, {names}", step.refusal) if step.refusal else (label, names)
        rows.append((place, Text.assemble((f"{label}: ", page.styles.muted), shorten(text, 240))))
    page.pairs(rows)
    parts.draw_more(page, len(remarks) - _MOST_REMARKS, ", earlier")
