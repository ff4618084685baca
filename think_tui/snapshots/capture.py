"""Bringing a store's index up to date with its work tree, and writing that as a git tree."""

import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from think_tui import system
from think_tui.config.project import git_folder
from think_tui.errors import SnapshotError
from think_tui.snapshots.git import Git, OutOfTime, as_input
from think_tui.snapshots.left_out import ignore_rules, index_of, is_storable, stamp_of
from think_tui.snapshots.places import SnapshotPlace, holds, is_linked_worktree
from think_tui.snapshots.private_modes import note_private

_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding !diff\n"
# So many files go straight into one pack, which is quicker and takes a quarter of the room.
_FILES_FOR_A_PACK = 100
_SLOW_SECONDS = 0.03
_REFLOG_BYTES = 1 << 16


class TooLarge(SnapshotError):
    """The files would not fit under the cap on disk."""


class Budget(NamedTuple):
    """How much one capture may store. Past `files` or `size` it raises `OutOfTime`, and past `cap` `TooLarge`."""

    cap: float
    files: float = float("inf")
    size: float = float("inf")
    deadline: float | None = None


class Capture:
    """One look at the work tree. Hold the store's lock. `memory` is what the last one left, and is updated.

    After `run`, `shifted`, `unstored` and `moves` are the notes of a `Snapshot`.
    """

    def __init__(self, place: SnapshotPlace, memory: dict[str, Any], budget: Budget) -> None:
        self.shifted: list[str] = []
        self.unstored: list[tuple[str, str]] = []
        self.moves: list[list[str]] = []
        self._place, self._memory, self._budget = place, memory, budget
        self._root = place.worktree
        self._git = Git.private(place.folder, place.worktree, deadline=budget.deadline)
        self._is_first = "tree" not in memory
        self._stored: list[str] = []

    def run(self) -> str:
        """Store what has changed, and return the tree."""
        memory, index, began = self._memory, self._place.file("index"), time.time_ns()
        if self._is_first:
            self._prepare()
        # Only a git that was killed leaves this, since we hold the lock.
        with suppress(FileNotFoundError):
            os.unlink(f"{index}.lock")
        has_new_rules = self._refresh_rules()
        self._stored, changed = self._list_files()
        listed = self._with_nested(changed)
        ruled = ("",) if has_new_rules else tuple(self._folders_with_new_rules(listed))
        ignored: set[str] = set()
        if ruled or memory.get("their_index") != stamp_of(index_of(self._root)):
            tracked, ignored = self._among_the_ignored()
            uncovered = tracked | {each for each in listed if each.startswith(ruled)}
            self.shifted += () if self._is_first else self._uncovered_among(uncovered, listed)
            listed |= tracked
        self._update(listed - ignored, ignored)
        if self._is_first or memory["index"] != stamp_of(index):
            memory["tree"] = self._git.line("write-tree")
            memory["index"], memory["changes"] = stamp_of(index), memory.get("changes", 0) + 1
        self._read_reflog()
        memory["looked"] = began
        return str(memory["tree"])

    def note_modes(self) -> None:
        """After `run`, note what a `chmod` alone has made private. To git, that is no change."""
        since, self._memory["modes_noted"] = self._memory.get("modes_noted", 0), time.time_ns()
        note_private(self._place, self._stored, since, self._budget.deadline)

    def _list_files(self) -> tuple[list[str], list[str]]:
        """The files in the index, and the files that are new or differ from it."""
        began = time.monotonic()
        tagged = self._git.paths("ls-files", "-t", "-c", "-m", "-o", "--exclude-standard")
        if not self._is_first:
            seconds = time.monotonic() - began
            self._memory["quickest"] = min(seconds, self._memory.get("quickest", seconds))
            # Git reads a file that was only touched at every look, until it has noted the new time.
            if seconds > 2 * self._memory["quickest"] + _SLOW_SECONDS:
                self._git.run("update-index", "-q", "--refresh", codes=(0, 1))
        return [each[2:] for each in tagged if each[0] == "H"], [each[2:] for each in tagged if each[0] != "H"]

    def _uncovered_among(self, paths: set[str], listed: set[str]) -> list[str]:
        """The files that a change of the rules has brought to light, less those that only moved with a folder."""
        gone = {os.path.basename(each) for each in listed if not os.path.lexists(os.path.join(self._root, each))}
        return [each for each in paths if os.path.basename(each) not in gone and self._was_there_before(each)]

    def _prepare(self) -> None:
        place = self._place
        Git.private(place.folder, deadline=self._budget.deadline).run("init", "--quiet", "--bare", "--template=")
        Path(place.file("info")).mkdir(exist_ok=True)
        Path(place.file("info/attributes")).write_text(_ATTRIBUTES)

    def _user(self, folder: str = "") -> Git:
        return Git.of_the_user(os.path.join(self._root, folder), self._budget.deadline)

    def _refresh_rules(self) -> bool:
        """Copy the user's ignore rules if their sources have changed. Returns whether the rules have."""
        known = self._memory.get("rules")
        if known and all(stamp_of(name) == stamp for name, stamp in known.items()):
            return False
        rules, sources = ignore_rules(self._user())
        if holds(self._root, home := system.real_path(os.path.dirname(os.path.dirname(self._place.folder)))):
            ours = os.path.relpath(home, self._root).replace(os.sep, "/")
            rules += os.fsencode("/" + re.sub(r"([\\*?\[])", r"\\\1", ours) + "/\n")
        is_same = (file := Path(self._place.file("info/exclude"))).exists() and file.read_bytes() == rules
        file.write_bytes(rules)
        self._memory["rules"] = {name: stamp_of(name) for name in sources}
        return not is_same

    def _with_nested(self, listed: list[str]) -> set[str]:
        """The listed files, where those of a submodule or nested repository are only what its own git would list.

        Our git names such a repository as a folder until it holds one of its files, and looks inside from then on.
        """
        files, known = {each for each in listed if not each.endswith("/")}, self._memory.get("nested", [])
        new = [each for each in listed if each.endswith("/")]
        for folder in dict.fromkeys([*known, *new]):
            inside = {each for each in files if each.startswith(folder) and os.path.lexists(f"{self._root}/{each}")}
            if (inside or folder in new) and git_folder(os.path.join(self._root, folder)):
                own = set(self._files_of_nested(folder))
                files = (files - inside) | (own if folder in new else own & inside)
        return files

    def _files_of_nested(self, folder: str) -> Iterator[str]:
        if is_linked_worktree(os.path.join(self._root, folder)):
            return
        self._memory["nested"] = sorted({*self._memory.get("nested", ()), folder})
        for name in self._user(folder).paths("ls-files", "-c", "-o", "--exclude-standard"):
            path = folder + name.rstrip("/")
            if git_folder(os.path.join(self._root, path)):
                yield from self._files_of_nested(f"{path}/")
            else:
                yield path

    def _among_the_ignored(self) -> tuple[set[str], set[str]]:
        """The ignored files to store as the user tracks them, and those to drop as the user does not."""
        self._memory["their_index"] = stamp_of(index_of(self._root))
        rules = f"--exclude-from={self._place.file('info/exclude')}"
        tracked = set(self._user().paths("ls-files", "-c", "-i", "--exclude-per-directory=.gitignore", rules))
        stored = set(self._git.paths("ls-files", "-c", "-i", "--exclude-standard"))
        nested = tuple(self._memory.get("nested", ()))
        return tracked - stored, {each for each in stored - tracked if not each.startswith(nested)}

    def _folders_with_new_rules(self, listed: Iterable[str]) -> Iterator[str]:
        """The folders whose `.gitignore` has changed, other than by moving with them."""
        for path in (each for each in listed if f"/{each}".endswith("/.gitignore")):
            folder = path.removesuffix(".gitignore")
            if os.path.isdir(os.path.join(self._root, folder)) and not self._was_there_before(path):
                yield folder

    def _was_there_before(self, path: str) -> bool:
        """Whether a file has stood on disk, untouched, since before the last look."""
        try:
            return bool(os.lstat(os.path.join(self._root, path)).st_ctime_ns < self._memory.get("looked", 0))
        except OSError:
            return False

    def _update(self, listed: set[str], ignored: set[str]) -> None:
        """Add the listed files to the index, and take out those that are gone, ignored or not to be stored."""
        memory, budget, before = self._memory, self._budget, self._memory.get("unstored", {})
        if len(listed) - len(before) > budget.files:
            raise OutOfTime
        kept, links, dropped, size, unstored = [], set[str](), [*ignored], 0, {}
        self.shifted += (each for each in ignored if os.path.lexists(os.path.join(self._root, each)))
        # In order, so that a link which has replaced a folder comes before that folder's files.
        for path in sorted(listed | before.keys()):
            file = os.path.join(self._root, path)
            if links and not links.isdisjoint(map(str, PurePosixPath(path).parents)):
                dropped.append(path)
                continue
            try:
                status = os.lstat(file)
            except OSError:
                kept += [path] * (path in listed)
                continue
            if stat.S_ISLNK(status.st_mode):
                links.add(path)
            if stat.S_ISDIR(status.st_mode):
                dropped.append(path)
            elif not is_storable(file, status):
                unstored[path] = stamp_of(file)
            elif path in listed:
                kept.append(path)
                size += status.st_size
        if size > budget.cap:
            raise TooLarge(f"its {size / 1e6:,.0f} MB of files are more than `max_mb` allows")
        if size > budget.size:
            raise OutOfTime
        dropped += self._note_unstored(before, unstored)
        if dropped:
            self._git.drop_from_index(dropped)
        if kept:
            note_private(self._place, kept)
            packing = ("-c", "core.bigFileThreshold=1") if len(kept) >= _FILES_FOR_A_PACK else ()
            self._git.run(
                *packing, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=as_input(kept)
            )
        memory["unstored"], memory["written"] = unstored, memory.get("written", 0) + size

    def _note_unstored(self, before: dict[str, str], now: dict[str, str]) -> list[str]:
        """Note the changes to files whose content is not kept. Returns those that must leave the index."""
        new = [each for each in now if each not in before]
        stored = set(self._git.paths("ls-files", "-c")) if new and not self._is_first else set()
        leaving = [each for each in new if each in stored]
        entering = [each for each in before if each not in now and os.path.lexists(os.path.join(self._root, each))]
        for path in () if self._is_first else sorted({*before, *now} - {*self.shifted}):
            if before.get(path) != now.get(path):
                was_there, is_there = path in before or path in stored, path in now or path in entering
                self.unstored.append((path, "deleted" if not is_there else "modified" if was_there else "added"))
        self.shifted += [*leaving, *entering]
        return new if self._is_first else leaving

    def _read_reflog(self) -> None:
        """Note how HEAD has moved since the last look, since a checkout or a pull looks like edits."""
        self.moves, self._memory["reflog"] = moves_of_head(self._root, self._memory.get("reflog"))


def moves_of_head(worktree: str, known: int | None) -> tuple[list[list[str]], int]:
    """Each move of HEAD since its reflog had that size, as old, new and verb, and the size that it now has."""
    moves, size = [], 0
    with suppress(OSError), open(os.path.join(git_folder(worktree) or "", "logs", "HEAD"), "rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(size if known is None else max(known, size - _REFLOG_BYTES))
        for line in file.read().decode(errors="replace").splitlines():
            found = re.match(r"([0-9a-f]{40,}) ([0-9a-f]{40,}) [^\t]*\t([\w-]+)", line)
            if found and found[1] != found[2]:
                moves.append([found[1], found[2], "merge" if "\tcommit (merge)" in line else found[3]])
    return moves, size
