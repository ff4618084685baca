"""A work tree's snapshots set beside the logs: which calls were running between each snapshot and the next."""

import math
import posixpath
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from think_tui.checks.plain_reads import only_reads
from think_tui.checks.shell import split
from think_tui.session.turns import Step
from think_tui.snapshots import places
from think_tui.snapshots.hooked import mark_of
from think_tui.snapshots.journal import LONGEST_WAIT_SECONDS, UNFINISHED, Snapshot, snapshots_in
from think_tui.snapshots.places import SnapshotPlace
from think_tui.snapshots.trees import Trees

# A call with no end, in a conversation that has since been silent for this long, is taken to be over.
_ABANDONED_SECONDS = 600
# How far the times in a log may lie from the hook's.
_SLACK_SECONDS = 1.0


@dataclass(eq=False)
class HookedCall:
    """A call as the hook saw it. `start` and `end` are places among the snapshots, and `step` is its row in the log.

    With no `end` it is still running. `after` is its own closing snapshot, which some calls never get.
    """

    before: Snapshot
    start: int
    end: int | None = None
    after: Snapshot | None = None
    step: Step | None = None

    @property
    def is_edit(self) -> bool:
        return self.before.mark == "edit"


@dataclass(eq=False)
class Interval:
    """From one snapshot to the next, where files changed. `span` has both, and the gaps between them."""

    span: Sequence[Snapshot]
    start: int
    end: int
    calls: list[HookedCall] = field(default_factory=list)
    # Whether a snapshot was missed in it, so that we cannot tell who made its changes.
    has_gap: bool = False

    def makers_of(self, *paths: str | None) -> list[HookedCall]:
        """The calls that may have changed a file, the likeliest first. An edit tool changes only what it names."""
        naming = [each for each in self.calls if each.is_edit and set(paths) & set(each.before.note("edits"))]
        others = [each for each in self.calls if not each.is_edit]
        return sorted(naming or others, key=lambda each: (each.start != self.start, each.end or math.inf, -each.start))


class Timeline:
    """The snapshots of one work tree from the time `since`. Call `match` for each conversation before `intervals`."""

    def __init__(self, place: SnapshotPlace, since: float = 0.0, with_unfinished: bool = False) -> None:
        self.place = place
        self.trees = Trees(place)
        found = [each for each in snapshots_in(place, since) if each.moment != "aside"]
        self.snapshots = found if with_unfinished else _finished(found)
        self.calls: list[HookedCall] = []
        self.of_step: dict[Step, HookedCall] = {}
        self._unhooked: list[Step] = []
        self._unopened: set[int] = set()
        self._boundaries: defaultdict[str, list[int]] = defaultdict(list)
        self._pair()

    def _pair(self) -> None:
        """Give each call its closing snapshot, or else the end of its turn."""
        running: defaultdict[str, list[HookedCall]] = defaultdict(list)
        last_heard: dict[str, float] = {}
        for at, snapshot in enumerate(self.snapshots):
            own = running[snapshot.conversation]
            last_heard[snapshot.conversation] = snapshot.at
            if snapshot.moment == "before":
                self.calls.append(HookedCall(snapshot, at))
                own.append(self.calls[-1])
            elif snapshot.moment == "after":
                if call := next((each for each in reversed(own) if _closes(snapshot, each.before)), None):
                    call.end, call.after = at, snapshot
                    own.remove(call)
                else:
                    self._unopened.add(at)
            elif not snapshot.agent:
                self._boundaries[snapshot.conversation].append(at)
                for call in own:
                    call.end = at
                own.clear()
        for call in (each for own in running.values() for each in own):
            if (given_up := last_heard[call.before.conversation] + _ABANDONED_SECONDS) < time.time():
                call.end = max(call.start, self._place_at(given_up) - 1)
        for call in (each for each in self.calls if each.after is None and each.end is not None):
            # The turn of an agent that was killed ends only when its conversation is resumed.
            if self.snapshots[call.end or 0].note("is_start"):
                call.end = max(call.start, min(call.end or 0, self._place_at(call.before.at + _ABANDONED_SECONDS)) - 1)

    @cached_property
    def _times(self) -> list[float]:
        return [each.at for each in self.snapshots]

    def _place_at(self, at: float) -> int:
        """The place of the first snapshot from that time on."""
        return bisect_left(self._times, at)

    def match(self, conversation: str, steps: Iterable[Step]) -> None:
        """Find the step of each of a conversation's calls: by its id, or else by what it asks and when."""
        steps = sorted(steps, key=lambda each: (each.call.at, each.call.id))
        calls = [each for each in self.calls if each.before.conversation == conversation]
        by_id = {each.call_id: each for each in reversed(steps)}
        for call in calls:
            if call.before.call and call.before.call in by_id:
                self._join(call, by_id[call.before.call])
        alike: defaultdict[str, list[Step]] = defaultdict(list)
        for step in (each for each in steps if each not in self.of_step and not each.call.link):
            is_altered = step.is_shell and ("[secret]" in step.subject or step.subject.endswith("…"))
            alike["shell" if is_altered else _mark_of(step)].append(step)
        for by_text in (True, False):
            for call in (each for each in calls if each.step is None):
                candidates = alike[call.before.mark if by_text else call.before.mark.split()[0]]
                if found := next((each for each in candidates if _may_be(call, each)), None):
                    candidates.remove(found)
                    self._join(call, found)
        self._unhooked += (each for each in steps if each not in self.of_step and may_have_changed_files(each))

    def _join(self, call: HookedCall, step: Step) -> None:
        """Give a call its step, and correct its end by what the log knows."""
        call.step, self.of_step[step] = step, call
        ended = step.call.at + step.seconds if step.seconds is not None else None
        if call.after is None and not _has_run(step):
            call.end = call.start
        elif step.is_backgrounded or (step.is_shell and _leaves_a_process(step.subject)):
            boundaries = self._boundaries[call.before.conversation]
            ends = boundaries[bisect_left(boundaries, call.start) :][:1]
            if step.is_backgrounded and step.exit_code is not None and ended:
                ends.append(max(call.end or 0 if call.after else call.start + 1, self._place_at(ended)))
            call.end = min((each for each in ends if each < len(self.snapshots)), default=None)
        elif call.after is None and step.call.state != "running" and ended:
            first_later = max(call.start + 1, self._place_at(ended))
            call.end = min(first_later, call.end or first_later) if first_later < len(self.snapshots) else call.end

    @cached_property
    def intervals(self) -> list[Interval]:
        snapshots, found = self.snapshots, []
        taken = [at for at, each in enumerate(snapshots) if each.tree]
        waiting, running = self.calls[::-1], list[HookedCall]()
        for start, end in pairwise(taken):
            if snapshots[start].tree == snapshots[end].tree and not snapshots[end].note("unstored"):
                continue
            while waiting and waiting[-1].start < end:
                running.append(waiting.pop())
            running = [each for each in running if _runs_past(each, start)]
            found.append(self._interval(start, end, running[:]))
        return found

    def interval_at(self, end: int) -> Interval | None:
        """The interval that ends at a place. It spares a caller who needs just one the making of all."""
        if (start := next((at for at in reversed(range(end)) if self.snapshots[at].tree), None)) is None:
            return None
        begun = (each for each in self.calls if each.start < end)
        return self._interval(start, end, [each for each in begun if _runs_past(each, start)])

    def _interval(self, start: int, end: int, running: list[HookedCall]) -> Interval:
        if self.snapshots[start].note("restores") and end == start + 1 and not self.snapshots[end].call:
            return Interval(self.snapshots[start : end + 1], start, end)
        has_gap = end > start + 1 or end in self._unopened or not (running or self._is_quiet(start, end))
        return Interval(self.snapshots[start : end + 1], start, end, running, has_gap)

    def _is_quiet(self, start: int, end: int) -> bool:
        """Whether the logs show no call between two snapshots that the hook has missed."""
        return not self.unhooked_between(self.snapshots[start], self.snapshots[end])

    def unhooked_between(self, first: Snapshot, last: Snapshot) -> list[Step]:
        return [each for each in self._unhooked if first.at <= each.call.at + (each.seconds or 0) <= last.at]

    def is_seen_whole(self, call: HookedCall) -> bool:
        """Whether no snapshot was missed from the start of a call to its end, or to now."""
        return all(each.tree for each in self.snapshots[call.start : None if call.end is None else call.end + 1])

    def during(self, call: HookedCall) -> Iterator[Interval]:
        first = bisect_left(self.intervals, call.start, key=lambda each: each.start)
        for interval in self.intervals[first:]:
            if call not in interval.calls:
                return
            yield interval


def timelines_of(home: Path, conversation: str, steps: Sequence[Step], since: float = 0.0) -> list[Timeline]:
    """A conversation's timelines, one for each work tree in which it has snapshots."""
    found = [
        Timeline(places.place_for(home, each), since) for each in places.worktrees_with_snapshots(home, conversation)
    ]
    for timeline in found:
        timeline.match(conversation, steps)
    return [each for each in found if any(snapshot.conversation == conversation for snapshot in each.snapshots)]


def may_have_changed_files(step: Step) -> bool:
    """Whether the step is an edit or a command that ran, and that the hook would have taken snapshots around."""
    return _has_run(step) and (step.kind == "edit" or (step.kind == "command" and not only_reads(step.subject)))


def _runs_past(call: HookedCall, place: int) -> bool:
    return call.end is None or call.end > max(place, call.start)


def _has_run(step: Step) -> bool:
    return step.call.state != "refused" and not (step.kind == "edit" and step.call.state == "failed")


def _leaves_a_process(command: str) -> bool:
    if "&" not in command.replace("&&", "").replace(">&", ""):
        return False
    segments = split(command)
    is_awaited = any(each.words[:1] in (["wait"], ["kill"]) for each in segments)
    return any(each.then == "&" for each in segments) and not is_awaited


def _finished(snapshots: list[Snapshot]) -> list[Snapshot]:
    """The snapshots, less those that a hook is taking right now. Each will join the end when it is done."""
    recent = time.time() - 2 * LONGEST_WAIT_SECONDS
    return [each for each in snapshots if each.gap != UNFINISHED or each.at < recent]


def _closes(after: Snapshot, before: Snapshot) -> bool:
    if after.call or before.call:
        return after.call == before.call
    return (after.agent, after.mark, after.note("edits")) == (before.agent, before.mark, before.note("edits"))


def _mark_of(step: Step) -> str:
    return mark_of(step.subject if step.is_shell else None, step.call.tool, step.kind == "edit")


def _may_be(call: HookedCall, step: Step) -> bool:
    """Whether a step that asks the same as a call was running at the same time, on the same files."""
    if call.after and (step.call.at > call.after.at + _SLACK_SECONDS or step.call.state == "refused"):
        return False
    is_over = step.call.state != "running" and not step.is_backgrounded
    if is_over and step.call.at + (step.seconds or 0) < call.before.at - _SLACK_SECONDS:
        return False
    names = {posixpath.basename(each) for each in call.before.note("edits")}
    return not (call.is_edit and step.paths) or not names.isdisjoint(map(posixpath.basename, step.paths))
