"""What snapshots show that calls did to files. It outranks the log's account of the same calls."""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from think_tui.session.changed_files import ChangedFile
from think_tui.session.facts import SeenFile
from think_tui.session.project_paths import Worktrees, is_code
from think_tui.session.turns import Step


class _Edit(NamedTuple):
    """One change of a file, by the call `call`. One that `is_late` came after that call's own checks.

    The paths in `file` are from the worktree.
    """

    file: SeenFile
    call: int
    is_late: bool


class SeenFiles:
    """The calls that snapshots enclose, and their changes by path from the worktree. They may come in any order."""

    def __init__(self, worktrees: Worktrees) -> None:
        self._worktrees = worktrees
        self._starts: dict[int, float] = {}
        self._unseen: dict[int, set[str | None]] = {}
        self._edits: dict[int, list[_Edit]] = {}
        # Each file's changes in order, under its last name. The code files are also kept by their last change.
        self._trails: dict[str, list[_Edit]] = {}
        self._code: dict[str, None] = {}
        self._latest = 0.0

    def take(self, step: Step) -> None:
        if (seen := step.seen) is None:
            return
        call, within = step.call.id, self._worktrees.within
        late = {each.path for each in step.effects if each.is_late}
        self._starts[call], self._unseen[call] = seen.start, set(map(within, seen.unseen))
        edits = [
            _Edit(file._replace(path=path, source=file.source and within(file.source)), call, file.path in late)
            for file in seen.files
            if (path := within(file.path))
        ]
        is_in_order = not self._edits.get(call) and all(each.file.at >= self._latest for each in edits)
        self._edits[call] = edits
        if not is_in_order:
            self._trails, self._code, edits = {}, {}, [each for own in self._edits.values() for each in own]
        for edit in sorted(edits, key=lambda each: each.file.at):
            self._follow(edit)

    def _follow(self, edit: _Edit) -> None:
        file, self._latest = edit.file, edit.file.at
        if file.source and file.path in self._trails:
            # A file of this name was deleted, so the moved one only gives it new content.
            self._follow(edit._replace(file=file._replace(path=file.source, source=None, new="", added=None)))
            edit = edit._replace(file=file._replace(source=None, old="", added=None, has_diff=False))
        elif file.source:
            self._code.pop(file.source, None)
            self._trails[file.path] = self._trails.pop(file.source, [])
        self._trails.setdefault(file.path, []).append(edit)
        self._code.pop(file.path, None)
        if is_code(file.path):
            self._code[file.path] = None

    def covers(self, call: int, path: str) -> bool:
        """Whether snapshots tell if that call changed that file."""
        return call in self._starts and path.rstrip("/") not in self._unseen[call]

    def names_of(self, path: str) -> set[str | None]:
        """Every name that a file has had."""
        return {name for each in self._trails.get(path, ()) for name in (each.file.path, each.file.source) if name}

    def merged_with(self, logged: dict[str, ChangedFile]) -> dict[str, ChangedFile]:
        """The changed files. Of the log's, only those stay that a call changed where no snapshot could see it."""
        if not self._starts:
            return logged
        files = dict(self._net())
        for path, told in logged.items():
            if all(self.covers(call, path) for call in told.calls):
                continue
            if seen := files.get(path):
                calls, at = tuple(sorted({*seen.calls, *told.calls})), max(seen.at, told.at)
                status = "deleted" if seen.status == "deleted" and seen.at >= told.at else told.status
                has_diffs = seen.has_diffs and told.has_diffs
                told = told._replace(status=status, calls=calls, at=at, has_diffs=has_diffs, counts=None)
            files[path] = told
        return dict(sorted(files.items(), key=lambda each: each[1].calls[:1]))

    def _net(self) -> Iterator[tuple[str, ChangedFile]]:
        for path, trail in self._trails.items():
            first, last = trail[0].file, trail[-1].file
            source = first.source or first.path if first.old else path
            if first.old == last.new and (source == path or not first.old):
                continue
            calls, at = tuple(dict.fromkeys(each.call for each in trail)), (trail[-1].call, trail[-1].is_late)
            has_diffs = all(each.file.has_diff for each in trail)
            changed = ChangedFile("modified", calls, at, None, has_diffs, _counts([each.file for each in trail]))
            changed = changed._replace(is_certain=not all(each.file.is_shared for each in trail))
            if not last.new:
                yield source, changed._replace(status="deleted")
            elif not first.old:
                yield path, changed._replace(status="added")
            else:
                yield path, changed if source == path else changed._replace(status="renamed", source=source)

    def code_changed_after(self, call: int) -> list[str]:
        """The code files that calls have left different from what they were at that call's checks."""
        found = []
        for path in reversed(self._code):
            trail = self._trails[path]
            if call in self._starts and trail[-1].file.at < self._starts[call]:
                break
            later = list(takewhile(lambda each: self._is_after(each, call), reversed(trail)))
            if later and (later[-1].file.old != trail[-1].file.new or later[-1].file.source not in (None, path)):
                found.append(path)
        return found[::-1]

    def _is_after(self, edit: _Edit, call: int) -> bool:
        if edit.call == call:
            return edit.is_late
        return edit.file.at > self._starts[call] if call in self._starts else edit.call > call


def _counts(trail: list[SeenFile]) -> tuple[int, int] | None:
    """The net lines added and removed, where git's counts of each change are enough to tell."""
    counted = [(each.added, each.removed) for each in trail if each.added is not None and each.removed is not None]
    if len(counted) < len(trail):
        return None
    if len(changes := [each for each in counted if any(each)]) <= 1:
        return next(iter(changes), (0, 0))
    growth = sum(added - removed for added, removed in counted)
    is_unbroken = all(earlier.new == later.old for earlier, later in pairwise(trail))
    if is_unbroken and not (trail[0].old and trail[-1].new):
        return (growth, 0) if trail[-1].new else (0, -growth)
    return None
