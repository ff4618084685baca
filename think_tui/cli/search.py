"""`think-tui search`."""

import sys
from argparse import Namespace
from contextlib import closing

from think_tui.store.repository import SessionRepository
from think_tui.store.search import Recall
from think_tui.text.display import to_json

_MOST_MATCHES = 20


def run(args: Namespace) -> None:
    with closing(SessionRepository(args.home)) as library:
        matches = Recall(library).search(" ".join(args.query), limit=_MOST_MATCHES)
    if args.json:
        print(to_json([match.as_json() for match in matches], 2))
        return
    if not matches:
        print("Nothing matches.", file=sys.stderr)
    for match in matches:
        marks = ("" if match.kind == "thought" else f"({match.kind}) ") + ("(dead end) " if match.dead_end else "")
        print(f"{match.session}  {match.number or '':>4}  {marks}{match.snippet}")
