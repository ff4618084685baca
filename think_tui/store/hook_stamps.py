"""What is known of each client's hooks, kept as empty files in the home folder so that the hook needs no store."""

import os
from contextlib import suppress
from pathlib import Path


def _file(home: Path, client: str, suffix: str = "") -> Path:
    return home / f"hook-{client}{suffix}"


def _time_of(file: Path) -> float | None:
    with suppress(OSError):
        return os.stat(file).st_mtime
    return None


def are_in_force(home: Path, client: str) -> bool:
    """Whether the client is taken to run our hook: it has, or `setup` installed it where no trust is asked for."""
    return _file(home, client).exists()


def installed_at(home: Path, client: str) -> float | None:
    """The time from which every call of that client should have reached our store, or None if none should."""
    return _time_of(_file(home, client, ".installed")) or _time_of(_file(home, client))


def last_run(home: Path, client: str) -> float | None:
    """When the client last ran the hook as it is installed now."""
    return _time_of(_file(home, client, ".ran"))


def note_run(home: Path, client: str) -> None:
    if not are_in_force(home, client):
        _file(home, client).touch(0o600)
    # A home that has become read-only must not keep the hook from its gate.
    with suppress(OSError):
        _file(home, client, ".ran").touch(0o600)


def note_setup(home: Path, client: str, is_changed: bool, needs_trust: bool) -> None:
    if is_changed:
        clear(home, client)
    if installed_at(home, client) is None:
        _file(home, client, ".installed").touch(0o600)
    if not (needs_trust or are_in_force(home, client)):
        _file(home, client).touch(0o600)


def note_new_store(home: Path) -> None:
    """What the hooks saw before is in a store that has gone, so a call of that time was not missed."""
    for file in home.glob("hook-*.ran"):
        file.with_suffix(".installed").touch(0o600)


def clear(home: Path, client: str) -> None:
    for suffix in ("", ".installed", ".ran"):
        _file(home, client, suffix).unlink(missing_ok=True)
