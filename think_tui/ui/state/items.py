"""What a row of the tree can stand for."""

from dataclasses import dataclass
from typing import NamedTuple

from think_tui.session.changes import Change
from think_tui.session.projection import Session
from think_tui.session.records import Branch, DeadEnd, Remark, Thought
from think_tui.session.turns import Step, Struggle
from think_tui.store.session_list import Listing


@dataclass(slots=True, eq=False)
class Lookups:
    """Reads and searches that follow one another, shown as one line."""

    steps: list[Step]


@dataclass(slots=True, eq=False)
class ForkLink:
    """A fork of the conversation on screen, or its parent. `listing` is kept current."""

    listing: Listing
    is_parent: bool


# A turn's row is its prompt, and a step's row is its `ToolCall`.
Item = Thought | Remark | Branch | Lookups | Struggle | ForkLink


class Stop(NamedTuple):
    """Lines of an answer on which the cursor can rest, and the row of the tree or the file that they lead to."""

    start: int
    end: int
    target: Item | Change


def steps_in(group: Lookups | Struggle) -> list[Step]:
    """The calls that one row stands for."""
    return group.steps if isinstance(group, Lookups) else group.checks


def dead_end_of(session: Session, step: Step) -> DeadEnd | None:
    """The dead end that an undone or refused edit made, unless it was lifted."""
    if step.undone_by is None and step.call.state != "refused":
        return None
    calls = (step.call.id, (step.undone_by or step).call.id)
    found = session.on(step.call.anchor, DeadEnd)
    return next((each for each in found if each.source in ("undo", "refusal") and each.evidence in calls), None)
