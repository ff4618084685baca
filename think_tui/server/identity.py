"""Telling callers apart."""

import os
from contextlib import suppress
from typing import Any

from mcp.server.context import ServerRequestContext

from think_tui.calls.callers import Caller
from think_tui.errors import StoreError
from think_tui.text.display import shorten
from think_tui.tools.dispatcher import Dispatcher

Context = ServerRequestContext[Any, Any]
_MOST_CALLERS = 1000


def connection_of(ctx: Context) -> str | None:
    """The stdio process or the HTTP session. The newer protocol has no session over HTTP."""
    return "stdio" if ctx.request is None else ctx.request.headers.get("mcp-session-id")


class Callers:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._known: dict[tuple[str | None, ...], Caller] = {}

    def of(self, ctx: Context) -> Caller:
        params = ctx.session.client_params
        client = (shorten(params.client_info.name, 60) if params else "") or "unknown"
        thread = shorten(str(dict(ctx.meta or {}).get("threadId") or ""), 100) or None
        agent = shorten(ctx.request.query_params.get("agent", ""), 100) or None if ctx.request else None
        connection = connection_of(ctx)
        # A Codex thread is the same caller after it reconnects.
        key = (None, None, thread) if thread else (connection, None, None) if connection else (None, client, agent)
        if (caller := self._known.pop(key, None)) is None:
            is_stdio = ctx.request is None
            caller = Caller(
                key=f"{self._dispatcher.process.name}:{key}",
                client=client,
                directory=_working_directory() if is_stdio else None,
                thread=thread or agent,
                conversation=thread
                or (os.environ.get("CLAUDE_CODE_SESSION_ID") if is_stdio and "claude" in client else None),
                by_name_only=not (connection or thread or agent),
            )
            if len(self._known) >= _MOST_CALLERS:
                del self._known[next(iter(self._known))]
        self._known[key] = caller
        return caller

    def forget(self, connection: str) -> None:
        if caller := self._known.pop((connection, None, None), None):
            with suppress(StoreError):
                self._dispatcher.services.router.leave(caller)


def _working_directory() -> str | None:
    try:
        return os.getcwd().encode(errors="replace").decode()
    except OSError:
        return None
