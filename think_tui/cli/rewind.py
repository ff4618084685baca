"""`think-tui rewind`."""

import os
import sys
from argparse import Namespace
from contextlib import closing
from typing import TextIO

from think_tui.cli.catch_up import catch_up
from think_tui.errors import ThinkError
from think_tui.ingest.seen_changes import read_snapshots
from think_tui.session.points import before_its_batch, moved_out_of_a_batch, read_point
from think_tui.snapshots.history import History
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, one_line
from think_tui.travel.rewind import PATIENCE_SECONDS, Rewind, worktrees_to_undo_in

_MOST_LINES = 200


def run(args: Namespace) -> None:
    catch_up(args)
    with closing(SessionRepository(args.home)) as repository:
        if args.undo:
            rewind = Rewind.undoing(repository, "cli", worktrees_to_undo_in(repository, args.session))
        else:
            session = read_snapshots(repository, repository.resolve_conversation(args.session))
            history = History.required(args.home, session, os.getcwd())
            asked = read_point(session, args.point)
            if (point := before_its_batch(session, asked)) != asked:
                print(moved_out_of_a_batch(asked, point))
            rewind = Rewind.to(repository, "cli", history, point)
        if not (args.yes or sys.stdin.isatty()):
            rewind.prepare(None)
            _show(rewind, sys.stdout)
            raise ThinkError("Nothing was put back. Without a terminal, pass --yes.")
        confirm(rewind, not args.yes, sys.stdout)
        if rewind.changes_nothing:
            rewind.cancel()
        else:
            carry_out(rewind, sys.stdout)


def confirm(rewind: Rewind, asks: bool, out: TextIO) -> None:
    """Show what a rewind will change, and if it `asks`, raise unless the person agrees."""
    rewind.prepare(PATIENCE_SECONDS)
    try:
        _show(rewind, out)
        if asks and rewind.plan.changes:
            print("Put these files back? [y/N] ", end="", file=out, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise ThinkError("Nothing was put back.")
    except BaseException:
        rewind.cancel()
        raise


def carry_out(rewind: Rewind, out: TextIO) -> None:
    rewind.apply()
    for line in rewind.outcome():
        print(one_line(line), file=out)
    if rewind.plan.changes and not rewind.plan.is_undo:
        print("`think-tui rewind --undo` brings everything back.", file=out)
    for session in rewind.paused:
        print(f"The agent {session} is paused. `think-tui resume {session}` lets it go on.", file=out)


def _show(rewind: Rewind, out: TextIO) -> None:
    lines = rewind.preview()
    print(one_line(f"{rewind.title}, in {rewind.worktree}:"), file=out)
    for line in lines[:_MOST_LINES] or ["No file differs."]:
        print(f"  {line}", file=out)
    if len(lines) > _MOST_LINES:
        print(f"  and {counted(len(lines) - _MOST_LINES, 'more file')}", file=out)
    for caution in rewind.cautions():
        print(one_line(caution), file=out)
