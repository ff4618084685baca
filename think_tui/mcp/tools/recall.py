"""`recall_thought`."""

from typing import Annotated, Literal

from pydantic import Field

from think_tui.arguments.lenient import Arguments, read_integer, read_number, within
from think_tui.mcp.tools.tool import Invocation, Tool
from think_tui.search.recall import DEFAULT_THRESHOLD
from think_tui.text.json import Json
from think_tui.text.limits import LARGEST_NUMBER

_MOST_MATCHES = 50


class RecallArguments(Arguments):
    query: str
    scope: Literal["current", "project", "all"] = "current"
    search_in: Literal["thoughts", "extensions", "alternatives", "all"] = "all"
    limit: Annotated[int, within(read_integer, 1, LARGEST_NUMBER, "a whole number from 1")] = 3
    threshold: Annotated[float, within(read_number, 0, 1, "a number from 0 to 1")] = Field(
        DEFAULT_THRESHOLD, description="0-1, lower is stricter"
    )


def _recall(call: Invocation, args: RecallArguments) -> Json:
    session = None if args.scope == "all" else call.session.id
    directory = (call.caller.directory or call.session.directory) if args.scope == "project" else None
    recall, limit = call.services.recall, min(args.limit, _MOST_MATCHES)
    among, is_own = call.services.router.within_reach(call.caller), call.caller.is_author_of
    if among is not None and args.scope == "all":
        call.warnings.append("Other projects were not searched, as the user's isolate_projects setting is on.")
    matches = recall.search(args.query, session, args.search_in, limit, args.threshold, directory, among, is_own)
    if recall.is_incomplete:
        call.warnings.append("Some matches may be missing, as not every session is indexed yet.")
    return {"matches": [match.as_json() for match in matches]}


RECALL_THOUGHT = Tool(
    "recall_thought",
    "Recall a thought",
    "Search earlier thoughts, in this session, this project or all you may read. Tolerates typos. Marks dead ends.",
    RecallArguments,
    {"query": "connection pool", "scope": "all"},
    sets=("core",),
    icon="lens",
    run=_recall,
    effect="reads",
    always_load=True,
    importable=False,
)
