"""The two indexes as one. A key above zero is a passage's rowid, and one below zero is minus a finding's id."""

import json
import sys
from collections.abc import Collection, Iterator, Sequence

from think_tui.store import search_index
from think_tui.store.database import Database
from think_tui.store.search_catch_up import tag_of
from think_tui.store.search_index import SLOTS, any_of
from think_tui.store.search_query import FINDING_KINDS, THOUGHT_KINDS
from think_tui.store.search_words import Speller

_READ_AT_ONCE = 4000
_EACH = "FROM json_each(?) AS wanted CROSS JOIN"
_TABLES = (("passages", "rowid", THOUGHT_KINDS), ("finding_index", "-rowid", FINDING_KINDS))
# A record that was imported keeps its own time. A thought that was written anew has that of the event it replaces.
_OF_AN_EVENT = """session, CASE WHEN instr(data, '"at":') THEN coalesce(json_extract(data, '$.at'), at) ELSE at END,
    CASE kind WHEN 'rewrite' THEN json_extract(data, '$.replaces') END"""


class Rows:
    """Keeps the session and time of each key that it has met, which never change."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._last_words = {"vocabulary": 0, "finding_words": 0}
        self._last_dated = 0
        self.speller = Speller()
        self.session: dict[int, str] = {}
        self.at: dict[int, float] = {}

    def holding(self, groups: Sequence[Sequence[str]], kinds: Collection[str] = ()) -> list[int]:
        """Every key that holds a word of each group, and is of one of those kinds."""
        keys: list[int] = []
        for table, key, own in _TABLES:
            tags = [tag_of(kind) for kind in own if not kinds or kind in kinds]
            if tags:
                match = " AND ".join(map(any_of, [*groups, tags] if kinds or not groups else groups))
                keys += json.loads(self._db.value(f"SELECT json_group_array({key}) FROM {table}(?)", (match,)))
        return keys

    def touching(
        self, keys: Sequence[int], paths: Sequence[str], is_whole: bool
    ) -> tuple[list[int], list[int], list[int]]:
        """Of those keys: the edits of files with those paths, other calls on them, and the texts that name them."""
        findings = self._db.run(
            f"SELECT wanted.value, kind, paths, text {_EACH} findings ON findings.id = -wanted.value",
            (json.dumps([each for each in keys if each < 0]),),
        )
        end = "\n" if is_whole else ""
        edits: list[int] = []
        calls: list[int] = []
        mentions: list[int] = []
        for key, kind, own, text in findings:
            if all(f"/{path}{end}" in own.lower() for path in paths):
                (edits if kind == "edit" else calls).append(key)
            elif all(path in text.lower() for path in paths):
                mentions.append(key)
        named = " AND ".join(["instr(lower(data), ?)"] * len(paths))
        thoughts = self._db.run(
            f"SELECT wanted.value {_EACH} events ON seq = wanted.value / {SLOTS} WHERE {named}",
            (json.dumps([each for each in keys if each > 0]), *paths),
        )
        return edits, calls, [*mentions, *(key for (key,) in thoughts)]

    def words_of(self, keys: Sequence[int]) -> dict[int, str]:
        found = search_index.fetch(self._db, [each for each in keys if each > 0])
        sql = f"SELECT wanted.value, words {_EACH} findings ON findings.id = -wanted.value"
        return {each.rowid: each.words for each in found} | dict(self._db.run(sql, (json.dumps(keys),)))

    def date(self, keys: Sequence[int]) -> None:
        """Have `session` and `at` hold those keys, unless they were deleted meanwhile."""
        if not (missing := [each for each in keys if each not in self.at]):
            return
        sql = f"""SELECT wanted.value, session, at, NULL {_EACH} findings ON findings.id = -wanted.value
            UNION ALL SELECT wanted.value, {_OF_AN_EVENT} {_EACH} events ON seq = wanted.value / {SLOTS}"""
        self._keep(self._db.run(sql, [json.dumps([each for each in missing if each * by > 0]) for by in (-1, 1)]))

    def date_ahead(self) -> Iterator[None]:
        """In short steps, so that the first common word does not have to wait for the times of all its hits."""
        sql = f"SELECT seq * {SLOTS}, {_OF_AN_EVENT} FROM events WHERE seq > ? AND kind = 'thought' LIMIT ?"
        while rows := self._db.run(sql, (self._last_dated, _READ_AT_ONCE)):
            self._keep(rows)
            self._last_dated = rows[-1][0] // SLOTS
            yield

    def read_words(self) -> Iterator[None]:
        for table in self._last_words:
            sql = f"SELECT id, word FROM {table} WHERE id > ? ORDER BY id LIMIT {_READ_AT_ONCE}"
            while rows := self._db.run(sql, (self._last_words[table],)):
                for _, word in rows:
                    self.speller.add(word)
                self._last_words[table] = rows[-1][0]
                yield

    def _keep(self, rows: list[tuple[int, str, float, int | None]]) -> None:
        for key, session, at, replaces in rows:
            while replaces and (
                earlier := self._db.run(f"SELECT {_OF_AN_EVENT} FROM events WHERE seq = ?", (replaces,))
            ):
                _, at, replaces = earlier[0]
            self.session[key], self.at[key] = sys.intern(session), at
