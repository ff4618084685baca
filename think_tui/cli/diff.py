"""`think-tui diff`."""

import os
import sys
from argparse import Namespace
from contextlib import closing

from think_tui import system
from think_tui.cli.catch_up import catch_up
from think_tui.config.project import place_of
from think_tui.errors import ThinkError
from think_tui.ingest.seen_changes import read_snapshots
from think_tui.session.points import read_point
from think_tui.snapshots.history import History
from think_tui.snapshots.places import holds
from think_tui.store.repository import SessionRepository
from think_tui.text.display import clean, one_line
from think_tui.travel.patch import patch_from_log, patch_from_snapshots


def run(args: Namespace) -> None:
    catch_up(args)
    with closing(SessionRepository(args.home)) as repository:
        session = read_snapshots(repository, repository.resolve_conversation(args.session))
        first, last = read_point(session, args.first), read_point(session, args.last)
        if (history := History.of(args.home, session, os.getcwd())) and history.taken:
            paths = _from_worktree(args.words, history.timeline.place.worktree)
            patch = patch_from_snapshots(history, first, last, paths, args.stat)
        elif first.order > last.order:
            raise ThinkError("Without snapshots, FROM must come before TO.")
        else:
            paths = _from_worktree(args.words, place_of(session.directory or os.getcwd()).worktree)
            patch = patch_from_log(session, first, last, paths, args.stat)
            patch.cautions.insert(0, "This conversation has no snapshots, so this is only what its log shows.")
    # A file's bytes go to a pipe as they are, but must not command a terminal.
    sys.stdout.buffer.write(clean(patch.text.decode(errors="replace")).encode() if sys.stdout.isatty() else patch.text)
    sys.stdout.buffer.flush()
    for caution in patch.cautions:
        print(f"think-tui: {one_line(caution)}", file=sys.stderr)


def _from_worktree(paths: list[str], worktree: str) -> list[str]:
    """The paths as seen from the work tree. Outside it, relative ones are taken to be given so already."""
    here = system.real_path(os.getcwd())
    found = []
    for path in paths:
        folder, name = os.path.split(os.path.join(here if holds(worktree, here) else worktree, path))
        if not holds(worktree, whole := os.path.normpath(os.path.join(system.real_path(folder), name))):
            raise ThinkError(f"{path} lies outside {worktree}.")
        found.append(os.path.relpath(whole, worktree).replace(os.sep, "/"))
    return found
