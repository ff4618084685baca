"""`status --line` among thousands of logs, with no UI to read them."""

import os
import shutil
import subprocess
import time
from contextlib import chdir
from statistics import median
from unittest.mock import patch

from tests.benchmarks.figure import Figure, ms
from tests.benchmarks.following import DAY, logged
from tests.conftest import OUTSIDE_INFLUENCES
from tests.support.processes import command, environment
from tests.support.prose import Prose
from tests.support.transcripts import Claude, Codex

RUNS = 15


def status_line(stores):
    user, prose = stores.folder / "user", Prose(6)
    shutil.rmtree(user, ignore_errors=True)
    (project := user / "shop").joinpath(".git").mkdir(parents=True)
    with patch.dict(os.environ, HOME=str(user)), chdir(project):
        for moved in [each for each in os.environ if each.startswith(OUTSIDE_INFLUENCES)]:
            del os.environ[moved]
        for number in range(4000):
            client, directory = (Claude, project) if number % 2 else (Codex, user / f"other{number % 100}")
            logged(client, f"{number:08x}", directory, 2, prose.random.uniform(DAY / 24, 365 * DAY), prose)
        live = logged(Claude, "live", project, 20, 0, prose)
        os.sync()
        yield figure("a first run", [timed(stores.empty()) for _ in range(RUNS)])

        home = stores.empty()
        first_listing = timed(home, "sessions")
        yield figure("nothing new", [timed(home) for _ in range(RUNS)])
        grown = []
        for _ in range(RUNS):
            live.reason(prose.thought())
            live.call("Bash", {"command": "pytest"}, "1 passed in 0.1s")
            grown.append(timed(home))
        yield figure("one log grown", grown)
        again = median(timed(home, "sessions") for _ in range(5))
        yield Figure("`sessions` among them, nothing new", again, " s", None, f"a first run {ms(first_listing)}")


def timed(home, *words):
    started = time.perf_counter()
    ran = subprocess.run(command(home, *(words or ("status", "--line"))), env=environment(), capture_output=True)
    taken = time.perf_counter() - started
    assert ran.stdout.strip() and not ran.stderr, ran
    return taken


def figure(case, times):
    detail = f"from {ms(min(times))} to {ms(max(times))}"
    return Figure(f"`status --line` among 4,000 logs, {case}, median", median(times), " s", 0.2, detail)
