"""When the UI looks at the store: often while it is being written, and otherwise when a write wakes it."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from think_tui.folder_watch import FolderWatch

_POLL_SECONDS = 0.025
_SOONEST_SECONDS = 0.004
_ALERT_SECONDS = 1.0


class PollTimer:
    """Times the UI's looks at the store: it polls for a second after each write, and then sleeps on a file watch.

    Polling must outlast a write, because a commit shows only after its sync, which gives no file event. The watch is
    off meanwhile, as a busy store gives thousands of events a second.
    """

    def __init__(self, store: Path) -> None:
        self._store = store
        self._watch: FolderWatch | None = None
        self._woken = asyncio.Event()
        self._last_change = time.monotonic()
        self._pause = _POLL_SECONDS

    def note_change(self) -> None:
        """Poll for the next second, as one change is often followed by more."""
        self._last_change, self._pause = time.monotonic(), _POLL_SECONDS
        self._woken.set()

    async def wait(self, spent: float, until: float) -> None:
        """Return when the store should be looked at, and at about `until` if nothing happens."""
        if time.monotonic() - self._last_change < _ALERT_SECONDS:
            if self._watch:
                self._watch.watch_only(())
            # However busy the agents are, at least as much time is left for keys as was just spent.
            pause, self._pause = max(self._pause, spent), min(self._pause * 1.5, _POLL_SECONDS)
            await asyncio.sleep(pause)
            return
        self._woken.clear()
        self._watch = self._watch or self._start_watch()
        # A new watch has missed the writes just before it, so the store is looked at once more.
        if not self._watch.watch_only([self._store.parent]):
            with suppress(TimeoutError):
                async with asyncio.timeout(until - time.monotonic()):
                    await self._woken.wait()

    def close(self) -> None:
        if self._watch:
            self._watch.close()

    def _start_watch(self) -> "FolderWatch":
        # Not before the first paint.
        from think_tui.folder_watch import FolderWatch

        loop, store = asyncio.get_running_loop(), str(self._store)
        return FolderWatch(lambda path, is_new: path.startswith(store) and loop.call_soon_threadsafe(self._written))

    def _written(self) -> None:
        self.note_change()
        self._pause = _SOONEST_SECONDS
