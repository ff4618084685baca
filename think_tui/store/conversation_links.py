"""Which client conversation, and which agent in it, each session belongs to."""

from pathlib import Path
from typing import NamedTuple

from think_tui.store.database import Database


class Link(NamedTuple):
    """A link is not `certain` when it may have come from a subagent on the conversation's connection."""

    session: str
    conversation: str
    agent: str | None
    certain: bool


def source_of(conversation: str) -> str:
    return f"conversation:{conversation}"


def session_of(db: Database, conversation: str) -> str | None:
    """The session that shows that conversation."""
    sql = "SELECT id FROM sessions WHERE source = ? AND NOT deleted AND hidden_by IS NULL"
    session: str | None = db.value(sql, (source_of(conversation),))
    return session


def put(db: Database, link: Link) -> None:
    db.run("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?)", link)


def find(db: Database, session: str) -> Link | None:
    return next(map(Link._make, db.run("SELECT * FROM links WHERE session = ?", (session,))), None)


def of_conversation(db: Database, conversation: str) -> list[Link]:
    return [Link._make(row) for row in db.run("SELECT * FROM links WHERE conversation = ?", (conversation,))]


def hook_marker(home: Path, client: str) -> Path:
    """A file that exists while that client is known to run our hook."""
    return home / f"hook-{client}"
