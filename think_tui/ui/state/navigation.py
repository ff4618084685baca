"""Where the person is looking: the session, the cursor, and whether to follow. Widgets only draw this."""

import time
from collections.abc import Callable
from contextlib import suppress

from think_tui.agents.activity import SILENT_SECONDS
from think_tui.errors import StoreError
from think_tui.session.marks import Target
from think_tui.session.projection import Session
from think_tui.session.records import Branch, Thought
from think_tui.session.turns import Struggle
from think_tui.store import forks, session_list
from think_tui.store.repository import SessionRepository
from think_tui.ui.state.auto_switch import AutoSwitch
from think_tui.ui.state.conversation_outline import AnyOutline, ConversationOutline
from think_tui.ui.state.items import ForkLink, Item, Lookups, steps_in
from think_tui.ui.state.marks import row_at, sessions_in
from think_tui.ui.state.outline import Outline, Row, RowKey
from think_tui.ui.state.overview import StoreChange, StoreOverview
from think_tui.ui.state.playback import Playback
from think_tui.ui.state.unseen import UnseenRows

# Loading a long session in slices keeps the keys alive.
_EVENTS_AT_ONCE = 500


class Navigation:
    def __init__(self, repository: SessionRepository, overview: StoreOverview) -> None:
        self._repository = repository
        self._overview = overview
        self._places: dict[str, RowKey] = {}
        self._wanted: int | None = None
        self._wanted_row: tuple[str, Target] | None = None
        self._switch = AutoSwitch(overview)
        self.outline: AnyOutline | None = None
        self.unseen_rows: UnseenRows | None = None
        self.playback: Playback | None = None
        self.cursor: RowKey = ()
        self.is_following = True
        self.is_loading = False
        self.shows_answer = False
        # Once the person has used the answer, it stays though the agent goes on.
        self.keeps_answer = False
        self._unseen = 0

    @property
    def session(self) -> Session | None:
        return self.outline.session if self.outline else None

    @property
    def owner(self) -> Session | None:
        """The session that holds the cursor's row: the one on screen, or one that it is linked to."""
        return (self.row and self.row.session) or self.session

    @property
    def shown_sessions(self) -> list[str]:
        linked = self.outline.linked.sessions if isinstance(self.outline, ConversationOutline) else ()
        return [self.outline.session.id, *linked] if self.outline else []

    @property
    def unseen(self) -> int:
        return len(self.unseen_rows.keys) if self.unseen_rows else self._unseen

    @property
    def unseen_sessions(self) -> int:
        return len(self._switch.within_reach(self.session.id, self._switch.new_sessions)) if self.session else 0

    @property
    def may_move_on(self) -> bool:
        """Whether another session has newer thoughts, to be shown once this one falls quiet."""
        return self.is_following and bool(self._switch.written_meanwhile)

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
        if self.owner is None or item is None or isinstance(item, Thought | ForkLink):
            return item if isinstance(item, Thought) else None
        if isinstance(item, Lookups | Struggle):
            item = steps_in(item)[0].call
        return self.owner.thoughts.get(item.thoughts[0] if isinstance(item, Branch) else item.anchor)

    def keep_what_was_seen(self) -> None:
        # A store that cannot be written to can still be read.
        with suppress(StoreError):
            if self.unseen_rows:
                self.unseen_rows.keep()

    def open(self, session_id: str | None, thought_id: int | None = None, follow: bool = False) -> None:
        """Show the session that the person chose.

        A running agent is shown live, unless they had left the cursor in it.
        """
        if not (self.playback and self.session and self.session.id == session_id):
            self._switch.is_pinned = session_id is not None
            follow = follow or (thought_id is None and self._is_live(session_id))
        self._show(session_id, thought_id, follow)

    def open_row(self, session_id: str, target: Target) -> None:
        """Go to a row, in the conversation that shows its session if there is one."""
        if self.outline and not self.is_loading and (row := row_at(self.outline, session_id, target)):
            self.go_to(row.item)
            return
        self._switch.is_pinned = True
        self._show(self._overview.listed_as(session_id), follow=False)
        self._wanted_row, self.shows_answer = (session_id, target), False
        self._go_to_wanted_row()

    def _go_to_wanted_row(self) -> None:
        if self._wanted_row and self.outline and not self.is_loading:
            (session_id, target), self._wanted_row = self._wanted_row, None
            if row := row_at(self.outline, session_id, target):
                self.go_to(row.item)
            elif self.outline.session.id != session_id:
                self._show(session_id, follow=False)
                self._wanted_row = session_id, target
                self._go_to_wanted_row()

    def _is_live(self, session_id: str | None) -> bool:
        overview = self._overview
        listing = overview.listings.get(session_id or "")
        is_being_read = self.session is not None and self.session.id == session_id and not self.is_following
        if listing is None or is_being_read or listing.id in self._places or overview.host_of(listing.id):
            return False
        later = (each for each in overview.ordered if each.updated > listing.updated and not each.is_bare)
        is_left_behind = any(overview.agents.index.are_of_one_agent(listing, each) for each in later)
        return not (is_left_behind or overview.agents.has_exited(listing, time.time()))

    def _is_at_rest(self, session_id: str | None) -> bool:
        """Whether that is a conversation whose agent has stopped, or has waited a while for its next prompt."""
        listing, now = self._overview.listings.get(session_id or ""), time.time()
        if not (listing and listing.conversation) or listing.is_bare:
            return False
        activity = self._overview.agents.activity_of(listing, now)
        return not activity.is_running or (activity.condition == "prompt" and now - activity.since > SILENT_SECONDS)

    def _show(self, session_id: str | None, thought_id: int | None = None, follow: bool = True) -> None:
        if self.session and not (self.is_following or self.shows_answer):
            self._places[self.session.id] = self.cursor
        elif self.session:
            self._places.pop(self.session.id, None)
        self._switch.new_sessions.discard(session_id or "")
        self._overview.keep_listed(session_id)
        self.keep_what_was_seen()
        self.outline, self.playback, self.unseen_rows, self._unseen = None, None, None, 0
        self.is_following, self._wanted = follow or session_id is None, thought_id
        self._wanted_row = None
        self.cursor = self._places.get(session_id or "", ())
        self.is_loading = session_id is not None
        self.shows_answer = not (thought_id or self.cursor) and self._is_at_rest(session_id)
        self.keeps_answer = False
        if session_id:
            self._load(session_id)

    def take(self, change: StoreChange, may_move: bool) -> None:
        """Take in what changed in the store. `may_move` is false while the person is busy in a dialog."""
        listings, current = self._overview.listings, self.session
        self._switch.new_sessions = (self._switch.new_sessions | set(change.new)) & listings.keys()
        if current is None or current.id not in listings:
            latest = self._overview.latest
            self._switch.is_pinned = False
            self._show(latest.id if latest else None)
        elif self.is_following and may_move and (other := self._switch.next_session(current, change)):
            self._show(other)
        elif not self.playback and (self.is_loading or not set(change.sessions).isdisjoint(self.shown_sessions)):
            self._load(current.id)
            self._go_to_wanted_row()
        elif change.sessions and not self.playback:
            self._take_forks()
        if self.shows_answer and not self.keeps_answer and self.session and not self._is_at_rest(self.session.id):
            self.shows_answer = False
        self._copy_marks_to_playback()

    def move_to(self, index: int) -> None:
        if self.outline and self.outline.rows:
            self.cursor = self.outline.rows[max(0, min(index, len(self.outline.rows) - 1))].key
            self.is_following, self._wanted, self._wanted_row = False, None, None
            self.shows_answer = False
            if self.unseen_rows:
                self.unseen_rows.visit(self.cursor)
                if not self.unseen_rows.keys:
                    self.unseen_rows.look_at(self.outline.session)

    def go_to(self, item: Item) -> None:
        if self.outline and (row := self.outline.row_of(item)):
            self.outline.reveal(row)
            self.move_to(self.outline.index_of(row.key))

    def follow(self) -> None:
        """Go live. If the view is live already, stop keeping to the agent that the person chose."""
        self._switch.is_pinned &= not self.is_following
        self.is_following, self._unseen = True, 0
        if self.unseen_rows and self.session:
            self.unseen_rows.clear()
            self.unseen_rows.look_at(self.session)
        if self.session and not self._switch.is_pinned:
            fresh = self._switch.within_reach(self.session.id, self._switch.new_sessions)
            latest = max(fresh, key=lambda each: each.updated, default=None)
            if latest and latest.updated >= self.session.updated:
                self._show(latest.id)
            self._switch.new_sessions.clear()
        self.shows_answer = False
        self._go_to_newest(reveal=True)

    def play_from_cursor(self) -> None:
        """Start a playback at the cursor's row. At the newest nothing is left to play, so it starts at the first."""
        row, thought = self.row, self.thought
        is_at_end = (
            self.shows_answer or self.is_following or self.outline is None or self.index == len(self.outline.rows) - 1
        )
        item = row.item if row and not is_at_end else None
        if isinstance(item, Lookups | Struggle):
            item = steps_in(item)[0].call
        record = thought if isinstance(item, Branch | ForkLink) else item
        if self.session:
            self.playback = Playback(self._repository.db, self.session.id)
            self.play(self.playback.position_of(record.seq) if record else 1)

    def play(self, position: int) -> None:
        if self.session:
            self.playback = self.playback or Playback(self._repository.db, self.session.id)
            self.playback.seek(position)
            if self.outline is None or self.outline.session is not self.playback.session:
                self.keep_what_was_seen()
                self.outline, self.unseen_rows = _outline_of(self.playback.session, self.playback.linked), None
            self.outline.catch_up()
            self._copy_marks_to_playback()
            self.is_following = self.is_loading = self.shows_answer = False
            if arrivals := self.playback.session.arrivals:
                row = self.outline.row_of(arrivals[-1]) or self.outline.newest
                holder = row.within[-1] if row and row.within else None
                self.go_to(holder if isinstance(holder, Lookups) else row.item if row else arrivals[-1])

    def _copy_marks_to_playback(self) -> None:
        """Give the sessions in a playback their present marks."""
        for played in sessions_in(self.outline) if self.playback and self.outline else ():
            if present := self._repository.get(played.id):
                played.marks = present.marks

    def _load(self, session_id: str) -> None:
        was_loading = self.is_loading
        session, is_whole = self._repository.get_some(session_id, _EVENTS_AT_ONCE)
        if self.outline is None or self.outline.session is not session:
            self.outline = _outline_of(session, self._repository.get)
        elif isinstance(self.outline, ConversationOutline):
            # A long turn would be built again for every slice.
            if is_whole or self.outline.lacks_a_turn:
                self._take_rows(self.outline, was_loading)
        elif (fresh := self.outline.catch_up()) and not (self.is_following or was_loading):
            self._unseen += sum(isinstance(row.item, Thought) for row in fresh)
        if is_whole and self.unseen_rows is None and isinstance(self.outline, ConversationOutline):
            self.unseen_rows = UnseenRows(self._repository.db, self.outline)
        self.is_loading = not is_whole
        self._take_forks()
        if self._wanted in session.thoughts:
            self.go_to(session.thoughts[self._wanted])
        elif self.is_following or (not self.cursor and is_whole):
            self._go_to_newest()

    def _take_forks(self) -> None:
        """Show the conversation's forks and its parent as they now stand."""
        outline, db = self.outline, self._repository.db
        if isinstance(outline, ConversationOutline) and not self.is_loading:
            fork = outline.session.fork
            related = [*forks.sessions_of(db, outline.session.id), *filter(None, [fork.session if fork else None])]
            if related or outline.forks.links:
                outline.forks.take([each for name in related if (each := session_list.find(db, name))])
                self._take_rows(outline, was_loading=False)

    def _take_rows(self, outline: ConversationOutline, was_loading: bool) -> None:
        fresh = outline.catch_up()
        if was_loading and (self.is_following or not self.cursor):
            outline.fold_earlier_turns()
        if self.unseen_rows and self.is_following:
            self.unseen_rows.look_at(outline.session)
        elif self.unseen_rows:
            self.unseen_rows.add(fresh)

    def _go_to_newest(self, reveal: bool = False) -> None:
        if self.outline and (row := self.outline.newest):
            if reveal:
                self.outline.reveal(row)
            self.cursor = row.key


def _outline_of(session: Session, find: Callable[[str], Session | None]) -> AnyOutline:
    return ConversationOutline(session, find) if session.conversation else Outline(session)
