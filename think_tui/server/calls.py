"""Listing and calling tools over MCP."""

from functools import cached_property

import anyio
import mcp_types as types

from think_tui.arguments.schema import description, input_schema
from think_tui.errors import ThinkError
from think_tui.server import elicitation
from think_tui.server.icons import icon_for
from think_tui.server.identity import Callers, Context
from think_tui.session.records import Json
from think_tui.text.display import mend, to_json
from think_tui.tools.dispatcher import POLL_SECONDS, Dispatcher, Exchange

# Set in the ASGI scope, as an event, when the HTTP client has gone.
DISCONNECTED = "think_tui.disconnected"
_PROGRESS_SECONDS = 1.0


class ToolHandlers:
    def __init__(self, dispatcher: Dispatcher, callers: Callers) -> None:
        self._dispatcher = dispatcher
        self._callers = callers

    @cached_property
    def _published(self) -> list[types.Tool]:
        return [
            types.Tool(
                name=tool.name,
                title=tool.title,
                description=description(tool, self._dispatcher.services.settings),
                input_schema=input_schema(tool.arguments),
                icons=[icon_for(tool.name)],
                annotations=types.ToolAnnotations(
                    title=tool.title,
                    read_only_hint=tool.effect == "reads",
                    destructive_hint=False,
                    idempotent_hint=tool.effect == "reads",
                    open_world_hint=tool.fetch is not None,
                ),
                # Without this, Claude Code hides a tool behind a search step.
                _meta={"anthropic/alwaysLoad": True} if tool.always_load else None,
            )
            for tool in self._dispatcher.tools.values()
        ]

    async def list_tools(self, ctx: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._published)

    async def call_tool(self, ctx: Context, params: types.CallToolRequestParams) -> Json | types.InputRequiredResult:
        try:
            exchange = self._dispatcher.accept(params.name, params.arguments or {}, self._callers.of(ctx))
            if exchange.tool.fetch:
                exchange.fetched = await exchange.fetch()
            elif elicitation.is_wanted(ctx, params, exchange, self._dispatcher.library.home):
                answer = await elicitation.ask(
                    ctx, params, exchange.args, self._dispatcher.services.settings.hold_seconds
                )
                if isinstance(answer, types.InputRequiredResult):
                    return answer
                exchange.fetched = answer
            reply = await _complete(ctx, exchange)
        except ThinkError as error:
            return _result(mend(str(error)), is_error=True)
        return _result(to_json(reply), is_error=False) | {"structuredContent": reply}


def _result(text: str, is_error: bool) -> Json:
    """In wire form, as the SDK would only dump a model again before it validates the result."""
    return {"content": [{"type": "text", "text": text}], "isError": is_error, "resultType": "complete"}


async def _complete(ctx: Context, exchange: Exchange) -> Json:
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


def _check_connected(ctx: Context) -> None:
    """On the older protocol a dropped connection does not cancel its call, whose reply would take notes with it."""
    gone = ctx.request.scope.get(DISCONNECTED) if ctx.request else None
    if gone and gone.is_set():
        raise ThinkError("The connection was lost while the reply was held.")
