"""The JSON file that `opencode export` writes, or version 2's `opencode session export`."""

from typing import Any

from think_tui.clients.opencode.tables import place_of
from think_tui.clients.opencode.v2_messages import as_version_1
from think_tui.clients.reader import Origin
from think_tui.clients.records import nested, objects, string
from think_tui.text.json import Json


def origin_of(export: Any) -> Origin | None:
    info = nested(export, "info")
    if not (name := string(nested(info, "id")) or "").startswith("ses_") or "messages" not in export:
        return None
    directory = string(info.get("directory")) or string(nested(info, "location", "directory"))
    parent = string(info.get("parentID"))
    return Origin(parent or name, directory, name if parent else None, version=string(info.get("version")))


def records_of(export: Json) -> list[Json]:
    """The session's own record, under `session`, and then each message as the database would give it."""
    return [{"session": export.get("info")}, *map(_as_record, export["messages"])]


def _as_record(message: Any) -> Json:
    """A message that has no id, or a part without one, is left with no role."""
    if key := string(nested(message, "id")):
        record = as_version_1(key, message.get("type"), message) | {"exported": message}
    else:
        info, parts = nested(message, "info"), objects(nested(message, "parts"))
        if not all(string(nested(each, "id")) for each in (info, *parts)):
            return {}
        record = info | {"parts": parts, "exported": message}
    return record | {"place": place_of(nested(record, "time", "created"), record["id"]), "is_over": True}
