"""`think-tui fork`."""

import os
import signal
import subprocess
import sys
from argparse import Namespace
from contextlib import closing

from think_tui.cli.catch_up import catch_up
from think_tui.cli.rewind import carry_out, confirm
from think_tui.errors import ThinkError
from think_tui.ingest.seen_changes import read_snapshots
from think_tui.session.points import read_point
from think_tui.store.repository import SessionRepository
from think_tui.text.display import clean, one_line
from think_tui.travel.fork import Fork, ForkRequest, Launch
from think_tui.travel.rewind import Rewind


def run(args: Namespace) -> int:
    catch_up(args)
    request = ForkRequest(args.text, args.into, args.in_place, args.headless, args.words)
    with closing(SessionRepository(args.home)) as repository:
        session = read_snapshots(repository, repository.resolve_conversation(args.session))
        fork = Fork(repository, session, read_point(session, args.point), request)
        if args.in_place and fork.history:
            _tell(fork)
            rewind = Rewind.to(repository, "cli", fork.history, fork.point)
            confirm(rewind, sys.stdin.isatty() and not args.yes, sys.stderr)
            try:
                launch = fork.make(lambda: carry_out(rewind, sys.stderr))
            except BaseException:
                rewind.cancel()
                raise
        else:
            launch = fork.make()
    print(one_line(f"Forked {fork.session.id} at {fork.point.name}, in {fork.folder}"), file=sys.stderr)
    _tell(fork)
    if launch.to_type:
        print(f"\n{clean(launch.to_type)}\n", file=sys.stderr)
    if not args.print:
        return _start(launch)
    sys.stdout.buffer.write(os.fsencode(f"{clean(launch.line) if sys.stdout.isatty() else launch.line}\n"))
    return 0


def _tell(fork: Fork) -> None:
    while fork.notes:
        print(one_line(fork.notes.pop(0)), file=sys.stderr)


def _start(launch: Launch) -> int:
    """Run the client in this terminal, and return its exit code."""
    sys.stderr.flush()
    try:
        # Some clients go by PWD, and not by the folder that they are started in.
        client = subprocess.Popen(launch.command, cwd=launch.directory, env=os.environ | {"PWD": launch.directory})
    except OSError as error:
        raise ThinkError(f"The fork is ready, but did not start: {error.strerror}. Run: {launch.line}") from None
    # Ctrl-C is the client's from here on, and it is ended with us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: client.terminate())
    return code if (code := client.wait()) >= 0 else 128 - code
