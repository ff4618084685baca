"""Checking the path that a model wants to act on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from think_tui.session.projection import Session
from think_tui.session.records import Extension, Thought
from think_tui.session.winning_path import later_versions, open_branches
from think_tui.text.display import listed, shorten

_LOW_CONFIDENCE = 5
_MOST_DISCARDED = 0.6


@dataclass
class Findings:
    path: list[Thought] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def audit(session: Session, numbers: Sequence[int]) -> Findings:
    findings = Findings()
    unknown = _resolve(session, numbers, findings.path)
    if unknown:
        findings.blockers.append(f"Thought {listed(unknown)} does not exist ({session.valid_range}).")
    elif not findings.path:
        findings.blockers.append(f"winningPath is empty ({session.valid_range}).")
    ids = {thought.id for thought in findings.path}
    for thought in findings.path:
        findings.blockers += _blockers(session, thought, ids)
    findings.warnings = _warnings(session, findings.path)
    return findings


def failed_steps(path: Sequence[Thought]) -> list[int]:
    """Return the thoughts that a failed audit gives up: those on the path's last side branch, or else its last."""
    branch = next((thought.branch for thought in reversed(path) if thought.branch is not None), None)
    return [thought.id for thought in (path[-1:] if branch is None else path) if thought.branch == branch]


def _resolve(session: Session, numbers: Sequence[int], path: list[Thought]) -> list[int]:
    """Fill `path` with the thoughts of `numbers`, and return the numbers that name none.

    It reads from the end, so that a repeated number means the thought that the next step grew from.
    """
    unknown: list[int] = []
    seen_from: int | None = session.last_id
    for number in reversed(list(dict.fromkeys(numbers))):
        if thought := session.numbered(number, seen_from):
            if thought.id in session.dead and not session.descends(seen_from, thought):
                twins = [each for each in session.by_number[number] if each not in session.dead]
                thought = session.thoughts[twins[-1]] if twins else thought
            path.insert(0, thought)
            seen_from = thought.id
        else:
            unknown.insert(0, number)
    return unknown


def _blockers(session: Session, thought: Thought, path: set[int]) -> list[str]:
    found = [
        f"Thought {thought.number} has an open {each.impact} critique: {shorten(each.text, 100)} Revise or correct it."
        for each in session.on(thought.id, Extension)
        if each.on and each.is_open_critique and each.impact in ("high", "blocker")
    ]
    if (revisions := list(later_versions(session, thought))) and path.isdisjoint(revisions):
        newer = session.thoughts[revisions[-1]].number
        found.append(f"Thought {thought.number} was revised by {newer}, which is not on the path.")
    if dead_end := session.dead.get(thought.id):
        found.append(f"Thought {thought.number} is a dead end: {shorten(dead_end.reason, 100)}")
    return found


def _warnings(session: Session, path: list[Thought]) -> list[str]:
    """Return the doubts about a path. Unlike blockers, they never fail the audit."""
    if not path:
        return []
    found = []
    if doubtful := [each.number for each in path if each.confidence and each.confidence < _LOW_CONFIDENCE]:
        found.append(f"Thought {listed(doubtful)} has confidence below {_LOW_CONFIDENCE}.")
    for before, after in pairwise(path):
        if before.branch and after.branch and not (session.descends(after.id, before) or before.branch == after.branch):
            start = session.thoughts[session.branches[after.branch].thoughts[0]]
            if not session.descends(before.id, start):
                found.append(f"The path jumps from branch {listed([before.branch])} to {listed([after.branch])}.")
    if names := open_branches(session, [each.id for each in path]):
        found.append(f"Branch {listed(names)} was left open.")
    if (discarded := 1 - len(path) / len(session.thoughts)) > _MOST_DISCARDED:
        found.append(f"The path discards {discarded:.0%} of the thoughts.")
    return found
