"""The yardstick: the SDK's low-level server on its default stdio, with a tool that does nothing."""

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.server.stdio import stdio_server


async def call_tool(ctx, params):
    return types.CallToolResult(content=[types.TextContent(type="text", text="{}")], structured_content={})


async def serve():
    server = Server("empty", on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(serve)
