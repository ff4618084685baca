"""Opening a long session, and working in a long conversation."""

import os
import shutil
import time
from contextlib import chdir, contextmanager
from statistics import median
from unittest.mock import patch

from tests.benchmarks.figure import Figure, ms
from tests.benchmarks.screen import move
from tests.benchmarks.terminal import on_terminal
from tests.support.processes import command, memory_mb, run
from tests.support.prose import Prose
from tests.support.work import Work

LOADED = "● live"


def keys_while_loading(home):
    """The seconds from each key that opens or closes the list of sessions to its answer, for a second."""
    with on_terminal(command(home, "--port", 0)) as terminal:
        terminal.wait_for("loading…")
        until, waits = time.monotonic() + 1, []
        while time.monotonic() < until:
            waits.append(terminal.answer_time("s", "project:NAME"))
            waits.append(terminal.answer_time("\x1b[27u", "Sessions"))
    return f"a key meanwhile {ms(median(waits))}, slowest {ms(max(waits))}"


def load(words):
    started = time.perf_counter()
    with on_terminal(words) as terminal:
        return terminal.wait_for(LOADED) - started, terminal.cpu_seconds, memory_mb(terminal.process.pid)


def long_session(stores):
    home = stores.copy(0, 0, 100_000)
    seconds, busy, memory = map(median, zip(*(load(command(home, "--port", 0)) for _ in range(3)), strict=True))
    detail = f"{ms(busy)} of it busy, {memory:.0f} MB; {keys_while_loading(home)}"
    yield Figure("Opening 100,000 thoughts", seconds, " s", None, detail)


@contextmanager
def own_project(stores):
    """A home folder and a project of their own, so that a following UI finds only the logs written here."""
    shutil.rmtree(user := stores.folder / "worker", ignore_errors=True)
    (project := user / "shop").joinpath(".git").mkdir(parents=True)
    with patch.dict(os.environ, HOME=str(user)), chdir(project):
        for moved in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME", "COPILOT_HOME"):
            os.environ.pop(moved, None)
        yield


def worked(turns):
    """Each turn has ten rows, with a struggle among them."""
    log, prose = Work(), Prose(7)
    for turn in range(turns):
        log.prompt(prose.sentence())
        log.reason(prose.thought())
        log.call("Read", {"file_path": f"{log.project}/part{turn % 50}.py"}, "x = 1")
        log.tests("test_total")
        log.reason(prose.thought())
        log.edit(f"part{turn % 50}.py", f"x = {turn}", f"x = {turn + 1}")
        log.tests()
        log.say(prose.thought())
    return log


def long_conversation(stores):
    appends, moves, prose = {}, {}, Prose(8)
    for turns in (100, 5000):
        with own_project(stores):
            log, home = worked(turns), stores.empty()
            assert run(home, "import", log.path).returncode == 0
            if turns > 100:
                seconds, busy, memory = load(command(home, "--port", 0))
                detail = f"{ms(busy)} of it busy, {memory:.0f} MB; {keys_while_loading(home)}"
                yield Figure("Opening a conversation of 50,000 rows", seconds, " s", None, detail)
            with on_terminal(command(home, "--port", 0, "--follow")) as terminal:
                terminal.wait_for(LOADED)
                terminal.settle()
                costs = []
                for at in range(30):
                    before = terminal.cpu_seconds
                    log.reason(f"Mark{at}x {prose.thought()}")
                    terminal.wait_for(f"Mark{at}x")
                    terminal.drain(0.15)
                    costs.append(terminal.cpu_seconds - before)
                appends[turns], moves[turns] = median(costs), median(move(terminal, 25))
    for name, times in (("Append", appends), ("Cursor move", moves)):
        measure, detail = f"{name} at 50,000 rows of a conversation against 1,000", map(ms, (times[5000], times[100]))
        yield Figure(measure, times[5000] / times[100], "x", 1.5, " against ".join(detail))
