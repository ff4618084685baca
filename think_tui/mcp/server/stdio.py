"""The stdio transport: the SDK's server, reading and writing the pipes with no task in between."""

import asyncio
from typing import Any, Self

import anyio
import mcp_types as types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from think_tui import collector
from think_tui.mcp.server import framing, pipes
from think_tui.mcp.server.app import ThinkServer
from think_tui.mcp.server.cancellations import Cancellations, cancelled_in, key_of
from think_tui.mcp.server.early import EarlyReplies
from think_tui.mcp.server.identity import STDIO
from think_tui.mcp.server.opening import OpeningExchange, OpeningRequest
from think_tui.mcp.tools.dispatcher import Dispatcher
from think_tui.text.json import Json

_OBJECTS_BETWEEN_COLLECTIONS = 10_000


class _PipeStreams:
    """The read stream and the write stream that the SDK asks for, in one object.

    The SDK gets every message, also those that were answered from the cache, so that its state is right. It gets the
    opening requests one at a time, so that each reply can be matched to its request, whatever the ids.
    """

    def __init__(self, early: EarlyReplies, dispatcher: Dispatcher, cancellations: Cancellations) -> None:
        self._cancellations = cancellations
        self._lines = pipes.lines(early.incoming, early.chunks)
        self._output = pipes.PipeWriter(early.outgoing)
        self._dispatcher = dispatcher
        self._early = early
        self._opening = OpeningExchange()
        self._opening_requests = 0
        self._awaited: OpeningRequest | None = None
        self._replied = asyncio.Event()

    async def send(self, item: SessionMessage, /) -> None:
        message, is_written = item.message, False
        line = message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
        if self._awaited:
            self._early.cache.keep(self._awaited, line)
            was_answered, self._awaited = self._opening_requests <= self._early.answered, None
            self._replied.set()
            if was_answered:
                return
        try:
            is_written = await self._output.write(line)
        finally:
            if not is_written and isinstance(message, types.JSONRPCResponse):
                self._cancellations.lose(key_of(STDIO, message.id))

    async def __anext__(self) -> SessionMessage:
        if self._awaited:
            await self._replied.wait()
        async for line, is_too_long in self._lines:
            try:
                if is_too_long:
                    raise framing.too_long(line)
                if line.strip() and (message := _typed(parsed := framing.parse(line), line)):
                    self._notice(message)
                    if not self._opening.is_over and (request := self._opening.follow(parsed)):
                        self._awaited = request
                        self._opening_requests += 1
                        self._replied.clear()
                    return SessionMessage(message)
            except framing.Rejected as rejected:
                await self._output.write(rejected.reply + "\n")
        self._dispatcher.is_closing = True
        await self._output.fall_quiet()
        raise StopAsyncIteration

    def _notice(self, message: types.JSONRPCMessage) -> None:
        if isinstance(message, types.JSONRPCNotification) and (
            key := cancelled_in(STDIO, message.method, message.params)
        ):
            self._cancellations.cancel(key)

    async def receive(self) -> SessionMessage:
        if message := await anext(self, None):
            return message
        raise anyio.EndOfStream

    async def aclose(self) -> None:
        """Do nothing, as the pipes close with the process."""

    def __aiter__(self) -> Self:
        return self

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, exc_type: Any, exc_val: Any, exc_tb: Any) -> None:
        await self.aclose()


def _typed(parsed: Json, line: bytes) -> types.JSONRPCMessage | None:
    """The message as the SDK's type. None for a malformed one that is not a request, as nobody waits for its reply."""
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


async def _serve(dispatcher: Dispatcher, early: EarlyReplies) -> None:
    server = ThinkServer(dispatcher)
    early.stop()
    wire = _PipeStreams(early, dispatcher, server.cancellations)
    await server.mcp.run(wire, wire, server.mcp.create_initialization_options())


def serve_stdio(dispatcher: Dispatcher, early: EarlyReplies) -> None:
    collector.resume(_OBJECTS_BETWEEN_COLLECTIONS)
    anyio.run(_serve, dispatcher, early)
