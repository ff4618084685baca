"""Processes that open an older store and fill its new tables, and that stop at a chosen SQL statement.

`kills HOME FOLDER` leaves in FOLDER/N a copy of HOME whose upgrade got SIGKILL before its Nth statement, for every N.
`stall HOME WORDS` prints a line and waits for one before the first statement that holds those words.
"""

import os
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

from think_tui.search.finder import Finder


def upgrade(home):
    with closing(Finder(home)) as finder:
        for _ in finder.catch_up():
            pass


def _before_each_statement(act):
    connect = sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        # A statement that SQLite runs inside another begins with two dashes.
        connection.set_trace_callback(lambda sql: sql.startswith("--") or act(sql))
        return connection

    sqlite3.connect = traced


def _die_before(number):
    reached = count()
    _before_each_statement(lambda sql: next(reached) == number and os.kill(os.getpid(), signal.SIGKILL))


def kills(home, folder):
    for number in count():
        copy = shutil.copytree(home, Path(folder, str(number)))
        if not os.fork():
            _die_before(number)
            upgrade(copy)
            os._exit(0)
        if (code := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
            sys.exit(code)


def stall(home, words):
    met = count()
    _before_each_statement(lambda sql: words in sql and not next(met) and input("stalled\n"))
    print("starting", flush=True)
    upgrade(home)


if __name__ == "__main__":
    {"kills": kills, "stall": stall}[sys.argv[1]](Path(sys.argv[2]), sys.argv[3])
