"""Running the git program, on a store of ours or to read the user's repository."""

import os
import subprocess
import time
from collections.abc import Iterable

from think_tui.errors import SnapshotError

# Ours ignores the user's settings, which could convert, hide or sign what we store.
_OF_THE_USER = ("HOME", "XDG_CONFIG_HOME")
_PRIVATE = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C"}


class OutOfTime(SnapshotError):
    """The work would have kept an agent waiting for too long."""

    def __init__(self) -> None:
        super().__init__("it would have taken too long")


class Git:
    """Runs git in `folder`. Past the `deadline`, a monotonic time, a run is ended and raises `OutOfTime`."""

    def __init__(self, folder: str, environment: dict[str, str], deadline: float | None = None) -> None:
        self.folder = folder
        self._deadline = deadline
        self._environment = environment

    @classmethod
    def private(
        cls, store: str, worktree: str | None = None, index: str | None = None, deadline: float | None = None
    ) -> "Git":
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", *_OF_THE_USER))}
        places = {"GIT_DIR": store, "GIT_WORK_TREE": worktree, "GIT_INDEX_FILE": index}
        given = {name: value for name, value in places.items() if value}
        return cls(worktree or store, kept | _PRIVATE | given, deadline)

    @classmethod
    def of_the_user(cls, worktree: str, deadline: float | None = None) -> "Git":
        """A git for reading the user's repository. It refreshes no index and starts no file monitor."""
        kept = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name[:10] == "GIT_CONFIG"}
        return cls(worktree, kept | {"GIT_OPTIONAL_LOCKS": "0", "GIT_CONFIG_PARAMETERS": "'core.fsmonitor='"}, deadline)

    def also_read(self, store: str) -> None:
        """Let it read the objects of a second store."""
        objects = os.path.join(store, "objects").replace("\\", "\\\\").replace('"', '\\"')
        self._environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{objects}"'

    def run(self, *words: str, feed: bytes = b"", codes: tuple[int, ...] = (0,)) -> bytes:
        """Return what git prints. An exit code that is not among `codes` raises `SnapshotError`."""
        seconds = None if self._deadline is None else self._deadline - time.monotonic()
        try:
            ran = subprocess.run(
                ("git", *words),
                input=feed,
                cwd=self.folder,
                env=self._environment,
                capture_output=True,
                timeout=seconds,
                # Outside a hook, a Ctrl-C must not cut git short while it puts files back.
                start_new_session=seconds is None,
            )
        except subprocess.TimeoutExpired:
            raise OutOfTime from None
        except FileNotFoundError as error:
            cause = "git is not installed" if error.filename != self.folder else f"{self.folder} is gone"
            raise SnapshotError(cause) from None
        if ran.returncode not in codes:
            said = ran.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise SnapshotError(f"git failed: {said[:300] or f'exit code {ran.returncode}'}")
        return ran.stdout

    def line(self, *words: str, feed: bytes = b"", codes: tuple[int, ...] = (0,)) -> str:
        return os.fsdecode(self.run(*words, feed=feed, codes=codes)).removesuffix("\n")

    def paths(self, command: str, *words: str) -> list[str]:
        return os.fsdecode(self.run(command, "-z", *words)).split("\0")[:-1]

    def drop_from_index(self, paths: Iterable[str]) -> None:
        self.run("update-index", "--force-remove", "-z", "--stdin", feed=as_input(paths))


def as_input(paths: Iterable[str]) -> bytes:
    """The paths as git reads them with `-z --stdin`."""
    return os.fsencode("".join(f"{each}\0" for each in paths))
