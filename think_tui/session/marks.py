"""The person's marks. Unlike a remark, one takes no id, so it shifts no number that a model sees."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

MarkKind = Literal["bookmark", "good", "bad"]
RowKind = Literal["thought", "remark", "branch", "struggle", "reads"]
MARK_KINDS: tuple[MarkKind, ...] = get_args(MarkKind)
MARK_GLYPHS: dict[MarkKind, str] = {"bookmark": "★", "good": "▲", "bad": "▼"}


class Target(NamedTuple):
    """The row that a mark is on. A branch goes by its first thought, and a struggle or reads by one of their calls."""

    row: RowKind
    id: int


@dataclass(slots=True)
class Marked:
    """The person set a row's mark or, with no `kind`, cleared it."""

    row: RowKind
    id: int
    kind: MarkKind | None = None


class Mark(NamedTuple):
    target: Target
    kind: MarkKind
    at: float


def apply_mark(marks: dict[Target, Mark], event: Marked, at: float) -> None:
    target = Target(event.row, event.id)
    marks.pop(target, None)
    if event.kind:
        marks[target] = Mark(target, event.kind, at)
