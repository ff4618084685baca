"""The words for thoughts and remarks, so that the screen and the exports say the same."""

from collections.abc import Sequence

from think_tui.session.projection import Session
from think_tui.session.records import (
    Audit,
    DeadEnd,
    Extension,
    Note,
    Notice,
    Nudge,
    Question,
    Remark,
    Thought,
    ToolCall,
)
from think_tui.text.display import to_json

_KINDS = {"thought": "Thought", "native": "Native thought", "prompt": "Prompt", "said": "Message"}
_DEAD_ENDS = {"model": "Dead end", "audit": "Failed audit", "veto": "Vetoed", "hypothesis": "Refuted"}


def caption(thought: Thought) -> str:
    return (
        f"Card {thought.number}: {thought.tool}"
        if thought.kind == "card"
        else f"{_KINDS[thought.kind]} {thought.number}"
    )


def facts(session: Session, thought: Thought) -> list[tuple[str, str]]:
    def number(thought_id: int | None) -> str | None:
        return str(session.thoughts[thought_id].number) if thought_id else None

    is_card = thought.kind == "card"
    dead_end = session.dead.get(thought.id)
    known = {
        "Confidence": thought.confidence and f"{thought.confidence}/10",
        "Stage": thought.stage,
        "Tags": ", ".join(thought.tags),
        "Label": thought.label,
        "Updates" if is_card else "Revises": number(thought.revises),
        "Updated by" if is_card else "Superseded by": number(session.revised_by.get(thought.id)),
        "Sent": thought.repeats > 1 and f"{thought.repeats} times",
        "Path": thought.id in session.winning and "winning",
        "Dead end": dead_end and dead_end.reason,
    }
    return [(name, value) for name, value in known.items() if isinstance(value, str) and value]


def side_lists(thought: Thought) -> list[tuple[str, Sequence[str]]]:
    custom = [
        f"{key}: {value if isinstance(value, str) else to_json(value)}" for key, value in (thought.custom or {}).items()
    ]
    lists = {
        "Sub-steps": thought.sub_steps,
        "Alternatives": thought.alternatives,
        "Axioms": thought.axioms,
        "Assumptions challenged": thought.assumptions,
        "Other arguments": custom,
    }
    return [(label, entries) for label, entries in lists.items() if entries]


def remark_label(remark: Remark) -> tuple[str, str]:
    """What a remark is, and what it says."""
    match remark:
        case Note():
            return {"note": "You", "veto": "Your veto", "answer": "Your answer"}[remark.kind], remark.text
        case Extension():
            state = ("open" if remark.is_open_critique else "resolved") if remark.type == "critique" else None
            details = ", ".join(filter(None, (remark.impact, state)))
            return remark.type.replace("_", " ").capitalize() + (f" ({details})" if details else ""), remark.text
        case Nudge():
            return f"Coach ({remark.rule.replace('_', ' ')})", remark.text
        case DeadEnd():
            return _DEAD_ENDS[remark.source], remark.reason
        case Audit():
            outcome = "passed" if remark.passed else "blocked" if remark.verdict == "ready" else "needs more work"
            checks = {"Constraints": remark.constraint_check, "Possible flaws": remark.potential_flaws}
            return f"Audit {outcome}", "\n\n".join([remark.summary, *(f"{k}: {v}" for k, v in checks.items() if v)])
        case Question():
            return f"Question ({remark.state})", "\n".join([remark.text, *(f"- {each}" for each in remark.options)])
        case ToolCall():
            return remark.tool, remark.text
    return "Notice", remark.text if isinstance(remark, Notice) else ""
