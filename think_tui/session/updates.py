"""What an update does to the remark that it names."""

from typing import assert_never

from think_tui.session import events as e
from think_tui.session.activity import Notice
from think_tui.session.records import DeadEnd, Note, Question, Remark


def apply_update(remark: Remark, update: e.Update) -> bool:
    """Change the remark. Returns False, and changes nothing, if the update is for another kind."""
    match update:
        case e.NoteEdited() if isinstance(remark, Note):
            remark.text, remark.state = update.text, update.state
            remark.delivered_at = remark.delivered_with = None
        case e.NoteDelivered() if isinstance(remark, Note):
            remark.state = "delivered"
            remark.delivered_at, remark.delivered_with = update.delivered_at, update.delivered_with
        case e.NoteWithdrawn() if isinstance(remark, Note):
            remark.state = "withdrawn"
        case e.DeadEndReworded() if isinstance(remark, DeadEnd):
            remark.reason = update.reason
        case e.DeadEndLifted() if isinstance(remark, DeadEnd):
            remark.lifted = True
        case e.QuestionClosed() if isinstance(remark, Question):
            remark.state = update.state
        case e.NoticeReworded() if isinstance(remark, Notice):
            remark.text, remark.count = update.text, update.count
        case e.NoteEdited() | e.NoteDelivered() | e.NoteWithdrawn() | e.QuestionClosed():
            return False
        case e.DeadEndReworded() | e.DeadEndLifted() | e.NoticeReworded():
            return False
        case _:
            assert_never(update)
    return True
