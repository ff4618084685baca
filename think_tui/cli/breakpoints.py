"""`think-tui break`."""

import os
import sys
from argparse import Namespace
from contextlib import closing

from think_tui.config.loading import load_settings
from think_tui.steering import breakpoints
from think_tui.store import places
from think_tui.store.breakpoints import Breakpoint
from think_tui.store.database import Database
from think_tui.text.display import counted, one_line, shorten
from think_tui.text.json import to_json


def add(args: Namespace) -> None:
    settings = load_settings(args.home)
    conditions = {field: getattr(args, word) for field, word in breakpoints.CONDITIONS.items()}
    with closing(Database(args.home)) as db:
        point = breakpoints.add(db, places.of(db, os.getcwd()), Breakpoint(**conditions, deny=args.deny))
    print(f"Breakpoint {point.id} of {one_line(point.project)}: {_described(point)}")
    for caution in breakpoints.cautions(args.home, settings, point):
        print(f"think-tui: {caution}", file=sys.stderr)


def show(args: Namespace) -> None:
    with closing(Database(args.home)) as db:
        listed = breakpoints.with_hits(db, places.of(db, os.getcwd()).project)
    if args.json:
        described = [
            {breakpoints.CONDITIONS.get(field, field): value for field, value in each._asdict().items()}
            | {"hits": hits}
            for each, hits in listed
        ]
        print(to_json(described, 2))
        return
    if not listed:
        print("This project has no breakpoints. `think-tui break add --help` says how to add one.", file=sys.stderr)
    for point, hits in listed:
        print(f"{point.id:>3}  {counted(hits, 'hit'):>8}  {_described(point)}")


def remove(args: Namespace) -> None:
    with closing(Database(args.home)) as db:
        point = breakpoints.remove(db, places.of(db, os.getcwd()).project, args.id)
        held = breakpoints.held_by(db, point)
    print(f"Removed breakpoint {point.id}: {breakpoints.conditions_of(point)}")
    for call in held:
        print(
            f"`{shorten(call.subject or call.tool, 80)}` stays held. `think-tui resume {call.session}` lets it run, "
            f"and `think-tui deny --session {call.session} REASON` refuses it."
        )


def _described(point: Breakpoint) -> str:
    return f"{breakpoints.conditions_of(point)} {breakpoints.effect_of(point)}"
