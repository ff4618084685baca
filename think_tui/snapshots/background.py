"""The work on snapshots that no agent should wait for. It runs as `python -m`, with a home, a work tree and a job."""

import sys
from contextlib import closing, suppress
from pathlib import Path

from think_tui import system
from think_tui.config.loading import load_settings
from think_tui.errors import ThinkError
from think_tui.snapshots import upkeep
from think_tui.snapshots.capture import Budget
from think_tui.snapshots.git import Git
from think_tui.snapshots.journal import Journal, lock
from think_tui.snapshots.places import SnapshotPlace, place_for
from think_tui.snapshots.recording import take

_PATIENCE_SECONDS = 30


def main(home: Path, worktree: str, job: str, *words: str) -> None:
    place = place_for(home, worktree)
    if job == "guard":
        from think_tui.snapshots.borrowing import guard

        guard(place, *words)
        return
    with suppress(ThinkError), lock(place.file("background"), 1):
        if job == "catch-up":
            _catch_up(place, load_settings(home).snapshots.max_mb * 1e6)
        upkeep.prune(home, load_settings(home).snapshots, place)


def _catch_up(place: SnapshotPlace, cap: float) -> None:
    """Store the files, so that the next snapshot is quick. It is none itself: the agent may be editing."""
    sign = Path(place.file("catching-up"))
    sign.touch()
    try:
        with lock(place.file("lock"), _PATIENCE_SECONDS), closing(Journal(place)) as journal:
            take(journal, None, Budget(cap))
            # It may be touched files that took too long.
            Git.private(place.folder, place.worktree).run("update-index", "-q", "--refresh", codes=(0, 1))
    finally:
        sign.unlink(missing_ok=True)


if __name__ == "__main__":
    system.lower_priority()
    main(Path(sys.argv[1]), *sys.argv[2:])
