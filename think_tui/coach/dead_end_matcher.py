"""Noticing a dead end's idea when it comes back in other words."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from weakref import WeakKeyDictionary

from think_tui.coach.dismissal import dismisses, sentences_of
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd
from think_tui.text.similarity import gist
from think_tui.text.words import is_unspaced, terms

_THOUGHT_CHARS = 4000
_REMEMBERED = 50
# A word of the goal turns up in every idea, good or bad, so it says little.
_GOAL_WEIGHT = 0.25
_PAIR_WEIGHT = 0.6
# The least weight that two passages must share. Sentences out of long texts meet by chance more often than wholes do.
_LEAST_SHARED = 1.75
_MORE_FOR_OWN_SENTENCE = 0.5
_MORE_FOR_REMEMBERED_SENTENCE = 1.25
# Two long texts on one task share many terms by chance. What a brief idea shares with a whole thought says more.
_BRIEF_WEIGHT = 14
_BRIEF_BONUS = 1.3


@dataclass(slots=True, eq=False)
class _Part:
    """A dead end's idea, or one sentence of it. `background` is the goal's terms, unless the idea is the goal."""

    dead_end: DeadEnd
    text: str
    terms: frozenset[str]
    background: frozenset[str]
    weight: float
    bonus: float
    least_shared: float
    least_for_sentence: float


class _Memory:
    """An index of a session's last dead ends by term, so that a thought is compared with few of their parts."""

    def __init__(self, goal: str, threshold: float) -> None:
        self.made_for = (goal, threshold)
        self._goal_terms = gist(goal).terms
        self._changes_seen = 0
        self._parts: dict[DeadEnd, list[_Part]] = {}
        self._holding: dict[str, list[_Part]] = {}

    def catch_up(self, session: Session) -> None:
        if self._changes_seen == session.dead_end_changes:
            return
        self._changes_seen = session.dead_end_changes
        known, dead_ends = self._parts, session.last(DeadEnd, _REMEMBERED)
        self._parts = {each: known.pop(each) if each in known else self._add(each) for each in dead_ends}
        for part in chain.from_iterable(known.values()):
            for term in part.terms:
                self._holding[term].remove(part)
                if not self._holding[term]:
                    del self._holding[term]

    def near(self, own: frozenset[str]) -> list[_Part]:
        counts = Counter(chain.from_iterable(filter(None, map(self._holding.get, own))))
        # What is too little for one sentence of the thought must reach the threshold against all of it.
        scale = self.made_for[1] ** 2 * _weight(own, self._goal_terms)
        return [
            part
            for part, count in counts.items()
            if count >= part.least_for_sentence
            or (count >= part.least_shared and (count * part.bonus) ** 2 >= scale * part.weight)
        ]

    def _add(self, dead_end: DeadEnd) -> list[_Part]:
        parts = list(_parts_of(dead_end, *self.made_for))
        for part in parts:
            for term in part.terms:
                self._holding.setdefault(term, []).append(part)
        return parts


class DeadEndMatcher:
    """Keeps an index for each session that it is asked about, for as long as that session is in memory."""

    def __init__(self) -> None:
        self._memories: WeakKeyDictionary[Session, _Memory] = WeakKeyDictionary()

    def revivals(self, text: str, session: Session, threshold: float) -> Iterator[DeadEnd]:
        """The session's dead ends whose idea `text` proposes again, the likeliest first."""
        text, goal = text[:_THOUGHT_CHARS], session.goal or session.opening
        memory = self._memories.get(session)
        if memory is None or memory.made_for != (goal, threshold):
            memory = self._memories[session] = _Memory(goal, threshold)
        memory.catch_up(session)
        matches = [
            (score, part, shared)
            for part in memory.near(gist(text).terms)
            for score, shared in _overlaps(text, part)
            if score >= threshold
        ]
        found: set[DeadEnd] = set()
        # Judging a dismissal is slow, and the caller mostly stops at the first.
        for _, part, shared in sorted(matches, key=lambda each: (each[0], each[1].dead_end.id), reverse=True):
            if part.dead_end not in found and not dismisses(text, shared, part.text, part.dead_end):
                found.add(part.dead_end)
                yield part.dead_end


def _weight(found: frozenset[str], background: frozenset[str]) -> float:
    if "".join(found).isascii():
        return len(found) - (1 - _GOAL_WEIGHT) * len(found & background)
    return sum(
        (_GOAL_WEIGHT if term in background else 1) * (_PAIR_WEIGHT if is_unspaced(term) else 1) for term in found
    )


@lru_cache(maxsize=4)
def _sentences(text: str) -> list[tuple[str, frozenset[str]]]:
    """Each sentence that is long enough to hold an idea, with its terms. Empty if the text is just one."""
    found = [(each, terms(each)) for each in sentences_of(text)]
    return [each for each in found if len(each[1]) >= 3] if len(found) > 1 else []


def _parts_of(dead_end: DeadEnd, goal: str, threshold: float) -> Iterator[_Part]:
    for idea in dead_end.ideas:
        background = frozenset() if idea[:200] == goal[:200] else gist(goal).terms
        for text, own in [(idea, gist(idea).terms), *_sentences(idea)]:
            least = _LEAST_SHARED + (0 if text is idea else _MORE_FOR_REMEMBERED_SENTENCE)
            weight = _weight(own, background)
            # No passage weighs less than what it shares, which bounds the score from above.
            for_sentence = max(least + _MORE_FOR_OWN_SENTENCE, threshold**2 * weight)
            bonus = _BRIEF_BONUS if text is idea and weight <= _BRIEF_WEIGHT else 1
            yield _Part(dead_end, text, own, background, weight, bonus, least, for_sentence)


def _overlaps(text: str, part: _Part) -> Iterator[tuple[float, frozenset[str]]]:
    """The cosine of the part with the whole of `text` and with each sentence, where they share enough."""
    whole = gist(text).terms
    passages = [(whole, part.least_shared)]
    if _weight(whole & part.terms, part.background) >= part.least_for_sentence:
        passages += [(own, part.least_for_sentence) for _, own in _sentences(text)]
    for own, least in passages:
        shared = own & part.terms
        if len(shared) >= least and (overlap := _weight(shared, part.background)) >= least:
            cosine = overlap / math.sqrt(_weight(own, part.background) * part.weight)
            yield cosine * (part.bonus if own is whole else 1), shared
