"""What one call does to files, by the best source that its log has: a diff, or else the command's text."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from think_tui.checks.commands import ShellCommand
from think_tui.checks.file_changes import ShellChange, file_changes
from think_tui.checks.steps import with_forward_slashes
from think_tui.session.facts import Diffs
from think_tui.session.project_paths import absolute, is_built
from think_tui.text import diff_notes

EffectKind = Literal["create", "write", "edit", "delete", "delete_folder", "move", "restore", "clean", "maybe"]
_MOST_EFFECTS = 500
_DELETION = re.compile(r"@@ -\d+(?:,\d+)? \+0,0 @@")


class FileEffect(NamedTuple):
    """A change to the file at an absolute path, or to all that is under a folder.

    `write` replaces a file that may or may not have been there. `restore` and `clean` are git's. `maybe` says that
    some of the files at or under the path may have changed. One that `is_late` came after the command's checks.
    One that `is_staged` is in git's index too.
    """

    kind: EffectKind
    path: str
    source: str | None = None
    has_diff: bool = False
    is_late: bool = False
    is_staged: bool = False

    @property
    def is_certain(self) -> bool:
        return self.kind != "maybe"


def effects_of_diffs(diffs: Diffs, directory: str | None, writes_whole: bool) -> list[FileEffect]:
    effects = []
    for name, hunks in diffs:
        path = absolute(name, directory)
        if hunks.startswith(diff_notes.MOVED_TO):
            effects.append(FileEffect("move", absolute(hunks.removeprefix(diff_notes.MOVED_TO), directory), path))
        elif hunks.startswith(("@@ -0,0 ", diff_notes.ADDED)):
            effects.append(FileEffect("create", path, has_diff=hunks.startswith("@@")))
        elif _DELETION.match(hunks) or hunks.startswith(diff_notes.DELETED):
            effects.append(FileEffect("delete", path, has_diff=hunks.startswith("@@")))
        elif writes_whole and hunks.startswith("@@\n") and "\n-" not in hunks and "\n " not in hunks:
            effects.append(FileEffect("write", path, has_diff=True))
        else:
            effects.append(FileEffect("edit", path, has_diff=bool(hunks)))
    return effects


def effects_of_command(
    text: str, command: ShellCommand, folder: str | None, has_run_whole: bool, has_run_a_check: bool
) -> list[FileEffect]:
    """What a command plainly does. If it failed, only what comes before a check that ran is certain."""
    text = with_forward_slashes(text)
    changes = list(islice(file_changes(text), _MOST_EFFECTS))
    early = sum(1 for _ in file_changes(text[: command.checks_end])) if changes and command.checks_end else 0
    # A command that opens by writing a here-document has done so, whatever fails later.
    certain = len(changes) if has_run_whole else early if has_run_a_check else int(text.startswith("cat "))
    return [
        effect._replace(kind=effect.kind if at < certain else "maybe", is_late=at >= early, is_staged=change.is_staged)
        for at, change in enumerate(changes)
        for effect in _effects_of(change, folder)
    ]


def _effects_of(change: ShellChange, folder: str | None) -> Iterator[FileEffect]:
    path, source = absolute(change.path, folder), change.source and absolute(change.source, folder)
    if change.how == "format" or (is_built(path) and not source):
        return
    if source and "." in posixpath.basename(source)[1:] and "." not in posixpath.basename(path):
        path = posixpath.join(path, posixpath.basename(source))
    if change.how == "restore":
        yield FileEffect("restore" if change.kind == "write" else "clean", path)
    elif re.search(r"[*?$`]", path + (source or "")) or (change.is_among and "." not in posixpath.basename(path)[1:]):
        yield FileEffect("maybe", path)
    elif change.kind == "move":
        yield FileEffect("move", path, source)
    elif change.kind == "delete":
        is_folder = change.how == "recursive" and "." not in posixpath.basename(path)[1:]
        yield FileEffect("delete_folder" if is_folder else "delete", path)
    elif change.is_among and change.how is None:
        yield FileEffect("maybe", path)
    else:
        yield FileEffect("edit" if change.how == "in_place" else "write", path, source)


def with_moves(diffed: Sequence[FileEffect], plain: Sequence[FileEffect]) -> list[FileEffect]:
    """The effects that a client's diff of a command shows, with its text's word on which are moves or restores.

    The diff shows a move as a deletion and a new file, and does not tell when in the command a change came.
    """
    told = [each for each in plain if each.kind in ("move", "restore")]
    covered = tuple(f"{path}/" for each in told for path in (each.path, each.source) if path)
    is_late = bool(plain) and all(each.is_late for each in plain)
    staged = tuple(f"{each.path}/" for each in plain if each.is_staged)
    rest = [
        each._replace(is_late=is_late, is_staged=f"{each.path}/".startswith(staged))
        for each in diffed
        if not f"{each.path}/".startswith(covered)
    ]
    moved_to = tuple(f"{each.path}/" for each in told if each.kind == "move")
    edited = [each for each in plain if each.kind == "edit" and f"{each.path}/".startswith(moved_to)]
    return [*told, *edited, *rest]
