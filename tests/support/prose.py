"""Seeded filler text: the sentences of real models where their recordings are at hand, and made-up words elsewhere."""

import random
import re
from functools import cache
from itertools import accumulate

from tests.support.data import RECORDINGS, read_jsonl

COMMON = "the of to and a in is that it for with on as but not this if we so may when".split()  # noqa: SIM905
SYLLABLES = [start + vowel + end for start in "bcdfghklmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "st")]
SOURCE = "real prose" if RECORDINGS else "made-up words"


class MadeUpProse:
    """Its words are as unevenly frequent as in real prose."""

    def __init__(self, seed=0, vocabulary=20_000):
        names = random.Random(0)
        self.words = COMMON + ["".join(names.choices(SYLLABLES, k=names.randint(2, 3))) for _ in range(vocabulary)]
        self.frequencies = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self.random = random.Random(seed)

    def sentence(self):
        words = self.random.choices(self.words, cum_weights=self.frequencies, k=self.random.randint(7, 16))
        return " ".join(words).capitalize() + "."

    def thought(self, length=400):
        return _filled(self.sentence, length - 35)


class RecordedProse:
    def __init__(self, seed=0):
        self.random = random.Random(seed)

    def sentence(self):
        return self.random.choice(recorded_sentences())

    def thought(self, length=400):
        # Its sentences are longer, and so is the last one's overshoot.
        return _filled(self.sentence, length - 80)


Prose = RecordedProse if RECORDINGS else MadeUpProse


@cache
def recorded_sentences():
    text = " ".join(call["arguments"].get("thought", "") for path in RECORDINGS for call in read_jsonl(path))
    return re.split(r"(?<=[.!?])\s+", text)


def _filled(sentence, least):
    text = sentence()
    while len(text) < least:
        text += " " + sentence()
    return text


def query_for(thought, chance):
    """Three of its words, the first with a typo."""
    words = sorted(set(re.findall(r"[a-z]{3,}", thought.lower())) - set(COMMON))
    first, *others = chance.sample(words, min(3, len(words)))
    return " ".join([with_typo(first, chance), *others])


def with_typo(word, chance):
    at, letter = chance.randrange(len(word) - 1), chance.choice("abcdefghijklmnopqrstuvwxyz")
    head, tail = word[:at], word[at:]
    return head + chance.choice([tail[1:], letter + tail, letter + tail[1:], tail[1] + tail[0] + tail[2:]])
