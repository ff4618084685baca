"""`think-tui sessions`."""

import sys
import time
from argparse import Namespace
from contextlib import closing

from think_tui.store import session_list
from think_tui.store.database import Database
from think_tui.text.display import counted, shorten, to_json

_KEYS = ("id", "title", "thoughts", "client", "directory", "created", "updated")


def run(args: Namespace) -> None:
    with closing(Database(args.home)) as db:
        listings, now = session_list.newest_first(db), time.time()
    if args.json:
        print(
            to_json([{key: getattr(each, key) for key in _KEYS} | {"status": each.status(now)} for each in listings], 2)
        )
        return
    if not listings:
        print("No sessions yet. `think-tui setup` connects an agent.", file=sys.stderr)
    for each in listings:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.updated))
        size = counted(each.thoughts, "thought")
        print(f"{each.id}  {when}  {each.status(now):<8}  {size:>13}  {shorten(each.title, 70)}")
