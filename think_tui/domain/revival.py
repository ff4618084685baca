"""Noticing a dead end's idea when it comes back in other words."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from think_tui.domain.cues import ALTERNATIVE, DISMISSAL, NEGATION, PROPOSAL, REVIVAL
from think_tui.domain.records import DeadEnd
from think_tui.domain.similarity import gist
from think_tui.domain.words import fold, is_unspaced, terms

_THOUGHT_CHARS = 4000
# A word of the goal turns up in every idea, good or bad, so it says little.
_GOAL_WEIGHT = 0.25
_PAIR_WEIGHT = 0.6
# The least weight that two passages must share. Sentences out of long texts meet by chance more often than wholes do.
_LEAST_SHARED = 1.75
_MORE_FOR_OWN_SENTENCE = 0.5
_MORE_FOR_REMEMBERED_SENTENCE = 1.25
_SENTENCE = re.compile(r"(?<=[.!?])\s+|[\n。！？।]+")
_CLAUSE = re.compile(r"[,;:，、；：،]| - |—")


class _Part(NamedTuple):
    """An idea, or one sentence of it. `background` is the goal's terms, unless the idea is the goal itself."""

    idea: str
    text: str
    terms: frozenset[str]
    background: frozenset[str]
    weight: float
    least_shared: float


class _Memory:
    """The parts of some ideas by term, so that a thought is compared only with those that could reach the threshold."""

    def __init__(self, ideas: tuple[str, ...], goal: str, threshold: float) -> None:
        self._parts = [part for idea in ideas for part in _parts_of(idea, goal)]
        # No passage weighs less than what it shares, which bounds the score from above.
        self._least = [max(part.least_shared, threshold**2 * part.weight) for part in self._parts]
        self._holding: dict[str, list[int]] = {}
        for at, part in enumerate(self._parts):
            for term in part.terms:
                self._holding.setdefault(term, []).append(at)

    def near(self, own: frozenset[str]) -> list[_Part]:
        counts = Counter(chain.from_iterable(filter(None, map(self._holding.get, own))))
        least = self._least
        return [self._parts[at] for at in sorted([at for at, count in counts.items() if count >= least[at]])]


_memory_of = lru_cache(maxsize=24)(_Memory)


def revivals(text: str, dead_ends: Sequence[DeadEnd], goal: str, threshold: float) -> list[DeadEnd]:
    """The dead ends whose idea `text` proposes again, the likeliest first."""
    text = text[:_THOUGHT_CHARS]
    memory = _memory_of(tuple([idea for each in dead_ends for idea in each.ideas]), goal, threshold)
    scores: dict[str, float] = {}
    for part in memory.near(gist(text).terms):
        for score, shared in _overlaps(text, part):
            if score >= scores.get(part.idea, threshold) and not _dismisses(text, shared, part.text):
                scores[part.idea] = score
    if not scores:
        return []
    best = [(max((scores.get(idea, 0) for idea in each.ideas), default=0), each) for each in reversed(dead_ends)]
    return [each for score, each in sorted(best, key=lambda pair: -pair[0]) if score]


def _weight(found: frozenset[str], background: frozenset[str]) -> float:
    if "".join(found).isascii():
        return len(found) - (1 - _GOAL_WEIGHT) * len(found & background)
    return sum(
        (_GOAL_WEIGHT if term in background else 1) * (_PAIR_WEIGHT if is_unspaced(term) else 1) for term in found
    )


@lru_cache(maxsize=4)
def _sentences(text: str) -> list[tuple[str, frozenset[str]]]:
    """Each sentence that is long enough to hold an idea, with its terms. None if the text is just one."""
    found = [(each, terms(each)) for each in _SENTENCE.split(text) if each.strip()]
    return [each for each in found if len(each[1]) >= 3] if len(found) > 1 else []


@lru_cache(maxsize=256)
def _parts_of(idea: str, goal: str) -> list[_Part]:
    background = frozenset() if idea[:200] == goal[:200] else gist(goal).terms

    def part(text: str, own: frozenset[str], least: float) -> _Part:
        return _Part(idea, text, own, background, _weight(own, background), least)

    least = _LEAST_SHARED + _MORE_FOR_REMEMBERED_SENTENCE
    return [part(idea, gist(idea).terms, _LEAST_SHARED), *(part(*each, least) for each in _sentences(idea))]


def _overlaps(text: str, part: _Part) -> Iterator[tuple[float, frozenset[str]]]:
    """The cosine of the part with the whole of `text` and with each sentence, where they share enough."""
    whole = gist(text).terms
    passages = [(whole, part.least_shared)]
    if _weight(whole & part.terms, part.background) >= (more := part.least_shared + _MORE_FOR_OWN_SENTENCE):
        passages += [(own, more) for _, own in _sentences(text)]
    for own, least in passages:
        shared = own & part.terms
        if len(shared) >= least and (overlap := _weight(shared, part.background)) >= least:
            yield overlap / math.sqrt(_weight(own, part.background) * part.weight), shared


def _dismisses(text: str, shared: frozenset[str], idea: str) -> bool:
    """Whether `text` names the idea only to move on, judged where it has most of the idea's words."""
    sentences = [fold(each) for each in _SENTENCE.split(text) if each.strip()]
    at = max(range(len(sentences)), key=lambda index: len(terms(sentences[index]) & shared))
    sentence = sentences[at]
    if REVIVAL.search(sentence) and not DISMISSAL.search(sentence[-30:]):
        return False
    if DISMISSAL.search(sentence) and not DISMISSAL.search(fold(idea)):
        return True
    if (other := ALTERNATIVE.search(sentence)) and not ALTERNATIVE.search(fold(idea)):
        passed_over = _CLAUSE.split(sentence[other.end() :])[0]
        return 2 * len(terms(passed_over) & shared) > len(shared)
    following = sentences[at + 1] if at + 1 < len(sentences) else ""
    if len(terms(following)) <= 4 and DISMISSAL.search(following):
        return True
    if PROPOSAL.search(sentence) or NEGATION.search(fold(idea)):
        return False
    clause = max(_CLAUSE.split(sentence), key=lambda each: len(terms(each) & shared))
    return NEGATION.search(clause) is not None
