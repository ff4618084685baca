"""Which directories' conversations are followed: those of one project, or of all."""

import hashlib
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from think_tui import system
from think_tui.clients.reader import Origin
from think_tui.config.project import git_folder, worktrees_of
from think_tui.store import places
from think_tui.store.database import Database

_MOST_SUBFOLDERS = 2000


class Scope:
    def __init__(self, directory: Path, is_everything: bool) -> None:
        self._directory = system.real_path(directory)
        self._is_everything = is_everything
        self._project = ""
        self._worktrees: set[str] = set()
        self._is_repository = False
        self._verdicts: dict[str, bool] = {}
        self._hashed: dict[str, str | None] = {}
        self._hashed_at = 0.0

    @property
    def roots(self) -> list[Path]:
        """Every directory in the scope is one of these, or below one."""
        if self._is_everything:
            return [Path(Path(self._directory).anchor)]
        every = {Path(each) for each in self._worktrees}
        return sorted(each for each in every if every.isdisjoint(each.parents))

    @property
    def name(self) -> str:
        """The project's directory, or `*` for every project."""
        return "*" if self._is_everything else self._project

    @property
    def extent(self) -> list[str]:
        """The worktrees that the scope was last seen to have. If they differ, `holds` may answer differently."""
        return [] if self._is_everything else sorted(self._worktrees)

    def refresh(self, db: Database) -> bool:
        """Read the project's worktrees again. Returns whether they changed, so that `holds` may answer differently."""
        place = places.of(db, self._directory)
        # A worktree that has been removed still has its logs.
        before = self._worktrees
        if place.project != self._project:
            before = {each.worktree for each in places.every(db).values() if each.project == place.project}
        worktrees = {*before, place.worktree, place.project, *worktrees_of(place.project)}
        is_repository = git_folder(place.worktree) is not None
        state = (place.project, worktrees, is_repository)
        if state == (self._project, self._worktrees, self._is_repository):
            return False
        self._project, self._worktrees, self._is_repository = state
        self._verdicts, self._hashed, self._hashed_at = {}, {}, 0.0
        return True

    def holds(self, db: Database, directory: str | None) -> bool:
        """Whether a directory is in scope. A repository nested in the project is another project."""
        if self._is_everything:
            return True
        if not (directory and os.path.isabs(directory)):
            return False
        if directory not in self._verdicts:
            self._verdicts[directory] = places.of(db, directory).project == self._project or self._was_ours(directory)
        return self._verdicts[directory]

    def directory_of(self, origin: Origin, written: float) -> str | None:
        """The directory where a log began. A log that gives only a hash is matched against the project's folders."""
        if origin.directory or not (wanted := origin.directory_hash):
            return origin.directory
        if wanted not in self._hashed and written >= self._hashed_at:
            self._hashed_at = time.time()
            folders = (self._directory, *self._worktrees, *islice(self._subfolders(), _MOST_SUBFOLDERS))
            self._hashed |= {hashlib.sha256(os.fsencode(each)).hexdigest(): each for each in folders}
        return self._hashed.setdefault(wanted, None)

    def _was_ours(self, directory: str) -> bool:
        """Whether the directory lay in a worktree of the project that has been removed."""
        inside = (each for each in self._worktrees if Path(directory).is_relative_to(each))
        return any(not os.path.exists(each) for each in inside)

    def _subfolders(self) -> Iterator[str]:
        """Yield the folders inside the project's worktrees, the shallowest first."""
        waiting = deque(sorted(self._worktrees) if self._is_repository else ())
        while waiting:
            found = []
            with suppress(OSError), os.scandir(waiting.popleft()) as entries:
                found = [each.path for each in entries if each.is_dir(follow_symlinks=False) and each.name[0] != "."]
            waiting += found
            yield from found
