"""How far each conversation had got when the person last looked at it."""

from typing import NamedTuple

from think_tui.store.database import Database


class LastSeen(NamedTuple):
    """The ids of the newest thought and remark."""

    thought: int
    remark: int


def find(db: Database, session: str) -> LastSeen | None:
    return next(
        map(LastSeen._make, db.run("SELECT thought, remark FROM last_seen WHERE session = ?", (session,))), None
    )


def put(db: Database, session: str, seen: LastSeen) -> None:
    with db.transaction():
        sql = "INSERT OR REPLACE INTO last_seen SELECT id, ?, ? FROM sessions WHERE id = ? AND NOT deleted"
        db.run(sql, (*seen, session))
