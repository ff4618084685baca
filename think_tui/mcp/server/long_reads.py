"""Keeping one agent's long read from stalling the others who share its server."""

from collections.abc import Callable
from typing import TypeVar

import anyio
import anyio.to_thread

from think_tui.mcp.server.identity import RequestContext
from think_tui.mcp.tools.dispatcher import Dispatcher
from think_tui.store.repository import SessionRepository

T = TypeVar("T")
# Each read holds a projection of its own in memory.
_MOST_AT_ONCE = 4


class LongReads:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._limiter = anyio.CapacityLimiter(_MOST_AT_ONCE)

    async def run(self, ctx: RequestContext, read: Callable[[SessionRepository], T]) -> T:
        """Run a read: on another thread for HTTP, and at once for stdio.

        A stdio server has one client, whose calls must be answered in order, and before the end of its input is seen.
        """
        if ctx.request is None:
            return read(self._dispatcher.repository)
        return await anyio.to_thread.run_sync(self._aside, read, abandon_on_cancel=True, limiter=self._limiter)

    def _aside(self, read: Callable[[SessionRepository], T]) -> T:
        with self._dispatcher.readers.borrowed() as reader:
            return read(reader)
