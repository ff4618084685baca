"""`think-tui demo`: the UI, and a scripted agent that calls it over real MCP."""

import shutil
import sys
import tempfile
import threading
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from textual.message_pump import MessagePump

from think_tui.cli.watch import watch
from think_tui.config import http_address
from think_tui.config.loading import load_settings
from think_tui.errors import ThinkError
from think_tui.ui.keys import Keymap


def run(args: Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ThinkError("The demo needs a terminal.")
    # The scripted agents work in a made-up project, which the board would otherwise leave out.
    settings = replace(load_settings(args.home), all_projects=True)
    key = Keymap(settings.keys).label
    finding = f"A test has broken: {key('bisect')} finds the call that did it. " if shutil.which("git") else ""
    closing_words = (
        f"That was the demo. {finding}{key('older_session')} goes back to the earlier sessions, where {key('changes')} "
        f"shows the changes, {key('winning')} the winning path and {key('playback')} a playback."
    )
    with tempfile.TemporaryDirectory(prefix="think-tui-demo-", ignore_cleanup_errors=True) as folder:
        home = Path(folder)

        def play(port: int, say: Callable[[str], None], is_busy: Callable[[], bool]) -> None:
            from think_tui.cli.demo_agent import play_quietly

            if play_quietly(home, settings, http_address.full_url(home, port), args.delay, is_busy):
                say(closing_words)

        def start_agent(port: int, say: Callable[[str], None]) -> None:
            app = MessagePump().app
            # The held call waits for as long as the person has a dialog open.
            threading.Thread(
                target=play, args=(port, say, lambda: len(app.screen_stack) > 1), name="demo", daemon=True
            ).start()

        return watch(home, replace(settings, follow=False), "all", getattr(args, "port", 0), agent=start_agent)
