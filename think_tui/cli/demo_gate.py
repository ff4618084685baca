"""The demo's held call, which meets the real hook and gate."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from think_tui.clients.demo_log import CLIENT, PROJECT, DemoLog
from think_tui.steering.hook import ClientConnection, handle
from think_tui.store import breakpoints, hook_stamps, places
from think_tui.store.breakpoints import Breakpoint
from think_tui.store.database import Database
from think_tui.text.json import Json

_PATIENCE = 3600.0


class DemoGate(NamedTuple):
    """Holds the demo's call at a breakpoint, and refuses it after `seconds` in which the person was not busy."""

    home: Path
    seconds: float
    is_busy: Callable[[], bool] = lambda: False

    def refusal(self, log: DemoLog, step: Json) -> str | None:
        """What the model is told in place of a result, or None if the call may run."""
        deadline, was_cut = time.monotonic() + self.seconds, False

        def is_cut() -> bool:
            nonlocal deadline, was_cut
            if self.is_busy():
                deadline = time.monotonic() + self.seconds
            was_cut = time.monotonic() > deadline
            return was_cut

        told = self._ask(log, step, None, is_cut)
        if was_cut:
            told = self._ask(log, step, step["deny"], lambda: False)
        # The demo's other calls meet no hook, so the UI must not say that a note can reach them.
        hook_stamps.clear(self.home, CLIENT.stored_name)
        return told

    def _ask(self, log: DemoLog, step: Json, deny: str | None, is_cut: Callable[[], bool]) -> str | None:
        said: list[str] = []
        with closing(Database(self.home)) as db:
            project = places.of(db, PROJECT).project
            point = breakpoints.add(db, Breakpoint(project=project, command=step["breakpoint"], deny=deny))
            handle(
                self.home, CLIENT, log.hook_input(step), ClientConnection(said.append, time.time(), _PATIENCE, is_cut)
            )
            if deny is None:
                breakpoints.remove(db, point.id)
        return log.refusal_in(said[0]) if said else None
