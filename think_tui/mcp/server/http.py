"""The Streamable HTTP transport."""

import asyncio
import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings

from think_tui.config.http_address import PATH, read_token
from think_tui.mcp.server.app import ThinkServer
from think_tui.mcp.server.guard import Guard
from think_tui.mcp.tools.dispatcher import Dispatcher

# How old the `Date` header of a reply may be.
_DATE_SECONDS = 10


class _RestingServer(uvicorn.Server):
    """uvicorn wakes ten times a second to see whether it should end. This one is woken."""

    _wake: Callable[[], object] | None = None

    async def main_loop(self) -> None:
        woken = asyncio.Event()
        self._wake = partial(asyncio.get_running_loop().call_soon_threadsafe, woken.set)
        while not await self.on_tick(0):
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), _DATE_SECONDS)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        self.end()

    def end(self) -> None:
        self.should_exit = True
        # Its loop may have closed already.
        with suppress(RuntimeError):
            if self._wake:
                self._wake()


class HttpServer:
    def __init__(self, dispatcher: Dispatcher, listener: socket.socket, host: str, with_token: bool = True) -> None:
        self._dispatcher = dispatcher
        self._listener = listener
        server = ThinkServer(dispatcher)
        # The guard checks Host and Origin on every address; the SDK would only on loopback.
        unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        app = server.mcp.streamable_http_app(streamable_http_path=PATH, transport_security=unchecked)
        token = partial(read_token, dispatcher.repository.home) if with_token else None
        # No access log: a request line may hold the token.
        config = uvicorn.Config(
            Guard(app, host, token, server),
            access_log=False,
            log_config=None,
            log_level=logging.CRITICAL,
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = _RestingServer(config)

    def run(self) -> None:
        self._uvicorn.run([self._listener])

    def stop(self) -> None:
        self._dispatcher.is_closing = True
        self._uvicorn.end()
