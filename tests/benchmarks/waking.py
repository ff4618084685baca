"""A following UI that has read what there is: what it costs at rest, and how soon it wakes."""

import json
import random
import time
from contextlib import closing
from itertools import count
from statistics import median

from tests.benchmarks.figure import Figure, ms, percentile
from tests.benchmarks.following import CLIENTS, among_logs, logged
from tests.benchmarks.terminal import on_terminal
from tests.support import opencode
from tests.support.agent import Agent
from tests.support.copilot import CopilotLog
from tests.support.data import write_jsonl
from tests.support.processes import command
from tests.support.prose import Prose

ASLEEP_SECONDS = 1.2
MARKS = count()
_UPGRADE = (
    """INSERT INTO session_message SELECT id, session_id, 'assistant', time_created, time_updated, '{}' FROM message"""
)


class AppendedCopilotLog(CopilotLog):
    def save(self):
        write_jsonl(self.path, [self.records[-1] | {"timestamp": time.strftime("%FT%TZ", time.gmtime())}], "a")


def speakers(project, database, prose):
    """For each client, what begins a conversation and returns a way to add a step to it."""

    def in_opencode():
        database.clock = (time.time_ns() // 10**6 + each for each in count())
        (conversation := opencode.Conversation(database, "live", project=project)).prompt(prose.sentence())
        return lambda text: conversation.say(text, "reasoning")

    def in_opencode_2():
        def add(kind, **data):
            row = (
                f"msg_{(now := time.time_ns() // 10**6)}",
                kind,
                now,
                json.dumps(data | {"time": {"completed": now}}),
            )
            database.run("INSERT INTO session_message VALUES (?1, 'live-2', ?2, ?3, ?3, ?4)", *row)

        database.run("INSERT INTO session_v2 (id, directory, time_updated) VALUES ('live-2', ?, 0)", str(project))
        add("user", text=prose.sentence())
        time.sleep(0.002)
        return lambda text: add("assistant", content=[{"type": "reasoning", "text": text}])

    def in_copilot():
        (log := AppendedCopilotLog(project, "live-copilot")).prompt(prose.sentence())
        return lambda text: log.respond(said=text)

    def in_file(client):
        return lambda: logged(client, f"live-{client.__name__}", project, 20, 0, prose).reason

    others = {"opencode": in_opencode, "opencode 2": in_opencode_2, "Copilot": in_copilot}
    return others | {each.__name__: in_file(each) for each in CLIENTS}


def times_to_screen(terminal, write, pauses, prose):
    waits = []
    for pause in pauses:
        terminal.drain(pause)
        write(f"{(mark := f'Mark{next(MARKS)}x')} {prose.thought()}")
        written = time.perf_counter()
        waits.append(terminal.wait_for(mark) - written)
    return waits


def at_rest(terminal, measure):
    terminal.drain(3)
    before = terminal.cpu_seconds
    terminal.drain(20)
    return Figure(measure, (terminal.cpu_seconds - before) / 20 * 100, "% of a core", 0.5, "over 20 s")


def waking(stores):
    prose, chance, home = Prose(7), random.Random(0), stores.empty()
    with among_logs(stores, ours=100) as project, closing(opencode.Database()) as database:
        database.clock = count(1_700_000_000_000)
        for number in range(4000):
            opencode.Conversation(database, f"old{number}", project=project.with_name("other")).say(prose.thought())
        database.db.executescript(opencode.VERSION_2 + _UPGRADE)
        with on_terminal(command(home, "--port", 0, "--follow")) as terminal:
            terminal.wait_for("of 100")
            terminal.settle()
            waits = {}
            for client, begin in speakers(project, database, prose).items():
                # The view leaves a conversation for a new one only once it has fallen quiet.
                terminal.drain(3.5)
                (say := begin())("Begun")
                terminal.wait_for("Begun")
                pauses = [ASLEEP_SECONDS if at % 8 == 0 else chance.uniform(0.05, 0.25) for at in range(24)]
                waits[client] = times_to_screen(terminal, say, pauses, prose)
            every = [each for times in waits.values() for each in times]
            detail = "medians: " + ", ".join(f"{client} {ms(median(times))}" for client, times in waits.items())
            yield Figure("A line in a client's log to its row, p99", percentile(every, 0.99) * 1000, " ms", 150, detail)
            yield at_rest(terminal, "Idle UI, following, among 4,100 logs")
            with closing(Agent(home, directory=str(project))) as agent:
                agent.think("Opening")
                terminal.wait_for("Opening")
                times = times_to_screen(terminal, agent.think, [ASLEEP_SECONDS] * 15, prose)
            detail = f"median {ms(median(times))}"
            yield Figure("Commit to screen from rest, slowest of 15", max(times) * 1000, " ms", 60, detail)
            terminal.answer_time("A", "Agents in")
            yield at_rest(terminal, "Idle UI, following, with the board open")
