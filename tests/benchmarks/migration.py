"""Upgrading a store of format 2, made large from copies of the frozen one's sessions."""

import sqlite3
from contextlib import closing

from tests.benchmarks.figure import Figure, ms
from tests.benchmarks.imports import cost
from tests.support.data import thaw
from tests.support.processes import command


def migration(stores):
    small, large = (_upgrade(stores, events) for events in (30_000, 300_000))
    for at, measure in enumerate(("Upgrade of 300,000 events against 30,000", "The first search after each")):
        detail = f"{ms(large[at].wall)} against {ms(small[at].wall)}; {large[at].memory:.0f} MB"
        yield Figure(measure, large[at].processor / small[at].processor, "x", 11, detail)


def _upgrade(stores, events):
    """The cost of the upgrade, and of the search that fills the table of steps."""
    home = thaw("store-2.db.xz", stores.empty())
    with closing(sqlite3.connect(home / "think.db")) as db, db:
        columns = [name for _, name, *_ in db.execute("PRAGMA table_info(sessions)")][1:]
        count, last = db.execute("SELECT count(*), max(seq) FROM events").fetchone()
        (sessions,) = db.execute("SELECT max(rowid) FROM sessions").fetchone()
        for copy in range(1, events // count):
            copied = f"SELECT id || '-{copy}', {', '.join(columns)} FROM sessions WHERE rowid <= {sessions}"
            db.execute(f"INSERT INTO sessions {copied}")
            copied = f"SELECT seq + {copy * last}, session || '-{copy}', kind, at, data FROM events WHERE seq <= {last}"
            db.execute(f"INSERT INTO events {copied}")
    return cost(command(home, "lesson", "list")), cost(command(home, "search", "total"))
