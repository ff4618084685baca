"""`think-tui hook`: what a client runs around each tool call."""

import json
import os
import sys
import time
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from think_tui import collector

if TYPE_CHECKING:
    from pathlib import Path

    from think_tui.clients.hooks import HookDialect
    from think_tui.steering.hook import Line

# More than a usual run makes.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def run_hook(words: list[str]) -> int:
    """A fault of ours must not stop the agent, so it is 0 unless it wakes one."""
    began = time.time() - time.process_time()
    try:
        from think_tui.clients.registry import client_named, client_of_unflagged_hook
        from think_tui.config.home import find_home, home_named
        from think_tui.steering.hook import Line, handle

        # A hold may last a day.
        collector.resume(_OBJECTS_BETWEEN_COLLECTIONS)
        flags = [part for word in words for part in word.split("=", word.startswith("--"))]
        given = dict(pairwise(flags))
        sent = json.loads(sys.stdin.buffer.readline() if "--confirm" in flags else sys.stdin.buffer.read())
        if "--event" in given:
            sent["hook_event_name"] = given["--event"]
        if client := client_named(given["--client"]) if "--client" in given else client_of_unflagged_hook(sent):
            patience = float(given["--patience"]) if "--patience" in given else None
            line = Line(_say, began, patience, _has_client_gone)
            if "--confirm" in flags:
                from think_tui.cli.hook_pipe import Confirming

                pipe = Confirming(_say)
                line = Line(pipe.say, began, patience, pipe.is_cut)
                if pipe.was_cut_at_once():
                    return 0
            if "--wake" in flags or "--peek" in flags:
                return _wake(find_home(given.get("--home")), client.hooks, sent, line, flags)
            handle(home_named(given.get("--home")), client, sent, line)
    except (Exception, KeyboardInterrupt) as error:
        print(f"think-tui hook: {error!s:.300}", file=sys.stderr)
    return 0


def _wake(home: "Path", hooks: "HookDialect | None", sent: Any, line: "Line", flags: list[str]) -> int:
    if not (hooks and (event := hooks.read(sent)) and (process := hooks.idle_process())):
        return 0
    from think_tui.steering.waking import WAKING_WORDS, has_a_note, wait_for_a_note

    waits = "--wake" in flags
    if not (
        wait_for_a_note(home, event, process, line.patience or 0, line.is_cut) if waits else has_a_note(home, event)
    ):
        return 0
    if "--confirm" in flags:
        line.emit(json.dumps(hooks.keep_going(event, WAKING_WORDS)))
        return 0
    print(WAKING_WORDS, file=sys.stderr)
    return 2


def _say(line: str) -> None:
    # Unbuffered, so that a closed pipe fails here and not when Python exits.
    rest = (line + "\n").encode()
    while rest:
        rest = rest[os.write(1, rest) :]


def _has_client_gone() -> bool:
    """Whether nobody reads our output any more. Windows cannot tell."""
    if sys.platform == "win32":
        return False
    import select

    poll = select.poll()
    poll.register(1, 0)
    return any(flags & (select.POLLERR | select.POLLHUP) for _, flags in poll.poll(0))


def run(args: Any) -> int:
    return run_hook(["--home", str(args.home), *(["--client", args.client] if args.client else [])])
