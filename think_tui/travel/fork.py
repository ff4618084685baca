"""A fork: the files and the conversation as they stood at a point, and the command that goes on from there."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import NamedTuple

from think_tui import system
from think_tui.clients.forking import ForkStart, LogCopy
from think_tui.clients.registry import client_logged_as
from think_tui.config.project import as_reached_from, git_folder, place_of
from think_tui.errors import ThinkError
from think_tui.session import rewound
from think_tui.session.points import Point
from think_tui.session.projection import Session
from think_tui.snapshots.history import History
from think_tui.snapshots.new_worktree import NewWorktree, as_it_stands, commit_at, folder_for_a_fork
from think_tui.snapshots.places import holds, why_none_in
from think_tui.steering.moved_forks import whereabouts
from think_tui.store import forks, hook_stamps, log_progress, places
from think_tui.store.forks import ForkOrigin
from think_tui.store.repository import SessionRepository
from think_tui.text.display import listed, mend, shorten
from think_tui.travel.fork_point import cut_for, where_it_was_made

# Linux takes no longer argument than 128 KiB.
_MOST_TEXT_BYTES = 100_000


class ForkRequest(NamedTuple):
    """What the person asks for. `arguments` go to the client."""

    text: str = ""
    into: str | None = None
    in_place: bool = False
    is_headless: bool = False
    arguments: Sequence[str] = ()


class Launch(NamedTuple):
    """The command that starts a fork in `directory`. `to_type` is the prompt, if the client cannot be given it."""

    command: list[str]
    directory: str
    to_type: str = ""

    @property
    def line(self) -> str:
        return f"cd {shlex.quote(self.directory)} && {shlex.join(self.command)}"


class Fork:
    """One fork. Making it checks all that can be checked and changes nothing; `make` does the rest.

    `history` is None if the conversation has no snapshots. `notes` are what the person should know.
    """

    def __init__(self, repository: SessionRepository, session: Session, point: Point, request: ForkRequest) -> None:
        self._repository, self._request = repository, request
        self.notes: list[str] = []
        _check(request)
        self.session, own_point = where_it_was_made(repository, session, point)
        if self.session is not session:
            if request.in_place:
                raise ThinkError(
                    f"{point.name} lies before this fork began, so it can be forked only into a new folder."
                )
            self.notes.append(f"{point.name} is inherited, so this forks {self.session.id} at {own_point.name}.")
        session = self.session
        client = client_logged_as(session.client)
        if not (client and (forker := client.forker())):
            raise ThinkError(f"We know no way to fork a conversation of {shorten(session.client, 30)}.")
        if not client.executable:
            raise ThinkError(f"{client.title} is not installed: `{client.program}` is not on the PATH.")
        self._client, self._forker = client, forker
        self._records = forker.source(session.conversation or "", log_progress.paths_of(repository.db, session.id))
        self.point, self._cut, moves = cut_for(repository, session, own_point, forker, self._records)
        self.notes += moves
        self.history = History.of(repository.home, session, os.getcwd())
        self._at = self.history.place_of(self.point) if self.history else 0
        self._old_root = self.history.timeline.place.worktree if self.history else self._root_without_snapshots()
        self.folder = (
            self._old_root if request.in_place else folder_for_a_fork(repository.home, self._source, request.into)
        )
        if request.in_place and not os.path.isdir(self.folder):
            raise ThinkError(f"{self.folder} is gone, so the fork needs a new folder.")

    @property
    def _source(self) -> str:
        """A work tree of the repository. The conversation's own may have been removed."""
        db, own = self._repository.db, self._old_root
        source = own if os.path.isdir(own) else places.of(db, self.session.directory or own).project
        if not (git_folder(source) or os.path.exists(os.path.join(source, "HEAD"))):
            raise ThinkError(f"{own} is gone, and its repository with it.")
        return source

    def _root_without_snapshots(self) -> str:
        directory = self.session.directory
        if not (directory and os.path.isdir(directory)):
            directory = os.getcwd()
            self.notes.append("The conversation's own folder is not here, so this one stands in for it.")
        if not self._request.in_place and (why := why_none_in(directory)):
            raise ThinkError(f"No worktree can be made, as {why}. --in-place goes on in that folder, as it is today.")
        self.notes.append(
            f"This conversation has no snapshots, so the files are today's, not those at {self.point.name}."
        )
        return place_of(directory).worktree

    def make(self, last_step: Callable[[], object] = lambda: None) -> Launch:
        """Make the worktree and the copy of the log. If anything fails, `last_step` included, both are taken away."""
        db, copy = self._repository.db, self._copy()
        parent = forks.find(db, copy.old)
        left = [self._old_root, copy.old_root, *(parent.left if parent else ()), parent and parent.folder]
        left = [each for each in dict.fromkeys(left) if each and system.real_path(each) != self.folder]
        origin = ForkOrigin(copy.new, copy.old, self._cut.until, None, self.point.name, mend(self.folder))
        origin = origin._replace(left=[mend(each) for each in left if each and os.path.dirname(each) != each])
        if self.history:
            origin = origin._replace(
                rewind=rewound.as_of(self.session, self.history.timeline.snapshots[self._at].at).id
            )
        with ExitStack() as undoing:
            if not self._request.in_place:
                undoing.callback((worktree := NewWorktree(self._source, self.folder)).remove)
                self._fill(worktree)
            os.makedirs(copy.directory, exist_ok=True)
            # Before the copy is there for a follower to read.
            with db.transaction():
                forks.put(db, origin)
            undoing.callback(forks.remove, db, copy.new)
            if self._forker.copies_a_blank or not self._cut.is_blank:
                undoing.callback(self._forker.install(islice(self._records(), self._cut.records), copy))
            last_step()
            undoing.pop_all()
        return self._launch(copy, origin)

    def _copy(self) -> LogCopy:
        old, logged, root = self.session.conversation or "", self.session.directory, self._old_root
        if logged and holds(root, real := system.real_path(logged)):
            directory = os.path.normpath(os.path.join(self.folder, os.path.relpath(real, root)))
            return LogCopy(
                old, self._forker.new_id(old), directory, self.folder, as_reached_from(logged, root) or logged
            )
        return LogCopy(old, self._forker.new_id(old), self.folder, self.folder, logged)

    def _fill(self, worktree: NewWorktree) -> None:
        if self.history:
            timeline = self.history.timeline
            worktree.make(
                timeline.place,
                timeline.snapshots[self._at].tree,
                commit_at(timeline.place, timeline.snapshots[self._at + 1 :]),
            )
        else:
            with as_it_stands(self._old_root) as (place, tree):
                worktree.make(place, tree, "HEAD")
        if worktree.from_the_commit:
            self.notes.append(f"As last committed, since no snapshot holds them: {listed(worktree.from_the_commit)}.")
        if worktree.submodules:
            self.notes.append(
                f"These submodules are plain files there, which git does not watch: {listed(worktree.submodules)}."
            )
        if missing := worktree.missing():
            self.notes.append(
                f"The new worktree lacks these ignored or unsaved files: {listed(missing, 12)}. --in-place keeps them."
            )

    def _launch(self, copy: LogCopy, origin: ForkOrigin) -> Launch:
        request, client, text = self._request, self._client, self._request.text
        if origin.left and not hook_stamps.are_in_force(self._repository.home, client.stored_name):
            remedy = f"`think-tui setup {client.name} --hooks`"
            self.notes.append(f"Without {remedy}, nothing keeps the agent from writing to {origin.left[0]}.")
            text = text and f"{text}\n\n{whereabouts(origin)}"
        is_given = request.is_headless or self._forker.takes_a_prompt
        if text and not is_given:
            self.notes.append(f"{client.title} takes no prompt as it resumes, so give it yours once it has opened.")
        # A client would take it for a flag.
        given = f" {text}" if text.startswith("-") else text
        start = ForkStart(given if is_given else "", request.is_headless, request.arguments, self._cut.is_blank)
        return Launch(
            [client.program or "", *self._forker.arguments(copy, start)], copy.directory, "" if is_given else text
        )


def _check(request: ForkRequest) -> None:
    if request.is_headless and not request.text.strip():
        raise ThinkError("A headless fork needs TEXT, its next prompt.")
    if "\0" in request.text or len(request.text.encode(errors="replace")) > _MOST_TEXT_BYTES:
        raise ThinkError(f"The prompt must be text of at most {_MOST_TEXT_BYTES:,} bytes.")
