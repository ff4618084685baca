"""Fills a store with the modules of the first release. Run it through `fill_released_store`."""

import sys
from contextlib import closing
from pathlib import Path

from think_tui.domain.settings import Settings
from think_tui.services.callers import Caller
from think_tui.services.steering import Steering

from tests.support.prose import Prose
from think_tui.tools.dispatcher import Dispatcher
from think_tui.tools.sets import SETS


def fill_session(dispatcher, prose, length):
    """In each 25 thoughts there is a branch that fails and a revision, and in each 50 a note and a veto."""
    caller = Caller(dispatcher.process.name, "agent", str(Path.cwd()))
    person = Steering(dispatcher.library, "cli")
    for number in range(1, length + 1):
        call = {"thought": prose.thought(), "thoughtNumber": number, "nextThoughtNeeded": number < length}
        if number % 25 == 5:
            call |= {"branchFromThought": number - 1, "branchId": f"b{number}", "deadEnd": prose.sentence()}
        if number % 25 == 9:
            call |= {"isRevision": True, "revisesThought": number - 2}
        session = dispatcher.call("sequentialthinking", call, caller)["session"]
        if number % 50 == 11:
            person.note(session, number, prose.sentence())
        if number % 50 == 13:
            veto = person.veto(session, number, prose.sentence())
            if number % 100 == 63:
                person.withdraw(session, veto.note)
    person.note(session, length, prose.sentence())


home, sessions, length = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
with closing(Dispatcher(home, Settings(), SETS["all"])) as dispatcher:
    prose = Prose(1)
    for _ in range(sessions):
        with dispatcher.library.writing():
            fill_session(dispatcher, prose, length)
