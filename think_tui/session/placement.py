"""Where a thought goes in its session's tree."""

from itertools import count

from think_tui.arguments.thought import StagedThought, ThoughtArguments
from think_tui.session.projection import Session
from think_tui.session.records import Json, ThoughtKind


def next_on_line(session: Session, text: str, kind: ThoughtKind, branch: str | None = None) -> Json:
    """The fields of an unnumbered node at the end of a line."""
    return {
        "id": session.last_id + 1,
        "number": session.highest_number + 1,
        "text": text,
        "kind": kind,
        "branch": branch,
        "parent": session.tip(branch),
    }


def place(session: Session, args: ThoughtArguments, warnings: list[str], line: str | None = None) -> Json:
    """The fields of the thought that `args` makes. `line` is where a thought with no branch fields goes."""
    fields = next_on_line(session, args.thought, "thought", line)
    name = args.branch_id
    if name is not None and name in session.branches:
        fields |= {"branch": name, "parent": session.tip(name)}
    elif args.branch_from_thought:
        fork = find(session, args.branch_from_thought, session.last_id, "branchFromThought", warnings)
        fields |= {"branch": name or _unused_name(session, args.branch_from_thought), "parent": fork}
    else:
        fields["label"] = name
    if args.revises_thought:
        fields["revises"] = find(session, args.revises_thought, fields["parent"], "revisesThought", warnings)
    number = args.thought_number or fields["number"]
    fields |= {
        "number": number,
        "total": args.total_thoughts and max(args.total_thoughts, number),
        "final": not args.next_thought_needed,
        "needs_more": args.needs_more_thoughts,
        "confidence": args.confidence and int(args.confidence),
        "goal": args.goal,
        "sub_steps": args.sub_steps,
        "alternatives": args.alternatives,
        "custom": args.custom,
    }
    if isinstance(args, StagedThought):
        fields |= {
            "stage": args.stage,
            "tags": args.tags,
            "axioms": args.axioms_used,
            "assumptions": args.assumptions_challenged,
        }
    return fields


def find(session: Session, number: int, seen_from: int | None, field: str, warnings: list[str]) -> int | None:
    """The id of the thought that a number refers to, or None and a warning."""
    if thought := session.numbered(number, seen_from):
        return thought.id
    warnings.append(f"{field} {number} does not exist ({session.valid_range}); stored without that link.")
    return None


def _unused_name(session: Session, fork_number: int) -> str:
    names = (f"from-{fork_number}" + (f"-{copy}" if copy > 1 else "") for copy in count(1))
    return next(name for name in names if name not in session.branches)
