"""What stands around the tree: session entries, the tab strip, the status line and the footer."""

import ntpath
from collections.abc import Sequence
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from think_tui.agents.activity import Activity
from think_tui.agents.wording import chain_end, shows_pause, words_for
from think_tui.clients.registry import client_logged_as
from think_tui.store.session_list import Listing
from think_tui.text.display import counted, one_line
from think_tui.ui.bindings import Bindings
from think_tui.ui.render.lines import StyledLine, cut, day_or_time, fitted, spread, width_of
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.overview import StoreOverview

_TAB_CELLS = 48
_NARROW_LIST_CELLS = 40
_ROOM_FOR_A_DATE = 22
_PAIRED = {"down": "up", "fold": "unfold", "next_event": "previous_event", "next_turn": "previous_turn"}


class BarPiece(NamedTuple):
    """A part of a bar. Where there is no room for all, those of the lowest `rank` go first."""

    rank: int
    line: StyledLine
    is_right: bool = False


def bar(pieces: Sequence[BarPiece], width: int, between: Segment) -> StyledLine:
    kept, margins = list(pieces), 2 if any(each.is_right for each in pieces) else 3
    while (
        len(kept) > 1
        and sum(width_of(each.line) + between.cell_length for each in kept) - between.cell_length > width - margins
    ):
        kept.remove(min(kept, key=lambda each: each.rank))

    def side(is_right: bool) -> StyledLine:
        return [part for each in kept if each.is_right == is_right for part in (between, *each.line)][1:]

    return spread([Segment(" "), *side(False)], [*side(True), Segment(" ")], width)


def footer(hints: Sequence[tuple[int, str, str | None]], keymap: Bindings, styles: Styles, width: int) -> StyledLine:
    """The line of key hints. Each hint is a rank, an action, and a word for the action if not its usual one."""
    pieces = []
    for rank, action, word in hints:
        keys = "/".join(filter(None, (keymap.label(each) for each in (action, _PAIRED.get(action)) if each)))
        if keys:
            pieces.append(
                BarPiece(
                    rank,
                    [Segment(keys, styles.accent), Segment(f" {word or keymap.commands[action].hint}", styles.muted)],
                )
            )
    return bar(pieces, width, Segment("  "))


def tone_of(activity: Activity, styles: Styles) -> Style:
    """The colour of an agent's state."""
    if activity.needs_person:
        return styles.bad if activity.condition == "loop" else styles.doubt
    return {"prompt": styles.accent, "working": styles.good}.get(activity.condition, styles.muted)


def badge(listing: Listing, overview: StoreOverview, styles: Styles, now: float) -> Segment:
    """A session's glyph in the tab strip and in lists."""
    activity = overview.agents.activity_of(listing, now)
    if activity.needs_person:
        return Segment(words_for(activity).glyph, tone_of(activity, styles) + Style(bold=True))
    if shows_pause(activity) and overview.agents.is_paused(listing, now):
        return Segment("‖", styles.doubt)
    if activity.is_running:
        return Segment("◉", styles.accent)
    return Segment("✓", styles.good) if listing.state == "finished" else Segment("◦", styles.muted)


def project_of(listing: Listing) -> str:
    return one_line(ntpath.basename(listing.directory or ""))


def session_entry(
    listing: Listing, overview: StoreOverview, styles: Styles, now: float, width: int
) -> list[StyledLine]:
    """A session's two lines in a list: its title, then its state and whatever else fits."""
    activity = overview.agents.activity_of(listing, now)
    state, end = words_for(activity), chain_end(listing, activity)
    is_paused = shows_pause(activity) and overview.agents.is_paused(listing, now)
    is_wide = width > _NARROW_LIST_CELLS
    answer, client = listing.answer, client_logged_as(listing.client)
    is_plain = bool(answer.label) and not activity.is_running
    about = [
        (9, end.label if end else ""),
        (1 if (end or is_plain) and not is_wide else 8, state.phrase if is_wide else state.label),
        (10, "paused" if is_paused else ""),
        (4, counted(listing.thoughts, "step") if listing.thoughts else ""),
        (5 if listing.conversation or is_wide else 0, client.name if client else one_line(listing.client) * is_wide),
        *([(3, project_of(listing)), (2, listing.id)] if is_wide else []),
    ]
    when = [Segment(day_or_time(listing.updated, now) + " ", styles.muted)] if width >= _ROOM_FOR_A_DATE else []
    parts = [(rank, [Segment(text, styles.muted)]) for rank, text in about if text]
    room = width - width_of(when) - 2 - bool(when)
    if answer.label:
        parts.insert(0, (7, [Segment(cut(answer.marked_label, room), styles.tone(answer.tone))]))
    said = fitted(parts, room, Segment(" · ", styles.muted))
    return [
        spread([badge(listing, overview, styles, now), Segment(" " + one_line(listing.title), styles.text)], [], width),
        spread([Segment("  ", styles.muted), *said], when, width),
    ]


def tabs(
    overview: StoreOverview, at: int | None, keymap: Bindings, styles: Styles, now: float, width: int
) -> tuple[StyledLine, list[tuple[int, str]]]:
    """The strip of sessions around the current one, and the column at which each tab ends."""
    listings = overview.ordered
    if at is None:
        return [Segment(" think-tui", styles.strong)], []
    end = [
        Segment(f"{at + 1} of {len(listings):,}  ", styles.muted),
        Segment(keymap.label("sessions"), styles.accent),
        Segment(" list ", styles.muted),
    ]
    room = width - width_of(end) - 1
    count = max(1, min(len(listings), room // 17))
    first = max(0, min(at - count // 2, len(listings) - count))
    line: StyledLine = []
    ends = []
    for place, listing in enumerate(listings[first : first + count], first):
        glyph = badge(listing, overview, styles, now)
        # The border right below has a conversation's title, and its first row often repeats that.
        label = (
            day_or_time(listing.updated, now)
            if place == at and listing.conversation and not listing.is_bare
            else listing.title
        )
        title = cut(one_line(label), min(_TAB_CELLS, room // count) - 5)
        marks, style = ("‹›", styles.strong) if place == at else ("  ", styles.muted)
        line += [
            Segment(f" {marks[0]}", styles.accent),
            glyph,
            Segment(f" {title}", style),
            Segment(marks[1], styles.accent),
        ]
        ends.append((width_of(line), listing.id))
    return spread(line, end, width), ends
