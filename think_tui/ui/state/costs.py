"""The costs that the screen shows. The prices are slow to load, so the first paint goes without."""

from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from threading import Timer

from think_tui.costs import parts
from think_tui.costs.cost import Cost
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd
from think_tui.session.turns import Struggle, Turn

# Time for a conversation to be read and drawn, which the loading would slow.
_DELAY_SECONDS = 1.0


class Costs:
    """Gives each cost, or an empty one until it `is_ready`. `host_of` finds a thinking session's conversation."""

    def __init__(self, host_of: Callable[[Session], Session | None] = lambda session: None) -> None:
        self.is_ready = True
        self._host_of = host_of
        self._loading: Timer | None = None
        # A struggle's row is drawn at every move of the cursor, and its cost takes a pass over its whole turn.
        self._of_struggle = lru_cache(maxsize=64)(lambda session, struggle, seq: parts.of_struggle(session, struggle))

    def load_in_background(self, then: Callable[[], object]) -> None:
        """Have the prices loaded on another thread, soon after they are first wanted. That thread calls `then`."""

        def load() -> None:
            import_module("genai_prices.data")
            import_module("think_tui.costs.prices")
            self.is_ready = True
            then()

        self.is_ready, self._loading = False, Timer(_DELAY_SECONDS, load)
        self._loading.daemon = True

    def of_session(self, session: Session) -> Cost:
        return parts.of_session(session) if self._can_price(session) else Cost()

    def of_turn(self, session: Session, turn: Turn) -> Cost:
        return parts.of_turn(session, turn) if self._can_price(session) else Cost()

    def of_struggle(self, session: Session, struggle: Struggle) -> Cost:
        return self._of_struggle(session, struggle, session.seq) if self._can_price(session) else Cost()

    def of_dead_end(self, session: Session, dead_end: DeadEnd) -> Cost:
        host = self._host_of(session)
        return parts.of_dead_end(session, dead_end, host) if self._can_price(host or session) else Cost()

    def _can_price(self, session: Session) -> bool:
        if self._loading and session.story.spending.all:
            self._loading.start()
            self._loading = None
        return self.is_ready
