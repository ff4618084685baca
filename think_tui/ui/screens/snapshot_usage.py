"""The disk that snapshots use, and a key that prunes them."""

import os
import threading
from collections.abc import Sequence

from think_tui.errors import ThinkError
from think_tui.snapshots import report, upkeep
from think_tui.ui.screens.dialog import Dialog, DialogKey

_MOST_LINES = 6


class SnapshotUsage(Dialog):
    def __init__(self) -> None:
        super().__init__("Snapshots", "Looking…")
        self.is_busy = False

    def on_mount(self) -> None:
        self._start(prunes=False)

    def keys(self) -> Sequence[DialogKey]:
        return [DialogKey("p", lambda: self._start(prunes=True), "prune"), DialogKey("escape q", self.close, "close")]

    def _start(self, prunes: bool) -> None:
        if not self.is_busy:
            self.is_busy = True
            self.retitle("Snapshots: pruning…" if prunes else "Snapshots")
            threading.Thread(target=self._look, args=(prunes,), name="snapshots").start()

    def _look(self, prunes: bool) -> None:
        home, settings = self.ui.repository.home, self.ui.settings.snapshots
        try:
            faults = upkeep.prune(home, settings) if prunes else []
            *projects, total = (each.strip() for each in report.usage_lines(upkeep.usages(home), settings))
            off = report.why_off(home, settings, os.getcwd())
            self.call_later(
                self._show, [*projects[:_MOST_LINES], total, *[f"None are taken here: {off}."] * bool(off)], faults
            )
        except (ThinkError, OSError) as error:
            self.call_later(self._show, [], [str(error)])

    def _show(self, lines: list[str], faults: list[str]) -> None:
        self.is_busy = False
        self.retitle("Snapshots")
        self._say(self._about, "\n".join(lines))
        self.warn("\n".join(faults))
