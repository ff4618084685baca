"""Mapping the tree's rows to the targets that marks are stored under, and back."""

from collections import defaultdict

from think_tui.session.activity import ToolCall
from think_tui.session.annotations import record_of
from think_tui.session.marks import Mark, MarkKind, Target
from think_tui.session.projection import Session
from think_tui.session.receipts import stopped_calls
from think_tui.session.records import Branch, Thought
from think_tui.session.turns import Struggle
from think_tui.ui.state.conversation_outline import AnyOutline, ConversationOutline
from think_tui.ui.state.items import ForkLink, Item, Lookups
from think_tui.ui.state.outline import Row


def targets_of(session: Session, item: Item) -> list[Target]:
    """The targets under which a mark of that row may be stored.

    A new mark takes the first. The others are what the row may have been when it was marked, since rows merge.
    """
    if isinstance(item, Thought):
        return [Target("thought", item.id)]
    if isinstance(item, Branch):
        return [Target("branch", each) for each in item.thoughts[:1] if item.name is not None]
    if isinstance(item, Struggle):
        return [Target("struggle", each.call.id) for each in item.checks]
    if isinstance(item, Lookups):
        return [Target("reads", each.call.id) for each in item.steps]
    if isinstance(item, ForkLink):
        return []
    stop = stopped_calls(session).get(item.id) if isinstance(item, ToolCall) else None
    return [Target("remark", each.id) for each in (item, stop) if each]


def mark_on(session: Session, item: Item) -> Mark | None:
    return next(filter(None, map(session.marks.get, targets_of(session, item))), None) if session.marks else None


def sessions_in(outline: AnyOutline) -> list[Session]:
    return [outline.session, *(outline.linked.found if isinstance(outline, ConversationOutline) else ())]


def row_at(outline: AnyOutline, session_id: str, target: Target) -> Row | None:
    session = next((each for each in sessions_in(outline) if each.id == session_id), None)
    if session is None or (record := record_of(session, target)) is None:
        return None
    row = outline.row_of(record)
    if isinstance(record, Thought):
        return (target.row == "branch" and outline.row_of(session.branches[record.branch])) or row
    if row is None:
        calls = (call for call, stop in stopped_calls(session).items() if stop.id == record.id)
        return next((outline.row_of(session.remarks[each]) for each in calls), None)
    if target.row == "reads" and row.within and isinstance(row.within[-1], Lookups):
        return outline.row_of(row.within[-1])
    if target.row == "struggle" and (step := session.story.steps.get(record.id)) and step.struggle:
        return outline.row_of(step.struggle) or row
    return row


class MarkedRows:
    """An outline's marks: `on` has them by row, and `inside` by each item that can be folded over them."""

    def __init__(self, outline: AnyOutline) -> None:
        self.on: dict[Item, tuple[Session, Mark]] = {}
        self.inside: dict[Item, list[MarkKind]] = defaultdict(list)
        for session in sessions_in(outline):
            for mark in session.marks.values():
                if row := row_at(outline, session.id, mark.target):
                    self.on[row.item] = session, mark
                    for holder in row.within:
                        self.inside[holder].append(mark.kind)
