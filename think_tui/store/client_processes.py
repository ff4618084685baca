"""The process of each client that waits for the person, so that a killed one is known to have gone.

A client holds no lock of ours, so its hook writes down its process id.
"""

from contextlib import suppress
from pathlib import Path

from think_tui import system


def remember(home: Path, session: str, process: int | None) -> None:
    """Note the process of that session's client. None forgets it."""
    path = _file(home, session)
    with suppress(OSError):
        # A hook in a sandbox may be told an id that means nothing there.
        if process is None or not system.is_running(process):
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.write_text(f"{process} {system.process_id_space()}", "utf-8")


def is_running(home: Path, session: str) -> bool | None:
    """Whether that session's client still runs. None if we cannot tell."""
    with suppress(OSError, ValueError, OverflowError):
        process, _, id_space = _file(home, session).read_text("utf-8").partition(" ")
        if id_space == system.process_id_space():
            return system.is_running(int(process))
    return None


def _file(home: Path, session: str) -> Path:
    return home / "live" / f"client-{session}"
