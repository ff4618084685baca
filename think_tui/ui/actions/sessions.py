"""Finding, renaming and deleting sessions."""

import time
from collections.abc import Sequence

from think_tui.store.session_list import Listing
from think_tui.text.display import counted
from think_tui.text.words import fold
from think_tui.ui.actions.moving import step_through_sessions
from think_tui.ui.context import Context
from think_tui.ui.render import bars
from think_tui.ui.render.lines import StyledLine

_MOST_TEXT_MATCHES = 200
_STRICT = 0.2


def matching_sessions(ui: Context, query: str, in_thoughts: bool = True) -> Sequence[Listing]:
    """The sessions that fit a filter.

    `project:` and `client:` narrow the list. Other words may stand in the title, or in any thought.
    """
    listings, words = ui.overview.ordered, []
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
    holding = {ui.overview.listed_as(match.session) for match in found} - {each.id for each in named}
    return [*named, *(each for each in listings if each.id in holding)]


def sessions(ui: Context) -> None:
    from think_tui.ui.screens.picker import Picker

    def draw(listing: Listing, width: int) -> list[StyledLine]:
        return bars.session_entry(listing, ui.overview, ui.styles, time.time(), width)

    ui.show(
        Picker(
            "Sessions",
            "Filter by text, project:NAME or client:NAME",
            lambda query: matching_sessions(ui, query),
            draw,
            lambda listing: ui.navigation.open(listing.id),
            entry_lines=2,
            start=(ui.navigation.session and ui.overview.place_of(ui.navigation.session.id)) or 0,
            more={
                "ctrl+r": ("rename", lambda each: _rename(ui, each)),
                "ctrl+d": ("delete", lambda each: _delete(ui, each)),
            },
        )
    )


def older_session(ui: Context) -> None:
    step_through_sessions(ui, 1)


def newer_session(ui: Context) -> None:
    step_through_sessions(ui, -1)


def _rename(ui: Context, listing: Listing) -> None:
    from think_tui.ui.screens.writing import LineDialog

    ui.show(LineDialog("Rename the session", "", listing.title, lambda title: ui.repository.rename(listing.id, title)))


def rename(ui: Context) -> None:
    _rename(ui, ui.overview.listings[ui.session.id])


def _delete(ui: Context, listing: Listing) -> None:
    from think_tui.snapshots.upkeep import delete_session
    from think_tui.ui.screens.dialog import Confirm

    about = f"{listing.title}\n\nIts {counted(listing.thoughts, 'thought')} and its notes go for good, from search too."
    ui.show(Confirm("Delete this session?", about, "delete", lambda: delete_session(ui.repository, listing)))


def delete(ui: Context) -> None:
    _delete(ui, ui.overview.listings[ui.session.id])


def follow_transcripts(ui: Context) -> None:
    ui.set_following_transcripts(ui.follower is None)
    whose = "every project's" if ui.settings.all_projects else "this project's"
    ui.flash(f"Following {whose} conversations." if ui.follower else "No longer following conversations.")
