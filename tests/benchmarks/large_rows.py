"""The cursor on a row of 250 KB, against a small one of its kind, by the UI's processor time."""

from collections import defaultdict
from contextlib import closing
from itertools import count
from statistics import median

from tests.benchmarks.figure import Figure, ms
from tests.benchmarks.long_sessions import own_project
from tests.benchmarks.terminal import on_terminal
from tests.support.agent import Agent
from tests.support.data import RECORDINGS, read_jsonl
from tests.support.processes import command
from tests.support.prose import Prose
from tests.support.work import Work

SMALL, LARGE = 400, 250_000


def text_of(size):
    """Real models' thoughts, with their Markdown, where those are at hand."""
    calls = (call.get("arguments", {}) for path in RECORDINGS for call in read_jsonl(path))
    text = "\n\n".join(each["thought"] for each in calls if "thought" in each) or Prose(9).thought(5000)
    return (text * (size // len(text) + 1)).encode()[:size].decode(errors="ignore")


def code_of(size):
    return "\n".join(f"total_{at:05} = price(cart[{at:5}]) * 1.2" for at in range(size // 40))


def card(agent, size):
    text = text_of(size)
    steps = [text[at : at + 400] for at in range(0, len(text), 400)]
    agent.call("model", modelName="first_principles", problem="Why is it slow?", steps=steps)


def timed(terminal, act, text):
    before = terminal.cpu_seconds
    act(text)
    terminal.drain(0.1)
    terminal.settle(0.05)
    return terminal.cpu_seconds - before


def compare(kind, terminal, add_row):
    """The second row is the small one, and the third the large."""
    marks, adding, moving = count(), defaultdict(list), defaultdict(list)
    terminal.settle()

    def add(mark):
        add_row(mark)
        terminal.wait_for(mark)

    terminal.answer_time("g", "❯")
    for _ in range(5):
        for size in (SMALL, LARGE):
            moving[size].append(timed(terminal, lambda key: terminal.answer_time(key, "❯"), "j"))
            adding[size] += [timed(terminal, add, f"Mark{next(marks)}x") for _ in range(2)]
        terminal.answer_time("g", "❯")
        terminal.drain(0.15)
    small, large = median(adding[SMALL]), median(adding[LARGE])
    detail = f"{ms(large)} against {ms(small)}; moving onto it {ms(median(moving[LARGE]))} against "
    detail += ms(median(moving[SMALL]))
    return Figure(f"A new row with the cursor on a 250 KB {kind}, against a small one", large / small, "x", 1.5, detail)


def large_rows(stores):
    for kind, write in {"thought": lambda agent, size: agent.think(text_of(size)), "card": card}.items():
        with closing(Agent(home := stores.empty())) as agent:
            agent.think("First.")
            for size in (SMALL, LARGE):
                write(agent, size)
            with on_terminal(command(home, "--port", 0)) as terminal:
                terminal.wait_for("First.")
                yield compare(kind, terminal, agent.think)
    for kind, write in {
        "diff": lambda log, size: log.edit(f"cart{size}.py", "pass", code_of(size)),
        "output": lambda log, size: log.run(f"./report {size}", text_of(size).replace("\n", " ", size // 100)),
    }.items():
        with own_project(stores):
            (log := Work()).prompt("First.")
            for size in (SMALL, LARGE):
                write(log, size)
            log.reason("Last.")
            with on_terminal(command(stores.empty(), "--port", 0, "--follow")) as terminal:
                terminal.wait_for("Last.")
                yield compare(kind, terminal, log.reason)
