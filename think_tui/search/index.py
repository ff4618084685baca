"""Asking the search index which rows hold some words."""

import json
from collections.abc import Collection, Iterator, Sequence

from think_tui.search.speller import Speller
from think_tui.session.step_rows import SLOTS, session_tag
from think_tui.store.database import Database

_WORDS_AT_ONCE = 4000
# Each session's tag costs a look-up in the index, so past this many it is quicker to test the rows that are found.
_MOST_SESSION_TAGS = 32
_WANTED = "FROM json_each(?) AS wanted CROSS JOIN steps ON steps.id = wanted.value"

# A row must hold a word of each group.
Groups = Sequence[Sequence[str]]


class Index:
    """The index as one connection sees it, with a speller of its words."""

    def __init__(self, db: Database) -> None:
        self.speller = Speller()
        self._db = db
        self._generation, self._last_word = db.generation, 0

    def read_words(self) -> Iterator[None]:
        """Teach the speller the words that are new, in short steps."""
        if self._generation != self._db.generation:
            self._generation, self._last_word, self.speller = self._db.generation, 0, Speller()
        sql = f"SELECT id, word FROM vocabulary WHERE id > ? ORDER BY id LIMIT {_WORDS_AT_ONCE}"
        while rows := self._db.run(sql, (self._last_word,)):
            for _, word in rows:
                self.speller.add(word)
            self._last_word = rows[-1][0]
            yield

    def holding(self, groups: Groups) -> list[int]:
        """Return the id of every row that holds a word of each group."""
        return self._ids("SELECT rowid AS id FROM step_words(?)", (_match(groups),))

    def newest(self, groups: Groups, sessions: Sequence[str], most: int) -> list[int]:
        """Return the ids of the last rows stored that hold the groups, in those sessions or, given none, in any."""
        among, parameters = "", []
        if len(sessions) > _MOST_SESSION_TAGS:
            among = "CROSS JOIN steps ON id = found.rowid WHERE session IN (SELECT value FROM json_each(?))"
            parameters.append(json.dumps(list(sessions)))
        elif sessions:
            groups = [*groups, [session_tag(each) for each in sessions]]
        sql = f"SELECT found.rowid AS id FROM step_words(?) AS found {among} ORDER BY found.rowid DESC LIMIT ?"
        return self._ids(sql, (_match(groups), *parameters, most))

    def by_time(self, ids: Sequence[int], sessions: Collection[str], since: float, until: float) -> list[int]:
        """Return those rows that lie in the sessions and the span of time, newest first."""
        sql = f"""SELECT steps.id {_WANTED} WHERE +session IN (SELECT value FROM json_each(?)) AND at >= ? AND at < ?
            ORDER BY at DESC, steps.id DESC"""
        return self._ids(sql, (json.dumps(list(ids)), json.dumps(list(sessions)), since, until))

    def touching(self, ids: Sequence[int], paths: Sequence[str], is_whole: bool) -> list[list[int]]:
        """Sort those rows into the edits of files with those paths, other calls on them, and texts that name them."""
        sql = f"""SELECT steps.id, steps.kind, paths, iif(subject = '', fields, subject)
            {_WANTED} CROSS JOIN events ON seq = steps.id / {SLOTS}"""
        end = "\n" if is_whole else ""
        edits: list[int] = []
        calls: list[int] = []
        mentions: list[int] = []
        for row_id, kind, own_paths, text in self._db.run(sql, (json.dumps(list(ids)),)):
            if all(f"/{path}{end}" in own_paths.lower() for path in paths):
                (edits if kind == "edit" else calls).append(row_id)
            elif all(path in text.lower() for path in paths):
                mentions.append(row_id)
        return [edits, calls, mentions]

    def _ids(self, sql: str, parameters: Sequence[object]) -> list[int]:
        """Return the `id` column of a query. It comes as one JSON array, which spares a tuple for each row."""
        ids: list[int] = json.loads(self._db.value(f"SELECT json_group_array(id) FROM ({sql})", parameters))
        return ids


def _match(groups: Groups) -> str:
    """Return the FTS5 query for the groups, with every word quoted."""
    quoted = (['"' + word.replace('"', '""') + '"' for word in group] for group in groups)
    return " AND ".join(f"({' OR '.join(group)})" for group in quoted)
