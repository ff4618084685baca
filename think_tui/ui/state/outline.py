"""A session's tree as rows in reading order, kept current at the cost of what is new."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.session.records import Branch, DeadEnd, Remark, Thought
from think_tui.session.turns import Struggle
from think_tui.session.winning_path import winning_path
from think_tui.ui.state.items import Item

DEEPEST = 3
RowKey = tuple[int, ...]
_SELF, _REMARKS, _BRANCHES = 0, 1, 2
_key = attrgetter("key")


@dataclass(slots=True, eq=False)
class Row:
    """A row of the tree. `within` are the items that hide it when folded, from the outside in.

    A row that a conversation shows from a linked session has that `session`, and the `call` that wrote it.
    """

    key: RowKey
    item: Item
    within: tuple[Item, ...]
    session: Session | None = None
    call: ToolCall | None = None

    @property
    def depth(self) -> int:
        return sum(isinstance(each, Branch | Struggle | DeadEnd) for each in self.within)


class Outline:
    """A thinking session's rows. Their keys sort into reading order, so a new row finds its place by bisection."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.rows: list[Row] = []
        self.winning_only = False
        self._all: list[Row] = []
        self._row_of: dict[Item, Row] = {}
        self._toggled: set[Item] = set()
        self._path: set[int] = set()
        self.nested_thoughts: Counter[Item] = Counter()
        self._arrived = self._changed = 0
        self.catch_up()

    def catch_up(self) -> list[Row]:
        """Take in what the session has gained, and return the new rows."""
        session = self.session
        fresh: list[Row] = []
        for item in session.arrivals[self._arrived :]:
            fresh += self._rows_for_thought(item) if isinstance(item, Thought) else [self._row_for_remark(item)]
        self._arrived = len(session.arrivals)
        for row in fresh:
            _insert(self._all, row)
            if self._is_visible(row):
                _insert(self.rows, row)
        for remark in session.changed[self._changed :]:
            self._show_or_hide(self._row_of[remark])
        self._changed = len(session.changed)
        if fresh and self.winning_only:
            self._refilter()
        return fresh

    def index_of(self, key: RowKey) -> int:
        """The index of the row with that key or, if it is hidden, of the visible row before it."""
        index = bisect_left(self.rows, key, key=_key)
        return index if index < len(self.rows) and self.rows[index].key == key else max(0, index - 1)

    def row_of(self, item: Item) -> Row | None:
        return self._row_of.get(item)

    @property
    def newest(self) -> Row | None:
        return self._row_of.get(self.session.latest) if self.session.latest else None

    def beyond(self, key: RowKey, direction: int) -> Iterator[Row]:
        """The rows after or before that one, hidden ones too."""
        start = bisect_left(self._all, key, key=_key) + direction
        return map(self._all.__getitem__, range(start, len(self._all) if direction > 0 else -1, direction))

    def foldables(self, row: Row) -> list[Item]:
        """What can be folded at a row, from the inside out."""
        return [*([row.item] if isinstance(row.item, Branch) else []), *reversed(row.within)]

    def is_folded(self, item: Item) -> bool:
        return item in self._toggled

    def fold(self, item: Item, folded: bool) -> None:
        if self.is_folded(item) != folded:
            self._toggled ^= {item}
            self._refilter()

    def fold_all(self) -> None:
        """Fold every branch or, if all are folded, open them all."""
        branches = {branch for branch in self.session.branches.values() if branch.name is not None}
        self._toggled = self._toggled - branches if branches <= self._toggled else self._toggled | branches
        self._refilter()

    def reveal(self, row: Row) -> None:
        if not self._is_visible(row):
            self._toggled.difference_update(row.within)
            self.winning_only = False
            self._refilter()

    def show_winning_only(self, only: bool) -> None:
        self.winning_only = only
        self._refilter()

    def _rows_for_thought(self, thought: Thought) -> list[Row]:
        rows = []
        prefix: RowKey = ()
        within: tuple[Item, ...] = ()
        if thought.branch is not None:
            branch = self.session.branches[thought.branch]
            if branch not in self._row_of:
                rows.append(self._header(branch, thought.id))
                self._row_of[branch] = rows[0]
            prefix, within = self._row_of[branch].key, (*self._row_of[branch].within, branch)
            self.nested_thoughts.update(within[:-1])
        self._row_of[thought] = Row((*prefix, thought.id, _SELF), thought, within)
        return [*rows, self._row_of[thought]]

    def _header(self, branch: Branch, first_id: int) -> Row:
        if branch.fork is None:
            return Row((first_id, _BRANCHES, first_id), branch, ())
        fork = self._row_of[self.session.thoughts[branch.fork]]
        if fork.depth < DEEPEST:
            return Row((*fork.key[:-1], _BRANCHES, first_id), branch, fork.within)
        # Too deep to indent: it stands beside the branch that it forks from.
        beside = self._row_of[fork.within[-1]]
        return Row((*beside.key[:-1], first_id), branch, beside.within)

    def _row_for_remark(self, remark: Remark) -> Row:
        thought = self.session.thoughts.get(remark.anchor)
        above = self._row_of[thought] if thought else None
        start, within = (above.key[:-1], above.within) if above else ((0,), ())
        self._row_of[remark] = Row((*start, _REMARKS, remark.id), remark, within)
        return self._row_of[remark]

    def _is_visible(self, row: Row) -> bool:
        item = row.item
        # A veto already has a row, as the note that carries it.
        if isinstance(item, Remark) and (item.is_gone or (isinstance(item, DeadEnd) and item.note)):
            return False
        if self.winning_only:
            return (isinstance(item, Thought) and item.id in self._path) or item is self.session.verdict
        return self._toggled.isdisjoint(row.within)

    def _show_or_hide(self, row: Row) -> None:
        index = self.index_of(row.key)
        is_shown = bool(self.rows) and self.rows[index] is row
        if is_shown and not self._is_visible(row):
            del self.rows[index]
        elif not is_shown and self._is_visible(row):
            _insert(self.rows, row)

    def _refilter(self) -> None:
        self._path = {thought.id for thought in winning_path(self.session)} if self.winning_only else set()
        self.rows = [row for row in self._all if self._is_visible(row)]


def _insert(rows: list[Row], row: Row) -> None:
    if not rows or rows[-1].key < row.key:
        rows.append(row)
    else:
        insort(rows, row, key=_key)
