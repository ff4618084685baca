"""The queue of the coach's messages to a model, such as a hidden failure. The agent's next hook delivers them."""

import time

from think_tui.store.database import Database

# Older advice is not delivered, as the work has moved on.
FRESH_SECONDS = 120


def put(db: Database, session: str, agent: str | None, text: str) -> None:
    db.run("INSERT INTO advice VALUES (?, ?, ?, ?)", (session, agent, time.time(), text))


def waiting_for(db: Database, session: str, agent: str | None) -> list[str]:
    sql = "SELECT text FROM advice WHERE session = ? AND agent IS ? AND at > ? ORDER BY rowid"
    return [text for (text,) in db.run(sql, (session, agent, time.time() - FRESH_SECONDS))]


def clear(db: Database, session: str, agent: str | None) -> None:
    db.run("DELETE FROM advice WHERE session = ? AND agent IS ?", (session, agent))
