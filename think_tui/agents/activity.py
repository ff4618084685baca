"""What an agent is doing, and the rules that read it from its hooks, its log or its last write."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from think_tui.session.activity import Notice, ToolCall
from think_tui.session.records import is_stale
from think_tui.store.agents import Agent
from think_tui.store.conversation_links import LINK_LAG_SECONDS

State = Literal["held", "waiting", "working", "idle", "ended"]
Awaited = Literal["permission", "answer", "prompt"]
# A state in the detail that a person is shown, the most urgent first.
Condition = Literal["held", "permission", "answer", "loop", "prompt", "working", "idle", "ended"]

# An agent that is killed or interrupted tells nobody, so a silence this long counts as idle.
SILENT_SECONDS = 5 * 60
# For so long a request counts as open, where we cannot tell whether its client still runs.
UNCONFIRMED_WAIT_SECONDS = 60 * 60
DAY = 24 * 60 * 60


@dataclass(frozen=True)
class Activity:
    """An agent's state. One that `is_inferred` is our reading of a log or of a silence.

    `needed_in` is the session to open if the agent needs the person.
    """

    state: State
    since: float
    doing: str = ""
    waits_for: Awaited | None = None
    is_inferred: bool = False
    is_looping: bool = False
    needed_in: str | None = None

    @property
    def condition(self) -> Condition:
        if self.state == "waiting":
            return self.waits_for or "prompt"
        return "loop" if self.is_looping and self.state == "working" else self.state

    @property
    def urgency(self) -> int:
        """A rank that is lowest for the agents that need the person most."""
        return get_args(Condition).index(self.condition)

    @property
    def needs_person(self) -> bool:
        """Whether the agent is stopped or in a loop. One that has ended its turn has done what it was asked."""
        return self.condition in ("held", "permission", "answer", "loop")

    @property
    def is_running(self) -> bool:
        return self.state not in ("idle", "ended")


def from_hooks(report: Agent | None, written: float, now: float, client_runs: bool | None = None) -> Activity | None:
    """The state that an agent's hooks last reported. None if it has none, or has gone on writing without them.

    `client_runs` says whether the client of an agent that asks still runs, if that is known.
    """
    if report is None or written > report.updated + LINK_LAG_SECONDS:
        return None
    last = max(report.updated, written)
    longest_wait = DAY if client_runs else UNCONFIRMED_WAIT_SECONDS
    match report.state:
        case "ended" | "cleared":
            return Activity("ended", report.since)
        case "permission" | "question" if client_runs is False:
            return Activity("ended", last, is_inferred=True)
        case "permission" if now - last < longest_wait:
            return Activity("waiting", report.since, report.doing, "permission")
        case "question" if now - last < longest_wait:
            return Activity("waiting", report.since, report.doing, "answer")
        case "prompt" if not is_stale(last, now):
            return Activity("waiting", report.since, report.doing, "prompt")
        case "working" if now - last <= SILENT_SECONDS:
            return Activity("working", report.since, report.doing)
    return Activity("idle", last, report.doing, is_inferred=True)


def from_hooks_and_log(
    report: Agent | None, log_end: ToolCall | Notice | None, written: float, now: float, client_runs: bool | None
) -> Activity | None:
    """The hooks' state, corrected by the open question or the interruption that the agent's log ends in.

    No hook runs at an interruption, and an agent without hooks shows its question in the log alone.
    """
    hooked = from_hooks(report, written, now, client_runs)
    if hooked and hooked.state == "ended":
        return hooked
    if isinstance(log_end, ToolCall) and (hooked is None or hooked.waits_for == "answer"):
        if hooked is None and now - written >= UNCONFIRMED_WAIT_SECONDS:
            return None
        # The hook knows only the tool, and the log has the question.
        asked = hooked or Activity("waiting", log_end.at, waits_for="answer", is_inferred=True)
        return replace(asked, doing=log_end.text or asked.doing or log_end.tool)
    if isinstance(log_end, Notice) and not (report and report.updated >= log_end.at):
        if is_stale(log_end.at, now):
            return Activity("idle", log_end.at, log_end.text, is_inferred=True)
        return Activity("waiting", log_end.at, log_end.text, "prompt", is_inferred=True)
    return hooked
