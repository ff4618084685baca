"""`think-tui hook`: what a client runs around each tool call."""

import json
import os
import signal
import sys
import time
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from think_tui import collector, system
from think_tui.clients.hooks import read_input, text_at
from think_tui.clients.registry import client_named, client_names
from think_tui.config.home import find_home
from think_tui.errors import ThinkError

if TYPE_CHECKING:
    from think_tui.clients.client import Client
    from think_tui.clients.hooks import HookDialect, HookEvent
    from think_tui.steering.hook import ClientConnection

# More objects than a usual run makes, so that the garbage collector never runs in one.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_ENDING_SIGNALS = {"SIGINT", "SIGTERM", "SIGHUP"}
_NO_CLIENT = (
    "This think-tui hook names no client that think-tui knows, so it holds no call and delivers no note. "
    "Run `think-tui setup CLIENT --hooks`."
)
_MOST_WARNED = 50


def run_hook(words: list[str]) -> int:
    """Answer one event. Returns 0 unless it wakes an agent: a refusal is said in the output, never by failing."""
    began = time.time() - time.process_time()
    flags = [part for word in words for part in word.split("=", word.startswith("--"))]
    given, output = dict(pairwise(flags)), _Stdout()
    home, is_waking = find_home(given.get("--home")), "--wake" in flags or "--peek" in flags
    sent = read_input(sys.stdin.buffer.readline() if "--confirm" in flags else sys.stdin.buffer.read())
    if "--event" in given:
        sent["hook_event_name"] = given["--event"]
    client = None
    try:
        if given.get("--client") not in client_names():
            _ask_for_setup(home, text_at(sent, "session_id") or "", output)
            return 0
        client = client_named(given["--client"])
        for name in _ENDING_SIGNALS & vars(signal).keys():
            signal.signal(getattr(signal, name), _give_up)
        from think_tui.steering.hook import DEFAULT_PATIENCE, ClientConnection, handle

        # A hold may last a day, so the garbage collector cannot stay off.
        collector.resume(_OBJECTS_BETWEEN_COLLECTIONS)
        patience = float(given.get("--patience", DEFAULT_PATIENCE))
        has_gone = partial(system.has_reader_gone, 1)
        connection = ClientConnection(output.say, began, patience, has_gone, partial(_read_log, home, client))
        if "--confirm" in flags:
            from think_tui.cli.hook_pipe import PluginPipe

            pipe = PluginPipe(output.say)
            connection = connection._replace(emit=pipe.say, is_cut=pipe.is_cut)
            if pipe.was_cut_at_once():
                return 0
        if is_waking:
            return _wake(home, client.hooks, sent, connection, flags)
        handle(home, client, sent, connection)
    except Exception as fault:
        if client and client.hooks and not (is_waking or output.has_spoken):
            from think_tui.steering.faults import answer_to_fault

            with suppress(OSError):
                if answer := answer_to_fault(home, client.hooks, sent, fault):
                    output.say(json.dumps(answer))
        with suppress(OSError):
            os.write(2, f"think-tui hook: {fault!s:.300}\n".encode(errors="replace"))
    return 0


def _read_log(home: Path, client: "Client", event: "HookEvent") -> None:
    from think_tui.ingest.live_log import read_up_to

    read_up_to(home, client, event)


def _ask_for_setup(home: Path, conversation: str, output: "_Stdout") -> None:
    """Tell the person to set the hooks up again, once in each conversation."""
    file = home / "hook-warnings"
    warned: list[str] = []
    with suppress(OSError, ValueError):
        warned = file.read_text("ascii").splitlines()
    line = json.dumps(conversation[:200])
    if line in warned:
        return
    output.say(json.dumps({"systemMessage": _NO_CLIENT}))
    os.write(2, f"{_NO_CLIENT}\n".encode())
    with suppress(OSError):
        file.write_text("\n".join([*warned[-_MOST_WARNED:], line]), "ascii")


def _give_up(number: int, frame: object) -> None:
    """Turn a signal into a fault. A hook that simply died would let its held call run."""
    for name in _ENDING_SIGNALS & vars(signal).keys():
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    raise ThinkError(f"Its hook was ended by {signal.Signals(number).name}. Try the call again.")


def _wake(home: Path, hooks: "HookDialect | None", sent: Any, connection: "ClientConnection", flags: list[str]) -> int:
    """Answer `--wake` or `--peek`. If a note is queued, give the client the words that wake its agent."""
    if not (hooks and (event := hooks.read(sent)) and (process := hooks.idle_process())):
        return 0
    from think_tui.steering.waking import WAKING_WORDS, has_a_note, wait_for_a_note

    waits = "--wake" in flags
    if not (
        wait_for_a_note(home, event, process, connection.patience, connection.is_cut)
        if waits
        else has_a_note(home, event)
    ):
        return 0
    if "--confirm" in flags:
        connection.emit(json.dumps(hooks.keep_going(event, WAKING_WORDS)))
        return 0
    print(WAKING_WORDS, file=sys.stderr)
    return 2


class _Stdout:
    """Our standard output, where the client reads one answer."""

    has_spoken = False

    def say(self, line: str) -> None:
        self.has_spoken = True
        # Unbuffered, so that a closed pipe fails here and not when Python exits.
        rest = (line + "\n").encode()
        while rest:
            rest = rest[os.write(1, rest) :]


def run(args: Any) -> int:
    return run_hook(["--home", str(args.home), *(["--client", args.client] if args.client else [])])
