"""`stats`, `lesson suggest`, search by meaning and the page, at size."""

import json
import os
import subprocess
import time
from contextlib import chdir, closing
from random import Random
from statistics import median
from unittest.mock import patch

from tests.benchmarks.figure import Figure, ms, percentile
from tests.support.agent import Agent
from tests.support.data import OUTSIDE
from tests.support.files import bring_in
from tests.support.priced import Priced
from tests.support.processes import command, environment
from tests.support.recurring import GO_PASSES, NO_MODULE
from tests.support.rewordings import PAIRS, in_top_three, model_folder, read_pairs
from think_tui.config.settings import SearchSettings, Settings
from think_tui.export.choices import Choices
from think_tui.export.formats import render
from think_tui.search.finder import Finder
from think_tui.search.meaning import model_files
from think_tui.search.meaning.embedder import Embedder
from think_tui.search.meaning.matrix import packed
from think_tui.search.meaning.optional import OptionalMeaning
from think_tui.search.query import read_query
from think_tui.store import steps, vectors
from think_tui.store.repository import SessionRepository

MODELS = ("claude-opus-4-6", "claude-sonnet-4-5", "claude-haiku-4-5")
EMBEDDED = 500


def stats(stores):
    times = {}
    for count in (300, 3000):
        user = _history(stores.folder / f"{count} conversations", count)
        for words in (("stats",), ("lesson", "suggest")):
            times[words, count] = median(_seconds(user, *words) for _ in range(5))
    for words in (("stats",), ("lesson", "suggest")):
        few, many = times[words, 300], times[words, 3000]
        yield Figure(f"`{' '.join(words)}` on 3,000 conversations", many, " s", 1, f"{many / few:.1f}x that on 300")


def _history(user, count):
    """Logs of one project over a year, read once. Each has 60 requests, two struggles and an error with its remedy."""
    if not user.exists():
        (user / "project").mkdir(parents=True)
        with patch.dict(os.environ, HOME=str(user)), chdir(user / "project"):
            for number in range(count):
                _converse(Priced(f"c{number}"), number, 1_770_000_000 + number * 365 * 86400 // count)
        _seconds(user, "stats")
    return user


def _converse(log, number, start):
    log.seconds, log.model = iter(range(start, start + 10**5, 8)), MODELS[number % len(MODELS)]
    for turn in range(2):
        log.prompt(f"Task {number}, part {turn}.")
        log.run("go test ./...", NO_MODULE, 1)
        log.run("cd src && go test ./...", GO_PASSES)
        log.tests(f"test_{number % 50}")
        for step in range(13):
            log.usage = {"input_tokens": 9, "cache_read_input_tokens": 20_000 + 900 * step, "output_tokens": 300 + step}
            log.reason(f"Look at part {step} of the cart.")
            log.edit(f"part{step}.py", f"a{turn}", f"b{turn}")
        log.tests()


def _seconds(user, *words):
    started = time.perf_counter()
    options = {"env": environment(HOME=str(user)), "cwd": user / "project", "capture_output": True, "check": True}
    assert json.loads(subprocess.run(command(user / ".think-tui", *words, "--json"), **options).stdout)
    return time.perf_counter() - started


def meaning(stores):
    home, search = stores.copy(900, 100, 10_000), SearchSettings(str(model_folder()))
    embedder = Embedder(model_files.require(home, search))
    with closing(Finder(home)) as finder, closing(OptionalMeaning(home, search)) as optional:
        list(finder.catch_up())
        rows, started = steps.fetch(finder.db, vectors.lacking(finder.db, embedder.name)), time.perf_counter()
        made = [packed(embedder.vectors(steps.text_of(finder.db, row, False))) for row in rows[:EMBEDDED]]
        yield Figure("Indexing a thought by meaning", (time.perf_counter() - started) / EMBEDDED * 1000, " ms", None)
        # The rest get copies, as making them all takes a quarter of an hour.
        vectors.put(finder.db, embedder.name, [(row, made[at % EMBEDDED]) for at, row in enumerate(rows)])
        list(finder.load_speller())
        finder.meaning, started = optional.index(), time.perf_counter()
        finder.meaning.update(60)
        loading = time.perf_counter() - started
        waits = [_timed(lambda query=query: finder.search(read_query(query))[:10]) for _, query in PAIRS * 2]
    detail = f"median {ms(median(waits))}; loading first {ms(loading)}"
    yield Figure("A warm search by meaning among 100,000, p95", percentile(waits, 0.95) * 1000, " ms", 100, detail)
    with closing(Agent(home, Settings(search=search, isolate_projects=False))) as agent:
        waits = []
        for number, (text, query) in enumerate(PAIRS, 1):
            agent.think(text, number)
            waits.append(_timed(lambda query=query: agent.call("recall_thought", query=query, scope="all")))
    detail = f"median {ms(median(waits))}; the first {ms(waits[0])}"
    yield Figure(
        "`recall_thought` there, after a new thought, p95", percentile(waits[1:], 0.95) * 1000, " ms", 100, detail
    )


def rewordings(stores):
    """Each thought of the cases among real ones, 500 in all."""
    texts = []
    with closing(SessionRepository(home := stores.empty())) as repository:
        for path in sorted(OUTSIDE.glob("long-logs/*-*.json*")):
            texts += (each.text for each in repository.require(bring_in(home, path).sessions[0]).thoughts.values())
    for name in ("rewordings", "more-rewordings") if texts else ():
        pairs, home = read_pairs(name), stores.empty()
        with closing(Agent(home)) as agent, agent.dispatcher.repository.writing():
            agent.chain(*(text for text, _ in pairs), *Random(1).sample(sorted(set(texts)), 500 - len(pairs)))
        with (
            closing(Finder(home)) as finder,
            closing(OptionalMeaning(home, SearchSettings(str(model_folder())))) as optional,
        ):
            by_words, finder.meaning = in_top_three(finder, pairs), optional.index()
            finder.meaning.update(600)
            found = in_top_three(finder, pairs)
        detail = f"{found} of {len(pairs)} are; {by_words} by words alone"
        yield Figure(f"Not in the top three, of `{name}.txt`", 100 - 100 * found / len(pairs), "%", 25, detail)


def _timed(act):
    started = time.perf_counter()
    act()
    return time.perf_counter() - started


def page(stores):
    home, shares = stores.empty(), []
    with closing(SessionRepository(home)) as repository:
        for path in (each for each in OUTSIDE.glob("*-logs/*-*.jsonl") if each.stat().st_size > 500_000):
            session, started = repository.require(bring_in(home, path).sessions[0]), time.perf_counter()
            size = len(render(repository, session, Choices(form="html")).text.encode())
            shares.append((size / path.stat().st_size, size, time.perf_counter() - started))
    if shares:
        share, size, seconds = max(shares)
        detail = f"{size / 1e3:.0f} kB in {ms(seconds)}; the worst of {len(shares)}"
        yield Figure("A page's size against its real log's", share, "x", 0.5, detail)
