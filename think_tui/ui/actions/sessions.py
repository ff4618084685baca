"""Finding, renaming and deleting sessions."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.segment import Segment

from think_tui.store.search import Match
from think_tui.store.session_list import Listing
from think_tui.text.display import counted, one_line
from think_tui.text.words import fold
from think_tui.ui.actions.moving import step_through_sessions
from think_tui.ui.render import bars
from think_tui.ui.render.lines import Line, spread, wrap
from think_tui.ui.screens.dialog import Confirm
from think_tui.ui.screens.picker import Picker
from think_tui.ui.screens.writing import LineDialog

if TYPE_CHECKING:
    from think_tui.ui.app import ThinkApp

_MOST_MATCHES = 40
_MOST_TEXT_MATCHES = 200
_STRICT = 0.2


def matching_sessions(ui: "ThinkApp", query: str, in_thoughts: bool = True) -> Sequence[Listing]:
    """`project:` and `client:` narrow the list. Other words may stand in the title, or in any thought."""
    listings, words = ui.feed.ordered, []
    for word in fold(query).split():
        field, _, value = word.partition(":")
        if field in ("project", "client") and ":" in word:
            listings = [
                each for each in listings if value in fold((each.client if field == "client" else each.directory) or "")
            ]
        else:
            words.append(word)
    if not words:
        return listings
    labelled = ((each, fold(f"{each.title} {each.client} {each.directory or ''} {each.id}")) for each in listings)
    named = [each for each, label in labelled if all(word in label for word in words)]
    found = ui.recall.search(" ".join(words), limit=_MOST_TEXT_MATCHES, threshold=_STRICT) if in_thoughts else []
    holding = {match.session for match in found} - {each.id for each in named}
    return [*named, *(each for each in listings if each.id in holding)]


def sessions(ui: "ThinkApp") -> None:
    def draw(listing: Listing, width: int) -> list[Line]:
        return bars.session_entry(listing, ui.feed, ui.look, time.time(), width)

    ui.show(
        Picker(
            "Sessions",
            "Filter by text, project:NAME or client:NAME",
            lambda query: matching_sessions(ui, query),
            draw,
            lambda listing: ui.view.open(listing.id),
            entry_lines=2,
            start=(ui.view.session and ui.feed.place_of(ui.view.session.id)) or 0,
            more={
                "ctrl+r": ("rename", lambda each: _rename(ui, each)),
                "ctrl+d": ("delete", lambda each: _delete(ui, each)),
            },
        )
    )


def search(ui: "ThinkApp") -> None:
    def draw(match: Match, width: int) -> list[Line]:
        look, listing = ui.look, ui.feed.listings.get(match.session)
        where = (
            f"{match.kind} {match.number or ''}".strip()
            + f" in {one_line(listing.title) if listing else match.session}"
        )
        text = [*wrap(match.snippet, width - 1, width - 1, 2), ""][:2]
        head = spread(
            [Segment(where, look.accent)], [Segment("✗ dead end ", look.bad)] if match.dead_end else [], width
        )
        return [head, *([Segment(line, look.text)] for line in text)]

    ui.show(
        Picker(
            "Search all sessions",
            "Words in any order; typos are fine",
            lambda query: ui.recall.search(query, limit=_MOST_MATCHES),
            draw,
            lambda match: ui.view.open(match.session, match.thought),
            entry_lines=3,
            verb="go there",
        )
    )


def attention(ui: "ThinkApp") -> None:
    current = ui.view.session.id if ui.view.session else None
    if needing := sorted(
        (each.id for each, _ in ui.feed.needing(time.time())), key=lambda each: each <= (current or "")
    ):
        ui.view.open(needing[0], follow=True)
    else:
        ui.main.flash("No session needs you.")


def older_session(ui: "ThinkApp") -> None:
    step_through_sessions(ui, 1)


def newer_session(ui: "ThinkApp") -> None:
    step_through_sessions(ui, -1)


def _rename(ui: "ThinkApp", listing: Listing) -> None:
    ui.show(LineDialog("Rename the session", "", listing.title, lambda title: ui.library.rename(listing.id, title)))


def rename(ui: "ThinkApp") -> None:
    _rename(ui, ui.feed.listings[ui.session.id])


def _delete(ui: "ThinkApp", listing: Listing) -> None:
    about = f"{listing.title}\n\nIts {counted(listing.thoughts, 'thought')} and its notes go for good, from search too."
    ui.show(Confirm("Delete this session?", about, "delete", lambda: ui.library.delete(listing.id)))


def delete(ui: "ThinkApp") -> None:
    _delete(ui, ui.feed.listings[ui.session.id])


def follow_transcripts(ui: "ThinkApp") -> None:
    ui.set_following_transcripts(ui.follower is None)
    ui.main.flash("Following this project's conversations." if ui.follower else "No longer following conversations.")
