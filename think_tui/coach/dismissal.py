"""Telling a thought that names a failed idea only to move on from one that proposes it again."""

import re

from think_tui.coach.phrases import ALTERNATIVE, DISMISSAL, MOVING_ON, NEGATION, PROPOSAL, REVIVAL
from think_tui.session.records import DeadEnd
from think_tui.text.words import fold, terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！？।]+")
_CLAUSE = re.compile(r"[,;:，、；：،]| - |—")
_REASON_CHARS = 1200


def sentences_of(text: str) -> list[str]:
    return [each for each in _SENTENCE_END.split(text) if each.strip()]


def dismisses(text: str, shared: frozenset[str], idea: str, dead_end: DeadEnd) -> bool:
    """Whether `text` names `idea` only to reject it, judged in the clause that holds most of the `shared` terms."""
    sentences, idea = [fold(each) for each in sentences_of(text)], fold(idea)
    at = _holding_most(sentences, shared)
    sentence, following = sentences[at], "".join(sentences[at + 1 : at + 2])
    if REVIVAL.search(sentence) and not DISMISSAL.search(sentence[-30:]):
        return False
    clauses = _CLAUSE.split(sentence)
    main = _holding_most(clauses, shared)
    lead_in, rest = clauses[:main], ",".join(clauses[main:])
    if not DISMISSAL.search(idea) and (
        DISMISSAL.search(rest) or any(_clause_dismisses(each, shared) for each in lead_in)
    ):
        return True
    if (other := ALTERNATIVE.search(sentence)) and not ALTERNATIVE.search(idea):
        passed_over = _CLAUSE.split(sentence[other.end() :])[0]
        if 2 * len(terms(passed_over) & shared) > len(shared):
            return True
    if len(terms(following)) <= 4 and DISMISSAL.search(following):
        return True
    if PROPOSAL.search(",".join(clauses[: main + 1])):
        return False
    afterwards = ",".join([*clauses[main + 1 :], following])
    if _gives_the_reason(sentence, dead_end) or (MOVING_ON.search(afterwards) and terms(afterwards).isdisjoint(shared)):
        return True
    return not other and not NEGATION.search(idea) and NEGATION.search(clauses[main]) is not None


def _holding_most(pieces: list[str], shared: frozenset[str]) -> int:
    return max(range(len(pieces)), key=lambda at: len(terms(pieces[at]) & shared))


def _clause_dismisses(clause: str, shared: frozenset[str]) -> bool:
    """Whether a clause before the idea dismisses it, and not some subject of its own."""
    subject = terms(DISMISSAL.sub(" ", clause)) - {"didn", "doesn", "wasn", "isn"}
    return DISMISSAL.search(clause) is not None and (not subject or not subject.isdisjoint(shared))


def _gives_the_reason(sentence: str, dead_end: DeadEnd) -> bool:
    """Whether the sentence says why the idea failed, so that the model needs no reminder."""
    reason_terms = terms(dead_end.reason[:_REASON_CHARS]) - terms(" ".join(dead_end.ideas))
    return len(terms(sentence) & reason_terms) >= max(2, len(reason_terms) / 2)
