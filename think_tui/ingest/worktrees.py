"""The worktrees of a conversation's project, found on disk as its log is read."""

import os
from functools import cached_property

from think_tui.clients.entries import Call
from think_tui.config.project import as_reached_from, worktrees_of
from think_tui.session.projection import Session
from think_tui.store import places
from think_tui.store.database import Database
from think_tui.text.display import mend


class UnnotedWorktrees:
    """Finds the worktrees that a conversation works in, and that none of its events names yet."""

    def __init__(self, db: Database, session: Session) -> None:
        self._db, self._session = db, session

    @cached_property
    def _on_disk(self) -> list[str]:
        """The project's worktrees, that of the conversation first. Empty for a log from another machine."""
        directory = self._session.directory
        if not (directory and os.path.isdir(directory)):
            return []
        own, project = places.of(self._db, directory)
        others = (mend(each) for each in (project, *worktrees_of(project)) if each != own)
        # The log may reach the folder through a link, and its paths then do too.
        return [as_reached_from(directory, own) or directory, *others]

    def touched_by(self, call: Call) -> list[str]:
        if call.kind not in ("command", "edit") or not self._on_disk:
            return []
        own, *others = self._on_disk
        named = " ".join([call.subject, call.directory or "", *(each.path for each in call.edits), ""])
        touched = [each for each in others if f"{each}/" in named or f"{each} " in named]
        if touched or own != self._session.directory:
            touched.insert(0, own)
        return [each for each in touched if each not in self._session.story.worktrees]

    def entered(self, directory: str) -> list[str]:
        """The worktrees to note when the conversation moves there: the one that it leaves, and that one."""
        own = self._session.directory
        if not own or directory == own:
            return []
        is_here = os.path.isdir(directory)
        if is_here:
            directory = as_reached_from(directory, places.of(self._db, directory).worktree) or directory
        elif f"{directory}/".startswith(f"{own}/"):
            return []
        left = self._on_disk[0] if self._on_disk else places.of(self._db, own).worktree if is_here else own
        return [each for each in dict.fromkeys([left, directory]) if each not in self._session.story.worktrees]

    def is_new_name(self, directory: str) -> bool:
        """Whether the conversation's own directory is gone, and this one is here in its place."""
        own = self._session.directory
        return own is not None and not os.path.isdir(own) and os.path.isdir(directory)
