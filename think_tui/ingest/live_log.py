"""Reading an agent's log up to the call that its hook stands before, with no UI running."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path

from think_tui.clients.client import Client
from think_tui.clients.hooks import HookEvent
from think_tui.clients.log_tail import LogTail
from think_tui.config.loading import load_settings
from think_tui.errors import Refusal
from think_tui.ingest.new_logs import NewLogs
from think_tui.ingest.transcript import Transcript
from think_tui.store.repository import SessionRepository

_LONGEST_SECONDS = 10
_RECENT_SECONDS = 3600


def read_up_to(home: Path, client: Client, event: HookEvent) -> None:
    """Store what is new in the log of the event's agent. A very long backlog is left to the next calls."""
    settings, reader, deadline = load_settings(home), client.log_reader(), time.monotonic() + _LONGEST_SECONDS
    if not (settings.follow and reader and (hooks := client.hooks)):
        return
    LogTail(hooks, event).await_call()
    with closing(SessionRepository(home, lean=True)) as repository, suppress(Refusal, OSError):
        logs = [each for each in dict.fromkeys([event.log or "", *hooks.logs_of(event)]) if os.path.isfile(each)]
        for transcript in filter(None, (Transcript.recognise(Path(each), [reader]) for each in logs)):
            transcript.origin = transcript.origin._replace(directory=transcript.origin.directory or event.directory)
            while transcript.catch_up(repository, settings) and time.monotonic() < deadline:
                pass
        if not logs and event.directory:
            found = NewLogs(repository, settings, Path(event.directory), time.time() - _RECENT_SECONDS)
            with closing(found.read()) as reading:
                next((each for each in reading if time.monotonic() > deadline), None)
