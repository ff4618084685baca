"""The main screen: sessions, tree and detail, laid out by the terminal's size."""

import time
from contextlib import suppress
from functools import partial

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.style import Style
from textual.timer import Timer

from think_tui.errors import StoreError
from think_tui.session.changes import Change
from think_tui.session.projection import Session
from think_tui.session.records import Branch, Note
from think_tui.session.turns import Struggle
from think_tui.session.winning_path import was_overturned
from think_tui.store.session_list import Listing
from think_tui.text.display import counted, one_line
from think_tui.ui.render import bars, frame
from think_tui.ui.render.conversation_rows import ConversationRenderer
from think_tui.ui.render.empty import bare_conversation, draw_welcome
from think_tui.ui.render.lines import StyledLine, cut, sparkline
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.rows import RowRenderer
from think_tui.ui.render.status import footer_hints, status_line
from think_tui.ui.screens import answer_view
from think_tui.ui.screens.base import KeyedScreen
from think_tui.ui.state.conversation_outline import AnyOutline, ConversationOutline
from think_tui.ui.state.held import ShownHeldCall, held_on_screen, in_focus, with_rows
from think_tui.ui.state.items import ForkLink, Item, Lookups
from think_tui.ui.state.marks import sessions_in
from think_tui.ui.watcher import Changed
from think_tui.ui.widgets.answer import AnswerPane
from think_tui.ui.widgets.choices import ChoiceList
from think_tui.ui.widgets.painted import Bar, Painted
from think_tui.ui.widgets.pane import Pane
from think_tui.ui.widgets.tree import ThoughtTree

_WIDE = 120
_SHORT = 16
# Below this height, a conversation's tree gets the rows of the tabs and, until the cursor moves, of the detail.
_LOW = 30
# Fewer sessions than this would leave their list nearly empty, so a conversation shows them as tabs.
_MANY_SESSIONS = 6
# A tree this short leaves most of a narrow screen to its cards.
_FEW_ROWS = 6
# The tree answers a key at once; the detail pane, which costs more, follows at most this often.
_DETAIL_SECONDS = 0.06
# These act on the tree's cursor, so they bring the tree back in place of the answer.
_OF_THE_TREE = (
    *("fold", "unfold", "toggle", "fold_all", "winning", "revision", "what_followed", "mark"),
    *("note", "think_aloud", "edit_note", "withdraw", "veto", "copy", "copy_branch", "editor", "diff_between"),
)


def _classes_for(width: int, height: int) -> dict[str, bool]:
    return {"-wide": width >= _WIDE, "-short": height < _SHORT}


class MainScreen(KeyedScreen):
    def __init__(self) -> None:
        super().__init__()
        ui = self.ui
        self.thoughts = ThoughtTree(ui.navigation, self._row_painter)
        self.answer = AnswerPane(lambda: ui.styles, partial(answer_view.whole, ui))
        self._answer_of: tuple[object, ...] = ()
        self.detail = Pane("detail", opens_with=ui.keymap.label("open"))
        self.detail.filler = self._standing
        self.welcome = Pane("welcome")
        self.sessions: ChoiceList[Listing] = ChoiceList(
            "sessions", lambda: ui.styles, self._session_entry, 3, self._open_listing
        )
        self.active: Painted = self.thoughts
        self._bars = (
            Bar("tabs", self._tabs, self._tab_clicked),
            Bar("status", self._status),
            Bar("footer", self._footer),
        )
        self._tab_ends: list[tuple[int, str]] = []
        self._detail_of: tuple[object, ...] = ()
        self._detail_timer: Timer | None = None
        self._held: list[ShownHeldCall] = []
        self.thoughts.preface = self._preface
        # Set before mounting, because a class that is set afterwards restyles the whole screen.
        self.update_classes(_classes_for(*self.app.size), update=False)
        self.active.add_class("-active", update=False)
        self.answer.add_class("-active", update=False)

    def compose(self) -> ComposeResult:
        tabs, status, footer = self._bars
        yield tabs
        yield Container(self.sessions, self.thoughts, self.answer, self.detail, self.welcome, id="panes")
        yield status
        yield footer

    def on_mount(self) -> None:
        self._fit(*self.app.size)
        self.update()

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size.width, event.size.height)

    def _fit(self, width: int, height: int) -> None:
        self.update_classes(_classes_for(width, height))
        self._choose_layout()
        self.activate(self.active if self.active in self.panes else self.thoughts)
        if self.has_class("-held"):
            self.call_after_refresh(self._size_panel)

    @property
    def panes(self) -> list[Painted]:
        """The panes that `tab` goes through. The tree stands for the answer too, which takes its place."""
        if self.has_class("-wide"):
            return [self.thoughts, self.detail, *[self.sessions] * (not self.has_class("-tabbed"))]
        lacks_detail = self.has_class("-short") or self.has_class("-answer", "-low")
        return [self.thoughts] if lacks_detail and not self.has_class("-held") else [self.thoughts, self.detail]

    def _choose_layout(self) -> None:
        view = self.ui.navigation
        is_conversation = isinstance(view.outline, ConversationOutline)
        is_low = is_conversation and self.app.size.height < _LOW
        is_listed = self.active is self.sessions or len(self.ui.overview.ordered) >= _MANY_SESSIONS
        wanted = {
            "-answer": view.shows_answer,
            "-low": is_low,
            "-no-detail": is_low and (view.shows_answer or view.is_following) and self.active is not self.detail,
            "-tabbed": is_conversation and not is_listed,
        }
        if any(self.has_class(name) != is_on for name, is_on in wanted.items()):
            self.update_classes(wanted)

    def activate(self, pane: Painted) -> None:
        if pane is not self.active:
            self.active.remove_class("-active")
            self.active = pane.add_class("-active")
            self.answer.set_class(pane is self.thoughts, "-active")

    def take_key(self, key: str) -> bool:
        self.ui.clear_flash()
        if action := self.ui.keymap.action(key):
            self.ui.navigation.shows_answer &= action not in _OF_THE_TREE
            self.ui.perform(action)
        return True

    def changed(self, what: Changed) -> None:
        if what is not Changed.CLOCK:
            self.update(sessions_too=what is Changed.STORE)
        elif self._answer_of[-1:] == (True,) and not self.ui.is_half_read:
            # The end of a reading may write nothing.
            self.update()
        elif self.is_current:
            self.update_bars()
            if self.has_class("-wide") and not self.has_class("-empty"):
                # An agent falls idle with no event to say so.
                self.sessions.repaint_changed_lines()
            if self._held:
                self.thoughts.repaint_changed_lines()

    def update(self, sessions_too: bool = True) -> None:
        """Draw the app's present state."""
        session, overview = self.ui.navigation.session, self.ui.overview
        if self.has_class("-empty") != (session is None):
            self.set_class(session is None, "-empty")
        # A store that cannot be read is reported by the watcher.
        with suppress(StoreError):
            self._held = self.thoughts.held = with_rows(held_on_screen(self.ui.navigation, overview, self.ui.steering))
        outline = self.ui.navigation.outline
        has_few_cards = bool(outline and outline.session.cards and len(outline.rows) <= _FEW_ROWS)
        if self.has_class("-few-cards") != has_few_cards:
            self.set_class(has_few_cards, "-few-cards")
        self._choose_layout()
        if session is None:
            self.welcome.show("Welcome", self._welcome)
        else:
            self._frame(session)
            self._outdate_answer(session)
            self.thoughts.repaint()
            self._detail_timer = self._detail_timer or self.set_timer(_DETAIL_SECONDS, self.update_detail)
            place = overview.place_of(session.id)
            if sessions_too or place != self.sessions.index:
                self.sessions.show(overview.ordered, place)
                self.sessions.set_titles("Sessions", f"{(place or 0) + 1} of {len(overview.ordered):,}")
        self.update_bars()

    def _outdate_answer(self, session: Session) -> None:
        ui, outline = self.ui, self.ui.navigation.outline
        seqs = [each.seq for each in sessions_in(outline)] if outline else []
        related = (
            [each.listing for each in outline.forks.links.values()] if isinstance(outline, ConversationOutline) else []
        )
        state = (session, seqs, related, ui.styles, ui.navigation.shows_answer, ui.costs.is_ready, ui.is_half_read)
        if state != self._answer_of:
            self.answer.outdate(keep_place=self._answer_of[:1] == state[:1])
            self._answer_of = state
        if ui.is_half_read:
            ui.watcher.keep_lively()

    def _standing(self, width: int, most_lines: int) -> list[StyledLine]:
        return answer_view.standing(self.ui, width, most_lines) if self.has_class("-wide") and not self._held else []

    def on_answer_pane_moved(self, message: AnswerPane.Moved) -> None:
        if message.is_chosen:
            self.ui.perform("open")
        self.update(sessions_too=False)

    def update_bars(self) -> None:
        for bar in self._bars:
            bar.update()

    def update_detail(self) -> None:
        self._detail_timer = None
        ui = self.ui
        session, row = ui.navigation.owner, ui.navigation.row
        held = in_focus(ui.navigation, self._held)
        if self.has_class("-held") != (held is not None):
            self.set_class(held is not None, "-held")
            self.detail.styles.height = None
            self.activate(self.active if self.active in self.panes else self.thoughts)
        if held:
            self._show_held(held)
            return
        item: Item | Change | None = row.item if row else None
        if ui.navigation.shows_answer and ui.navigation.outline:
            item = self.answer.target
            target_row = None if item is None or isinstance(item, Change) else ui.navigation.outline.row_of(item)
            session = (target_row and target_row.session) or ui.session
        if session is None or item is None:
            self.detail.show("", lambda width: [])
            self._detail_of = ()
            return
        host = ui.host_of(session) if isinstance(item, Note) else None
        state = (
            item,
            ui.styles,
            frozenset(ui.overview.agents.processes),
            session.seq,
            host and host.seq,
            isinstance(item, ForkLink) and item.listing,
            self._answer_of,
        )
        if state != self._detail_of:
            from think_tui.ui.render.details import title_of

            keep_place, self._detail_of = self._detail_of[:1] == (item,), state
            if isinstance(item, Change):
                title, draw = item.path, partial(answer_view.draw_net_diff, ui, session, item)
            else:
                title, draw = title_of(session, item), partial(self._details, session, item, host)
            self.detail.show_page(title, ui.styles, draw, keep_place)

    def _details(self, session: Session, item: Item, host: Session | None, page: TextPage) -> None:
        from think_tui.ui.render.receipt import draw_receipt

        self.ui.draw_details(page, session, item)
        if host and isinstance(item, Note):
            draw_receipt(page, session, item, "", host=host)

    def _show_held(self, held: ShownHeldCall) -> None:
        from think_tui.ui.render.held_panel import HeldPanel

        ui, key = self.ui, self.ui.keymap.label
        state = (held.call.wait, ui.styles, held.call, len(self._held))
        if state != self._detail_of:
            keep_place, self._detail_of = self._detail_of[:1] == state[:1], state
            panel = HeldPanel(held, len(self._held) - 1, ui.session.directory, ui.keymap, ui.styles)
            hint = f"{key('next_pane')}, then {key('down')} scrolls"
            self.detail.show(panel.title, panel.body, keep_place, panel.foot, hint)
            self._size_panel()

    def _size_panel(self) -> None:
        """Size the held call's panel under the tree: as tall as the call needs, leaving the tree a few rows."""
        width, height = self.size
        if self.has_class("-wide") or not self.has_class("-held"):
            self.detail.styles.height = None
        else:
            self.detail.styles.height = min(self.detail.height_needed(width - 4) + 2, max(6, (height - 3) * 2 // 3))

    def _preface(self, width: int) -> list[StyledLine]:
        ui, session = self.ui, self.ui.navigation.session
        if not (session and session.conversation) or session.thoughts or session.story.steps:
            return []
        if ui.navigation.playback or ui.navigation.is_loading:
            return []
        return bare_conversation(session, ui.follower is not None, ui.keymap, ui.styles, width)

    def on_thought_tree_row_clicked(self, message: ThoughtTree.RowClicked) -> None:
        self.activate(self.thoughts)
        self.ui.navigation.go_to(message.row.item)
        if isinstance(message.row.item, Branch | Struggle | Lookups):
            self.ui.perform("toggle")
        elif message.is_double:
            self.ui.perform("open")
        self.update()

    def on_thought_tree_scrolled(self, message: ThoughtTree.Scrolled) -> None:
        self.ui.navigation.move_to(self.ui.navigation.index + message.rows)
        self.update(sessions_too=False)

    def on_thought_tree_resized(self) -> None:
        if session := self.ui.navigation.session:
            self._frame(session)

    def _frame(self, session: Session) -> None:
        if not isinstance(self.ui.navigation.outline, ConversationOutline):
            self.thoughts.set_titles(session.title, self._progress_line(session))
            return
        pane = self.answer if self.ui.navigation.shows_answer else self.thoughts
        room, styles = pane.size.width - 4, self.ui.styles
        where = frame.client_and_place(session, max(room // 2 - 4, room - cell_len(session.title) - 4))
        title = cut(one_line(session.title), room - cell_len(where) - 3)
        rule = "─" * (room - cell_len(title) - cell_len(where) - 2)
        border = Style(foreground=pane.styles.border_top[1], bold=False)
        aside = Style.from_rich_style(styles.muted) + Style(bold=False)
        below = (
            [Segment("» only what stands")]
            if self.ui.navigation.is_winning_only
            else frame.progress_line(session, self.ui.costs.of_session(session), self.ui.is_half_read, styles, room)
        )
        pane.set_titles(
            Content.assemble(title, " ", (rule, border), " ", (where, aside)) if where else title,
            Content.assemble(*((text, Style.from_rich_style(style)) if style else text for text, style, _ in below)),
        )

    def _progress_line(self, session: Session) -> str | Content:
        if self.ui.navigation.is_winning_only:
            why = "audit overturned" if was_overturned(session) else "not audited"
            return "» winning path only" if session.verdict else f"» path to the latest thought, {why}"
        parts = [counted(session.steps, "step"), "» winning path" if session.verdict else ""]
        sparks = sparkline(session.confidences, 16) if len(session.confidences) > 1 else ""
        return Content.assemble(" · ".join(filter(None, [*parts, sparks and "confidence "])), (sparks, "$primary"))

    def _row_painter(self, outline: AnyOutline, width: int) -> RowRenderer:
        ui, news = self.ui, self.ui.navigation.unseen_rows
        if not isinstance(outline, ConversationOutline):
            has_veto = any(each.kind == "veto" for each in outline.session.all(Note))
            host = ui.host_of(outline.session) if has_veto and not ui.navigation.playback else None
            return RowRenderer(outline, ui.styles, width, ui.overview.obstacle, self._held, host)
        fresh, unended = news.keys if news else (), self._word_for_unended_calls(outline.session)
        activity_of = partial(ui.overview.agents.activity_of, now=time.time())
        known = (self._held, activity_of, ui.costs, ui.earlier_errors.of)
        return ConversationRenderer(outline, ui.styles, width, ui.overview.obstacle, fresh, unended, *known)

    def _word_for_unended_calls(self, session: Session) -> str:
        """The tag of a call whose log shows no result, which depends on what its agent is doing."""
        listing, now = self.ui.overview.listings.get(session.id), time.time()
        if self.ui.navigation.playback:
            return "running"
        if self._held:
            return "no result yet"
        if listing is None:
            return "no result"
        activity = self.ui.overview.agents.activity_of(listing, now)
        if activity.state == "held":
            return "held"
        if activity.condition in ("permission", "answer"):
            return "waits"
        # A long build writes nothing, so an agent that seems idle may still be in its call.
        return "running" if listing.status(now) == "open" and activity.state != "ended" else "no result"

    def _session_entry(self, listing: Listing, width: int) -> list[StyledLine]:
        return bars.session_entry(listing, self.ui.overview, self.ui.styles, time.time(), width)

    def _open_listing(self, listing: Listing) -> None:
        self.ui.navigation.open(listing.id)
        self.update()

    def _welcome(self, width: int) -> list[StyledLine]:
        ui, page = self.ui, TextPage(self.ui.styles, min(width, 76))
        serving = ui.serving()
        address = serving.fault or f"For HTTP, {ui.keymap.label('copy_address')} copies the address." if serving else ""
        # The first paint comes before the follower starts.
        is_looking = ui.follower.is_starting if ui.follower else ui.settings.follow and not ui.watcher.is_watching
        if is_looking:
            # A look that finds nothing writes nothing, so only the clock will draw its end.
            ui.watcher.keep_lively()
        draw_welcome(page, ui.keymap, ui.command, address, ui.follower is not None, is_looking)
        return [[Segment(" " * ((width - page.width) // 2)), *line] for line in page.lines]

    def _tabs(self, width: int) -> StyledLine:
        ui = self.ui
        place = ui.overview.place_of(ui.navigation.session.id) if ui.navigation.session else None
        line, self._tab_ends = bars.tabs(ui.overview, place, ui.keymap, ui.styles, time.time(), width)
        return line

    def _tab_clicked(self, column: int) -> None:
        if session := next((session for end, session in self._tab_ends if column < end), None):
            self.ui.navigation.open(session)
            self.update()
        else:
            self.ui.perform("sessions")

    def _status(self, width: int) -> StyledLine:
        ui = self.ui
        if len(flashed := ui.flashed_lines(width, 2)) > 1:
            return flashed[0]
        return status_line(
            ui.navigation,
            ui.overview,
            ui.serving(),
            ("unknown" if ui.follower.has_met_unknown_log else "followed") if ui.follower else "unread",
            ui.is_half_read,
            ui.keymap,
            ui.styles,
            time.time(),
            width,
            self._held,
        )

    def _footer(self, width: int) -> StyledLine:
        ui = self.ui
        if flashed := ui.flashed_lines(width, 2):
            return flashed[-1]
        hints = footer_hints(ui.navigation, ui.overview, self._held, time.time())
        return bars.footer(hints, ui.keymap, ui.styles, width)
