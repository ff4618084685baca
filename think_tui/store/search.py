"""Search over thoughts, tolerant of typos and word order. The tool, the UI and the command line share it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from think_tui.session.records import Json
from think_tui.store import search_index
from think_tui.store.repository import SessionRepository
from think_tui.text.display import one_line
from think_tui.text.words import COMMON, LONGEST_WORD, fold, is_unspaced, words

DEFAULT_THRESHOLD = 0.4
KINDS = {"thoughts": ("thought", "card"), "extensions": ("extension",), "alternatives": ("alternative",), "all": None}
_MOST_TERMS = 12
_MOST_SPELLINGS = 12
_LEAST_CANDIDATES = 20
_SAMPLED_PER_TERM = 300
_SNIPPET_CHARS = 160
# Words such as "the" help to rank matches, but all of them together count for no more than this.
_COMMON_WEIGHT = 0.15

Spellings = dict[str, float]


class Match(NamedTuple):
    session: str
    thought: int
    number: int | None
    kind: str
    snippet: str
    score: float
    dead_end: bool

    def as_json(self) -> Json:
        return {
            "session": self.session,
            "thoughtNumber": self.number,
            "kind": self.kind,
            "snippet": self.snippet,
            "score": self.score,
            "deadEnd": self.dead_end,
        }


class Recall:
    def __init__(self, library: SessionRepository) -> None:
        self._db = library.db
        self._generation = self._last_word = 0
        self._by_edge: dict[tuple[int, str, str], list[str]] = {}
        self._by_start: dict[str, list[str]] = {}

    def search(
        self,
        query: str,
        session: str | None = None,
        within: str = "all",
        limit: int = 3,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> list[Match]:
        """The best matches. A score is the share of the query that was found, and must reach `1 - threshold`."""
        # Imported here, as a server that is never asked to recall is 3 MB lighter without it.
        from rapidfuzz import fuzz

        self._catch_up()
        asked = list(dict.fromkeys(word[:LONGEST_WORD] for word in words(query[:2000])))
        telling = [word for word in asked if word not in COMMON] or asked
        terms = [self._spellings(word) for word in telling[:_MOST_TERMS]]
        common = [{word: 1.0} for word in asked if word not in telling][:_MOST_TERMS]
        scored: dict[int, tuple[float, search_index.Passage]] = {}
        good: list[tuple[float, search_index.Passage]] = []
        most = max(_LEAST_CANDIDATES, 2 * limit)
        for rowids in self._candidates(terms, common, session, KINDS[within], most, threshold):
            for passage in search_index.fetch(self._db, [each for each in rowids if each not in scored]):
                scored[passage.rowid] = (_score(passage.words, terms, common), passage)
            good = [each for each in scored.values() if each[0] >= max(1 - threshold - 1e-9, 0.01)]
            if len(good) >= limit:
                break
        phrase = " ".join(asked)
        good.sort(
            key=lambda each: (each[0], fuzz.partial_ratio(phrase, each[1].words[:600]), each[1].rowid), reverse=True
        )
        return [self._match(passage, score, terms) for score, passage in good[:limit]]

    def _catch_up(self) -> None:
        while search_index.is_behind(self._db):
            search_index.advance(self._db)
        if self._generation != self._db.generation:
            self._generation, self._last_word, self._by_edge, self._by_start = self._db.generation, 0, {}, {}
        for self._last_word, word in search_index.new_words(self._db, self._last_word):  # noqa: B020
            for edge in _edges(word, len(word)):
                self._by_edge.setdefault(edge, []).append(word)
            self._by_start.setdefault(word[:3], []).append(word)

    def _spellings(self, word: str) -> Spellings:
        """The word, and the indexed words that it may be a typo or the start of, each with its likeness."""
        from rapidfuzz import fuzz, process
        from rapidfuzz.distance import OSA

        found: Spellings = {}
        if not is_unspaced(word) and word.isalnum() and not word.isdigit() and len(word) >= 3:
            slips = 1 if len(word) < 9 else 2
            lengths = range(len(word) - slips, len(word) + slips + 1)
            for alike in filter(None, (self._by_edge.get(edge) for each in lengths for edge in _edges(word, each))):
                near = process.extract(word, alike, scorer=OSA.distance, score_cutoff=slips, limit=30)
                found |= {other: 1 - distance / max(len(word), len(other)) for other, distance, _ in near}
            for other in self._by_start.get(word[:3], ()):
                if other.startswith(word) or (
                    len(other) >= 4 and word.startswith(other) and len(word) - len(other) <= 3
                ):
                    found[other] = max(found.get(other, 0), 0.5 + 0.4 * fuzz.ratio(word, other) / 100)
        found[word] = 1.0
        return dict(sorted(found.items(), key=lambda each: -each[1])[:_MOST_SPELLINGS])

    def _candidates(
        self,
        terms: list[Spellings],
        common: list[Spellings],
        session: str | None,
        kinds: Sequence[str] | None,
        most: int,
        threshold: float,
    ) -> Iterator[list[int]]:
        """Ever looser sets of passages, so that a common query stops at the first."""

        def matching(groups: Sequence[Sequence[str]], most: int = most) -> list[int]:
            return search_index.matching(self._db, groups, session, kinds, most)

        if not terms:
            return
        widened = [list(term) for term in terms]
        as_typed = [group[:1] if group[0] in self._by_start.get(group[0][:3], ()) else group for group in widened]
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

    def _match(self, passage: search_index.Passage, score: float, terms: list[Spellings]) -> Match:
        snippet = _snippet(search_index.text_of(self._db, passage), [word for term in terms for word in term])
        is_dead = search_index.is_dead_end(self._db, passage.session, passage.thought)
        return Match(passage.session, passage.thought, passage.number, passage.kind, snippet, round(score, 2), is_dead)


def _edges(word: str, length: int) -> tuple[tuple[int, str, str], ...]:
    """A slip leaves the first or the last letter in place, so only words that share one need to be compared."""
    return (length, word[0], ""), (length, "", word[-1])


def _score(passage_words: str, terms: list[Spellings], common: list[Spellings]) -> float:
    present = set(passage_words.split())

    def share(wanted: list[Spellings]) -> float:
        found = (next((likeness for word, likeness in term.items() if word in present), 0) for term in wanted)
        return sum(found) / len(wanted) if wanted else 1

    return share(terms) * (1 - _COMMON_WEIGHT * (1 - share(common)))


def _snippet(text: str, wanted: Sequence[str]) -> str:
    line = one_line(text)
    if len(line) <= _SNIPPET_CHARS:
        return line
    folded = fold(line)
    places = sorted(place for word in wanted if (place := folded.find(word)) >= 0)
    densest = max(
        places, key=lambda start: sum(start <= each < start + _SNIPPET_CHARS - 40 for each in places), default=0
    )
    start = line.rfind(" ", max(0, densest - 40), max(0, densest - 15)) + 1 or max(0, densest - 20)
    start = 0 if densest < 40 else min(start, len(line) - _SNIPPET_CHARS)
    end = start + _SNIPPET_CHARS
    return ("…" if start else "") + line[start:end].strip() + ("…" if end < len(line) else "")
