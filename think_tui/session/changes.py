"""The one list of a conversation's net changes, which the screen and every export show."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from think_tui.checks.git_output import FileStatus
from think_tui.session.changed_files import ChangedFile, ChangedFiles
from think_tui.session.git_evidence import AgentCommit, GitEvidence
from think_tui.session.net_diff import NetDiff
from think_tui.session.project_paths import Worktrees, absolute
from think_tui.session.seen_files import SeenFiles
from think_tui.session.turns import Step
from think_tui.text.display import counted

# Gives a call's diffs, each with its file's absolute path.
DiffsOf = Callable[[int], Sequence[tuple[str, str]]]


class Change(NamedTuple):
    """A file's net change. A count that the log does not tell is None. `calls` are those that changed it.

    Unless it `is_certain`, another agent may have changed it instead.
    """

    path: str
    status: FileStatus
    added: int | None
    removed: int | None
    source: str | None = None
    calls: tuple[int, ...] = ()
    is_certain: bool = True


class ChangeList:
    """Takes calls as they end. Their diffs stay in the store, and are read only when lines are to be counted."""

    def __init__(self, worktrees: Worktrees, steps: Iterable[Step] = ()) -> None:
        self.changed = ChangedFiles(worktrees)
        self.seen = SeenFiles(worktrees)
        self._files: dict[str, ChangedFile] | None = None
        self._git = GitEvidence(self.changed)
        self._diffs: dict[str, tuple[tuple[int, ...], NetDiff]] = {}
        self._counted: dict[str, tuple[ChangedFile, Change | None]] = {}
        self._names: dict[str, set[str]] = {}
        for step in steps:
            self.take(step)

    @property
    def commits(self) -> Sequence[AgentCommit]:
        return self._git.commits

    @property
    def files(self) -> dict[str, ChangedFile]:
        """The changed files, by the snapshots where there are any, and else by the log."""
        if self._files is None:
            self._files = self.seen.merged_with(self.changed.files)
        return self._files

    def see(self, step: Step) -> None:
        """Take in what snapshots show of a call. That may come long after its end, and more than once."""
        self._files = None
        self.seen.take(step)
        for path in (each.path for each in step.seen.files) if step.seen else ():
            if step.call.id in self._diffs.get(name := self.changed.worktrees.within(path) or "", ((),))[0]:
                del self._diffs[name]
                self._counted.pop(name, None)

    def take(self, step: Step) -> None:
        changed, within = self.changed, self.changed.worktrees.within
        self.see(step)
        if step.call.state not in ("done", "failed"):
            return
        if step.kind == "read" and step.call.state == "done":
            paths = (within(absolute(each, step.folder)) for each in step.paths)
            changed.read |= dict.fromkeys(filter(None, paths), step.call.id)
        for path in step.makes:
            changed.note_made(absolute(path, step.folder))
        for effect in step.effects:
            changed.take(effect, step.call.id, step.is_shell and not effect.has_diff)
            if effect.kind == "move" and (old := within(effect.source or "")) and (new := within(effect.path)):
                self._names[new] = {old, *self._names.get(old, ())}
        if step.is_opaque or step.git_commands or step.effects:
            self._git.take(step)

    def listed(self, diffs_of: DiffsOf) -> list[Change]:
        """The files that differ, in the order of their first changes."""
        files = self.files
        for path, file in files.items():
            if path not in self._counted or self._counted[path][0] != file:
                self._counted[path] = file, self._change(path, file, diffs_of)
        return [change for path in files if (change := self._counted[path][1])]

    def net_diff(self, path: str, diffs_of: DiffsOf) -> NetDiff:
        """The composed diff of a changed file, as far as the log holds its diffs."""
        file = self.files[path]
        done, diff = self._diffs.get(path, ((), NetDiff()))
        if file.calls[: len(done)] != done:
            done, diff = (), NetDiff()
        names = {path, file.source, *self._names.get(path, ()), *self.seen.names_of(path)}
        for call in file.calls[len(done) :]:
            own = [hunks for name, hunks in diffs_of(call) if self.changed.worktrees.within(name) in names]
            for hunks in own:
                diff.take(hunks, call)
        self._diffs[path] = file.calls, diff
        return diff

    def _change(self, path: str, file: ChangedFile, diffs_of: DiffsOf) -> Change | None:
        counts = file.counts
        if counts is None and file.has_diffs and (diff := self.net_diff(path, diffs_of)).is_whole:
            counts = diff.counts
            if counts == (0, 0) and file.status == "modified":
                return None
        added, removed = counts or (0 if file.status == "deleted" else None, 0 if file.status == "added" else None)
        if file.status == "added" and counts:
            added, removed = counts[0] - counts[1], 0
        return Change(path, file.status, added, removed, file.source, file.calls, file.is_certain)


def line_totals(changes: Sequence[Change]) -> tuple[int, int, bool]:
    """The lines added and removed that are known, and whether that is all of them."""
    is_all = all(each.added is not None and each.removed is not None for each in changes)
    return sum(each.added or 0 for each in changes), sum(each.removed or 0 for each in changes), is_all


def counts_in_words(change: Change) -> str:
    """A file's added and removed lines, with its status where that is no plain edit. Empty if nothing is known."""
    counts = [f"{sign}{count:,}" for sign, count in (("+", change.added), ("−", change.removed)) if count]
    return " ".join([*{"added": ["new"], "modified": []}.get(change.status, [change.status]), *counts])


def total_in_words(changes: Sequence[Change], noun: str = "file") -> str:
    """The number of files and lines. Where the log lacks a count, the lines are a lower bound, and it says so."""
    added, removed, is_all = line_totals(changes)
    lines = f", {'' if is_all else 'at least '}+{added:,} −{removed:,}" if added or removed else ""
    return counted(len(changes), noun) + lines
