"""A call's full output. It is not stored, so it is read from the client's log for as long as that exists."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from think_tui.clients.entries import Result
from think_tui.clients.registry import log_readers
from think_tui.errors import Refusal
from think_tui.ingest.atif.reading import output_in
from think_tui.ingest.databases import LogDatabase
from think_tui.ingest.fitting import safe
from think_tui.ingest.transcript import Transcript
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.store import log_progress
from think_tui.store.database import Database
from think_tui.text.json import Json

_MOST_CHARS = 100_000
_MOST_RECORDS = 3000


def output_of(db: Database, session: Session, step: Step) -> str | None:
    if (place := log_progress.key_of_call(db, session.id, step.call.id)) is None:
        return None
    key, offset = place
    readers = [each for each in log_readers() if each.client == session.client]
    for name in log_progress.paths_of(db, session.id):
        with suppress(OSError, Refusal):
            if database := LogDatabase.of_transcript(name, readers):
                if (found := database.output(key)) is not None:
                    return safe(found, _MOST_CHARS)
            elif transcript := Transcript.recognise(Path(name), readers):
                # A reader may need what came before the call in order to know its result.
                for start in dict.fromkeys((offset, 0)):
                    if (found := _find(transcript, start, key)) is not None:
                        return safe(found, _MOST_CHARS)
            elif (found := output_in(Path(name), key)) is not None:
                return safe(found, _MOST_CHARS)
    return None


def _find(transcript: Transcript, start: int, key: str) -> str | None:
    memory: Json = {}
    for record in islice(transcript.records(start), _MOST_RECORDS):
        if isinstance(record.value, dict):
            for entry in transcript.reader.entries(record.value, memory) or ():
                if isinstance(entry, Result) and entry.key == key:
                    return entry.output
    return None
