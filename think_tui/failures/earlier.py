"""Where the error of a failed call has come up before, in the project's other conversations."""

import json
from typing import NamedTuple

from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.session.step_rows import error_row_of
from think_tui.store import places, steps
from think_tui.store.database import Database
from think_tui.text.secrets import mask


class EarlierError(NamedTuple):
    """The error came up in that many `conversations`. `call` is the last that was mended, or else the last.

    `worked` is the command that mended it, if one did.
    """

    conversations: int
    session: str
    title: str
    call: int
    at: float
    worked: str


class _Sighting(NamedTuple):
    """The last call of one session that had the error."""

    session: str
    title: str
    call: int
    at: float
    directory: str
    conversation: str


def before(db: Database, session: Session, call: ToolCall) -> EarlierError | None:
    """Return where that call's error came up earlier, or None."""
    own = steps.find(db, error_row_of(call))
    if not (own and own.kind == "error" and own.signature and session.directory):
        return None
    sql = """SELECT session, title, remark, max(at), directory, conversation FROM steps INDEXED BY steps_of_errors
        CROSS JOIN sessions ON sessions.id = session WHERE kind = 'error' AND signature = ? AND at < ?
        AND conversation != ? AND directory IS NOT NULL AND hidden_by IS NULL GROUP BY session ORDER BY max(at) DESC"""
    everywhere = list(map(_Sighting._make, db.run(sql, (own.signature, own.at, session.conversation))))
    project = places.of(db, session.directory).project
    inside = {each for each in {seen.directory for seen in everywhere} if places.of(db, each).project == project}
    if not (found := {seen.session: seen for seen in everywhere if seen.directory in inside}):
        return None
    sql = """SELECT session, remark, at, subject FROM steps INDEXED BY steps_of_remedies
        WHERE kind = 'remedy' AND signature = ? AND at < ? ORDER BY at DESC"""
    count = len({seen.conversation for seen in found.values()})
    for other, failed, at, texts in db.run(sql, (own.signature, own.at)):
        if other in found:
            _, _, worked, first = json.loads(texts)
            return EarlierError(count, other, mask(found[other].title)[0], failed, at, mask(first or worked)[0])
    last = next(iter(found.values()))
    return EarlierError(count, last.session, mask(last.title)[0], last.call, last.at, "")
