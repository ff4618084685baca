"""An agent's checks and changed files, read from the end of its session, so that a long one costs little."""

from functools import partial

from think_tui.session.activity import FileChange
from think_tui.session.events import Logged, Opened
from think_tui.session.projection import Session
from think_tui.session.turns import Step, Struggle, changed_files
from think_tui.store import events, tails
from think_tui.store.database import Database
from think_tui.store.session_list import Listing


class WorkProgress:
    """A projection of a session's `last` events and all that follow. It `is_whole` if it left none out."""

    def __init__(self, db: Database, listing: Listing, last: int) -> None:
        self._db = db
        self.session = Session(listing.id, partial(events.find, db))
        if start := tails.start_of_last(db, listing.id, last):
            opened = Opened(listing.client, listing.directory, listing.conversation)
            self.session.apply(Logged(start, listing.created, opened, None))
        self.is_whole = not start
        self.events_read = 0
        self.checks: list[Step] = []
        self.files: list[FileChange] = []

    def read(self, most: int) -> bool:
        """Take in up to that many more events. Returns whether that was all of them."""
        session = self.session
        page = events.read(self._db, session.id, session.seq, most + 1)
        for logged in page[:most]:
            session.apply(logged)
        self.events_read += len(page[:most])
        if 0 < len(page) <= most:
            self.checks = session.story.checks
            self.files = changed_files([s for turn in session.story.turns if not turn.is_rewound for s in turn.steps])
        return len(page) <= most

    @property
    def struggle(self) -> Struggle | None:
        """The failure that the agent has tried to fix in this turn, if its last check still fails."""
        last = next((turn.last_check for turn in self.session.story.turns[-1:]), None)
        return last.struggle if last and last.struggle and last.struggle.tries and last.check == "failed" else None
