"""Setting a point beside the client's log: where the log is cut for it, and which point that cut really is."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from think_tui.clients.forking import Forker
from think_tui.clients.log_cut import LogCut, find_cut
from think_tui.errors import ThinkError
from think_tui.session.points import (
    END,
    START,
    Point,
    before_call,
    before_thought,
    main_steps,
    moved_out_of_a_batch,
    order_of,
)
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.store import log_progress
from think_tui.store.repository import SessionRepository
from think_tui.text.json import Json


class ForkPoint(NamedTuple):
    """The point at which the files and the history agree. `moves` tell why that is not the one asked for."""

    point: Point
    cut: LogCut
    moves: list[str]


def where_it_was_made(repository: SessionRepository, session: Session, point: Point) -> tuple[Session, Point]:
    """The session whose own a point is, and its name there. That is a parent for what a fork has inherited."""
    seen = {session.id}
    while point is not END and (turn := point.turn or next(iter(session.story.turns), None)) and turn.is_inherited:
        parent = repository.get(session.fork.session or "") if session.fork else None
        if parent is None or parent.id in seen or (found := _same_in(parent, session, point)) is None:
            raise ThinkError(f"{point.name} lies before this fork began, and its parent has no such point.")
        session, point = parent, found
        seen.add(session.id)
    return session, point


def _same_in(parent: Session, fork: Session, point: Point) -> Point | None:
    if point is START:
        return START
    if step := point.step:
        twins = (
            each for each in parent.story.steps.values() if (each.call_id, each.call.at) == (step.call_id, step.call.at)
        )
        return next((before_call(parent, each) for each in twins), None)
    own = fork.thoughts[point.order[1]]
    alike = [each for each in parent.thoughts.values() if (each.kind, each.text) == (own.kind, own.text)]
    return before_thought(parent, min(alike, key=lambda each: abs(each.at - own.at))) if alike else None


def cut_for(
    repository: SessionRepository, session: Session, point: Point, forker: Forker, records: Callable[[], Iterator[Json]]
) -> ForkPoint:
    asked, moves = point, []
    if (anchor := session.thoughts.get(point.order[1])) and anchor.agent:
        point = _before_the_subagent(session, anchor)
        moves.append(f"{asked.name} is a subagent's, so the point moves to {point.name}, before that was started.")
    items = log_progress.items_by_key(repository.db, session.id)
    wanted = _keys_of(session, point, items)
    cut = find_cut(forker, records(), wanted) if wanted or point is END else None
    if cut is None:
        raise ThinkError(f"The client's log no longer holds {point.name}, so the conversation cannot be cut there.")
    calls = {items.get(each) for each in cut.dropped if each.startswith("call/")}
    earlier = (each for each in main_steps(session) if each.call.id in calls and order_of(session, each) < point.order)
    if first := next(earlier, None):
        moves.append(moved_out_of_a_batch(point, before_call(session, first)))
        point = before_call(session, first)
    return ForkPoint(point, cut, moves)


def _before_the_subagent(session: Session, thought: Thought) -> Point:
    began = min(each.at for each in session.thoughts.values() if each.agent == thought.agent)
    earlier = [each for each in main_steps(session) if each.call.at <= began]
    if not (starters := [each for each in earlier if each.kind == "agent"] or earlier):
        raise ThinkError("That is a subagent's step, and no call of the main agent is known to have started it.")
    return before_call(session, starters[-1])


def _keys_of(session: Session, point: Point, items: dict[str, int]) -> set[str]:
    """The ledger's keys of what comes just after a point. The start comes before all."""
    if point in (START, END):
        return set(items) if point is START else set()
    call = point.step.call.id if point.step else None
    if call is None and (thought := session.thoughts[point.order[1]]).kind in ("thought", "card"):
        # It is in the log as a call of a thinking tool.
        made = (each.call for each in session.story.steps.values() if each.call.is_gone and each.call.seq < thought.seq)
        call = max((each.id for each in made), default=0)
    wanted = point.order[1] if call is None else call
    return {key for key, item in items.items() if item == wanted and key.startswith("call/") == (call is not None)}
