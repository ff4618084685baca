"""Following a log whose records each name their parent, to learn which texts a step back has left behind.

The memory's `trail` has a row for each recent text, and for older prompts: its key, whether it is a prompt, and the
records from which the log went on to it. `since` has the records from the last text on.
"""

from typing import Any

from think_tui.clients.entries import Entry, Rewind, Text
from think_tui.text.json import Json

_RECENT_TEXTS = 60
_MOST_TEXTS = 260
_MOST_BETWEEN_TEXTS = 12
_ID_CHARS = 12


def _short(record_id: Any) -> str:
    return record_id[-_ID_CHARS:] if isinstance(record_id, str) else ""


def note_record(memory: Json, record_id: Any, entries: list[Entry]) -> None:
    since = memory.get("since", [""])
    if text := next((each for each in entries if isinstance(each, Text)), None):
        trail = [*memory.get("trail", ()), [text.key, text.kind == "prompt", since]]
        if len(trail) > _RECENT_TEXTS and not trail[-_RECENT_TEXTS - 1][1]:
            del trail[-_RECENT_TEXTS - 1]
        memory["trail"], since = trail[-_MOST_TEXTS:], []
    memory["since"] = [*since, _short(record_id)][-_MOST_BETWEEN_TEXTS:]


def going_on_from(memory: Json, parent: Any, key: str, at: float | None) -> list[Entry]:
    """The rewind, if a record with that parent leaves a text behind."""
    # A reading that began in the middle of the log has nothing to compare with.
    if "since" not in memory or _short(parent) in memory["since"]:
        return []
    trail = memory.get("trail", [])
    for place, (first, _, before) in enumerate(trail):
        if _short(parent) in before:
            memory["trail"], memory["since"] = trail[:place], before
            return [Rewind(key=f"rewind/{key}", at=at, first=first)]
    # It went back to a branch that it had left, or further than the trail reaches.
    return [Rewind(key=f"rewind/{key}", at=at)]
