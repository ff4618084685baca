"""Where the person is looking: the session, the cursor, and whether to follow. Widgets only draw this."""

import time

from think_tui.session.projection import Session
from think_tui.session.records import Branch, Remark, Thought
from think_tui.store.repository import SessionRepository
from think_tui.ui.state.outline import Key, Outline, Row
from think_tui.ui.state.overview import Change, StoreOverview
from think_tui.ui.state.playback import Playback

# Loading a long session in slices keeps the keys alive.
_EVENTS_AT_ONCE = 500
# Two busy agents must not make the screen flip between them.
_QUIET_SECONDS = 10
_QUIET_SECONDS_BEFORE_A_CONVERSATION = 3


class Navigation:
    def __init__(self, library: SessionRepository, feed: StoreOverview) -> None:
        self._library = library
        self._feed = feed
        self._places: dict[str, Key] = {}
        self._wanted: int | None = None
        self._new_sessions: set[str] = set()
        self._written_meanwhile: set[str] = set()
        self.outline: Outline | None = None
        self.playback: Playback | None = None
        self.cursor: Key = ()
        self.is_following = True
        self.is_loading = False
        self.unseen = 0

    @property
    def session(self) -> Session | None:
        return self.outline.session if self.outline else None

    @property
    def unseen_sessions(self) -> int:
        return len(self._new_sessions)

    @property
    def may_move_on(self) -> bool:
        """Whether another session has newer thoughts, to be shown once this one falls quiet."""
        return self.is_following and bool(self._written_meanwhile)

    @property
    def is_winning_only(self) -> bool:
        return self.outline is not None and self.outline.winning_only

    @property
    def index(self) -> int:
        return self.outline.index_of(self.cursor) if self.outline else 0

    @property
    def row(self) -> Row | None:
        return self.outline.rows[self.index] if self.outline and self.outline.rows else None

    @property
    def thought(self) -> Thought | None:
        """The thought that the cursor is on, or that its row belongs to."""
        item = self.row.item if self.row else None
        if self.session is None or item is None or isinstance(item, Thought):
            return item if isinstance(item, Thought) else None
        return self.session.thoughts.get(item.thoughts[0] if isinstance(item, Branch) else item.anchor)

    def open(self, session_id: str | None, thought_id: int | None = None, follow: bool = False) -> None:
        if self.session and not self.is_following:
            self._places[self.session.id] = self.cursor
        self._new_sessions.discard(session_id or "")
        self.outline, self.playback, self.unseen = None, None, 0
        self.is_following, self._wanted = follow or session_id is None, thought_id
        self.cursor = self._places.get(session_id or "", ())
        self.is_loading = session_id is not None
        if session_id:
            self._load(session_id)

    def take(self, change: Change, may_move: bool) -> None:
        """Take in what changed in the store. `may_move` is false while the person is busy in a dialog."""
        listings, current = self._feed.listings, self.session
        self._new_sessions = (self._new_sessions | set(change.new)) & listings.keys()
        if current is None or current.id not in listings:
            latest = self._feed.latest
            self.open(latest.id if latest else None, follow=True)
        elif self.is_following and may_move and (other := self._session_to_follow(current, change)):
            self.open(other, follow=True)
        elif not self.playback and (self.is_loading or current.id in change.sessions):
            self._load(current.id)

    def move_to(self, index: int) -> None:
        if self.outline and self.outline.rows:
            self.cursor = self.outline.rows[max(0, min(index, len(self.outline.rows) - 1))].key
            self.is_following, self._wanted = False, None

    def go_to(self, item: Thought | Remark | Branch) -> None:
        if self.outline and (row := self.outline.row_of(item)):
            self.outline.reveal(row)
            self.move_to(self.outline.index_of(row.key))

    def follow(self) -> None:
        self.is_following, self.unseen = True, 0
        if self._new_sessions and (latest := self._feed.latest) and latest.id in self._new_sessions:
            self.open(latest.id, follow=True)
        self._new_sessions.clear()
        self._go_to_newest(reveal=True)

    def play(self, position: int) -> None:
        if self.session:
            self.playback = self.playback or Playback(self._library.db, self.session.id)
            self.playback.seek(position)
            if self.outline is None or self.outline.session is not self.playback.session:
                self.outline = Outline(self.playback.session)
            self.outline.catch_up()
            self.is_following = self.is_loading = False
            if arrivals := self.playback.session.arrivals:
                self.go_to(arrivals[-1])

    def _session_to_follow(self, current: Session, change: Change) -> str | None:
        listings, now = self._feed.listings, time.time()

        def may_leave_for(other: str) -> bool:
            patience = _QUIET_SECONDS_BEFORE_A_CONVERSATION if listings[other].conversation else _QUIET_SECONDS
            return current.state != "open" or now - current.updated > patience

        touched = (self._written_meanwhile | set(change.sessions)) & listings.keys()
        self._written_meanwhile = {each for each in touched - {current.id} if listings[each].updated > current.updated}
        # A conversation and the session that it calls are written together. The thoughts are in the session.
        fresh = [each for each in self._new_sessions if may_leave_for(each) or not listings[each].conversation]
        live = [each for each in (*fresh, *filter(may_leave_for, self._written_meanwhile)) if each != current.id]
        newest = max(live, key=lambda each: listings[each].updated, default=None)
        self._new_sessions.clear()
        if newest is None or (listings[newest].conversation and listings[newest].updated < current.updated):
            return None
        # The session being left may already hold something newer, to come back to.
        self._written_meanwhile.add(current.id)
        return newest

    def _load(self, session_id: str) -> None:
        was_loading = self.is_loading
        session, is_whole = self._library.get_some(session_id, _EVENTS_AT_ONCE)
        if self.outline is None or self.outline.session is not session:
            self.outline = Outline(session)
        elif fresh := self.outline.catch_up():
            self.unseen += (
                0 if self.is_following or was_loading else sum(isinstance(row.item, Thought) for row in fresh)
            )
        self.is_loading = not is_whole
        if self._wanted in session.thoughts:
            self.go_to(session.thoughts[self._wanted])
        elif self.is_following or (not self.cursor and is_whole):
            self._go_to_newest()

    def _go_to_newest(self, reveal: bool = False) -> None:
        if self.outline and (latest := self.outline.session.latest) and (row := self.outline.row_of(latest)):
            if reveal:
                self.outline.reveal(row)
            self.cursor = row.key
