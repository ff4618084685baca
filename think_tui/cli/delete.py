"""`think-tui delete`."""

import sys
from argparse import Namespace
from contextlib import closing

from think_tui.errors import ThinkError
from think_tui.snapshots.upkeep import delete_session
from think_tui.store import session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, shorten
from think_tui.text.secrets import mask


def run(args: Namespace) -> None:
    with closing(SessionRepository(args.home)) as repository:
        listing = session_list.find(repository.db, repository.resolve(args.session))
        if listing is None:
            raise ThinkError("That session is gone already.")
        named = f'{listing.id} "{shorten(mask(listing.title)[0], 60)}" ({counted(listing.thoughts, "thought")})'
        if not args.yes:
            if not sys.stdin.isatty():
                raise ThinkError(f"Pass --yes to delete {named} for good.")
            print(f"Delete {named} for good? [y/N] ", end="", flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise ThinkError("Nothing was deleted.")
        is_wiped = delete_session(repository, listing)
    print(f"Deleted {named}")
    if not is_wiped:
        print(
            "think-tui: another program is reading the store; the text leaves the disk when it closes.", file=sys.stderr
        )
