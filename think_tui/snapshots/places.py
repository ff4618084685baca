"""Which work trees get snapshots, and where in our home those are kept."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from think_tui import system
from think_tui.config.home import make_folder
from think_tui.config.project import git_folder, place_of

LOAN = "loan.json"
# A hook makes this file to ask for the work tree back.
RECALL = "recall"
_CONVERSATIONS = "conversations"
_DELETING = "deleting"
_MOST_WORKTREES = 64


class SnapshotPlace(NamedTuple):
    """A work tree, and the private git folder that holds its snapshots."""

    worktree: str
    folder: str

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    @property
    def is_on_loan(self) -> bool:
        """Whether the work tree may be showing an earlier snapshot: see `borrowing.py`."""
        return os.path.exists(self.file(LOAN))


def snapshots_folder(home: Path) -> Path:
    return home / "snapshots"


def place_for(home: Path, worktree: str) -> SnapshotPlace:
    name, path = os.path.basename(worktree)[:40], os.fsencode(worktree)
    return SnapshotPlace(
        worktree, str(snapshots_folder(home) / f"{name}-{zlib.crc32(path):08x}{zlib.adler32(path):08x}")
    )


def every_place(home: Path) -> list[SnapshotPlace]:
    found = []
    for note in sorted(snapshots_folder(home).glob("*/worktree")):
        # Another process may be pruning it.
        with suppress(FileNotFoundError):
            found.append(SnapshotPlace(os.fsdecode(note.read_bytes()), str(note.parent)))
    return found


def why_none_in(directory: str) -> str | None:
    """Why a directory gets no snapshots, or None if it does."""
    worktree = place_of(directory).worktree
    if not git_folder(worktree):
        return f"{directory} is in no git work tree"
    if holds(worktree, system.real_path(os.path.expanduser("~"))):
        return f"the work tree {worktree} holds your whole home folder"
    return None


def worktree_at(directory: str, known: Iterable[str] = ()) -> str | None:
    """The work tree whose snapshots cover a directory. A submodule or nested repository is part of a `known` one."""
    if why_none_in(directory):
        return None
    worktree = place_of(directory).worktree
    outer = (each for each in known if holds(each, worktree) and not is_linked_worktree(worktree))
    return max(outer, key=len, default=worktree)


def is_linked_worktree(folder: str) -> bool:
    return bool((git := git_folder(folder)) and os.path.exists(os.path.join(git, "commondir")))


def holds(folder: str, path: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def conversation_note(home: Path, conversation: str) -> Path:
    """The file that lists the work trees in which a conversation has had snapshots."""
    return snapshots_folder(home) / _CONVERSATIONS / conversation.encode(errors="replace").hex()[-200:]


def conversation_notes(home: Path) -> list[Path]:
    return list(snapshots_folder(home).glob(f"{_CONVERSATIONS}/*"))


def delete_note(home: Path, conversation: str) -> Path:
    """The file that names a deleted conversation for as long as its snapshots are still to be removed."""
    return snapshots_folder(home) / _DELETING / conversation_note(home, conversation).name


def unfinished_deletes(home: Path) -> list[str]:
    found = []
    for note in snapshots_folder(home).glob(f"{_DELETING}/*"):
        # Another process may be finishing it.
        with suppress(FileNotFoundError):
            found.append(note.read_text("utf-8"))
    return list(filter(None, found))


def worktrees_with_snapshots(home: Path, conversation: str) -> list[str]:
    """The work trees in which a conversation has had snapshots, the first one first."""
    with suppress(OSError):
        listed = os.fsdecode(conversation_note(home, conversation).read_bytes()).split("\0")[:-1]
        return list(dict.fromkeys(listed))[:_MOST_WORKTREES]
    return []


def note_worktree(home: Path, conversation: str, worktree: str) -> None:
    note = conversation_note(home, conversation)
    make_folder(note.parent.parent)
    make_folder(note.parent)
    with note.open("ab") as file:
        file.write(os.fsencode(f"{worktree}\0"))
