"""The checks that take too long for the test run."""

import subprocess
import time
from contextlib import suppress

from tests.benchmarks.figure import Figure
from tests.support.processes import command, environment, memory_mb
from tests.support.prose import Prose
from tests.support.transcripts import Claude
from tests.support.writers import kill_writers


def kills(stores):
    outcomes = [kill_writers(stores.empty(), seed) for seed in range(100)]
    errors = [error for each in outcomes for error in each.errors]
    detail = f"of {sum(each.acknowledged for each in outcomes):,} acknowledged"
    yield Figure("Thoughts lost in 100 rounds of killing 8 writers", sum(each.lost for each in outcomes), "", 0, detail)
    yield Figure("Errors that those writers saw", len(errors), "", 0, errors[0].splitlines()[-1] if errors else "")


def transcript(stores):
    prose, log = Prose(5), Claude()
    log.path = stores.folder / "transcript.jsonl"
    if not log.path.exists():
        log.prompt("Go.")
    while log.path.stat().st_size < 200e6:
        log.reason(prose.thought())
        log.call("Bash", {"command": prose.sentence()}, prose.thought() * 8)
    started = time.perf_counter()
    process = subprocess.Popen(
        command(stores.empty(), "import", log.path),
        env=environment(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    # Sampled, since the peak that wait4 reports starts from that of this process.
    while process.poll() is None:
        with suppress(OSError, TypeError):
            peak = memory_mb(process.pid)
        time.sleep(0.02)
    assert process.returncode == 0
    reports = process.stderr.read().count(b"Importing")
    detail = f"{time.perf_counter() - started:.0f} s, {reports} progress lines"
    yield Figure("Peak memory importing a 200 MB transcript", peak, " MB", 150, detail)
