"""What a dead end covers, and noticing its idea when it comes back in other words."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from think_tui.domain.cues import ALTERNATIVE, DISMISSAL, NEGATION, PROPOSAL, REVIVAL
from think_tui.domain.records import DeadEnd, Json, Thought
from think_tui.domain.session import Session
from think_tui.domain.similarity import gist
from think_tui.domain.words import fold, is_unspaced, terms

_IDEA_CHARS = 1200
_MOST_IDEAS = 4
_THOUGHT_CHARS = 4000
# A word of the goal turns up in every idea, good or bad, so it says little.
_GOAL_WEIGHT = 0.25
_SENTENCE = re.compile(r"(?<=[.!?])\s+|[\n。！？।]+")
_CLAUSE = re.compile(r"[,;:，、；：،]| - |—")


class _Passage(NamedTuple):
    text: str
    terms: frozenset[str]


def line_up_to(session: Session, thought: Thought) -> list[int]:
    """What `deadEnd` on a thought gives up: its side branch so far, or on the main line the thought alone."""
    if thought.branch is None:
        return [thought.id]
    return [each for each in session.branches[thought.branch].thoughts if each not in session.dead]


def line_from(session: Session, thought: Thought) -> list[int]:
    """What a veto covers: the thought, and what follows it on its branch."""
    return [each for each in session.branches[thought.branch].thoughts if each >= thought.id]


def describe(session: Session, thought_ids: Sequence[int], reason: str, source: str) -> Json:
    """The fields of a dead end over those thoughts."""
    thoughts = [session.thoughts[each] for each in thought_ids if each in session.thoughts]
    return {
        "on": thought_ids[0] if source == "veto" else thought_ids[-1],
        "thoughts": list(thought_ids),
        "reason": reason,
        "source": source,
        "ideas": [each.text[:_IDEA_CHARS] for each in _proposals(session, thoughts, reason)],
    }


def _proposals(session: Session, thoughts: list[Thought], reason: str) -> list[Thought]:
    """The thoughts that state the idea. Those that report its failure are evidence, which may be cited again."""

    def reports_failure(thought: Thought) -> bool:
        own = gist(thought.text).terms
        return bool(DISMISSAL.search(fold(thought.text[:_IDEA_CHARS]))) or 2 * len(own & terms(reason)) > len(own)

    if not thoughts:
        return []
    first = thoughts[0]
    if first.branch is not None:
        return [first, *(each for each in thoughts[1:_MOST_IDEAS] if not reports_failure(each))]
    parent = session.thoughts.get(first.parent or 0)
    if parent and parent.parent and reports_failure(first) and gist(parent.text).terms & gist(first.text).terms:
        return [first, parent]
    return [first]


def revived(text: str, dead_ends: Sequence[DeadEnd], goal: str, threshold: float) -> DeadEnd | None:
    """The dead end whose idea `text` proposes again, if there is one."""
    own = gist(text).terms
    best, best_score = None, threshold
    for dead_end in dead_ends:
        for idea in dead_end.ideas:
            if len(own & _passages(idea)[0].terms) < 2:
                continue
            background = frozenset() if idea[:200] == goal[:200] else gist(goal).terms
            if (score := _proposal_score(text[:_THOUGHT_CHARS], idea, background, threshold)) >= best_score:
                best, best_score = dead_end, score
    return best


@lru_cache(maxsize=256)
def _passages(text: str) -> list[_Passage]:
    """The whole text, then each sentence that is long enough to hold an idea."""
    whole = _Passage(text, gist(text).terms)
    sentences = [_Passage(each, terms(each)) for each in _SENTENCE.split(text) if each.strip()]
    return [whole, *(each for each in sentences if len(each.terms) >= 3)] if len(sentences) > 1 else [whole]


def _proposal_score(text: str, idea: str, background: frozenset[str], threshold: float) -> float:
    def weight(found: frozenset[str]) -> float:
        return sum((_GOAL_WEIGHT if term in background else 1) * (0.6 if is_unspaced(term) else 1) for term in found)

    best = 0.0
    said, remembered = _passages(text), _passages(idea)
    for passage in said:
        for part in remembered:
            shared = passage.terms & part.terms
            # Two sentences out of two long texts meet by chance more often than two whole texts do.
            least = 1.75 + 0.5 * (passage is not said[0]) + 1.25 * (part is not remembered[0])
            if len(shared) < least or (overlap := weight(shared)) < least:
                continue
            score = overlap / math.sqrt(weight(passage.terms) * weight(part.terms))
            if score >= max(threshold, best) and not _dismisses(text, shared, part.text):
                best = score
    return best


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
