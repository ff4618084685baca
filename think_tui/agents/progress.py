"""An agent's work for the board: its answer from its listing, and its last rows from the end of its session."""

from functools import partial

from think_tui.session.answer import BriefAnswer
from think_tui.session.events import Logged, Opened
from think_tui.session.projection import Session
from think_tui.session.turns import Struggle
from think_tui.store import events, session_list, step_rebuild, tails
from think_tui.store.database import Database
from think_tui.store.session_list import Listing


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
        self.answer = BriefAnswer()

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
            self.answer = session_list.answer_of(self._db, session.id)
        return len(page) <= most

    @property
    def struggle(self) -> Struggle | None:
        """The last failure that the agent has tried to fix in this turn, if that still stands."""
        struggles = (each for turn in self.session.story.turns[-1:] for each in reversed(turn.struggles))
        return next((each for each in struggles if each.tries and not (each.is_fixed or each.is_removed)), None)
