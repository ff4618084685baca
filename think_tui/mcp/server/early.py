"""Answering a client's opening requests from the cache, on a thread, while the SDK loads."""

import os
import select
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue

from think_tui.mcp.server import framing
from think_tui.mcp.server.opening import OpeningExchange
from think_tui.mcp.server.reply_cache import ReplyCache

# The size of a pipe's buffer. Writing more could deadlock with a client that writes before it reads.
_MOST_BYTES = 1 << 16
# The imports would otherwise keep the thread waiting 5 ms after each read and write.
_SWITCH_SECONDS = 0.0002


class EarlyReplies:
    """Answers opening requests from the cache, up to the first message that it cannot answer.

    Stopping there keeps a reply of the SDK's from coming between two cached ones. All that is read goes into `chunks`,
    in which the first `answered` requests have had their reply. The last item says whether there is more to read.
    """

    def __init__(self, cache: ReplyCache, incoming: int, outgoing: int) -> None:
        self.cache, self.incoming, self.outgoing = cache, incoming, outgoing
        self.chunks: SimpleQueue[bytes | bool] = SimpleQueue()
        self.answered = 0
        self._opening = OpeningExchange()
        self._written = 0
        self._answering = threading.Lock()
        self._usual_switch = sys.getswitchinterval()

    def start(self) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        threading.Thread(target=self._read, daemon=True).start()

    def stop(self) -> None:
        """Stop answering. The chunk that the thread is waiting for is still handed on."""
        with self._answering:
            self._opening.is_over = True
        sys.setswitchinterval(self._usual_switch)

    def _read(self) -> None:
        pending, goes_on, has_ended = b"", True, False
        try:
            with suppress(OSError):
                while goes_on and (chunk := os.read(self.incoming, _MOST_BYTES)):
                    *lines, pending = (pending + chunk).split(b"\n")
                    try:
                        with self._answering:
                            goes_on = all(map(self._answer, lines)) and len(pending) < _MOST_BYTES
                    finally:
                        self.chunks.put(chunk)
                has_ended = goes_on
        finally:
            self.chunks.put(not has_ended)

    def _answer(self, line: bytes) -> bool:
        """Answer one line from the cache, if it can be. Returns whether the next line may be answered too."""
        try:
            request = None if self._opening.is_over else self._opening.follow(framing.parse(line))
        except framing.Rejected:
            return False
        if request is None:
            return not self._opening.is_over
        if (reply := self.cache.reply_to(request)) is None or self._written + len(reply) > _MOST_BYTES:
            return False
        self._written += len(reply)
        while reply:
            try:
                reply = reply[os.write(self.outgoing, reply) :]
            except BlockingIOError:
                select.select([], [self.outgoing], [])
        self.answered += 1
        return True
