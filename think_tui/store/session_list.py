"""One row per session, kept beside the log so that listing sessions reads no events."""

import json
import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from think_tui.session.answer import BriefAnswer, stored_answer
from think_tui.session.events import Opened, Revealed
from think_tui.session.projection import Session
from think_tui.session.records import SessionState, Status, status_of
from think_tui.session.step_rows import RULES_VERSION
from think_tui.store import events, places
from think_tui.store.conversation_links import BARE, EMPTY, source_of
from think_tui.store.database import Database

_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


class Owner(NamedTuple):
    process: str
    caller: str


class Listing(NamedTuple):
    id: str
    title: str
    client: str
    directory: str | None
    state: SessionState
    created: float
    updated: float
    thoughts: int
    asking: int
    looping: int
    conversation: str | None
    process: str | None
    caller: str | None
    # The session that it is a fork of, and the point in that.
    parent: str | None
    parent_point: str | None
    stored_answer: str
    # Bare: a conversation known only by its hook, with no thought or call. Empty: with no note or notice either.
    is_bare: bool
    is_empty: bool

    def status(self, now: float) -> Status:
        return status_of(self.state, self.updated, now)

    @property
    def answer(self) -> BriefAnswer:
        return BriefAnswer.from_stored(self.stored_answer)


_ENDED_EMPTY = f"({EMPTY} AND id IN (SELECT session FROM agents WHERE agents.state IN ('cleared', 'ended')))"
_ACTIVE = "max(updated, coalesce((SELECT max(agents.updated) FROM agents WHERE agents.session = id), 0))"
_SHOWN = "hidden_by IS NULL AND NOT deleted"
_VISIBLE = f"SELECT {', '.join(Listing._fields[:-3])}, answer, {BARE}, {EMPTY} FROM sessions WHERE {_SHOWN}"
# An imported recording is stamped with the time of its import, but no agent is there to steer.
_OF_AN_AGENT = "(source IS NULL OR source NOT LIKE 'recording:%')"


def _select(db: Database, condition: str, parameters: Sequence[Any] = (), most: int = -1) -> list[Listing]:
    rows = db.run(f"{_VISIBLE} AND {condition} ORDER BY updated DESC, rowid DESC LIMIT ?", (*parameters, most))
    return [_titled(each) if each.is_bare else each for each in map(Listing._make, rows)]


def _titled(bare: Listing) -> Listing:
    """Return the listing, titled by client and folder if the conversation is known only by its hook."""
    if bare.title not in ("", "Untitled"):
        return bare
    folder = os.path.basename((bare.directory or "").rstrip("/"))
    return bare._replace(title=f"{bare.client} in {folder}" if folder else bare.client)


def newest_first(db: Database, most: int = -1) -> list[Listing]:
    return _select(db, "1", most=most)


def last_written_by_an_agent(db: Database) -> list[Listing]:
    return _select(db, f"{_OF_AN_AGENT} AND NOT {BARE}", most=1)


def by_activity(db: Database) -> list[tuple[str, str | None]]:
    """Return the id and directory of each agent's session, ordered by its last row or hook, newest first."""
    condition = f"{_SHOWN} AND {_OF_AN_AGENT} AND NOT {_ENDED_EMPTY}"
    return db.run(f"SELECT id, directory FROM sessions WHERE {condition} ORDER BY {_ACTIVE} DESC, rowid DESC")


def active_since(db: Database, since: float, also: Sequence[str] = ()) -> list[Listing]:
    """The sessions that agents wrote, or whose hooks ran, since then. An imported export has no agent."""
    is_live = """(source LIKE 'conversation:%' OR (source IS NULL AND caller IS NOT NULL)
        OR id IN (SELECT session FROM agents))"""
    return _select(db, f"{is_live} AND ({_ACTIVE} > ? OR id IN ({', '.join('?' * len(also))}))", (since, *also))


def last_written_of_agent(db: Database, session: str) -> str:
    """Of a conversation and its main agent's thinking sessions, the one with the newest rows."""
    condition = f"""NOT {BARE} AND id IN (SELECT ? UNION SELECT session FROM links WHERE certain AND agent IS NULL
        AND conversation = (SELECT conversation FROM sessions WHERE id = ?))"""
    return next((each.id for each in _select(db, condition, (session, session), most=1)), session)


def find(db: Database, session: str) -> Listing | None:
    return next(iter(_select(db, "id = ?", (session,))), None)


def exists(db: Database, session: str) -> bool:
    """Whether the store has that session, if only as an import that is still hidden."""
    return bool(db.value("SELECT NOT deleted FROM sessions WHERE id = ?", (session,)))


def is_deleted(db: Database, session: str) -> bool:
    return bool(db.value("SELECT deleted FROM sessions WHERE id = ?", (session,)))


def starting_with(db: Database, prefix: str) -> list[Listing]:
    return _select(db, "substr(id, 1, ?) = ?", (len(prefix), prefix))


def asking(db: Database) -> list[Listing]:
    return _select(db, "asking")


def from_source(db: Database, source: str) -> list[Listing]:
    return _select(db, "source = ?", (source,))


def open_in(db: Database, client: str, directory: str | None, thread: str | None, since: float) -> list[Listing]:
    condition = "client = ? AND directory IS ? AND thread IS ? AND state = 'open' AND updated > ? AND source IS NULL"
    return _select(db, condition, (client, directory, thread, since), most=20)


def of_thread(db: Database, client: str, thread: str | None) -> list[str]:
    """The sessions that a caller with no directory started under that thread's name."""
    sql = "SELECT id FROM sessions WHERE client = ? AND directory IS NULL AND thread = ?"
    return [session for (session,) in db.run(sql, (client, thread))]


def of_project(db: Database, directory: str) -> list[str]:
    """Return the sessions of the project that a directory lies in."""
    project = places.of(db, directory).project
    rows = db.run("SELECT directory, json_group_array(id) FROM sessions WHERE directory IS NOT NULL GROUP BY directory")
    return [each for place, ids in rows if places.of(db, place).project == project for each in json.loads(ids)]


def conversations(db: Database, directory: str | None) -> dict[str, str]:
    """Return the client of each conversation of that directory's project or, with None, of any, by its session's id.

    A conversation that is also there as an imported export has one entry.
    """
    sql = f"""SELECT conversation, id, client FROM sessions WHERE {_SHOWN} AND conversation IS NOT NULL
        ORDER BY updated, source IS 'conversation:' || conversation"""
    clients = dict({conversation: (session, client) for conversation, session, client in db.run(sql)}.values())
    return (
        clients if directory is None else {each: clients[each] for each in of_project(db, directory) if each in clients}
    )


def was_deleted(db: Database, source: str) -> bool:
    return bool(db.value("SELECT min(deleted) FROM sessions WHERE source = ?", (source,)))


def is_taken(db: Database, session: str) -> bool:
    return db.value("SELECT 1 FROM sessions WHERE id = ?", (session,)) is not None


def unused_id(db: Database) -> str:
    while True:
        # A leading letter keeps a model from sending the id back as a number.
        first, *rest = os.urandom(6)
        session = _ID_LETTERS[first % 23] + "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in rest)
        if not is_taken(db, session):
            return session


def insert(
    db: Database, session: str, opened: Opened, thread: str | None, source: str | None, hidden_by: str | None
) -> None:
    db.run(
        """INSERT INTO sessions (id, client, directory, conversation, thread, source, hidden_by, rules)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        (session, opened.client, opened.directory, opened.conversation, thread, source, hidden_by, RULES_VERSION),
    )
    if opened.directory:
        places.remember(db, opened.directory)


def refresh(db: Database, session: Session, owner: Owner | None) -> None:
    """Update the session's listing from its projection."""
    figures = (session.created, session.updated, session.own_steps, session.question is not None, session.looping)
    parent = (session.fork.session, session.fork.point) if session.fork else (None, None)
    db.run(
        """UPDATE sessions SET title = ?, state = ?, created = ?, updated = ?, thoughts = ?, asking = ?, looping = ?,
        parent = ?, parent_point = ?, process = coalesce(?, process), caller = coalesce(?, caller), answer = ?
        WHERE id = ?""",
        (session.title, session.state, *figures, *parent, *(owner or (None, None)), stored_answer(session), session.id),
    )


def set_directory(db: Database, session: str, directory: str) -> None:
    db.run("UPDATE sessions SET directory = ? WHERE id = ?", (directory, session))
    places.remember(db, directory)


def answer_of(db: Database, session: str) -> BriefAnswer:
    return BriefAnswer.from_stored(db.value("SELECT answer FROM sessions WHERE id = ?", (session,)))


def note_gaps(db: Database, session: str) -> None:
    """Mark the session's rows of `steps` as incomplete, so that they are rebuilt before the next search."""
    db.run("UPDATE sessions SET gaps = gaps + 1 WHERE id = ?", (session,))


def caller_of(db: Database, session: str) -> str | None:
    caller: str | None = db.value("SELECT caller FROM sessions WHERE id = ?", (session,))
    return caller


def clear_process(db: Database, caller: str) -> None:
    db.run("UPDATE sessions SET process = NULL WHERE caller = ?", (caller,))


def set_source(db: Database, session: str, source: str | None) -> None:
    db.run("UPDATE sessions SET source = ? WHERE id = ?", (source, session))


def mark_deleted(db: Database, session: str) -> None:
    db.run(
        """UPDATE sessions SET deleted = 1, title = '', client = '', directory = NULL, thread = NULL, caller = NULL,
        asking = 0, parent = NULL, parent_point = NULL, answer = '' WHERE id = ?""",
        (session,),
    )


def reveal(db: Database, session: str) -> None:
    """Show a session that an import kept hidden. The event tells open UIs to read it."""
    db.run("UPDATE sessions SET hidden_by = NULL WHERE id = ?", (session,))
    events.append(db, session, Revealed(), time.time())


def hidden(db: Database) -> list[tuple[str, str]]:
    """Sessions of imports that have not ended, each with the process that is writing it."""
    return db.run("SELECT id, hidden_by FROM sessions WHERE hidden_by IS NOT NULL AND NOT deleted ORDER BY rowid")


def claim_conversation(db: Database, conversation: str, importer: str | None = None) -> str | None:
    """The conversation's one session, if it has any. Call inside a transaction.

    One that an import keeps hidden is revealed, unless the caller is that import. So the person sees whatever steering
    binds to, and an import that was killed cannot take it away again.
    """
    sql = """SELECT id, hidden_by FROM sessions WHERE source = ? AND NOT deleted
        ORDER BY hidden_by IS NOT NULL, rowid LIMIT 1"""
    for session, hidden_by in db.run(sql, (source_of(conversation),)):
        if hidden_by not in (None, importer):
            reveal(db, session)
        return str(session)
    return None


def is_hidden(db: Database, session: str) -> bool:
    return bool(db.value("SELECT hidden_by FROM sessions WHERE id = ? AND NOT deleted", (session,)))
