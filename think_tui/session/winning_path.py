"""The winning path, and how each branch stands."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from think_tui.session.projection import Session
from think_tui.session.records import Audit, Branch, DeadEnd, Nudge, Thought
from think_tui.text.words import fold, terms

BranchStanding = Literal["open", "dead end", "chosen", "done", "parked"]
_ALL_BRANCHES = re.compile(r"\b(?:all|both|each|every)\b[\w ]{0,24}\b(?:branch|options|cases|hypothes|alternatives)")
_CLOSING_THOUGHTS = 8
_JUDGED_BRANCHES = 20


def winning_path(session: Session) -> list[Thought]:
    """The audited path. Without an audit, the live line that leads to the newest live thought."""
    if session.verdict:
        return [session.thoughts[each] for each in session.verdict.path]
    path = []
    thought = next((each for each in reversed(session.thoughts.values()) if each.id not in session.dead), None)
    while thought:
        if thought.id not in session.dead and not any(later_versions(session, thought)):
            path.append(thought)
        thought = session.thoughts.get(thought.parent or 0)
    return path[::-1]


def resembled_by(session: Session, thought: Thought) -> DeadEnd | None:
    """The dead end of this session that the coach found the thought to resemble."""
    about = {each.about for each in session.on(thought.id, Nudge) if each.rule == "dead_end"}
    return next((each for each in session.all(DeadEnd) if f"{session.id}:{each.id}" in about), None) if about else None


def later_versions(session: Session, thought: Thought) -> Iterator[int]:
    """Yield the ids of a thought's revisions. A card that refutes another hypothesis of the same inquiry is none."""
    later = thought.id
    while later := session.revised_by.get(later, 0):
        if not _refutes_another(session, later, thought):
            yield later


def _refutes_another(session: Session, later_id: int, earlier: Thought) -> bool:
    def subject(card: Thought) -> object:
        return (card.card or {}).get("hypothesis", {}).get("hypothesisId")

    is_refuted = later_id in session.dead and session.dead[later_id].source == "hypothesis"
    return is_refuted and subject(session.thoughts[later_id]) != subject(earlier)


def was_overturned(session: Session) -> bool:
    """Whether an audit passed, but a dead end has since fallen on its path."""
    return not session.verdict and any(each.passed for each in session.all(Audit))


def conclusion(session: Session) -> str | None:
    if session.verdict:
        return session.verdict.summary
    last = session.last_spoken
    return last.text if last and last.final and last.id not in session.dead else None


def standing(session: Session, branch: Branch) -> BranchStanding:
    tip = session.thoughts[branch.thoughts[-1]]
    if tip.id in session.dead:
        return "dead end"
    if not session.winning.isdisjoint(branch.thoughts):
        return "chosen"
    if tip.final:
        return "done"
    return "parked" if session.verdict else "open"


def open_branches(session: Session, ends: Sequence[int]) -> list[str]:
    """Recent branches that do not lead to any of `ends`, were not given up, and that no later thought speaks of."""
    closing = [(each, terms(each.text[:4000])) for each in session.newest(_CLOSING_THOUGHTS)]
    names = []
    for name in session.branch_names(_JUDGED_BRANCHES):
        line = session.branches[name].thoughts
        first, tip = session.thoughts[line[0]], session.thoughts[line[-1]]
        if tip.id in session.dead or tip.final or tip.id in session.revised_by:
            continue
        if any(session.descends(end, first) for end in ends):
            continue
        later = [(each, found) for each, found in closing if each.id > tip.id and each.branch is None]
        named = terms(name)
        if not any((named and named <= found) or _ALL_BRANCHES.search(fold(each.text)) for each, found in later):
            names.append(name)
    return names
