"""How a conversation stands: what was asked, what changed, where it struggled, and what its checks last said."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from think_tui.session.activity import FileChange, PlanItem, Tokens
from think_tui.session.blocks import Toned
from think_tui.session.edits import EditDigest
from think_tui.session.projection import Session
from think_tui.session.records import INFERRED_IDS, DeadEnd, Note, Nudge, Thought
from think_tui.session.turns import Step, Struggle, added_up, changed_files
from think_tui.text.display import counted

Fate = Literal["made", "undone", "rewound", "refused", "failed", "unanswered"]


class LastRun(NamedTuple):
    """The last run of one check that gave a verdict."""

    step: Step
    runs: int
    edits_since: int


class FileHistory(NamedTuple):
    """One file's edits. `edits` are all that were asked for, in order, and `change` adds up those that were made."""

    change: FileChange
    edits: Sequence[Step]


@dataclass(frozen=True, slots=True)
class Outcome:
    """A conversation's summary. `checks` has the newest first.

    Rewound turns count only towards `files`, `dead_ends` and `seconds`, which leaves out the waits between turns.
    """

    prompts: Sequence[Thought]
    verdict: Sequence[Toned]
    checks: Sequence[LastRun]
    last_words: Thought | None
    files: Sequence[FileChange]
    struggles: Sequence[Struggle]
    dead_ends: Sequence[DeadEnd]
    nudges: Sequence[Nudge]
    notes: Sequence[Note]
    plan: Sequence[PlanItem]
    tokens: Tokens | None
    calls: int
    seconds: float


def outcome_of(session: Session) -> Outcome:
    story = session.story
    turns = [turn for turn in story.turns if not turn.is_rewound]
    steps = [step for turn in turns for step in turn.steps]
    checks = last_runs(steps)
    return Outcome(
        prompts=[turn.prompt for turn in turns if turn.prompt],
        verdict=verdict_of(steps),
        checks=checks,
        last_words=last_words([thought for turn in turns for thought in turn.thoughts]),
        files=changed_files(list(story.steps.values())),
        struggles=[struggle for turn in turns for struggle in turn.struggles],
        dead_ends=session.all(DeadEnd),
        nudges=session.all(Nudge),
        notes=session.all(Note),
        plan=story.plan,
        tokens=story.tokens,
        calls=len(story.steps),
        seconds=sum(turn.seconds for turn in story.turns),
    )


def last_words(thoughts: Sequence[Thought]) -> Thought | None:
    return next((each for each in reversed(thoughts) if each.kind == "said" and not each.agent), None)


def last_runs(steps: Sequence[Step]) -> list[LastRun]:
    found: dict[str, LastRun] = {}
    edits = 0
    for step in reversed(steps):
        edits += step.is_applied_edit
        if step.check in ("passed", "failed"):
            known = found.get(step.check_key, LastRun(step, 0, edits))
            found[step.check_key] = known._replace(runs=known.runs + 1)
    return list(found.values())


def latest_runs(steps: Sequence[Step]) -> list[LastRun]:
    """Return `last_runs`, followed by the checks that never gave a verdict."""
    runs = last_runs(steps)
    judged = {each.step.check_key for each in runs}
    unclear = {step.check_key: step for step in steps if step.check and step.check_key not in judged}
    return [*runs, *(LastRun(step, 0, 0) for step in reversed(unclear.values()))]


def verdict_of(steps: Sequence[Step]) -> list[Toned]:
    """What the checks among those steps show, and what they leave open. It never says that the work is right."""
    checks, edits = last_runs(steps), sum(step.is_applied_edit for step in steps)
    if not checks:
        told = "No check gave a clear result" if any(step.check for step in steps) else "No check was run"
        return [Toned(f"{told}, after {counted(edits, 'edit')}.", "doubt")] if edits else []
    last, *others = checks
    if last.step.check == "failed":
        verdict = [Toned("The last check failed.", "bad")]
    else:
        verdict = [
            Toned(
                "The last check passed" + ("." if last.edits_since or not edits else ", after the last edit."), "good"
            )
        ]
    if last.edits_since:
        verdict.append(Toned(f"{counted(last.edits_since, 'edit')} came after it, unchecked.", "doubt"))
    failed = [each for each in others if each.step.check == "failed"]
    if standing := sum(not each.edits_since for each in failed):
        verdict.append(Toned(f"{counted(standing, 'other check')} failed, with no edit since.", "bad"))
    if outdated := len(failed) - standing:
        verdict.append(Toned(f"{counted(outdated, 'check')} last failed, before later edits.", "doubt"))
    return verdict


def fate_of(edit: Step, path: str | None = None) -> Fate:
    """Return what became of an edit, or of its change to `path`: an undo may take back only some of its files."""
    is_undone = edit.undone_by is not None and (path is None or path in edit.undone_by.paths)
    match edit.call.state:
        case "refused" | "failed":
            return edit.call.state
        case "done":
            return "undone" if is_undone else "rewound" if edit.turn.is_rewound else "made"
        case _:
            return "unanswered"


def lifted_evidence(session: Session) -> set[int]:
    """The calls from which a dead end was inferred that has since been lifted."""
    ends = (session.remarks.get(INFERRED_IDS + key) for key in session.story.steps)
    return {each.evidence for each in ends if isinstance(each, DeadEnd) and each.lifted and each.evidence}


def kept_changes(session: Session, steps: Sequence[Step]) -> list[FileChange]:
    """As `changed_files`, less each change to a file that a later one among those steps took back whole."""
    kept: dict[tuple[Step, str], FileChange] = {}
    undoable: dict[frozenset[tuple[str, str, str]], list[tuple[Step, list[EditDigest]]]] = {}
    for step in (each for each in steps if each.is_applied_edit):
        inferred = session.remarks.get(INFERRED_IDS + step.call.id)
        is_no_undo = step.undoes is not None and inferred is not None and inferred.is_gone
        by_path: dict[str, list[EditDigest]] = {}
        for digest in step.edit_digests:
            by_path.setdefault(digest.path, []).append(digest)
        for change in changed_files([step]):
            edit_digests = by_path.get(change.path, [])
            earlier = undoable.get(frozenset((each.path, each.added, each.removed) for each in edit_digests))
            if earlier and not is_no_undo and all(map(EditDigest.is_undone_by, earlier[-1][1], edit_digests)):
                del kept[earlier.pop()[0], change.path]
                continue
            kept[step, change.path] = change
            if any(each.added != each.removed for each in edit_digests):
                key = frozenset((each.path, each.removed, each.added) for each in edit_digests)
                undoable.setdefault(key, []).append((step, edit_digests))
    return added_up(kept.values())


def file_histories(session: Session) -> list[FileHistory]:
    steps = [step for step in session.story.steps.values() if step.kind == "edit"]
    totals = {change.path: change for change in changed_files(steps)}
    edits: dict[str, list[Step]] = {}
    for step in steps:
        for path in dict.fromkeys(change.path for change in step.files):
            edits.setdefault(path, []).append(step)
    return [FileHistory(totals.get(path, FileChange(path, 0, 0)), each) for path, each in edits.items()]
