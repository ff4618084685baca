"""The app: it wires the store, the context, the keys and the main screen together."""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from textual import events
from textual.filter import LineFilter, NoColor
from textual.screen import Screen

from think_tui.config.http_address import HttpState
from think_tui.config.settings import Settings
from think_tui.errors import StoreError
from think_tui.session.projection import Session
from think_tui.store import presence
from think_tui.store.repository import SessionRepository
from think_tui.ui import keyboard
from think_tui.ui.bindings import ALWAYS_QUITS
from think_tui.ui.context import Context, ContextApp
from think_tui.ui.keys import COMMANDS, Keymap
from think_tui.ui.screens.base import KeyedScreen
from think_tui.ui.screens.main import MainScreen
from think_tui.ui.state.overview import StoreChange
from think_tui.ui.themes import THEMES, AsciiGlyphs, theme_named

_SECONDS_TO_END = 4
_KEEPING_SECONDS = 30


class ThinkApp(ContextApp, inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "think-tui"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, home: Path, settings: Settings, follow: bool = False, command: str = "think-tui") -> None:
        keymap = Keymap(settings.keys)
        theme_named(settings.ui.theme)
        is_colourless = bool(os.environ.get("NO_COLOR")) or not settings.ui.color
        self._own_filters: list[LineFilter] = [NoColor()] if is_colourless else []
        self._own_filters += [AsciiGlyphs()] if settings.ui.glyphs == "ascii" else []
        super().__init__()
        self.serving: Callable[[], HttpState | None] = lambda: None
        self.after_first_paint: Callable[[], None] = lambda: None
        self.ui = Context(
            self,
            SessionRepository(home),
            settings,
            keymap,
            run=lambda action: COMMANDS[action].run(self.ui),
            serving=lambda: self.serving(),
            command=command,
            is_colourless=is_colourless,
        )
        self.view, self.overview = self.ui.navigation, self.ui.overview
        self._end_leftovers()
        self._presence = presence.Presence(home, "ui")
        self._follows_at_start = follow
        self._follower_fault: str | None = None
        self._next_keeping = time.monotonic() + _KEEPING_SECONDS
        for name in ("dark", "light"):
            self.register_theme(THEMES[name])
        self.ui.use_theme(settings.ui.theme)
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_for = self.theme

    def refresh_css(self, animate: bool = True) -> None:
        """Restyle only if the theme has changed. Textual would parse every rule twice before the first paint."""
        if self._styled_for != self.theme:
            self._styled_for = self.theme
            super().refresh_css(animate)

    def get_default_screen(self) -> Screen[None]:
        self.view.take(StoreChange(), may_move=True)
        self.main = MainScreen()
        self.ui.main = self.main
        return self.main

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._own_filters]

    def on_load(self) -> None:
        # Before the terminal is taken over, so that no signal can leave it so.
        for name in ("SIGTERM", "SIGHUP"):
            with suppress(AttributeError, NotImplementedError, RuntimeError):
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), self._end_on_signal)

    def on_ready(self) -> None:
        self.after_first_paint()
        self.ui.set_following_transcripts(self._follows_at_start)
        self.run_worker(self._watch_store())

    def release(self) -> None:
        """Close the store, once the app has ended. If this UI was the last, open questions end, but pauses stay."""
        self.ui.set_following_transcripts(False)
        self.view.keep_what_was_seen()
        self._presence.close()
        self._end_leftovers()
        self.ui.meaning.close()
        if self.ui.finder:
            self.ui.finder.close()
        self.ui.repository.close()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded and isinstance(screen := self.screen, KeyedScreen):
            if event.key == ALWAYS_QUITS:
                self.exit()
                return
            await self.ui.until_shown()
            if await keyboard.deliver(self, screen, event):
                return
        await super().on_event(event)

    @property
    def session(self) -> Session:
        return self.ui.session

    async def _watch_store(self) -> None:
        self.ui.attempt(self.overview.reload)
        with closing(self.ui.poll_timer):
            await self.ui.watcher.run(self._tick)

    def _tick(self) -> None:
        ui = self.ui
        with suppress(StoreError):
            self._presence.renew()
        if ui.follower and (fault := ui.follower.fault) and fault != self._follower_fault:
            self._follower_fault = fault
            ui.watcher.report(fault)
        if time.monotonic() >= self._next_keeping:
            self._next_keeping = time.monotonic() + _KEEPING_SECONDS
            ui.navigation.keep_what_was_seen()
        if ui.navigation.may_move_on:
            ui.attempt(lambda: ui.watcher.take(StoreChange()))

    def _end_on_signal(self) -> None:
        # With the terminal gone, Textual can wait for ever to write to it, and we would keep the port.
        last_resort = threading.Timer(_SECONDS_TO_END, os._exit, (1,))
        last_resort.daemon = True
        last_resort.start()
        self.exit()

    def _end_leftovers(self) -> None:
        if not presence.is_watched(self.ui.repository.home):
            with suppress(StoreError):
                self.ui.steering.end_questions()
