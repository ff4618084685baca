"""Web search through Tavily: the only call that leaves the machine."""

import asyncio
import json
import os
from typing import Any

from think_tui.errors import ThinkError
from think_tui.text.display import mend, shorten
from think_tui.text.json import Json
from think_tui.text.limits import MESSAGE_BYTES

TIMEOUT_SECONDS = 20.0
_LONGEST_QUERY = 400
_MOST_RESULTS = 5
_CONTENT_CHARS = 2000
_LONGEST_RETRY_WAIT = 5
_CAUSES = {
    400: "Tavily refused the query",
    401: "Tavily refused the key; check TAVILY_API_KEY",
    429: "Tavily's rate limit was reached",
    432: "The Tavily plan's limit was reached",
    433: "The Tavily pay-as-you-go limit was reached",
}


async def search(query: str) -> list[Json]:
    key = os.environ.get("TAVILY_API_KEY", "").strip()
    if not key:
        raise ThinkError("search needs TAVILY_API_KEY in the server's environment. Nothing was sent.")
    if not (key.isascii() and key.isprintable()):
        raise ThinkError("TAVILY_API_KEY holds characters that no key has. Nothing was sent.")
    if len(query) > _LONGEST_QUERY:
        raise ThinkError(f"query is longer than Tavily's limit of {_LONGEST_QUERY} characters. Nothing was sent.")
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            status, retry_after, body = await _post(query, key)
            if status == 429 and retry_after.isdecimal() and int(retry_after) <= _LONGEST_RETRY_WAIT:
                await asyncio.sleep(int(retry_after))
                status, retry_after, body = await _post(query, key)
    except TimeoutError:
        raise ThinkError(f"Tavily timed out after {TIMEOUT_SECONDS:g} s.") from None
    return _results(status, retry_after, body, key)


async def _post(query: str, key: str) -> tuple[int, str, bytes]:
    import httpx2

    address = os.environ.get("TAVILY_API_BASE_URL", "").rstrip("/") or "https://api.tavily.com"
    request = {"query": query, "max_results": _MOST_RESULTS}
    try:
        # Making a client loads the certificates, which would stall every other call.
        client = await asyncio.to_thread(httpx2.AsyncClient, timeout=None)
        headers = {"Authorization": f"Bearer {key}"}
        async with client, client.stream("POST", f"{address}/search", json=request, headers=headers) as response:
            body = bytearray()
            async for piece in response.aiter_bytes():
                body += piece
                if len(body) > MESSAGE_BYTES:
                    raise ThinkError("Tavily's reply is longer than the limit of 4 MiB.")
            return response.status_code, response.headers.get("retry-after", ""), bytes(body)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # Only the kind of error is told: its text may quote the request, key and all.
        raise ThinkError(f"Tavily could not be reached ({type(error).__name__}).") from None


def _results(status: int, retry_after: str, body: bytes, key: str) -> list[Json]:
    def without_key(value: Any) -> str:
        return mend(str(value or "")).replace(key, "[key]")

    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        reply = None
    if status != 200:
        detail = reply.get("detail") if isinstance(reply, dict) else None
        said = shorten(without_key(detail.get("error") if isinstance(detail, dict) else detail), 200)
        wait = f" Retry after {shorten(without_key(retry_after), 40)} s." if status == 429 and retry_after else ""
        raise ThinkError(f"{_CAUSES.get(status, 'Tavily failed')} (HTTP {status}{': ' + said if said else ''}).{wait}")
    if not isinstance(reply, dict) or not isinstance(reply.get("results"), list):
        raise ThinkError("Tavily's reply is not JSON with a list of results.")
    return [
        {name: without_key(each.get(name))[:_CONTENT_CHARS] for name in ("title", "url", "content")}
        for each in reply["results"][:_MOST_RESULTS]
        if isinstance(each, dict)
    ]
