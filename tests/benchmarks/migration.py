"""A store of the first release with 100,000 thoughts, as this version first opens it and fills its new tables."""

import hashlib
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from threading import Event

from tests.benchmarks.figure import Figure, ms
from tests.support.data import OUTSIDE
from tests.support.processes import command, environment, spawned, wired
from tests.support.prose import SOURCE, Prose
from tests.support.release import fill_released_store, released_command
from tests.support.work import Work
from think_tui.export import json as json_export
from think_tui.store import session_list
from think_tui.store.migrations import MIGRATIONS
from think_tui.store.repository import SessionRepository

REAL_LOGS = sorted((OUTSIDE / "long-logs").glob("*-*.json*"))
_LAST_EVENT = "SELECT max(rowid) FROM events"
_UPGRADE = """import sys, pathlib
from think_tui.store.search_finder import Finder
print(flush=True)
finder = Finder(pathlib.Path(sys.argv[1]))
print(flush=True)
for _ in finder.catch_up():
    pass"""


def _write_logs(folder):
    prose = Prose(2)
    for number in range(20):
        log = Work(f"c{number}")
        log.path = folder / f"c{number}.jsonl"
        for step in range(250):
            if step % 25 == 0:
                log.prompt(prose.sentence())
            log.reason(prose.thought())
            log.edit(f"shop/part{step % 9}.py", prose.sentence(), prose.sentence())
            log.tests(*["test_total"] * (step % 4 < 3))
    for path in REAL_LOGS:
        shutil.copy(path, folder)


def _released_home(stores):
    """A new copy of the store, and the folder of the logs that were imported into it."""
    original, logs = stores.folder / "released-store", stores.folder / "released-logs"
    if not original.exists():
        shutil.rmtree(logs, ignore_errors=True)
        _write_logs(logs)
        fill_released_store(home := stores.empty(), stores.folder, 400, 250, sorted(logs.iterdir()))
        home.rename(original)
    home = shutil.copytree(original, stores.empty())
    os.sync()
    return home, logs


def _serve(released, spans, is_over):
    """Returns the thoughts that were acknowledged."""
    prose, said = Prose(3), []
    with wired([*released, "serve"]) as wire:
        wire.initialize()
        while not is_over.wait(0.005):
            thought, began = prose.thought(), time.perf_counter()
            reply = wire.call("think", thought=thought)
            spans.append((began, time.perf_counter()))
            assert not reply["isError"], reply
            said.append((reply["structuredContent"]["session"], thought))
    return said


def _hook(released, session, spans, is_over):
    """Each run has a note to hand over, so that it must write."""
    event = json.dumps({"hook_event_name": "PostToolUse", "session_id": "c0", "tool_name": "Bash"})
    for number in count():
        subprocess.run([*released, "note", f"Note {number}.", "--session", session], check=True, capture_output=True)
        began = time.perf_counter()
        hook = subprocess.run([*released, "hook"], input=event, capture_output=True, text=True)
        spans.append((began, time.perf_counter()))
        assert f"Note {number}." in hook.stdout, hook.stderr
        if is_over.is_set():
            return


def _open_cold(home):
    with open(home / "think.db") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    _run(home, "sessions")


def _run(home, *words):
    subprocess.run(command(home, *words), env=environment(), check=True, capture_output=True)


def _rows(home, sql):
    with closing(sqlite3.connect(home / "think.db")) as connection:
        return connection.execute(sql).fetchall()


def migration(stores):
    home, logs = _released_home(stores)
    released = [sys.executable, *released_command(stores.folder), "--home", str(home)]
    ((conversation,),) = _rows(home, "SELECT id FROM sessions WHERE conversation = 'c0'")
    real = f", {len(REAL_LOGS)} of them real" if REAL_LOGS else ", all made up"
    stages = {
        "alone": lambda: time.sleep(5),
        "while its store migrates, from a cold cache": lambda: _open_cold(home),
        f"while {len(os.listdir(logs))} logs are read again{real}": lambda: _run(home, "import", logs),
        "while the first search fills its index": lambda: _run(home, "search", "total"),
    }
    calls, hooks, times, is_over = [], [], {}, Event()
    with ThreadPoolExecutor() as pool:
        server = pool.submit(_serve, released, calls, is_over)
        hook = pool.submit(_hook, released, conversation, hooks, is_over)
        try:
            while len(calls) < 20 and not server.done():
                time.sleep(0.1)
            for name, stage in stages.items():
                began = time.perf_counter()
                stage()
                times[name] = began, time.perf_counter()
        finally:
            is_over.set()
    said, _ = server.result(), hook.result()
    for name, (first, last) in times.items():
        waits, runs = ([end - began for began, end in each if began < last and end > first] for each in (calls, hooks))
        detail = f"{len(waits):,} calls in {ms(last - first)}; longest run of a hook {ms(max(runs, default=0))}"
        most = None if name == "alone" else 1000
        yield Figure(f"Longest call to a released server, {name}", max(waits) * 1000, " ms", most, detail)
    with closing(SessionRepository(home)) as repository:
        kept = {(own, each.text) for own in dict(said) for each in repository.require(own).thoughts.values()}
    detail = f"of {len(said):,} acknowledged, in {SOURCE}"
    yield Figure("Thoughts that it lost meanwhile", len(set(said) - kept), "", 0, detail)


def _digests(home):
    """Of each session's export, and of what a search finds in it."""
    digests = {}
    with closing(SessionRepository(home)) as repository:
        for listing in session_list.newest_first(repository.db):
            found = repository.db.run("SELECT digest FROM findings WHERE session = ? ORDER BY 1", (listing.id,))
            document = json.dumps([json_export.export(repository.require(listing.id), 0), found])
            digests[listing.id] = hashlib.sha256(document.encode()).digest()
    return digests


def _outlasts(process, seconds):
    try:
        assert process.wait(seconds) == 0
    except subprocess.TimeoutExpired:
        return True
    return False


def _upgrade(home, lines=0, seconds=None):
    """Kill it that long after that many lines. Returns whether it was still at work."""
    with spawned([sys.executable, "-c", _UPGRADE, home], stdout=subprocess.PIPE) as process:
        for _ in range(lines):
            process.stdout.readline()
        return _outlasts(process, seconds)


def _read_again(home, logs, seconds):
    """Kill an import that long after it has stored something. Returns whether it was still at work."""
    before = _rows(home, _LAST_EVENT)
    with spawned(command(home, "import", logs), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and _rows(home, _LAST_EVENT) == before:
            time.sleep(0.005)
        return _outlasts(process, seconds)


def migration_kills(stores):
    """One store takes every kill, so whatever one of them loses is missing at the end."""
    home, logs = _released_home(stores)
    _run(home, "import", logs)
    _upgrade(home)
    unharmed = _digests(home)
    home, _ = _released_home(stores)
    chance, early, reading, late = random.Random(1), 0, 0, 0
    while _upgrade(home, 1, early * 0.003) and _rows(home, "SELECT count(*) FROM migrations") != [(len(MIGRATIONS),)]:
        early += 1
    while _read_again(home, logs, chance.uniform(0, 0.1)):
        reading += 1
    while late < 40 and _upgrade(home, 2, chance.uniform(0, 0.3)):
        late += 1
    _upgrade(home)
    assert _rows(home, "PRAGMA integrity_check") == [("ok",)]
    changed = {session for session, _ in unharmed.items() ^ _digests(home).items()}
    kills = f"{early} kills before the migration's commit, {reading} while logs were read again"
    detail = f"of {len(unharmed)}; {kills}, {late} while the index filled"
    yield Figure("Sessions changed by killing an upgrade", len(changed), "", 0, detail)
