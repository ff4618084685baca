"""What a Gemini CLI log says of itself, found without reading it through."""

import json
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from think_tui.clients.records import nested, objects, string, text_of
from think_tui.text.json import Json

_DIRECTORY = re.compile(r"(?:Workspace Directories:\*\*\n +- |currently working in the directory: )([^\n]+)")
_HEADER_FIELD = re.compile(r'"(sessionId|projectHash|kind)"\s*:\s*"([^"\\]*)"')
_HEAD_BYTES = 1 << 16


def header(path: Path) -> Json:
    """A document's own fields. It is parsed whole only if they do not stand before its messages."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        encoding = json.detect_encoding(head)
        before, *rest = re.split(r'"messages"\s*:\s*\[', head.decode(encoding, "replace"), maxsplit=1)
        fields = dict(_HEADER_FIELD.findall(before))
        if rest and before.count("{") == 1 and "}" not in before and {"sessionId", "projectHash"} <= fields.keys():
            file.seek(max(0, path.stat().st_size - 4096))
            kind = re.search(r'\]\s*,[^{}]*"kind"\s*:\s*"(\w+)"[^{}]*\}\s*$', file.read().decode(errors="replace"))
            return {"kind": kind and kind[1], **fields}
    with path.open(encoding=encoding, errors="replace") as text:
        # A first line that is whole, with more after it, belongs to a log of lines.
        first = text.readline(_HEAD_BYTES)
        if first.endswith("}\n") and text.read(_HEAD_BYTES).strip():
            return {}
        text.seek(0)
        tail = ""
        while '"projectHash"' not in tail:
            if not (piece := text.read(_HEAD_BYTES)):
                return {}
            tail = tail[-16:] + piece
        text.seek(0)
        document = json.load(text)
    return document if isinstance(nested(document, "messages"), list) else {}


def directory(path: Path) -> str | None:
    """The client notes the project beside its chats, and tells the model of it in the first message."""
    for folder in path.parents[:2]:
        if folder.name == "chats":
            with suppress(OSError, ValueError):
                return string((folder.parent / ".project_root").read_text(encoding="utf-8").strip())
    with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
        lines = filter(bytes.strip, iter(lambda: file.readline(_HEAD_BYTES), b""))
        record = json.loads(next(islice(lines, 1, None), b""))
        message = next(iter(objects(nested(record, "$set", "messages"))), record)
        context = text_of(nested(message, "content"))
        if context.startswith("<session_context>") and (found := _DIRECTORY.search(context)):
            return found[1]
    return None
