"""Listing and calling tools over MCP."""

from functools import cached_property

import anyio
import anyio.lowlevel
import mcp_types as types
from mcp import MCPError

from think_tui.arguments.schema import input_schema
from think_tui.clients.registry import known_clients
from think_tui.errors import ThinkError, UnknownTool
from think_tui.mcp.server import elicitation
from think_tui.mcp.server.cancellations import Cancellations, key_of
from think_tui.mcp.server.icons import icon_for
from think_tui.mcp.server.identity import Callers, RequestContext, connection_of
from think_tui.mcp.server.long_reads import LongReads
from think_tui.mcp.server.resources import SESSIONS
from think_tui.mcp.tools.dispatcher import Dispatcher, Exchange
from think_tui.mcp.tools.tool import description
from think_tui.steering.gate import POLL_SECONDS
from think_tui.text.display import listed, mend
from think_tui.text.fitting import fitted, size_of
from think_tui.text.json import Json, to_json
from think_tui.text.limits import CAPPED, REPLY_BYTES

# Set in the ASGI scope, as an event, when the HTTP client has gone.
DISCONNECTED = "think_tui.disconnected"
_PROGRESS_SECONDS = 1.0
# How many turns of the event loop it takes for a handler to learn that its socket has closed.
_TURNS_TO_HEAR = 8


class ToolHandlers:
    def __init__(
        self, dispatcher: Dispatcher, callers: Callers, cancellations: Cancellations, long_reads: LongReads
    ) -> None:
        self._long_reads = long_reads
        self._dispatcher = dispatcher
        self._callers = callers
        self._cancellations = cancellations

    @cached_property
    def _published(self) -> list[types.Tool]:
        always_load = {
            key: value for each in known_clients().values() for key, value in each.always_load_meta().items()
        }
        return [
            types.Tool(
                name=tool.name,
                title=tool.title,
                description=description(tool, self._dispatcher.services.settings),
                input_schema=input_schema(tool.arguments),
                icons=[icon_for(tool.icon)],
                annotations=types.ToolAnnotations(
                    title=tool.title,
                    # Recording a thought changes nothing of the user's, and a client's plan mode runs only read-only
                    # tools.
                    read_only_hint=not tool.ends_session,
                    destructive_hint=False,
                    idempotent_hint=tool.effect == "reads",
                    open_world_hint=tool.fetch is not None,
                ),
                _meta=always_load if tool.always_load else None,
            )
            for tool in self._dispatcher.tools.values()
        ]

    async def list_tools(
        self, ctx: RequestContext, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._published)

    async def call_tool(
        self, ctx: RequestContext, params: types.CallToolRequestParams
    ) -> Json | types.InputRequiredResult:
        try:
            exchange = self._dispatcher.accept(params.name, params.arguments or {}, self._callers.of(ctx))
            if exchange.tool.fetch:
                exchange.fetched = await exchange.fetch()
            elif exchange.tool.reads_whole_session:
                await self._long_reads.run(ctx, exchange.prepare_to_read())
                _check_connected(ctx)
            elif elicitation.is_wanted(ctx, params, exchange, self._dispatcher.repository.home):
                answer = await elicitation.ask(
                    ctx, params, exchange.args, self._dispatcher.services.settings.hold_seconds
                )
                if isinstance(answer, types.InputRequiredResult):
                    return answer
                exchange.fetched = answer
            reply = await self._hand_over(ctx, exchange)
        except UnknownTool as error:
            raise MCPError(types.INVALID_PARAMS, mend(str(error))) from error
        except ThinkError as error:
            return _result(mend(str(error)), is_error=True)
        if len((text := to_json(reply)).encode()) > REPLY_BYTES:
            text = to_json(reply := _capped(reply))
        return _result(text, is_error=False) | {"structuredContent": reply}

    async def _hand_over(self, ctx: RequestContext, exchange: Exchange) -> Json:
        """Wait for the call's reply and return it.

        If the client has given up, the reply's notes go back in their queue.
        """
        # Without a connection, no cancellation can name this request.
        key = key_of(connection_of(ctx) or object(), ctx.request_id)
        self._cancellations.begin(key)
        try:
            reply = await _complete(ctx, exchange)
            if exchange.carries_news:
                self._cancellations.keep(key, exchange)
                # Making the reply kept the loop from reading what the client has done meanwhile.
                for _ in range(_TURNS_TO_HEAR):
                    await anyio.lowlevel.checkpoint()
                _check_connected(ctx)
                name = self._callers.of(ctx).client
                is_habit = any(each.cancels_finished_calls(name) for each in known_clients().values())
                self._cancellations.confirm(key, heeds_late_ones=not is_habit)
        except BaseException:
            if exchange.carries_news:
                self._cancellations.keep(key, exchange)
                self._cancellations.lose(key)
            raise
        return reply


def _capped(reply: Json) -> Json:
    """The reply, cut to the size limit. The person's own words are never cut, as they are not sent twice."""
    rest = {key: value for key, value in reply.items() if key != "human"}
    if size_of(rest) <= REPLY_BYTES:
        return reply
    cut = fitted(rest, REPLY_BYTES - 1000)
    keys = listed(key for key in rest if cut[key] != rest[key])
    warning = (
        f"{CAPPED}, so long texts and lists in {keys} were cut short. "
        f"Nothing stored was cut: export_session or {SESSIONS}/{reply.get('session', 'ID')} gives it in parts."
    )
    return reply | cut | {"truncated": True, "warnings": [*cut.get("warnings", ()), warning]}


def _result(text: str, is_error: bool) -> Json:
    """A tool result in wire form. The SDK would only dump a model again before it validates the result."""
    return {"content": [{"type": "text", "text": text}], "isError": is_error, "resultType": "complete"}


async def _complete(ctx: RequestContext, exchange: Exchange) -> Json:
    try:
        if exchange.fetched is not None:
            _check_connected(ctx)
        reply = exchange.begin()
        steps = exchange.progress
        for done, message in enumerate(steps, 1):
            await ctx.session.report_progress(done, len(steps), message)
        beats = 0
        while reply is None:
            if exchange.seconds >= beats * _PROGRESS_SECONDS:
                beats += 1
                await ctx.session.report_progress(len(steps) + beats, None, "Waiting for the user in think-tui")
            await anyio.sleep(POLL_SECONDS)
            _check_connected(ctx)
            reply = exchange.poll()
        return reply
    finally:
        exchange.end()


def _check_connected(ctx: RequestContext) -> None:
    """Raise if the HTTP client has gone.

    On the older protocol a dropped connection does not cancel its call, whose reply would take notes with it.
    """
    gone = ctx.request.scope.get(DISCONNECTED) if ctx.request else None
    if gone and gone.is_set():
        raise ThinkError("The connection was lost while the reply was held.")
