"""Whether an export's time keeps in step with its session."""

import time
from contextlib import closing

from tests.benchmarks.figure import Figure, ms
from tests.support.agent import Agent
from tests.support.growing import CARDS, grow
from think_tui.export.choices import Choices
from think_tui.export.formats import SUFFIXES, render

_SETS = {
    "1,000 calls of a card tool": (CARDS, 1000),
    "10,000 thoughts": (["thoughts"], 10_000),
    "3,000 turns": (["conversation"], 3000),
}


def export(stores):
    for name, (kinds, size) in _SETS.items():
        growths, slowest = [], []
        for kind in kinds:
            small, large = (_times(stores, kind, each) for each in (size // 10, size))
            growths += [(large[key] / small[key], f"{kind}, {key}") for key in large]
            slowest += [(large[key], f"{kind}, {key}") for key in large]
        (growth, steepest), (seconds, longest) = max(growths), max(slowest)
        detail = f"{steepest}; slowest {ms(seconds)}, {longest}"
        yield Figure(f"Export of {name} against a tenth of that, steepest", growth, "x", 20, detail)


def _times(stores, kind, size):
    with closing(Agent(stores.empty())) as agent:
        session = grow(agent, kind, size)
        return {
            f"{'winning ' * winning}{form}": min(
                _timed(agent.dispatcher.repository, session, Choices(form=form, winning=winning)) for _ in range(3)
            )
            for form in SUFFIXES
            for winning in (False, True)
        }


def _timed(repository, session, choices):
    started = time.process_time()
    render(repository, session, choices)
    return time.process_time() - started
