"""Recording that the gate refused a call. It needs no projection, so that a hook holds the lock briefly."""

import time
from dataclasses import replace

from think_tui.session.activity import Notice
from think_tui.session.codec import REMARK_KINDS
from think_tui.session.facts import CallStopped
from think_tui.store import events
from think_tui.store.database import Database

_HIGHEST = "SELECT coalesce(max(json_extract(fields, '$.id')), 0) FROM events WHERE session = ? AND"


def record(db: Database, session: str, agent: str | None, text: str, stopped: CallStopped) -> None:
    """Append a notice with `text`, and the stop that it tells of. Call inside a transaction."""
    if not db.value("SELECT 1 FROM sessions WHERE id = ? AND NOT deleted", (session,)):
        return
    remark = db.value(f"{_HIGHEST} kind IN ({', '.join('?' * len(REMARK_KINDS))})", (session, *REMARK_KINDS)) + 1
    last = db.value(f"{_HIGHEST} kind = 'thought'", (session,))
    own = db.value(f"{_HIGHEST} kind = 'thought' AND json_extract(fields, '$.agent') IS ?", (session, agent))
    now = time.time()
    events.append(db, session, Notice(id=remark, on=own or last or None, after=last, at=now, text=text), now)
    events.append(db, session, replace(stopped, id=remark), now)
    # Only the projection can tell whether its row is this notice or the call in the log.
    db.run("UPDATE sessions SET gaps = gaps + 1 WHERE id = ?", (session,))
