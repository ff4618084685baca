"""A person's search among 100,000 thoughts."""

import random
import time
from contextlib import closing
from statistics import median

from tests.benchmarks.figure import Figure, ms, percentile
from tests.benchmarks.screen import open_ui
from tests.benchmarks.stores import arguments
from tests.support.prose import COMMON, Prose, query_for
from think_tui.search.finder import Finder
from think_tui.search.query import read_query


def search(stores):
    home = stores.copy(900, 100, 10_000)
    with closing(Finder(home)) as finder:
        list(finder.load_speller())

        stored, chance, waits = Prose(1), random.Random(0), []
        for number in range(1, 31):
            thought = arguments(stored, number)["thought"]
            typed = query_for(thought, chance)
            waits += [_timed(finder, typed[:end]) for end in range(1, len(typed) + 1)]
        commonest = median(_timed(finder, COMMON[0]) for _ in range(5))
        total = len(finder.search(read_query(COMMON[0])))
    detail = f"median {ms(median(waits))}; a word with {total:,} hits {ms(commonest)}"
    yield Figure("Search at each letter among 100,000, p99", percentile(waits, 0.99) * 1000, " ms", 100, detail)

    with open_ui(home) as terminal:
        terminal.answer_time("/", "kind:")
        terminal.settle()
        waits = []
        for _ in range(15):
            waits.append(terminal.answer_time(typed.split()[1], "thought"))
            terminal.drain(0.3)
            terminal.answer_time("\x15", "typos are fine")
            terminal.drain(0.3)
    yield Figure("Key to first hits on screen among 100,000", median(waits) * 1000, " ms", None)


def _timed(finder, typed):
    started = time.perf_counter()
    finder.search(read_query(typed))[:10]
    return time.perf_counter() - started
