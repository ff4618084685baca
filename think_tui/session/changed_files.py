"""Which files a conversation has changed on balance, from its calls' effects."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from think_tui.checks.git_output import FileStatus
from think_tui.session.file_effects import FileEffect
from think_tui.session.project_paths import Worktrees, is_built

# When a change came: its call's id, and whether it was after that call's checks.
Moment = tuple[int, bool]


class ChangedFile(NamedTuple):
    """How a file differs from what it was when the conversation began.

    `calls` changed it, and it `has_diffs` if the log holds the diff of each. `counts` are git's, if git has counted its
    lines since. One that `is_from_shell` was touched by no edit tool. Unless it `is_certain`, another
    agent may have changed it instead.
    """

    status: FileStatus
    calls: tuple[int, ...]
    at: Moment
    source: str | None = None
    has_diffs: bool = True
    counts: tuple[int, int] | None = None
    is_from_shell: bool = True
    is_certain: bool = True


class ChangedFiles:
    """The changed files by their paths from the worktree. A folder whose files are not known ends in a slash.

    `staged` and `committed` are the same for git's index and last commit. `reverted` has when each file lost a change.
    """

    def __init__(self, worktrees: Worktrees) -> None:
        self.worktrees = worktrees
        self.files: dict[str, ChangedFile] = {}
        self.staged: dict[str, ChangedFile] = {}
        self.committed: dict[str, ChangedFile] = {}
        self.reverted: dict[str, tuple[Moment, Moment]] = {}
        self.gone: dict[str, Moment] = {}
        # The call in which each file was last read.
        self.read: dict[str, int] = {}
        self._made: set[str] = set()
        self._moved_folders: dict[str, str] = {}
        self._stashes: list[dict[str, ChangedFile]] = []

    def note_made(self, path: str) -> None:
        """Note a folder or a built file that the agent made, so that removing it is no change."""
        self._made.add(self.worktrees.within(path) or "")

    def take(self, effect: FileEffect, call: int, is_shell: bool) -> None:
        path, at = self.worktrees.within(effect.path), (call, effect.is_late)
        source = self.worktrees.within(effect.source) if effect.source else None
        if path and is_shell and is_built(path):
            path = None
        if effect.kind == "move" and source and not is_built(source):
            self._move(source, path, at)
        elif path is None:
            return
        elif effect.kind == "restore":
            self.restore(path, at)
        elif effect.kind == "clean":
            for each in [each for each in self.under(path) if self._is_untracked(each)]:
                self._delete(each, at)
        elif effect.kind == "delete_folder":
            self._delete_folder(path, at)
        elif effect.kind == "delete":
            self._delete(path, at, effect.has_diff, is_shell)
        elif effect.is_certain:
            self._write(path, effect, at, is_shell)
        if effect.is_staged:
            self.unstage_gone(source or path or "")
            self.staged |= {each: file for each, file in self.files.items() if file.at == at}

    def under(self, folder: str) -> list[str]:
        """The changed files at or under a path."""
        return [each for each in self.files if is_under(each, folder)]

    def restore(self, folder: str, at: Moment, to_commit: bool = False) -> None:
        """Put the tracked files at or under a path back as the index, or the last commit, has them."""
        kept = self.committed if to_commit else self.staged
        for path in self.under(folder):
            if self._is_untracked(path) or self.files[path].calls == getattr(kept.get(path), "calls", None):
                continue
            if self.files[path].status == "renamed" and path not in self.staged:
                self._leave_copy(path, folder)
                continue
            self.reverted[path] = self.files.pop(path).at, at
            self.gone.pop(path, None)
            if path in kept:
                self.files[path] = kept[path]
        for path in [each for each in kept if each in self.gone and each not in self.files and is_under(each, folder)]:
            del self.gone[path]
            self.files[path] = kept[path]
        if to_commit:
            self.staged = dict(self.committed)

    def unstage_gone(self, folder: str) -> None:
        """Take out of the index the files at or under a path that are no longer there."""
        for path in [each for each in self.staged if each not in self.files and is_under(each, folder)]:
            del self.staged[path]

    def stash(self, folders: tuple[str, ...], with_untracked: bool) -> None:
        paths = [path for folder in folders or (".",) for path in self.under(folder)]
        taken = [path for path in paths if with_untracked or not self._is_untracked(path)]
        self._stashes.append({each: self.files.pop(each) for each in taken})
        self.files |= {each: self.committed[each] for each in taken if each in self.committed}

    def unstash(self) -> None:
        for path, stashed in (self._stashes.pop() if self._stashes else {}).items():
            is_changed_since = path in self.files and self.files[path].at > stashed.at
            self.files[path] = self.files[path]._replace(has_diffs=False) if is_changed_since else stashed

    def first_path_of(self, path: str) -> str | None:
        """Where a file was before its folder was moved. None if it was not."""
        moved = (f"{old}{path[len(new) :]}" for new, old in self._moved_folders.items() if path.startswith(f"{new}/"))
        return next(moved, None)

    def _leave_copy(self, path: str, restored: str) -> None:
        """Take in a restore after a plain move. The old name comes back, and git does not know the new one."""
        moved = self.files[path]
        if moved.source and is_under(moved.source, restored):
            if moved.source not in self.staged:
                self.gone.pop(moved.source, None)
            self.files[path] = moved._replace(status="added", source=None, has_diffs=False, counts=None)

    def _is_untracked(self, path: str) -> bool:
        return self.files[path].status == "added" and path not in self.staged

    def _write(self, path: str, effect: FileEffect, at: Moment, is_shell: bool) -> None:
        self.gone.pop(path, None)
        if (before := self.files.get(path)) is None:
            source = self.first_path_of(path) if effect.kind == "edit" else None
            is_new = effect.kind == "create" or (effect.kind in ("write", "move") and path not in self.read)
            status: FileStatus = "renamed" if source else "added" if is_new else "modified"
            has_diffs = effect.has_diff and (is_new or effect.kind == "edit")
            self.files[path] = ChangedFile(status, (at[0],), at, source, has_diffs, is_from_shell=is_shell)
            return
        is_anew = before.status == "added" and effect.kind in ("write", "create")
        calls = (at[0],) if is_anew else before.calls if before.calls[-1:] == at[:1] else (*before.calls, at[0])
        has_diffs = effect.has_diff and (is_anew or (before.has_diffs and effect.kind != "write"))
        status = "modified" if before.status == "deleted" else before.status
        is_from_shell = before.is_from_shell and is_shell
        self.files[path] = ChangedFile(status, calls, at, before.source, has_diffs, is_from_shell=is_from_shell)

    def _delete(self, path: str, at: Moment, has_diff: bool = False, is_shell: bool = True) -> None:
        self.gone[path] = at
        before = self.files.pop(path, None)
        if (before and before.status == "added") or (before is None and not has_diff and self._was_made(path)):
            return
        first = (before.source if before else self.first_path_of(path)) or path
        calls = (*(before.calls if before else ()), at[0])
        has_diffs = has_diff and (before is None or before.has_diffs)
        self.files[first] = ChangedFile("deleted", calls, at, None, has_diffs, is_from_shell=is_shell)

    def _was_made(self, path: str) -> bool:
        return any(each in self._made for each in (path, *_folders_of(path)))

    def _delete_folder(self, folder: str, at: Moment) -> None:
        known = self.under(folder)
        is_the_agent_s = self._was_made(folder) or (known and all(self.files[each].status == "added" for each in known))
        for path in known:
            self._delete(path, at)
        self.gone[folder] = at
        if not is_the_agent_s and folder not in known and folder != ".":
            self.files[f"{folder}/"] = ChangedFile("deleted", (at[0],), at, has_diffs=False)

    def _move(self, source: str, target: str | None, at: Moment) -> None:
        known = [each for each in self.under(source) if self.files[each].status != "deleted"]
        has_files = any(each.startswith(f"{source}/") for each in (*known, *self.read))
        is_folder = has_files or not ("." in posixpath.basename(source) or source in self.read or known)
        if target is None:
            (self._delete_folder if is_folder else self._delete)(source, at)
            return
        if is_folder:
            self._moved_folders[target] = source
        is_the_agent_s = bool(known) and all(self.files[each].status == "added" for each in known)
        if is_folder and not is_the_agent_s:
            self.files[f"{target}/"] = ChangedFile("renamed", (at[0],), at, f"{source}/", has_diffs=False)
        for old in known if is_folder else [source]:
            self._rename(old, f"{target}{old[len(source) :]}", at)

    def _rename(self, old: str, new: str, at: Moment) -> None:
        self.gone[old] = at
        self.gone.pop(new, None)
        before, replaced = self.files.pop(old, None) or ChangedFile("modified", (), at), self.files.get(new)
        first, calls = before.source or old, (*before.calls, at[0])
        if before.status == "added":
            # As in `sed … a > b && mv b a`, the file that it replaces may be known.
            was_there = new in self.read if replaced is None else replaced.status != "added"
            status: FileStatus = "modified" if was_there else "added"
            self.files[new] = before._replace(status=status, calls=calls, at=at, has_diffs=before.has_diffs > was_there)
        elif first != new:
            self.files[new] = before._replace(status="renamed", calls=calls, at=at, source=first)
        elif len(calls) > 2:
            self.files[new] = before._replace(status="modified", calls=calls, at=at, source=None)


def is_under(path: str, folder: str) -> bool:
    return folder == "." or f"{path}/".startswith(f"{folder.rstrip('/')}/")


def _folders_of(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.rpartition("/")[0]
        yield path
