"""Stores of a given size, written through the real tools with the coach, dead ends and the index on."""

import os
import shutil
from contextlib import closing

from tests.support.agent import Agent
from tests.support.prose import SOURCE, Prose


def arguments(prose, number):
    """A thought of about 400 characters. In each 25 there is a branch that fails, and a revision."""
    call = {"thought": prose.thought(), "thoughtNumber": number, "totalThoughts": number + 5, "nextThoughtNeeded": True}
    call["confidence"] = prose.random.randint(5, 9)
    if number % 25 == 5:
        return call | {"branchFromThought": number - 1, "branchId": f"b{number}", "deadEnd": prose.sentence()}
    return call | ({"isRevision": True, "revisesThought": number - 2} if number % 25 == 9 else {})


class Stores:
    def __init__(self, folder):
        self.folder = folder

    def copy(self, sessions, length, last_length=0):
        """A new home with that many sessions of that length, and then one of `last_length`."""
        original = self.folder / f"{sessions}x{length}+{last_length} of {SOURCE}"
        if not original.exists():
            _fill(self.empty(), [length] * sessions + [last_length]).rename(original)
        home = shutil.copytree(original, self.empty())
        os.sync()
        return home

    def empty(self):
        shutil.rmtree(self.folder / "home", ignore_errors=True)
        return self.folder / "home"


def _fill(home, lengths):
    prose = Prose(1)
    with closing(Agent(home)) as agent:
        for length in lengths:
            for start in range(0, length, 500):
                with agent.dispatcher.repository.writing():
                    for number in range(start + 1, min(start + 500, length) + 1):
                        goes_on = number < length or length == lengths[-1]
                        agent.call("sequentialthinking", **arguments(prose, number) | {"nextThoughtNeeded": goes_on})
            assert not length or agent.session.spoken == length
    return home
