"""The SQL for opencode 2's tables."""

from collections.abc import Iterator
from typing import Any

from think_tui.clients.opencode.tables import SINCE, START, MessagePosition, Tables, parsed_object, place_of
from think_tui.clients.opencode.v2_messages import as_version_1
from think_tui.clients.records import string
from think_tui.text.json import Json

_MESSAGE = "SELECT time_created, id, type, data FROM session_message"


class Version2Tables(Tables):
    """A message holds its parts. While it is written, they may stand in `session_part` instead.

    The upgrade copies version 1's messages under their ids, but not their parts' ids, which are the keys of what is
    stored. So such a message is read from `older`, the tables that it was copied from.
    """

    sessions_table = "session_v2"
    messages_table = "session_message"
    message_columns = frozenset({"type"})
    older: Tables | None = None

    def are_there(self) -> bool:
        return self._have_sessions_and_messages()

    @property
    def _has_parts(self) -> bool:
        return {"message_id", "ordinal", "time_updated", "data"} <= self.columns("session_part")

    def tail_stamp(self, name: str) -> list[Any]:
        table = "session_part" if self._has_parts else None
        return self._stamp_since_last_reply(name, table)

    def last_reply(self, name: str) -> MessagePosition:
        sql = """SELECT time_created, id FROM session_message WHERE session_id = ? AND type = 'assistant'
            ORDER BY time_created DESC, id DESC LIMIT 1"""
        return next((place_of(*row) for row in self.query(sql, (name,))), START)

    def messages(self, name: str, since: MessagePosition | None) -> Iterator[Json]:
        for row in self.query(f"{_MESSAGE} WHERE {SINCE} ORDER BY time_created, id", (name, *(since or START))):
            yield self._converted(*row)

    def _converted(self, created: Any, key: Any, kind: Any, data: Any) -> Json:
        if self.older and kind in ("user", "assistant") and (original := self.older.message(key)):
            return original | {"place": place_of(created, key)}
        fields, sql = parsed_object(data), "SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal"
        rows = [each for (each,) in self.query(sql, (key,))] if kind == "assistant" and self._has_parts else []
        if rows:
            fields["content"] = [parsed_object(each) for each in rows]
        chars = sum(len(string(each) or "") for each in (data, *rows))
        return as_version_1(str(key), kind, fields) | {"place": place_of(created, key), "chars": chars}

    def part(self, key: str) -> Json:
        messages = (self._converted(*row) for row in self.query(f"{_MESSAGE} WHERE id = ?", (key.partition("/")[0],)))
        return next((part for each in messages for part in each["parts"] if part.get("id") == key), {})
