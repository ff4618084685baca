"""Readers of the conversation logs that agent clients write."""

import re
from itertools import islice
from pathlib import Path

from think_tui.clients.claude.log import ClaudeReader
from think_tui.clients.codex.log import CodexReader
from think_tui.clients.gemini.log import GeminiReader
from think_tui.clients.records import LogReader, Origin
from think_tui.session.records import Json
from think_tui.text.files import read_lines

READERS: tuple[LogReader, ...] = (ClaudeReader(), CodexReader(), GeminiReader())


def origin_of_document(path: Path) -> Origin | None:
    """The conversation in one of Gemini CLI's older `.json` files, read from the lines before its messages."""
    head = "".join(line.text or "" for line in islice(read_lines(path, strict=False), 8))
    return GeminiReader().origin(dict(re.findall(r'"(sessionId|projectHash|kind)":\s*"([^"\\]*)"', head[:2000])))


def recognise(record: Json) -> LogReader | None:
    return next((reader for reader in READERS if reader.origin(record)), None)
