"""`think-tui demo`: the UI, and a scripted agent that calls it over real MCP."""

import sys
import tempfile
import threading
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from think_tui.cli.watch import watch
from think_tui.config import http_address
from think_tui.config.loading import load_settings
from think_tui.errors import ThinkError
from think_tui.ui.keys import Keymap


def run(args: Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ThinkError("The demo needs a terminal.")
    settings = load_settings(args.home)
    key = Keymap(settings.keys).label
    closing_words = f"That was the demo. Try {key('winning')} for the winning path, or {key('playback')} for playback."
    with tempfile.TemporaryDirectory(prefix="think-tui-demo-", ignore_cleanup_errors=True) as folder:
        home = Path(folder)

        def play(port: int, say: Callable[[str], None]) -> None:
            from think_tui.cli.demo_agent import play_quietly

            if play_quietly(home, http_address.full_url(home, port), args.delay):
                say(closing_words)

        def start_agent(port: int, say: Callable[[str], None]) -> None:
            threading.Thread(target=play, args=(port, say), name="demo", daemon=True).start()

        return watch(home, settings, "all", getattr(args, "port", 0), follow=False, agent=start_agent)
