"""`think-tui serve`: the server with no UI."""

import os
import sys
from argparse import Namespace
from contextlib import closing

from think_tui import collector
from think_tui.cli.parser import chosen_sets
from think_tui.errors import ThinkError


def run(args: Namespace) -> None:
    collector.pause()
    (_on_http if getattr(args, "http", False) else _on_stdio)(args)


def _on_stdio(args: Namespace) -> None:
    from think_tui.mcp.server.early import EarlyReplies
    from think_tui.mcp.server.reply_cache import ReplyCache
    from think_tui.store.database import Database
    from think_tui.store.presence import Presence

    home, sets = args.home, chosen_sets(args)
    # Stray output, ours or a library's, goes to stderr and cannot break the protocol.
    outgoing = os.dup(1)
    os.dup2(2, 1)
    early = EarlyReplies(ReplyCache(home, sets), 0, outgoing)
    # A store that cannot be used must end us before any reply.
    with closing(Database(home)):
        Presence(home, "server").close()
        early.start()
        from think_tui.config.loading import load_settings
        from think_tui.mcp.tools.dispatcher import Dispatcher

        dispatcher = Dispatcher(home, load_settings(home), sets)
    with closing(dispatcher):
        from think_tui.mcp.server.stdio import serve_stdio

        if sys.stdin.isatty():
            print("Serving MCP on stdio, for a client to start. `think-tui setup` registers it.", file=sys.stderr)
        serve_stdio(dispatcher, early)


def _on_http(args: Namespace) -> None:
    import signal

    from think_tui.config import http_address
    from think_tui.config.loading import load_settings
    from think_tui.mcp.tools.dispatcher import Dispatcher

    settings = load_settings(args.home)
    with closing(Dispatcher(args.home, settings, chosen_sets(args))) as dispatcher:
        if args.no_token and not http_address.is_loopback(args.host):
            raise ThinkError(f"--no-token is refused on {args.host}: anyone who reaches it could read all history.")
        listener = http_address.listen(args.home, args.host, getattr(args, "port", settings.port))
        from think_tui.mcp.server.http import HttpServer

        collector.resume()
        hint = "" if args.no_token else " (`think-tui url` prints it with its token)"
        print(
            f"Serving {http_address.bare_url(listener.getsockname()[1], args.host)}{hint}", file=sys.stderr, flush=True
        )
        # uvicorn raises the signal again once it has stopped.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        HttpServer(dispatcher, listener, args.host, not args.no_token).run()
