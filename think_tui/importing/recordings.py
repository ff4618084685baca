"""Recordings: one `{"tool", "arguments"}` a line."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from think_tui.errors import LimitExceeded, Refusal
from think_tui.text.files import read_lines
from think_tui.text.json import Json
from think_tui.text.limits import bounded


class RecordedCall(NamedTuple):
    line: int
    tool: str
    arguments: Json
    end: int


def read_calls(path: Path) -> Iterator[RecordedCall]:
    for line in read_lines(path):
        record = line.json()
        if not (isinstance(record, dict) and isinstance(record.get("tool"), str)):
            raise Refusal(f'line {line.number} is not a call: it needs {{"tool": NAME, "arguments": {{...}}}}')
        if not isinstance(arguments := record.get("arguments") or {}, dict):
            raise Refusal(f"line {line.number}: arguments must be an object")
        try:
            yield RecordedCall(line.number, record["tool"], bounded(arguments, "the call"), line.end)
        except LimitExceeded as error:
            raise LimitExceeded(f"line {line.number}: {error}") from None


def check_recording(path: Path) -> str:
    """Read all of it, so that a fault shows before any call is made. Returns a hash of its calls."""
    digest, count = hashlib.sha256(), 0
    for call in read_calls(path):
        digest.update(json.dumps([call.tool, call.arguments], sort_keys=True).encode())
        count += 1
    if not count:
        raise Refusal("the file is empty")
    return digest.hexdigest()
