"""The Streamable HTTP transport."""

import logging
import socket
from functools import partial

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings

from think_tui.config.http_address import PATH
from think_tui.config.token import read_token
from think_tui.server.app import ThinkServer
from think_tui.server.guard import Guard
from think_tui.tools.dispatcher import Dispatcher


class HttpServer:
    def __init__(self, dispatcher: Dispatcher, listener: socket.socket, host: str, with_token: bool = True) -> None:
        self._dispatcher = dispatcher
        self._listener = listener
        server = ThinkServer(dispatcher)
        # The guard checks Host and Origin on every address; the SDK would only on loopback.
        unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        app = server.mcp.streamable_http_app(streamable_http_path=PATH, transport_security=unchecked)
        token = partial(read_token, dispatcher.library.home) if with_token else None
        # No access log: a request line may hold the token.
        config = uvicorn.Config(
            Guard(app, host, token, server.hang_up),
            access_log=False,
            log_config=None,
            log_level=logging.CRITICAL,
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        self._uvicorn.run([self._listener])

    def stop(self) -> None:
        self._dispatcher.is_closing = True
        self._uvicorn.should_exit = True
