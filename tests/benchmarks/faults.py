"""The checks that take too long for the test run."""

from tests.benchmarks.figure import Figure, ms
from tests.benchmarks.imports import cost
from tests.support.processes import command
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
    spent = cost(command(stores.empty(), "import", log.path))
    yield Figure("Peak memory importing a 200 MB transcript", spent.memory, " MB", 150, ms(spent.wall))
