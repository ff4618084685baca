"""The main screen: sessions, tree and detail, laid out by the terminal's size."""

import time
from functools import partial

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.timer import Timer

from think_tui.session.projection import Session
from think_tui.session.records import Branch
from think_tui.session.winning_path import was_overturned
from think_tui.store.session_list import Listing
from think_tui.text.display import counted, one_line
from think_tui.ui.render import bars
from think_tui.ui.render.lines import Line, sparkline, spread
from think_tui.ui.render.page import Page
from think_tui.ui.render.rows import RowPainter
from think_tui.ui.render.status import footer_hints, status_line
from think_tui.ui.screens.base import KeyedScreen
from think_tui.ui.state.outline import Outline
from think_tui.ui.widgets.choices import Choices
from think_tui.ui.widgets.painted import Bar, Painted
from think_tui.ui.widgets.pane import Pane
from think_tui.ui.widgets.tree import ThoughtTree

_WIDE = 120
_SHORT = 16
# A tree this short leaves most of a narrow screen to its cards.
_FEW_ROWS = 6
_FLASH_SECONDS = 4
# The tree answers a key at once; the detail pane, which costs more, follows at most this often.
_DETAIL_SECONDS = 0.06


class MainScreen(KeyedScreen):
    def __init__(self) -> None:
        super().__init__()
        ui = self.ui
        self.thoughts = ThoughtTree(ui.view, self._row_painter)
        self.detail = Pane("detail", opens_with=ui.keymap.label("open"))
        self.welcome = Pane("welcome")
        self.sessions: Choices[Listing] = Choices(
            "sessions", lambda: ui.look, self._session_entry, 3, self._open_listing
        )
        self.active: Painted = self.thoughts
        self._bars = (
            Bar("tabs", self._tabs, self._tab_clicked),
            Bar("status", self._status),
            Bar("footer", self._footer),
        )
        self._tab_ends: list[tuple[int, str]] = []
        self._flash: tuple[str, float] = ("", 0.0)
        self._detail_of: tuple[object, ...] = ()
        self._detail_timer: Timer | None = None

    def compose(self) -> ComposeResult:
        tabs, status, footer = self._bars
        yield tabs
        yield Container(self.sessions, self.thoughts, self.detail, self.welcome, id="panes")
        yield status
        yield footer

    def on_mount(self) -> None:
        self._fit(self.app.size.width, self.app.size.height)
        self.update()

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size.width, event.size.height)

    def _fit(self, width: int, height: int) -> None:
        self.set_class(width >= _WIDE, "-wide")
        self.set_class(height < _SHORT, "-short")
        self.activate(self.active if self.active in self.panes else self.thoughts)

    @property
    def panes(self) -> list[Painted]:
        if self.has_class("-wide"):
            return [self.thoughts, self.detail, self.sessions]
        return [self.thoughts] if self.has_class("-short") else [self.thoughts, self.detail]

    def activate(self, pane: Painted) -> None:
        self.active.remove_class("-active")
        self.active = pane.add_class("-active")

    def take_key(self, key: str) -> bool:
        self._flash = ("", 0.0)
        if action := self.ui.keymap.action(key):
            self.ui.perform(action)
        return True

    def flash(self, message: str) -> None:
        """Say in the footer, for a moment, what was just done."""
        self._flash = (one_line(message), time.monotonic() + _FLASH_SECONDS)

    def flashed(self, width: int) -> Line:
        message, until = self._flash
        return spread([Segment(f" {message}", self.ui.look.strong)], [], width) if time.monotonic() < until else []

    def update(self, sessions_too: bool = True) -> None:
        """Draw the app's present state."""
        session, feed = self.ui.view.session, self.ui.feed
        if self.has_class("-empty") != (session is None):
            self.set_class(session is None, "-empty")
        outline = self.ui.view.outline
        has_few_cards = bool(outline and outline.session.cards and len(outline.rows) <= _FEW_ROWS)
        if self.has_class("-few-cards") != has_few_cards:
            self.set_class(has_few_cards, "-few-cards")
        if session is None:
            self.welcome.show("Welcome", self._welcome)
        else:
            self.thoughts.set_titles(session.title, self._course(session))
            self.thoughts.repaint()
            self._detail_timer = self._detail_timer or self.set_timer(_DETAIL_SECONDS, self.update_detail)
            place = feed.place_of(session.id)
            if sessions_too or place != self.sessions.index:
                self.sessions.show(feed.ordered, place)
                self.sessions.set_titles("Sessions", f"{(place or 0) + 1} of {len(feed.ordered):,}")
        self.update_bars()

    def update_bars(self) -> None:
        for bar in self._bars if self.is_active else (*self._bars, *self.app.screen.query(Bar)):
            bar.update()

    def update_detail(self) -> None:
        self._detail_timer = None
        ui = self.ui
        session, row = ui.view.session, ui.view.row
        if session is None or row is None:
            self.detail.show("", lambda width: [])
            self._detail_of = ()
            return
        item = row.item
        state = (item, ui.look, frozenset(ui.feed.processes), session.seq)
        if state != self._detail_of:
            from think_tui.ui.render.details import title_of

            keep_place, self._detail_of = self._detail_of[:1] == (item,), state
            self.detail.show(title_of(session, item), lambda width: ui.details(session, item, width), keep_place)

    def on_thought_tree_row_clicked(self, message: ThoughtTree.RowClicked) -> None:
        self.activate(self.thoughts)
        self.ui.view.go_to(message.row.item)
        if isinstance(message.row.item, Branch):
            self.ui.perform("toggle")
        elif message.is_double:
            self.ui.perform("open")
        self.update()

    def on_thought_tree_scrolled(self, message: ThoughtTree.Scrolled) -> None:
        self.ui.view.move_to(self.ui.view.index + message.rows)
        self.update(sessions_too=False)

    def _course(self, session: Session) -> str | Content:
        if self.ui.view.is_winning_only:
            why = "audit overturned" if was_overturned(session) else "not audited"
            return "» winning path only" if session.verdict else f"» path to the latest thought, {why}"
        parts = [counted(session.steps, "step"), "» winning path" if session.verdict else ""]
        sparks = sparkline(session.confidences, 16) if len(session.confidences) > 1 else ""
        return Content.assemble(" · ".join(filter(None, [*parts, sparks and "confidence "])), (sparks, "$primary"))

    def _row_painter(self, outline: Outline, width: int) -> RowPainter:
        return RowPainter(outline, self.ui.look, width, partial(self.ui.feed.obstacle, outline.session))

    def _session_entry(self, listing: Listing, width: int) -> list[Line]:
        return bars.session_entry(listing, self.ui.feed, self.ui.look, time.time(), width)

    def _open_listing(self, listing: Listing) -> None:
        self.ui.view.open(listing.id)
        self.update()

    def _welcome(self, width: int) -> list[Line]:
        from think_tui.ui.render.welcome import draw_welcome

        ui, page = self.ui, Page(self.ui.look, min(width, 76))
        serving = ui.serving()
        address = serving.fault or f"For HTTP, {ui.keymap.label('copy_address')} copies the address." if serving else ""
        draw_welcome(page, ui.keymap, ui.command, address, ui.follower is not None)
        return [[Segment(" " * ((width - page.width) // 2)), *line] for line in page.lines]

    def _tabs(self, width: int) -> Line:
        ui = self.ui
        place = ui.feed.place_of(ui.view.session.id) if ui.view.session else None
        line, self._tab_ends = bars.tabs(ui.feed, place, ui.keymap, ui.look, time.time(), width)
        return line

    def _tab_clicked(self, column: int) -> None:
        if session := next((session for end, session in self._tab_ends if column < end), None):
            self.ui.view.open(session)
            self.update()
        else:
            self.ui.perform("sessions")

    def _status(self, width: int) -> Line:
        ui = self.ui
        return status_line(
            ui.view, ui.feed, ui.serving(), ui.follower is not None, ui.keymap, ui.look, time.time(), width
        )

    def _footer(self, width: int) -> Line:
        ui = self.ui
        return self.flashed(width) or bars.footer(footer_hints(ui.view, ui.feed), ui.keymap, ui.look, width)
