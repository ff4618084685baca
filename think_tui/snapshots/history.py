"""One conversation's snapshots, found by the points that a person names."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from think_tui.config.project import place_of
from think_tui.errors import SnapshotError
from think_tui.session.points import END, START, Point, before_call, order_of, steps_between
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.snapshots.git_moves import brought_by_git
from think_tui.snapshots.journal import REWINDS, Snapshot
from think_tui.snapshots.timeline import Interval, Timeline, may_have_changed_files, timelines_of
from think_tui.snapshots.trees import TreeChange


class NoSnapshot(SnapshotError):
    """No snapshot tells how the files stood at a point."""


class History:
    """A conversation in one of its work trees. Its methods take and give places among `timeline.snapshots`."""

    def __init__(self, home: Path, session: Session, timeline: Timeline, elsewhere: Sequence[Timeline] = ()) -> None:
        self.home, self.session, self.timeline, self.trees = home, session, timeline, timeline.trees
        self._own = [at for at, each in enumerate(timeline.snapshots) if each.conversation == session.conversation]
        self._steps = [
            step
            for step in steps_between(session, START, END)
            if step in timeline.of_step
            or (
                not step.turn.is_inherited
                and may_have_changed_files(step)
                and not any(step in each.of_step for each in elsewhere)
            )
        ]

    @classmethod
    def of(cls, home: Path, session: Session, directory: str | None = None) -> "History | None":
        """The history in the work tree of `directory`, or else in the one that changed most. None with no snapshots."""
        found = timelines_of(home, session.conversation or "", list(session.story.steps.values()))
        here = place_of(directory).worktree if directory and os.path.isdir(directory) else None

        def merit(timeline: Timeline) -> tuple[bool, int]:
            changes = sum(any(call.step for call in each.calls) for each in timeline.intervals)
            return bool(changes) and timeline.place.worktree == here, changes

        chosen = max(found, key=merit) if len(found) > 1 else next(iter(found), None)
        return cls(home, session, chosen, [each for each in found if each is not chosen]) if chosen else None

    @classmethod
    def required(cls, home: Path, session: Session, directory: str | None = None) -> "History":
        if history := cls.of(home, session, directory):
            return history
        raise NoSnapshot(
            f"Session {session.id} has no snapshots. They are taken while an agent works in a git work tree with our "
            "hooks, which `think-tui setup CLIENT --hooks` installs."
        )

    @property
    def last_place(self) -> int:
        """The snapshot at the end, or the last one before it."""
        with suppress(NoSnapshot):
            return self.place_of(END)
        return self.taken[-1]

    def after_rewinds(self, end: int) -> int:
        """Given the conversation's last place, the one after any rewind of it since."""
        snapshots, name = self.timeline.snapshots, f"{REWINDS}{self.session.conversation}"
        own = (at for at in range(end + 1, len(snapshots)) if snapshots[at].conversation == name and snapshots[at].tree)
        return max((at for at in own if snapshots[at - 1].note("restores")), default=end)

    def standing_intervals(self, first: int, last: int) -> list[Interval]:
        """The intervals that lead from one place to another, less each way that a rewind has gone back over."""
        found = self.intervals(first, last)
        # By each interval's index, the one before it on the way. By each tree, the last one that led to it.
        before: list[int | None] = []
        reached: dict[str, int | None] = {self.timeline.snapshots[first].tree: None}
        tip = None
        for at, interval in enumerate(found):
            tree, is_rewind = interval.span[-1].tree, bool(interval.span[0].note("restores"))
            while (
                is_rewind and tip is not None and any(each.step and each.step.is_put_back for each in found[tip].calls)
            ):
                tip = before[tip]
            before.append(tip)
            tip = reached[tree] = reached.get(tree, at) if is_rewind else at
        way = []
        while tip is not None:
            way.append(found[tip])
            tip = before[tip]
        return way[::-1]

    def place_at_checks(self, step: Step) -> int:
        """The snapshot nearest to what a call's checks ran on, which is its last if it made its edits before them."""
        call = self.timeline.of_step.get(step)
        if call and call.after and call.after.tree and step.has_edited_before_checks:
            return self.timeline.snapshots.index(call.after, call.start)
        return self.place_of(before_call(self.session, step))

    @property
    def taken(self) -> list[int]:
        """The places of the conversation's own snapshots that were not missed."""
        return [at for at in self._own if self.timeline.snapshots[at].tree]

    def place_of(self, point: Point) -> int:
        """The snapshot that shows the files at a point. Raises `NoSnapshot` where that would be a guess."""
        if point.turn and point.turn.is_inherited and (fork := self.session.fork):
            raise NoSnapshot(f"{point.name} lies before this fork began. Its snapshots are those of {fork.session}.")
        snapshots, near = self.timeline.snapshots, list(self._near(point))
        if (found := next((at for at in near if snapshots[at].tree), None)) is not None:
            return found
        why = next((snapshots[at].gap for at in near), "the hook did not run there, or it has been pruned")
        calls = (each for each in self.timeline.calls if each.step and each.before.tree)
        points = [before_call(self.session, each.step) for each in calls if each.step]
        earlier = [each.name for each in points if each.order < point.order][-1:]
        later = [each.name for each in points if each.order > point.order][:1]
        nearest = f" The nearest with one: {' and '.join([*earlier, *later])}." if earlier or later else ""
        raise NoSnapshot(f"There is no snapshot at {point.name}: {why}.{nearest}")

    def _near(self, point: Point) -> Iterator[int]:
        """The snapshots with none of the conversation's calls between them and a point, the best first."""
        snapshots, of_step = self.timeline.snapshots, self.timeline.of_step
        split = sum(order_of(self.session, each) < point.order for each in self._steps)
        last, following = (next(iter(each), None) for each in (self._steps[:split][-1:], self._steps[split:]))
        before = None
        if following and following in of_step:
            # Calls that were issued together may start in another order than the log has them.
            beside = takewhile(lambda each: each.call.anchor == following.call.anchor, self._steps[split:])
            before = min(of_step[each].start for each in beside if each in of_step)
        after = self._end_of(last) if last else None
        if point.step and following and following.call.id == point.step.call.id and before is not None:
            yield before
            return
        low = after if last else self._own[0]
        high = before if following else self._own[-1]
        if low is None or high is None or low > high:
            yield from (at for at in (before, after) if at is not None)
            return
        between = [at for at in self._own if low <= at <= high]
        if point is START:
            # The person may go on editing between opening the client and their first prompt.
            yield from sorted(between, key=lambda at: bool(snapshots[at].note("is_start")))
        elif following and _is_in(point, following):
            yield from reversed(between)
        elif point is END:
            # The end of the last turn, even one that only read. The person's later edits are no part of it.
            said = max((each.at for each in self.session.thoughts.values()), default=0)
            yield from [at for at in between[1:] if snapshots[at].at >= said][:1] or between[-1:]
            yield from between[:1] if last and _is_last_turn(self.session, last) else ()
        elif last and _is_in(point, last):
            yield from between
        else:
            yield from sorted(between, key=lambda at: abs(snapshots[at].at - min(point.order[0], snapshots[-1].at)))

    def _end_of(self, step: Step) -> int | None:
        """The place of a call's closing snapshot. For one that has none, the conversation's next, or else its last."""
        if (call := self.timeline.of_step.get(step)) is None:
            return None
        later = (at for at in self._own if at > call.start and call.after in (None, self.timeline.snapshots[at]))
        return next(later, call.start)

    def span(self, first: int, last: int) -> Sequence[Snapshot]:
        """The snapshots from one place to another. Going back, the first and the last change places."""
        found = self.timeline.snapshots[min(first, last) : max(first, last) + 1]
        if first <= last:
            return found
        return [found[-1], *found[1:], found[0]._replace(notes="")]

    def intervals(self, first: int, last: int) -> list[Interval]:
        low, high = sorted((first, last))
        return [each for each in self.timeline.intervals if low <= each.start and each.end <= high]

    def changes_by_others(self, first: int, last: int) -> Iterator[tuple[TreeChange, str]]:
        """The changes between two places that no call of the conversation is known to have made, and by whom."""
        for interval in self.intervals(first, last):
            own = [each.step.seen for each in interval.calls if each.step and each.step.seen]
            if len(own) == len(interval.calls) == 1 and not (interval.calls[0].is_edit or own[0].checked_out):
                continue
            changes = self.trees.changes(interval.span, with_hunks=True)
            moved = brought_by_git(self.timeline.place.worktree, interval, changes)
            shown = {file.path for seen in own for file in seen.files}
            for change in changes:
                makers = interval.makers_of(change.path, change.source)
                if interval.has_gap:
                    yield change, "where a snapshot was missed"
                elif change.path in moved and not any(each.endswith(f"/{change.path}") for each in shown):
                    yield change, f"by git {moved[change.path]}"
                elif not makers:
                    yield change, "by a rewind" if interval.span[0].note("restores") else "outside any call"
                elif not any(each.step for each in makers):
                    yield change, "by a call that is not in this conversation's log"


def _is_in(point: Point, step: Step) -> bool:
    """Whether a point lies in a step's turn. It may come from a playback, whose turns are other objects."""
    return point.turn is not None and [each.id for each in point.turn.thoughts[:1]] == [
        each.id for each in step.turn.thoughts[:1]
    ]


def _is_last_turn(session: Session, step: Step) -> bool:
    return step.turn is session.story.turns[-1]
