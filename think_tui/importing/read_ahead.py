"""A second process that parses and masks the next logs while this one writes. It never opens the store.

Whatever it fails to hand over is read here instead, so every fault is met and told as it would be without it.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import NamedTuple

from think_tui import collector
from think_tui.clients.reader import Origin
from think_tui.following import read_only
from think_tui.following.log_file import IMPORT_BATCH_RECORDS, Batch, Transcript
from think_tui.following.preparation import prepare
from think_tui.store.log_progress import Cursor

OBJECTS_BETWEEN_COLLECTIONS = 20_000
_BATCHES_AHEAD = 4


class _Message(NamedTuple):
    """A batch of the file at that `place` or, with none, its end. With no `origin` the worker gave the file up."""

    place: int
    origin: Origin | None = None
    batch: Batch | None = None


class ReadAhead:
    """Ask for the files in the order given. Any may be left out, or left half read."""

    def __init__(self, paths: list[Path]) -> None:
        self._places = {path: place for place, path in enumerate(paths)}
        # Our own search path, and not the folder that we run in, which may hold anyone's modules.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import work; work()"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self.process.stdin and self.process.stdout
        self._pipe = self.process.stdout
        with suppress(OSError), self.process.stdin as requests:
            pickle.dump(paths, requests)

    def close(self) -> None:
        self.process.kill()
        self._pipe.close()
        self.process.wait()

    def batches(self, transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
        """As the transcript's own: write each before taking the next."""
        for _, origin, batch in self._messages(transcript.path):
            if origin != transcript.origin:
                break
            if batch is None:
                return
            batch.cursor = batch.cursor._replace(position=cursor.position)
            yield batch
            cursor = batch.cursor
        yield from transcript.batches(cursor, most=IMPORT_BATCH_RECORDS)

    def _messages(self, path: Path) -> Iterator[_Message]:
        if (place := self._places.pop(path, None)) is None:
            return
        try:
            while (message := pickle.load(self._pipe)).place <= place:
                if message.place == place:
                    yield message
        except (EOFError, pickle.UnpicklingError):
            self._places.clear()


def work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    collector.resume(OBJECTS_BETWEEN_COLLECTIONS)
    ready: Queue[bytes] = Queue(_BATCHES_AHEAD)
    Thread(target=_send, args=(ready,), daemon=True).start()
    for place, path in enumerate(pickle.load(sys.stdin.buffer)):
        try:
            for message in _read(place, path):
                ready.put(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
        except Exception:
            ready.put(pickle.dumps(_Message(place)))
    ready.join()


def _send(ready: "Queue[bytes]") -> None:
    try:
        while True:
            sys.stdout.buffer.write(ready.get())
            sys.stdout.buffer.flush()
            ready.task_done()
    finally:
        # The pipe breaks when the import ends, even by `kill -9`.
        os._exit(0)


def _read(place: int, path: Path) -> Iterator[_Message]:
    transcript = None if read_only.is_database(path) else Transcript.recognise(path)
    if transcript is None or transcript.is_document or transcript.origin.is_internal:
        yield _Message(place)
        return
    for batch in transcript.batches(Cursor(), most=IMPORT_BATCH_RECORDS):
        prepare(batch.memo, (entry for entry, _ in batch.entries))
        yield _Message(place, transcript.origin, batch)
    yield _Message(place, transcript.origin)
