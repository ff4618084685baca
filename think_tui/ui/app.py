"""The app: it owns the connection to the store, watches it, and hands keys to actions."""

import asyncio
import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.app import App
from textual.filter import LineFilter, NoColor
from textual.screen import Screen
from textual.widget import AwaitMount

from think_tui.config.http_address import Serving
from think_tui.config.settings import Settings
from think_tui.errors import StoreError, ThinkError
from think_tui.session.projection import Session
from think_tui.session.records import Branch, Remark, Thought
from think_tui.steering.commands import Steering
from think_tui.store import presence
from think_tui.store.repository import SessionRepository
from think_tui.text.display import clean, shorten
from think_tui.ui import actions, keyboard
from think_tui.ui.keys import ALWAYS_QUITS, Keymap
from think_tui.ui.render.lines import Line
from think_tui.ui.render.styles import Styles
from think_tui.ui.screens.base import KeyedScreen
from think_tui.ui.screens.main import MainScreen
from think_tui.ui.state.navigation import Navigation
from think_tui.ui.state.overview import Change, StoreOverview
from think_tui.ui.themes import THEMES, WITHOUT_COLOUR, AsciiGlyphs, theme_named

if TYPE_CHECKING:
    from think_tui.following.follower import Follower
    from think_tui.store.search import Recall

_POLL_SECONDS = 0.025
_CLOCK_SECONDS = 0.5
_ROWS_TO_SPARE = 2000
_SECONDS_TO_END = 4


class ThinkApp(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "think-tui"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, home: Path, settings: Settings, follow: bool = False, command: str = "think-tui") -> None:
        self.keymap = Keymap(settings.keys)
        theme_named(settings.ui.theme)
        self._is_colourless = bool(os.environ.get("NO_COLOR")) or not settings.ui.color
        self._own_filters: list[LineFilter] = [NoColor()] if self._is_colourless else []
        self._own_filters += [AsciiGlyphs()] if settings.ui.glyphs == "ascii" else []
        super().__init__()
        self.settings = settings
        self.command = command
        self.serving: Callable[[], Serving | None] = lambda: None
        self.after_first_paint: Callable[[], None] = lambda: None
        self.library = SessionRepository(home)
        self.steering = Steering(self.library, "ui")
        self._end_leftovers()
        self._presence = presence.Presence(home, "ui")
        self.feed = StoreOverview(self.library)
        self.view = Navigation(self.library, self.feed)
        self.follower: Follower | None = None
        self.is_watching = False
        self._follows_at_start = follow
        self._mounting: AwaitMount | None = None
        self._fault: str | None = None
        self._rows_spared = 0
        for name in ("dark", "light"):
            self.register_theme(THEMES[name])
        self.use_theme(settings.ui.theme)

    def get_default_screen(self) -> Screen[None]:
        self.view.take(Change(), may_move=True)
        self.main = MainScreen()
        return self.main

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._own_filters]

    def use_theme(self, name: str) -> None:
        self.theme = WITHOUT_COLOUR if self._is_colourless else name
        self.look = Styles(THEMES[self.theme])

    def on_ready(self) -> None:
        for name in ("SIGTERM", "SIGHUP"):
            with suppress(AttributeError, NotImplementedError, RuntimeError):
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), self._end_on_signal)
        self.after_first_paint()
        self.set_following_transcripts(self._follows_at_start)
        self.run_worker(self._watch_store())

    def release(self) -> None:
        """Call once the app has ended. It frees any agent that this UI was the last to hold."""
        self.set_following_transcripts(False)
        self._presence.close()
        self._end_leftovers()
        self.library.close()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded and isinstance(screen := self.screen, KeyedScreen):
            if event.key == ALWAYS_QUITS:
                self.exit()
                return
            if mounting := self._mounting:
                self._mounting = None
                await mounting
            if await keyboard.deliver(self, screen, event):
                return
        await super().on_event(event)

    @property
    def session(self) -> Session:
        if self.view.session is None:
            raise ThinkError("There is no session yet.")
        return self.view.session

    @cached_property
    def recall(self) -> "Recall":
        from think_tui.store.search import Recall

        return Recall(self.library)

    def details(
        self, session: Session, item: Thought | Remark | Branch, width: int, whole_branch: bool = False
    ) -> list[Line]:
        from think_tui.ui.render.details import Details
        from think_tui.ui.render.page import Page

        page = Page(self.look, width)
        details = Details(page, session, self.keymap, partial(self.feed.obstacle, session))
        if whole_branch and isinstance(item, Branch):
            details.draw_line(item)
        else:
            details.draw(item)
        return page.lines

    def show(self, screen: KeyedScreen) -> None:
        self._mounting = self.push_screen(screen)

    def perform(self, action: str) -> None:
        self.attempt(lambda: actions.handler(action)(self))

    def attempt(self, act: Callable[[], object]) -> None:
        try:
            act()
        except StoreError as error:
            self._report(str(error))
        except (ThinkError, OSError) as error:
            self.main.flash(str(error))
        if not self.catch_up():
            self.main.update(sessions_too=False)

    def catch_up(self) -> bool:
        """Take in what is new in the store, and draw it. Returns whether there was anything."""
        try:
            if (change := self.feed.poll()) is None and not self.view.is_loading:
                return False
            self.view.take(change or Change(), may_move=self.screen is self.main)
        except StoreError as error:
            self._report(str(error))
            return False
        self._fault = None
        for listing, what in change.alerts if change else ():
            self._alert(f"{shorten(listing.title, 60)} {what}")
        self.main.update()
        self._spare_the_collector()
        return True

    def set_following_transcripts(self, wanted: bool) -> None:
        if self.follower:
            self.follower.stop()
            self.follower = None
        if wanted:
            from think_tui.following.follower import Follower

            self.follower = Follower(self.library.home, self.settings, Path.cwd())
            self.follower.start()

    async def _watch_store(self) -> None:
        self.attempt(self.feed.reload)
        self.main.update()
        self.is_watching = True
        next_tick = 0.0
        while True:
            started = time.monotonic()
            self.catch_up()
            if started >= next_tick:
                next_tick = started + _CLOCK_SECONDS
                self._tick()
            # However busy the agents are, at least as much time is left for keys as was just spent.
            await asyncio.sleep(max(0.005 if self.view.is_loading else _POLL_SECONDS, time.monotonic() - started))

    def _tick(self) -> None:
        with suppress(StoreError):
            self._presence.renew()
        if self.follower and self.follower.fault:
            self._report(self.follower.fault)
        if self.view.may_move_on:
            self.attempt(lambda: self.view.take(Change(), may_move=self.screen is self.main))
        self.main.update_bars()

    def _spare_the_collector(self) -> None:
        """A full collection over a long session freezes the screen. Its rows form no cycles, so they need none."""
        rows = len(self.view.session.arrivals) if self.view.session else 0
        self._rows_spared = min(self._rows_spared, rows)
        if rows - self._rows_spared >= _ROWS_TO_SPARE:
            self._rows_spared = rows
            gc.collect()
            gc.freeze()

    def _end_on_signal(self) -> None:
        # With the terminal gone, Textual can wait for ever to write to it, and we would keep the port and any pause.
        last_resort = threading.Timer(_SECONDS_TO_END, os._exit, (1,))
        last_resort.daemon = True
        last_resort.start()
        self.exit()

    def _report(self, fault: str) -> None:
        if fault != self._fault:
            self._fault = fault
            self.notify(clean(fault), severity="error", timeout=10, markup=False)

    def _alert(self, message: str) -> None:
        if self.settings.ui.alerts != "off":
            self.bell()
        if self.settings.ui.alerts == "notify" and self._driver and not self.is_headless:
            self._driver.write(f"\x1b]9;think-tui: {message}\x07")

    def _end_leftovers(self) -> None:
        if not presence.is_watched(self.library.home):
            with suppress(StoreError):
                self.steering.end_what_needs_a_ui()
