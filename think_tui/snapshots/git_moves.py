"""Telling the files that git brought in, as by a checkout or a merge, from those that a call edited."""

import os
import re
from collections.abc import Sequence

from think_tui.checks.commands import read_command
from think_tui.checks.file_changes import file_changes
from think_tui.session.turns import Step
from think_tui.snapshots.git import Git
from think_tui.snapshots.journal import Snapshot
from think_tui.snapshots.timeline import Interval
from think_tui.snapshots.trees import TreeChange

# These make commits of the agent's choosing, so their changes are its own.
_MAKING_COMMITS = ("commit", "revert", "cherry-pick", "am")
# What these bring back is the agent's own doing, where it had changed the file before.
TAKING_BACK = ("reset", "stash")


def brought_by_git(worktree: str, interval: Interval, changes: Sequence[TreeChange]) -> dict[str, str]:
    """Those of an interval's changed files that git brought in, each with git's verb."""
    steps = [each.step for each in interval.calls if each.step]
    moved, is_only_git = _moved(worktree, interval.span), all(map(_is_only_git, steps))
    verb = _verb_of(steps) if is_only_git and len(steps) == len(interval.calls) else None
    found = {}
    for change in changes:
        moved_by, blob = moved.get(change.path, (None, ""))
        # Filters may make a file differ from git's blob, so that counts only if something else could have edited it.
        if moved_by and (is_only_git or blob == change.new.partition(" ")[2]):
            found[change.path] = moved_by
        elif verb:
            found[change.path] = verb
    return found


def puts_files_back(step: Step) -> bool:
    """Whether a call stashes or restores files, and so writes no line of its own."""
    is_stash = any(each.verb in ("stash", "unstash", "reset") for each in step.git_commands)
    return is_stash or (step.is_shell and any(each.how == "restore" for each in file_changes(step.subject)))


def _is_only_git(step: Step) -> bool:
    return step.is_shell and not read_command(step.subject).is_opaque and not any(file_changes(step.subject))


def _verb_of(steps: Sequence[Step]) -> str | None:
    """The verb of calls that bring in files without moving HEAD, as a merge with conflicts does."""
    verbs, text = {git.verb for each in steps for git in each.git_commands}, " ".join(each.subject for each in steps)
    if re.search(r"\bgit\b[^;&|]* (?:revert|cherry-pick|am)\b", text):
        return None
    if "switch" in verbs or re.search(r"\bgit submodule (?:update|foreach)", text):
        return "merge" if "merge" in text else "checkout"
    return "stash" if "unstash" in verbs else None


def _moved(worktree: str, span: Sequence[Snapshot]) -> dict[str, tuple[str, str]]:
    """The files that HEAD's moves changed, with the verb and the last blob, less those of the commits made there."""
    moves = [move for snapshot in span[1:] for move in snapshot.note("moves")]
    if all(verb in _MAKING_COMMITS for _, _, verb in moves) or not os.path.isdir(worktree):
        return {}
    moved, committed = {}, set()
    for old, new, verb in moves:
        printed = Git.of_the_user(worktree).run("diff-tree", "-r", "-z", "--no-renames", old, new, codes=(0, 128))
        fields = os.fsdecode(printed).split("\0")
        for about, path in zip(fields[::2], fields[1::2], strict=False):
            blob = about.split()[3]
            moved[path] = verb, blob if blob.strip("0") else ""
            committed.update([path] * (verb in _MAKING_COMMITS))
    return {path: each for path, each in moved.items() if path not in committed}
