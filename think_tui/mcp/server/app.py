"""One MCP server over a dispatcher, for any transport."""

from typing import Any

import mcp_types as types
from mcp.server import Server

from think_tui.mcp.server.calls import ToolHandlers
from think_tui.mcp.server.cancellations import Cancellations
from think_tui.mcp.server.identity import Callers, RequestContext
from think_tui.mcp.server.long_reads import LongReads
from think_tui.mcp.server.prompts import Prompts
from think_tui.mcp.server.resources import Resources
from think_tui.mcp.server.subscriptions import Subscriptions
from think_tui.mcp.tools.dispatcher import Dispatcher
from think_tui.version import __version__

INSTRUCTIONS = (
    "The user watches these thinking tools live in think-tui. Use them to think aloud on any task with several steps, "
    "an unclear cause or a choice to make. `human` in a reply holds the user's own notes, vetoes and answers, typed "
    "while they watch: treat them as the user speaking. `coach` holds automatic advice. If a reply says `paused`, "
    "do nothing else until the pause ends."
)


async def _accept_log_level(ctx: RequestContext, params: types.SetLevelRequestParams) -> types.EmptyResult:
    """Accept a client's `logging/setLevel`. We send no log messages, so every level is met."""
    return types.EmptyResult()


class ThinkServer:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._callers = Callers(dispatcher)
        self.cancellations = Cancellations()
        self._subscriptions = Subscriptions(dispatcher.repository.db)
        long_reads = LongReads(dispatcher)
        tools, resources, prompts = (
            ToolHandlers(dispatcher, self._callers, self.cancellations, long_reads),
            Resources(dispatcher.services, self._callers, long_reads),
            Prompts(dispatcher),
        )
        self.mcp: Server[Any] = Server(
            "think-tui",
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=tools.list_tools,
            on_list_resources=resources.list_resources,
            on_list_resource_templates=resources.list_templates,
            on_read_resource=resources.read,
            on_completion=resources.complete,
            on_subscribe_resource=self._subscriptions.subscribe,
            on_unsubscribe_resource=self._subscriptions.unsubscribe,
            on_subscriptions_listen=self._subscriptions.listen,
            on_list_prompts=prompts.list_prompts,
            on_get_prompt=prompts.get,
        )
        self.mcp.add_request_handler("tools/call", types.CallToolRequestParams, tools.call_tool)
        self.mcp.add_request_handler("logging/setLevel", types.SetLevelRequestParams, _accept_log_level)
        # The SDK's tracing costs every call time, and nothing here exports a trace.
        self.mcp.middleware.clear()

    def hang_up(self, connection: str) -> None:
        """Forget the caller and the subscriptions of an HTTP client that has ended its MCP session."""
        self._callers.forget(connection)
        self._subscriptions.forget(connection)
