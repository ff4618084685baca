"""Bare facts from the coach that wait for a hook to tell them to the model."""

import time

from think_tui.store.database import Database

# What is older than this is about work that has moved on.
FRESH_SECONDS = 120


def put(db: Database, session: str, agent: str | None, text: str) -> None:
    db.run("INSERT INTO advice VALUES (?, ?, ?, ?)", (session, agent, time.time(), text))


def waiting_for(db: Database, session: str, agent: str | None) -> list[str]:
    sql = "SELECT text FROM advice WHERE session = ? AND agent IS ? AND at > ? ORDER BY rowid"
    return [text for (text,) in db.run(sql, (session, agent, time.time() - FRESH_SECONDS))]


def clear(db: Database, session: str, agent: str | None) -> None:
    db.run("DELETE FROM advice WHERE session = ? AND agent IS ?", (session, agent))
