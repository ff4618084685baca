"""Where a thought goes in its session's tree."""

from itertools import count
from typing import TYPE_CHECKING

from think_tui.session.projection import Session
from think_tui.session.records import Thought, ThoughtKind

# Reading a log needs no pydantic, which is slow to import.
if TYPE_CHECKING:
    from think_tui.arguments.thought import ThoughtArguments


def next_on_line(session: Session, text: str, kind: ThoughtKind, branch: str | None = None) -> Thought:
    """Return a new thought at the end of `branch`, with the next free number."""
    number, parent = session.highest_number + 1, session.tip(branch)
    return Thought(id=session.last_id + 1, number=number, text=text, kind=kind, branch=branch, parent=parent)


def place(session: Session, args: "ThoughtArguments", warnings: list[str], line: str | None = None) -> Thought:
    """The thought that `args` makes. `line` is where a thought with no branch fields goes."""
    from think_tui.arguments.thought import StagedThought

    thought = next_on_line(session, args.thought, "thought", line)
    name = args.branch_id
    if name is not None and name in session.branches:
        thought.branch, thought.parent = name, session.tip(name)
    elif args.branch_from_thought:
        thought.parent = find(session, args.branch_from_thought, session.last_id, "branchFromThought", warnings)
        thought.branch = name or _unused_name(session, args.branch_from_thought)
    else:
        # A new `branchId` with no `branchFromThought` starts no branch.
        thought.label = name
    if args.revises_thought:
        thought.revises = find(session, args.revises_thought, thought.parent, "revisesThought", warnings)
    thought.number = args.thought_number or thought.number
    thought.total = args.total_thoughts and max(args.total_thoughts, thought.number)
    thought.final, thought.needs_more = not args.next_thought_needed, args.needs_more_thoughts
    thought.confidence = int(args.confidence) if args.confidence else None
    thought.goal, thought.custom = args.goal, args.custom or None
    thought.sub_steps, thought.alternatives = args.sub_steps or (), args.alternatives or ()
    if isinstance(args, StagedThought):
        thought.stage, thought.tags = args.stage, args.tags or ()
        thought.axioms, thought.assumptions = args.axioms_used or (), args.assumptions_challenged or ()
    return thought


def find(session: Session, number: int, seen_from: int | None, field: str, warnings: list[str]) -> int | None:
    """The id of the thought that a number refers to, or None and a warning."""
    if thought := session.numbered(number, seen_from):
        return thought.id
    warnings.append(f"{field} {number} does not exist ({session.valid_range}); stored without that link.")
    return None


def _unused_name(session: Session, fork_number: int) -> str:
    names = (f"from-{fork_number}" + (f"-{copy}" if copy > 1 else "") for copy in count(1))
    return next(name for name in names if name not in session.branches)
