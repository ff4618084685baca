"""Serving HTTP from a thread beside the UI, where a busy screen cannot stall an agent."""

import select
import socket
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from think_tui import collector
from think_tui.config import http_address
from think_tui.config.http_address import HttpState
from think_tui.config.settings import Settings
from think_tui.errors import ThinkError

_RETRY_SECONDS = 1.0
_LOOK_SECONDS = 0.05


class BackgroundServer:
    """The UI's HTTP server. It takes the port at once, so that early calls queue, and imports the SDK in `start`."""

    def __init__(self, home: Path, settings: Settings, sets: str, port: int) -> None:
        self._home = home
        self._settings = settings
        self._sets = sets
        self._stopping = threading.Event()
        self._stop_serving: Callable[[], None] | None = None
        self._is_screen_busy: Callable[[], bool]
        self._thread = threading.Thread(target=self._run, name="http", daemon=True)
        self.state = HttpState(port, None)
        self._listener = self._take_port()

    def start(self, is_screen_busy: Callable[[], bool] = lambda: False) -> None:
        """Start serving. The imports take a second, so they wait while the screen is busy, unless a client connects."""
        self._is_screen_busy = is_screen_busy
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._stop_serving:
            self._stop_serving()
            self._thread.join(0.5)

    def _take_port(self) -> socket.socket | None:
        try:
            listener = http_address.listen(self._home, http_address.LOOPBACK, self.state.port)
        except ThinkError as error:
            self.state = HttpState(self.state.port, str(error))
            return None
        self.state = HttpState(listener.getsockname()[1], None)
        return listener

    def _run(self) -> None:
        while self._listener is None:
            if self._stopping.wait(_RETRY_SECONDS):
                return
            self._listener = self._take_port()
        while self._is_screen_busy() and not select.select([self._listener], [], [], _LOOK_SECONDS)[0]:
            if self._stopping.is_set():
                self._listener.close()
                return
        from think_tui.mcp.server.http import HttpServer
        from think_tui.mcp.tools.dispatcher import Dispatcher

        # What the imports made lives as long as the process, and walking it would hold up the screen.
        collector.collect_and_freeze()
        try:
            with self._listener, closing(Dispatcher(self._home, self._settings, self._sets)) as dispatcher:
                server = HttpServer(dispatcher, self._listener, http_address.LOOPBACK)
                self._stop_serving = server.stop
                if not self._stopping.is_set():
                    server.run()
        except ThinkError as error:
            self.state = HttpState(self.state.port, str(error))
