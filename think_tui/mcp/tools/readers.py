"""Connections of their own for long reads, which run on other threads while the server answers its other callers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from think_tui.errors import StoreError
from think_tui.store.repository import SessionRepository


class ReaderPool:
    """Lends out connections. The last one used is kept with its projections, as the next read often needs them."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._lock = Lock()
        self._idle: SessionRepository | None = None

    @contextmanager
    def borrowed(self) -> Iterator[SessionRepository]:
        reader = self._take()
        try:
            yield reader
        finally:
            if spare := self._swap(reader):
                spare.close()

    def close(self) -> None:
        if idle := self._swap(None):
            idle.close()

    def _take(self) -> SessionRepository:
        if idle := self._swap(None):
            try:
                idle.db.check_in_place()
                return idle
            except StoreError:
                idle.close()
        return SessionRepository(self._home)

    def _swap(self, reader: SessionRepository | None) -> SessionRepository | None:
        with self._lock:
            idle, self._idle = self._idle, reader
        return idle
