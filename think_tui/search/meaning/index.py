"""The vectors of the store's thoughts, notes and dead ends: kept current by a thread of their own, and searched."""

import time
from collections import deque
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING, NamedTuple

from think_tui.errors import ThinkError
from think_tui.search.meaning.model_files import ModelFiles
from think_tui.store import steps, vectors
from think_tui.store.database import Database

if TYPE_CHECKING:
    from think_tui.search.meaning.embedder import Embedder
    from think_tui.search.meaning.matrix import Matrix

# This many rows are stored in one transaction, and a newer row waits for no more.
_AT_ONCE = 32
_CHECKED_AT_ONCE = 2000
_SECONDS_BETWEEN_SWEEPS = 30


class Wanted(NamedTuple):
    """Which rows a search by meaning may find. With no `sessions` given, those of any session."""

    sessions: Collection[str] | None
    kinds: Collection[str]
    least_similar: float
    since: float = float("-inf")
    until: float = float("inf")


class MeaningIndex:
    """`left` is how many rows are known to wait for their vectors. `fault` says why the last update stopped."""

    def __init__(self, home: Path, files: ModelFiles) -> None:
        self.left = 0
        self.fault = ""
        self._home, self._files = home, files
        self._loaded: tuple[Embedder, Matrix] | None = None
        self._lock = Lock()
        self._thread: Thread | None = None
        self._is_asked = self._is_closed = False
        self._has_the_new = Event()
        self._newest = 0
        self._next_sweep = 0.0

    @property
    def is_working(self) -> bool:
        return self._thread is not None

    @property
    def size(self) -> int:
        """A number that grows whenever a search may find more."""
        return self._loaded[1].last_id if self._loaded else -1

    def update(self, wait_seconds: float = 0) -> None:
        """Have the rows that lack vectors indexed, newest first. It waits only for those that are new."""
        with self._lock:
            self._is_asked = True
            self._has_the_new.clear()
            if self._thread is None:
                self._thread = Thread(target=self._work, name="meaning", daemon=True)
                self._thread.start()
        self._has_the_new.wait(wait_seconds)

    def close(self) -> None:
        self._is_closed = True
        if thread := self._thread:
            thread.join()

    def nearest(self, db: Database, text: str, wanted: Wanted, most: int) -> dict[int, float]:
        """Return the ids of the rows that mean most nearly the same, best first, each with its similarity up to 1."""
        if self._loaded is None:
            return {}
        embedder, matrix = self._loaded
        ids, similar = matrix.nearest(embedder.vectors(text)[0], wanted.sessions, wanted.least_similar)
        found: dict[int, float] = {}
        start, count = 0, 8 * most
        while start < len(ids) and len(found) < most:
            part = ids[start : start + count].tolist()
            rows = vectors.rows_of(db, part, wanted.kinds, wanted.since, wanted.until)
            for vector, similarity in zip(part, similar[start : start + count].tolist(), strict=True):
                if vector in rows and len(found) < most:
                    found.setdefault(rows[vector], min(1.0, similarity))
            start, count = start + count, _CHECKED_AT_ONCE
        return found

    def _work(self) -> None:
        try:
            with closing(Database(self._home)) as db:
                self.fault = ""
                self._index_all(db)
        # Whatever ends the thread, such as a broken install, those who wait for it must hear.
        except Exception as error:
            self.fault = str(error) if isinstance(error, ThinkError) else f"Search by meaning failed: {error!r}"
            self._newest = 0
            with self._lock:
                self._thread = None
                self._has_the_new.set()

    def _index_all(self, db: Database) -> None:
        from think_tui.search.meaning.embedder import Embedder
        from think_tui.search.meaning.matrix import Matrix

        if self._loaded is None:
            embedder = Embedder(self._files)
            self._loaded = embedder, Matrix(embedder.size)
        embedder, matrix = self._loaded
        waiting: deque[int] = deque()
        # How many of those were there before the last `update`. They come last, and nobody waits for them.
        older = 0
        while True:
            if self._is_asked:
                self._is_asked, older = False, len(waiting)
                waiting.extendleft(self._new_rows(db, embedder.name))
            elif not waiting and time.monotonic() > self._next_sweep:
                # A row that was rebuilt or rewritten keeps its old id.
                self._next_sweep = time.monotonic() + _SECONDS_BETWEEN_SWEEPS
                waiting.extendleft(vectors.lacking(db, embedder.name))
            self.left = len(waiting)
            self._read(db, embedder.name, matrix)
            count = min(_AT_ONCE, len(waiting) - older or older)
            self._index(db, embedder, [waiting.popleft() for _ in range(count)])
            self._read(db, embedder.name, matrix)
            self.left, older = len(waiting), min(older, len(waiting))
            with self._lock:
                if len(waiting) == older and not self._is_asked:
                    self._has_the_new.set()
                if self._is_closed or not (waiting or self._is_asked or time.monotonic() > self._next_sweep):
                    self._thread = None
                    return

    def _new_rows(self, db: Database, model: str) -> list[int]:
        after, self._newest = self._newest, steps.last_id(db)
        return vectors.lacking(db, model, after)

    def _index(self, db: Database, embedder: "Embedder", ids: list[int]) -> None:
        from think_tui.search.meaning.matrix import packed

        # Another process may have done some meanwhile.
        rows = steps.fetch(db, [each for each in ids if not vectors.has(db, each, embedder.name)])
        if made := [(row, packed(embedder.vectors(steps.text_of(db, row, redact=False)))) for row in rows]:
            vectors.put(db, embedder.name, made)

    def _read(self, db: Database, model: str, matrix: "Matrix") -> None:
        while not self._is_closed and (rows := vectors.after(db, model, matrix.last_id)):
            matrix.add(rows)
