"""A following UI that starts among thousands of logs."""

import os
import shutil
import time
from contextlib import chdir, contextmanager
from statistics import median
from unittest.mock import patch

from tests.benchmarks.figure import Figure, ms
from tests.benchmarks.terminal import on_terminal
from tests.conftest import OUTSIDE_INFLUENCES
from tests.support.processes import command
from tests.support.prose import Prose
from tests.support.transcripts import Claude, Codex, Gemini, Pi, Qwen

CLIENTS = (Claude, Codex, Gemini, Pi, Qwen)
DAY = 86400


def logged(client, name, directory, steps, age, prose):
    """A conversation that ended `age` seconds ago, where and as its client would have left it."""
    at = time.gmtime(written := time.time() - age)

    class Dated(client):
        def write(self, *records):
            if client is Codex:
                self.path = self.path.parents[3] / time.strftime("%Y/%m/%d", at) / self.path.name
            elif client is Gemini:
                self.path = self.path.parents[2] / directory.name / "chats" / self.path.name
            super().write(*(each | {"timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", at)} for each in records))

    log = Dated(name, directory)
    if client is Gemini:
        (log.path.parents[1] / ".project_root").write_text(str(directory))
    log.prompt(prose.sentence())
    for _ in range(steps):
        log.reason(prose.thought())
        log.call("shell", {"command": "ls"}, prose.thought())
    os.utime(log.path, (written, written))
    return log


@contextmanager
def among_logs(stores, ours):
    """Enters a project with that many logs, of a user who has 4,000 others."""
    user, prose = stores.folder / "user", Prose(6)
    shutil.rmtree(user, ignore_errors=True)
    (project := user / "shop").joinpath(".git").mkdir(parents=True)
    with patch.dict(os.environ, HOME=str(user)), chdir(project):
        for moved in [each for each in os.environ if each.startswith(OUTSIDE_INFLUENCES)]:
            del os.environ[moved]
        for number in range(4000 + ours):
            directory, steps = (project, 40) if number < ours else (user / f"other{number % 100}", 2)
            age = prose.random.uniform(DAY / 24, 365 * DAY)
            logged(CLIENTS[number % len(CLIENTS)], f"{number:08x}", directory, steps, age, prose)
        os.sync()
        yield project


def following(stores):
    prose = Prose(8)
    with among_logs(stores, ours=300) as project:
        starts, news = [], []
        for number, client in enumerate(CLIENTS * 2):
            log = logged(client, f"live{number}", project, 20, 0, prose)
            log.reason("Livemark")
            started = time.perf_counter()
            with on_terminal(command(stores.empty(), "--port", 0, "--follow")) as terminal:
                starts.append(terminal.wait_for("Livemark") - started)
                for at in range(5):
                    terminal.drain(0.3)
                    log.reason(f"Mark{at}x")
                    written = time.perf_counter()
                    news.append(terminal.wait_for(f"Mark{at}x") - written)
            log.path.unlink()
    detail = f"median {ms(median(starts))}"
    yield Figure("Start to a live conversation among 4,300 logs, slowest of 10", max(starts), " s", 2, detail)
    detail = f"slowest of {len(news)} {ms(max(news))}"
    yield Figure("Its log to screen while the old ones are read", median(news) * 1000, " ms", None, detail)
