"""What the board knows of each agent's work, beside its status."""

from collections.abc import Sequence

from think_tui.agents.progress import WorkProgress
from think_tui.agents.status import AgentStatus
from think_tui.store import last_seen
from think_tui.store.database import Database
from think_tui.store.last_seen import LastSeen
from think_tui.ui.state.overview import StoreOverview

_LAST_EVENTS = 6000
_EVENTS_AT_ONCE = 500
_MOST_KEPT = 16


class ProgressCache:
    """The progress of the agents that the board showed last, read in slices so that keys stay alive."""

    def __init__(self, db: Database, overview: StoreOverview) -> None:
        self._db = db
        self._overview = overview
        self._generation = db.generation
        self._progress: dict[str, WorkProgress] = {}

    def read(self, agents: Sequence[AgentStatus]) -> tuple[dict[str, WorkProgress], bool]:
        """Read one more slice. Returns the progress of the agents that are up to date, and whether all are."""
        if self._generation != self._db.generation:
            self._generation, self._progress = self._db.generation, {}
        ready, room, is_all = {}, _EVENTS_AT_ONCE, True
        for listing in filter(None, (self._overview.listings.get(each.session) for each in agents)):
            progress = self._progress.pop(listing.id, None)
            if progress is None or progress.events_read > 2 * _LAST_EVENTS:
                progress = WorkProgress(self._db, listing, _LAST_EVENTS)
            self._progress[listing.id], before = progress, progress.events_read
            if progress.read(room):
                ready[listing.id] = progress
            else:
                is_all = False
            room -= progress.events_read - before
        for session in list(self._progress)[: -max(_MOST_KEPT, len(agents))]:
            del self._progress[session]
        return ready, is_all

    def last_seen(self, progress: WorkProgress) -> LastSeen:
        """How far the session had got when the person last looked. If they never did, nothing counts as new."""
        session = progress.session
        return last_seen.find(self._db, session.id) or LastSeen(session.last_id, session.last_remark)


def count_new(progress: WorkProgress, seen: LastSeen) -> int:
    """How many thoughts and calls came after `seen`. A run of reads and searches is one, as it is one row."""
    session = progress.session
    count, was_lookup = max(0, session.last_id - seen.thought), False
    for step in reversed(session.story.steps.values()):
        if step.call.id <= seen.remark:
            break
        is_lookup = step.kind in ("read", "search")
        count += not (step.call.is_gone or (is_lookup and was_lookup))
        was_lookup = is_lookup
    return count


def place_of(agent: AgentStatus, agents: Sequence[AgentStatus]) -> int | None:
    """The index of the same agent in a newer survey. After a clear it has new sessions, in the same place."""
    same = (at for at, each in enumerate(agents) if not set(each.sessions).isdisjoint(agent.sessions))
    heirs = (at for at, each in enumerate(agents) if (each.client, each.directory) == (agent.client, agent.directory))
    return next(same, next(heirs, None))
