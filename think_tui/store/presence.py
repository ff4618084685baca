"""Who is alive: a locked file per process, which the system frees however the process ends."""

import os
from contextlib import suppress
from pathlib import Path

from think_tui import system
from think_tui.config.home import make_folder, unwritable


class Presence:
    def __init__(self, home: Path, role: str) -> None:
        self.name = f"{role}-{os.getpid()}-{os.urandom(3).hex()}"
        self._path = home / "live" / self.name
        self._file: int | None = None
        self.renew()

    def renew(self) -> None:
        """Create and lock this process's file, unless it is still there. The home folder may have been deleted."""
        if self._file is not None and self._path.exists():
            return
        self.close()
        make_folder(self._path.parent.parent)
        make_folder(self._path.parent)
        try:
            if not system.has_file_locks():
                self._file = os.open(self._path, os.O_CREAT | os.O_WRONLY, 0o600)
            else:
                # Locked under another name first, or a probe in between would sweep it away.
                draft = self._path.with_name(f".{self.name}")
                self._file = os.open(draft, os.O_CREAT | os.O_WRONLY, 0o600)
                system.lock(self._file, waits=True)
                draft.rename(self._path)
        except OSError as error:
            raise unwritable(self._path.parent, error) from error

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None
            with suppress(OSError):
                self._path.unlink()


def is_alive(home: Path, name: str | None) -> bool:
    """Whether that process still runs. The file of one that does not is removed."""
    if not name:
        return False
    path = home / "live" / name
    try:
        if system.has_file_locks():
            with path.open("rb") as file:
                system.lock(file.fileno(), is_shared=True)
        path.unlink()
    except BlockingIOError:
        return True
    except PermissionError:
        # Windows refuses to delete a file that a process has open.
        return not system.has_file_locks()
    except OSError:
        return False
    return False


def alive(home: Path, role: str) -> list[str]:
    return [path.name for path in (home / "live").glob(f"{role}-*") if is_alive(home, path.name)]


def is_watched(home: Path) -> bool:
    return bool(alive(home, "ui"))
