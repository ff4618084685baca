"""Serving HTTP from a thread beside the UI, where a busy screen cannot stall an agent."""

import gc
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from think_tui.config import http_address
from think_tui.config.http_address import Serving
from think_tui.config.settings import Settings
from think_tui.errors import ThinkError

_RETRY_SECONDS = 1.0


class BackgroundServer:
    """It takes the port at once, so that early calls queue, and imports the SDK only when it is started."""

    def __init__(self, home: Path, settings: Settings, tools: Sequence[str], port: int) -> None:
        self._home = home
        self._settings = settings
        self._tools = tools
        self._stopping = threading.Event()
        self._stop_serving: Callable[[], None] | None = None
        self._thread = threading.Thread(target=self._run, name="http", daemon=True)
        self.state = Serving(port, None)
        self._listener = self._take_port()

    def start(self) -> None:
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
            self.state = Serving(self.state.port, str(error))
            return None
        self.state = Serving(listener.getsockname()[1], None)
        return listener

    def _run(self) -> None:
        while self._listener is None:
            if self._stopping.wait(_RETRY_SECONDS):
                return
            self._listener = self._take_port()
        from think_tui.server.http import HttpServer
        from think_tui.tools.dispatcher import Dispatcher

        # What the imports made lives as long as the process, and walking it would hold up the screen.
        gc.collect()
        gc.freeze()
        try:
            with self._listener, closing(Dispatcher(self._home, self._settings, self._tools)) as dispatcher:
                server = HttpServer(dispatcher, self._listener, http_address.LOOPBACK)
                self._stop_serving = server.stop
                if not self._stopping.is_set():
                    server.run()
        except ThinkError as error:
            self.state = Serving(self.state.port, str(error))
