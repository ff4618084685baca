"""Where a conversation works: its directory and its project's worktrees, found on disk as its log is read."""

import hashlib
import os
from functools import cached_property
from pathlib import PurePosixPath

from think_tui.clients.entries import Call
from think_tui.config.project import as_reached_from, worktrees_of
from think_tui.session.facts import Described
from think_tui.session.projection import Session
from think_tui.store import places, session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.display import mend


class ConversationPlace:
    """Records the directory and the worktrees that none of a conversation's events names yet."""

    def __init__(self, repository: SessionRepository, session: Session) -> None:
        self._repository, self._db, self._session = repository, repository.db, session

    def set_directory(self, directory: str) -> None:
        self._repository.record(self._session, Described(directory=directory))
        session_list.set_directory(self._db, self._session.id, directory)

    def learn_from(self, call: Call, directory_hash: str | None) -> None:
        """Note the worktrees that a call names. Where the log gives only a hash, its path may show the directory."""
        if self._session.directory is None and directory_hash and call.kind in ("read", "edit"):
            for folder in map(str, PurePosixPath(mend(call.subject[:1000])).parents):
                if hashlib.sha256(folder.encode()).hexdigest() == directory_hash:
                    self.set_directory(folder)
        self._note(self._touched_by(call))

    def move_to(self, directory: str) -> None:
        """Note a worktree that the conversation has entered. If its own directory is gone, that one takes its place."""
        self._note(self._entered(directory))
        if (own := self._session.directory) and not os.path.isdir(own) and os.path.isdir(directory):
            self.set_directory(directory)

    def _note(self, worktrees: list[str]) -> None:
        for each in worktrees:
            if each not in self._session.story.worktrees:
                self._repository.record(self._session, Described(worktree=each))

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

    def _touched_by(self, call: Call) -> list[str]:
        if call.kind not in ("command", "edit") or not self._on_disk:
            return []
        own, *others = self._on_disk
        named = " ".join([call.subject, call.directory or "", *(each.path for each in call.edits), ""])
        touched = [each for each in others if f"{each}/" in named or f"{each} " in named]
        if touched or own != self._session.directory:
            touched.insert(0, own)
        return touched

    def _entered(self, directory: str) -> list[str]:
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
        return [left, directory]
