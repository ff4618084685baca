"""The few thoughts that best match, whatever the typos and word order. It never sees a person's notes."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from typing import NamedTuple

from think_tui.errors import StoreBusy
from think_tui.store import dead_end_log, search_index, session_list
from think_tui.store.database import yield_to_writers
from think_tui.store.repository import SessionRepository
from think_tui.store.search_tail import Tail
from think_tui.store.search_words import Asked, Speller, Spellings, likeness_to, score_of, snippet_of
from think_tui.text.display import shorten
from think_tui.text.json import Json
from think_tui.text.secrets import mask

DEFAULT_THRESHOLD = 0.4
KINDS = {"thoughts": ("thought", "card"), "extensions": ("extension",), "alternatives": ("alternative",), "all": None}
_LEAST_CANDIDATES = 20
_SAMPLED_PER_TERM = 300
_REASON_CHARS = 400
_MOST_EVENTS_PROJECTED = 10_000
_BACKLOG = 4 * search_index.BATCH
_LOCK_SECONDS = 0.05


class Match(NamedTuple):
    session: str
    thought: int
    number: int | None
    kind: str
    snippet: str
    score: float
    dead_end: bool
    reason: str | None = None

    def as_json(self) -> Json:
        return {
            "session": self.session,
            "thoughtNumber": self.number,
            "kind": self.kind,
            "snippet": self.snippet,
            "score": self.score,
            "deadEnd": self.dead_end,
        } | ({"reason": shorten(self.reason, _REASON_CHARS)} if self.reason else {})


class Recall:
    def __init__(self, repository: SessionRepository) -> None:
        self._repository = repository
        self._db = repository.db
        self._generation = self._last_word = 0
        self._speller = Speller()
        # Those that the speller has from the tail, and the index has yet to bring.
        self._recent_words: set[str] = set()
        self._tail = Tail(self._db)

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
        """The best matches. A score is the share of the query that was found, and must reach `1 - threshold`.

        `project_of` widens a search of one session to the project of that directory, and `among` narrows any search
        to those sessions. A match is masked unless its session `is_own`.
        """
        self._index_backlog()
        with self._db.reading():
            self._catch_up()
            asked = Asked.of(query)
            terms = [self._speller.spellings(word) for word in asked.telling]
            common = [{word: 1.0} for word in asked.common]
            sessions = [session] if session else []
            if session and project_of:
                sessions += search_index.sessions_of_project(self._db, project_of)
            if among is not None and not (sessions := [each for each in sessions or among if each in among]):
                return []
            scored: dict[int, tuple[float, search_index.Passage]] = {}
            good: list[tuple[float, search_index.Passage]] = []
            most = max(_LEAST_CANDIDATES, 2 * limit)
            for rowids in self._candidates(terms, common, sessions, KINDS[within], most, threshold):
                for passage in self._tail.fetch([each for each in rowids if each not in scored]):
                    scored[passage.rowid] = (score_of(passage.words, terms, common), passage)
                good = [each for each in scored.values() if each[0] >= max(1 - threshold - 1e-9, 0.01)]
                if len(good) >= limit:
                    break
            good.sort(key=lambda each: (each[0], likeness_to(asked.phrase, each[1].words), each[1].rowid), reverse=True)
            return [self._match(passage, score, terms, is_own(passage.session)) for score, passage in good[:limit]]

    def with_inferred_dead_ends(self, matches: Sequence[Match]) -> list[Match]:
        """Only a conversation's projection knows them. One too long to read at once is read further at each call."""
        conversations = session_list.conversations_among(self._db, [match.session for match in matches])
        reasons: dict[tuple[str, int], str] = {}
        for each in conversations:
            session, is_whole = self._repository.get_some(each, _MOST_EVENTS_PROJECTED // len(conversations))
            if is_whole:
                reasons |= {(each, thought): end.reason for thought, end in session.dead.items()}
        found = ((match, reasons.get((match.session, match.thought))) for match in matches)
        return [match._replace(dead_end=True, reason=mask(reason)[0]) if reason else match for match, reason in found]

    def _index_backlog(self) -> None:
        # The first release's imports leave a backlog. It is too much to keep in memory, so we index it if we may.
        with suppress(StoreBusy):
            while search_index.is_behind(self._db, _BACKLOG):
                with self._db.waiting_at_most(_LOCK_SECONDS):
                    search_index.advance(self._db)
                yield_to_writers()

    def _catch_up(self) -> None:
        recent = self._tail.catch_up()
        if self._generation != self._db.generation:
            self._generation, self._last_word, self._speller = self._db.generation, 0, Speller()
            self._recent_words.clear()
        for self._last_word, word in search_index.new_words(self._db, self._last_word):  # noqa: B020
            if word not in self._recent_words:
                self._speller.add(word)
            self._recent_words.discard(word)
        for word in recent:
            if not self._speller.knows(word):
                self._speller.add(word)
                self._recent_words.add(word)

    def _candidates(
        self,
        terms: list[Spellings],
        common: list[Spellings],
        sessions: Sequence[str],
        kinds: Sequence[str] | None,
        most: int,
        threshold: float,
    ) -> Iterator[list[int]]:
        """Ever looser sets of passages, so that a common query stops at the first."""

        def matching(groups: Sequence[Sequence[str]], most: int = most) -> list[int]:
            return self._tail.matching(groups, sessions, kinds, most)

        if not terms:
            return
        widened = [list(term) for term in terms]
        as_typed = [group[:1] if self._speller.knows(group[0]) else group for group in widened]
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

    def _match(self, passage: search_index.Passage, score: float, terms: list[Spellings], is_own: bool) -> Match:
        text = search_index.text_of(self._db, passage, redact=not is_own)
        snippet = snippet_of(text, [word for term in terms for word in term])
        was_dead = self._tail.was_given_up(passage.session, passage.thought)
        reason = dead_end_log.reason_for(self._db, passage.session, passage.thought) if was_dead else None
        is_dead = reason is not None
        reason = mask(reason)[0] if reason and not is_own else reason
        return Match(
            passage.session, passage.thought, passage.number, passage.kind, snippet, round(score, 2), is_dead, reason
        )
