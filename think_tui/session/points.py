"""Points: the moments of a conversation, named as on screen."""

import re
from typing import NamedTuple

from think_tui.errors import ThinkError
from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.session.turns import Step, Turn
from think_tui.text.display import counted, shorten

# Sorts thoughts and calls as they happened, a subagent's among its parent's.
Order = tuple[float, int, int]


class Point(NamedTuple):
    """The moment just before a thought or a call. `step` is that call, and an end of the conversation has no `turn`."""

    name: str
    order: Order
    turn: Turn | None = None
    step: Step | None = None


START = Point("start", (float("-inf"), 0, 0))
END = Point("end", (float("inf"), 0, 0))


def order_of(session: Session, step: Step) -> Order:
    thought = session.thoughts.get(step.call.anchor)
    return (thought.at if thought else 0.0, step.call.anchor, step.call.id)


def before_thought(session: Session, thought: Thought) -> Point:
    return Point(str(thought.number), (thought.at, thought.id, 0), session.story.turn_of(thought.id))


def before_call(session: Session, step: Step) -> Point:
    """The point of a call. One that came before any thought is under step 0."""
    thought, calls = session.thoughts.get(step.call.anchor), session.on(step.call.anchor, ToolCall)
    place = calls.index(step.call) + 1 if step.call in calls else 1
    return Point(f"{thought.number if thought else 0}.{place}", order_of(session, step), step.turn, step)


def read_point(session: Session, text: str) -> Point:
    """The point that a person means by `start`, `end`, `N` or `N.K`."""
    if text in ("start", "end"):
        return START if text == "start" else END
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?", text)):
        raise ThinkError(
            f"{shorten(text, 40)!r} is no point. Give start, end, a step such as 12, or a call such as 12.3."
        )
    number, thought = int(found[1]), session.numbered(int(found[1]), None)
    if thought is None and (number or not found[2]):
        raise ThinkError(f"Session {session.id} has no step {number}: {session.valid_range}.")
    if thought and not found[2]:
        return before_thought(session, thought)
    calls = session.on(thought.id if thought else 0, ToolCall)
    if not 1 <= int(found[2]) <= len(calls):
        raise ThinkError(f"There is no call {text}: step {number} has {counted(len(calls), 'call')}.")
    return before_call(session, session.story.steps[calls[int(found[2]) - 1].id])


def steps_between(session: Session, first: Point, last: Point) -> list[Step]:
    """The calls from one point up to the other, as they happened."""
    ordered = sorted(
        ((order_of(session, each), each) for each in session.story.steps.values()), key=lambda each: each[0]
    )
    return [step for order, step in ordered if first.order <= order < last.order]


def own_thoughts_from(session: Session, point: Point) -> list[Thought]:
    """The thoughts from a point on, less those that a fork has inherited."""
    later = (each for each in session.thoughts.values() if before_thought(session, each).order >= point.order)
    return [each for each in later if not session.is_inherited(each)]


def main_steps(session: Session) -> list[Step]:
    """The main agent's calls, as they happened."""
    anchors = ((step, session.thoughts.get(step.call.anchor)) for step in steps_between(session, START, END))
    return [step for step, thought in anchors if not (thought and thought.agent)]


def before_its_batch(session: Session, point: Point) -> Point:
    """The point before the first of the calls that were issued together with a point's own."""
    if (first := point.step) is None:
        return point
    earlier = [
        session.story.steps[each.id] for each in session.on(first.call.anchor, ToolCall) if each.id < first.call.id
    ]
    for step in reversed(earlier):
        was_open = not step.is_backgrounded and not 0 < step.output_seq < first.call.seq
        if was_open or (step.call.record is not None and step.call.record == first.call.record):
            first = step
    return point if first is point.step else before_call(session, first)


def moved_out_of_a_batch(asked: Point, point: Point) -> str:
    inside = "a call that has not ended" if asked is END else "a batch of calls that were issued together"
    return f"{asked.name} lies inside {inside}, so the point moves to before it: {point.name}."
