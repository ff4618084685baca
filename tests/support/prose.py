"""Seeded filler text, with words as unevenly frequent as in real prose."""

import random
from itertools import accumulate

COMMON = "the of to and a in is that it for with on as but not this if we so may when".split()  # noqa: SIM905
SYLLABLES = [start + vowel + end for start in "bcdfghklmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "st")]


class Prose:
    def __init__(self, seed=0, vocabulary=20_000):
        names = random.Random(0)
        self.words = COMMON + ["".join(names.choices(SYLLABLES, k=names.randint(2, 3))) for _ in range(vocabulary)]
        self.frequencies = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self.random = random.Random(seed)

    def sentence(self):
        words = self.random.choices(self.words, cum_weights=self.frequencies, k=self.random.randint(7, 16))
        return " ".join(words).capitalize() + "."

    def thought(self, length=400):
        text = self.sentence()
        while len(text) < length - 35:
            text += " " + self.sentence()
        return text


def with_typo(word, chance):
    at, letter = chance.randrange(len(word) - 1), chance.choice("abcdefghijklmnopqrstuvwxyz")
    head, tail = word[:at], word[at:]
    return head + chance.choice([tail[1:], letter + tail, letter + tail[1:], tail[1] + tail[0] + tail[2:]])
