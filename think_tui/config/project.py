"""The project that a directory belongs to: a git repository with all its worktrees, or else the directory itself."""

import os
from typing import NamedTuple

from think_tui import system


class ProjectPlace(NamedTuple):
    worktree: str
    project: str


def place_of(directory: str | os.PathLike[str]) -> ProjectPlace:
    """Return a directory's worktree and project. It reads git's files, since the hook has no time to start git."""
    start = folder = system.real_path(directory)
    while not (git := git_folder(folder)):
        if _is_bare_repository(folder):
            return ProjectPlace(folder, folder)
        if folder == (folder := os.path.dirname(folder)):
            return ProjectPlace(start, start)
    common = system.real_path(os.path.join(git, _first_line(os.path.join(git, "commondir"))))
    return ProjectPlace(folder, os.path.dirname(common) if os.path.basename(common) == ".git" else common)


def as_reached_from(directory: str, worktree: str) -> str | None:
    """A worktree's real path as a directory in it spells it, which may be through a link. None if it cannot."""
    above = os.path.normpath(os.path.join(directory, os.path.relpath(worktree, system.real_path(directory))))
    return above if system.real_path(above) == worktree else None


def git_folder(worktree: str) -> str | None:
    marker = os.path.join(worktree, ".git")
    if os.path.isdir(marker):
        return marker
    link = _first_line(marker)
    return os.path.join(worktree, link.removeprefix("gitdir: ")) if link.startswith("gitdir: ") else None


def worktrees_of(project: str) -> list[str]:
    """The worktrees that were added to the repository, wherever they lie."""
    records = os.path.join(git_folder(project) or project, "worktrees")
    try:
        folders = [os.path.join(records, name) for name in os.listdir(records)]
    except OSError:
        return []
    links = [os.path.join(each, link) for each in folders if (link := _first_line(os.path.join(each, "gitdir")))]
    return [system.real_path(os.path.dirname(each)) for each in links if "\0" not in each]


def branch_of(worktree: str) -> str | None:
    """The branch that is checked out, `HEAD` for none, or None if git's files do not tell."""
    head = _first_line(os.path.join(git, "HEAD")) if (git := git_folder(worktree)) else ""
    if not head.startswith("ref: "):
        return "HEAD" if head else None
    name = os.fsencode(head.removeprefix("ref: ").removeprefix("refs/heads/")).decode(errors="replace")
    # A repository that keeps its refs in a reftable has this name in the file.
    return None if name == ".invalid" else name


def _is_bare_repository(folder: str) -> bool:
    has_parts = all(os.path.exists(os.path.join(folder, each)) for each in ("HEAD", "objects", "refs"))
    return has_parts and os.path.basename(folder) != ".git"


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096).strip())
    except OSError:
        return ""
