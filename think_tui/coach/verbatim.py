"""Noticing a dead end of another session when it comes back nearly word for word.

Among a whole project's dead ends, the looser matcher finds a likeness to one ordinary thought in twenty.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from think_tui.coach.dismissal import dismisses, sentences_of
from think_tui.coach.phrases import DISMISSAL, NEGATION, REVIVAL
from think_tui.session.records import DeadEnd, Thought
from think_tui.text.similarity import gist
from think_tui.text.words import fold, terms

_THOUGHT_CHARS = 4000
# The share of all their terms that the idea and a run of the thought's sentences have in common.
_LEAST_OVERLAP = 0.7
_LEAST_TERMS = 3
# In an idea this brief, another figure or file makes another idea.
_BRIEF_TERMS = 12
# An idea this long may have been cut short, so a thought that starts with it repeats it, whatever follows.
_CUT_CHARS = 1000


@dataclass(slots=True, eq=False)
class _Idea:
    session: str
    dead_end: DeadEnd
    text: str
    terms: frozenset[str]


class VerbatimMatcher:
    def __init__(self) -> None:
        self._ideas: dict[DeadEnd, list[_Idea]] = {}
        self._holding: dict[str, set[_Idea]] = {}
        self._sessions: set[str] = set()

    def remember(self, dead_ends: Mapping[tuple[str, int], DeadEnd]) -> None:
        """Replace the remembered dead ends with these, which are keyed by session and id."""
        known, self._sessions = self._ideas, {session for session, _ in dead_ends}
        self._ideas = {
            each: known.pop(each) if each in known else self._add(session, each)
            for (session, _), each in dead_ends.items()
        }
        for idea in chain.from_iterable(known.values()):
            for term in idea.terms:
                self._holding[term].remove(idea)
                if not self._holding[term]:
                    del self._holding[term]

    def returns(self, thought: Thought, session: str) -> Iterator[tuple[str, DeadEnd]]:
        """Yield other sessions' earlier dead ends that the thought repeats, with their sessions. Vetoes come first."""
        if self._sessions <= {session}:
            return
        text = thought.text[:_THOUGHT_CHARS]
        counts = Counter(chain.from_iterable(filter(None, map(self._holding.get, gist(text).terms))))
        near = [
            idea
            for idea, count in counts.items()
            if count >= _LEAST_OVERLAP * len(idea.terms) and idea.session != session and idea.dead_end.at <= thought.at
        ]
        for idea in sorted(near, key=lambda each: (each.dead_end.source == "veto", each.dead_end.at), reverse=True):
            if _repeats(text, idea):
                yield idea.session, idea.dead_end

    def _add(self, session: str, dead_end: DeadEnd) -> list[_Idea]:
        ideas = [_Idea(session, dead_end, each, terms(each)) for each in dead_end.ideas]
        ideas = [each for each in ideas if len(each.terms) >= _LEAST_TERMS]
        for idea in ideas:
            for term in idea.terms:
                self._holding.setdefault(term, set()).add(idea)
        return ideas


def _repeats(text: str, idea: _Idea) -> bool:
    if text == idea.text or (len(idea.text) >= _CUT_CHARS and text.startswith(idea.text)):
        return True
    sentences = sentences_of(text)
    overlap, start, end = max(_runs(sentences, idea.terms), key=lambda each: each[0], default=(0.0, 0, 0))
    if overlap < _LEAST_OVERLAP:
        return False
    passage = " ".join(sentences[start:end])
    if len(idea.terms) <= _BRIEF_TERMS and not gist(passage).is_like(gist(idea.text), _LEAST_OVERLAP):
        return False
    around = " ".join(sentences[max(0, start - 1) : end + 1])
    return not _only_quotes(around, passage, idea)


def _runs(sentences: list[str], wanted: frozenset[str]) -> Iterator[tuple[float, int, int]]:
    """Each run of sentences that could be the idea, with its overlap."""
    each_terms = [terms(each) for each in sentences]
    for start, first in enumerate(each_terms):
        if first.isdisjoint(wanted):
            continue
        seen: set[str] = set()
        for end, more in enumerate(each_terms[start:], start + 1):
            if more <= seen:
                continue
            seen |= more
            if len(seen) * _LEAST_OVERLAP > len(wanted):
                break
            shared = len(seen & wanted)
            yield shared / (len(seen) + len(wanted) - shared), start, end


def _only_quotes(around: str, passage: str, idea: _Idea) -> bool:
    """Whether the thought quotes the idea to reject it. Only added words count, as the idea's own may sound so."""
    now, then = fold(around), fold(idea.text)
    if len(REVIVAL.findall(now)) > len(REVIVAL.findall(then)) and not DISMISSAL.search(now[-30:]):
        return False
    if len(DISMISSAL.findall(now)) > len(DISMISSAL.findall(then)):
        return True
    if len(NEGATION.findall(fold(passage))) > len(NEGATION.findall(then)):
        return True
    shared = terms(passage) & idea.terms
    return dismisses(around, shared, idea.text, idea.dead_end) and not dismisses(
        idea.text, shared, idea.text, idea.dead_end
    )
