"""Text that the model types into a shell that it has left open. No hook comes before that, but the log has it."""

import re
from collections.abc import Iterator
from typing import Any

from think_tui.clients.hooks import UnheldCommand
from think_tui.clients.log_tail import last_records
from think_tui.clients.records import moment, nested, parsed, string, text_of

TOOL = "write_stdin"
FAILED = "write_stdin failed"
# What its hooks call every shell tool.
_SHELL = "Bash"
_KEYS = r"\x1b\[[0-9;]*[A-Za-z~]|[\x00-\x08\x0b\x0c\x0e-\x1f]"


def typed_text(arguments: Any) -> str:
    """What a call types, without control keys. It is empty for one that only polls or interrupts."""
    return re.sub(_KEYS, "", text_of(nested(arguments, "chars"))).replace("\r\n", "\n").replace("\r", "\n").strip()


def typed_in(tail: bytes, pending: str | None) -> Iterator[UnheldCommand]:
    """What was typed in the end of a log, newest first. `pending` is the command that is about to run."""
    for record in last_records(tail, TOOL.encode()):
        item, at = record.get("payload"), moment(record)
        if not (isinstance(item, dict) and at and (call := string(item.get("call_id")))):
            continue
        outputs = (nested(each, "payload", "output") for each in last_records(tail, f'"{call}"'.encode()))
        if item.get("name") == TOOL and (text := typed_text(parsed(item.get("arguments")))):
            if not text_of(next(filter(None, outputs), "")).startswith(FAILED):
                yield UnheldCommand(_SHELL, text, at, True)
        elif item.get("name") == "exec" and "chars" in (source := text_of(item.get("input"))):
            yield from _typed_by_script(source, at, text_of(next(filter(None, outputs), "")), pending)


def _typed_by_script(source: str, at: float, output: str, pending: str | None) -> Iterator[UnheldCommand]:
    from think_tui.clients.codex.script import calls_in

    calls, is_completed = calls_in(source), output.startswith("Script completed")
    if not (is_completed or output.startswith(("Script failed", "Script terminated"))):
        # It is still running, and has reached only what comes before the pending command.
        places = (place for place, each in enumerate(calls) if pending and nested(each.given, "cmd") == pending)
        calls, is_completed = calls[: next(places, 0)], True
    for each in calls:
        if each.tool == TOOL and (text := typed_text(each.given)):
            yield UnheldCommand(_SHELL, text, at, each.is_certain and is_completed)
