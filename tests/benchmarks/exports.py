"""Whether an export's time keeps in step with its session, and a part's with its own size."""

import time
from contextlib import closing
from statistics import median

from tests.benchmarks.figure import Figure, ms
from tests.benchmarks.terminal import cpu_seconds
from tests.support.agent import Agent
from tests.support.growing import CARDS, grow
from tests.support.processes import stdio_server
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


def resource_parts(stores):
    """What a server spends on each part of `think://sessions/ID`, in processor time."""
    (small_first, small_later), (first, later) = (_part_times(stores, events) for events in (5000, 50_000))
    detail = f"{ms(later)} against {ms(small_later)}; the first part {ms(first)} against {ms(small_first)}"
    yield Figure("A later part of a session of 50,000 events against 5,000", later / small_later, "x", 2, detail)


def _part_times(stores, event_count):
    """The cost of the first part of a conversation of about that many events, and the median of the next five."""
    with closing(Agent(stores.empty())) as agent:
        events_in_a_turn = grow(agent, "conversation", 50).seq / 50
    with closing(Agent(home := stores.empty())) as agent:
        uri = f"think://sessions/{grow(agent, 'conversation', round(event_count / events_in_a_turn)).id}"
    times = []
    (home / "config.toml").write_text("isolate_projects = false")
    with stdio_server(home) as wire:
        wire.request("resources/read", {"uri": "think://sessions"})
        for number in range(1, 7):
            before = cpu_seconds(wire.process)
            reply = wire.request("resources/read", {"uri": f"{uri}?part={number}"})
            times.append(cpu_seconds(wire.process) - before)
            assert f"this is part {number} of" in reply["result"]["contents"][0]["text"]
    return times[0], median(times[1:])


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
