"""`think-tui replay`."""

import os
import sys
import time
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from think_tui.config.loading import load_settings
from think_tui.errors import StoreError, ThinkError
from think_tui.ingest import recordings
from think_tui.ingest.importer import reading
from think_tui.mcp.calls.callers import Caller
from think_tui.mcp.tools.dispatcher import Dispatcher
from think_tui.text.display import counted, listed, one_line


def run(args: Namespace) -> None:
    path = Path(args.file)
    with reading(path):
        recordings.check_recording(path)
    written: dict[str, None] = {}
    accepted = refused = 0
    with closing(Dispatcher(args.home, load_settings(args.home), "all")) as dispatcher:
        caller = Caller(dispatcher.process.name, "replay", os.getcwd(), isolated=True)
        for call in recordings.read_calls(path):
            time.sleep(args.delay if accepted or refused else 0)
            try:
                reply = dispatcher.call(call.tool, call.arguments, caller)
                while reply.get("paused"):
                    reply = dispatcher.call("ask_human", {"session": reply["session"]}, caller)
            except StoreError:
                raise
            except ThinkError as error:
                refused += 1
                print(f"think-tui: line {call.line} was refused: {one_line(str(error))}", file=sys.stderr)
            else:
                accepted += 1
                written |= dict.fromkeys(caller.sessions[:1])
    if not accepted:
        raise ThinkError(f"Every call in {path} was refused.")
    print(
        f"Replayed {counted(accepted, 'call')} into {listed(written, 20)}" + (f"; {refused} refused" if refused else "")
    )
