"""Replies that carry notes, kept for as long as their client may yet turn out to have cancelled the call."""

import sys
import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from think_tui.errors import ThinkError
from think_tui.mcp.tools.dispatcher import Exchange

K = TypeVar("K")
V = TypeVar("V")
# A connection and a request's id.
RequestKey = tuple[Hashable, str]

# A cancellation this soon after its reply was sent before the reply arrived, so the client will drop the reply. A later
# one is about a call that the client has finished.
CROSSING_SECONDS = 2.0
# How often a note is sent again. A client that cancels every call, even those it took, would else get it for ever.
_MOST_CROSSINGS = 2
_MOST_KEPT = 200


@dataclass
class _Reply:
    exchange: Exchange
    # Until when a cancellation puts the reply's notes back. None until the reply is about to be written.
    heeded_until: float | None = None


def key_of(connection: Hashable, request_id: object) -> RequestKey:
    return connection, str(request_id)


def cancelled_in(connection: Hashable, method: object, params: object) -> RequestKey | None:
    """The request that a message cancels, if it does."""
    if method == "notifications/cancelled" and isinstance(params, Mapping):
        return key_of(connection, params.get("requestId"))
    return None


class Cancellations:
    """Puts a reply's notes back in their queue if its call turns out to be cancelled.

    The SDK acts on a cancellation only while the handler runs, so the transports report each one here.
    """

    def __init__(self) -> None:
        self._replies: dict[RequestKey, _Reply] = {}
        self._early: dict[RequestKey, bool] = {}
        self._crossings: dict[tuple[str, int], int] = {}

    def begin(self, key: RequestKey) -> None:
        """Begin to track a request. The newer protocol lets a client use a finished request's id again."""
        self._replies.pop(key, None)

    def keep(self, key: RequestKey, exchange: Exchange) -> None:
        _remember(self._replies, key, _Reply(exchange))

    def confirm(self, key: RequestKey, heeds_late_ones: bool) -> None:
        """Note that the reply is about to be written. Raises if its call was cancelled."""
        if self._early.pop(key, False) or key not in self._replies:
            raise ThinkError("The call was cancelled.")
        self._replies[key].heeded_until = time.monotonic() + (CROSSING_SECONDS if heeds_late_ones else 0)

    def cancel(self, key: RequestKey, may_be_early: bool = False) -> None:
        """Take in a client's cancellation. Over HTTP it may arrive before its request."""
        if (reply := self._replies.get(key)) is None:
            if may_be_early:
                _remember(self._early, key, True)
        elif reply.heeded_until is None or (time.monotonic() < reply.heeded_until and self._may_cross(reply)):
            self.lose(key)

    def lose(self, key: RequestKey) -> None:
        """Put back the notes of a reply that did not reach the client."""
        if reply := self._replies.pop(key, None):
            try:
                reply.exchange.take_back()
            except ThinkError as error:
                print(f"think-tui: the notes of a cancelled call could not be queued again: {error}", file=sys.stderr)

    def _may_cross(self, reply: _Reply) -> bool:
        notes = [(each.session, each.note) for each in reply.exchange.carried]
        for note in notes:
            _remember(self._crossings, note, self._crossings.get(note, 0) + 1)
        return any(self._crossings.get(note, 0) <= _MOST_CROSSINGS for note in notes)


def _remember(kept: dict[K, V], key: K, value: V) -> None:
    kept[key] = value
    if len(kept) > _MOST_KEPT:
        del kept[next(iter(kept))]
