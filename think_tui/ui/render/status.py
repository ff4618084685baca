"""The status line, and the footer's choice of keys."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from rich.segment import Segment
from rich.style import Style

from think_tui.agents.activity import Activity
from think_tui.agents.reach import is_unhooked
from think_tui.agents.wording import how_many_need, words_for
from think_tui.config.http_address import LOOPBACK, PATH, HttpState
from think_tui.errors import StoreError
from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.text.display import counted, shorten
from think_tui.ui.bindings import Bindings
from think_tui.ui.render.bars import BarPiece, bar, tone_of
from think_tui.ui.render.lines import StyledLine, duration, rough_duration
from think_tui.ui.render.steps import files_changed
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.conversation_outline import ConversationOutline
from think_tui.ui.state.held import ShownHeldCall, in_focus, with_rows
from think_tui.ui.state.items import ForkLink
from think_tui.ui.state.navigation import Navigation
from think_tui.ui.state.overview import StoreOverview

# `unknown` is for logs that are followed, of which one has a shape that we do not know.
LogState = Literal["unread", "followed", "unknown"]


def status_line(
    view: Navigation,
    overview: StoreOverview,
    serving: HttpState | None,
    logs: LogState,
    is_half_read: bool,
    keymap: Bindings,
    styles: Styles,
    now: float,
    width: int,
    held: Sequence[ShownHeldCall],
) -> StyledLine:
    pieces: list[BarPiece] = []

    def say(rank: int, text: str, style: Style = styles.muted, is_right: bool = False) -> None:
        pieces.append(BarPiece(rank, [Segment(text, style)], is_right))

    session, is_conversation = view.session, isinstance(view.outline, ConversationOutline)
    hold = overview.holds.get(session.id) if session else None
    listing = overview.listings.get(session.id) if session and not view.playback else None
    activity = overview.agents.activity_of(listing, now) if listing else None
    if view.playback:
        say(100, f" PLAYBACK {view.playback.position} of {view.playback.length} ", styles.chip(styles.card))
    if session and session.question and activity and activity.condition != "answer":
        # Its agent has gone, but the question can still be answered.
        say(99, " QUESTION ", styles.chip(styles.doubt))
    if hold and hold.paused_by:
        say(98, " PAUSED ", styles.chip(styles.doubt))
    if hold and hold.review_by:
        say(70, " REVIEW ", styles.chip(styles.accent))
    if activity and activity.needs_person:
        chip = f" {words_for(activity).phrase.upper()}{_time_held(activity, overview, now)} "
        say(99, chip, styles.chip(tone_of(activity, styles)))
    elif activity:
        say(62, words_for(activity).phrase, tone_of(activity, styles))
    here = {each.call.session for each in with_rows(held)}
    if session:
        here |= {session.id, (activity and activity.needed_in) or session.id}
    pieces += _others_needing(overview, here, keymap.label("attention"), styles, now)
    if serving and serving.fault:
        # Only a client that connects over HTTP needs the port. All steering goes through the store.
        say(20, f"HTTP: port {serving.port} is taken" if "taken" in serving.fault else "HTTP is off")
    elif serving and not is_conversation:
        say(30, f"{LOOPBACK}:{serving.port}{PATH}" + ("?token=•••" if width >= 100 else ""))
    clients = overview.clients()
    is_named = 0 < len(clients) <= 2 and width >= 100
    if clients or session is None:
        named = ", ".join(shorten(each, 20) for each in clients) if is_named else counted(len(clients), "client")
        say(35, named, styles.text if clients else styles.muted)
    if session and is_conversation and not is_half_read:
        if listing and activity and activity.state != "held":
            say(50, f"last wrote {rough_duration(now - listing.updated)} ago")
        if changed := files_changed(session.changes(), styles):
            pieces.append(BarPiece(60, changed))
    if session and listing and is_unhooked(overview.agents, session):
        say(95, " NOT HOOKED ", styles.chip(styles.doubt))
    if logs == "unknown":
        say(80, "unknown log: see doctor", styles.doubt)
    elif logs == "followed":
        say(40, "following logs", styles.card)
    if queued := overview.queued_for(view.shown_sessions, now):
        say(90, f"{counted(queued, 'note')} queued", styles.human, is_right=True)
    news = [f"{view.unseen:,} new"] * bool(view.unseen)
    is_at_rest = is_conversation and activity is not None and not activity.is_running
    if is_half_read:
        say(85, "loading…", is_right=True)
    elif view.is_following:
        if news:
            say(86, f"{news[0]} ({keymap.label('next_event')})", styles.accent, is_right=True)
        if not (is_at_rest or view.shows_answer):
            say(85, "● live", styles.good, is_right=True)
    elif not view.playback:
        news += [counted(view.unseen_sessions, "new session")] * bool(view.unseen_sessions)
        if told := ", ".join(news if is_at_rest else ["not live", *news]):
            say(85, told, styles.accent if news else styles.muted, is_right=True)
    return bar(pieces, width, Segment("  "))


def _time_held(activity: Activity, overview: StoreOverview, now: float) -> str:
    return f" {duration(now - overview.held_since(activity))}" if activity.state == "held" else ""


def _others_needing(overview: StoreOverview, here: set[str], key: str, styles: Styles, now: float) -> list[BarPiece]:
    """The pieces that say how many agents need the person, and name one. Those not on the board are only named."""
    needing = overview.needing(now)
    if not (others := [(each, activity) for each, activity in needing if each.id not in here]):
        return []
    other, activity = others[0]
    who = f"{shorten(other.title, 18)} {words_for(activity).phrase}{_time_held(activity, overview, now)}"
    chip = styles.chip(styles.doubt)
    count = running = 0
    if all(overview.is_in_scope(each.directory) for each, _ in needing):
        # A store that cannot be read is reported by the watcher.
        with suppress(StoreError):
            count, running = overview.count_agents(frozenset(each.id for each, _ in needing))
    if not count:
        more = f" +{len(others) - 1}" if len(others) > 1 else ""
        return [BarPiece(96, [Segment(f" {key} {who}{more} ", chip)])]
    return [
        BarPiece(96, [Segment(f" {key} {how_many_need(count, running)} ", chip)]),
        BarPiece(65, [Segment(who, styles.doubt)]),
    ]


def _offers_bisect(view: Navigation, session: Session) -> bool:
    """Whether a check that snapshots enclose is failing: the one under the cursor, or the worst that stands."""
    steps, item = session.story.steps, view.row.item if view.row and not view.row.session else None
    standing = session.story.work.verdict.checks[:1] if steps and not view.is_loading else ()
    calls = [*(each.call for each in standing), *([item.id] if isinstance(item, ToolCall) else [])]
    return any((step := steps.get(call)) and step.check == "failed" and step.seen for call in calls)


def footer_hints(
    view: Navigation, overview: StoreOverview, held: Sequence[ShownHeldCall], now: float
) -> list[tuple[int, str, str | None]]:
    always = [(20, "palette", None), (99, "help", None), (62, "quit", None)]
    if (session := view.session) is None:
        return [(60, "follow_transcripts", None), (50, "copy_address", None), *always]
    if view.playback:
        return [(90, "step", "forward"), (89, "step_back", None), (60, "down", None), (88, "back", "leave"), *always]
    finding = [(93, "bisect", None), (77, "since_pass", None)] if _offers_bisect(view, session) else []
    if view.shows_answer:
        hints = [
            *finding,
            (90, "open", "go there"),
            (89, "summary", "tree"),
            (88, "changes", None),
            (87, "export", None),
        ]
        return [*hints, (50, "down", None), (61, "sessions", None), (60, "search", None), *always]
    if shown := with_rows(held):
        here = in_focus(view, shown)
        return [
            (90, "veto", "refuse" if here and here.can_be_refused else None),
            (89, "step", "let go"),
            (88, "pause", "let all go"),
            *(finding[:1] if shown[0].call.trip else []),
            (91 if shown[0].call.kind == "turn_end" else 80, "note", None),
            *([] if view.is_following else [(92, "latest", "held call")]),
            (70, "down", None),
            (60, "next_pane", None),
            *always,
        ]
    is_paused = (hold := overview.holds.get(session.id)) is not None and hold.paused_by is not None
    listing = overview.listings.get(session.id)
    is_at_rest = bool(session.conversation and listing and not overview.agents.activity_of(listing, now).is_running)
    steering = [(90, "note", None), (88, "veto", None)]
    pausing = [(89, "pause", "resume"), (87, "step", None)] if is_paused else [(71, "pause", None)] * (not is_at_rest)
    return [
        *([(91 if is_at_rest else 79, "summary", "answer")] if session.conversation else []),
        *([(97, "answer", None)] if session.question else []),
        *finding,
        *([(92, "compare", None)] if view.row and isinstance(view.row.item, ForkLink) else []),
        *([(70, "fork", None), (27, "rewind", None)] if session.conversation and not view.is_following else []),
        (29 if session.conversation else 70, "down", None),
        *([(78, "next_event", None), (28, "next_turn", None), (72, "changes", None)] if session.conversation else []),
        (30, "fold", None),
        (25, "open", None),
        *([] if is_at_rest else steering),
        # Marking is hinted at mainly once the person has moved to a row.
        (21 if view.is_following else 73 if session.conversation else 54, "mark", None),
        *pausing,
        *([] if view.is_following or is_at_rest else [(75, "latest", None)]),
        (
            80 if view.is_winning_only else 22,
            "winning",
            "whole tree" if view.is_winning_only else "what stands" if session.conversation else None,
        ),
        (86, "search", None),
        (10, "copy", None),
        (74 if is_at_rest else 23 if session.conversation else 55, "export", None),
        (21, "sessions", None),
        (63 if session.conversation else 21, "agents", None),
        *always,
    ]
