"""Whether two thoughts say nearly the same thing."""

import re
from functools import lru_cache
from typing import NamedTuple

from think_tui.text.words import terms

NEARLY_SAME = 0.75
_COMPARED_CHARS = 4000
_COUNTER = re.compile(r"\b(?:attempt|try|retry|round|pass|iteration|take)\s*#?\d+", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_CODE_NAME = re.compile(r"`[^`\n]{1,80}`|\b\w\w+(?:[./]\w+)+|\b\w*(?:[a-z][A-Z]|[^\W_]_)\w+")
_TOKEN = re.compile(r"\w+|[^\w\s.,;:!?*`'’。，]")
_FILLERS = frozenset(("the", "i", "think", "so", "actually", "really", "just", "indeed", "ok", "okay", "well", "still"))
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n't", re.IGNORECASE)


class Gist(NamedTuple):
    terms: frozenset[str]
    text: str

    def is_like(self, other: "Gist", threshold: float) -> bool:
        """Whether both say nearly the same. Other figures, files or a "not" make them differ, but no retry counter."""
        if not self.terms or not other.terms:
            return self.text.strip().casefold() == other.text.strip().casefold()
        if _overlap(self.terms, other.terms) < threshold / 2:
            return False
        texts = [_COUNTER.sub("", each.text) for each in (self, other)]
        if set(_NUMBER.findall(texts[0])) != set(_NUMBER.findall(texts[1])):
            return False
        names = [set(_CODE_NAME.findall(each)) for each in texts]
        if names[0] - names[1] and names[1] - names[0]:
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


def nearly_same(first: str, second: str) -> bool:
    return gist(first).is_like(gist(second), NEARLY_SAME)


def says_the_same(first: str, second: str) -> bool:
    """Whether the texts are equal but for filler words. One sign can be the whole point of a revision."""
    one, other = (
        [each for each in _TOKEN.findall(text.casefold()) if each not in _FILLERS] for text in (first, second)
    )
    return one == other


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0.0
