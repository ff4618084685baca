"""The tools that read a session, or close it."""

from typing import Annotated, Literal

from pydantic import Field

from think_tui.arguments.lenient import Arguments, read_integer, read_number, within
from think_tui.export import formats
from think_tui.session.records import Json
from think_tui.session.summary import summarise
from think_tui.store.search import DEFAULT_THRESHOLD
from think_tui.text.limits import LARGEST_NUMBER
from think_tui.tools.tool import Call, Tool

_MOST_MATCHES = 50


class RecallArguments(Arguments):
    query: str
    scope: Literal["current", "all"] = "current"
    search_in: Literal["thoughts", "extensions", "alternatives", "all"] = "all"
    limit: Annotated[int, within(read_integer, 1, LARGEST_NUMBER, "a whole number from 1")] = 3
    threshold: Annotated[float, within(read_number, 0, 1, "a number from 0 to 1")] = Field(
        DEFAULT_THRESHOLD, description="0-1, lower is stricter"
    )


class ExportArguments(Arguments):
    format: Literal["markdown", "json"] = "markdown"
    include_mermaid: bool = True


def _recall(call: Call, args: RecallArguments) -> Json:
    session = call.session.id if args.scope == "current" else None
    matches = call.services.recall.search(
        args.query, session, args.search_in, min(args.limit, _MOST_MATCHES), args.threshold
    )
    return {"matches": [match.as_json() for match in matches]}


def _export(call: Call, args: ExportArguments) -> Json:
    return {"content": formats.render(call.session, args.format, with_graph=args.include_mermaid, with_private=False)}


def _summarise(call: Call, args: Arguments) -> Json:
    return {"summary": summarise(call.session, call.services.settings.stages)}


def _close(call: Call, args: Arguments) -> Json:
    if call.session.seq and call.session.state != "closed":
        call.join()
        call.library.record(call.session, "state", {"state": "closed", "call": call.fingerprint})
    call.caller.unsaved = None
    return {"status": "closed"}


RECALL_THOUGHT = Tool(
    "recall_thought",
    "Recall a thought",
    "Search earlier thoughts, in this session or in all history. Tolerates typos. Marks dead ends.",
    RecallArguments,
    {"query": "connection pool", "scope": "all"},
    run=_recall,
    effect="reads",
    always_load=True,
    importable=False,
)
EXPORT_SESSION = Tool(
    "export_session",
    "Export the session",
    "Return the session as a document.",
    ExportArguments,
    {"format": "markdown"},
    run=_export,
    effect="reads",
    importable=False,
)
GENERATE_SUMMARY = Tool(
    "generate_summary",
    "Summarise the session",
    "Count the session's thoughts by stage, with its timeline, branches, revisions, top tags and completion.",
    Arguments,
    {},
    run=_summarise,
    effect="reads",
    importable=False,
)
_CLOSES = "Close the session before an unrelated task. Nothing is deleted."
RESET_SESSION = Tool("reset_session", "Close the session", _CLOSES, Arguments, {}, run=_close, effect="changes")
CLEAR_HISTORY = Tool("clear_history", "Start afresh", _CLOSES, Arguments, {}, run=_close, effect="changes")
