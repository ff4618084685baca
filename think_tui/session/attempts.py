"""A conversation and its forks as attempts at one task: what each did from where they part."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, reduce

from think_tui.errors import ThinkError
from think_tui.session.activity import Tokens
from think_tui.session.changes import Change
from think_tui.session.points import END, START, Point, own_thoughts_from, read_point, steps_between
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.session.spending import Spender
from think_tui.session.turns import Turn
from think_tui.session.work import Work


def point_of_fork(parent: Session, name: str | None) -> Point:
    """Where a fork hangs in its parent. One whose point is not known hangs at the end."""
    with suppress(ThinkError):
        return read_point(parent, name or "end")
    return END


class Attempt:
    """A session's own work from a point on. `role` says how it is related to the session that it is shown for."""

    def __init__(self, session: Session, role: str, since: Point = START) -> None:
        self.session, self.role = session, role
        steps = [each for each in steps_between(session, since, END) if not each.turn.is_inherited]
        self.thoughts = own_thoughts_from(session, since)
        standing = [each for each in steps if not each.is_rewound]
        # A fork in place rewinds the very attempt that it is set beside.
        has_work_left = any(each.has_changed_files or each.results for each in standing)
        self.is_rewound = len(standing) < len(steps) and not has_work_left
        self._counted = steps if self.is_rewound else standing
        self._steps = steps

    @cached_property
    def work(self) -> Work:
        return Work(self.session.story.work.worktrees, sorted(self._counted, key=lambda each: each.output_seq))

    @property
    def changes(self) -> list[Change]:
        return self.session.changes(self.work.changes)

    @property
    def opening(self) -> Thought | None:
        """What it set out to do: its first prompt or thought, or else the thought behind its first call."""
        behind = self.session.thoughts.get(self._steps[0].call.anchor) if self._steps else None
        first = next(iter(self.thoughts), None)
        return behind if behind and (first is None or behind.id < first.id) else first

    @property
    def calls(self) -> int:
        return len(self._steps)

    @property
    def rows(self) -> list[Spender]:
        return [*self.thoughts, *(each.call for each in self._steps)]

    @property
    def tokens(self) -> Tokens | None:
        spent = [each.tokens for each in self.rows if each.tokens]
        return reduce(Tokens.plus, spent) if spent else None

    @property
    def seconds(self) -> float:
        """How long it worked, less the waits between its turns."""
        times: dict[Turn, list[float]] = {}
        for thought in self.thoughts:
            times.setdefault(self.session.story.turn_of(thought.id), []).append(thought.at)
        for step in self._steps:
            times.setdefault(step.turn, []).extend((step.call.at, step.call.at + (step.seconds or 0)))
        return sum(max(each) - min(each) for each in times.values())


def side_by_side(own: Session, other: Session) -> tuple[Attempt, Attempt]:
    """Two attempts from where they part. One is the other's parent, or both are forks of one."""
    if other.fork and other.fork.session == own.id:
        since = point_of_fork(own, other.fork.point)
        return Attempt(own, f"The original, from {since.name}", since), _as_a_fork(other)
    if own.fork and own.fork.session == other.id:
        theirs, ours = side_by_side(other, own)
        return ours, theirs
    return _as_a_fork(own), _as_a_fork(other)


def _as_a_fork(session: Session) -> Attempt:
    point = session.fork.point if session.fork else None
    return Attempt(session, f"A fork at {point}" if point else "A fork")


def related_to(session: Session, forks_of: Callable[[str], Iterable[str]]) -> Sequence[str]:
    """The ids of a session's forks, its parent, and its parent's other forks."""
    parent = session.fork.session if session.fork else None
    family = [*forks_of(session.id), *([parent, *forks_of(parent)] if parent else [])]
    return [each for each in dict.fromkeys(family) if each != session.id]
