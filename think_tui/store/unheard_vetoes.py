"""The last veto that each agent was sent. Calls that its model issued before reading it are refused too."""

import time
from typing import NamedTuple

from think_tui.store.database import Database


class UnheardVeto(NamedTuple):
    """A veto that was sent during the model's `response`. It `is_answered` once the model has gone on."""

    at: float
    response: str | None
    is_answered: bool
    note_session: str
    note: int


def put(db: Database, session: str, agent: str | None, response: str | None, note_session: str, note: int) -> None:
    row = (session, agent or "", time.time(), response, note_session, note)
    db.run("INSERT OR REPLACE INTO unheard_vetoes VALUES (?, ?, ?, ?, 0, ?, ?)", row)


def find(db: Database, session: str, agent: str | None) -> UnheardVeto | None:
    sql = f"SELECT {', '.join(UnheardVeto._fields)} FROM unheard_vetoes WHERE session = ? AND agent = ?"
    return next(map(UnheardVeto._make, db.run(sql, (session, agent or ""))), None)


def set_answered(db: Database, session: str, agent: str | None) -> None:
    db.run("UPDATE unheard_vetoes SET is_answered = 1 WHERE session = ? AND agent = ?", (session, agent or ""))
