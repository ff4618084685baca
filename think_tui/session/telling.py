"""Applying a log's facts to a session: its story, and the dead ends that follow from the story."""

from typing import TYPE_CHECKING, assert_never

from think_tui.session.facts import (
    CallAnswered,
    CallAsked,
    CallStopped,
    Described,
    Fact,
    NoticeMarked,
    PlanSet,
    TokensUsed,
)
from think_tui.session.records import INFERRED_IDS, Branch, DeadEnd, DeadEndSource, Thought
from think_tui.session.turns import Step

if TYPE_CHECKING:
    from think_tui.session.projection import Session


def apply_fact(session: "Session", fact: Fact, seq: int) -> None:
    story = session.story
    match fact:
        case CallAsked():
            story.take_call(fact, seq)
        case CallAnswered():
            if step := story.take_answer(fact, seq):
                _judge_edit(session, step)
        case NoticeMarked():
            story.markers[fact.id] = fact.kind
            if (notice := session.remarks.get(fact.id)) is not None:
                story.changed.append(story.turn_of(notice.anchor))
                if fact.first:
                    story.rewinds[fact.id] = fact.first
                    _hang_aside(session, story.rewind(fact.first, notice.anchor), fact.id)
        case CallStopped():
            story.stops[fact.id] = fact
            story.changed.append(story.turn_of(session.last_id))
        case PlanSet():
            story.take_plan(fact)
        case TokensUsed():
            story.take_tokens(fact)
        case Described():
            story.title, story.git_branch = fact.title or story.title, fact.git_branch or story.git_branch
            session.directory = story.directory = session.directory or fact.directory
        case _:
            assert_never(fact)


def _judge_edit(session: "Session", step: Step) -> None:
    if step.kind == "edit" and step.refusal:
        if _was_not_judged(session, step):
            return
        files = ", ".join(each.rpartition("/")[2] for each in step.paths[:3]) or "a file"
        _give_up(session, step, step, "refusal", f"You refused the edit of {files}: {step.refusal}")
        return
    if (found := session.story.find_undone(step)) is None:
        return
    earlier, path = found
    if original := earlier.undoes:
        # What is taken out and put back was not given up: work is split into commits so.
        earlier.undoes = original.undone_by = None
        session.story.changed += [earlier.turn, original.turn]
        session.lift(INFERRED_IDS + earlier.call.id)
    else:
        step.undoes, earlier.undone_by = earlier, step
        _give_up(session, earlier, step, "undo", f"The edit of {path} was taken out again.")


def _was_not_judged(session: "Session", step: Step) -> bool:
    """A veto has its own dead end, and a hold that ran out says nothing of the edit."""
    stops = (each for each in session.story.stops.values() if each.cause in ("veto", "timeout"))
    return any(
        (each.call_id and each.call_id == step.call_id) or each.reason[:200] == (step.refusal or "")[:200]
        for each in stops
    )


def _give_up(session: "Session", edit: Step, evidence: Step, source: DeadEndSource, reason: str) -> None:
    """The thought behind the edit goes with it, unless it is the user's or led to other edits too."""
    thought = session.thoughts.get(edit.call.anchor)
    beside = (session.story.steps.get(each.id) for each in session.remarks_on(edit.call.anchor))
    is_alone = not any(
        each
        and each is not evidence
        and each.is_applied_edit
        and not each.undone_by
        and each.call.id < evidence.call.id
        for each in beside
    )
    covered = [thought.id] if thought and thought.kind != "prompt" and is_alone else []
    call = evidence.call
    session.infer(
        DeadEnd(on=edit.call.on, at=call.at, thoughts=covered, reason=reason, source=source, evidence=call.id)
    )


def _hang_aside(session: "Session", thoughts: list[Thought], notice: int) -> None:
    """Rewound turns become a dead branch, so that the live line stays the trunk."""
    if not thoughts:
        return
    main, fork = session.branches[None], thoughts[0].parent
    if moved := [each for each in thoughts if each.branch is None]:
        ids = {each.id for each in moved}
        name = f"rewound from {thoughts[0].number}"
        session.branches[name] = Branch(name, fork, [each.id for each in moved])
        for thought in moved:
            thought.branch = name
        main.thoughts = [each for each in main.thoughts if each not in ids] or ([fork] if fork else [])
        for later in map(session.thoughts.get, main.thoughts):
            if later and later.parent in ids:
                later.parent = fork
    covered, reason = [each.id for each in thoughts], "You rewound the conversation to before this."
    at = session.remarks[notice].at
    session.infer(DeadEnd(on=covered[-1], at=at, thoughts=covered, reason=reason, source="rewind", evidence=notice))
