"""The difference between the files that two attempts ended with."""

from pathlib import Path

from think_tui.session.attempts import Attempt
from think_tui.snapshots.history import History, NoSnapshot
from think_tui.snapshots.trees import TreeChange, Trees


def between_results(home: Path, first: Attempt, second: Attempt) -> list[TreeChange]:
    """What turns the first one's last snapshot into the second's. Raises `NoSnapshot` if either has none."""
    ends = []
    for attempt in (first, second):
        session = attempt.session
        if (history := History.of(home, session)) is None or not history.taken:
            raise NoSnapshot(f"Session {session.id} has no snapshots, so its files are not known.")
        place = history.last_place if attempt.is_rewound else history.after_rewinds(history.last_place)
        ends.append((history.timeline.place, history.timeline.snapshots[place].tree))
    (store, old), (other, new) = ends
    return Trees(store, other).compare(old, new, with_hunks=True)
