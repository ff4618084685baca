"""Recording what a model thinks: thoughts, cards, the dead ends they declare and the coach's nudges."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from think_tui.coach import dead_ends
from think_tui.coach.review import Advice
from think_tui.session.placement import place
from think_tui.session.projection import Session
from think_tui.session.records import Nudge, Thought
from think_tui.store.repository import SessionRepository

if TYPE_CHECKING:
    from think_tui.arguments.thought import ThoughtArguments

_USUAL_LIST = 5


def record_thought(
    repository: SessionRepository,
    session: Session,
    args: "ThoughtArguments",
    warnings: list[str],
    line: str | None = None,
    at: float | None = None,
    call: str | None = None,
    agent: str | None = None,
) -> Thought:
    thought = place(session, args, warnings, line)
    thought.agent = agent
    repository.add(session, thought, at, call)
    for name, entries in (("subSteps", args.sub_steps), ("alternatives", args.alternatives)):
        if len(entries) > _USUAL_LIST:
            warnings.append(f"{name} has {len(entries)} items. All are kept, but {_USUAL_LIST} should do.")
    if args.dead_end:
        covered = dead_ends.line_up_to(session, thought)
        repository.add(session, dead_ends.covering(session, covered, args.dead_end, "model"), at)
    return thought


def record_advice(
    repository: SessionRepository,
    session: Session,
    on: int | None,
    advice: Sequence[Advice],
    at: float | None = None,
) -> None:
    for each in advice:
        repository.add(session, Nudge(on=on, rule=each.rule, text=each.text, about=each.about), at)
