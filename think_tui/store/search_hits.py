"""The hits of a search. All are counted and in order, and each is read and masked only when it is shown."""

from collections.abc import Sequence
from typing import NamedTuple, overload

from think_tui.session.records import Extension, Thought
from think_tui.store import dead_end_log, events, search_index
from think_tui.store.database import Database
from think_tui.store.search import Match
from think_tui.store.search_query import Query
from think_tui.store.search_rows import Rows
from think_tui.store.search_scope import Origin, name_of
from think_tui.store.search_words import Spellings, score_of, snippet_of
from think_tui.text.display import counted, lead_and_rest
from think_tui.text.json import Json
from think_tui.text.secrets import mask


class Hit(NamedTuple):
    """`remark` is its row in the tree, unless that is the match's thought. `why` is what it follows from."""

    match: Match
    origin: Origin
    at: float
    is_near: bool
    remark: int | None = None
    outcome: str = ""
    why: str = ""
    paths: Sequence[str] = ()

    @property
    def project(self) -> str:
        return name_of(self.origin.place.project) if self.origin.place else ""

    def as_json(self) -> Json:
        return self.match.as_json() | {
            "at": self.at,
            "project": self.origin.place and self.origin.place.project,
            "directory": self.origin.directory,
            "client": self.origin.client,
            "title": mask(self.origin.title)[0],
            "near": self.is_near,
            "outcome": self.outcome or None,
            "why": self.why or None,
            "paths": list(self.paths),
        }


class Hits(Sequence[Hit | None]):
    """None stands for a row that has gone since the search. The last `near` keys lack a word as it was typed."""

    def __init__(self, db: Database, rows: Rows, origins: dict[str, Origin], query: Query) -> None:
        self._db = db
        self._rows = rows
        self._origins = origins
        self._read: dict[int, Hit | None] = {}
        self.query = query
        self.keys: list[int] = []
        self.near = 0
        self.terms: list[Spellings] = []
        self.common: list[Spellings] = []

    def __len__(self) -> int:
        return len(self.keys)

    @overload
    def __getitem__(self, at: int) -> Hit | None: ...
    @overload
    def __getitem__(self, at: slice) -> list[Hit | None]: ...
    def __getitem__(self, at: int | slice) -> Hit | list[Hit | None] | None:
        if isinstance(at, slice):
            return [self[each] for each in range(len(self))[at]]
        if (key := self.keys[at]) not in self._read:
            is_near = at % len(self) >= len(self) - self.near
            self._read[key] = self._passage(key, is_near) if key > 0 else self._finding(key, is_near)
        return self._read[key]

    @property
    def words(self) -> list[str]:
        return [word for term in self.terms for word in term]

    @property
    def total(self) -> str:
        if self.near in (0, len(self)):
            return counted(len(self), "near hit" if self.near else "hit")
        return f"{counted(len(self), 'hit')} ({self.near:,} near)"

    def _score(self, words: str) -> float:
        return round(score_of(words, self.terms, self.common), 2)

    def _passage(self, key: int, is_near: bool) -> Hit | None:
        db = self._db
        for passage in search_index.fetch(db, [key]):
            _, words, session, thought, number, kind = passage
            snippet = snippet_of(search_index.text_of(db, passage, redact=True), self.words)
            is_dead = search_index.is_dead_end(db, session, thought)
            reason = dead_end_log.reason_for(db, session, thought) if is_dead else None
            reason = reason and mask(reason)[0]
            match = Match(session, thought, number, kind, snippet, self._score(words), is_dead, reason)
            event = events.find(db, key // search_index.SLOTS) if kind == "extension" else None
            remark = event.id if isinstance(event, Extension) else None
            return Hit(match, self._origins[session], self._rows.at[key], is_near, remark)
        return None

    def _finding(self, key: int, is_near: bool) -> Hit | None:
        sql = "SELECT session, kind, at, row, number, outcome, link, paths, why, text, words FROM findings WHERE id = ?"
        for session, kind, at, row, number, outcome, link, paths, why, text, words in self._db.run(sql, (-key,)):
            is_dead = kind == "dead-end"
            # Only a veto has two kinds, and it goes by the one that was asked for.
            shown = kind if not self.query.kinds or kind in self.query.kinds else "note"
            match = Match(session, 0, number, shown, snippet_of(mask(text)[0], self.words), self._score(words), is_dead)
            if kind in ("error", "dead-end"):
                why = mask(why)[0]
            else:
                why = " ".join(lead_and_rest(mask((link and self._thought_before(link, at)) or why)[0]))
            named = [each[1:] for each in paths.split("\n") if each]
            why = snippet_of(why, [name_of(each).lower() for each in named])
            return Hit(match, self._origins[session], at, is_near, row, outcome, why, named)
        return None

    def _thought_before(self, session: str, at: float) -> str:
        sql = "SELECT seq FROM events WHERE session = ? AND kind = 'thought' AND at <= ? ORDER BY seq DESC LIMIT 1"
        thought = events.find(self._db, self._db.value(sql, (session, at)) or 0)
        return thought.text if isinstance(thought, Thought) else ""
