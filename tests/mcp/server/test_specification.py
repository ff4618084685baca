"""Where the specification asks for something that the conformance suite does not check."""

import json

import pytest
from mcp import Client, MCPError

from tests.support.agent import texts
from tests.support.clients import call, over_stdio, served
from tests.support.processes import command, wired


@pytest.mark.anyio
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_an_unknown_tool_is_a_protocol_error_that_lists_the_tools(home, era, transport):
    with served(home) as url:
        async with over_stdio(home, era) if transport == "stdio" else Client(url, mode=era) as client:
            with pytest.raises(MCPError, match=r"Unknown tool 'ponder'\. The tools are sequentialthinking, ") as raised:
                await client.call_tool("ponder", {"thought": "Lost."})
            assert raised.value.code == -32602
            await call(client, "think", thought="The server goes on.")


def test_a_tool_that_is_switched_off_is_unknown(home):
    with wired(command(home, "serve", "--tools", "core")) as wire:
        reply = wire.initialize().request("tools/call", {"name": "generate_summary", "arguments": {}})
    assert reply["error"]["code"] == -32602
    assert reply["error"]["message"].startswith("Unknown tool 'generate_summary'. The tools are ")


def test_a_batch_is_refused_whole_in_the_one_revision_that_has_them(home, repository):
    about = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    params = {"name": "think", "arguments": {"thought": "In a batch."}}
    with wired(command(home, "serve")) as wire:
        assert wire.request("initialize", about)["result"]["protocolVersion"] == "2025-03-26"
        wire.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')
        wire.write(json.dumps([{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}]).encode())
        error = wire.read()["error"]
        assert error["code"] == -32600 and "not a batch" in error["message"]
        wire.call("think", thought="Alone.")
    assert texts(repository) == [["Alone."]]
