"""What every HTTP request must pass: Host, Origin, token and size."""

import asyncio
import hmac
import ipaddress
import json
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from think_tui.config.http_address import is_loopback
from think_tui.mcp.server import framing
from think_tui.mcp.server.app import ThinkServer
from think_tui.mcp.server.calls import DISCONNECTED
from think_tui.mcp.server.cancellations import cancelled_in
from think_tui.text.json import compact_json
from think_tui.text.limits import MESSAGE_BYTES


class Guard:
    """The ASGI middleware that checks each request.

    `token` is called for each, so a rotated token counts at once. None turns that check off.
    """

    def __init__(self, app: ASGIApp, host: str, token: Callable[[], str] | None, server: ThinkServer) -> None:
        self._app = app
        self._host = host
        self._token = token
        self._server = server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        body = self._refusal(request) or await _screened_body(receive, request.method)
        if isinstance(body, Response):
            await body(scope, receive, send)
            return
        connection = request.headers.get("mcp-session-id", "")
        if connection and request.method == "POST" and b"cancelled" in body:
            message = json.loads(body)
            if key := cancelled_in(connection, message.get("method"), message.get("params")):
                self._server.cancellations.cancel(key, may_be_early=True)
        gone = scope[DISCONNECTED] = asyncio.Event()
        unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

        async def notice_disconnect() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            gone.set()

        async def replay() -> Message:
            if unread:
                return unread.pop()
            await gone.wait()
            return {"type": "http.disconnect"}

        watcher = asyncio.create_task(notice_disconnect())
        try:
            await self._app(scope, replay, send)
        finally:
            watcher.cancel()
            gone.set()
        if request.method == "DELETE":
            self._server.hang_up(connection)

    def _refusal(self, request: Request) -> Response | None:
        hosts = request.headers.getlist("host")
        if len(hosts) != 1 or not self._is_our_name(_name_in(f"//{hosts[0]}")):
            return _error(421, "This Host is not one that think-tui serves.")
        for origin in request.headers.getlist("origin"):
            if not (is_loopback(_name_in(origin)) or origin == f"http://{hosts[0]}"):
                return _error(403, "Requests from this Origin are refused.")
        if self._token:
            scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
            shown = (bearer.strip() if scheme.lower() == "bearer" else "", request.query_params.get("token", ""))
            token = self._token().encode()
            if not any(hmac.compare_digest(each.encode(errors="replace"), token) for each in shown):
                return _error(401, "The token is missing or wrong. `think-tui url` prints the address with it.")
        return None

    def _is_our_name(self, name: str) -> bool:
        if is_loopback(name) or is_loopback(self._host):
            return is_loopback(name)
        try:
            # DNS rebinding needs a name, so any literal address is safe.
            ipaddress.ip_address(name)
        except ValueError:
            return name in (self._host.lower(), socket.gethostname().lower())
        return True


def _name_in(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return "" if parts.username else parts.hostname or ""


def _error(status: int, reason: str) -> Response:
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": framing.INVALID_REQUEST, "message": reason}}
    return JSONResponse(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


async def _screened_body(receive: Receive, method: str) -> bytes | Response:
    body = bytearray()
    message: Message = {"more_body": True}
    while message.get("more_body"):
        message = await receive()
        body += message.get("body", b"")
        if len(body) > MESSAGE_BYTES:
            return Response(
                framing.too_long(bytes(body[: framing.ID_WINDOW])).reply, 413, media_type="application/json"
            )
    try:
        return compact_json(framing.parse(bytes(body))).encode() if method == "POST" else bytes(body)
    except framing.Rejected as rejected:
        return Response(rejected.reply, 400, media_type="application/json")
