"""Which client conversation, and which agent in it, each session belongs to."""

from typing import NamedTuple

from think_tui.store.database import Database

# A session that began later than this after its conversation's last row is not shown in it.
LINK_LAG_SECONDS = 60
_NO_EVENT = """(sessions.conversation IS NOT NULL AND NOT sessions.thoughts
    AND NOT EXISTS (SELECT 1 FROM events WHERE events.session = sessions.id AND kind IN ({})))"""
# Conditions on a row of `sessions`: see `Listing`.
BARE = _NO_EVENT.format("'thought', 'call_started'")
EMPTY = _NO_EVENT.format("'thought', 'call_started', 'notice', 'note'")
_STEERED_COPIES = "sessions WHERE id IN (SELECT session FROM holds UNION ALL SELECT session FROM mailbox)"


class Link(NamedTuple):
    """A session's conversation and agent. Not `certain` if a subagent on the same connection may have written it."""

    session: str
    conversation: str
    agent: str | None
    certain: bool


def source_of(conversation: str) -> str:
    return f"conversation:{conversation}"


def session_of(db: Database, conversation: str) -> str | None:
    """Return the id of the session that holds the conversation's log."""
    sql = "SELECT id FROM sessions WHERE source = ? AND NOT deleted AND hidden_by IS NULL"
    session: str | None = db.value(sql, (source_of(conversation),))
    return session


def put(db: Database, link: Link) -> None:
    db.run("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?)", link)


def find(db: Database, session: str) -> Link | None:
    return next(map(Link._make, db.run("SELECT * FROM links WHERE session = ?", (session,))), None)


def of_conversation(db: Database, conversation: str) -> list[Link]:
    return [Link._make(row) for row in db.run("SELECT * FROM links WHERE conversation = ?", (conversation,))]


def every(db: Database) -> list[Link]:
    return [Link._make(row) for row in db.run("SELECT * FROM links")]


def of_one_agent(db: Database, session: str) -> set[str]:
    """Return the session, its conversation and, for a conversation, its thinking sessions and `steered_copies`."""
    sql = f"""SELECT links.session FROM links
        JOIN sessions ON sessions.conversation = links.conversation WHERE id = ?1
        UNION SELECT id FROM links JOIN sessions ON source = 'conversation:' || links.conversation WHERE session = ?1
        UNION SELECT session FROM agents JOIN sessions USING (conversation) WHERE id = ?1
        UNION SELECT id FROM {_STEERED_COPIES} AND conversation = (SELECT conversation FROM sessions WHERE id = ?1)"""
    return {session, *(each for (each,) in db.run(sql, (session,)))}


def steered_copies(db: Database, conversation: str) -> list[str]:
    """Return the conversation's sessions that have a hold or a queued note. It has several if it was also imported."""
    return [each for (each,) in db.run(f"SELECT id FROM {_STEERED_COPIES} AND conversation = ?", (conversation,))]
