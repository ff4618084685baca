"""Telling callers apart."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from mcp.server.context import ServerRequestContext

from think_tui.clients.registry import known_clients
from think_tui.errors import StoreError
from think_tui.mcp.calls.callers import Caller
from think_tui.mcp.tools.dispatcher import Dispatcher
from think_tui.text.display import shorten

RequestContext = ServerRequestContext[Any, Any]
STDIO = "stdio"
_MOST_CALLERS = 1000


def connection_of(ctx: RequestContext) -> str | None:
    """A name for the stdio process or the HTTP session. None on the newer protocol over HTTP, which has no session."""
    return STDIO if ctx.request is None else ctx.request.headers.get("mcp-session-id")


class Callers:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._clients = list(known_clients().values())
        self._known: dict[tuple[str | None, ...], Caller] = {}

    def of(self, ctx: RequestContext) -> Caller:
        params = ctx.session.client_params
        client = (shorten(params.client_info.name, 60) if params else "") or "unknown"
        thread = self._thread_in(dict(ctx.meta)) if ctx.meta else None
        agent = shorten(ctx.request.query_params.get("agent", ""), 100) or None if ctx.request else None
        connection = connection_of(ctx)
        # A thread is the same caller after it reconnects.
        key = (None, None, thread) if thread else (connection, None, None) if connection else (None, client, agent)
        if (caller := self._known.pop(key, None)) is None:
            is_stdio = ctx.request is None
            caller = Caller(
                key=f"{self._dispatcher.process.name}:{key}",
                client=client,
                directory=_working_directory() if is_stdio else None,
                thread=thread or agent,
                conversation=thread
                or (_first(each.conversation_of_server(client) for each in self._clients) if is_stdio else None),
                by_name_only=not (connection or thread or agent),
            )
            if len(self._known) >= _MOST_CALLERS:
                del self._known[next(iter(self._known))]
        self._known[key] = caller
        return caller

    def _thread_in(self, meta: Mapping[str, Any]) -> str | None:
        return shorten(_first(each.thread_of_call(meta) for each in self._clients) or "", 100) or None

    def forget(self, connection: str) -> None:
        if caller := self._known.pop((connection, None, None), None):
            with suppress(StoreError):
                self._dispatcher.services.router.leave(caller)


def _first(answers: Iterable[str | None]) -> str | None:
    return next(filter(None, answers), None)


def _working_directory() -> str | None:
    try:
        return os.getcwd().encode(errors="replace").decode()
    except OSError:
        return None
