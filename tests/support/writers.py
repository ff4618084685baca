"""Eight processes write to one new store until each is killed. Run as a module, this file is one of them."""

import random
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tests.support.agent import Agent, exports
from tests.support.processes import spawned
from think_tui.store.repository import SessionRepository

WRITERS = 8


class Outcome(NamedTuple):
    acknowledged: int
    lost: int
    errors: list[str]


def text_of(writer, number):
    return f"Writer {writer} has reached step {number}."


def kill_writers(home, seed):
    chance = random.Random(seed)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ExitStack() as stack:
        writers = [
            stack.enter_context(spawned([sys.executable, "-m", __name__, str(home), str(at)], text=True, **pipes))
            for at in range(WRITERS)
        ]
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:
            print(file=writer.stdin, flush=True)
        for at, writer in enumerate(chance.sample(writers, WRITERS)):
            # The first two may die in the middle of making the store; the others only once they have written.
            writer.first = writer.stdout.readline() if at >= 2 else ""
            time.sleep(chance.uniform(0, 0.06))
            writer.kill()
        said = [(writer.first + writer.stdout.read(), writer.stderr.read()) for writer in writers]

    with closing(SessionRepository(home)) as repository:
        stored = {each["session"]["id"]: [own["text"] for own in each["thoughts"]] for each in exports(repository)}
    acknowledged = lost = 0
    for at, (lines, _) in enumerate(said):
        for number, session in enumerate(lines.split("\n")[:-1], 1):
            acknowledged += 1
            lost += stored.get(session, [])[number - 1 : number] != [text_of(at, number)]
    return Outcome(acknowledged, lost, [errors for _, errors in said if errors])


if __name__ == "__main__":
    print(flush=True)
    input()
    agent = Agent(Path(sys.argv[1]))
    for step in count(1):
        print(agent.think(text_of(sys.argv[2], step), step)["session"], flush=True)
