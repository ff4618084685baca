"""`think-tui sessions`."""

import sys
import time
from argparse import Namespace
from contextlib import closing

from think_tui.store import conversation_links, session_list
from think_tui.store.database import Database
from think_tui.text.display import counted, shorten
from think_tui.text.json import to_json
from think_tui.text.secrets import mask

_KEYS = ("id", "title", "thoughts", "client", "directory", "created", "updated")


def run(args: Namespace) -> None:
    with closing(Database(args.home)) as db:
        listings, hosts, now = session_list.worth_listing(db), conversation_links.hosts(db), time.time()
    listings = [each._replace(title=mask(each.title)[0]) for each in listings]
    if args.json:
        described = [
            {key: getattr(each, key) for key in _KEYS} | {"status": each.status(now), "partOf": hosts.get(each.id)}
            for each in listings
        ]
        print(to_json(described, 2))
        return
    if not listings:
        print("No sessions yet. `think-tui setup` connects an agent.", file=sys.stderr)
    for each in (each for each in listings if each.id not in hosts):
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.updated))
        size = counted(each.thoughts, "thought")
        print(f"{each.id}  {when}  {each.status(now):<8}  {size:>13}  {shorten(each.title, 70)}")
