"""`think-tui serve`: the server with no UI."""

import gc
import signal
import sys
from argparse import Namespace
from contextlib import closing

from think_tui.cli.parser import chosen_sets
from think_tui.config.loading import load_settings
from think_tui.errors import ThinkError
from think_tui.tools.sets import tool_names


def run(args: Namespace) -> int:
    # Collecting while the SDK is imported finds nothing, and delays the first reply.
    gc.disable()
    from think_tui.tools.dispatcher import Dispatcher

    settings = load_settings(args.home)
    with closing(Dispatcher(args.home, settings, tool_names(chosen_sets(args)))) as dispatcher:
        if not args.http:
            from think_tui.server.stdio import serve_stdio

            if sys.stdin.isatty():
                print("Serving MCP on stdio, for a client to start. `think-tui setup` registers it.", file=sys.stderr)
            serve_stdio(dispatcher)
            return 0
        from think_tui.config import http_address

        if args.no_token and not http_address.is_loopback(args.host):
            raise ThinkError(f"--no-token is refused on {args.host}: anyone who reaches it could read all history.")
        listener = http_address.listen(args.home, args.host, getattr(args, "port", settings.port))
        from think_tui.server.http import HttpServer

        gc.freeze()
        gc.enable()
        hint = "" if args.no_token else " (`think-tui url` prints it with its token)"
        print(
            f"Serving {http_address.bare_url(listener.getsockname()[1], args.host)}{hint}", file=sys.stderr, flush=True
        )
        # uvicorn raises the signal again once it has stopped.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        HttpServer(dispatcher, listener, args.host, not args.no_token).run()
    return 0
