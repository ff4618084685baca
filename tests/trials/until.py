"""Return once a call is `held`, or an agent is `idle` after a turn, or is in another of `STATES`."""

import sys
import time

from think_tui.config.home import find_home
from think_tui.store import agents, held_calls
from think_tui.store.database import Database

STATES = {
    "held": held_calls.undecided,
    "idle": lambda db: any(each.prompted and each.state == "prompt" for each in agents.active_since(db, 0)),
    "released": lambda db: not held_calls.undecided(db) and STATES["idle"](db),
    **{
        state: lambda db, state=state: any(each.state == state for each in agents.active_since(db, 0))
        for state in ("permission", "question", "ended")
    },
}

if __name__ == "__main__":
    db = Database(find_home(None))
    while not STATES[sys.argv[1]](db):
        time.sleep(0.1)
