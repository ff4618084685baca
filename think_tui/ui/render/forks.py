"""Forks on screen: a fork's row, its details, and two attempts side by side."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from think_tui.agents.activity import Activity
from think_tui.agents.wording import words_for
from think_tui.costs import parts
from think_tui.session.attempts import Attempt
from think_tui.session.blocks import TONE_GLYPHS
from think_tui.session.changes import total_in_words
from think_tui.text.display import counted, one_line, shorten
from think_tui.ui.bindings import Bindings
from think_tui.ui.render.lines import StyledLine, fitted, rough_duration
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.rows import RowContent
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.items import ForkLink

if TYPE_CHECKING:
    from think_tui.snapshots.trees import TreeChange

_MOST_FILES = 12
_MOST_DIFF_LINES = 3000


def link_text(link: ForkLink) -> str:
    listing = link.listing
    if link.is_parent:
        return f"forked from “{shorten(listing.title, 200)}”"
    return f"fork: “{shorten(listing.title, 200)}”" if listing.thoughts else "fork, with no step yet"


def link_content(link: ForkLink, activity: Activity, directory: str | None, styles: Styles, width: int) -> RowContent:
    listing, words = link.listing, words_for(activity)
    answer, is_busy = listing.answer, activity.state in ("held", "working") or activity.needs_person
    folder = "" if listing.directory == directory else shorten(os.path.basename(listing.directory or ""), 24)
    state = Segment(f"{words.glyph} {words.label}", styles.good if activity.condition == "working" else styles.doubt)
    parts: list[tuple[int, StyledLine]] = [
        (1, [Segment(folder, styles.muted)] * bool(folder)),
        (4 if activity.needs_person else 2, [state] * is_busy),
        (3, [Segment(answer.marked_label, styles.tone(answer.tone))] * bool(answer.label)),
    ]
    glyph = [Segment("├─", styles.faint), Segment("◂" if link.is_parent else "▸", styles.accent)]
    return RowContent(glyph, link_text(link), styles.accent, end=fitted(parts, max(14, width * 2 // 5), Segment("  ")))


def draw_link(page: TextPage, link: ForkLink, keymap: Bindings) -> None:
    listing, styles, answer = link.listing, page.styles, link.listing.answer
    page.text(listing.title, styles.strong)
    if answer.label:
        page.text(answer.marked_label, styles.tone(answer.tone))
    size = [counted(listing.thoughts, "step") + " of its own" * (not link.is_parent), counted(answer.files, "file")]
    page.text(" · ".join(filter(None, [*size, listing.id, listing.directory])), styles.muted)
    page.text(f"{keymap.label('open')} goes there, {keymap.label('compare')} compares the two", styles.accent)


def draw_comparison(page: TextPage, attempts: Sequence[Attempt], between: "Sequence[TreeChange] | str") -> None:
    """Draw two attempts in columns, and then what differs `between` their results, or why that is not known."""
    styles, grid = page.styles, Table.grid(padding=(0, 2), expand=True)
    grid.add_column(no_wrap=True, width=7)
    for _ in attempts:
        grid.add_column(ratio=1, overflow="fold")
    columns = [_column(each, styles) for each in attempts]
    for label in columns[0]:
        grid.add_row(Text(label, styles.muted), *(each[label] for each in columns))
    page.add(grid)
    page.heading("From the left result to the right")
    if isinstance(between, str) or not between:
        page.text(str(between or "They ended with the same files."), styles.muted)
    else:
        _draw_diff(page, between)


def _column(attempt: Attempt, styles: Styles) -> dict[str, Text]:
    verdict, changes, tokens, opening = attempt.work.verdict, attempt.changes, attempt.tokens, attempt.opening
    names = [one_line(each.path) for each in changes[:_MOST_FILES]] + ["…"] * (len(changes) > _MOST_FILES)
    label = f"{TONE_GLYPHS[verdict.tone]} {verdict.label}" if verdict.label else "no check"
    cost = parts.of_rows(attempt.session, attempt.rows).brief
    return {
        "": Text(one_line(attempt.role) + " (rewound)" * attempt.is_rewound, styles.strong),
        "Began": Text(shorten(opening.text, 160) if opening else "nothing yet", styles.text),
        "Verdict": Text(one_line(label), styles.tone(verdict.tone)),
        "Changes": Text("\n".join([total_in_words(changes) if changes else "none", *names]), styles.text),
        "Time": Text(f"{rough_duration(attempt.seconds)}, {counted(attempt.calls, 'call')}", styles.text),
        "Tokens": Text(
            f"{tokens.input:,} in, {tokens.output:,} out{cost and f', {cost}'}" if tokens else "not logged", styles.text
        ),
    }


def _draw_diff(page: TextPage, changes: "Sequence[TreeChange]") -> None:
    from think_tui.text.hunks import parse_hunks
    from think_tui.ui.render.diff import digits_of, hunk_lines

    styles, end = page.styles, len(page.lines) + _MOST_DIFF_LINES
    where = {"added": "only on the right", "deleted": "only on the left"}
    for at, change in enumerate(changes):
        if len(page.lines) >= end:
            page.text(f"… and {counted(len(changes) - at, 'more file')}", styles.muted)
            return
        page.gap()
        remark = f"from {change.source}" if change.source else where.get(change.status)
        page.text(one_line(change.path + f" ({remark})" * bool(remark)), styles.strong)
        lines = change.hunks.split("\n")
        hunks = parse_hunks("\n".join(lines[:_MOST_DIFF_LINES]))
        for hunk in hunks:
            page.lines += hunk_lines(change.path, hunk, styles, page.width, digits_of(hunks))
        if len(lines) > _MOST_DIFF_LINES or not hunks:
            page.text("The rest is too long to show." if hunks else "There is no text to compare.", styles.muted)
