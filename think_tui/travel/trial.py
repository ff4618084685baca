"""Running a command once, to learn whether the files at a point pass."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from think_tui import system
from think_tui.errors import ThinkError

_SKIP = 125
_TAIL_BYTES = 1 << 16
_POLL_SECONDS = 0.05


class Cancelled(ThinkError):
    """The person stopped the work."""


class Trial(NamedTuple):
    """How a run ended, and the end of its output. It has no `code` if it ran out of time."""

    code: int | None
    output: str = ""

    @property
    def outcome(self) -> Literal["passes", "fails", "cannot be tested", "ran out of time", "stops the search"]:
        """What the exit code means to `git bisect run`."""
        if self.code is None:
            return "ran out of time"
        if self.code in (0, _SKIP):
            return "cannot be tested" if self.code else "passes"
        return "fails" if 0 < self.code < 128 else "stops the search"


def in_a_shell(line: str) -> list[str]:
    """The words that run a line as an agent's shell would. A pipe in it hides no failure."""
    if bash := shutil.which("bash"):
        return [bash, "-o", "pipefail", "-c", line]
    return ["cmd", "/c", line] if system.is_windows() else ["sh", "-c", line]


def run_trial(
    words: Sequence[str],
    folder: str,
    more: Mapping[str, str],
    seconds: float,
    is_stopped: Callable[[], bool],
    note_process: Callable[[int], None] = lambda process: None,
) -> Trial:
    """Run a command with `more` variables. However it ends, no process of its group is left running.

    `note_process` is given its id as it starts, and 0 once it has ended.
    """
    if not os.path.isdir(folder):
        return Trial(_SKIP, f"There is no folder {folder} at this point.")
    kept = {
        name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    # Python knows its cached code by a file's size and second, which two runs may share.
    environment = kept | {"PWD": folder, "PYTHONDONTWRITEBYTECODE": "1", **more}
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            return Trial(127, f"{words[0]}: {error.strerror}")
        try:
            note_process(process.pid)
            code = _wait(process, time.monotonic() + seconds, is_stopped)
        finally:
            system.end_group(process.pid)
            process.wait()
            note_process(0)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return Trial(code, output.read().decode(errors="replace"))


def _wait(process: subprocess.Popen[bytes], deadline: float, is_stopped: Callable[[], bool]) -> int | None:
    while time.monotonic() < deadline:
        if is_stopped():
            raise Cancelled("The bisect was stopped.")
        with suppress(subprocess.TimeoutExpired):
            return process.wait(_POLL_SECONDS)
    return None
