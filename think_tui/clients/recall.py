"""Small tables in a reader's memory. They are lists of pairs, since JSON need not keep the order of keys."""

from typing import Any

from think_tui.text.json import Json


def remember(memory: Json, table: str, key: str, value: Any, most: int = 200) -> None:
    """The oldest row is forgotten once there are too many."""
    rows = [row for row in memory.get(table, ()) if row[0] != key]
    memory[table] = [*rows, [key, value]][-most:]


def recall(memory: Json, table: str, key: str) -> Any:
    return next((value for known, value in memory.get(table, ()) if known == key), None)


def forget(memory: Json, table: str, key: str) -> Any:
    """Returns the value that was known, if any."""
    value = recall(memory, table, key)
    if value is not None:
        memory[table] = [row for row in memory[table] if row[0] != key]
    return value


def clipped(text: str, most: int) -> str:
    """Cut between words, since half of a secret would not be recognised when the memory is masked."""
    return text if len(text) <= most else "".join(text[:most].rsplit(maxsplit=1)[:-1]) + "…"
