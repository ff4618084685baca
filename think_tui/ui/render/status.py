"""The status line, and the footer's choice of keys."""

from rich.segment import Segment
from rich.style import Style

from think_tui.config.http_address import LOOPBACK, PATH, Serving
from think_tui.text.display import counted, shorten
from think_tui.ui.keys import Keymap
from think_tui.ui.render.bars import Piece, bar
from think_tui.ui.render.lines import Line, duration
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.navigation import Navigation
from think_tui.ui.state.overview import StoreOverview

_NEEDS = {"question": "asks", "held": "is held", "loop": "loops"}


def status_line(
    view: Navigation,
    feed: StoreOverview,
    serving: Serving | None,
    reads_logs: bool,
    keymap: Keymap,
    look: Styles,
    now: float,
    width: int,
) -> Line:
    pieces: list[Piece] = []

    def say(rank: int, text: str, style: Style = look.muted, is_right: bool = False) -> None:
        pieces.append(Piece(rank, [Segment(text, style)], is_right))

    session = view.session
    hold, wait = (feed.holds.get(session.id), feed.waits.get(session.id)) if session else (None, None)
    if view.playback:
        say(100, f" PLAYBACK {view.playback.position} of {view.playback.length} ", look.chip(look.card))
    if session and session.question and not view.playback:
        say(99, " QUESTION ", look.chip(look.doubt))
    if hold and hold.paused_by:
        say(98, " PAUSED ", look.chip(look.doubt))
    if hold and hold.review_by:
        say(70, " REVIEW ", look.chip(look.accent))
    if wait and session:
        say(95, f"{shorten(session.client, 18)} held {duration(now - feed.held_since(wait))}", look.doubt)
    if session and session.looping and session.status(now) == "open":
        say(94, " LOOP ", look.chip(look.bad))
    if others := [(each, why) for each, why in feed.needing(now) if not session or each.id != session.id]:
        listing, why = others[0]
        since = f" {duration(now - feed.held_since(feed.waits[listing.id]))}" if why == "held" else ""
        more = f" +{len(others) - 1}" if len(others) > 1 else ""
        say(
            96,
            f" {keymap.label('attention')} {shorten(listing.title, 18)} {_NEEDS[why]}{since}{more} ",
            look.chip(look.doubt),
        )
    if serving and serving.fault:
        taken = "taken" in serving.fault
        say(80, f"port {serving.port} is taken: viewer only" if taken else "HTTP is off", look.doubt)
    elif serving:
        say(30, f"{LOOPBACK}:{serving.port}{PATH}" + ("?token=•••" if width >= 100 else ""))
    clients = feed.clients()
    is_named = 0 < len(clients) <= 2 and width >= 100
    say(
        35,
        ", ".join(shorten(each, 20) for each in clients) if is_named else counted(len(clients), "client"),
        look.text if clients else look.muted,
    )
    if reads_logs:
        say(40, "reading logs", look.card)
    if queued := sum(feed.queued.values()):
        say(90, f"{counted(queued, 'note')} queued", look.human, is_right=True)
    if view.is_loading:
        say(85, "loading…", is_right=True)
    elif view.is_following:
        say(85, "● following", look.good, is_right=True)
    elif not view.playback:
        news = [f"{view.unseen:,} new"] * bool(view.unseen) + [counted(view.unseen_sessions, "new session")] * bool(
            view.unseen_sessions
        )
        say(85, ", ".join(["follow off", *news]), look.accent if news else look.muted, is_right=True)
    return bar(pieces, width, Segment("  "))


def footer_hints(view: Navigation, feed: StoreOverview) -> list[tuple[int, str, str | None]]:
    always = [(20, "palette", None), (99, "help", None), (98, "quit", None)]
    if (session := view.session) is None:
        return [(60, "follow_transcripts", None), (50, "copy_address", None), *always]
    if view.playback:
        return [(90, "step", "forward"), (89, "step_back", None), (60, "down", None), (88, "back", "leave"), *always]
    is_paused = (hold := feed.holds.get(session.id)) is not None and hold.paused_by is not None
    return [
        *([(97, "answer", None)] if session.question else []),
        (70, "down", None),
        (30, "fold", None),
        (25, "open", None),
        (90, "note", None),
        (40, "veto", None),
        (85, "pause", "resume" if is_paused else None),
        *([(84, "step", None)] if is_paused else []),
        *([] if view.is_following else [(75, "latest", None)]),
        (80 if view.is_winning_only else 22, "winning", "whole tree" if view.is_winning_only else None),
        (60, "search", None),
        (10, "copy", None),
        (65, "export", None),
        (24, "sessions", None),
        *always,
    ]
