"""Real MCP clients."""

import time
from contextlib import asynccontextmanager, closing, contextmanager

import anyio
from mcp import Client, StdioServerParameters

from tests.support.processes import PATIENCE, command, environment
from think_tui.config.http_address import full_url
from think_tui.config.settings import Settings
from think_tui.mcp.server.app import ThinkServer
from think_tui.mcp.server.background import BackgroundServer
from think_tui.mcp.tools.dispatcher import Dispatcher


@asynccontextmanager
async def in_memory(home, era="auto", sets="all", settings=None, **options):
    with closing(Dispatcher(home, settings or Settings(), sets)) as dispatcher:
        async with Client(ThinkServer(dispatcher).mcp, mode=era, **options) as client:
            yield client


def over_stdio(home, era="auto", **options):
    program, *words = command(home, "serve", "--tools", "all")
    return Client(StdioServerParameters(command=program, args=words, env=environment()), mode=era, **options)


@contextmanager
def served(home, settings=None):
    """The server that a UI runs beside itself. Yields its address."""
    server = BackgroundServer(home, settings or Settings(), "all", 0)
    server.start()
    try:
        yield full_url(home, server.state.port)
    finally:
        server.stop()


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


async def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        await anyio.sleep(0.02)
    return result
