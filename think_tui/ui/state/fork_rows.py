"""The rows that lead from a conversation to its forks, and from a fork to its parent."""

from collections import defaultdict
from collections.abc import Sequence

from think_tui.session.activity import ToolCall
from think_tui.session.attempts import point_of_fork
from think_tui.session.points import START
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.session.turns import Turn
from think_tui.store.session_list import Listing
from think_tui.ui.state.items import ForkLink, Lookups
from think_tui.ui.state.outline import Row

# Above the first number of every other row's key.
_KEY = 99
# A link, and the record before which it stands. With none, it stands at the end of its turn.
_Placed = tuple[ForkLink, Thought | ToolCall | None]


class ForkRows:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.links: dict[str, ForkLink] = {}
        self._placed: dict[Turn, list[_Placed]] = {}

    def take(self, listings: Sequence[Listing]) -> None:
        """Take the related sessions as they now stand."""
        self.links = {each.id: self.links.get(each.id) or ForkLink(each, self._is_parent(each)) for each in listings}
        for listing in listings:
            self.links[listing.id].listing = listing

    def catch_up(self) -> set[Turn]:
        """Place the links anew, and return the turns in which that changes anything."""
        before, self._placed = self._placed, defaultdict(list)
        for link in self.links.values() if self._session.story.turns else ():
            turn, record = self._place(link)
            self._placed[turn].append((link, record))
        return {turn for turn in {*before, *self._placed} if before.get(turn) != self._placed.get(turn)}

    def add_to(self, turn: Turn, rows: list[Row]) -> list[Row]:
        """A turn's rows with its links. They stay in sight when the turn is folded."""
        for link, record in self._placed.get(turn, ()):
            at = next((at for at, row in enumerate(rows) if record and _shows(row, record)), len(rows))
            while 0 < at < len(rows) and rows[at - 1].item in rows[at].within and rows[at - 1].item is not turn.prompt:
                # Above a branch that begins there, and not inside it.
                at -= 1
            at = max(at, bool(turn.prompt))
            within = rows[at].within if at < len(rows) else ()
            key = (_KEY, int.from_bytes(link.listing.id.encode()))
            rows.insert(at, Row(key, link, tuple(each for each in within if not isinstance(each, Thought))))
        return rows

    def _is_parent(self, listing: Listing) -> bool:
        return listing.parent != self._session.id

    def _place(self, link: ForkLink) -> tuple[Turn, Thought | ToolCall | None]:
        session, turns = self._session, self._session.story.turns
        if link.is_parent:
            inherited = [each for each in turns if each.is_inherited]
            return (inherited[-1], None) if inherited else (turns[0], turns[0].prompt)
        point = point_of_fork(session, link.listing.parent_point)
        if point.turn is None:
            return (turns[0], next(iter(turns[0].thoughts), None)) if point is START else (turns[-1], None)
        record = point.step.call if point.step else session.thoughts[point.order[1]]
        place = turns.index(point.turn)
        return (turns[place - 1], None) if record is point.turn.prompt and place else (point.turn, record)


def _shows(row: Row, record: Thought | ToolCall) -> bool:
    is_among = isinstance(row.item, Lookups) and any(each.call is record for each in row.item.steps)
    return is_among or record is row.item or record is row.call
