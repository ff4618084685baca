"""The session that a person means when they name none: the latest of this worktree, else of this project, else any."""

import os
from enum import IntEnum

from think_tui.config.project import ProjectPlace
from think_tui.store import places, session_list
from think_tui.store.database import Database


class Distance(IntEnum):
    WORKTREE = 0
    PROJECT = 1
    ELSEWHERE = 2


class WorkingDirectory:
    """Tells how far a session's directory is from ours. It uses the stored places, to spare the disk."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._kept: dict[str, ProjectPlace] | None = None
        self._distances: dict[str | None, Distance] = {None: Distance.ELSEWHERE, "": Distance.ELSEWHERE}
        try:
            self.place: ProjectPlace | None = places.of(db, os.getcwd())
        except OSError:
            # The shell still knows the name of a worktree that was removed under it.
            self.place = places.of(db, name) if os.path.isabs(name := os.environ.get("PWD", "")) else None

    def distance(self, directory: str | None) -> Distance:
        if directory and directory not in self._distances:
            self._distances[directory] = self._measure(directory)
        return self._distances[directory]

    def _measure(self, directory: str) -> Distance:
        if self.place is None:
            return Distance.ELSEWHERE
        if self._kept is None:
            self._kept = places.every(self._db)
        place = self._kept.get(directory)
        # `git init` may have joined it to this worktree since.
        if place is None or place.worktree.startswith(self.place.worktree + os.sep):
            place = places.of(self._db, directory)
        if place.worktree == self.place.worktree:
            return Distance.WORKTREE
        return Distance.PROJECT if place.project == self.place.project else Distance.ELSEWHERE


def latest(db: Database, here: WorkingDirectory) -> str | None:
    best: dict[Distance, str] = {}
    for session, directory in session_list.by_activity(db):
        best.setdefault(here.distance(directory), session)
        if Distance.WORKTREE in best:
            break
    return session_list.last_written_of_agent(db, best[min(best)]) if best else None
