"""Readers of the conversation logs that agent clients write."""

import re
from itertools import islice
from pathlib import Path

from think_tui.domain.records import Json
from think_tui.formats.lines import read_lines
from think_tui.formats.transcripts.base import Origin, Reader
from think_tui.formats.transcripts.claude import ClaudeReader
from think_tui.formats.transcripts.codex import CodexReader
from think_tui.formats.transcripts.gemini import GeminiReader

READERS: tuple[Reader, ...] = (ClaudeReader(), CodexReader(), GeminiReader())


def origin_of_document(path: Path) -> Origin | None:
    """The conversation in one of Gemini CLI's older `.json` files, read from the lines before its messages."""
    head = "".join(line.text or "" for line in islice(read_lines(path, strict=False), 8))
    return GeminiReader().origin(dict(re.findall(r'"(sessionId|projectHash|kind)":\s*"([^"\\]*)"', head[:2000])))


def recognise(record: Json) -> Reader | None:
    return next((reader for reader in READERS if reader.origin(record)), None)
