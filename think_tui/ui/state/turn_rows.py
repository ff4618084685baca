"""One turn of a conversation as rows, folded or not. A row's key names it, and says nothing of its place."""

from collections import defaultdict
from functools import lru_cache
from itertools import groupby

from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.session.receipts import stops_told_by_calls
from think_tui.session.records import INFERRED_IDS, Branch, DeadEnd, Remark, Thought
from think_tui.session.turns import Step, Struggle, Turn
from think_tui.ui.state.items import Item, Lookups, dead_end_of
from think_tui.ui.state.linked import LinkedThoughts
from think_tui.ui.state.outline import DEEPEST, Row

_THOUGHT, _REMARK, _BRANCH, _LOOKUPS, _STRUGGLE, _LINKED, _REWOUND = range(7)
_MOST_NESTED_STRUGGLES = 2
_SHORT_MESSAGE = 400
_LONGEST_ECHO = 1000
_SHARED_BY_AN_ECHO = 0.7
# A row and the rows nested under it. A struggle takes all of a group or none of it.
_Group = list[Row]


@lru_cache(maxsize=4096)
def _is_echo(reasoning: str, message: str) -> bool:
    """Whether a message only repeats the reasoning before it.

    A long message must also say most of what the reasoning does, or it is an answer in its own right.
    """
    from think_tui.text.words import terms

    said, thought = terms(message), terms(reasoning[-2 * _LONGEST_ECHO :])
    whole = len(said) if len(message) <= _SHORT_MESSAGE else max(len(said), len(thought))
    return bool(said) and len(said & thought) >= _SHARED_BY_AN_ECHO * whole


def _inside(holder: Item, rows: list[Row]) -> list[Row]:
    for row in rows:
        row.within = (holder, *row.within)
    return rows


class TurnRows:
    """Builds one turn's rows. `lookups` keeps each group of reads the same object from one build to the next."""

    def __init__(self, session: Session, turn: Turn, linked: LinkedThoughts, lookups: dict[ToolCall, Lookups]) -> None:
        self._session = session
        self._story = session.story
        self._turn = turn
        self._linked = linked
        self._lookups = lookups
        self._told_by_calls = stops_told_by_calls(session)
        self._lines: dict[str | None, list[Thought]] = defaultdict(list)
        self._forks: dict[int | None, list[str | None]] = defaultdict(list)

    def build(self) -> list[Row]:
        turn = self._turn
        trunk = turn.thoughts[0].branch if turn.thoughts and turn.is_rewound else None
        placed: set[int] = set()
        for thought in turn.thoughts:
            line = None if thought is turn.prompt or thought.branch == trunk else thought.branch
            if line is not None and line not in self._lines:
                fork = self._session.branches[line].fork
                above = self._lines[None][-1].id if self._lines[None] else None
                self._forks[fork if fork in placed else above].append(line)
            self._lines[line].append(thought)
            placed.add(thought.id)
        groups: list[_Group] = []
        if turn is self._story.turns[0]:
            self._add_remarks(groups, 0)
        groups += [self._branch(name, 1) for name in self._forks[None]]
        rows = self._with_struggles(self._with_dead_branches(groups + self._line(None, 0)))
        if turn.prompt is None:
            return rows
        head = next(row for row in rows if row.item is turn.prompt)
        head.within = ()
        return [head, *_inside(turn.prompt, [row for row in rows if row is not head])]

    def _line(self, name: str | None, depth: int) -> list[_Group]:
        groups: list[_Group] = []
        for thought in self._lines[name]:
            row = Row((_THOUGHT, thought.id), thought, ())
            if groups and self._repeats(groups[-1][0].item, thought):
                groups[-1] += _inside(groups[-1][0].item, [row])
            else:
                groups.append([row])
            self._add_remarks(groups, thought.id)
            for branch in self._forks.get(thought.id, ()):
                groups.append(self._branch(branch, depth + 1))
        return groups

    def _repeats(self, above: Item, thought: Thought) -> bool:
        return (
            thought.kind == "said"
            and isinstance(above, Thought)
            and above.kind == "native"
            and len(thought.text) <= _LONGEST_ECHO
            and thought.id not in self._story.corrections
            and _is_echo(above.text, thought.text)
        )

    def _branch(self, name: str | None, depth: int) -> _Group:
        branch, thoughts = self._session.branches[name], self._lines[name]
        if depth > DEEPEST:
            # Too deep to indent: what forks from here is taken into this line.
            for thought in thoughts:
                for deeper in self._forks.pop(thought.id, ()):
                    thoughts += self._lines[deeper]
        rows = self._with_struggles(self._line(name, depth))
        return [Row((_BRANCH, thoughts[0].id), branch, ()), *_inside(branch, rows)]

    def _add_remarks(self, groups: list[_Group], thought_id: int) -> None:
        remarks, told = self._session.remarks_on(thought_id), set[Remark | None]()
        for remark in remarks:
            heads_a_branch = isinstance(remark, DeadEnd) and remark.evidence in self._story.rewinds
            if heads_a_branch or remark.id in self._told_by_calls:
                told.add(remark)
            elif isinstance(remark, DeadEnd) and remark.source == "rewind":
                told.add(self._session.remarks.get(remark.evidence or 0))
        for remark in remarks:
            row = Row((_REMARK, remark.id), remark, ())
            if isinstance(remark, ToolCall):
                self._add_call(groups, row, remark)
                told.add(dead_end_of(self._session, self._story.steps[remark.id]))
            elif remark not in told and not _is_told_by_its_note(remark):
                groups.append([row])

    def _add_call(self, groups: list[_Group], row: Row, call: ToolCall) -> None:
        step = self._story.steps[call.id]
        if found := self._linked.rows_of(call):
            session = found[0].session
            name = int.from_bytes(session.id.encode())
            groups.append([Row((_LINKED, name, *each.key), each.item, each.within, session, call) for each in found[1]])
        elif step.kind in ("read", "search") and call.state == "done":
            if not (groups and isinstance(lookups := groups[-1][0].item, Lookups)):
                lookups = self._lookups.setdefault(call, Lookups([]))
                lookups.steps = []
                groups.append([Row((_LOOKUPS, call.id), lookups, ())])
            lookups.steps.append(step)
            groups[-1] += _inside(lookups, [row])
        else:
            groups.append([row])

    def _with_dead_branches(self, groups: list[_Group]) -> list[_Group]:
        """The groups, with each run that a rewind of the files took back as one, under that rewind's dead end."""
        rewound = next(reversed(self._story.rewinds.values()), None)
        if rewound is None or (dead_end := self._session.remarks.get(INFERRED_IDS + rewound.id)) is None:
            return groups
        thoughts, found = set(rewound.thoughts), list[_Group]()

        def is_rewound(group: _Group) -> bool:
            item = group[0].call or group[0].item
            if isinstance(item, Lookups | ToolCall):
                return (item.steps[0] if isinstance(item, Lookups) else self._story.steps[item.id]).is_put_back
            if isinstance(item, Thought | Branch):
                return (item.id if isinstance(item, Thought) else item.thoughts[0]) in thoughts
            return isinstance(item, Remark) and item.anchor in thoughts and item.id % INFERRED_IDS < rewound.id

        for is_dead, run in groupby(groups, is_rewound):
            if is_dead:
                rows = _inside(dead_end, self._with_struggles(list(run)))
                found.append([Row((_REWOUND, *rows[0].key), dead_end, ()), *rows])
            else:
                found += run
        return found

    def _with_struggles(self, groups: list[_Group]) -> list[Row]:
        """The groups' rows, with a branch for each struggle.

        A struggle that lies within another nests. One that outlasts another has its branch from where that ends.
        """
        spans = self._spans(groups)
        rows: list[Row] = []
        stack: list[tuple[Struggle, int]] = []
        waiting: list[tuple[Struggle, int]] = []
        for at, group in enumerate(groups):
            if stack or waiting or at in spans:
                stack = [each for each in stack if each[1] >= at]
                waiting = [each for each in (*waiting, *spans.get(at, ())) if each[1] >= at]
                for struggle, end in list(waiting):
                    if not stack or (end <= stack[-1][1] and len(stack) < _MOST_NESTED_STRUGGLES):
                        rows.append(Row((_STRUGGLE, struggle.checks[0].call.id), struggle, _holders(stack)))
                        stack.append((struggle, end))
                        waiting.remove((struggle, end))
                for row in group:
                    row.within = (*_holders(stack), *row.within)
            rows += group
        return rows

    def _spans(self, groups: list[_Group]) -> dict[int, list[tuple[Struggle, int]]]:
        """Each struggle with the index of its last group, by the index of its first.

        One check alone needs no branch.
        """
        places: dict[Struggle, list[int]] = defaultdict(list)
        for at, (row, *_) in enumerate(groups):
            step: Step | None = self._story.steps[row.item.id] if isinstance(row.item, ToolCall) else None
            if step and step.struggle and step in step.struggle.checks:
                places[step.struggle].append(at)
        return {found[0]: [(struggle, found[-1])] for struggle, found in places.items() if len(found) > 1}


def _holders(stack: list[tuple[Struggle, int]]) -> tuple[Struggle, ...]:
    return tuple(struggle for struggle, _ in stack)


def _is_told_by_its_note(remark: Remark) -> bool:
    return isinstance(remark, DeadEnd) and remark.note is not None
