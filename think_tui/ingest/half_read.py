"""Which conversations have logs that are not yet read to their end."""

from collections import Counter
from collections.abc import Hashable, Iterable


class HalfRead:
    """The conversations that unfinished logs belong to. One thread changes it, and any may test `in`."""

    def __init__(self) -> None:
        self._conversations: dict[Hashable, set[str]] = {}
        self._logs: Counter[str] = Counter()

    def __contains__(self, conversation: str) -> bool:
        return self._logs[conversation] > 0

    def add(self, log: Hashable, conversations: Iterable[str]) -> None:
        """Note an unfinished log, with each conversation that it may belong to."""
        if log not in self._conversations:
            self._conversations[log] = set(conversations)
            self._logs.update(self._conversations[log])

    def discard(self, log: Hashable) -> None:
        for conversation in self._conversations.pop(log, ()):
            self._logs[conversation] -= 1
            if not self._logs[conversation]:
                del self._logs[conversation]
