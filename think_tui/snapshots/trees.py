"""Reading snapshots: what differs between two, and a file's text in each."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from think_tui.checks.git_output import FileStatus
from think_tui.errors import SnapshotError
from think_tui.snapshots.git import Git, as_input
from think_tui.snapshots.journal import Snapshot
from think_tui.snapshots.places import SnapshotPlace

_STATUSES: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}
_SECTION = rb"(?m)^index ([0-9a-f]+)\.\.([0-9a-f]+).*\n--- .*\n\+\+\+ .*\n((?:[-+ @\\].*\n)+)"
_COMPARE = ("diff-tree", "-r", "--find-renames", "--full-index")


class TreeChange(NamedTuple):
    """How a file differs between two snapshots. `old` and `new` are each a mode and a blob, or empty for no file.

    A binary file has no counts. Of a file whose content is not kept, `old` and `new` only say that it differs.
    """

    path: str
    status: FileStatus
    old: str
    new: str
    source: str | None = None
    added: int | None = None
    removed: int | None = None
    hunks: str = ""


class Trees:
    """Reads one work tree's store. With an `other`, it can compare a tree of each."""

    def __init__(self, place: SnapshotPlace, other: SnapshotPlace | None = None) -> None:
        self.place = place
        self._git = Git.private(place.folder)
        if other and other != place:
            self._git.also_read(other.folder)

    def changes(self, span: Sequence[Snapshot], with_hunks: bool = False) -> list[TreeChange]:
        """The files that differ between the first of these snapshots and the last. Give those between as well."""
        shifted, found = shifted_in(span), {}
        for change in self.compare(span[0].tree, span[-1].tree, with_hunks, shifted):
            found[change.path] = change
        for snapshot in span[1:]:
            for path, status in snapshot.note("unstored"):
                was_new = path in found and found[path].status == "added"
                old = "" if status == "added" or was_new else f"before {snapshot.id}"
                new = "" if status == "deleted" else f"after {snapshot.id}"
                found[path] = TreeChange(path, "added" if was_new else status, old, new)
        return [each for each in found.values() if each.old or each.new]

    def compare(
        self, old: str, new: str, with_hunks: bool = False, without: Iterable[str] = (), with_renames: bool = True
    ) -> list[TreeChange]:
        """The files that differ between two trees."""
        if old == new:
            return []
        new = self._reset(new, old, without)
        options = ["-p"] * with_hunks + ["--no-renames"] * (not with_renames)
        printed = self._git.run(*_COMPARE, "-z", "--raw", "--numstat", *options, old, new)
        listing, _, patch = printed.partition(b"\0\0")
        sections = {(each[1].decode(), each[2].decode()): each[3] for each in re.finditer(_SECTION, patch)}
        fields, changes = iter(os.fsdecode(listing).rstrip("\0").split("\0") if listing else ()), []
        counted = 0
        for field in fields:
            if field.startswith(":"):
                old_mode, new_mode, old_blob, new_blob, letter = field[1:].split()
                source = next(fields) if letter[0] == "R" else None
                before = f"{old_mode} {old_blob}" if letter != "A" else ""
                after = f"{new_mode} {new_blob}" if letter != "D" else ""
                hunks = sections.get((old_blob, new_blob), b"").decode(errors="replace").removesuffix("\n")
                status = _STATUSES.get(letter[0], "modified")
                changes.append(TreeChange(next(fields), status, before, after, source, hunks=hunks))
                continue
            added, removed, path = field.split("\t", 2)
            if not path:
                next(fields), next(fields)
            if added != "-":
                changes[counted] = changes[counted]._replace(added=int(added), removed=int(removed))
            counted += 1
        return changes

    def patch(self, span: Sequence[Snapshot], paths: Sequence[str] = (), as_stat: bool = False) -> bytes:
        """The patch from the first of these snapshots to the last, as `git apply` takes it."""
        old = span[0].tree
        new = self._reset(span[-1].tree, old, shifted_in(span))
        form = ("--stat", "--summary") if as_stat else ("--patch", "--binary")
        return self._git.run("--no-literal-pathspecs", *_COMPARE[:-1], *form, old, new, "--", *paths)

    def _reset(self, tree: str, like: str, paths: Iterable[str]) -> str:
        """A tree like `tree`, but with those files as `like` has them, so that they do not count as changed."""
        if not (wanted := set(paths)):
            return tree
        entries = [each for each in self._git.paths("ls-tree", "-r", like) if each.partition("\t")[2] in wanted]
        removals = (f"0 {'0' * len(tree)}\t{path}" for path in wanted)
        with temporary_index(self.place, tree) as git:
            git.run("update-index", "--replace", "-z", "--index-info", feed=as_input([*removals, *entries]))
            return git.line("write-tree")

    def blobs_of(self, path: str, trees: Sequence[str]) -> list[str]:
        """The id of a file's content in each tree, or an empty text where it has no such file."""
        if "\n" in path:
            raise SnapshotError("a file with a line break in its name cannot be traced")
        asked = os.fsencode("".join(f"{tree}:{path}\n" for tree in trees))
        answers = self._git.line("cat-file", "--buffer", "--batch-check=%(objecttype) %(objectname)", feed=asked)
        return [each[5:] if each.startswith("blob ") else "" for each in answers.split("\n")][: len(trees)]

    def contents(self, blobs: Sequence[str]) -> Iterator[bytes]:
        printed, at = self._git.run("cat-file", "--buffer", "--batch", feed="\n".join([*blobs, ""]).encode()), 0
        for blob in blobs:
            start = printed.index(b"\n", at) + 1
            if not (size := printed[at:start].split()[-1]).isdigit():
                raise SnapshotError(f"{self.place.folder} is damaged: it lacks {blob}")
            at = start + int(size) + 1
            yield printed[start : at - 1]


@contextmanager
def temporary_index(place: SnapshotPlace, tree: str, worktree: str | None = None) -> Iterator[Git]:
    """A git whose index holds that tree, and is not the store's own."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        git = Git.private(place.folder, worktree, os.path.join(folder, "index"))
        git.run("read-tree", tree)
        yield git


def shifted_in(span: Sequence[Snapshot]) -> set[str]:
    return {path for snapshot in span[1:] if snapshot.notes for path in snapshot.note("shifted")}
