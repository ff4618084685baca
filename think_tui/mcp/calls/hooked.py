"""Whether a caller's client also runs our hook."""

import time

from think_tui.mcp.calls.callers import Caller
from think_tui.store import agents, places, session_list
from think_tui.store.agents import Agent
from think_tui.store.database import Database

_ANNOUNCED_SECONDS = 10


def hooked_agent(db: Database, caller: Caller) -> Agent | None:
    """The agent behind a caller whose client also runs our hook, or None.

    It is found by its conversation or, if that is unnamed or was cleared, by the hook that just announced the call.
    """
    known = agents.find(db, caller.conversation) if caller.conversation else None
    if caller.thread or (known and not known.has_ended):
        return known
    if caller.directory is None or (caller.conversation and not known):
        return None
    since, worktree = time.time() - _ANNOUNCED_SECONDS, places.of(db, caller.directory).worktree
    for agent in sorted(agents.active_since(db, since), key=lambda each: -each.calling_us):
        listing = session_list.find(db, agent.session) if agent.calling_us > since else None
        if listing and listing.directory and places.of(db, listing.directory).worktree == worktree:
            return agent
    return None
