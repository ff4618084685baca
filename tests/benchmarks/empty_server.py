"""The yardstick: the SDK's low-level server on its default stdio, with a tool that does nothing.

Given a file, each call also syncs one page to it, which is the least that storing a thought can cost on that disk.
"""

import os
import sys

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.server.stdio import stdio_server

SYNCED = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT) if sys.argv[1:] else None


async def call_tool(ctx, params):
    if SYNCED:
        os.pwrite(SYNCED, bytes(4096), 0)
        os.fdatasync(SYNCED)
    return types.CallToolResult(content=[types.TextContent(type="text", text="{}")], structured_content={})


async def serve():
    server = Server("empty", on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(serve)
