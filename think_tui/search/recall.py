"""A model's search: the few thoughts that best match, whatever the typos and word order. It never sees a note."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from typing import NamedTuple

from think_tui.errors import StoreError
from think_tui.search.blending import LEAST_SIMILAR, blended, worth_adding
from think_tui.search.index import Groups, Index
from think_tui.search.meaning.optional import OptionalMeaning
from think_tui.search.speller import QueryWords, Spellings, likeness_to, score_of, snippet_of
from think_tui.session.step_rows import RECALLED, THOUGHT_KINDS, StepRow, kind_tag
from think_tui.store import session_list, step_rebuild, steps
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository
from think_tui.text.display import shorten
from think_tui.text.json import Json
from think_tui.text.secrets import mask

DEFAULT_THRESHOLD = 0.4
_KINDS = {
    "thoughts": ("thought", "card"),
    "extensions": ("extension",),
    "alternatives": ("alternative",),
    "all": THOUGHT_KINDS,
}
_TAGS = {name: [kind_tag(each) for each in kinds] for name, kinds in _KINDS.items()} | {"all": [RECALLED]}
# A row with this share of the query's words goes before any that only means the same.
_HAS_THE_WORDS = 0.8
_INDEXING_SECONDS = 3
_LEAST_CANDIDATES = 20
_SAMPLED_PER_TERM = 300
_REASON_CHARS = 400
_LOCK_SECONDS = 0.25
# Well within the minute after which clients give up on a call.
_REBUILD_SECONDS = 15


class Match(NamedTuple):
    """A row that a search found. `reason` is why its thought was given up.

    If it was found only `by_meaning`, its score is its similarity to the query.
    """

    session: str
    thought: int
    number: int | None
    kind: str
    snippet: str
    score: float
    dead_end: bool
    reason: str | None = None
    by_meaning: bool = False

    def as_json(self) -> Json:
        reason = {"reason": shorten(self.reason, _REASON_CHARS)} if self.reason else {}
        return {
            "session": self.session,
            "thoughtNumber": self.number,
            "kind": self.kind,
            "snippet": self.snippet,
            "score": self.score,
            "deadEnd": self.dead_end,
            **reason,
            **({"byMeaning": True} if self.by_meaning else {}),
        }


def match_of(db: Database, row: StepRow, score: float, wanted: Sequence[str], redact: bool) -> Match:
    """Return the match for a thought's row, with a snippet around the `wanted` words."""
    snippet = snippet_of(steps.text_of(db, row, redact), wanted)
    reason = steps.why_given_up(db, row.session, row.thought)
    shown = mask(reason)[0] if reason and redact else reason
    return Match(
        row.session, row.thought, row.number or None, row.kind, snippet, round(score, 2), reason is not None, shown
    )


class Recall:
    """Searches for one server. `is_incomplete` after a search that could not index all the sessions that it covers."""

    def __init__(self, repository: SessionRepository, meaning: OptionalMeaning | None = None) -> None:
        self.is_incomplete = False
        self._meaning = meaning
        self._repository = repository
        self._db = repository.db
        self._index = Index(self._db)

    def search(
        self,
        query: str,
        session: str | None = None,
        within: str = "all",
        limit: int = 3,
        threshold: float = DEFAULT_THRESHOLD,
        project_of: str | None = None,
        among: Set[str] | None = None,
        is_own: Callable[[str], bool] = lambda session: False,
    ) -> list[Match]:
        """Return the best matches. A score is the share of the query that was found, and must reach `1 - threshold`.

        `project_of` widens a search of one session to the project of that directory, and `among` narrows any search
        to those sessions. A match is masked unless its session `is_own`. Where the model for it is there, thoughts that
        mean the same are found too, and `threshold` scales how alike they must be.
        """
        sessions = [session] if session else []
        if session and project_of:
            sessions += session_list.of_project(self._db, project_of)
        if among is not None:
            sessions = [each for each in sessions or among if each in among]
            if not sessions:
                return []
        self._rebuild(sessions)
        similar = self._similar(query, sessions, within, limit, threshold)
        with self._db.reading():
            for _ in self._index.read_words():
                pass
            asked = QueryWords.of(query)
            terms = [self._index.speller.spellings(word) for word in asked.main]
            common = [{word: 1.0} for word in asked.common]
            hidden = {each for each, _ in session_list.hidden(self._db)}
            scored: dict[int, tuple[float, StepRow]] = {}
            good: list[tuple[float, StepRow]] = []
            most = max(_LEAST_CANDIDATES, 2 * limit)
            for ids in self._candidates(terms, common, sessions, _TAGS[within], most, threshold):
                for row in steps.fetch(self._db, [each for each in ids if each not in scored]):
                    if row.session not in hidden:
                        scored[row.id] = (score_of(row.words, terms, common), row)
                good = [each for each in scored.values() if each[0] >= max(1 - threshold - 1e-9, 0.01)]
                if len(good) >= limit:
                    break
            good.sort(key=lambda each: (each[0], likeness_to(asked.phrase, each[1].words), each[1].id), reverse=True)
            by_words = {row.id: share for share, row in good}
            whole = [key for key, share in by_words.items() if share >= _HAS_THE_WORDS]
            similar = worth_adding(similar, bool(whole))
            order = dict.fromkeys([*whole, *blended(list(by_words)[len(whole) :], similar)])
            wanted, matches = [word for term in terms for word in term], []
            for row in steps.fetch(self._db, list(order)[:limit]):
                match = match_of(self._db, row, (similar | by_words)[row.id], wanted, not is_own(row.session))
                matches.append(match._replace(by_meaning=row.id not in by_words))
            return matches

    def _similar(
        self, query: str, sessions: Sequence[str], within: str, limit: int, threshold: float
    ) -> dict[int, float]:
        """Return the rows that mean the same, with their similarities. A threshold of 0 asks for the words alone."""
        if not (threshold and query.strip() and self._meaning and (index := self._meaning.index())):
            return {}
        from think_tui.search.meaning.index import Wanted

        index.update(_INDEXING_SECONDS)
        self.is_incomplete |= bool(index.left or index.fault or index.size < 0)
        least = 1 - (1 - LEAST_SIMILAR) * min(1, threshold / DEFAULT_THRESHOLD)
        return index.nearest(
            self._db, query, Wanted(sessions or None, _KINDS[within], least), max(_LEAST_CANDIDATES, limit)
        )

    def _rebuild(self, sessions: Sequence[str]) -> None:
        """Rebuild the rows that are due in those sessions or, given none, in any, for as long as a reply can wait."""
        due = step_rebuild.sessions_due(self._db)
        if due and sessions:
            wanted = set(sessions)
            due = [each for each in due if each in wanted]
        self.is_incomplete, deadline = True, time.monotonic() + _REBUILD_SECONDS
        with suppress(StoreError), self._db.waiting_at_most(_LOCK_SECONDS):
            for _ in step_rebuild.rebuild(self._repository, due):
                if time.monotonic() > deadline:
                    return
            self.is_incomplete = False

    def _candidates(
        self,
        terms: list[Spellings],
        common: list[Spellings],
        sessions: Sequence[str],
        tags: Sequence[str],
        most: int,
        threshold: float,
    ) -> Iterator[list[int]]:
        """Yield ever looser sets of rows, so that a common query stops at the first."""

        def matching(groups: Groups, most: int = most) -> list[int]:
            return self._index.newest([*groups, tags], sessions, most)

        if not terms:
            return
        widened = [list(term) for term in terms]
        as_typed = [group[:1] if self._index.speller.knows(group[0]) else group for group in widened]
        for also in ([list(word) for word in common], []) if common else ([],):
            yield matching(as_typed + also)
            if as_typed != widened:
                yield matching(widened + also)
        spare = math.floor(len(terms) * threshold + 1e-9)
        if spare and 2 < len(terms) <= 4:
            yield [
                rowid for at in range(len(terms)) for rowid in matching(as_typed[:at] + as_typed[at + 1 :], most // 2)
            ]
        if spare > 1 or (spare and not 2 < len(terms) <= 4):
            votes: Counter[int] = Counter()
            for group in widened:
                votes.update(matching([group], _SAMPLED_PER_TERM))
            yield [rowid for rowid, _ in votes.most_common(2 * most)]
