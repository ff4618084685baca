"""Lines in and out of pipes on the event loop, where the SDK's own streams hop through threads."""

import asyncio
import os
import stat
from collections.abc import AsyncIterator
from queue import SimpleQueue

import anyio

from think_tui import system
from think_tui.mcp.server import framing
from think_tui.text.limits import MESSAGE_BYTES

_CHUNK = 1 << 16
# asyncio allocates 256 KB for each read and then shrinks it, which scatters the heap by 1 MB in every 10,000 calls.
_READ_BYTES = 1 << 13
# Time for the calls that came just before the end of input to be answered.
_LAST_WORDS_SECONDS = 0.2


def _can_poll(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return system.can_poll_pipes() and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


class PipeWriter:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._one_line_at_a_time = asyncio.Lock()
        self.writes = 0
        if _can_poll(descriptor):
            os.set_blocking(descriptor, False)

    async def write(self, line: str) -> bool:
        """Write a whole line. Returns False if the reader has gone."""
        rest = whole = memoryview(line.encode(errors="replace"))
        async with self._one_line_at_a_time:
            while rest:
                try:
                    rest = rest[os.write(self._descriptor, rest) :]
                except BlockingIOError:
                    # A line that has begun must be ended, even if its call is cancelled.
                    with anyio.CancelScope(shield=len(rest) < len(whole)):
                        await anyio.wait_writable(self._descriptor)
                except ConnectionError:
                    return False
        self.writes += 1
        return True

    async def fall_quiet(self) -> None:
        seen = -1
        while seen != self.writes or self._one_line_at_a_time.locked():
            seen = self.writes
            await asyncio.sleep(_LAST_WORDS_SECONDS)


async def _chunks(descriptor: int, read_already: SimpleQueue[bytes | bool]) -> AsyncIterator[bytes]:
    while isinstance(early := await anyio.to_thread.run_sync(read_already.get, abandon_on_cancel=True), bytes):
        yield early
    if not early:
        return
    if not _can_poll(descriptor):
        while chunk := await anyio.to_thread.run_sync(os.read, descriptor, _CHUNK, abandon_on_cancel=True):
            yield chunk
        return
    reader = asyncio.StreamReader(_CHUNK)
    pipe = os.fdopen(descriptor, "rb", buffering=0, closefd=False)
    loop = asyncio.get_running_loop()
    transport, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), pipe)
    transport.max_size = _READ_BYTES  # type: ignore[attr-defined]
    while chunk := await reader.read(_CHUNK):
        yield chunk


async def lines(descriptor: int, read_already: SimpleQueue[bytes | bool]) -> AsyncIterator[tuple[bytes, bool]]:
    """Each line, and whether it was too long. Of one that was, only the ends are kept."""
    pending, is_too_long = bytearray(), False
    async for chunk in _chunks(descriptor, read_already):
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            pending += end
            yield bytes(pending), is_too_long or len(pending) > MESSAGE_BYTES
            pending, is_too_long = bytearray(), False
        pending += rest
        if is_too_long or len(pending) > MESSAGE_BYTES:
            is_too_long = True
            del pending[framing.ID_WINDOW : -framing.ID_WINDOW]
    yield bytes(pending), is_too_long
