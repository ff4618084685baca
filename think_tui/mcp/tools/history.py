"""The tools that read a session, or close it."""

from typing import Annotated, Literal

from think_tui.arguments.lenient import Arguments, read_integer, within
from think_tui.export.choices import Choices
from think_tui.export.parts import split_export
from think_tui.export.screening import screened
from think_tui.mcp.tools.tool import Invocation, Tool
from think_tui.session.events import StateSet
from think_tui.session.summary import summarise
from think_tui.text.json import Json
from think_tui.text.limits import CAPPED, LARGEST_NUMBER


class ExportArguments(Arguments):
    format: Literal["markdown", "json"] = "markdown"
    include_mermaid: bool = True
    part: Annotated[int, within(read_integer, 1, LARGEST_NUMBER, "a whole number from 1")] = 1


def _export(call: Invocation, args: ExportArguments) -> Json:
    redact = not call.is_in_own_session
    choices = Choices(form=args.format, with_graph=args.include_mermaid, redact=redact, redact_json=redact)
    if call.session.seq:
        part = call.services.parts.part(call.repository, call.caller.key, call.session.id, choices, args.part)
    else:
        # The caller has written nothing yet, so its session is not in the store.
        part = split_export(call.repository, call.session, choices).part(args.part)
    if part.number != args.part:
        call.warnings.append(f"There is no part {args.part}, so this is the last.")
    reply: Json = {"content": part.text} | ({"masked": part.masked} if redact and part.masked else {})
    if not part.is_whole:
        onward = f" For the next, call again with part {part.number + 1}." if part.number < part.total else ""
        call.warnings.append(f"{CAPPED}, so this is part {part.number} of {part.total}.{onward}")
        reply |= {"truncated": True, "part": part.number, "parts": part.total}
    return reply


def _summarise(call: Invocation, args: Arguments) -> Json:
    session = screened(call.repository.db, call.session, redact=not call.is_in_own_session, with_private=True)
    return {"summary": summarise(session, call.services.settings.stages)}


def _close(call: Invocation, args: Arguments) -> Json:
    if call.session.seq and call.session.state != "closed":
        call.join()
        call.repository.record(call.session, StateSet("closed"), call=call.fingerprint)
    call.caller.unsaved = None
    return {"status": "closed"}


_CLOSES = "Close the session before an unrelated task. Nothing is deleted."
RESET_SESSION = Tool(
    "reset_session",
    "Close the session",
    _CLOSES,
    Arguments,
    {},
    sets=("core",),
    run=_close,
    effect="changes",
    ends_session=True,
)
EXPORT_SESSION = Tool(
    "export_session",
    "Export the session",
    "Return the session as a document.",
    ExportArguments,
    {"format": "markdown"},
    sets=("core",),
    run=_export,
    effect="reads",
    reads_whole_session=True,
    importable=False,
)
GENERATE_SUMMARY = Tool(
    "generate_summary",
    "Summarise the session",
    "Count the session's thoughts by stage, with its timeline, branches, revisions, top tags and completion.",
    Arguments,
    {},
    sets=("stages",),
    run=_summarise,
    effect="reads",
    reads_whole_session=True,
    importable=False,
)
CLEAR_HISTORY = Tool(
    "clear_history",
    "Start afresh",
    _CLOSES,
    Arguments,
    {},
    sets=("stages",),
    run=_close,
    effect="changes",
    ends_session=True,
)
