"""The dead ends of each project, kept ready for the coach for as long as a store is open."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from think_tui.coach.verbatim import VerbatimMatcher
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Thought
from think_tui.store import places
from think_tui.store.database import Database
from think_tui.store.dead_end_log import ProjectDeadEnds

_MOST_DIRECTORIES = 16
_KEPT: WeakKeyDictionary[Database, dict[str, tuple[ProjectDeadEnds, VerbatimMatcher]]] = WeakKeyDictionary()


def returns(db: Database, session: Session, thought: Thought) -> Iterator[tuple[str, DeadEnd]]:
    """The dead ends of the project's other sessions that the thought repeats. Nothing is read until it is iterated."""
    if not session.directory:
        return
    kept = _KEPT.setdefault(db, {})
    if session.directory not in kept:
        if len(kept) >= _MOST_DIRECTORIES:
            del kept[next(iter(kept))]
        kept[session.directory] = ProjectDeadEnds(places.of(db, session.directory).project), VerbatimMatcher()
    dead_ends, matcher = kept[session.directory]
    if dead_ends.catch_up(db):
        matcher.remember(dead_ends.standing)
    yield from matcher.returns(thought, session.id)
