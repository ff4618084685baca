"""What one conversation cost, and what a turn, a struggle or a dead end of it did."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from think_tui.costs.cost import Cost
from think_tui.session.activity import ToolCall
from think_tui.session.links import calls_that_wrote
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd
from think_tui.session.spending import Spend, Spender
from think_tui.session.turns import Struggle, Turn


class _RunningTotal(NamedTuple):
    """The cost of a session's first spends, as it stood while the fork's copy ended at `until`."""

    until: float | None
    spends: int = 0
    cost: Cost = Cost()


# The frame of the tree shows the total, and is drawn at every event.
_TOTALS: WeakKeyDictionary[Session, _RunningTotal] = WeakKeyDictionary()


def of_session(session: Session) -> Cost:
    """Return what a conversation cost, with its subagents, and without what it has copied as a fork."""
    spends, until = session.story.spending.all, session.story.inheritance.until
    known = _TOTALS.get(session)
    if known is None or known.until != until:
        known = _RunningTotal(until)
    _TOTALS[session] = _RunningTotal(until, len(spends), known.cost.plus(_priced(session, spends[known.spends :])))
    return _TOTALS[session].cost


def of_turn(session: Session, turn: Turn) -> Cost:
    return of_rows(session, _rows_of(turn))


def of_struggle(session: Session, struggle: Struggle) -> Cost:
    """Return the cost of all that followed the first failure, up to the last run. A subagent's is its own alone."""
    first, last = struggle.checks[0], struggle.checks[-1]
    rows = (each for each in _rows_of(first.turn) if first.call.seq < each.seq <= last.call.seq)
    agent = session.agent_of(first.call)
    return of_rows(session, (each for each in rows if not agent or session.agent_of(each) == agent))


def of_dead_end(session: Session, dead_end: DeadEnd, host: Session | None = None) -> Cost:
    """Return the cost of the thoughts and calls that were given up, and of the edit that undid them.

    A thinking session has no tokens of its own, so those of the conversation `host` count.
    """
    if not session.conversation:
        return of_rows(host, _behind_thoughts(host, session, dead_end.thoughts)) if host else Cost()
    story, rows = session.story, list[Spender]()
    for thought in filter(None, map(session.thoughts.get, dead_end.thoughts)):
        rows += [thought, *session.on(thought.id, ToolCall)]
    step, rewound = story.steps.get(dead_end.evidence or 0), story.rewinds.get(dead_end.evidence or 0)
    steps = [step, step and step.undoes, *map(story.steps.get, rewound.calls if rewound else ())]
    return of_rows(session, [*rows, *(row for each in steps if each for row in _response_of(session, each.call))])


def of_rows(session: Session, rows: Iterable[Spender]) -> Cost:
    return _priced(session, session.story.spending.on(rows))


def _rows_of(turn: Turn) -> list[Spender]:
    return [*turn.thoughts, *(each.call for each in turn.steps)]


def _response_of(session: Session, call: ToolCall) -> list[Spender]:
    """Return the call and, if it is the first after a thought, that thought, which may hold its request's tokens."""
    thought = session.thoughts.get(call.anchor)
    return [thought, call] if thought and session.on(thought.id, ToolCall)[:1] == [call] else [call]


def _behind_thoughts(host: Session, session: Session, thoughts: Sequence[int]) -> Iterator[Spender]:
    """Yield the conversation's rows from the call that wrote each thought to the next such call, or its turn's end."""
    if not (calls := [each.call for each in host.story.steps.values() if each.call.link == session.id]):
        return
    wrote = calls_that_wrote(session, calls)
    starts = {each: _response_of(host, each)[0].seq for each in calls}
    ends = {call: starts[following] for call, following in pairwise(calls)}
    for call in dict.fromkeys(filter(None, map(wrote.get, thoughts))):
        rows = _rows_of(host.story.steps[call.id].turn)
        yield from (each for each in rows if starts[call] <= each.seq < ends.get(call, host.seq + 1))


def _priced(session: Session, spends: Iterable[Spend]) -> Cost:
    if not (own := [each for each in spends if not (each.spender and session.is_inherited(each.spender))]):
        return Cost()
    # Imported only now, as many sessions have no tokens.
    from think_tui.costs.prices import cost_of

    return reduce(Cost.plus, (cost_of(each.tokens, each.model, each.context, each.at) for each in own))
