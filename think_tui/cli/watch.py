"""`think-tui`: the UI, with the HTTP server beside it."""

import logging
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from think_tui import collector
from think_tui.cli.parser import chosen_sets
from think_tui.config.loading import load_settings
from think_tui.config.settings import Settings
from think_tui.errors import StoreError
from think_tui.session.marks import Target
from think_tui.setup.launcher import typed_command
from think_tui.text.display import shorten

# Time to find and show the first conversation, before the server's imports slow that down.
_HEAD_START_SECONDS = 0.7
_LOCK_SECONDS = 0.25


def run(args: Namespace) -> int:
    settings = load_settings(args.home)
    if args.all_projects:
        settings = replace(settings, follow=True, all_projects=True)
    elif args.follow:
        settings = replace(settings, follow=True)
    return watch(args.home, settings, chosen_sets(args), getattr(args, "port", settings.port))


def watch(
    home: Path,
    settings: Settings,
    sets: str,
    port: int,
    agent: Callable[[int, Callable[[str], None]], None] | None = None,
    row: tuple[str, Target] | None = None,
) -> int:
    """Run the UI and the server. `agent` is called as that starts, with the port and a thread-safe `notify`.

    `row` is a session and a row of it at which to open.
    """
    collector.pause()
    from think_tui.mcp.server.background import BackgroundServer
    from think_tui.ui.app import ThinkApp
    from think_tui.ui.watcher import Changed

    # A library's log line on stderr would tear the screen.
    logging.getLogger().addHandler(logging.NullHandler())
    app = ThinkApp(home, settings, settings.follow, typed_command())
    server = BackgroundServer(home, settings, sets, port)

    def start() -> None:
        collector.resume()
        if row:
            app.ui.attempt(app.overview.reload)
            app.ui.attempt(partial(app.view.open_row, *row))
        head_start_ends = time.monotonic() + (_HEAD_START_SECONDS if settings.follow else 0)
        server.start(lambda: app.view.is_loading or time.monotonic() < head_start_ends)
        if agent:
            agent(server.state.port, partial(app.notify, timeout=8, markup=False))

    app.ui.costs.load_in_background(lambda: app.call_later(app.ui.watcher.publish, Changed.VIEW))
    app.serving, app.after_first_paint = lambda: server.state, start
    try:
        app.run()
    finally:
        server.stop()
        app.release()
    _say_who_stays_held(home)
    return app.return_code or 0


def _say_who_stays_held(home: Path) -> None:
    """Name the agents that will wait on now that the UI has gone, and the command that frees each."""
    from think_tui.agents import status
    from think_tui.store.database import Database
    from think_tui.text.secrets import mask

    # The terminal may have gone too.
    with suppress(StoreError, OSError), closing(Database(home, _LOCK_SECONDS)) as db:
        for agent in status.of_agents(db, time.time()):
            if agent.state == "held" or (agent.is_paused and agent.state != "ended"):
                state = "paused" if agent.is_paused else "held"
                remedy = f"{typed_command()} resume {agent.session}"
                print(f'"{shorten(mask(agent.title)[0], 30)}" stays {state} until `{remedy}`.', flush=True)
