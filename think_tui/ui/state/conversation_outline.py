"""A followed conversation as rows, turn by turn. Only the turns that change are built again."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.session.receipts import stops_told_by_calls
from think_tui.session.records import Branch, DeadEnd, Thought
from think_tui.session.turns import Struggle, Turn
from think_tui.ui.state.fork_rows import ForkRows
from think_tui.ui.state.items import ForkLink, Item, Lookups
from think_tui.ui.state.linked import LinkedThoughts
from think_tui.ui.state.outline import Outline, Row, RowKey
from think_tui.ui.state.turn_rows import TurnRows


class TurnFacts:
    """The figures on a turn's row, worked out when it is first drawn."""

    def __init__(self, session: Session, turn: Turn) -> None:
        self.steps = len(turn.thoughts) - (turn.prompt is not None)
        self.seconds, self.files = turn.seconds, session.changes_in(turn)
        self.verdict = session.story.verdict_after(turn)


@dataclass(eq=False)
class _TurnBlock:
    """A turn's rows.

    `shown` are the indexes of those not folded away, and `start` is the first's index in the outline.
    """

    turn: Turn
    index: int = 0
    start: int = 0
    rows: list[Row] = field(default_factory=list)
    shown: list[int] = field(default_factory=list)
    visible: list[Row] = field(default_factory=list)
    facts: TurnFacts | None = None


class ConversationOutline:
    def __init__(self, session: Session, find: Callable[[str], Session | None] = lambda _: None) -> None:
        self.session = session
        self.rows: list[Row] = []
        self.winning_only = False
        self.linked = LinkedThoughts(find)
        self.forks = ForkRows(session)
        self._blocks: list[_TurnBlock] = []
        self._block_of: dict[Turn, _TurnBlock] = {}
        # A key stays here when its row goes, so that a cursor on it stays about where it was.
        self._places: dict[RowKey, tuple[_TurnBlock, int]] = {}
        self._row_of: dict[Item, Row] = {}
        self._holders: set[Item] = set()
        self._folds: dict[Item, bool] = {}
        self._lookups: dict[ToolCall, Lookups] = {}
        self._merged: set[int] = set()
        self._arrived = self._changed = self._turns_changed = 0
        self.catch_up()
        self.fold_earlier_turns()

    def catch_up(self) -> list[Row]:
        """Take in what the conversation and its linked sessions have gained, and return the new rows."""
        session, story = self.session, self.session.story
        if not story.turns:
            return []
        touched = [*session.arrivals[self._arrived :], *session.changed[self._changed :]]
        turns = set(story.changed[self._turns_changed :])
        self._arrived, self._changed = len(session.arrivals), len(session.changed)
        self._turns_changed = len(story.changed)
        # A refused call's own row replaces the notice of its refusal, and the two may be in different turns.
        merged = stops_told_by_calls(session)
        touched += [session.remarks[each] for each in merged ^ self._merged]
        self._merged = merged
        for item in touched:
            if isinstance(item, ToolCall):
                self.linked.take(item)
        for item in (*touched, *self.linked.catch_up()):
            turns.add(story.turn_of(item.id if isinstance(item, Thought) else item.anchor))
        turns.update(self._take_new_turns(), self.forks.catch_up())
        blocks = sorted((self._block_of[each] for each in turns if each in self._block_of), key=lambda each: each.index)
        fresh = [row for block in blocks for row in self._build(block)]
        self._refilter(blocks)
        return fresh

    def facts(self, turn: Turn) -> TurnFacts:
        block = self._block_of.get(turn) or _TurnBlock(turn)
        block.facts = block.facts or TurnFacts(self.session, turn)
        return block.facts

    def index_of(self, key: RowKey) -> int:
        """The index of the row with that key or, if it is hidden, of the visible row before it."""
        if key not in self._places:
            return 0
        block, place = self._places[key]
        return max(0, min(block.start + bisect_right(block.shown, place), len(self.rows)) - 1)

    def row_of(self, item: Item) -> Row | None:
        return self._row_of.get(item)

    def rows_of(self, turn: Turn) -> list[Row]:
        return self._block_of[turn].rows if turn in self._block_of else []

    @property
    def lacks_a_turn(self) -> bool:
        return len(self._blocks) < len(self.session.story.turns)

    def turn_at(self, row: Row) -> Turn:
        return self._places[row.key][0].turn

    @property
    def newest(self) -> Row | None:
        return next((row for row in reversed(self.rows) if not isinstance(row.item, ForkLink)), None)

    def beyond(self, key: RowKey, direction: int) -> Iterator[Row]:
        """The rows after or before that one, hidden ones too."""
        if not self._blocks:
            return
        block, place = self._places.get(key, (self._blocks[0], 0))
        yield from block.rows[place + 1 :] if direction > 0 else reversed(block.rows[:place])
        for index in range(block.index + direction, len(self._blocks) if direction > 0 else -1, direction):
            yield from self._blocks[index].rows[::direction]

    def landmarks_above(self, index: int, most: int) -> list[Row]:
        """The rows to pin above that one: its turn's prompt, then that turn's struggles, then earlier prompts."""
        block = self._places[self.rows[index].key][0]
        above = block.visible[: max(0, index - block.start)]
        head = above[:1] if block.turn.prompt else []
        found = (self._row_of.get(each) for each in block.turn.struggles)
        struggles = [row for row in found if row and not row.depth and self.index_of(row.key) < index]
        struggles.sort(key=lambda row: self._places[row.key][1])
        before = self._blocks[max(0, block.index - most) : block.index]
        earlier = [each.visible[0] for each in before if each.visible and each.turn.prompt]
        room = most - len(head)
        struggles = struggles[max(0, len(struggles) - max(room // 2, room - len(earlier))) :]
        return [*earlier[max(0, len(earlier) - room + len(struggles)) :], *head, *struggles]

    def can_fold(self, item: Item) -> bool:
        return item in self._holders

    def foldables(self, row: Row) -> list[Item]:
        """What can be folded at a row, from the inside out."""
        return [*([row.item] if self.can_fold(row.item) else []), *reversed(row.within)]

    def is_folded(self, item: Item) -> bool:
        """Whether the item is folded. Reads start folded, and so does a message under the reasoning that it repeats."""
        starts_folded = isinstance(item, Lookups) or (isinstance(item, Thought) and item.kind != "prompt")
        return self._folds.get(_fold_key(item), starts_folded)

    def fold(self, item: Item, folded: bool) -> None:
        self._folds[_fold_key(item)] = folded
        row = self._row_of.get(item)
        self._refilter([self._places[row.key][0]] if row and not isinstance(item, Branch) else self._blocks)

    def fold_all(self) -> None:
        """Unfold everything or, if nothing is folded, leave one row for each turn."""
        holders = {holder for block in self._blocks for row in block.rows for holder in row.within}
        if any(map(self.is_folded, holders)):
            self._folds = dict.fromkeys(map(_fold_key, holders), False)
        else:
            self._folds = {block.turn.prompt: True for block in self._blocks if block.turn.prompt}
        self._refilter(self._blocks)

    def fold_earlier_turns(self) -> None:
        turns = (block.turn for block in self._blocks if block is not self._blocks[-1] or block.turn.is_rewound)
        unfolded = [turn for turn in turns if turn.prompt and not self._folds.get(turn.prompt)]
        self._folds |= {turn.prompt: True for turn in unfolded if turn.prompt}
        self._refilter([self._block_of[turn] for turn in unfolded])

    def reveal(self, row: Row) -> None:
        if not self._is_visible(row):
            self._folds |= dict.fromkeys(map(_fold_key, row.within), False)
            self.winning_only = self.winning_only and self._is_visible(row)
            self._refilter(self._blocks)

    def show_winning_only(self, only: bool) -> None:
        self.winning_only = only
        self._refilter(self._blocks)

    def _take_new_turns(self) -> list[Turn]:
        turns, known = self.session.story.turns, len(self._blocks)
        if known and (len(turns) < known or turns[known - 1] is not self._blocks[-1].turn):
            self._blocks, self._block_of, self.rows, known = [], {}, [], 0
        for turn in turns[known:]:
            self._block_of[turn] = _TurnBlock(turn, len(self._blocks))
            self._blocks.append(self._block_of[turn])
        return turns[known:]

    def _build(self, block: _TurnBlock) -> list[Row]:
        for row in block.rows:
            if self._row_of.get(row.item) is row:
                del self._row_of[row.item]
        rows = TurnRows(self.session, block.turn, self.linked, self._lookups).build()
        block.rows, block.facts = self.forks.add_to(block.turn, rows), None
        fresh = [row for row in block.rows if row.key not in self._places]
        for place, row in enumerate(block.rows):
            self._places[row.key], self._row_of[row.item] = (block, place), row
            self._holders.update(row.within)
        self._row_of |= {row.call: row for row in reversed(block.rows) if row.call}
        return fresh

    def _refilter(self, changed: list[_TurnBlock]) -> None:
        for block in changed:
            block.shown = [place for place, row in enumerate(block.rows) if self._is_visible(row)]
            block.visible = [block.rows[place] for place in block.shown]
        if changed:
            above = self._blocks[changed[0].index - 1] if changed[0].index else None
            del self.rows[above.start + len(above.visible) if above else 0 :]
            for block in self._blocks[changed[0].index :]:
                block.start = len(self.rows)
                self.rows += block.visible

    def _is_visible(self, row: Row) -> bool:
        return not any(map(self.is_folded, row.within)) and (not self.winning_only or self._stands(row))

    def _stands(self, row: Row) -> bool:
        """Whether a row is part of the outcome: the live line, the edits that stayed, the checks that passed."""
        item, session = row.item, row.session or self.session
        if self.turn_at(row).is_rewound or (
            row.session is None and any(isinstance(at, Branch | DeadEnd) for at in row.within)
        ):
            return False
        if isinstance(item, ToolCall):
            step = session.story.steps[item.id]
            return step.check == "passed" or (step.is_applied_edit and not step.undone_by and not step.undoes)
        if isinstance(item, Thought):
            return item.id not in session.dead and item.id not in session.revised_by
        return isinstance(item, Struggle)


def _fold_key(item: Item) -> Item:
    """The item that a fold is remembered by. A struggle may be worked out anew, so it goes by its first check."""
    return item.checks[0].call if isinstance(item, Struggle) else item


AnyOutline = Outline | ConversationOutline
