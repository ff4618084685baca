"""Watching the store, and telling the screens that subscribe."""

import asyncio
import time
from collections.abc import Callable
from enum import Enum, auto

from textual.app import App
from textual.screen import Screen

from think_tui import collector
from think_tui.config.settings import Settings
from think_tui.errors import StoreError
from think_tui.text.display import clean, shorten
from think_tui.ui.poll_timer import PollTimer
from think_tui.ui.state.navigation import Navigation
from think_tui.ui.state.overview import StoreChange, StoreOverview

# How often the store is looked at with no word of a write: for a process that died, or a file system with no events.
_CLOCK_SECONDS = 1.0
_RESTING_CLOCK_SECONDS = 2.0
# A held call is timed to the second, which needs a finer clock.
_HELD_CLOCK_SECONDS = 0.5
# Drawing is most of what a resting UI costs. So once nothing has happened for a while, ages are redrawn seldom.
_LIVELY_SECONDS = 2
_RESTING_REDRAW_SECONDS = 10
_ROWS_TO_SPARE = 2000
_LOADING_FRAME_SECONDS = 0.3
_BETWEEN_SLICES_SECONDS = 0.001


class Changed(Enum):
    STORE = auto()
    VIEW = auto()  # Something was done, but the store holds nothing new.
    CLOCK = auto()


class Watcher:
    def __init__(
        self, app: App[None], settings: Settings, overview: StoreOverview, navigation: Navigation, poll_timer: PollTimer
    ) -> None:
        self._app = app
        self._poll_timer = poll_timer
        self._settings = settings
        self._overview = overview
        self._navigation = navigation
        self._subscribers: dict[Screen[None], Callable[[Changed], None]] = {}
        self._fault: str | None = None
        self._rows_spared = 0
        self._last_change = self._last_redraw = 0.0
        self.is_watching = False

    def subscribe(self, screen: Screen[None], changed: Callable[[Changed], None]) -> None:
        """Call `changed` at each change, for as long as the screen is on the stack, on top or not."""
        self._subscribers[screen] = changed

    def publish(self, what: Changed) -> None:
        self._last_redraw = time.monotonic()
        if what is not Changed.CLOCK:
            self.keep_lively()
        stack = self._app.screen_stack
        self._subscribers = {screen: each for screen, each in self._subscribers.items() if screen in stack}
        for changed in list(self._subscribers.values()):
            changed(what)

    def keep_lively(self) -> None:
        """Redraw at every tick of the clock for the next few seconds."""
        self._last_change = time.monotonic()

    def take(self, change: StoreChange) -> None:
        """Pass a change on to the view, which may move to another session only while no dialog is open."""
        self._navigation.take(change, may_move=len(self._app.screen_stack) <= 1)

    async def run(self, tick: Callable[[], None]) -> None:
        self.publish(Changed.STORE)
        self.is_watching = True
        next_tick = 0.0
        while True:
            await self._load_unseen()
            started = time.monotonic()
            self.catch_up()
            if started >= next_tick:
                next_tick = started + self._seconds_to_next_tick(started)
                tick()
                if self._is_redraw_due(started):
                    self.publish(Changed.CLOCK)
            if not self._navigation.is_loading:
                await self._poll_timer.wait(time.monotonic() - started, next_tick)

    def _seconds_to_next_tick(self, now: float) -> float:
        if self._overview.waits:
            return _HELD_CLOCK_SECONDS
        return _CLOCK_SECONDS if now - self._last_change < _LIVELY_SECONDS else _RESTING_CLOCK_SECONDS

    def _is_redraw_due(self, now: float) -> bool:
        if self._overview.waits or now - self._last_change < _LIVELY_SECONDS + _CLOCK_SECONDS:
            return True
        return now - self._last_redraw >= _RESTING_REDRAW_SECONDS

    async def _load_unseen(self) -> None:
        """Read on in a long session until a frame is due, since drawing a slice costs more than reading it."""
        due = time.monotonic() + _LOADING_FRAME_SECONDS
        while self._navigation.is_loading and time.monotonic() < due:
            await asyncio.sleep(_BETWEEN_SLICES_SECONDS)
            try:
                self.take(StoreChange())
            except StoreError as error:
                self.report(str(error))
                await asyncio.sleep(_LOADING_FRAME_SECONDS)
            self._exempt_rows_from_gc()
            if not self._navigation.is_loading:
                self.publish(Changed.STORE)

    def catch_up(self) -> bool:
        """Take in what is new in the store, and draw it. Returns whether there was anything."""
        try:
            if (change := self._overview.poll()) is None and not self._navigation.is_loading:
                return False
            self.take(change or StoreChange())
        except StoreError as error:
            self.report(str(error))
            return False
        self._fault = None
        for listing, what in change.alerts if change else ():
            self._alert(f"{shorten(listing.title, 60)} {what}")
        self.publish(Changed.STORE)
        self._exempt_rows_from_gc()
        self._poll_timer.note_change()
        return True

    def report(self, fault: str) -> None:
        if fault != self._fault:
            self._fault = fault
            self._app.notify(clean(fault), severity="error", timeout=10, markup=False)

    def _alert(self, message: str) -> None:
        if self._settings.ui.alerts != "off":
            self._app.bell()
        if self._settings.ui.alerts == "notify" and self._app._driver and not self._app.is_headless:
            self._app._driver.write(f"\x1b]9;think-tui: {message}\x07")

    def _exempt_rows_from_gc(self) -> None:
        """Exempt a long session's rows from garbage collection, which would freeze the screen. They form no cycles."""
        rows = len(self._navigation.session.arrivals) if self._navigation.session else 0
        self._rows_spared = min(self._rows_spared, rows)
        if rows - self._rows_spared >= _ROWS_TO_SPARE:
            self._rows_spared = rows
            collector.collect_and_freeze()
