"""`think-tui demo`: the UI, and a scripted agent that calls it over real MCP."""

import sys
import tempfile
import threading
from argparse import Namespace
from pathlib import Path

from think_tui.cli.watch import watch
from think_tui.domain.errors import ThinkError
from think_tui.services import address
from think_tui.services.config import load_settings


def run(args: Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ThinkError("The demo needs a terminal.")
    with tempfile.TemporaryDirectory(prefix="think-tui-demo-", ignore_cleanup_errors=True) as folder:
        home = Path(folder)

        def play(port: int) -> None:
            from think_tui.cli.demo_agent import play_quietly

            play_quietly(home, address.full_url(home, port), args.delay)

        def start_agent(port: int) -> None:
            threading.Thread(target=play, args=(port,), name="demo", daemon=True).start()

        return watch(home, load_settings(args.home), "all", getattr(args, "port", 0), follow=False, agent=start_agent)
