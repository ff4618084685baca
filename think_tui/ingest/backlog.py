"""The order in which logs are read: live ones by turns, and then old ones, newest first."""

from bisect import insort
from typing import Generic, TypeVar

LIVE_SECONDS = 600
# Newly copied logs look live too, and thousands of them must not starve a log that really is.
_MOST_BY_TURNS = 8

T = TypeVar("T")


class Backlog(Generic[T]):
    def __init__(self) -> None:
        self._times: dict[T, float] = {}
        self._oldest_first: list[T] = []
        self._turn = 0

    def __contains__(self, item: T) -> bool:
        return item in self._times

    def __len__(self) -> int:
        return len(self._times)

    def add(self, item: T, active: float) -> None:
        self.discard(item)
        self._times[item] = active
        insort(self._oldest_first, item, key=self._times.__getitem__)

    def discard(self, item: T) -> None:
        if self._times.pop(item, None) is not None:
            self._oldest_first.remove(item)

    def next(self, now: float) -> T | None:
        """The item whose turn it is, or None. It stays in the backlog until it is discarded."""
        newest = self._oldest_first[: -_MOST_BY_TURNS - 1 : -1]
        if not (taking_turns := [each for each in newest if now - self._times[each] < LIVE_SECONDS] or newest[:1]):
            return None
        place = self._turn if self._turn < len(taking_turns) else 0
        self._turn = place + 1
        return taking_turns[place]
