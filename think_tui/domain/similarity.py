"""Whether two thoughts say nearly the same thing."""

import re
from functools import lru_cache
from typing import NamedTuple

from think_tui.domain.settings import Stagnation
from think_tui.domain.words import terms

_NEARLY_SAME = Stagnation().similarity
_COMPARED_CHARS = 4000
_COUNTER = re.compile(r"\b(?:attempt|try|retry|round|pass|iteration|take)\s*#?\d+", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n't", re.IGNORECASE)


class Gist(NamedTuple):
    terms: frozenset[str]
    text: str

    def is_like(self, other: "Gist", threshold: float) -> bool:
        """Other figures, or an added "not", make a new thought however alike the words. A retry counter does not."""
        if not self.terms or not other.terms:
            return self.text.strip().casefold() == other.text.strip().casefold()
        if _overlap(self.terms, other.terms) < threshold / 2:
            return False
        texts = [_COUNTER.sub("", each.text) for each in (self, other)]
        if set(_NUMBER.findall(texts[0])) != set(_NUMBER.findall(texts[1])):
            return False
        if len(_NEGATION.findall(texts[0])) != len(_NEGATION.findall(texts[1])):
            return False
        return _overlap(gist(texts[0]).terms, gist(texts[1]).terms) >= threshold


@lru_cache(maxsize=128)
def _gist(text: str) -> Gist:
    return Gist(terms(text), text)


def gist(text: str) -> Gist:
    half = _COMPARED_CHARS // 2
    return _gist(text if len(text) <= _COMPARED_CHARS else f"{text[:half]} {text[-half:]}")


def nearly_same(first: str, second: str, threshold: float = _NEARLY_SAME) -> bool:
    return gist(first).is_like(gist(second), threshold)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0.0
