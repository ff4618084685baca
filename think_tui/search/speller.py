"""The words of a query: their other spellings, and how well a text answers them."""

from collections.abc import Sequence
from typing import NamedTuple

from think_tui.text.display import one_line
from think_tui.text.words import COMMON, LONGEST_WORD, fold, is_unspaced, words

_MOST_TERMS = 12
_MOST_SPELLINGS = 12
_SNIPPET_CHARS = 160
# Words such as "the" help to rank matches, but all of them together count for no more than this.
_COMMON_WEIGHT = 0.15

Spellings = dict[str, float]


class QueryWords(NamedTuple):
    """A query's words: the `main` ones, which a hit must hold, and `common` ones such as "the", which only rank."""

    phrase: str
    main: list[str]
    common: list[str]

    @classmethod
    def of(cls, query: str) -> "QueryWords":
        asked = list(dict.fromkeys(word[:LONGEST_WORD] for word in words(query[:2000])))
        main = [word for word in asked if word not in COMMON] or asked
        common = [word for word in asked if word not in main]
        return cls(" ".join(asked), main[:_MOST_TERMS], common[:_MOST_TERMS])


class Speller:
    """The indexed words, arranged so that those like a given one are quick to find."""

    def __init__(self) -> None:
        self._by_edge: dict[tuple[int, str, str], list[str]] = {}
        self._by_start: dict[str, list[str]] = {}

    def add(self, word: str) -> None:
        for edge in _edges(word, len(word)):
            self._by_edge.setdefault(edge, []).append(word)
        self._by_start.setdefault(word[:3], []).append(word)

    def knows(self, word: str) -> bool:
        return word in self._by_start.get(word[:3], ())

    def spellings(self, word: str) -> Spellings:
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


def _edges(word: str, length: int) -> tuple[tuple[int, str, str], ...]:
    """Return a word's keys by first and by last letter. A typo leaves one in place, so few words need comparing."""
    return (length, word[0], ""), (length, "", word[-1])


def score_of(row_words: str, terms: list[Spellings], common: list[Spellings]) -> float:
    """Return the share of the query that a row holds, from 0 to 1."""
    line = f" {row_words} "
    return _share(line, terms) * (1 - _COMMON_WEIGHT * (1 - _share(line, common)))


def _share(line: str, wanted: list[Spellings]) -> float:
    found = 0.0
    for term in wanted:
        for word, likeness in term.items():
            if f" {word} " in line:
                found += likeness
                break
    return found / len(wanted) if wanted else 1


def snippet_of(text: str, wanted: Sequence[str]) -> str:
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


def likeness_to(phrase: str, row_words: str) -> float:
    """Return how closely a row has the query's words side by side, which orders rows of equal score."""
    # Imported here, as a server that is never asked to recall is 3 MB lighter without it.
    from rapidfuzz import fuzz

    return fuzz.partial_ratio(phrase, row_words[:600])
