"""Where the errors on screen have come up before, remembered for a while since rows are drawn often."""

import time
from collections.abc import Callable
from contextlib import suppress

from think_tui.errors import StoreError
from think_tui.failures.earlier import EarlierError, before
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.store.database import Database

_KEPT_SECONDS = 30
FindEarlier = Callable[[Session, Step], EarlierError | None]


class EarlierErrors:
    """It looks again once `count_sessions` gives another number, as older logs may be read after newer ones."""

    def __init__(self, db: Database, count_sessions: Callable[[], int]) -> None:
        self._db, self._count_sessions = db, count_sessions
        self._known: dict[tuple[str, int, int], EarlierError | None] = {}
        self._as_of = (0, 0.0)

    def of(self, session: Session, step: Step) -> EarlierError | None:
        if not (step.is_shell and step.has_failed):
            return None
        if (now := (self._count_sessions(), time.monotonic() // _KEPT_SECONDS)) != self._as_of:
            self._known, self._as_of = {}, now
        if (key := (session.id, step.call.id, step.output_seq)) not in self._known:
            with suppress(StoreError):
                self._known[key] = before(self._db, session, step.call)
        return self._known.get(key)
