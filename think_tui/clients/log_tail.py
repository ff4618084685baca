"""What led up to a pending call, from the end of a client's log. The hook may load this at every call."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from think_tui.clients.hooks import LeadUp

Record = dict[str, Any]

TAIL_BYTES = 1 << 20
_FIRST_RECORDS = 12
_POLL_SECONDS = 0.02
_THINKING_TOOL = r"(?i)^mcp_+think_|(?:^|[_/.-])(?:sequential[_-]?thinking|think|process_thought)$"


class Response:
    """What the model put out at one go. It `only_thinks` if it made calls, and all went to a thinking server."""

    def __init__(self, key: str = "") -> None:
        self.id = key
        self.texts: list[str] = []
        self.calls: list[str] = []
        self.only_thinks = False

    def add_call(self, call_id: str, is_thinking: bool) -> None:
        self.only_thinks = is_thinking and (self.only_thinks or not self.calls)
        self.calls.append(call_id)

    def add_tool_call(self, call_id: str, tool: str, arguments: Any) -> None:
        self.add_call(call_id, is_thinking := is_thinking_call(tool, arguments))
        if is_thinking:
            self.texts += strings_in(arguments)


def is_thinking_call(tool: str, arguments: Any = None) -> bool:
    has_thought = isinstance(arguments, dict) and "thought" in arguments
    is_named_so = ("think" in tool.lower() or "thought" in tool.lower()) and re.search(_THINKING_TOOL, tool)
    return bool(is_named_so) or (has_thought and tool.startswith("mcp"))


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)


def last_records(path: str | os.PathLike[str], *marks: bytes, once_it_has: str = "") -> Iterator[Record]:
    """The whole records near the end whose lines hold any of `marks`. Newest first, and parsed only as they are taken.

    None is parsed while the log lacks the id `once_it_has`.
    """
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - TAIL_BYTES))
        tail = file.read(TAIL_BYTES)
    # Any other id may be written with escapes.
    if once_it_has.isascii() and once_it_has.isidentifier() and tail.rfind(once_it_has.encode()) < 0:
        return
    end = len(tail)
    while end > 0:
        start = tail.rfind(b"\n", 0, end)
        line, end = tail[start + 1 : end], start
        if any(mark in line for mark in marks):
            with suppress(ValueError, RecursionError):
                if isinstance(record := json.loads(line), dict):
                    yield record


def look_back(newest_first: Iterator[Record], read: Callable[[list[Record]], Sequence[Response]]) -> LeadUp | None:
    """It takes more of the log until that holds all of the lead-up.

    `read` is given records, oldest first. It gives the responses up to the pending one, or none if that is missing.
    """
    records: list[Record] = []
    responses: Sequence[Response] = ()
    # The oldest response may lack its start, and so seem to only think, or not to.
    while _start_of_lead_up(responses) < 2 and (more := list(islice(newest_first, len(records) or _FIRST_RECORDS))):
        records[:0] = reversed(more)
        responses = read(records)
    return lead_up_of(responses)


def up_to_call(call_id: str | None, responses: Sequence[Response]) -> Sequence[Response]:
    return responses[: next((at for at in range(len(responses), 0, -1) if call_id in responses[at - 1].calls), 0)]


def _start_of_lead_up(responses: Sequence[Response]) -> int:
    first = len(responses) - 1
    while first > 0 and responses[first - 1].only_thinks:
        first -= 1
    return first


def lead_up_of(responses: Sequence[Response]) -> LeadUp | None:
    """The text is that of the last response, and of those just before it that only think."""
    if not responses:
        return None
    first = _start_of_lead_up(responses)
    text = "\n\n".join(text for each in responses[first:] for text in each.texts if text.strip())
    return LeadUp(responses[-1].id or None, text.encode(errors="replace").decode())


def once_written(look: Callable[[], LeadUp | None], seconds: float) -> LeadUp:
    """A log that cannot be read tells nothing."""
    deadline = time.monotonic() + seconds
    with suppress(OSError, ValueError, RecursionError):
        while (found := look()) is None and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return found or LeadUp()
    return LeadUp()
