"""Recording what a model thinks: thoughts, cards, the dead ends they declare and the coach's nudges."""

from collections.abc import Sequence

from think_tui.arguments.thought import ThoughtArguments
from think_tui.coach import dead_ends, rules
from think_tui.session.placement import place
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Nudge, Thought
from think_tui.store.repository import SessionRepository

_USUAL_LIST = 5


def record_thought(
    library: SessionRepository,
    session: Session,
    args: ThoughtArguments,
    warnings: list[str],
    line: str | None = None,
    at: float | None = None,
    **more: str | None,
) -> Thought:
    thought = library.add_thought(session, place(session, args, warnings, line) | more, at)
    for name, entries in (("subSteps", args.sub_steps), ("alternatives", args.alternatives)):
        if len(entries) > _USUAL_LIST:
            warnings.append(f"{name} has {len(entries)} items. All are kept, but {_USUAL_LIST} should do.")
    if args.dead_end:
        covered = dead_ends.line_up_to(session, thought)
        library.add(session, DeadEnd, at, **dead_ends.describe(session, covered, args.dead_end, "model"))
    return thought


def record_advice(
    library: SessionRepository,
    session: Session,
    on: int | None,
    advice: Sequence[rules.Advice],
    at: float | None = None,
) -> None:
    for each in advice:
        library.add(session, Nudge, at, on=on, rule=each.rule, text=each.text, about=each.about)
