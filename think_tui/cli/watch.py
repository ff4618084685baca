"""`think-tui`: the UI, with the HTTP server beside it."""

import gc
import logging
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from think_tui.cli.parser import chosen_sets
from think_tui.config.loading import load_settings
from think_tui.config.settings import Settings
from think_tui.setup.launcher import typed_command
from think_tui.tools.sets import tool_names


def run(args: Namespace) -> int:
    if not sys.stdin.isatty():
        from think_tui.cli import serve

        return serve.run(Namespace(**vars(args), http=False))
    settings = load_settings(args.home)
    port = getattr(args, "port", settings.port)
    return watch(args.home, settings, chosen_sets(args), port, args.follow or settings.follow)


def watch(
    home: Path,
    settings: Settings,
    sets: str,
    port: int,
    follow: bool,
    agent: Callable[[int, Callable[[str], None]], None] | None = None,
) -> int:
    """`agent` is called once the server is on its way, with the port and a way to speak from any thread."""
    # Collecting during the imports finds nothing, and delays the first paint.
    gc.disable()
    from think_tui.server.background import BackgroundServer
    from think_tui.ui.app import ThinkApp

    # A library's log line on stderr would tear the screen.
    logging.getLogger().addHandler(logging.NullHandler())
    app = ThinkApp(home, settings, follow, typed_command())
    server = BackgroundServer(home, settings, tool_names(sets), port)

    def start() -> None:
        gc.freeze()
        gc.enable()
        server.start()
        if agent:
            agent(server.state.port, partial(app.notify, timeout=8, markup=False))

    app.serving, app.after_first_paint = lambda: server.state, start
    try:
        app.run()
    finally:
        server.stop()
        app.release()
    return app.return_code or 0
