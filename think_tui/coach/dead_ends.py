"""What a dead end covers, and which of its thoughts state its idea."""

from collections.abc import Sequence

from think_tui.coach.phrases import DISMISSAL, PROPOSAL, RESULT
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, DeadEndSource, Thought
from think_tui.session.turns import Struggle
from think_tui.text.similarity import gist
from think_tui.text.words import fold, terms

_IDEA_CHARS = 1200
_MOST_IDEAS = 4


def line_up_to(session: Session, thought: Thought) -> list[int]:
    """Return the thoughts that `deadEnd` gives up: the side branch so far, or on the main line the thought alone."""
    if thought.branch is None:
        return [thought.id]
    return [each for each in session.branches[thought.branch].thoughts if each not in session.dead]


def line_from(session: Session, thought: Thought) -> list[int]:
    """Return the thoughts that a veto covers: `thought`, and those after it on its branch.

    In a conversation that ends with its struggle or turn, and leaves out the person's own prompt.
    """
    if not session.conversation:
        return [each for each in session.branches[thought.branch].thoughts if each >= thought.id]
    turn, struggle = session.story.turn_of(thought.id), struggle_around(session, thought)
    onward = turn.thoughts[turn.thoughts.index(thought) :]
    line = [each.id for each in onward if each.branch == thought.branch and each is not turn.prompt]
    return (line[: line.index(struggle.checks[-1].call.anchor) + 1] if struggle else line) or [thought.id]


def struggle_around(session: Session, thought: Thought) -> Struggle | None:
    """Return the struggle on its branch that a thought lies in. Of several, it is the first to end."""
    turn = session.story.turn_of(thought.id)
    place = {each.id: at for at, each in enumerate(turn.thoughts) if each.branch == thought.branch}
    spans = ((each, each.checks[0].call.anchor, each.checks[-1].call.anchor) for each in turn.struggles)
    around = {
        each: place[last]
        for each, first, last in spans
        if first in place and last in place and place[first] < place[thought.id] <= place[last]
    }
    return min(around, key=around.__getitem__, default=None)


def covering(session: Session, thought_ids: Sequence[int], reason: str, source: DeadEndSource) -> DeadEnd:
    thoughts = [session.thoughts[each] for each in thought_ids if each in session.thoughts]
    return DeadEnd(
        on=thought_ids[0] if source == "veto" else thought_ids[-1],
        thoughts=list(thought_ids),
        reason=reason,
        source=source,
        ideas=[each.text[:_IDEA_CHARS] for each in _proposals(session, thoughts, reason)],
    )


def _proposals(session: Session, thoughts: list[Thought], reason: str) -> list[Thought]:
    """The thoughts that state the idea. Those that report its failure are evidence, which may be cited again."""

    def reports_failure(thought: Thought) -> bool:
        own = gist(thought.text).terms
        return bool(DISMISSAL.search(fold(thought.text[:_IDEA_CHARS]))) or 2 * len(own & terms(reason)) > len(own)

    if not thoughts:
        return []
    first = thoughts[0]
    if first.branch is not None:
        return [first, *(each for each in thoughts[1:_MOST_IDEAS] if not reports_failure(each))]
    parent = session.thoughts.get(first.parent or 0)
    if not (parent and parent.parent):
        return [first]
    is_about_parent = reports_failure(first) and gist(parent.text).terms & gist(first.text).terms
    return [first, parent] if is_about_parent or _only_gives_a_result(fold(first.text[:_IDEA_CHARS])) else [first]


def _only_gives_a_result(text: str) -> bool:
    return bool(RESULT.search(text)) and not PROPOSAL.search(text)
