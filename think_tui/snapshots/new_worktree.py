"""Making a git worktree that holds a snapshot's files."""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from think_tui import system
from think_tui.config.project import git_folder, place_of, worktrees_of
from think_tui.errors import ThinkError
from think_tui.snapshots.capture import Budget, moves_of_head
from think_tui.snapshots.git import Git, as_input
from think_tui.snapshots.journal import Journal, Snapshot
from think_tui.snapshots.left_out import TOOL_FOLDERS, is_storable
from think_tui.snapshots.places import SnapshotPlace, holds, place_for
from think_tui.snapshots.private_modes import keep_private, with_folders
from think_tui.snapshots.recording import make_place, take
from think_tui.snapshots.trees import temporary_index

_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
_OUR_NAME = ("-c", "user.name=think-tui", "-c", "user.email=think-tui@localhost", "-c", "commit.gpgSign=false")
_CACHES = {*TOOL_FOLDERS, ".DS_Store"} - {"node_modules", ".venv"}


def folder_for_a_fork(home: Path, repository: str, wanted: str | None) -> str:
    """The real path of a new worktree: the one `wanted`, or else a free name beside the project."""
    project = place_of(repository).project
    # Git still knows a worktree whose folder was removed, and would refuse its name.
    known = worktrees_of(project)
    if wanted is None:
        names = (f"{project.removesuffix('.git')}-fork-{at}" for at in count(1))
        unused = (each for each in names if not os.path.lexists(each) and each not in known)
        # An earlier fork's snapshots would pass for this one's.
        return next(each for each in unused if not os.path.exists(place_for(home, each).folder))
    if os.path.lexists(wanted := os.path.abspath(os.path.expanduser(wanted))):
        raise ThinkError(f"{wanted} exists already. Give --into a new folder.")
    if (folder := system.real_path(wanted)) in known:
        raise ThinkError(f"Git still lists {folder} as a worktree. `git worktree prune` frees the name.")
    return folder


@contextmanager
def as_it_stands(worktree: str) -> Iterator[tuple[SnapshotPlace, str]]:
    """A snapshot of a work tree that has none, in a store that lasts for the block."""
    with TemporaryDirectory() as folder:
        make_place(place := SnapshotPlace(worktree, os.path.join(folder, "snapshots", "now")))
        with closing(Journal(place)) as journal:
            tree = take(journal, None, Budget(float("inf")))[0].tree
        yield place, tree


def commit_at(place: SnapshotPlace, later: Sequence[Snapshot]) -> str:
    """The commit that was checked out before those snapshots, which run to the work tree's last."""
    with closing(Journal(place)) as journal:
        memory = journal.memory
    unseen = [*memory.get("owed", {}).get("moves", ()), *moves_of_head(place.worktree, memory.get("reflog"))[0]]
    moves = [*(move for each in later for move in each.note("moves")), *unseen]
    return str(moves[0][0]) if moves else "HEAD"


class NewWorktree:
    """A worktree of `repository` in `folder`, on no branch. `remove` takes away whatever `make` has made."""

    def __init__(self, repository: str, folder: str) -> None:
        self._repository, self.folder = repository, folder
        self._theirs = Git.of_the_user(repository)
        self._made_above = [each for each in Path(folder).parents if not each.exists()]
        self._is_ours = False
        # After `make`: the files that are as in the commit, since no snapshot holds them, and the submodules.
        self.from_the_commit: list[str] = []
        self.submodules: list[str] = []

    def make(self, place: SnapshotPlace, tree: str, commit: str) -> None:
        # Made here, so that of two forks that chose one name, the second neither uses nor removes the first's.
        os.makedirs(self.folder)
        self._is_ours = True
        keep_private(place, self.folder, ["."], like=self._repository)
        self._theirs.run(
            *_NO_HOOKS, "worktree", "add", "--quiet", "--detach", "--no-checkout", self.folder, self._base(commit)
        )
        own = Git.of_the_user(self.folder)
        own.run("read-tree", "HEAD")
        with temporary_index(place, tree, self.folder) as git:
            git.run("checkout-index", "--all")
            stored = git.paths("ls-files")
        entries = [each.partition("\t") for each in own.paths("ls-files", "--stage")]
        self.submodules = [path for details, _, path in entries if details.startswith("160000")]
        absent = {path for _, _, path in entries} - {*stored}
        # A tracked file must not pass for deleted as it is too large or secret, or outside a sparse checkout.
        self.from_the_commit = sorted(filter(self._is_unstorable, absent))
        if self.from_the_commit:
            own.run("checkout-index", "-z", "--stdin", feed=as_input(self.from_the_commit), codes=(0, 1))
        keep_private(place, self.folder, with_folders([*stored, *self.from_the_commit]), like=self._repository)
        if sparse := absent & {each[2:] for each in self._listed("-t") if each[0] == "S"}:
            own.run("update-index", "--skip-worktree", "-z", "--stdin", feed=as_input(sparse))

    def _listed(self, *options: str) -> list[str]:
        """What `ls-files` lists in the old work tree. A bare repository has none."""
        return self._theirs.paths("ls-files", *options) if git_folder(self._repository) else []

    def missing(self) -> list[str]:
        """The ignored and unsaved files and folders that the old work tree has and this one lacks, less mere caches."""
        ignored = self._listed("-o", "-i", "--exclude-standard", "--directory")
        others = self._listed("-o", "--exclude-standard")
        found = {*ignored, *filter(self._is_unstorable, others)}
        for parts in (each.split("/") for each in others):
            found |= {"/".join([*parts[: at + 1], ""]) for at, name in enumerate(parts[:-1]) if name in TOOL_FOLDERS}
        wanted = (each for each in found if _CACHES.isdisjoint(each.split("/")) and not self._holds_only_caches(each))
        absent = {each for each in wanted if not os.path.lexists(os.path.join(self.folder, each))}
        absent = {each for each in absent if not holds(os.path.join(self._repository, each), self.folder)}
        return sorted(each for each in absent if absent.isdisjoint(f"{above}/" for above in Path(each).parents))

    def remove(self) -> None:
        if not self._is_ours:
            return
        with suppress(ThinkError):
            self._theirs.run("worktree", "remove", "--force", "--force", self.folder)
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(OSError):
            for folder in self._made_above:
                folder.rmdir()

    def _base(self, commit: str) -> str:
        """That commit if it is still there, or else the present one. A repository with none gets an empty one."""
        for name in (commit, "HEAD") if commit.strip("0") else ():
            if found := self._theirs.line("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", codes=(0, 1)):
                return found
        return self._theirs.line(*_OUR_NAME, "commit-tree", "-m", "Empty base of a fork", self._theirs.line("mktree"))

    def _holds_only_caches(self, path: str) -> bool:
        with suppress(OSError):
            return _CACHES.issuperset(os.listdir(os.path.join(self._repository, path)))
        return False

    def _is_unstorable(self, path: str) -> bool:
        with suppress(OSError):
            status = os.lstat(file := os.path.join(self._repository, path))
            return stat.S_ISREG(status.st_mode) and not is_storable(file, status)
        return False
