"""All that differs between Linux, macOS and Windows. The hook loads this, so it imports little.

Every branch goes by `NAME`, which a test may set.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

NAME = sys.platform


def is_windows() -> bool:
    return NAME == "win32"


def choose(*, linux: T, macos: T, windows: T) -> T:
    """The value for this system. Any other Unix counts as Linux."""
    return windows if is_windows() else macos if NAME == "darwin" else linux


def application_data() -> Path:
    variable, usual = choose(
        linux=("XDG_CONFIG_HOME", "~/.config"),
        macos=("", "~/Library/Application Support"),
        windows=("APPDATA", "~/AppData/Roaming"),
    )
    return Path(os.environ.get(variable) or os.path.expanduser(usual))


def comparable(name: str) -> str:
    """A form that is the same for two spellings of one file's name. macOS and Windows ignore case, and macOS form."""
    if not choose(linux=False, macos=True, windows=True):
        return name
    if NAME == "darwin" and not name.isascii():
        import unicodedata

        name = unicodedata.normalize("NFC", name)
    return name.casefold()


def real_path(path: str | os.PathLike[str]) -> str:
    """The path with no link in it, and spelled as on disk. On Windows, `realpath` sees to both."""
    real = os.path.realpath(path)
    if NAME != "darwin":
        return real
    spelled = os.sep
    for name in filter(None, real.split(os.sep)):
        with suppress(OSError, ValueError):
            if name not in (present := os.listdir(spelled)):
                name = next((each for each in present if comparable(each) == comparable(name)), name)
        spelled = os.path.join(spelled, name)
    return spelled


def path_of_uri(path: str) -> Path:
    """The file that the decoded path of a `file:` URI names. On Windows it has a slash before the drive."""
    return Path(path.removeprefix("/") if is_windows() else path)


def has_file_locks() -> bool:
    """Windows has no `flock`. It refuses to delete an open file, which serves in its place."""
    return not is_windows()


def lock(descriptor: int, *, is_shared: bool = False, waits: bool = False) -> None:
    """Lock an open file until it is closed. Raises BlockingIOError if another process has it."""
    import fcntl

    fcntl.flock(descriptor, (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | (0 if waits else fcntl.LOCK_NB))


def can_poll_pipes() -> bool:
    return not is_windows()


def has_reader_gone(descriptor: int) -> bool:
    """Whether nobody reads that pipe any more. Windows cannot tell."""
    if not can_poll_pipes():
        return False
    import select

    poll = select.poll()
    # macOS reports nothing, not even a hang-up, of a descriptor that is registered for no event.
    poll.register(descriptor, select.POLLOUT)
    return any(flags & (select.POLLERR | select.POLLHUP) for _, flags in poll.poll(0))


def is_running(process: int) -> bool | None:
    """Whether there is such a process. None on Windows, where any signal would end it."""
    if is_windows():
        return None
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def process_id_space() -> str:
    """Where our process ids hold. A container that shares the home folder has its own."""
    with suppress(OSError):
        return os.readlink("/proc/self/ns/pid")
    return NAME


def end_group(leader: int) -> None:
    """Kill a process that was started in a session of its own, and all that it has started."""
    import signal
    import subprocess

    with suppress(OSError):
        if is_windows():
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True, check=False)
        else:
            os.killpg(leader, signal.SIGKILL)


def sync_disks() -> None:
    """Wait until all that has been written is on disk. Windows has no such call."""
    if not is_windows():
        os.sync()


def lower_priority() -> None:
    if not is_windows():
        os.nice(5)
