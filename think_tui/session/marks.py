"""The person's marks. Unlike a remark, one takes no id, so it shifts no number that a model sees."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

MarkKind = Literal["bookmark", "good", "bad"]
RowKind = Literal["thought", "remark", "branch", "struggle", "reads"]
MARK_KINDS: tuple[MarkKind, ...] = get_args(MarkKind)
MARK_GLYPHS: dict[MarkKind, str] = {"bookmark": "★", "good": "▲", "bad": "▼"}


class Target(NamedTuple):
    """A row. A branch goes by the id of its first thought, and a struggle or a line of reads by one of its calls."""

    row: RowKind
    id: int


@dataclass(slots=True)
class Marked:
    """With no `kind`, the row's mark is cleared."""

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
