"""Which sessions a query's project, client and session mean."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from think_tui.agents.grouping import AgentIndex
from think_tui.config.project import ProjectPlace
from think_tui.errors import ThinkError
from think_tui.search.query import SearchQuery
from think_tui.store import places, session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.display import listed, relative, shorten
from think_tui.text.words import fold


class SessionLabel(NamedTuple):
    """What a hit shows of its session."""

    title: str
    client: str
    directory: str | None
    place: ProjectPlace | None


def name_of(folder: str) -> str:
    """Return a folder's last name, whether its path has slashes or backslashes."""
    return re.split(r"[/\\]", folder.rstrip("/\\"))[-1] or folder


class SearchScope:
    """The sessions that can be searched. `clients` are names that are no mistake even if no session has them."""

    def __init__(self, repository: SessionRepository, clients: Sequence[str]) -> None:
        self._repository = repository
        self._db = repository.db
        self._clients = clients
        self._places: dict[str, ProjectPlace] = {}
        self.labels: dict[str, SessionLabel] = {}

    def read(self) -> None:
        rows = self._db.run("SELECT id, title, client, directory FROM sessions WHERE hidden_by IS NULL AND NOT deleted")
        for directory in {row[-1] for row in rows if row[-1]} - self._places.keys():
            self._places[directory] = places.of(self._db, directory)
        self.labels = {
            session: SessionLabel(title, client, directory, self._places.get(directory))
            for session, title, client, directory in rows
        }

    def sessions(self, query: SearchQuery) -> set[str]:
        kept = set(self.labels)
        if query.projects:
            wanted = {place for each in query.projects for place in self._places_named(each)}
            kept = {each for each in kept if self.labels[each].place in wanted}
        if query.clients:
            clients = {client for each in query.clients for client in self._clients_named(each)}
            kept = {each for each in kept if self.labels[each].client in clients}
        if query.sessions:
            named = set(map(self._repository.resolve, query.sessions))
            index = AgentIndex(self._db, {each.id: each for each in session_list.newest_first(self._db)})
            kept = {each for each in kept if each in named or index.host_of(each) in named}
        return kept

    def from_worktree(self, path: str) -> tuple[str, str | None]:
        """Return an absolute path relative to the worktree that holds it, and that worktree's project."""
        roots = {place.worktree: place.project for place in self._places.values()}
        holding = [root for root in roots if relative(path, root) != relative(path, None)]
        root = max(holding, key=len, default=None)
        return relative(path, root), roots.get(root or "")

    def _places_named(self, name: str) -> set[ProjectPlace]:
        """Return every worktree of the project with that name or path, or else the worktrees with that name."""
        known = {each.place for each in self.labels.values() if each.place}
        if name in (".", "..", "~") or re.search(r"[/\\]", name):
            folder = os.path.expanduser(name)
            meant = {places.of(self._db, folder).project, (self._places.get(name) or ProjectPlace("", name)).project}
            if (found := {each for each in known if each.project in meant}) or os.path.isdir(folder):
                return found
        wanted = fold(name)
        found = (
            {each for each in known if fold(name_of(each.project)) == wanted}
            or {each for each in known if fold(name_of(each.worktree)) == wanted}
            or {each for each in known if wanted in fold(name_of(each.project))}
            or {each for each in known if wanted in fold(each.worktree)}
        )
        if not found:
            raise _unknown("project", name, {name_of(each.project) for each in known})
        return found

    def _clients_named(self, name: str) -> set[str]:
        """Return the clients whose name contains `name`: a client has one name in its log and another over MCP."""
        known = {each.client for each in self.labels.values() if each.client}
        found = {each for each in known if fold(name) in fold(each)}
        if not found and not any(fold(name).startswith(each) for each in self._clients):
            raise _unknown("client", name, known)
        return found


def _unknown(noun: str, name: str, known: set[str]) -> ThinkError:
    choices = f" Choose from {listed(sorted(known), 8)}." if known else ""
    return ThinkError(f"No {noun} matches {shorten(name, 60)!r}.{choices}")
