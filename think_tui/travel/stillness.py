"""Making sure that no agent is at work in a tree whose files are about to be put back."""

import os
import time
from collections.abc import Iterator

from think_tui.agents import status
from think_tui.agents.status import AgentStatus
from think_tui.errors import ThinkError
from think_tui.snapshots.places import SnapshotPlace, holds, worktrees_with_snapshots
from think_tui.snapshots.timeline import Timeline
from think_tui.steering.commands import Steering
from think_tui.store import agents, places
from think_tui.store.agents import Agent
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository
from think_tui.text.display import shorten

_POLL_SECONDS = 0.1
# No call that began longer ago is taken to be running.
_LONGEST_CALL_SECONDS = 3600


def agents_in(db: Database, worktree: str) -> Iterator[tuple[AgentStatus, Agent | None]]:
    """The agents of the last day in a work tree, each with what its hooks last reported, if it has any."""
    for agent in status.of_agents(db, time.time()):
        report = next(filter(None, (agents.of_session(db, each) for each in agent.sessions)), None)
        own = places.of(db, agent.directory).worktree if agent.directory else None
        # A linked worktree may lie inside this one, and is no part of it.
        is_inside = own is not None and holds(worktree, own) and not os.path.isfile(os.path.join(own, ".git"))
        if (
            own == worktree
            or is_inside
            or (report and worktree in worktrees_with_snapshots(db.home, report.conversation))
        ):
            yield agent, report


def is_at_work(agent: AgentStatus) -> bool:
    return agent.state == "working" or agent.waits_for in ("permission", "answer")


class Stillness:
    """Pauses the agents in a work tree. `working` are the sessions of those that were in the middle of a turn."""

    def __init__(self, repository: SessionRepository, steering: Steering, place: SnapshotPlace) -> None:
        self._repository, self._steering, self._place = repository, steering, place
        self.working: list[str] = []
        self._paused: list[str] = []

    def pause(self) -> None:
        """Pause each agent that is at work or held. Raises if one cannot be, as it has no hooks."""
        found = agents_in(self._repository.db, self._place.worktree)
        busy = [(agent, report) for agent, report in found if is_at_work(agent) or agent.state == "held"]
        for agent, report in busy:
            if report is None and agent.state != "held":
                raise ThinkError(
                    f"An agent without our hooks is at work in this tree ({agent.session}), so it cannot be paused. "
                    "Let it finish first."
                )
        for agent, report in busy:
            if (session := report.session if report else agent.session) not in self.working:
                self.working.append(session)
            if not self._steering.pause_of(session):
                self._paused.append(session)
            self._steering.pause(session)

    def release(self) -> None:
        """End the pauses that `pause` began. A call that was held for another cause stays so."""
        for session in self._paused:
            self._steering.unpause(session)
        self._paused.clear()

    def keep(self) -> None:
        """Leave those pauses for the person to end."""
        self._paused.clear()

    def wait(self, seconds: float) -> None:
        """Wait for the calls that have begun to end. Raises if one outlasts that time."""
        deadline = time.monotonic() + seconds
        while (running := self._running()) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        if running:
            raise ThinkError(f"{running}, so nothing was put back. Try again once that call has ended.")

    def _running(self) -> str | None:
        """Words for a call that has begun in the tree and not ended, if there is one."""
        timeline = Timeline(self._place, time.time() - _LONGEST_CALL_SECONDS, with_unfinished=True)
        for agent, report in agents_in(self._repository.db, self._place.worktree):
            # No hook runs at an interruption, so the log outranks a call's missing end.
            if report is None or agent.state == "ended" or agent.waits_for == "prompt":
                continue
            if session := self._repository.get(report.session):
                timeline.match(report.conversation, session.story.steps.values())
            for call in (each for each in timeline.calls if each.before.conversation == report.conversation):
                if call.end is None and call.after is None and (not call.step or call.step.call.state == "running"):
                    doing = shorten(call.step.subject if call.step else agent.doing, 60)
                    verb = "waits for your permission to run" if agent.waits_for == "permission" else "is running"
                    return f"The agent {agent.session} {verb} `{doing}`"
        return None
