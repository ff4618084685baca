"""An agent's work for the board: its checks and edits from `steps`, and its last rows from the end of its session."""

from functools import partial

from think_tui.session.events import Logged, Opened
from think_tui.session.projection import Session
from think_tui.session.turns import Struggle, Verdict
from think_tui.store import events, step_rebuild, steps, tails
from think_tui.store.database import Database
from think_tui.store.session_list import Listing

MOST_CHECKS = 10


class WorkProgress:
    """A session's figures, and a projection of its `last` events and all that follow."""

    def __init__(self, db: Database, listing: Listing, last: int) -> None:
        self._db = db
        self.session = Session(listing.id, partial(events.find, db))
        if start := tails.start_of_last(db, listing.id, last):
            opened = Opened(listing.client, listing.directory, listing.conversation)
            self.session.apply(Logged(start, listing.created, opened, None))
        self._rebuilding = step_rebuild.rebuild_if_outdated(db, listing.id)
        self.events_read = 0
        self.checks: list[Verdict] = []
        self.edits = steps.EditTotals()

    def read(self, most: int) -> bool:
        """Take in up to that many more events. Returns whether that was all of them."""
        session = self.session
        for _ in self._rebuilding:
            return False
        page = events.read(self._db, session.id, session.seq, most + 1)
        for logged in page[:most]:
            session.apply(logged)
        self.events_read += len(page[:most])
        if 0 < len(page) <= most:
            self.checks = steps.last_verdicts(self._db, session.id, MOST_CHECKS)
            self.edits = steps.edit_totals(self._db, session.id)
        return len(page) <= most

    @property
    def struggle(self) -> Struggle | None:
        """The failure that the agent has tried to fix in this turn, if its last check still fails."""
        last = next((turn.last_check for turn in self.session.story.turns[-1:]), None)
        return last.struggle if last and last.struggle and last.struggle.tries and last.check == "failed" else None
