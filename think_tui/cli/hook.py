"""`think-tui hook`: what a client runs around each tool call."""

import json
import os
import sys
from typing import Any


def run_hook(words: list[str]) -> int:
    """Always 0: a fault of ours must not stop the agent."""
    try:
        from think_tui.config.home import find_home
        from think_tui.steering.hook import handle

        flags = [part for word in words for part in word.split("=", word.startswith("--"))]
        home = find_home(flags[flags.index("--home") + 1] if "--home" in flags else None)
        handle(home, json.loads(sys.stdin.buffer.read()), _say)
    except (Exception, KeyboardInterrupt) as error:
        print(f"think-tui hook: {error!s:.300}", file=sys.stderr)
    return 0


def _say(line: str) -> None:
    # Unbuffered, so that a closed pipe fails here and not when Python exits.
    rest = (line + "\n").encode()
    while rest:
        rest = rest[os.write(1, rest) :]


def run(args: Any) -> int:
    return run_hook(["--home", str(args.home)])
