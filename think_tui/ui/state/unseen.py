"""The rows of a conversation that came since the person last looked."""

from collections.abc import Iterable

from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Note, Remark, Thought
from think_tui.store import last_seen
from think_tui.store.database import Database
from think_tui.store.last_seen import LastSeen
from think_tui.ui.state.conversation_outline import ConversationOutline
from think_tui.ui.state.items import Lookups
from think_tui.ui.state.outline import Row, RowKey


class UnseenRows:
    """The keys of a conversation's unseen rows. `first` is the first of them, until the cursor has been there.

    In a conversation that was never opened before, nothing counts as unseen.
    """

    def __init__(self, db: Database, outline: ConversationOutline) -> None:
        self._db = db
        self._session_id = outline.session.id
        self.keys: set[RowKey] = set()
        self.first: RowKey | None = None
        self._kept = last_seen.find(db, self._session_id)
        if (seen := self._kept) is not None:
            rows = (row for turn in outline.session.story.turns for row in outline.rows_of(turn))
            self.add(row for row in rows if _came_after(row, seen))
        self.look_at(outline.session)

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            is_detail = bool(row.within) and isinstance(row.within[-1], Lookups)
            if isinstance(row.item, Thought | Remark | Lookups) and not is_detail and not isinstance(row.item, Note):
                self.keys.add(row.key)
                self.first = self.first or row.key

    def look_at(self, session: Session) -> None:
        self._seen = LastSeen(session.last_id, session.last_remark)

    def visit(self, key: RowKey) -> None:
        self.keys.discard(key)
        self.first = None if key == self.first else self.first

    def clear(self) -> None:
        self.keys, self.first = set(), None

    def keep(self) -> None:
        if self._seen != self._kept:
            last_seen.put(self._db, self._session_id, self._seen)
            self._kept = self._seen


def _came_after(row: Row, seen: LastSeen) -> bool:
    item = row.call or (row.item.steps[0].call if isinstance(row.item, Lookups) else row.item)
    if isinstance(item, Thought):
        return item.id > seen.thought
    if isinstance(item, DeadEnd) and item.evidence:
        return item.evidence > seen.remark
    return isinstance(item, Remark) and item.id > seen.remark
