"""A real MCP call to a registered server, which leaves no session behind."""

import asyncio
import logging
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import IO, Any, NamedTuple

import mcp_types as types
from mcp import Client, StdioServerParameters, stdio_client

from think_tui.clients.client import ServerTarget
from think_tui.errors import ThinkError
from think_tui.store import session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, shorten

_PATIENCE_SECONDS = 30
_READING_TOOLS = ("export_session", "generate_summary")
_WRITING_TOOLS = ("think", "trace", "plan")


class ProbeAnswer(NamedTuple):
    tools: list[str]
    seconds: float

    def __str__(self) -> str:
        return f"{counted(len(self.tools), 'tool')}, and a call was answered in {self.seconds:.1f} s"


def probe(target: ServerTarget, home: Path) -> ProbeAnswer:
    logging.getLogger().addHandler(logging.NullHandler())
    started = time.monotonic()
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        try:
            tools, session = asyncio.run(_call(target, errors))
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            errors.seek(0)
            said = errors.read().strip().rpartition("\n")[2] or str(error) or type(error).__name__
            raise ThinkError(f"The call failed: {shorten(said, 300).rstrip('.')}.") from None
    with closing(SessionRepository(home)) as repository:
        if session_list.find(repository.db, session):
            repository.delete(session)
    return ProbeAnswer(tools, time.monotonic() - started)


async def _call(target: ServerTarget, errors: IO[str]) -> tuple[list[str], str]:
    server: Any = (
        f"{target.url}{'&' if '?' in target.url else '?'}agent=doctor-{time.time_ns()}" if target.url else None
    )
    if server is None:
        server = stdio_client(StdioServerParameters(command=target.command[0], args=target.command[1:]), errors)  # type: ignore[arg-type]
    identity = types.Implementation(name="think-tui doctor", version="1")
    async with asyncio.timeout(_PATIENCE_SECONDS), Client(server, client_info=identity) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        if (tool := next((each for each in (*_READING_TOOLS, *_WRITING_TOOLS) if each in names), None)) is None:
            raise ThinkError("that server is not think-tui")
        result = await client.call_tool(
            tool, {} if tool in _READING_TOOLS else dict.fromkeys(("thought", "plan"), "A check.")
        )
        if result.is_error:
            raise ThinkError(getattr(result.content[0], "text", "the tool gave an error"))
        return names, result.structured_content["session"]
