"""Putting the rows that mean the same as a query in one order with those that have some of its words."""

from collections import defaultdict
from collections.abc import Iterable

# A rewording can be as little alike as this, and so can a thought on something else.
LEAST_SIMILAR = 0.18
_CLEARLY_SIMILAR = 0.35
# Reciprocal rank fusion: the higher this is, the more it counts that a row is on both lists.
_RANK_OFFSET = 5


def worth_adding(similar: dict[int, float], has_word_hits: bool) -> dict[int, float]:
    """Return the similar rows to show. The faint ones are worth a look only where the words find nothing."""
    return {key: each for key, each in similar.items() if each >= _CLEARLY_SIMILAR or not has_word_hits}


def blended(by_words: Iterable[int], by_meaning: Iterable[int]) -> list[int]:
    """Return the rows of two rankings as one. At equal rank, the words go first."""
    merits: dict[int, float] = defaultdict(float)
    for ranking in (by_words, by_meaning):
        for rank, key in enumerate(ranking, _RANK_OFFSET):
            merits[key] += 1 / rank
    return sorted(merits, key=merits.__getitem__, reverse=True)
