"""Storing what the snapshots show of each call, so that it is exported and searched, and outlasts them."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from think_tui import system
from think_tui.checks.plain_reads import only_reads
from think_tui.clients.tools import Edit
from think_tui.config.project import as_reached_from
from think_tui.errors import SnapshotError
from think_tui.ingest import fitting
from think_tui.session.facts import CONTENT_CHARS, Described, FilesSeen, SeenFile
from think_tui.session.project_paths import absolute
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.snapshots import places
from think_tui.snapshots.git_moves import TAKING_BACK, brought_by_git
from think_tui.snapshots.left_out import holds_secrets
from think_tui.snapshots.timeline import HookedCall, Interval, Timeline, may_have_changed_files, timelines_of
from think_tui.snapshots.trees import TreeChange
from think_tui.store.repository import SessionRepository
from think_tui.text.display import mend

# How long before the first call that we look at another may have started, and still be running.
_LONGEST_CALL_SECONDS = 3600
_LOG_LAG_SECONDS = 2
_MOST_DIFFS = 200


class SnapshotReader:
    """Records a `FilesSeen` for each call above the id `after` whose snapshots are new. Use it in one transaction."""

    def __init__(self, repository: SessionRepository, session: Session, after: int = 0) -> None:
        self._repository, self._session, self._after = repository, session, after
        self._changes: dict[tuple[str, int], tuple[list[TreeChange], dict[str, str]]] = {}
        # The files that this reader has seen changed, of which the session may not know yet.
        self._paths: set[str] = set()

    def read(self) -> None:
        """Record what is new. Snapshots that cannot be read leave the log's account standing."""
        session = self._session
        if not (session.conversation and (steps := self.steps_to_read())):
            return
        since = min(each.call.at for each in steps) - _LONGEST_CALL_SECONDS if self._after > 0 else 0.0
        found: list[FilesSeen] = []
        with suppress(SnapshotError):
            timelines = timelines_of(self._repository.home, session.conversation, steps, since)
            for step in steps if timelines else ():
                calls = [(each, each.of_step[step]) for each in timelines if step in each.of_step]
                if calls and all(self._is_ready(*each) for each in calls) and self._has_news(step, calls):
                    found.append(self._seen(step, calls))
        for seen in found:
            seen.has_sequel = seen is not found[-1]
            self._repository.record(session, seen)

    def steps_to_read(self) -> list[Step]:
        """The calls to set beside the snapshots. Empty if there are no snapshots, or none can tell anything new."""
        if not places.worktrees_with_snapshots(self._repository.home, self._session.conversation or ""):
            return []
        steps = [
            each
            for each in self._session.story.steps.values()
            if each.call.id > self._after and not each.turn.is_inherited
        ]
        return steps if any(map(_may_have_news, steps)) else []

    def _is_ready(self, timeline: Timeline, call: HookedCall) -> bool:
        has_ended = call.end is not None or call.after is not None
        is_running = call.step is not None and call.step.call.state == "running" and call.after is not None
        is_sure = not any(each.has_gap or _awaits_a_row(each, call) for each in timeline.during(call))
        return has_ended and not is_running and is_sure and timeline.is_seen_whole(call)

    def _has_news(self, step: Step, calls: Sequence[tuple[Timeline, HookedCall]]) -> bool:
        seen = step.seen
        return seen is None or any(each.span[-1].at > seen.end for line, call in calls for each in line.during(call))

    def _seen(self, step: Step, calls: Sequence[tuple[Timeline, HookedCall]]) -> FilesSeen:
        seen = FilesSeen(step.call.id, min(call.before.at for _, call in calls))
        files, edits = [], list[Edit]()
        for timeline, call in calls:
            root = self._as_logged(timeline.place.worktree)
            seen.end = max(seen.end, (call.after or call.before).at)
            for interval in timeline.during(call):
                seen.end = max(seen.end, interval.span[-1].at)
                for change, rivals in self._made_by(call, timeline, interval, root):
                    has_room = len(edits) < _MOST_DIFFS
                    files.append(_seen_file(change, root, interval, [call, *rivals], has_room))
                    edits += [Edit(files[-1].path, change.hunks)] * bool(change.hunks and has_room)
                own = {each.path for each in files}
                seen.checked_out += sum(f"{root}/{each}" not in own for each in self._changes_in(timeline, interval)[1])
        seen.files, seen.unseen = files, sorted(self._unseen(step, calls, {each.path for each in files}))
        logged = [each for each in self._session.diffs_of(step.call.id) if each[0] in seen.unseen]
        self._paths.update(each.path for each in files)
        seen.diffs = [*fitting.diffs_and_files(edits)[0], *logged]
        return seen

    def _changes_in(self, timeline: Timeline, interval: Interval) -> tuple[list[TreeChange], dict[str, str]]:
        """An interval's changes, and those of them that git brought in."""
        if (key := (timeline.place.folder, interval.start)) not in self._changes:
            changes = timeline.trees.changes(interval.span, with_hunks=True)
            self._changes[key] = changes, brought_by_git(timeline.place.worktree, interval, changes)
        return self._changes[key]

    def _made_by(
        self, call: HookedCall, timeline: Timeline, interval: Interval, root: str
    ) -> Iterator[tuple[TreeChange, list[HookedCall]]]:
        """The changes of an interval that go on this call's row, each with the other calls that may have made it."""
        changes, moved = self._changes_in(timeline, interval)
        for change in changes:
            makers, path = interval.makers_of(change.path, change.source), f"{root}/{change.path}"
            own = [each for each in makers if each.step]
            if next(iter([each for each in own if _names(each, path)] or own), None) is not call:
                continue
            is_undo = moved.get(change.path) in TAKING_BACK and self._has_changed(path)
            if change.path not in moved or is_undo:
                yield change, [each for each in makers if each is not call]

    def _has_changed(self, path: str) -> bool:
        work = self._session.story.work
        name = work.worktrees.within(path) or ""
        return path in self._paths or name in work.changes.files or bool(work.changes.seen.names_of(name))

    def _unseen(self, step: Step, calls: Sequence[tuple[Timeline, HookedCall]], seen: set[str]) -> Iterator[str]:
        """The files that the log says a call changed, and of which the snapshots cannot tell."""
        timelines = {timeline.place.worktree: (timeline, call) for timeline, call in calls}
        named = {path for each in step.effects for path in (each.path, each.source) if path}
        for path in (each for each in named - seen if "\0" not in each):
            real = system.real_path(path)
            if (worktree := places.worktree_at(os.path.dirname(real), timelines)) is None or worktree not in timelines:
                yield path
            elif step.kind == "edit" or holds_secrets(path):
                timeline, call = timelines[worktree]
                trees = [each.tree for each in (call.before, call.after) if each]
                if "\n" in real or not any(timeline.trees.blobs_of(os.path.relpath(real, worktree), trees)):
                    yield path

    def _as_logged(self, worktree: str) -> str:
        """A work tree's path as the log spells it, which may be through a link. The session learns of it if need be."""
        session, root = self._session, mend(worktree)
        if session.directory and places.holds(worktree, system.real_path(session.directory)):
            root = as_reached_from(session.directory, worktree) or root
        if root != session.directory and root not in session.story.worktrees:
            self._repository.record(session, Described(worktree=root))
        return absolute(root, None)


def read_snapshots(repository: SessionRepository, session_id: str) -> Session:
    """Return a session, with all that its snapshots show by now."""
    session = repository.require(session_id)
    if session.conversation and SnapshotReader(repository, session).steps_to_read():
        with repository.writing():
            SnapshotReader(repository, session := repository.require(session_id)).read()
    return session


def _may_have_news(step: Step) -> bool:
    if step.seen:
        return step.is_backgrounded or step.call.state == "running" or "&" in step.subject
    return may_have_changed_files(step) or (step.is_shell and not only_reads(step.subject)) or step.kind == "other"


def _awaits_a_row(interval: Interval, call: HookedCall) -> bool:
    """Whether a call of the same conversation ran beside this one, and may yet show in the log."""
    own = (each for each in interval.calls if each.before.conversation == call.before.conversation and not each.step)
    return any(each.end is None or (each.after and time.time() - each.after.at < _LOG_LAG_SECONDS) for each in own)


def _names(call: HookedCall, path: str) -> bool:
    """Whether the log says that the call changes that file."""
    step = call.step
    return bool(step and any(each.path == path and each.is_certain for each in step.effects))


def _seen_file(change: TreeChange, root: str, interval: Interval, calls: list[HookedCall], has_room: bool) -> SeenFile:
    """A change as it is stored. The first of `calls` is the one whose row shows it, and the others are its rivals."""
    conversation, rivals = calls[0].before.conversation, calls[1:]
    path, source = (each and fitting.safe(f"{root}/{each}", 5000) for each in (change.path, change.source))
    return SeenFile(
        path or "",
        change.old[:CONTENT_CHARS],
        change.new[:CONTENT_CHARS],
        interval.span[-1].at,
        source,
        change.added,
        change.removed,
        has_diff=change.added is not None and (has_room or not change.hunks),
        rivals=[each.step.call.id for each in rivals if each.step],
        is_shared=any(each.before.conversation != conversation for each in rivals),
    )
