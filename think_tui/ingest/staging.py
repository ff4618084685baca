"""Storing an import in short transactions, on sessions that stay hidden until the whole file is stored."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from think_tui.store import session_list
from think_tui.store.repository import SessionRepository

T = TypeVar("T")
_ITEMS_IN_A_BATCH = 200


class Staged(NamedTuple):
    """An import's result: the sessions that it made (`revealed`), or those that held the file already (`twins`)."""

    revealed: Sequence[str] = ()
    twins: Sequence[str] = ()


def in_batches(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, _ITEMS_IN_A_BATCH)):
        yield batch


def stage(
    repository: SessionRepository,
    process: str,
    batches: Iterable[T],
    write: Callable[[T], object],
    finish: Callable[[], object] = tuple,
    find_twins: Callable[[], Sequence[str]] = tuple,
) -> Staged:
    """Write each batch in a transaction of its own, then `finish` and reveal what `process` has hidden.

    A batch is read with no lock held. Whatever stays hidden, because of a fault or a twin, is removed again.
    """
    try:
        if twins := find_twins():
            return Staged(twins=twins)
        for batch in batches:
            with repository.lock_sharing.turn(), repository.writing():
                write(batch)
        with repository.writing():
            # Another process may have imported the same file meanwhile.
            if twins := find_twins():
                return Staged(twins=twins)
            finish()
            made = [session for session, hider in session_list.hidden(repository.db) if hider == process]
            for session in made:
                session_list.reveal(repository.db, session)
        return Staged(revealed=made)
    finally:
        repository.sweep_failed_imports(also=process)
