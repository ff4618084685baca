"""Update notifications for session resources, whichever process wrote to them. Nothing polls until someone listens."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import mcp_types as types
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated

from think_tui.errors import StoreError
from think_tui.mcp.server.identity import RequestContext, connection_of
from think_tui.mcp.server.resources import SESSIONS
from think_tui.store import events
from think_tui.store.database import Database

_POLL_SECONDS = 0.1
_MOST_CONNECTIONS = 256


class Subscriptions:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._older: dict[str | None, tuple[set[str], asyncio.Task[None]]] = {}

    async def listen(
        self, ctx: RequestContext, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        bus = InMemorySubscriptionBus()
        wanted = params.notifications.resource_subscriptions
        watcher = self._watch(lambda uri: bus.publish(ResourceUpdated(uri))) if wanted else None
        try:
            return await ListenHandler(bus)(ctx, params)
        finally:
            if watcher:
                watcher.cancel()

    async def subscribe(self, ctx: RequestContext, params: types.SubscribeRequestParams) -> types.EmptyResult:
        connection = connection_of(ctx)
        if connection not in self._older:
            if len(self._older) >= _MOST_CONNECTIONS:
                self.forget(next(iter(self._older)))
            uris: set[str] = set()
            self._older[connection] = (uris, self._watch(lambda uri: _tell(ctx.session, uris, uri)))
        self._older[connection][0].add(str(params.uri))
        return types.EmptyResult()

    async def unsubscribe(self, ctx: RequestContext, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        if subscribed := self._older.get(connection := connection_of(ctx)):
            subscribed[0].discard(str(params.uri))
            if not subscribed[0]:
                self.forget(connection)
        return types.EmptyResult()

    def forget(self, connection: str | None) -> None:
        if subscribed := self._older.pop(connection, None):
            subscribed[1].cancel()

    def _watch(self, tell: Callable[[str], Awaitable[None]]) -> asyncio.Task[None]:
        async def watch(seen: int) -> None:
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                with suppress(StoreError):
                    head = events.head(self._db)
                    changed, seen = events.sessions_between(self._db, seen, head, with_marks=False), head
                    for uri in [*(f"{SESSIONS}/{each}" for each in changed), SESSIONS] if changed else ():
                        await tell(uri)

        return asyncio.create_task(watch(events.head(self._db)))


async def _tell(session: ServerSession, subscribed: set[str], uri: str) -> None:
    if uri in subscribed:
        await session.send_resource_updated(uri)
