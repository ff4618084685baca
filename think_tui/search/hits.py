"""The hits of a search. All are counted and in order, and each is read and masked only when it is shown."""

from collections.abc import Sequence
from typing import NamedTuple, overload

from think_tui.search.query import SearchQuery
from think_tui.search.recall import Match, match_of
from think_tui.search.scope import SessionLabel, name_of
from think_tui.search.speller import Spellings, score_of, snippet_of
from think_tui.session.step_rows import SLOTS, THOUGHT_KINDS, StepRow, is_about_its_call
from think_tui.store import steps
from think_tui.store.database import Database
from think_tui.text.display import counted, lead_and_rest
from think_tui.text.json import Json
from think_tui.text.secrets import mask

_WHY_CHARS = 1000


class Hit(NamedTuple):
    """A match with its place. `remark` is its row in the tree, unless that is a thought. `why` is what led to it."""

    match: Match
    origin: SessionLabel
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
    """The rows `keys`, as hits. None stands for a deleted row. The last `near` hits lack a word as it was typed.

    `similar` has the similarity of each that was found by its meaning.
    """

    def __init__(self, db: Database, labels: dict[str, SessionLabel], query: SearchQuery) -> None:
        self._db = db
        self._labels = labels
        self._read: dict[int, Hit | None] = {}
        self.query = query
        self.keys: list[int] = []
        self.near = 0
        self.similar: dict[int, float] = {}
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
            row = steps.find(self._db, key)
            self._read[key] = self._hit(row, is_near) if row else None
        return self._read[key]

    @property
    def words(self) -> list[str]:
        return [word for term in self.terms for word in term]

    @property
    def total(self) -> str:
        if self.near in (0, len(self)):
            return counted(len(self), "near hit" if self.near else "hit")
        return f"{counted(len(self), 'hit')} ({self.near:,} near)"

    def _hit(self, row: StepRow, is_near: bool) -> Hit:
        label, score = self._labels[row.session], score_of(row.words, self.terms, self.common)
        score, by_meaning = max(score, self.similar.get(row.id, 0)), row.id in self.similar
        if row.kind in THOUGHT_KINDS:
            match = match_of(self._db, row, score, self.words, True)._replace(by_meaning=by_meaning)
            return Hit(match, label, row.at, is_near, row.remark or None)
        # Only a veto has two kinds, and it goes by the one that was asked for.
        kind = row.kind if not self.query.kinds or row.kind in self.query.kinds else "note"
        thought = steps.find(self._db, row.under)
        snippet, number = snippet_of(mask(row.subject)[0], self.words), thought.number if thought else None
        match = Match(row.session, 0, number, kind, snippet, round(score, 2), row.kind == "dead-end", None, by_meaning)
        paths = [each[1:] for each in row.paths.split("\n") if each]
        why = snippet_of(self._why(row, thought), [name_of(each).lower() for each in paths])
        return Hit(match, label, row.at, is_near, row.remark, row.outcome, why, paths)

    def _why(self, row: StepRow, thought: StepRow | None) -> str:
        """Return what a row follows from: for an error or a refusal its call, and otherwise the last thought."""
        if is_about_its_call(row) and (call := steps.find(self._db, row.id - row.id % SLOTS)):
            return mask(call.subject or call.maker)[0][:_WHY_CHARS]
        if row.maker:
            thought = self._linked_thought(row) or thought
        text = steps.text_of(self._db, thought, redact=True)[:_WHY_CHARS] if thought else ""
        return text if row.kind == "dead-end" else " ".join(lead_and_rest(text))

    def _linked_thought(self, call: StepRow) -> StepRow | None:
        """Return the last thought before a call, if the agent thought it with our tools and so in another session."""
        sql = """SELECT link FROM steps WHERE session = ? AND id BETWEEN ?2 AND ? AND under = ?2 AND link != ''
            ORDER BY id DESC LIMIT 1"""
        if link := self._db.value(sql, (call.session, call.under, call.id)):
            sql = "SELECT id FROM steps WHERE session = ? AND id = under AND at <= ? ORDER BY id DESC LIMIT 1"
            return steps.find(self._db, self._db.value(sql, (link, call.at)) or 0)
        return None
