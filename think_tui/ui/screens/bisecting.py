"""A bisect at work: each run as it ends, and then the culprit's row."""

import threading
from collections.abc import Sequence
from functools import partial

from think_tui.errors import ThinkError
from think_tui.session.marks import Target
from think_tui.snapshots.history import History
from think_tui.text.display import shorten
from think_tui.travel.bisect import Bisection, BisectProgress, BisectRequest, Culprit
from think_tui.travel.culprits import culprit_in_words, mark_culprit
from think_tui.ui.screens.dialog import Dialog, DialogKey

_RUNS_SHOWN = 7
_MARKS = {"passes": "✓", "fails": "✗"}


class Bisecting(Dialog):
    """Runs a search in a thread. Leaving the screen stops it."""

    def __init__(self, history: History, request: BisectRequest, command: str) -> None:
        super().__init__("Finding the call that broke it")
        self.is_busy = True
        self._session, self._request, self._command = history.session, request, command
        self._runs: dict[int, BisectProgress] = {}
        self._bisection = Bisection(history, request)
        request.report = lambda progress: self.call_later(self._show, progress)

    def on_mount(self) -> None:
        # No daemon, so that quitting waits for the copy to be removed.
        threading.Thread(target=self._run, name="bisect").start()

    def on_unmount(self) -> None:
        self._request.stop.set()

    def keys(self) -> Sequence[DialogKey]:
        return [DialogKey("escape q", self.close, "stop" if self.is_busy else "close")]

    def _run(self) -> None:
        try:
            self.call_later(self._found, self._bisection.run())
        except (ThinkError, OSError) as error:
            self.call_later(self._end, str(error))

    def _show(self, progress: BisectProgress) -> None:
        self._runs[progress.number] = progress
        lines = [
            f"{_MARKS.get(each.trial.outcome, '?')} {each.place}: {each.trial.outcome}"
            if each.trial
            else f"… {each.place}: run {each.number} of about {each.expected}"
            for each in self._runs.values()
        ]
        self._say(self._about, "\n".join([f"$ {shorten(self._command, 68)}", "", *lines[-_RUNS_SHOWN:]]))

    def _end(self, message: str) -> None:
        self.is_busy = False
        self.warn(message)
        self.retitle("No call was found")

    def _found(self, culprit: Culprit) -> None:
        ui, told = self.ui, culprit_in_words(self._session, culprit)
        if not culprit.steps or culprit.others:
            self._end(f"{told} Changed there: {shorten(', '.join(culprit.files), 200)}")
            return
        self.is_busy = False
        self.close()
        ui.flash(told)
        ui.attempt(partial(mark_culprit, ui.repository, self._session.id, culprit, self._command))
        ui.attempt(partial(ui.navigation.open_row, self._session.id, Target("remark", culprit.steps[0].call.id)))
