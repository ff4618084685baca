"""The worktree and project of each session's directory, kept for when a worktree has been removed."""

import os

from think_tui.config.project import ProjectPlace, place_of
from think_tui.store.database import Database


def of(db: Database, directory: str | os.PathLike[str]) -> ProjectPlace:
    if not os.path.isdir(directory):
        for row in db.run("SELECT worktree, project FROM places WHERE directory = ?", (_storable(directory),)):
            return ProjectPlace._make(row)
    return ProjectPlace._make(map(_storable, place_of(_storable(directory))))


def every(db: Database) -> dict[str, ProjectPlace]:
    return {directory: ProjectPlace._make(place) for directory, *place in db.run("SELECT * FROM places")}


def remember(db: Database, directory: str) -> None:
    if os.path.isdir(directory):
        db.run("INSERT OR REPLACE INTO places VALUES (?, ?, ?)", (directory, *of(db, directory)))


def _storable(path: str | os.PathLike[str]) -> str:
    return os.fspath(path).encode(errors="replace").decode().replace("\0", "?")
