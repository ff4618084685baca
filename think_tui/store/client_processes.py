"""The process of each client that waits for the person, so that a killed one is known to have gone.

A client holds no lock of ours, so its hook writes down its process id.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path


def remember(home: Path, session: str, process: int | None) -> None:
    """Note the process of that session's client. None forgets it."""
    path = _file(home, session)
    with suppress(OSError):
        # A hook in a sandbox may be told an id that means nothing there.
        if process is None or sys.platform == "win32" or not exists(process):
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.write_text(f"{process} {_id_space()}", "utf-8")


def is_running(home: Path, session: str) -> bool | None:
    """Whether that session's client still runs. None if we cannot tell."""
    with suppress(OSError, ValueError, OverflowError):
        process, _, id_space = _file(home, session).read_text("utf-8").partition(" ")
        if id_space == _id_space():
            return exists(int(process))
    return None


def exists(process: int) -> bool:
    if sys.platform == "win32":
        # There, any signal would end the process.
        return True
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _file(home: Path, session: str) -> Path:
    return home / "live" / f"client-{session}"


def _id_space() -> str:
    """Where our process ids hold. A container that shares the home folder has its own."""
    with suppress(OSError):
        return os.readlink("/proc/self/ns/pid")
    return sys.platform
