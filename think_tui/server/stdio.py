"""The stdio transport: the SDK's server, reading and writing the pipes with no task in between."""

import gc
import os
from typing import Any, Self

import anyio
import mcp_types as types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from think_tui.server import framing, pipes
from think_tui.server.app import ThinkServer
from think_tui.tools.dispatcher import Dispatcher

_OBJECTS_BETWEEN_COLLECTIONS = 10_000


class _Wire:
    """Both the read stream and the write stream that the SDK asks for."""

    def __init__(self, incoming: int, outgoing: int, dispatcher: Dispatcher) -> None:
        self._lines = pipes.lines(incoming)
        self._output = pipes.Output(outgoing)
        self._dispatcher = dispatcher

    async def send(self, item: SessionMessage, /) -> None:
        await self._output.write(item.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n")

    async def __anext__(self) -> SessionMessage:
        async for line, is_too_long in self._lines:
            try:
                if is_too_long:
                    raise framing.too_long(line)
                if line.strip() and (message := _typed(line)):
                    return SessionMessage(message)
            except framing.Rejected as rejected:
                await self._output.write(rejected.reply + "\n")
        self._dispatcher.is_closing = True
        await self._output.fall_quiet()
        raise StopAsyncIteration

    async def receive(self) -> SessionMessage:
        if message := await anext(self, None):
            return message
        raise anyio.EndOfStream

    async def aclose(self) -> None:
        """The pipes close with the process."""

    def __aiter__(self) -> Self:
        return self

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, exc_type: Any, exc_val: Any, exc_tb: Any) -> None:
        await self.aclose()


def _typed(line: bytes) -> types.JSONRPCMessage | None:
    """None for a malformed message that is not a request, since nobody waits for its reply."""
    parsed = framing.parse(line)
    is_response = "method" not in parsed and ("result" in parsed or "error" in parsed)
    is_request = "id" in parsed and not is_response and not str(parsed.get("method")).startswith("notifications/")
    try:
        if is_request:
            return types.JSONRPCRequest.model_validate(parsed, by_name=False)
        return types.jsonrpc_message_adapter.validate_python(parsed, by_name=False)
    except ValidationError:
        if is_request:
            raise framing.Rejected(framing.INVALID_REQUEST, "Invalid request", line.decode(errors="replace")) from None
        return None


async def _serve(dispatcher: Dispatcher, outgoing: int) -> None:
    server, wire = ThinkServer(dispatcher).mcp, _Wire(0, outgoing, dispatcher)
    await server.run(wire, wire, server.create_initialization_options())


def serve_stdio(dispatcher: Dispatcher) -> None:
    # Stray output, ours or a library's, goes to stderr and cannot break the protocol.
    outgoing = os.dup(1)
    os.dup2(2, 1)
    # What the imports made lives as long as the process, so the collector need not walk it again.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    anyio.run(_serve, dispatcher, outgoing)
