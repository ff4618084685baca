"""Which of a caller's sessions a call without a `session` argument belongs to."""

from collections.abc import Sequence

from think_tui.arguments.thought import ThoughtArguments
from think_tui.session.projection import Session
from think_tui.session.records import is_stale
from think_tui.text.similarity import nearly_same


def choose_session(
    sessions: Sequence[Session], thought: ThoughtArguments | None, call: str, adds_node: bool, now: float
) -> Session | None:
    """Pick from `sessions`, which are newest first. None means that the call starts a session."""
    if not sessions:
        return None
    latest = sessions[0]
    joinable = [each for each in sessions if each.status(now) == "open" or (each is latest and each.state != "closed")]
    if thought is None or thought.thought_number is None:
        return None if latest.state == "closed" or (adds_node and is_stale(latest.updated, now)) else latest
    if repeated := next(
        (each for each in joinable if each.last_call == call and not is_stale(each.updated, now)), None
    ):
        return repeated
    if thought.thought_number == 1 and not _refers_back(thought, joinable):
        return latest if _starts_within(latest, thought, now) else None
    return max(joinable, key=lambda each: _fit(each, thought), default=None)


def _refers_back(thought: ThoughtArguments, sessions: Sequence[Session]) -> bool:
    if thought.revises_thought or thought.is_revision or thought.branch_from_thought:
        return True
    return thought.branch_id is not None and any(thought.branch_id in each.branches for each in sessions)


def _starts_within(latest: Session, thought: ThoughtArguments, now: float) -> bool:
    """Whether thought 1 joins the open session: it repeats the opening, or the session has no thought yet."""
    return latest.status(now) == "open" and (latest.spoken == 0 or nearly_same(latest.opening, thought.thought))


def _fit(session: Session, thought: ThoughtArguments) -> tuple[bool, bool, bool]:
    """How well a thought fits a session, to rank by: same branch, next number, same total. Ties go to the latest."""
    last = session.last_spoken
    return (
        thought.branch_id is not None and thought.branch_id in session.branches,
        last is not None and last.number + 1 == thought.thought_number,
        last is not None and last.total is not None and last.total == thought.total_thoughts,
    )
