"""The dead ends that follow from a conversation's story: edits that were refused or undone, and rewound turns."""

from collections.abc import Iterable, Sequence

from think_tui.session.activity import Notice
from think_tui.session.facts import NO_JUDGEMENT, CallStopped, Rewound
from think_tui.session.records import INFERRED_IDS, Branch, DeadEnd, DeadEndSource, Thought
from think_tui.session.turns import Step


def was_judged(edit: Step, stops: Iterable[CallStopped]) -> bool:
    """Return whether a refusal was the person's verdict on the edit.

    A veto has a dead end of its own, and a hold that ran out says nothing of the edit.
    """
    return not any(
        (stop.call_id and stop.call_id == edit.call_id) or stop.reason[:200] == (edit.refusal or "")[:200]
        for stop in stops
        if stop.cause in NO_JUDGEMENT
    )


def refusal_reason(edit: Step) -> str:
    files = ", ".join(each.rpartition("/")[2] for each in edit.paths[:3]) or "a file"
    return f"You refused the edit of {files}: {edit.refusal}"


def of_edit(
    edit: Step, evidence: Step, thought: Thought | None, siblings: Sequence[Step], source: DeadEndSource, reason: str
) -> DeadEnd:
    """Return the dead end of an edit, which the call `evidence` refused or undid.

    It covers the edit's `thought` too, unless that is the person's prompt or one of its other calls still stands.
    """
    earlier = (each for each in siblings if each.call.id < evidence.call.id)
    is_alone = not any(each.is_applied_edit and not each.undone_by for each in earlier)
    covered = [thought.id] if thought and thought.kind != "prompt" and is_alone else []
    return _inferred(evidence.call.id, edit.call.on, evidence.call.at, covered, source, reason)


def of_rewind(notice: Notice, thoughts: Sequence[Thought]) -> DeadEnd:
    covered, reason = [each.id for each in thoughts], "You rewound the conversation to before this."
    return _inferred(notice.id, covered[-1], notice.at, covered, "rewind", reason)


def of_files_put_back(notice: Notice, rewound: Rewound, thoughts: dict[int, Thought]) -> DeadEnd:
    covered, reason = (
        [each for each in rewound.thoughts if each in thoughts],
        f"You rewound the files to {rewound.point}.",
    )
    return _inferred(notice.id, notice.on, notice.at, covered, "rewind", reason)


def _inferred(
    evidence: int, on: int | None, at: float, covered: list[int], source: DeadEndSource, reason: str
) -> DeadEnd:
    dead_end = DeadEnd(on=on, at=at, thoughts=covered, reason=reason, source=source, evidence=evidence)
    dead_end.id, dead_end.after = INFERRED_IDS + evidence, on or 0
    return dead_end


def move_off_the_trunk(
    rewound: Sequence[Thought], branches: dict[str | None, Branch], thoughts: dict[int, Thought]
) -> None:
    """Make a side branch of the rewound thoughts, so that the live line stays the trunk."""
    moved = [each for each in rewound if each.branch is None]
    if not moved:
        return
    main, fork = branches[None], rewound[0].parent
    ids = {each.id for each in moved}
    name = f"rewound from {rewound[0].number}"
    branches[name] = Branch(name, fork, [each.id for each in moved])
    for thought in moved:
        thought.branch = name
    main.thoughts = [each for each in main.thoughts if each not in ids] or ([fork] if fork else [])
    for later in map(thoughts.get, main.thoughts):
        if later and later.parent in ids:
            later.parent = fork
