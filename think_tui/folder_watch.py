"""Watching folders for changed files. The system may report nothing, so a listener must also poll."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Not opening and closing, which our own reading causes.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]


class FolderWatch(events.FileSystemEventHandler):
    """Calls `changed` from another thread, with a changed path and whether it is new."""

    def __init__(self, changed: Callable[[str, bool], object]) -> None:
        self._changed = changed
        self._watches: dict[Path, ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def watch_only(self, folders: Collection[Path]) -> bool:
        """Watch these folders and no others, without subfolders. Returns whether any was not watched before."""
        # A watch ends with its folder, even if another of that name is made.
        running = {each.watch for each in self._observer.emitters if each.is_alive()}
        for folder, watch in list(self._watches.items()):
            if folder not in folders or watch not in running:
                self._observer.unschedule(self._watches.pop(folder))
        before = len(self._watches)
        for folder in folders:
            if folder not in self._watches:
                # It is not there, or the system has no watches left.
                with suppress(OSError):
                    watch = self._observer.schedule(self, folder, event_filter=_WANTED, follow_symlink=True)
                    self._watches[folder] = watch
        return len(self._watches) > before

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._changed(os.fsdecode(event.dest_path or event.src_path), event.event_type != events.EVENT_TYPE_MODIFIED)

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
