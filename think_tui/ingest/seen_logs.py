"""Which logs have nothing more for the store, kept in `cache/`. Whatever is wrong with the file only empties it."""

import hashlib
import json
import os
from contextlib import suppress

from think_tui.config.home import make_folder, write_atomically
from think_tui.errors import StoreError
from think_tui.ingest.scope import Scope
from think_tui.store import events
from think_tui.store.database import Database
from think_tui.version import __version__


class SeenLogs:
    """The stamp that each log had, by its path, when it was read to its end or found to be outside the scope.

    The file names the store's last event, and counts only for a store that has that event.
    """

    def __init__(self, db: Database, scope: Scope) -> None:
        self._db = db
        name = hashlib.blake2b(os.fsencode(scope.name), digest_size=16).hexdigest()
        self._path = db.home / "cache" / f"logs-{name}.json"
        # An import that is discarded takes its cursors with it, and another version may read other logs.
        self._conditions = [__version__, scope.extent, events.last_deletion(db)]
        self.stamps = self._load()

    def save(self) -> None:
        with suppress(OSError, StoreError):
            head = events.head(self._db)
            kept = [self._conditions, head, events.fingerprint(self._db, head), self.stamps]
            make_folder(self._path.parent)
            write_atomically(self._path, json.dumps(kept).encode())

    def _load(self) -> dict[str, str]:
        with suppress(OSError, ValueError, TypeError, OverflowError, RecursionError):
            conditions, head, fingerprint, stamps = json.loads(self._path.read_bytes())
            if conditions == self._conditions and fingerprint == events.fingerprint(self._db, int(head)):
                return dict(stamps)
        return {}
