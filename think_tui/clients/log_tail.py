"""The end of a client's log, as bytes. A hook searches it before every call while a breakpoint on thoughts is set."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

from think_tui.clients.hooks import HookDialect, HookEvent, LeadUp

T = TypeVar("T")

TAIL_BYTES = 1 << 20
_POLL_SECONDS = 0.02
# What JSON may hold between two words of a phrase: anything but ASCII letters and digits, and escapes such as `\n`.
_BETWEEN_WORDS = rb"(?:[^a-z0-9]|(?<=\\)(?:[bfnrt]|u[0-9a-f]{4}))*?"
# Phrases are compared in folded case, in which a sharp s is `ss`.
_DOUBLE_S = rb"(?:ss|\xc3\x9f|\\u00df)"


class LogTail:
    """The end of the log that holds a hook event's call. It is read once, when it is first needed."""

    def __init__(self, hooks: HookDialect, event: HookEvent) -> None:
        self._hooks = hooks
        self._event = event
        self._sent = event.lead_up or LeadUp()

    @cached_property
    def lead_up(self) -> LeadUp:
        """What led to the call. What the client sent to the hook outranks what its log says."""
        if not self._tail:
            return self._sent
        # The log reader takes about as long to import as the rest of the hook.
        from think_tui.clients.lead_up import lead_up_in

        records = list(last_records(self._tail, b"{"))
        logged = lead_up_in(records[::-1], self._hooks, self._event)
        return LeadUp(self._sent.response or logged.response, self._sent.text or logged.text)

    def await_call(self) -> bool:
        """Wait briefly until the client has logged the call, and so all that came before it. Returns whether it has."""
        return bool(self._tail)

    def may_mention(self, phrase: str) -> bool:
        """False if the phrase is nowhere in the end of the log, and so not in the lead-up. It parses nothing."""
        if self._sent.text:
            return True
        words = re.findall(rb"[a-z0-9]+", phrase.casefold().encode(errors="replace"))
        pattern = _BETWEEN_WORDS.join(word.replace(b"ss", _DOUBLE_S) for word in words)
        tail = self._tail.lower()
        # Most phrases lack a word, which is quicker to learn than the pattern is to compile.
        pieces = (piece for word in words for piece in word.split(b"ss"))
        return all(piece in tail for piece in pieces) and re.search(pattern, tail) is not None

    @cached_property
    def _tail(self) -> bytes:
        """Empty if the client has not logged the call in time."""
        hooks, event = self._hooks, self._event
        if not (event.log and event.call):
            return b""

        def look() -> bytes | None:
            tails = map(read_tail, hooks.logs_of(event))
            return next((tail for tail in tails if hooks.has_logged(event, tail)), None)

        return wait_for(look, hooks.log_wait_seconds) or b""


def read_tail(path: str) -> bytes:
    """The last `TAIL_BYTES` of a file, or nothing if there is no such file."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - TAIL_BYTES))
        return file.read(TAIL_BYTES)


def last_lines(tail: bytes) -> Iterator[bytes]:
    """The lines, newest first."""
    end = len(tail)
    while end > 0:
        start = tail.rfind(b"\n", 0, end)
        yield tail[start + 1 : end]
        end = start


def last_records(tail: bytes, *marks: bytes) -> Iterator[dict[str, Any]]:
    """The whole records whose lines hold any of `marks`. Newest first, and parsed only as they are taken."""
    for line in last_lines(tail):
        if any(mark in line for mark in marks):
            with suppress(ValueError, RecursionError):
                record = json.loads(line)
                if isinstance(record, dict):
                    yield record


def wait_for(look: Callable[[], T | None], seconds: float) -> T | None:
    """What `look` finds in a log within so many seconds. None also if the log cannot be read."""
    deadline = time.monotonic() + seconds
    with suppress(OSError, ValueError):
        while (found := look()) is None and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return found
    return None
