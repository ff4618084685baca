"""A caller of the real tools over a real store, with no transport in between."""

import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from think_tui.config.settings import Settings
from think_tui.export import json as json_export
from think_tui.mcp.calls.callers import Caller
from think_tui.mcp.tools.dispatcher import Dispatcher
from think_tui.mcp.tools.registry import load_tools
from think_tui.mcp.tools.sets import SET_NAMES
from think_tui.steering.commands import Steering
from think_tui.store import session_list

SETS = {name: load_tools(name) for name in SET_NAMES}


class Agent:
    def __init__(self, home, settings=None, client="test-agent", directory="/shop", **caller):
        self.home = home
        self.dispatcher = Dispatcher(home, settings or Settings(), "all")
        self.caller = Caller(self.dispatcher.process.name, client, directory, **caller)
        self.id = None

    def close(self):
        self.dispatcher.close()

    def call(self, tool, /, **arguments):
        reply = self.dispatcher.call(tool, arguments, self.caller)
        self.id = reply["session"]
        return reply

    def start(self, tool, /, **arguments):
        """A call that is stored, and whose reply is held."""
        exchange = self.dispatcher.accept(tool, arguments, self.caller)
        assert exchange.begin() is None, "the call was not held"
        return exchange

    def think(self, thought, number=None, **arguments):
        return self.call("sequentialthinking", thought=thought, thoughtNumber=number, **arguments)

    def chain(self, *thoughts):
        return [self.think(thought, number) for number, thought in enumerate(thoughts, 1)][-1]

    def audit(self, path, verdict="ready", summary="Add the index."):
        return self.call("consolidate_and_verify", winningPath=path, summary=summary, verdict=verdict)

    def extend(self, number, kind, content, impact=None):
        return self.call(
            "extend_thought",
            targetThoughtNumber=number,
            extensionType=kind,
            content=content,
            impactOnFinalResult=impact,
        )

    @property
    def session(self):
        return self.dispatcher.repository.require(self.id)

    @property
    def export(self):
        return json_export.export(self.session, time.time())


@contextmanager
def fresh_agent(**options):
    """For property tests, where a fixture would be shared by all examples."""
    with tempfile.TemporaryDirectory() as folder, closing(Agent(Path(folder), **options)) as agent:
        yield agent


def exports(repository):
    """Every session's JSON export, oldest first."""
    listings = sorted(session_list.newest_first(repository.db), key=lambda each: each.created)
    return [json_export.export(repository.require(each.id), time.time()) for each in listings]


def texts(repository):
    return [[thought["text"] for thought in export["thoughts"]] for export in exports(repository)]


def rules(reply):
    return [nudge["rule"] for nudge in reply.get("coach", ())]


def act_out(agent, story, after_each=lambda: None):
    """Play a story from `strategies.stories`, the person's part too, in one session."""
    person = Steering(agent.dispatcher.repository, "cli")
    agent.think("In the beginning.")
    for name, content in story:
        last = agent.session.last_id
        if name in ("note", "private"):
            person.note(agent.id, last, content, name == "private")
        elif name in ("veto", "withdraw"):
            veto = person.veto(agent.id, max(1, last - 1), content)
            if name == "withdraw":
                person.withdraw(agent.id, veto.note)
        else:
            agent.call(name, session=agent.id, **content)
        after_each()
