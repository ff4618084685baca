"""The breakpoint that a call of our own tools meets."""

from think_tui.clients.registry import known_clients
from think_tui.mcp.calls.callers import Caller, hooked_agent
from think_tui.steering.matching import PendingCall, first_hit
from think_tui.store import breakpoints, places
from think_tui.store.breakpoints import Breakpoint
from think_tui.store.database import Database


def hit_by_reply(db: Database, caller: Caller, tool: str, thought: str, rules: list[str]) -> Breakpoint | None:
    if caller.isolated or caller.directory is None or breakpoints.are_none(db):
        return None
    points = breakpoints.of_project(db, places.of(db, caller.directory).project)
    if hooked_agent(db, caller):
        # The hook sees the call that the thought leads to, and stopping that is what counts.
        points = [each for each in points if each.tool or (each.rule and each.deny is None)]
    points = [each._replace(tool=_own_name(each.tool)) if each.tool else each for each in points]
    return first_hit(points, PendingCall(tool, None, (), lambda: thought, lambda point: point.rule in rules))


def _own_name(pattern: str) -> str:
    """The tool pattern without the server prefix, which the person may have copied from their client."""
    prefixes = (each.hooks.our_tools for each in known_clients().values() if each.hooks)
    return next((pattern[len(each) :] for each in prefixes if pattern.lower().startswith(each)), pattern)
