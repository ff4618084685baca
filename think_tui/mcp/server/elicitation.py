"""Putting an `ask_human` question through the client's own dialog, when no UI is open."""

from pathlib import Path

import anyio
import mcp_types as types
from mcp import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from think_tui.mcp.server.identity import RequestContext
from think_tui.mcp.tools.asking import Ask
from think_tui.mcp.tools.dispatcher import Exchange
from think_tui.store import presence
from think_tui.text.json import Json
from think_tui.text.limits import check_text

_KEY = "answer"
_CAN_ELICIT = types.ClientCapabilities(elicitation=types.ElicitationCapability(form=types.FormElicitationCapability()))


def is_wanted(ctx: RequestContext, params: types.CallToolRequestParams, exchange: Exchange, home: Path) -> bool:
    if not (isinstance(exchange.args, Ask) and exchange.args.question):
        return False
    return bool(params.input_responses) or (
        ctx.session.check_client_capability(_CAN_ELICIT) and not presence.is_watched(home)
    )


async def ask(
    ctx: RequestContext, params: types.CallToolRequestParams, args: Ask, seconds: float
) -> str | types.InputRequiredResult | None:
    """Ask through the client's dialog. Returns the answer, or None if the person gave none.

    On the newer protocol it first returns the request that the client must fulfil.
    """
    field: Json = {"type": "string", "title": "Your answer"} | ({"enum": args.options} if args.options else {})
    schema: Json = {"type": "object", "properties": {_KEY: field}, "required": [_KEY]}
    result: object = None
    if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        try:
            with anyio.move_on_after(seconds):
                result = await ctx.session.elicit_form(args.question or "", schema, ctx.request_id)
        except MCPError:
            return None
    elif params.input_responses:
        result = params.input_responses.get(_KEY)
    else:
        form = types.ElicitRequestFormParams(message=args.question or "", requested_schema=schema)
        return types.InputRequiredResult(input_requests={_KEY: types.ElicitRequest(params=form)})
    if isinstance(result, types.ElicitResult) and result.action == "accept":
        return check_text(str((result.content or {}).get(_KEY) or ""), "The answer").strip() or None
    return None
