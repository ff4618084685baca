"""`think-tui sessions`."""

import sys
import time
from argparse import Namespace
from collections import deque
from contextlib import closing

from think_tui.agents.status import AgentMonitor
from think_tui.agents.wording import chain_end, shows_pause, words_for
from think_tui.cli.catch_up import catch_up
from think_tui.store import step_rebuild
from think_tui.store.database import Database
from think_tui.store.session_list import Listing
from think_tui.text.display import counted, shorten
from think_tui.text.json import Json, to_json
from think_tui.text.secrets import mask

_KEYS = ("id", "title", "thoughts", "client", "directory", "created", "updated")


def run(args: Namespace) -> None:
    catch_up(args)
    now = time.time()
    with closing(Database(args.home)) as db:
        for session in step_rebuild.sessions_due(db):
            deque(step_rebuild.rebuild_if_outdated(db, session), maxlen=0)
        monitor = AgentMonitor(db)
        index = monitor.index
        listings = [each for each in monitor.listings.values() if not index.ended_empty(each)]
        if args.json:
            print(to_json([_described(each, index.host_of(each.id), now) for each in listings], 2))
            return
        entries = [(each, _state(monitor, each, now)) for each in listings if not index.host_of(each.id)]
    if not entries:
        print("No sessions yet. Run an agent here, or connect one with `think-tui setup`.", file=sys.stderr)
    width = max((len(state) for _, state in entries), default=0)
    for listing, state in entries:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(listing.updated))
        size = counted(listing.thoughts, "step")
        about = "  ".join(filter(None, [shorten(mask(listing.title)[0], 70), listing.answer.marked_label]))
        print(f"{listing.id}  {when}  {state:<{width}}  {size:>13}  {about}")


def _described(listing: Listing, host: str | None, now: float) -> Json:
    """The listing for `--json`. Its `status` is the session's own, as in an export, and not its agent's state."""
    described = {key: getattr(listing, key) for key in _KEYS} | (
        listing.answer.json_keys() if listing.conversation else {}
    )
    return described | {"title": mask(listing.title)[0], "status": listing.status(now), "partOf": host}


def _state(monitor: AgentMonitor, listing: Listing, now: float) -> str:
    activity = monitor.activity_of(listing, now)
    words = [each.phrase for each in (chain_end(listing, activity), words_for(activity)) if each]
    if shows_pause(activity) and monitor.is_paused(listing, now):
        words.append("paused")
    return ", ".join(words)
