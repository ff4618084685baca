"""`think-tui bisect`."""

import os
import shlex
import signal
import sys
from argparse import Namespace
from contextlib import closing

from think_tui.cli.catch_up import catch_up
from think_tui.cli.why import print_writer
from think_tui.errors import ThinkError
from think_tui.ingest.seen_changes import read_snapshots
from think_tui.session.points import read_point
from think_tui.snapshots.history import History
from think_tui.store.repository import SessionRepository
from think_tui.text.display import listed, one_line
from think_tui.text.json import to_json
from think_tui.travel.bisect import Bisection, BisectProgress, BisectRequest
from think_tui.travel.culprits import culprit_as_json, culprit_in_words, mark_culprit
from think_tui.travel.trial import Cancelled, in_a_shell
from think_tui.travel.why import Writer


def run(args: Namespace) -> int:
    if not args.words:
        raise ThinkError("Give the command after --, as in `think-tui bisect -- pytest -x`.")
    is_a_line = len(args.words) == 1 and not os.path.exists(args.words[0]) and len(args.words[0].split()) > 1
    command = args.words[0] if is_a_line else shlex.join(args.words)
    catch_up(args)
    with closing(SessionRepository(args.home)) as repository:
        session = read_snapshots(repository, repository.resolve_conversation(args.session))
        history = History.required(args.home, session, os.getcwd())
        good, bad = (each and read_point(session, each) for each in (args.good, args.bad))
        words = in_a_shell(command) if is_a_line else args.words
        request = BisectRequest(words, os.getcwd(), good or None, bad or None, args.in_place, args.timeout, _report)
        # A signal only asks for the stop, so that it never cuts short the putting back of files.
        for name in {"SIGINT", "SIGTERM", "SIGHUP"} & vars(signal).keys():
            signal.signal(getattr(signal, name), lambda *_: request.stop.set())
        bisection = Bisection(history, request)
        try:
            culprit = bisection.run()
        except Cancelled:
            print("think-tui: The bisect was stopped. Your files are as they were.", file=sys.stderr)
            return 130
        finally:
            if bisection.rescued:
                told = "Files that the command or you changed meanwhile were put back. Those versions are in"
                print(f"think-tui: {told} {one_line(str(bisection.rescued))}", file=sys.stderr)
        mark_culprit(repository, session.id, culprit, command)
        if args.json:
            print(to_json(culprit_as_json(repository, session, culprit), 2))
        else:
            print(one_line(culprit_in_words(session, culprit)))
            print(f"Changed there: {one_line(listed(culprit.files, 8))}")
            if culprit.step:
                print_writer(Writer.of(repository, session, culprit.step), "It is")
    return 0 if culprit.steps else 1


def _report(progress: BisectProgress) -> None:
    if progress.trial:
        print(progress.trial.outcome, file=sys.stderr, flush=True)
    else:
        print(
            f"Run {progress.number} of about {progress.expected}, {progress.place}: ",
            end="",
            file=sys.stderr,
            flush=True,
        )
