"""`think-tui`: the UI, with the HTTP server beside it."""

import logging
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from think_tui import collector
from think_tui.cli.parser import chosen_sets
from think_tui.config.loading import load_settings
from think_tui.config.settings import Settings
from think_tui.setup.launcher import typed_command

# Time to find and show the first conversation, before the server's imports slow that down.
_HEAD_START_SECONDS = 0.7


def run(args: Namespace) -> int:
    settings = load_settings(args.home)
    if args.all_projects:
        settings = replace(settings, all_projects=True)
    port = getattr(args, "port", settings.port)
    return watch(args.home, settings, chosen_sets(args), port, args.follow or settings.follow or settings.all_projects)


def watch(
    home: Path,
    settings: Settings,
    sets: str,
    port: int,
    follow: bool,
    agent: Callable[[int, Callable[[str], None]], None] | None = None,
) -> int:
    """`agent` is called once the server is on its way, with the port and a way to speak from any thread."""
    collector.pause()
    from think_tui.server.background import BackgroundServer
    from think_tui.ui.app import ThinkApp

    # A library's log line on stderr would tear the screen.
    logging.getLogger().addHandler(logging.NullHandler())
    app = ThinkApp(home, settings, follow, typed_command())
    server = BackgroundServer(home, settings, sets, port)

    def start() -> None:
        collector.resume()
        head_start_ends = time.monotonic() + (_HEAD_START_SECONDS if follow else 0)
        server.start(lambda: app.view.is_loading or time.monotonic() < head_start_ends)
        if agent:
            agent(server.state.port, partial(app.notify, timeout=8, markup=False))

    app.serving, app.after_first_paint = lambda: server.state, start
    try:
        app.run()
    finally:
        server.stop()
        app.release()
    return app.return_code or 0
